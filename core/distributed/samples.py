"""Putting rows from several pieces into one table, and a random sample of all the pieces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Bits, Floats, Ints
from ..data.column import Column
from ..data.table import Table
from ..design.hashing import fingerprinter

SAMPLE_ROWS, SAMPLE_CELLS = 100_000, 5_000_000


def merged_levels(
    lists: Sequence[tuple[str, ...]], by_value: bool = False, first: tuple[str, ...] = ()
) -> tuple[str, ...]:
    """The order that one table of all the pieces would have."""
    every, longest = set().union(*lists), max(lists, key=len)
    if len(longest) == len(every):
        return longest
    ordered = pd.Series(sorted(every), dtype=object)
    if by_value:
        ordered = ordered.iloc[np.argsort(pd.to_numeric(ordered, errors="coerce").to_numpy(), kind="stable")]
    return tuple(dict.fromkeys([*(level for level in first if level in every), *ordered]))


def rows_of(table: Table, rows: Ints) -> Table:
    def taken(column: Column) -> Column:
        drawn = replace(column, values=column.values[rows], odd=None)
        if drawn.kind != "identifier" or drawn.levels is None:
            return drawn
        used = tuple(drawn.levels[code] for code in np.unique(drawn.values[drawn.values >= 0]))
        return in_levels(drawn, used)

    return Table(
        {name: taken(column) for name, column in table.columns.items()}, conventions=table.conventions
    )


def in_levels(column: Column, levels: tuple[str, ...]) -> Column:
    return replace(column, values=column.in_levels(levels), levels=levels)


def stacked(tables: Sequence[Table]) -> Table:
    def whole(parts: list[Column]) -> Column:
        if parts[0].levels is not None:
            levels = merged_levels([part.levels or () for part in parts])
            parts = [in_levels(part, levels) for part in parts]
        return replace(parts[0], values=np.concatenate([part.values for part in parts]), odd=None)

    first = tables[0]
    return Table(
        {name: whole([piece[name] for piece in tables]) for name in first.columns},
        conventions=first.conventions,
    )


@dataclass(frozen=True, eq=False)
class Drawn:
    """Each row gets a random ticket. These are all the rows whose ticket is at most `last`."""

    tables: list[Table]
    tickets: Floats
    fingerprints: Bits
    last: float
    rows: int  # that they were drawn from

    @classmethod
    def of(cls, table: Table, at: int, pieces: int) -> "Drawn":
        """A piece gives more than its share, in case the others are smaller."""
        most = _most(table) if len(table) * pieces <= 20 * _most(table) else 2 * _most(table) // pieces + 1
        tickets = np.random.default_rng(at).random(len(table))
        last = float(np.partition(tickets, most - 1)[most - 1]) if most < len(table) else 1.0
        rows = np.flatnonzero(tickets <= last)
        return cls([rows_of(table, rows)], tickets[rows], fingerprinter(table)(rows), last, len(table))

    def __add__(self, other: "Drawn") -> "Drawn":
        both = Drawn(
            self.tables + other.tables,
            np.r_[self.tickets, other.tickets],
            np.r_[self.fingerprints, other.fingerprints],
            min(self.last, other.last),
            self.rows + other.rows,
        )
        return both.trimmed() if len(both.tickets) > 3 * _most(self.tables[0]) else both

    def trimmed(self) -> "Drawn":
        """With one table, of no more than a sample's rows."""
        last = min(self.last, float(np.sort(self.tickets)[: _most(self.tables[0])][-1]))
        rows = np.flatnonzero(self.tickets <= last)
        is_all = len(rows) == len(self.tickets)
        return Drawn(
            [rows_of(stacked(self.tables), rows)],
            self.tickets[rows],
            self.fingerprints[rows],
            self.last if is_all else last,
            self.rows,
        )


def _most(table: Table) -> int:
    return min(SAMPLE_ROWS, SAMPLE_CELLS // len(table.columns))
