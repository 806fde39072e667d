"""A visitor's list of data sets, and the uploads behind it. All the tabs of one browser share it."""

import gc
import secrets
import threading
import time
from dataclasses import replace
from weakref import WeakValueDictionary

from ..data.catalog import bundled_source, catalog
from ..data.table import Source
from ..notes import InputError
from ..settings import MEGABYTE, settings
from ..storage.storage import hosts_storage
from ..storage.store import hashed
from ..words import quoted
from . import cache
from .contents import Contents, File
from .keeper import Keeper
from .locker import Locker

MOST_UPLOADS = 30


class Workspace:
    def __init__(self, locker: Locker | None = None) -> None:
        self.keeper = Keeper(locker)
        self.job: object = None  # the one long job that may be running
        self.refused: File | None = None  # kept in memory, so that it can be read another way
        self.last_used = time.monotonic()

    @property
    def contents(self) -> Contents:
        return self.keeper.contents

    def titles(self) -> dict[str, str]:
        """Of every data set that can be opened, by id. Files of one name are numbered."""
        titles = {name: dataset.title for name, dataset in catalog().datasets.items()}
        uploads = {data.id: data.file for data in self.contents.data_sets if not data.file.bundled}
        for data_id, file in (uploads | {file.digest: file for file in self.contents.rescued}).items():
            numbered = (f"{file.name} ({copy})" for copy in range(2, len(titles) + 3))
            titles[data_id] = next(t for t in (file.name, *numbered) if t not in titles.values())
        return titles

    def source(self, file: File) -> Source:
        """An upload that was dropped from memory comes back from the store."""
        if file.bundled:
            return bundled_source(file.bundled)
        self.last_used, keeper = time.monotonic(), self.keeper
        content = keeper.in_memory.get(file.digest)
        if content is None and keeper.locker:
            content = keeper.locker.upload(file.digest)
        if content is None:
            raise InputError(
                f"{quoted(file.name)} is no longer on this server. "
                "Upload it again, and your choices for it come back."
            )
        if file.digest not in keeper.in_memory and _make_room(len(content)):
            keeper.in_memory[file.digest] = content
        return Source(file.name, content)

    def hold(self, source: Source) -> File:
        """Takes an upload into memory. It stays only as long as something in the workspace names it."""
        file, self.last_used = File.of(source), time.monotonic()
        if file.bundled or file.digest in self.keeper.in_memory:
            return file
        if len(self.contents.uploads) >= MOST_UPLOADS:
            raise InputError(f"You have {MOST_UPLOADS} files here, which is the limit. Remove one first.")
        if not _make_room(file.size):
            raise InputError(
                "This server holds as many uploads as it can. Remove one of yours, or try later."
            )
        self.keeper.in_memory[file.digest] = source.content
        if file.digest in self.contents.uploads:  # it had been lost
            self.keeper.refresh()
        return file

    def release(self) -> None:
        """Lets go of the uploads that nothing names any more."""
        named = {*self.contents.uploads, self.refused and self.refused.digest}
        for digest in self.keeper.in_memory.keys() - named:
            self.keeper.in_memory.pop(digest, None)
            cache.shared().forget(digest)

    def remove(self, data_id: str) -> None:
        """The looks at its test rows stay: opening it again does not make them unseen."""
        before = self.contents.uploads.keys()
        self.keeper.update(
            lambda old: replace(old, data_sets=tuple(data for data in old.data_sets if data.id != data_id))
        )
        for digest in before - self.contents.uploads.keys():
            cache.shared().forget(digest)
        self.release()

    def acknowledge_damage(self) -> None:
        self.keeper.update(lambda old: replace(old, told_of=len(old.unread)))

    def forget(self, patience: float) -> bool:
        """Says whether the store has confirmed it."""
        for digest in self.contents.uploads:
            cache.shared().forget(digest)
        self.refused = None
        self.keeper.clear()
        self.release()
        return self.keeper.wait(lambda: self.keeper.in_step, patience)


_open: WeakValueDictionary[str, Workspace] = WeakValueDictionary()
_lock = threading.Lock()


def workspace_for(key: str | None) -> Workspace:
    """`key` is the browser's secret. Without one, or where the host keeps none, it lasts for one visit."""
    is_kept = bool(key) and settings().workspace_days > 0
    name = hashed(key) if key and is_kept else secrets.token_hex(16)
    with _lock:
        workspace = _open.setdefault(name, Workspace(Locker(hosts_storage(), name) if is_kept else None))
    workspace.keeper.refresh()
    return workspace


def _make_room(size: int) -> bool:
    """Drops the longest idle uploads from memory, but only those that the store can bring back."""
    if _drop_idle(size):
        return True
    gc.collect()  # visits that have ended may not have been freed yet
    return _drop_idle(size)


def _drop_idle(size: int) -> bool:
    with _lock:
        keepers = [space.keeper for space in sorted(_open.values(), key=lambda space: space.last_used)]
        held = [(keeper, *upload) for keeper in keepers for upload in list(keeper.in_memory.items())]
        excess = size + sum(len(content) for *_, content in held) - settings().uploads_mb * MEGABYTE
        for keeper, digest, content in held:
            if excess > 0 and digest in keeper.stored:
                keeper.in_memory.pop(digest, None)
                excess -= len(content)
        return excess <= 0
