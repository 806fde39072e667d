"""Holds a workspace's contents in memory, and keeps the store in step from a thread of its own.

No change waits for the store. Every write follows a read, and takes in what another replica or an
earlier visit has put there.
"""

import logging
import threading
from collections.abc import Callable

from ..storage.storage import StoreError
from .contents import Contents
from .locker import Locker
from .merging import merged

_log = logging.getLogger(__name__)
PAUSES = (1, 2, 5, 10, 30, 60)  # between tries; after the last, the next change tries again


class Keeper:
    """With no `locker`, everything stays in memory. `trouble` is why the last try failed."""

    def __init__(self, locker: Locker | None) -> None:
        self.locker = locker
        self.contents = Contents()
        self.in_memory: dict[str, bytes] = {}  # uploads, by digest
        self.stored: frozenset[str] = frozenset()
        self.trouble = ""
        self.has_read = self.in_step = True
        self._agreed: Contents | None = Contents()  # what the store last had; None after `clear`
        self._running = False
        self._changed = threading.Condition()

    def update(self, change: Callable[[Contents], Contents]) -> None:
        with self._changed:
            if (new := change(self.contents)) != self.contents:
                self.contents = new
                self._catch_up()

    def refresh(self) -> None:
        """Read the store for a new visit: another replica may have been at work, and expiry starts anew."""
        with self._changed:
            self.has_read, self.trouble = self.locker is None, ""
            self._catch_up()

    def clear(self) -> None:
        with self._changed:
            self.contents, self._agreed, self.trouble = Contents(), None, ""
            self._catch_up()

    def wait(self, done: Callable[[], bool], seconds: float) -> bool:
        """Gives up early if the store fails."""
        with self._changed:
            self._changed.wait_for(lambda: done() or bool(self.trouble), seconds)
            return done()

    def _catch_up(self) -> None:
        if self.locker is None:
            return
        self.in_step = False
        self._changed.notify_all()
        if not self._running:
            self._running = True
            threading.Thread(target=self._run, args=(self.locker,), daemon=True).start()

    def _run(self, locker: Locker) -> None:
        pauses = iter(PAUSES)
        while True:
            trouble = self._try(locker)
            with self._changed:
                self.trouble, pause = trouble, next(pauses, None) if trouble else 0
                self._changed.notify_all()
                if self.in_step or pause is None:
                    self._running = False
                    return
                if trouble:  # a new visit clears the trouble, and so cuts the pause short
                    self._changed.wait_for(lambda: not self.trouble, pause)

    def _try(self, locker: Locker) -> str:
        try:
            self._write(locker, self._take(locker.read()))
        except StoreError as error:
            return str(error)
        except Exception:  # the thread must live, and the visitor must be told
            _log.exception("A workspace could not be kept")
            return "The workspace could not be kept."
        return ""

    def _take(self, stored: Contents | None) -> Contents:
        with self._changed:
            if stored is not None and self._agreed is not None:
                self.contents, self._agreed = merged(self._agreed, stored, self.contents), stored
            self.has_read = True
            self._changed.notify_all()
            return self.contents

    def _write(self, locker: Locker, contents: Contents) -> None:
        agreed = self._agreed
        stored = locker.write(contents, dict(self.in_memory))
        with self._changed:
            self.stored = stored
            if self._agreed is agreed:  # or the visitor has asked to be forgotten meanwhile
                self._agreed = Contents() if contents.is_blank else contents
            self.in_step = self.contents is contents and self.has_read
