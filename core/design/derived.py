"""Derived columns: working them out, and what each depends on."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..data.column import Column
from ..data.table import Table
from ..expressions.evaluator import Evaluator
from ..notes import InputError, Note
from ..spec import ColumnKind, Derived, Spec
from ..words import count, quoted
from .formula_syntax import columns_in
from .formulas import Formula, Known


def prepared(table: Table, spec: Spec) -> Table:
    """The table with the Spec's kinds and derived columns."""
    derived_names = {derived.name for derived in spec.derived}
    table = table.with_kinds(tuple(kind for kind in spec.kinds if kind.column not in derived_names))
    for derived in spec.derived:
        table = _with_derived(table, derived)
        table = table.with_kinds(tuple(filter(None, [spec.kind_of(derived.name)])))
    return table


def with_derivable(table: Table, wanted: Iterable[Derived], kinds: Mapping[str, ColumnKind]) -> Table:
    """Adds the columns that can be worked out under these kinds. No column of the result has its kind yet."""
    for derived in wanted:
        with suppress(InputError):
            typed = table.with_kinds(
                tuple(kinds[name] for name in columns_in(derived.formula) if name in kinds)
            )
            table = table.with_columns(_with_derived(typed, derived)[derived.name])
    return table


def worked_out(derived: Derived, table: Table, known: Mapping[str, Known]) -> Column:
    """`known` has the columns as they were when the formula was written."""
    formula = Formula(derived.formula, known)
    with np.errstate(all="ignore"):
        found = Evaluator(table, np.arange(len(table)))(formula.value.expression) + np.zeros(len(table))
    values, about = np.where(np.isfinite(found), found, np.nan), f"Worked out as {derived.formula}"
    if formula.value.sort != "text":
        return Column(
            derived.name, "date" if formula.value.sort == "date" else "numeric", values, about=about
        )
    column = Column(
        derived.name, "nominal", np.nan_to_num(values, nan=-1).astype(int), tuple(formula.texts), about=about
    )
    levels = tuple(sorted(formula.texts))
    return replace(column, values=column.in_levels(levels), levels=levels)


def _with_derived(table: Table, derived: Derived) -> Table:
    if derived.name in table.columns:
        raise InputError(f"There is already a column {quoted(derived.name)}. Give the new one another name.")
    column = worked_out(derived, table, table.columns)
    gaps = np.any([table[name].missing for name in columns_in(derived.formula)], axis=0)
    notes = table.notes
    if undefined := int((column.missing & ~gaps).sum()):
        message = (
            f"{quoted(derived.name)} is undefined in {count(undefined, 'row')}, as after a division by zero"
        )
        notes += (Note("undefined", f"{message}. There it is missing.", derived.name, warning=True),)
    return replace(table.with_columns(column), notes=notes)


def in_working_order(columns: list[Derived]) -> tuple[Derived, ...]:
    """As they are, but that none comes before one that it needs."""
    waiting, ordered = {column.name: column for column in columns}, []
    while waiting:
        ready = (name for name, column in waiting.items() if not waiting.keys() & columns_in(column.formula))
        ordered.append(waiting.pop(next(ready, next(iter(waiting)))))
    return tuple(ordered)


def lineage(spec: Spec, columns: Iterable[str | None]) -> set[str]:
    """These columns, and all that they are derived from."""
    needed = {name for name in columns if name is not None}
    for derived in reversed(spec.derived):
        if derived.name in needed:
            needed |= set(columns_in(derived.formula))
    return needed


def made_from_target(spec: Spec) -> set[str]:
    """The columns that are derived from a target.

    If that is only another column logged or cut, that one too.
    """
    formulas, telling = {derived.name: derived.formula for derived in spec.derived}, set(spec.targets)
    for name in reversed(formulas):
        if name in telling and len(parts := columns_in(formulas[name])) == 1:
            telling |= set(parts)
    return {name for name in {*formulas, *telling} - set(spec.targets) if lineage(spec, [name]) & telling}
