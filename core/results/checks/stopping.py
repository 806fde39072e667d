"""Lets Cancel reach into statsmodels, whose fits take no callback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from ...progress import checkpoint


@contextmanager
def stoppable_fits() -> Iterator[None]:
    """Each call that one of its `fit` functions makes is a checkpoint. It slows this thread a little."""

    def on_event(frame: FrameType, event: str, _argument: object) -> None:
        if event == "call" and frame.f_back and _is_a_fit(frame.f_back):
            checkpoint()

    before = sys.getprofile()
    sys.setprofile(on_event)
    try:
        yield
    finally:
        sys.setprofile(before)


def _is_a_fit(frame: FrameType) -> bool:
    return "fit" in frame.f_code.co_name and frame.f_globals.get("__name__", "").startswith("statsmodels.")
