"""Telling which values, and which rows, of two tables are the same."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints
from ...progress import checkpoint
from ..column import Column, OddCells
from ..reader import match_name
from ..spellings import BY_VALUE
from ..table import Table


def named_alike(wanted: Iterable[str], table: Table) -> dict[str, str]:
    """Give the table's own name for each wanted column that it has, perhaps in another letter case."""
    loosely = {match_name(name): name for name in table.columns}
    found = {name: name if name in table.columns else loosely.get(match_name(name), "") for name in wanted}
    taken = set(found) & table.columns.keys()
    return {name: own for name, own in found.items() if own and (own == name or own not in taken)}


def shared_codes(left: Column, right: Column) -> tuple[Ints, Ints]:
    """Number the right column's distinct values, and find each left value among them. −1 is none."""
    if left.levels is None and right.levels is None:
        codes, distinct = pd.factorize(right.values)
        return pd.Index(distinct).get_indexer(left.values), codes
    left, right = left.as_levels(), right.as_levels()
    places = level_places(left.levels or (), right.levels or ())
    return np.r_[places, -1][left.values], right.values


def level_places(levels: Sequence[str], among: Sequence[str]) -> Ints:
    """Find each level as it is written or else, if only one fits, whatever its case and leading zeros."""
    ours, theirs = pa.array(levels, pa.string()), pa.array(among, pa.string())
    places = np.array(pc.index_in(ours, theirs).fill_null(-1))
    if (lost := places < 0).any():
        loose = _loosely(theirs)
        alone = np.flatnonzero(~loose.duplicated(keep=False))
        places[lost] = np.r_[alone, -1][loose[alone].get_indexer(_loosely(ours.filter(lost)))]
    return np.asarray(places)


def _loosely(levels: Any) -> pd.Index:
    return pd.Index(levels, dtype="str").str.lower().str.replace(BY_VALUE, r"\1", regex=True)


def row_codes(pairs: Sequence[tuple[Column, Column]], gaps_match: bool) -> tuple[Ints, Ints]:
    """Like `shared_codes`, for the values of several columns together."""
    left, right = (np.zeros(len(column.values), dtype=np.int64) for column in pairs[0])
    for at, (ours, theirs) in enumerate(pairs):
        checkpoint()
        here, there = shared_codes(ours, theirs)
        if gaps_match:
            gap = there.max(initial=-1) + 1
            here, there = np.where(ours.missing, gap, here), np.where(theirs.missing, gap, there)
        if not at:
            left, right = here.astype(np.int64), there.astype(np.int64)
            continue
        width = int(there.max(initial=0)) + 1 + int(here.max(initial=0))
        left, right = (
            np.where((a < 0) | (b < 0), -1, a * width + b) for a, b in ((left, here), (right, there))
        )
        codes, distinct = pd.factorize(right)
        left, right = (
            np.where(left < 0, -1, pd.Index(distinct).get_indexer(left)),
            np.where(right < 0, -1, codes),
        )
    return left, right


def same_rows(table: Table, other: Table, names: Mapping[str, str]) -> tuple[Ints, Ints]:
    """Give rows with the same content the same code. `names` has the other table's name for each column."""
    return row_codes([(table[ours], other[theirs]) for ours, theirs in names.items()], gaps_match=True)


def taken(column: Column, rows: Ints) -> Column:
    """Return the column at these rows. A row of −1 is missing."""
    gap = np.nan if column.levels is None else -1
    values = np.append(column.values, np.array(gap, dtype=column.values.dtype))[rows]
    if (odd := column.odd) is not None:
        codes = np.full(len(column.values) + 1, -1)
        codes[odd.rows] = odd.codes
        at = np.flatnonzero(codes[rows] >= 0)
        odd = OddCells(odd.texts, at, codes[rows[at]]) if len(at) else None
    return replace(column, values=values, odd=odd)
