"""Carrying an analysis over to another edition of its data."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from ..arrays import Bools
from ..data.column import is_named_as_id
from ..data.combined.append import has_distinctive_rows
from ..data.combined.matching import named_alike, same_rows
from ..data.table import Table
from ..design.derived import lineage
from ..notes import InputError, Note
from ..results.analysis import Analysis
from ..results.explain.case import identifiers
from ..spec import Reading, Spec
from .renaming import renamed

Names = Mapping[str, str]  # the new edition's name for each column of the old
ALIKE = 0.6  # the share of an analysis's columns that an edition of its data must have


def needed_columns(spec: Spec) -> list[str]:
    """List the columns of the file that the analysis rests on."""
    derived = {column.name for column in spec.derived}
    return sorted(lineage(spec, spec.columns) - derived)


def is_edition(spec: Spec, table: Table) -> bool:
    needed = needed_columns(spec)
    return len(named_alike(needed, table)) >= max(ALIKE * len(needed), 2)


def reading_for(spec: Spec, read: Callable[[Reading], Table]) -> Reading:
    """The old file's layout is imposed only if the new one needs it to give those columns."""
    old = spec.reading
    plain = Reading(
        day_first=old.day_first,
        keep_case=old.keep_case,
        keep_totals=old.keep_totals,
        keep_codes=old.keep_codes,
    )

    def found(reading: Reading) -> int:
        with suppress(InputError):
            return len(named_alike(needed_columns(spec), read(reading)))
        return -1

    return (
        plain
        if found(plain) == len(needed_columns(spec))
        else max([plain, replace(old, names=())], key=found)
    )


def absent_columns(spec: Spec, table: Table, old: Table | None) -> dict[str, str | None]:
    """Give each needed column that the table lacks the one that it was most likely renamed to, if any."""
    present = named_alike([*needed_columns(spec), *(old.columns if old else ())], table)
    spare, guesses = [name for name in table.columns if name not in present.values()], dict[str, str | None]()
    for name in (name for name in needed_columns(spec) if name not in present):
        at = list(old.columns).index(name) if old and name in old.columns else len(table.columns)
        in_its_place = [other for other in list(table.columns)[at : at + 1] if other in spare]
        guesses[name] = next(iter(get_close_matches(name, spare, 1) or in_its_place), None)
        spare = [other for other in spare if other != guesses[name]]
    return guesses


def carried_over(spec: Spec, old: Table | None, table: Table, answers: Names) -> tuple[Spec, list[Note]]:
    """The tables are as they were read. Without the `old` one, rows cannot be known again."""
    mentioned = [*needed_columns(spec), *(kind.column for kind in spec.kinds), *(old.columns if old else ())]
    names_now = named_alike(mentioned, table) | dict(answers)
    rows, notes = _left_out(spec, old, table, names_now)
    new = renamed(_with_kinds(spec, old, table, names_now), names_now).but(left_out=rows)
    present = {*table.columns, *(column.name for column in new.derived)}
    new = new.but(
        kinds=tuple(kind for kind in new.kinds if kind.column in present),
        shapes=tuple(shape for shape in new.shapes if shape.column in present),
        decided=(),
        forecast=new.forecast and replace(new.forecast, keep_last=False),  # it was about another period
        survival=new.survival and replace(new.survival, until=None),  # these records end on another day
    )
    return new.with_view(reveal_test=False, test_looks=0, test_rows_seen=0), notes


def _with_kinds(spec: Spec, old: Table | None, table: Table, names_now: Names) -> Spec:
    """A column keeps its kind, though one stray cell or one more level would give it another."""
    for name in needed_columns(spec) if old else ():
        was = old.columns.get(name) if old else None
        if was and name in names_now and not spec.kind_of(name) and was.kind != table[names_now[name]].kind:
            spec = spec.with_kind(name, was.kind, was.levels if was.kind == "ordinal" else None)
    return spec


def _left_out(
    spec: Spec, old: Table | None, table: Table, names_now: Names
) -> tuple[tuple[int, ...], list[Note]]:
    if not spec.left_out:
        return (), []
    rows: tuple[int, ...] = ()
    lost, why = len(spec.left_out), "Choices hold only their positions"
    if old is not None:
        ours, theirs = same_rows(table, old, _from_new(old, names_now))
        wanted = theirs[[row for row in spec.left_out if row < len(old)]]
        found = np.flatnonzero(np.isin(ours, wanted))
        # Of several rows that are alike, only as many are left out as were before.
        allowed = np.bincount(wanted)[ours[found]]
        rows = tuple(found[pd.Series(ours[found]).groupby(ours[found]).cumcount() < allowed].tolist())
        lost, why = len(spec.left_out) - len(rows), "no row has the same content now"
    said = f"Of the rows that were left out by hand, {lost:,} could not be found, since {why}."
    return rows, [Note("rows not found", said, warning=True)] * bool(lost)


def _from_new(old: Table, names_now: Names) -> dict[str, str]:
    return {new: name for name, new in names_now.items() if name in old.columns}


def was_trained_on(old: Analysis, table: Table, names_now: Names) -> Bools:
    """Mark the rows that the old model learnt from, even if they have been corrected since.

    A row is known by an ID or by its other columns where those tell rows apart, and otherwise by all of them.
    """
    columns = _from_new(old.table, names_now)
    by_id = (
        {new: name}
        for new, name in columns.items()
        if name in identifiers(old.table) and is_named_as_id(name)
    )
    but_target = {new: name for new, name in columns.items() if name not in old.spec.targets}
    seen = np.zeros(len(table), dtype=bool)
    for way in (*by_id, but_target, columns):
        if way is columns or (way and has_distinctive_rows(old.table, way.values())):
            ours, theirs = same_rows(table, old.table, way)
            seen |= np.isin(ours, theirs[old.rows("train")])
    return seen
