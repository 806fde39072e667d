"""Makes new rows like the training rows: the same columns, kinds and spellings."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Ints
from ..design.encoders import Category
from ..design.encoding import Encoding
from ..design.expressions import Evaluator
from ..notes import InputError, Note
from ..reading.column import Column
from ..reading.files.first_rules import SHARE
from ..reading.files.habits import Habits
from ..reading.files.reader import match_name
from ..reading.kinds import as_kind, plain_spelling, respelt
from ..reading.table import Table
from ..spec import ColumnKind, Kind, Meaning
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
    cells: tuple[tuple[str, Meaning], ...]


def describe_input(
    column: Column, trained: Ints, clipped: bool, unit_was_read: bool, told: ColumnKind | None
) -> Input:
    """A unit that a catalogue gave says nothing about how new rows are written."""
    x = column.numbers(trained)
    span = (
        (float(np.nanmin(x)), float(np.nanmax(x))) if column.is_quantity and not np.isnan(x).all() else None
    )
    return Input(
        column.name,
        column.kind,
        column.levels,
        column.unit * unit_was_read,
        span,
        clipped,
        told.cells if told else (),
    )


def conformed(given: Table, inputs: tuple[Input, ...]) -> Table:
    if absent := [known.name for known in inputs if not _named_like(given, known.name)]:
        raise InputError(
            f"The new rows lack {names(absent, 20)}, which the model needs. They have {names(given.columns)}."
        )
    return Table(
        {known.name: _as_in_training(_matching(given, known.name), known, given.habits) for known in inputs}
    )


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
    for key in (_by_value, plain_spelling, str.casefold, str):
        keys = Counter(map(key, known))
        only = {key(level): level for level in known if keys[key(level)] == 1}
        found |= {level: only[key(level)] for level in given if key(level) in only}
    return found


def _by_value(level: str) -> str:
    """A spreadsheet makes 2139 of 02139, and pandas 1.0 of 1."""
    return re.sub(r"^0*(\d+?)(?:\.0+)?$", r"\1", level)


def cautions(inputs: tuple[Input, ...], table: Table, encoding: Encoding) -> list[str]:
    """For each row, why its prediction deserves less trust."""
    flagged, rows = [], np.arange(len(table))
    for known in inputs:
        if table[known.name].is_quantity:
            x, (low, high) = table[known.name].numbers(), known.span or (-np.inf, np.inf)
            flagged += [
                (f"{known.name} filled in", np.isnan(x)),
                (f"{known.name} out of range", (x < low) | (x > high)),
            ]
    for encoder in encoding.encoders:
        if isinstance(encoder, Category):
            flagged.append((f"{encoder.name} unseen", Evaluator(table, rows)(encoder.group) < 0))
    reasons: list[list[str]] = [[] for _ in rows]
    for reason, flags in flagged:
        for row in np.flatnonzero(flags):
            reasons[row].append(reason)
    return [", ".join(own) for own in reasons]
