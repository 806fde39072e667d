"""Makes new rows like the training rows: the same columns, kinds and spellings."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..notes import InputError, Note
from ..reading.files.reader import match_name
from ..reading.table import Column, Table, as_kind
from ..spec import ColumnKind, Kind
from ..words import count, names, quoted


@dataclass(frozen=True)
class Input:
    """A column that a model needs. `span` is a quantity's range in the training rows."""

    name: str
    kind: Kind
    levels: tuple[str, ...] | None
    unit: str
    span: tuple[float, float] | None
    clipped: bool


def describe_input(column: Column, trained: Ints, clipped: bool, unit_was_read: bool) -> Input:
    """A unit that a catalogue gave says nothing about how new rows are written."""
    x = column.numbers(trained)
    span = (
        (float(np.nanmin(x)), float(np.nanmax(x))) if column.is_quantity and not np.isnan(x).all() else None
    )
    return Input(column.name, column.kind, column.levels, column.unit * unit_was_read, span, clipped)


def conformed(given: Table, inputs: tuple[Input, ...]) -> Table:
    if absent := [known.name for known in inputs if not _named_like(given, known.name)]:
        raise InputError(
            f"The new rows lack {names(absent, 20)}, which the model needs. They have {names(given.columns)}."
        )
    return Table({known.name: _as_in_training(_matching(given, known.name), known) for known in inputs})


def outside_notes(inputs: tuple[Input, ...], table: Table) -> list[Note]:
    notes = []
    for known in inputs:
        if known.span is None:
            continue
        (low, high), column = known.span, table[known.name]
        if outside := int(((column.numbers() < low) | (column.numbers() > high)).sum()):
            where = f" in {count(outside, 'row')}" if len(table) > 1 else ""
            risk = "It is clipped to that range" if known.clipped else "The model has seen nothing like it"
            message = (
                f"{quoted(known.name)} is outside the training data ({column.text(low)} to "
                f"{column.text(high)}){where}. {risk}, so the prediction may be far off."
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


def _as_in_training(column: Column, known: Input) -> Column:
    if known.unit and column.unit and known.unit != column.unit:
        raise InputError(
            f"{quoted(known.name)} is in {column.unit} here, but was in {known.unit} in training."
        )
    if known.levels is None:
        return as_kind(column, ColumnKind(known.name, known.kind))
    column = column.as_levels()
    spelling = {level.casefold(): level for level in known.levels} | {level: level for level in known.levels}
    respelt = [spelling.get(level) or spelling.get(level.casefold(), level) for level in column.levels or ()]
    codes, levels = pd.factorize(np.array(respelt, dtype=object))
    column = Column(known.name, known.kind, np.r_[codes, -1][column.values], tuple(levels))
    if known.kind != "ordinal":
        return column
    return replace(
        column, values=column.in_levels(known.levels), levels=known.levels
    )  # a new level has no rank
