"""A number for each row that depends on its cells alone, and not on where it stands in which file.

Stored analyses rebuild their split from it, so it must never change. A golden test pins it.
"""

import zlib
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints, row_blocks
from ..data.column import Column
from ..data.table import Table

Bits = NDArray[np.uint64]

_MISSING = np.uint64(0x7FF8_0000_0000_0000)
_GOLDEN = 0x9E37_79B9_7F4A_7C15


def drawn(table: Table, seed: int, among: int) -> Ints:
    """For each row, one of `among` numbers. Kinds, derived columns and the order of columns do not matter."""
    salted = [
        (_bits(column), np.uint64((2 * zlib.crc32(column.name.encode()) + 1) * _GOLDEN % 2**64))
        for column in (table.as_read or table.columns).values()
    ]
    numbers = np.empty(len(table), dtype=np.int64)
    for at in row_blocks(len(table), 8):  # short enough to stay in the processor's cache
        hashes = np.full(len(numbers[at]), (seed + 1) * _GOLDEN % 2**64, dtype=np.uint64)
        for bits_at, salt in salted:
            bits = bits_at(at)
            bits ^= bits >> np.uint64(32)  # a round number differs from the next in its high bits alone
            bits *= salt
            hashes += bits
        numbers[at] = (_mixed(hashes) >> np.uint64(32)) * np.uint64(among) >> np.uint64(32)
    return numbers


def _bits(column: Column) -> Callable[[slice], Bits]:
    if column.levels is not None:
        codes = [zlib.crc32(level.casefold().encode(errors="replace")) for level in column.levels]
        lookup = np.array([*codes, _MISSING], dtype=np.uint64)
        return lambda at: lookup.take(column.values[at])
    values = (
        np.where(column.missing, _MISSING.view(float), column.values) if column.has_gaps else column.values
    )
    return lambda at: (values[at] + 0.0).view(np.uint64)  # adding 0 turns −0 into 0


def _mixed(bits: Bits) -> Bits:
    """Each bit of the result depends on every bit given. The constants are SplitMix64's."""
    for shift, factor in ((30, 0xBF58_476D_1CE4_E5B9), (27, 0x94D0_49BB_1331_11EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))
