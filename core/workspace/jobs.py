"""Work that takes long enough to need a progress bar. A visitor has one such job at a time."""

import time
from collections.abc import Callable

from ..progress import Stage
from .workspace import Workspace

LONG_SECONDS = 0.7
TICK_SECONDS = 0.2
CANCELLED = "Cancelled. Nothing was changed."


class StoppedError(Exception):
    """No `InputError`, which a search would take for a verdict on the data and carry on."""


class Job:
    """Watches one run of a page. Once the run is long, it ends the visitor's other job and calls `show`.

    `show` may raise, to stop a run that nobody waits for. A run that follows Cancel gets only time
    enough to draw what is at hand.
    """

    def __init__(
        self, workspace: Workspace, show: Callable[[Stage], object], cancelled: bool = False
    ) -> None:
        self._workspace, self._show, self._cancelled = workspace, show, cancelled
        self._next_tick = time.monotonic() + (TICK_SECONDS if cancelled else LONG_SECONDS)
        self._stage = Stage("Working", 0.0)
        self._token: object = None

    def __call__(self, stage: Stage | None) -> None:
        self._stage = stage or self._stage
        if time.monotonic() < self._next_tick:
            return
        if self._cancelled:
            raise StoppedError(CANCELLED)
        if self._token is None:
            self._token = self._workspace.job = object()
        if self._workspace.job is not self._token:
            raise StoppedError("Stopped, because you started other long work in another tab.")
        self._show(self._stage)
        self._next_tick = time.monotonic() + TICK_SECONDS
