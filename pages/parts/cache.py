"""One cache for the whole server, bounded in bytes.

Streamlit's own caches hash only a sample of a large table, so they can give one visitor another's
result, and they are bounded in entries. Keys here hold a digest of the data.
"""

import sys
import threading
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from cachetools import LRUCache

from core.settings import MEGABYTE, settings

Result = TypeVar("Result")
LEAST_CHARGE = 20_000  # covers the key


def size_of(thing: Any, seen: set[int] | None = None) -> int:
    """The bytes that `thing` keeps alive.

    What two entries share counts for both, which errs on the safe side.
    """
    seen = set() if seen is None else seen
    if id(thing) in seen or callable(thing):
        return 0
    seen.add(id(thing))
    if isinstance(thing, np.ndarray):
        return max(thing.nbytes, getattr(thing.base, "nbytes", 0))
    if isinstance(thing, pd.DataFrame | pd.Series):
        return int(np.sum(thing.memory_usage(deep=True)))
    if isinstance(thing, tuple | list):
        step = max(len(thing) // 50, 1)  # a sample stands for a long list
        return sys.getsizeof(thing) + step * sum(size_of(item, seen) for item in thing[::step])
    if isinstance(thing, Mapping):
        return sys.getsizeof(thing) + sum(size_of(item, seen) for item in list(thing.values()))
    return sys.getsizeof(thing) + (size_of(vars(thing), seen) if hasattr(thing, "__dict__") else 0)


class Cache:
    def __init__(self, most_bytes: float) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(
            most_bytes, getsizeof=lambda entry: entry[1]
        )
        self._lock = threading.Lock()

    def remember(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """The lock is not held while computing, so one visitor's long search holds up nobody else."""
        with self._lock:
            entry = self._entries.get(key)
        if entry is None:
            entry = (value := compute(), size_of(value) + LEAST_CHARGE)
            with self._lock, suppress(ValueError):  # too large to keep
                self._entries[key] = entry
        result: Result = entry[0]
        return result


shared = Cache(settings().cache_mb * MEGABYTE)
