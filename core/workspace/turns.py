"""Quick page runs go one at a time. Python runs only one at once anyway, and switching among many is slow."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

TURN_SECONDS = 0.12  # a run that takes longer goes on beside the others


@dataclass
class _Turn:
    begun: threading.Event = field(default_factory=threading.Event)
    done: threading.Event = field(default_factory=threading.Event)
    ends: float = 0.0


class Turns:
    """Lets runs go in their order of arrival: each waits only for the one before it."""

    def __init__(self, seconds: float = TURN_SECONDS) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._last: _Turn | None = None

    @contextmanager
    def take(self) -> Iterator[None]:
        turn = _Turn()
        with self._lock:
            before, self._last = self._last, turn
        if before:
            before.begun.wait()
            before.done.wait(max(before.ends - time.monotonic(), 0))
        turn.ends = time.monotonic() + self._seconds
        turn.begun.set()
        try:
            yield
        finally:
            turn.done.set()


TURNS = Turns()
