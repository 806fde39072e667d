"""Stacking two tables by the names of their columns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...notes import InputError, Note
from ...spec import ColumnKind
from ...words import count, names, quoted
from ..column import Column, OddCells, is_named_as_id
from ..kinds import as_kind
from ..table import Table
from .matching import level_places, named_alike, same_rows, shared_codes, taken

DISTINCTIVE = 0.95  # where this share of the rows differ, a repeated row is no coincidence


def repeated_rows(table: Table, more: Table) -> Bools:
    """Mark the further rows that the table has already, in every column that they share."""
    shared = {theirs: ours for ours, theirs in _shared(table, more).items()}
    return np.asarray(same_rows(more, table, shared)[0] >= 0)


def has_distinctive_rows(table: Table, columns: Iterable[str]) -> bool:
    codes = same_rows(table, table, {name: name for name in columns})[1]
    return len(np.unique(codes)) >= DISTINCTIVE * len(table)


def appended(table: Table, more: Table, skip_repeats: bool) -> Table:
    shared, repeats = _shared(table, more), repeated_rows(table, more)
    rows = np.flatnonzero(~repeats | (not skip_repeats))
    columns = [
        _stacked(column, taken(more[shared[name]], rows), more)
        if name in shared
        else _padded(column, 0, len(rows))
        for name, column in table.columns.items()
    ]
    columns += [
        _padded(taken(c, rows), len(table), 0) for c in more.columns.values() if c.name not in shared.values()
    ]
    said = f"Added {count(len(rows), 'row')} from {quoted(more.name)}. "
    said += _repeats_in_words(int(repeats.sum()), skip_repeats)
    notes = [Note("appended", said, warning=bool(repeats.any()) and not skip_repeats)]
    notes += _recurring_ids(table, more, shared, ~repeats)
    if lone := [column.name for column in columns if column.name not in shared]:
        said = f"Only one of the files has {names(lone)}, so the other's rows are blank there."
        notes.append(Note("unshared columns", said, warning=True))
    return replace(
        table,
        columns={column.name: column for column in columns},
        notes=(*table.notes, *about_file(more), *notes),
        lines=None,
        as_read=None,
    )


def _recurring_ids(table: Table, more: Table, shared: Mapping[str, str], differs: Bools) -> Iterator[Note]:
    """A corrected row is no exact repeat, but its ID gives it away."""
    for name in (name for name in shared if is_named_as_id(name) and has_distinctive_rows(table, [name])):
        if again := int(((shared_codes(more[shared[name]], table[name])[0] >= 0) & differs).sum()):
            said = (
                f"In {count(again, 'added row')}, {quoted(name)} is that of an earlier row, "
                "but other values differ. "
                "If they are corrections, upload the file as a new edition instead, or each will count twice."
            )
            yield Note("recurring ids", said, name, warning=again > len(more) / 20)


def about_file(table: Table) -> Iterator[Note]:
    return (replace(note, message=f"{table.name}: {note.message}", fix=None) for note in table.notes)


def _repeats_in_words(repeats: int, are_skipped: bool) -> str:
    if not repeats:
        return "None is an exact repeat of an earlier row."
    said = f"{count(repeats, 'exact repeat')} of earlier rows {'was' if repeats == 1 else 'were'}"
    return f"{said} left out." if are_skipped else f"{said} kept, and will count twice."


def _shared(table: Table, more: Table) -> dict[str, str]:
    if not (shared := named_alike(table.columns, more)):
        raise InputError(f"{quoted(more.name)} has none of these columns. It has {names(more.columns)}.")
    return shared


def _padded(column: Column, before: int, after: int) -> Column:
    return taken(column, np.r_[np.full(before, -1), np.arange(len(column.values)), np.full(after, -1)])


def _stacked(top: Column, bottom: Column, more: Table) -> Column:
    if top.unit and bottom.unit and top.unit != bottom.unit:
        raise InputError(f"{quoted(top.name)} is in {top.unit}, but in {bottom.unit} in {quoted(more.name)}.")
    if (
        {top.unit, bottom.unit} == {"%", ""}
        and top.levels is bottom.levels is None
        and not bottom.missing.all()
    ):
        raise InputError(f"Only one of the files has % signs in {quoted(top.name)}. Write it alike in both.")
    if top.levels is None and (top.kind != "identifier" or bottom.levels is None):
        if bottom.levels is not None or (top.kind == "date") != (bottom.kind == "date"):
            bottom = as_kind(bottom, ColumnKind(top.name, top.kind), more.conventions)
        return replace(top, values=np.r_[top.values, bottom.values], odd=_odd_cells(top, bottom))
    top, bottom = replace(top.as_levels(), kind=top.kind), bottom.as_levels()
    known, given = top.levels or (), bottom.levels or ()
    places = level_places(given, known)
    fresh = np.flatnonzero(places < 0)
    places[fresh] = len(known) + np.arange(len(fresh))
    levels = (*known, *(given[at] for at in fresh))
    return replace(top, values=np.r_[top.values, np.r_[places, -1][bottom.values]], levels=levels, odd=None)


def _odd_cells(top: Column, bottom: Column) -> OddCells | None:
    moved = bottom.odd and replace(bottom.odd, rows=bottom.odd.rows + len(top.values))
    if not (top.odd and moved):
        return top.odd or moved
    both = top.odd + moved
    return OddCells(
        both.texts[~both.texts.index.duplicated()], both.rows, pd.factorize(both.texts.index)[0][both.codes]
    )
