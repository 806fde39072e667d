"""A quick run's page leaves in one go.

Streamlit hands each element to its server's thread as soon as it is drawn. Only one thread runs Python at
a time, so the two would swap places dozens of times in every run.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.scriptrunner import get_script_run_ctx

from core.workspace.turns import TURN_SECONDS


class Outbox:
    """Holds messages for a run's first seconds."""

    def __init__(self, send: Callable[[ForwardMsg], None], seconds: float) -> None:
        self._send, self._until = send, time.monotonic() + seconds
        self._held: deque[ForwardMsg] = deque()
        self._in_order = threading.Lock()  # a spinner posts from a thread of its own

    def post(self, message: ForwardMsg) -> None:
        self._held.append(message)
        self.release_if_late()

    def release_if_late(self) -> None:
        if time.monotonic() >= self._until:
            self.release()

    def release(self) -> None:
        with self._in_order:
            while self._held:
                self._send(self._held.popleft())


@contextmanager
def in_one_go() -> Iterator[Outbox]:
    run = get_script_run_ctx()
    assert run is not None
    send = run._enqueue
    outbox = Outbox(send, TURN_SECONDS)

    def post(message: ForwardMsg) -> None:
        run.yield_check()  # drawing is where Streamlit ends a run, for `st.rerun` too
        # Streamlit writes an address only once, so it must not be lost with a run that is ended.
        (send if message.HasField("page_info_changed") else outbox.post)(message)

    run._enqueue = post
    try:
        yield outbox
    finally:
        run._enqueue = send
        outbox.release()
