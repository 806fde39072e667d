"""How long work says where it is, and where it can be stopped.

Loops call `checkpoint` or `report`. Both do nothing unless the caller is `watching`, and a watcher
stops the work by raising.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Stage:
    doing: str
    share_done: float


Watcher = Callable[[Stage | None], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def checkpoint() -> None:
    if watcher := _watcher.get():
        watcher(None)


def report(doing: str, share_done: float = 0.0) -> None:
    if watcher := _watcher.get():
        watcher(Stage(doing, share_done))


@contextmanager
def stage(doing: str, share_done: float) -> Iterator[None]:
    """One step of a longer job. What the step itself reports would only confuse the whole."""
    report(doing, share_done)
    outer = _watcher.get()
    with watching(lambda _: outer(None) if outer else None):
        yield
