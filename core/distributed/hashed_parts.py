"""A worker remembers the parts of the pieces that it has hashed, since hashing costs as much as reading."""

import threading

from ..arrays import Bools, Ints
from ..data.table import Table
from ..design.split import assign_parts
from ..spec import Split
from .whole import PartOfWhole

MOST_ROWS = 100_000_000  # a byte each

_known: dict[tuple[str, Split], Ints] = {}
_lock = threading.Lock()


def parts_in(table: Table, split: Split, wanted: Bools) -> Ints:
    """A piece's digest names it, for as long as its table is open."""
    if split.method != "hash" or isinstance(table, PartOfWhole):
        return assign_parts(table, split, wanted, None)
    if (parts := _known.get((table.digest, split))) is None:
        parts = assign_parts(table, split, wanted, None)
        with _lock:
            if sum(map(len, _known.values())) + len(parts) > MOST_ROWS:
                _known.clear()
            _known[table.digest, split] = parts
    return parts
