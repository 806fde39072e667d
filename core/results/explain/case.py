"""The case on the form: a real row, and what the user has changed in it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...data.column import Column, is_named_as_id
from ...data.combined.matching import taken
from ...data.spellings import by_value
from ...data.table import Table
from ...design.derived import lineage
from ...design.split import is_timely
from ...notes import InputError
from ...words import amount, listed, quoted, words_in
from ..analysis import Analysis
from ..predict.form import Calculator, Field, Typed, case_table
from ..predict.new_rows import asked_for, conformed
from .importance import features_by_importance
from .neighbours import most_similar
from .places import map_of
from .survival import follow_up_text
from .what_if import typical_case, what_if_table

NEARLY_TYPICAL = 30


@dataclass(frozen=True)
class Entry:
    """With no `row`, the form starts from a typical one, unless it `is_blank`."""

    row: int | None = None
    typed: tuple[tuple[str, Typed], ...] = ()
    is_blank: bool = False
    name: str = ""

    def with_value(self, name: str, value: Typed) -> Self:
        return replace(self, typed=tuple({**dict(self.typed), name: value}.items()))


@dataclass(frozen=True, eq=False)
class Case:
    """`row` is the one that it started from, if any."""

    name: str
    row: int | None
    fields: tuple[Field, ...]
    values: dict[str, Typed]
    changed: tuple[str, ...]
    table: Table


def fields_of(analysis: Analysis) -> tuple[Field, ...]:
    """The most important first, each at a typical value. Together those need not be any real row's."""
    spec = analysis.spec
    ranked = [
        *filter(None, [spec.exposure]),
        *features_by_importance(analysis.model, analysis.table, analysis.rows("train")),
        *spec.inputs,
    ]
    start = typical_case(analysis)
    if (known := map_of(analysis)) and (area := next(iter(known.areas), None)) in start:
        start |= {name: value for name, value in known.middle_of(area, start[area]).items() if name in start}
    order = dict.fromkeys(
        source for name in ranked for source in sorted(lineage(spec, [name])) if source in start
    )
    columns = (analysis.table[name] for name in order)
    return tuple(
        Field(
            column.name,
            column.kind,
            column.levels,
            column.title,
            column.about,
            _typed(column, start[column.name]),
        )
        for column in columns
    )


def _typed(column: Column, value: float) -> Typed:
    return None if np.isnan(value) else float(value) if column.levels is None else column.text(value)


def typical_row(analysis: Analysis) -> int:
    """Pick the training row with the most middling prediction, among those nearest to the medians."""
    rows = most_similar(
        analysis, what_if_table(analysis, typical_case(analysis)), analysis.rows("train"), NEARLY_TYPICAL
    )
    gaps = np.sum([analysis.table[name].missing[rows] for name in analysis.spec.inputs], axis=0)
    rows = rows[gaps == gaps.min()]
    if analysis.classes:
        return int(rows[0])
    return int(
        rows[
            np.abs(
                analysis.model.decision_function(analysis.table, rows) - np.median(analysis.train.eta)
            ).argmin()
        ]
    )


def case_of(analysis: Analysis, fields: tuple[Field, ...], entry: Entry, typical: int) -> Case:
    """What was typed for a column of another kind, or for another model's, waits in the entry."""
    table, typed = analysis.table, dict(entry.typed)
    row = entry.row if entry.row is not None and entry.row < len(table) else typical
    each = {
        field.name: None
        if entry.is_blank
        else _typed(table[field.name], table[field.name].numbers(np.array([row]))[0])
        for field in fields
    }
    changes = {
        f.name: typed[f.name]
        for f in fields
        if f.name in typed and f.accepts(typed[f.name]) and typed[f.name] != each[f.name]
    }
    values = each | changes
    start = None if entry.is_blank else row
    return Case(
        entry.name, start, fields, values, tuple(changes), case_table(fields, analysis.inputs, values)
    )


def case_in_file(calculator: Calculator, given: Table, row: int) -> Case:
    """Make a case of one of a file's new rows, named by its identifier."""
    whole = conformed(given, calculator.predictor.inputs)
    table = Table({name: taken(column, np.array([row])) for name, column in whole.columns.items()})
    fields = tuple(replace(field, levels=table[field.name].levels) for field in calculator.fields)
    values = {field.name: _typed(table[field.name], table[field.name].numbers()[0]) for field in fields}
    return Case(_identity(given, row) or f"Row {row + 1} of {given.name}", None, fields, values, (), table)


def own_row(analysis: Analysis, case: Case) -> int | None:
    """Return the row that the case is, in all but its valuation date."""
    return case.row if set(case.changed) <= {valuation_column(analysis)} else None


def valuation_column(analysis: Analysis) -> str | None:
    """The input that says when. Setting it values every case, and every comparable, as of that time."""
    times = [
        known.name
        for known in asked_for(analysis.inputs)
        if known.levels is None and is_timely(analysis.table[known.name])
    ]
    of_sale = [name for name in times if {"sold", "sale"} & set(words_in(name))]
    return next(iter(of_sale or times), None) if analysis.output.never_negative else None


def identifiers(table: Table) -> list[str]:
    return [
        name for name, column in table.columns.items() if column.kind == "identifier" or is_named_as_id(name)
    ]


def find_row(table: Table, typed: str) -> int:
    """By an identifier, whose last row is taken if it recurs; or by its number, as in "row 12"."""
    wanted = by_value(" ".join(typed.split())).casefold()
    for name in (columns := identifiers(table)):
        if len(rows := _rows_with(table[name], wanted)):
            return int(rows[-1])
    number = wanted.removeprefix("row").strip()
    if (
        (number != wanted or not columns)
        and number.isdecimal()
        and len(number) < 12
        and 1 <= int(number) <= len(table)
    ):
        return int(number) - 1
    by_name = f"No row has {quoted(typed)} as its {listed(columns, 3)}. " * bool(columns)
    raise InputError(f"{by_name}Rows can be called by number, from “row 1” to “row {len(table)}”.")


def _rows_with(column: Column, wanted: str) -> Ints:
    if column.levels is None:
        return np.flatnonzero(column.values == pd.to_numeric(wanted, errors="coerce"))
    alike = [at for at, level in enumerate(column.levels) if by_value(level).casefold() == wanted]
    return np.flatnonzero(np.isin(column.values, alike))


def _identity(table: Table, row: int) -> str:
    known = (table[name] for name in identifiers(table) if not table[name].missing[row])
    return next((f"{column.name} {column.text(column.values[row])}" for column in known), "")


def row_name(table: Table, row: int) -> str:
    identity = _identity(table, row)
    return f"row {table.origins(np.array(row)) + 1}" + f" ({identity})" * bool(identity)


def case_in_words(analysis: Analysis, case: Case, is_typical: bool) -> str:
    """Say where the case comes from. A test row's outcome stays sealed."""
    if case.row is None:
        return "This case started blank."
    if case.changed:
        return (
            f"This case started from {row_name(analysis.table, case.row)}. "
            f"You changed {listed(case.changed, 4)}."
        )
    said = f"This is {row_name(analysis.table, case.row)}{', a typical one' * is_typical}."
    target = analysis.problem.target.column
    if not any(case.row in analysis.rows(part) for part in analysis.open_parts):
        return said
    if analysis.spec.survival:
        said += f" Its own outcome was: {follow_up_text(analysis, case.row)}"
    else:
        value = target.numbers()[case.row]
        said += (
            f" Its own {target.name} was "
            f"{amount(value, target.unit) if target.kind == 'numeric' else target.text(value)}"
        )
    return said + (", which the model was trained on." if case.row in analysis.rows("train") else ".")
