"""A number for each row that depends on its cells alone, and not on where it stands in which file.

Stored analyses rebuild their split from it, so it must never change. A golden test pins it.
"""

import zlib
from collections.abc import Callable

import numpy as np

from ..arrays import Bits, Ints, row_blocks
from ..data.column import Column
from ..data.table import Table

_MISSING = np.uint64(0x7FF8_0000_0000_0000)
_GOLDEN = 0x9E37_79B9_7F4A_7C15


def drawn(table: Table, seed: int, among: int) -> Ints:
    """For each row, one of `among` numbers. Kinds, derived columns and the order of columns do not matter."""
    at_rows, start = fingerprinter(table), np.uint64((seed + 1) * _GOLDEN % 2**64)
    numbers = np.empty(len(table), dtype=np.int64)
    for at in row_blocks(len(table), 8):  # short enough to stay in the processor's cache
        numbers[at] = (_mixed(at_rows(at) + start) >> np.uint64(32)) * np.uint64(among) >> np.uint64(32)
    return numbers


def fingerprinter(table: Table) -> Callable[[slice | Ints], Bits]:
    """Return a function that sums up the cells of some rows, as they were read, in one number each."""
    if table.fingerprints is not None:
        return table.fingerprints.__getitem__
    salted = [
        (_bits(column), np.uint64((2 * zlib.crc32(column.name.encode()) + 1) * _GOLDEN % 2**64))
        for column in (table.as_read or table.columns).values()
    ]

    def at_rows(at: slice | Ints) -> Bits:
        hashes = np.zeros(len(next(iter(table.columns.values())).values[at]), dtype=np.uint64)
        for bits_at, salt in salted:
            bits = bits_at(at)
            bits ^= bits >> np.uint64(32)  # a round number differs from the next in its high bits alone
            bits *= salt
            hashes += bits
        return hashes

    return at_rows


def _bits(column: Column) -> Callable[[slice | Ints], Bits]:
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
