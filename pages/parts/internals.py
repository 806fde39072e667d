"""All that rests on Streamlit's internals. Look at this file before raising the cap on its version."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import plotly.graph_objects as go
from streamlit import runtime
from streamlit.delta_generator import DeltaGenerator as DeltaGenerator
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_run_context import ThreadState
from streamlit.runtime.uploaded_file_manager import UploadedFile as UploadedFile

from core.charts.wire import Figure
from core.workspace.turns import TURN_SECONDS


class Outbox:
    """Holds the messages of a run's first seconds, so that a quick run's page leaves in one go.

    Streamlit hands each element to its server's thread as soon as it is drawn. Only one thread runs Python
    at a time, so the two would swap places dozens of times in every run.
    """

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


def current_run() -> object:
    return get_script_run_ctx()


def session_id() -> str:
    return run.session_id if (run := get_script_run_ctx()) else ""


def has_left(session: str) -> bool:
    return bool(session) and not runtime.get_instance().is_active_session(session)


def page_was_open() -> bool:
    """A page that reconnects sends its widgets' values. One that has just loaded has none."""
    return bool((run := get_script_run_ctx()) and run.session_state.get_widget_states())


def is_partial_run() -> bool:
    return bool((run := get_script_run_ctx()) and run.fragment_ids_this_run)


def stop_fragment_timer() -> None:
    """Streamlit has no timer that runs only once."""
    if run := get_script_run_ctx():
        stop = ForwardMsg()
        stop.stop_auto_rerun.fragment_ids.append(str(ThreadState.get().fragment_id))
        run.enqueue(stop)


def free_upload(file_id: str) -> None:
    """Streamlit's copy would stay until the visit ends, outside every bound of ours."""
    if (run := get_script_run_ctx()) and isinstance(run.uploaded_file_mgr, MemoryUploadedFileManager):
        run.uploaded_file_mgr.remove_file(run.session_id, file_id)


class Unvalidated(go.Figure):  # type: ignore[misc]
    """Streamlit validates a dict, which costs more than a fit. Of a figure it asks only `to_dict`."""

    def __init__(self, figure: Figure) -> None:
        # Streamlit writes its theme into the empty template.
        self.__dict__["_packed"] = figure.with_layout(template={"layout": {}}).packed()

    def to_dict(self) -> Any:
        return self._packed
