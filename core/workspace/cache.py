"""One cache for the whole server, bounded in bytes.

Streamlit's own caches hash only a sample of a large table, so they can give one visitor another's
result, and they are bounded in entries. Keys here start with a digest of the data.
"""

import sys
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Mapping
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..settings import MEGABYTE, settings
from ..spec import Spec

Result = TypeVar("Result")
Key = tuple[str, Hashable]
Holdings = dict[int, int]  # bytes, by the id of the object that has them
LARGE = KEY_CHARGE = 20_000
LONG, SAMPLED = 40, 5
_ATOMS = (str, int, float, type(None), Spec)  # a Spec is charged with the key
_LISTS, _FRAMES = (tuple, list), (pd.DataFrame, pd.Series)


def holdings(thing: Any, known: Mapping[int, Holdings], found: Holdings | None = None) -> Holdings:
    """Everything that `thing` keeps alive. `known` has the answers for some objects, by their ids."""
    found = {} if found is None else found
    while isinstance(thing, np.ndarray) and isinstance(thing.base, np.ndarray):
        thing = thing.base
    if id(thing) in found or callable(thing):
        return found
    if held := known.get(id(thing)):
        found |= held
        return found
    found[id(thing)] = sys.getsizeof(thing)
    parts: Any = ()
    if isinstance(thing, _LISTS):
        parts = thing
        if len(thing) > LONG:  # a sample stands for a long list
            parts, step = (), len(thing) // SAMPLED
            found[id(thing)] += step * sum(sum(holdings(item, known).values()) for item in thing[::step])
    elif isinstance(thing, np.ndarray):
        found[id(thing)] = thing.nbytes
    elif isinstance(thing, dict):
        parts = list(thing.values())
    elif not isinstance(thing, _FRAMES):
        parts = list(getattr(thing, "__dict__", {}).values())
    for part in parts:
        if isinstance(part, _ATOMS):
            found[id(thing)] += sys.getsizeof(part)
        else:
            holdings(part, known, found)
    return found


class Cache:
    """What several entries share, as every analysis shares its table, is charged once."""

    def __init__(self, most_bytes: float) -> None:
        self.used = 0
        self._most = most_bytes
        self._entries: OrderedDict[Key, tuple[Any, Holdings]] = OrderedDict()
        self._holders: Counter[int] = Counter()
        self._sizes: Holdings = {}
        self._walked: dict[int, Holdings] = {}  # by the id of an entry's value
        self._lock = threading.Lock()

    def remember(self, key: Key, compute: Callable[[], Result]) -> Result:
        """The lock is not held while computing, so one visitor's long search holds up nobody else."""
        with self._lock:
            if entry := self._entries.get(key):
                self._entries.move_to_end(key)
                known: Result = entry[0]
                return known
        value = compute()
        charges = _charges(key, value, holdings(value, self._walked))
        with self._lock:
            if key not in self._entries and sum(charges.values()) <= self._most:
                self._add(key, value, charges)
            while self.used > self._most:
                self._remove(next(iter(self._entries)))
        return value

    def forget(self, digest: str) -> None:
        with self._lock:
            for key in [key for key in self._entries if key[0] == digest]:
                self._remove(key)

    def _add(self, key: Key, value: Any, charges: Holdings) -> None:
        self._entries[key] = (value, charges)
        self._walked[id(value)] = {owner: size for owner, size in charges.items() if owner != id(key)}
        for owner, size in charges.items():
            if not self._holders[owner]:
                self._sizes[owner] = size
                self.used += size
            self._holders[owner] += 1

    def _remove(self, key: Key) -> None:
        value, charges = self._entries.pop(key)
        self._walked.pop(id(value), None)
        for owner in charges:
            self._holders[owner] -= 1
            if not self._holders[owner]:
                del self._holders[owner]
                self.used -= self._sizes.pop(owner)


def _charges(key: Key, value: Any, held: Holdings) -> Holdings:
    """Large objects are tracked one by one. The small ones are charged to the value that holds them."""
    large = {owner: size for owner, size in held.items() if size >= LARGE and owner != id(value)}
    return large | {id(value): sum(held.values()) - sum(large.values()), id(key): KEY_CHARGE}


@cache
def shared() -> Cache:
    return Cache(settings().cache_mb * MEGABYTE)
