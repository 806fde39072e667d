"""Sums over the rows of each group."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...arrays import Ints
from . import Block, Rows

_Sums = list[tuple[Ints, Any]]  # codes, and a dense or sparse row of sums for each


def sums_by_group(rows: Rows, values: Callable[[Block], Any]) -> tuple[Ints, Any]:
    """The codes that occur, and a row of sums for each. `values` gives a row for each row of a block."""
    return _compacted(
        rows.reduce(lambda block: [sums_by_code(np.asarray(block.groups), values(block))], _merged)
    )


def sums_by_code(codes: Ints, addends: Any) -> tuple[Ints, Any]:
    places, present = pd.factorize(codes, sort=True)
    members = sparse.csc_array(
        (np.ones(len(codes)), places, np.arange(len(codes) + 1)), (len(present), len(codes))
    )
    return present, members @ addends


def _merged(left: _Sums, right: _Sums) -> _Sums:
    """Adding up only when the list has doubled keeps both time and memory low."""
    both = left + right
    return [_compacted(both)] if sum(len(codes) for codes, _ in both) > 2 * len(both[0][0]) else both


def _compacted(parts: _Sums) -> tuple[Ints, Any]:
    codes, sums = zip(*parts, strict=True)
    return sums_by_code(
        np.concatenate(codes), (sparse.vstack if sparse.issparse(sums[0]) else np.vstack)(sums)
    )


def clusterings_of(rows: Rows | Block) -> list[tuple[int, Ints]]:
    """Return signs and codes. Rows that share both clusters were counted twice, so they come off once."""
    first, second = np.asarray(rows.groups), rows.second_groups
    if second is None:
        return [(1, first)]
    return [(1, first), (1, second), (-1, first.astype(np.int64) * (int(second.max()) + 1) + second)]


def absorbed_df(rows: Rows, clustered: bool = False) -> int:
    """Count the absorbed effects as fixest does. Those within clusters cost clustered errors nothing."""
    if rows.absorbed is None:
        return 0
    clusters = [codes for codes in (rows.groups, rows.second_groups) if clustered and codes is not None]
    free = (codes for codes in rows.absorbed.T if not any(_lies_within(codes, outer) for outer in clusters))
    return 1 + sum(int(np.count_nonzero(np.bincount(codes))) - 1 for codes in free)


def _lies_within(codes: Ints, clusters: Ints) -> bool:
    cluster_of = np.zeros(codes.max() + 1, dtype=clusters.dtype)
    cluster_of[codes] = clusters
    return bool((cluster_of[codes] == clusters).all())
