"""Makes new rows like the training rows: the same columns, kinds and spellings."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from ...arrays import Floats, Ints
from ...data.column import SHARE, Column
from ...data.days import ZONE, in_zone
from ...data.files.conventions import Conventions
from ...data.kinds import as_kind, respelt
from ...data.reader import match_name
from ...data.spellings import TRUTHS, by_value, plain_spelling
from ...data.table import Table
from ...design.derived import lineage, worked_out
from ...design.split import time_columns
from ...expressions.tree import Expression, Number, above, call
from ...models.families.registry import learns_curves
from ...notes import InputError, Note
from ...spec import ColumnKind, Derived, Kind, Meaning, Spec
from ...words import exact, in_rows, names, number, quoted
from .model import Model

BY_CHANCE = 0.05


@dataclass(frozen=True)
class Input:
    """A column that a model needs. `span` is a quantity's range in the training rows.

    `aliases` are other ways to write a level or a number: its code or its label, or a spelling that was
    merged into it. `small` is the share of a percentage's training values that could pass for fractions of 1.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] | None
    unit: str
    span: tuple[float, float] | None
    beyond: Literal["free", "flat", "trend"]  # what the model does past the span
    cells: tuple[tuple[str, Meaning], ...]
    formula: str | None  # if it is derived from the inputs before it
    aliases: tuple[tuple[str, str], ...] | None = None  # without any, spellings are matched loosely
    is_switch: bool = False  # it holds only 0 and 1
    small: float = 0.0
    zone: Annotated[str, Field(pattern=ZONE)] = "UTC"

    def __post_init__(self) -> None:
        if (
            self.levels is not None
            and self.span
            and not 0 <= min(self.span) <= max(self.span) < len(self.levels)
        ):
            raise ValueError("the range of an ordinal lies outside its levels")

    @property
    def largest_fraction(self) -> float:
        """Up to this size, a percentage with no sign could be a fraction of 1."""
        return 1.5 * max(map(abs, self.span or (100,))) / 100

    @property
    def answers(self) -> dict[str, str]:
        """Where it is a yes or a no, each way to write one, with the level or number that it means."""
        written = ("0", "1") if self.is_switch else [x for x in self.levels or () if x.casefold() in TRUTHS]
        meant = {TRUTHS[text.casefold()]: text for text in written}
        is_plain = len(written) == len(meant) == 2 and (self.is_switch or len(self.levels or ()) <= 3)
        return {word: meant[truth] for word, truth in TRUTHS.items()} if is_plain else {}


def describe_inputs(table: Table, spec: Spec, trained: Ints, span: Callable[[str], Any]) -> tuple[Input, ...]:
    """The columns that new rows must have, and then those that are derived from them."""
    formulas, needed = {column.name: column.formula for column in spec.derived}, lineage(spec, spec.inputs)
    forecast = time_columns(table, spec) if learns_curves(spec) else []
    given = dict.fromkeys(name for name in (*spec.inputs, *table.columns) if name not in formulas)
    return tuple(
        Input(
            name,
            table[name].kind,
            table[name].levels,
            table[name].unit
            * (not table.credit),  # a catalogue's unit says nothing of how new rows are written
            span(name) if name != spec.exposure else None,
            "trend"
            if name in forecast
            else "flat"
            if spec.shape(name).clip or learns_curves(spec)
            else "free",
            _cells(table[name], spec),
            formulas.get(name),
            _aliases(table, name, spec),
            table[name].kind == "numeric" and bool(np.isin(known_values(table[name], trained), [0, 1]).all()),
            _small(known_values(table[name], trained)) if table[name].unit == "%" else 0.0,
            table[name].zone,
        )
        for name in (*given, *formulas)
        if name in needed
    )


def known_values(column: Column, trained: Ints) -> Floats:
    x = column.numbers(trained)
    return x[~np.isnan(x)] if column.has_gaps else x


def _small(percentages: Floats) -> float:
    sizes = np.abs(percentages[percentages != 0])
    return float((sizes <= 1.5 * sizes.max() / 100).mean()) if len(sizes) else 0.0


def _cells(column: Column, spec: Spec) -> tuple[tuple[str, Meaning], ...]:
    codes: dict[str, Meaning] = dict.fromkeys(map(exact, column.missing_codes), "missing")
    return tuple((codes | dict(told.cells if (told := spec.kind_of(column.name)) else ())).items())


def _aliases(table: Table, name: str, spec: Spec) -> tuple[tuple[str, str], ...]:
    column, told = table[name], spec.kind_of(name)
    if column.levels is None:
        return tuple((label, exact(code)) for code, label in column.labels)
    found = {exact(code): label for code, label in column.labels if label in column.levels}
    if told and told.merged:
        kept = {plain_spelling(level): level for level in column.levels}
        written = (table.as_read or {}).get(name, column).levels or ()
        found |= {text: kept[key] for text in written if (key := plain_spelling(text)) in kept}
    return tuple((text, level) for text, level in found.items() if text not in column.levels)


def asked_for(inputs: tuple[Input, ...]) -> tuple[Input, ...]:
    return tuple(known for known in inputs if known.formula is None)


def conformed(given: Table, inputs: tuple[Input, ...]) -> Table:
    if absent := [known.name for known in asked_for(inputs) if not _named_like(given, known.name)]:
        raise InputError(
            f"The new rows lack {names(absent, 20)}, which the model needs. They have {names(given.columns)}."
        )
    columns = (
        _as_in_training(_matching(given, known.name), known, given.conventions) for known in asked_for(inputs)
    )
    scaled = [_on_its_scale(column, known) for column, known in zip(columns, asked_for(inputs), strict=True)]
    notes = tuple(note for _, note in scaled if note)
    return completed(Table({column.name: column for column, _ in scaled}, notes=notes), inputs)


def _on_its_scale(column: Column, known: Input) -> tuple[Column, Note | None]:
    """80% is 80 in a file, and 0.8 once pandas or a database has had it. The training rows tell which."""
    if known.span is None or {column.unit, known.unit} != {"%", ""}:
        return column, None
    sizes, name = np.abs(column.values[~column.missing & (column.values != 0)]), quoted(known.name)
    if not len(sizes):
        return column, None
    if known.unit == "%":
        if sizes.max() > known.largest_fraction:
            return column, None
        if known.small ** len(np.unique(sizes)) >= BY_CHANCE:
            raise InputError(
                f"{name} was a percentage in training, and here {exact(sizes[0])} could mean "
                f"{exact(sizes[0])}% or {number(100 * sizes[0])}%. Write the values with their % signs."
            )
        factor, said = 100.0, f"{name} was a percentage in training, so its fractions are multiplied by 100."
    elif (largest := max(map(abs, known.span))) > 1.5:
        return column, None
    elif sizes.max() <= 1.5 * largest:
        raise InputError(
            f"{name} had no % signs in training, so {exact(sizes[0])}% could be {exact(sizes[0])} or "
            f"{number(sizes[0] / 100)}. Write the values as they were written then."
        )
    else:
        factor, said = 0.01, f"{name} held fractions of 1 in training, so its percentages are divided by 100."
    values = column.values * 100 if factor > 1 else column.values / 100
    return replace(column, values=values, unit=known.unit, odd=None), Note(
        "rescaled", said, known.name, warning=True
    )


def completed(table: Table, inputs: tuple[Input, ...]) -> Table:
    """Adds the derived columns that the table lacks."""
    for known in inputs:
        if known.formula is not None and known.name not in table.columns:
            column = worked_out(
                Derived(known.name, known.formula), table, {other.name: other for other in inputs}
            )
            table = table.with_columns(_as_in_training(column, known, table.conventions))
    return table


def outside_notes(inputs: tuple[Input, ...], table: Table) -> list[Note]:
    notes = []
    for known in inputs:
        if known.span is None:
            continue
        (low, high), column = known.span, table[known.name]
        above = (column.numbers() > high) & (known.beyond != "trend")  # a forecast has a note of its own
        if (outside := (column.numbers() < low) | above).any():
            risk = (
                "It is clipped to that range"
                if known.beyond != "free"
                else "The model has seen nothing like it"
            )
            message = (
                f"{quoted(known.name)} is outside the training data ({column.text(low)} to "
                f"{column.text(high)}){in_rows(outside)}. {risk}, so the prediction may be far off."
            )
            notes.append(Note("out of range", message, known.name, warning=True))
    return notes


def _named_like(table: Table, name: str) -> list[str]:
    return [other for other in table.columns if match_name(other) == match_name(name)]


def _matching(given: Table, name: str) -> Column:
    found = [name] if name in given.columns else _named_like(given, name)
    if len(found) > 1:
        raise InputError(f"The columns {names(found)} could each be {quoted(name)}. Keep one.")
    return replace(given[found[0]], name=name)


def _as_in_training(column: Column, known: Input, conventions: Conventions) -> Column:
    if (known.unit, column.unit) == (SHARE, "%"):
        column = replace(column, values=column.values / 100, unit=SHARE)
    if known.unit and column.unit and known.unit != column.unit:
        raise InputError(
            f"{quoted(known.name)} is in {column.unit} here, but was in {known.unit} in training."
        )
    if known.levels is None:
        return _as_quantity(column, known, conventions)
    column = as_kind(column, ColumnKind(known.name, "nominal", cells=known.cells), conventions)
    column = replace(respelt(column, _known_spellings(column.levels or (), known)), kind=known.kind)
    if known.kind != "ordinal":
        return column
    return replace(
        column, values=column.in_levels(known.levels), levels=known.levels
    )  # a new level has no rank


def _as_quantity(column: Column, known: Input, conventions: Conventions) -> Column:
    words = known.answers | {text.casefold(): code for text, code in known.aliases or ()}
    if words and (column.levels is not None or column.odd):
        written = as_kind(column, ColumnKind(known.name, "nominal"), conventions)
        meant = {text: words[text.casefold()] for text in written.levels or () if text.casefold() in words}
        column = respelt(written, meant) if meant else column
    column = as_kind(column, ColumnKind(known.name, known.kind, cells=known.cells), conventions)
    if known.kind == "date" and known.zone and column.zone not in ("", known.zone):
        return replace(column, values=in_zone(column.values, column.zone, known.zone), zone=known.zone)
    return column


def _known_spellings(given: tuple[str, ...], known: Input) -> dict[str, str]:
    """A text matches the one level that it is most strictly like."""
    levels = dict(known.aliases or ()) | {level: level for level in known.levels or ()}
    found = {
        text: known.answers[text.casefold()] for text in given if text.casefold() in TRUTHS and known.answers
    }
    for key in (by_value, *[plain_spelling] * (known.aliases is None), str.casefold, str):
        keys = Counter(map(key, levels))
        only = {key(text): level for text, level in levels.items() if keys[key(text)] == 1}
        found |= {text: only[key(text)] for text in given if key(text) in only}
    return found


def doubtful_inputs(inputs: tuple[Input, ...], model: Model) -> dict[str, Expression]:
    """Flag each way in which a row's values can make its prediction less sure."""
    flags, quantities = {}, [known for known in inputs if known.kind in ("numeric", "date", "ordinal")]
    for known in quantities:
        flags[f"{known.name} filled in"] = call("is missing", Number(known.name))
        if known.span:
            x = Number(known.name, known.span[0])
            flags[f"{known.name} out of range"] = above(known.span[0], x, 1.0, above(x, known.span[1]))
    numbers = {known.name for known in quantities}
    flags |= {f"{name} unseen": flag for name, flag in model.filled_in.items() if name not in numbers}
    if exposure := model.exposure:
        flags[f"{exposure.column} below zero"] = above(0.0, Number(exposure.column, 0.0))
    return flags
