"""One workspace's folder in the store: `workspaces/<hash of its key>/`, with `state` and each upload.

The key itself is never stored, so a listing of the store opens nobody's workspace.
"""

import hashlib
import logging
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..settings import MEGABYTE, settings
from ..storage import store
from ..storage.storage import Storage, Stored, StoreError, charge
from .contents import Contents, decode, encode
from .rescue import DAMAGE, rescued

FOLDER, STATE, UNREAD = "workspaces", "state", "unread-state-"
_now = time.time
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Locker:
    storage: Storage
    name: str
    # A read mostly finds the last write, and decoding a long history costs as much as a fit.
    _last_written: dict[bytes, Contents] = field(default_factory=dict, compare=False, repr=False)

    def read(self) -> Contents | None:
        inside = self._inside()
        if all(map(_has_expired, inside.values())):
            return None
        state = self.storage.read(inside[STATE].name) if STATE in inside else b""
        try:
            return self._last_written.get(state) or decode(state, self.upload)
        except DAMAGE:
            _log.exception("A stored workspace cannot be read, and is set aside")
            return self._set_aside(state, inside)

    def _set_aside(self, state: bytes, inside: dict[str, Stored]) -> Contents:
        """The result names all that the folder holds, so that the next write deletes nothing."""
        copy = f"{UNREAD}{hashlib.sha256(state).hexdigest()[:16]}"
        self.storage.write(self._path(copy), state)
        unread = {copy, *(name for name in inside if name.startswith(UNREAD))}
        sizes = {name: item.size for name, item in inside.items() if name not in {STATE, *unread}}
        return replace(rescued(state, sizes), unread=tuple(sorted(unread)))

    def upload(self, digest: str) -> bytes | None:
        found = self._inside().get(digest)
        content = self.storage.read(found.name) if found else b""
        return content if hashlib.sha256(content).hexdigest() == digest else None

    def write(self, contents: Contents, in_memory: Mapping[str, bytes]) -> frozenset[str]:
        """Makes the folder match `contents`, as far as the quotas allow. Returns the uploads that it has."""
        self._last_written.clear()
        inside = self._inside()
        wanted = [] if contents.is_blank else [STATE, *contents.unread, *contents.uploads]
        # The state goes last, since uploads without one are taken for damage.
        for name in sorted(inside.keys() - wanted, key=lambda entry: entry == STATE):
            self.storage.remove(inside.pop(name).name)
        if not wanted:
            return frozenset()
        state, kept = encode(contents), inside.keys() - {STATE}
        new = {digest: in_memory[digest] for digest in wanted if digest in in_memory and digest not in kept}
        room = self._room(inside) - charge(len(state)) if new or STATE not in inside else 0
        if room < 0 and STATE not in inside:
            raise StoreError("This server's store has no room for more workspaces.")
        self.storage.write(self._path(STATE), state)
        self._last_written[state] = contents
        for digest, content in new.items():
            if len(content) <= room:
                self.storage.write(self._path(digest), content)
                room -= len(content)
                kept.add(digest)
        return frozenset(kept)

    def _room(self, inside: dict[str, Stored]) -> float:
        limits, used = settings(), sum(item.size for name, item in inside.items() if name != STATE)
        everyone = sum(charge(item.size) for item in self.storage.listing(FOLDER, deep=True))
        return min(limits.workspace_mb * MEGABYTE - used, limits.all_workspaces_mb * MEGABYTE - everyone)

    def _inside(self) -> dict[str, Stored]:
        return {item.name.rpartition("/")[2]: item for item in self.storage.listing(f"{FOLDER}/{self.name}")}

    def _path(self, name: str) -> str:
        return f"{FOLDER}/{self.name}/{name}"


def sweep(storage: Storage) -> None:
    """Deletes the workspaces and shares that have expired."""
    folders = defaultdict(list)
    for item in storage.listing(FOLDER, deep=True):
        folders[item.name.rpartition("/")[0]].append(item)
    for items in folders.values():
        for item in items if all(map(_has_expired, items)) else ():
            storage.remove(item.name)
    store.live_entries(storage)


def _has_expired(item: Stored) -> bool:
    return item.written + settings().workspace_days * 86_400 < _now()
