"""Sums over the rows of each group."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ...arrays import Ints
from . import Block, Rows

_Sums = list[tuple[Ints, Any]]  # codes, and a dense or sparse row of sums for each


def sums_by_group(rows: Rows, values: Callable[[Block], Any]) -> tuple[Ints, Any]:
    """The codes that occur, and a row of sums for each. `values` gives a row for each row of a block."""
    return _compacted(rows.reduce(lambda block: [_summed(np.asarray(block.groups), values(block))], _merged))


def _summed(codes: Ints, addends: Any) -> tuple[Ints, Any]:
    present, places = np.unique(codes, return_inverse=True)
    members = sparse.csr_array(
        (np.ones(len(codes)), (places, np.arange(len(codes)))), (len(present), len(codes))
    )
    return present, members @ addends


def _merged(left: _Sums, right: _Sums) -> _Sums:
    """Adding up only when the list has doubled keeps both time and memory low."""
    both = left + right
    return [_compacted(both)] if sum(len(codes) for codes, _ in both) > 2 * len(both[0][0]) else both


def _compacted(parts: _Sums) -> tuple[Ints, Any]:
    codes, sums = zip(*parts, strict=True)
    return _summed(np.concatenate(codes), (sparse.vstack if sparse.issparse(sums[0]) else np.vstack)(sums))
