"""Makes new rows like the training rows: the same columns, kinds and spellings."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..arrays import Bools, Ints
from ..design.derived import lineage, worked_out
from ..design.split import time_columns
from ..notes import InputError, Note
from ..reading.column import Column
from ..reading.files.first_rules import SHARE
from ..reading.files.habits import Habits
from ..reading.files.reader import match_name
from ..reading.kinds import as_kind, plain_spelling, respelt
from ..reading.table import Table
from ..spec import ColumnKind, Derived, Kind, Meaning, Spec
from ..words import in_rows, names, quoted
from .doubts import filled_in
from .model import Model


@dataclass(frozen=True)
class Input:
    """A column that a model needs. `span` is a quantity's range in the training rows."""

    name: str
    kind: Kind
    levels: tuple[str, ...] | None
    unit: str
    span: tuple[float, float] | None
    beyond: Literal["free", "flat", "trend"]  # what the model does past the span
    cells: tuple[tuple[str, Meaning], ...]
    formula: str | None  # if it is derived from the inputs before it


def describe_inputs(table: Table, spec: Spec, trained: Ints) -> tuple[Input, ...]:
    """The columns that new rows must have, and then those that are derived from them."""
    formulas, needed = {own.name: own.formula for own in spec.derived}, lineage(spec, spec.inputs)
    forecast = time_columns(table, spec) if spec.is_smooth else []
    given = dict.fromkeys(name for name in (*spec.inputs, *table.columns) if name not in formulas)
    return tuple(
        Input(
            name,
            table[name].kind,
            table[name].levels,
            table[name].unit
            * (not table.credit),  # a catalogue's unit says nothing of how new rows are written
            _span(table[name], trained) if name != spec.exposure else None,
            "trend" if name in forecast else "flat" if spec.shape(name).clip or spec.is_smooth else "free",
            told.cells if (told := spec.kind_of(name)) else (),
            formulas.get(name),
        )
        for name in (*given, *formulas)
        if name in needed
    )


def _span(column: Column, trained: Ints) -> tuple[float, float] | None:
    x = column.numbers(trained)
    return (
        (float(np.nanmin(x)), float(np.nanmax(x))) if column.is_quantity and not np.isnan(x).all() else None
    )


def asked_for(inputs: tuple[Input, ...]) -> tuple[Input, ...]:
    return tuple(known for known in inputs if known.formula is None)


def conformed(given: Table, inputs: tuple[Input, ...]) -> Table:
    if absent := [known.name for known in asked_for(inputs) if not _named_like(given, known.name)]:
        raise InputError(
            f"The new rows lack {names(absent, 20)}, which the model needs. They have {names(given.columns)}."
        )
    columns = (
        _as_in_training(_matching(given, known.name), known, given.habits) for known in asked_for(inputs)
    )
    return completed(Table({column.name: column for column in columns}), inputs)


def completed(table: Table, inputs: tuple[Input, ...]) -> Table:
    """Adds the derived columns that the table lacks."""
    for known in inputs:
        if known.formula is not None and known.name not in table.columns:
            column = worked_out(Derived(known.name, known.formula), table, {own.name: own for own in inputs})
            table = table.with_columns(_as_in_training(column, known, table.habits))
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
            notes.append(Note(message, known.name, warning=True))
    return notes


def _named_like(table: Table, name: str) -> list[str]:
    return [other for other in table.columns if match_name(other) == match_name(name)]


def _matching(given: Table, name: str) -> Column:
    found = [name] if name in given.columns else _named_like(given, name)
    if len(found) > 1:
        raise InputError(f"The columns {names(found)} could each be {quoted(name)}. Keep one.")
    return replace(given[found[0]], name=name)


def _as_in_training(column: Column, known: Input, habits: Habits) -> Column:
    if (known.unit, column.unit) == (SHARE, "%"):
        column = replace(column, values=column.values / 100, unit=SHARE)
    if known.unit and column.unit and known.unit != column.unit:
        raise InputError(
            f"{quoted(known.name)} is in {column.unit} here, but was in {known.unit} in training."
        )
    if known.levels is None:
        return as_kind(column, ColumnKind(known.name, known.kind, cells=known.cells), habits)
    column = as_kind(column, ColumnKind(known.name, "nominal", cells=known.cells), habits)
    column = replace(respelt(column, _known_spellings(column.levels or (), known.levels)), kind=known.kind)
    if known.kind != "ordinal":
        return column
    return replace(
        column, values=column.in_levels(known.levels), levels=known.levels
    )  # a new level has no rank


def _known_spellings(given: tuple[str, ...], known: tuple[str, ...]) -> dict[str, str]:
    """A level matches the one known level that it is most strictly like."""
    found: dict[str, str] = {}
    for key in (by_value, plain_spelling, str.casefold, str):
        keys = Counter(map(key, known))
        only = {key(level): level for level in known if keys[key(level)] == 1}
        found |= {level: only[key(level)] for level in given if key(level) in only}
    return found


def by_value(level: str) -> str:
    """A spreadsheet makes 2139 of 02139, and pandas 1.0 of 1."""
    return re.sub(r"^0*(\d+?)(?:\.0+)?$", r"\1", level)


def doubtful_inputs(inputs: tuple[Input, ...], table: Table, rows: Ints, model: Model) -> dict[str, Bools]:
    """Each reason to trust a prediction less, with the rows that it holds for."""
    flagged = {}
    for known in inputs:
        if table[known.name].is_quantity:
            x, (low, high) = table[known.name].numbers(rows), known.span or (-np.inf, np.inf)
            flagged[f"{known.name} filled in"] = np.isnan(x)
            flagged[f"{known.name} out of range"] = (x < low) | (x > high)
    for name, unseen in filled_in(model, table, rows).items():
        if not table[name].is_quantity:
            flagged[f"{name} unseen"] = unseen
    if exposure := model.exposure:
        flagged[f"{exposure.column} below zero"] = table[exposure.column].numbers(rows) < 0
    return flagged | {"held at the limit": model.is_held(table, rows)}
