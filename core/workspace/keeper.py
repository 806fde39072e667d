"""Holds a workspace's contents in memory, and keeps the store in step from a thread of its own.

No change waits for the store. Nothing is written before the store has been read, or a slow answer
would cost a visitor their earlier work.
"""

import logging
import threading
from collections.abc import Callable

from ..share.storage import StoreError
from .contents import Contents, merged
from .locker import Locker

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
        self._must_read = self._must_write = self._running = False
        self._unchanged = True  # since the store last had these contents
        self._changed = threading.Condition()

    @property
    def has_read(self) -> bool:
        return not self._must_read

    @property
    def in_step(self) -> bool:
        return not (self._must_read or self._must_write)

    def update(self, change: Callable[[Contents], Contents]) -> None:
        with self._changed:
            if (new := change(self.contents)) != self.contents:
                self.contents, self._unchanged = new, False
                self._catch_up()

    def refresh(self) -> None:
        """For each new visit: another replica may have been at work, and the time to expiry starts anew."""
        with self._changed:
            self._must_read |= self._unchanged and self.locker is not None
            self.trouble = ""
            self._catch_up()

    def clear(self) -> None:
        with self._changed:
            self.contents, self._must_read, self._unchanged, self.trouble = Contents(), False, False, ""
            self._catch_up()

    def wait(self, done: Callable[[], bool], seconds: float) -> bool:
        """Gives up early if the store fails."""
        with self._changed:
            self._changed.wait_for(lambda: done() or bool(self.trouble), seconds)
            return done()

    def _catch_up(self) -> None:
        if self.locker is None:
            return
        self._must_write = True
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
            if self._must_read:
                self._take(locker.read())
            else:
                self._write(locker)
        except StoreError as error:
            return str(error)
        except Exception:  # the thread must live, and the visitor must be told
            _log.exception("A workspace could not be kept")
            return "The workspace could not be kept."
        return ""

    def _take(self, stored: Contents) -> None:
        with self._changed:
            if self._must_read:  # or the visitor has asked to be forgotten meanwhile
                self.contents = stored if self._unchanged else merged(stored, self.contents)
                self._must_read = False

    def _write(self, locker: Locker) -> None:
        contents = self.contents
        stored = locker.write(contents, dict(self.in_memory))
        with self._changed:
            self.stored = stored
            if self.contents is contents:
                self._must_write, self._unchanged = self._must_read, True
