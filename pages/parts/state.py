"""The only module that touches Streamlit's session state and the address bar."""

import os
import re
import threading
import time
from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import Any

import streamlit as st
from threadpoolctl import threadpool_limits

from core.data.table import Source
from core.progress import Stage, watching
from core.results.analysis import Analysis
from core.settings import settings
from core.spec import Spec
from core.workspace.cache import Result
from core.workspace.jobs import Job, StoppedError
from core.workspace.opening import address
from core.workspace.work import Work

from . import internals
from .server import key_in
from .visit import Message, Visit, arrive

IDLE_SECONDS, ECHO_SECONDS = 0.5, 1.5
RUN_BEGINS_SECONDS, RUN_ENDS_SECONDS = 0.3, 120
_this_thread = threading.local()


def begin() -> None:
    """The address is read once, when a visit starts, and written on every run: a page switch drops it."""
    _one_thread_each()
    if "visit" not in st.session_state:
        st.session_state["visit"] = arrive(
            key_in(st.context.cookies), st.query_params.to_dict(), internals.page_was_open()
        )
    visit().begin_run()
    _write_address()


def end() -> None:
    visit().overwritten.clear()
    if visit().workspace.contents is not visit().addressed:  # as when the page counts a look at the test rows
        _write_address()
    visit().at_rest.set()


def _write_address() -> None:
    visit().addressed = visit().workspace.contents
    if st.query_params.to_dict() != (wanted := address(work())):
        st.query_params.from_dict(wanted)


@cache
def _one_thread_each() -> None:
    """Visitors already run in parallel. BLAS threads on top of that only fight over the cores."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    threadpool_limits(1)


def forget_address() -> None:
    st.query_params.clear()


def visit() -> Visit:
    """The session state is slow to read, so a run asks it only once."""
    run = internals.current_run()
    if run is None or run is not getattr(_this_thread, "run", None):
        _this_thread.visit, _this_thread.run = st.session_state["visit"], run
    current: Visit = _this_thread.visit
    return current


def work() -> Work:
    return visit().work


def spec() -> Spec:
    return work().spec


def derived(compute: Callable[..., Result], *arguments: Hashable) -> Result:
    """`compute(analysis, *arguments)`, cached."""
    name = (compute.__module__, compute.__qualname__)  # a page's functions are made anew on every run
    current = analysis()
    return work().remember((name, spec(), current.spec, arguments), lambda: compute(current, *arguments))


def analysis() -> Analysis:
    """Return the analysis of the target that the page shows."""
    return work().analysis().every_target[visit().shown_target]


def attempt(action: Callable[..., object], *arguments: Any) -> None:
    visit().attempt_as_drawn(partial(action, *arguments))


def confirm(text: str) -> None:
    visit().message = Message(text, "success")


def show_in(key: str, value: Any) -> None:
    st.session_state[key] = value


def value_of(key: str) -> Any:
    return st.session_state.get(key)


def mirror(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    act: Callable[[Any], object],
    key: str,
    as_drawn: bool = True,
    **options: Any,
) -> None:
    """A widget that always shows `value`, and calls `act` with whatever the user changes it to.

    The value goes out with every run. A widget whose script loads late sees only the latest run, and with
    no value in it would send its default back as a change. The widget that started the run is spared,
    or a quick second change to it would be overwritten. A tab that is out of date may not act `as_drawn`.
    """

    def changed() -> None:
        if _is_echo(key):
            show_in(key, value)
            return
        visit().heard_from = key
        (visit().attempt_as_drawn if as_drawn else visit().attempt)(partial(act, st.session_state[key]))

    was_heard = visit().heard_from == key
    if was_heard:
        visit().heard_from = ""
    if (is_behind := value_of(key) != value) and key in st.session_state:
        visit().overwritten[key] = (value_of(key), time.monotonic() + ECHO_SECONDS)
    if is_behind or not was_heard:
        show_in(key, value)
    widget(label, key=key, on_change=changed, **options)


def _is_echo(key: str) -> bool:
    """A browser sends every widget's value with each request, even one that it sent before our last answer
    came. That is no change: not from a timer, and not if an unfinished run has just replaced that value.
    """
    old, until = visit().overwritten.get(key, (None, 0.0))
    return internals.is_partial_run() or (old == value_of(key) and time.monotonic() < until)


def bind(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    change: Callable[[Spec, Any], Spec],
    key: str,
    **options: Any,
) -> None:
    """A widget for one choice in the Spec. The Spec is the truth, so choices survive page switches."""
    mirror(widget, label, value, lambda new: work().change(change(spec(), new)), key, **options)


def bind_field(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
    bind(widget, label, getattr(spec(), name), lambda old, new: old.but(**{name: new}), name, **options)


def bind_view(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
    bind(
        widget,
        label,
        getattr(spec().view, name),
        lambda old, new: old.with_view(**{name: new}),
        name,
        **options,
    )


def button(label: str, act: Callable[..., object], *arguments: Any, **options: Any) -> None:
    st.button(label, on_click=attempt, args=(act, *arguments), **options)


def action(label: str, change: Callable[[Spec], Spec], **options: Any) -> None:
    button(label, lambda: work().change(change(spec())), **options)


def uploader(label: str, take: Callable[[Source], object], name: str, about: str) -> None:
    """Hands the file over and empties itself: the workspace keeps files, and a widget cannot."""
    key = f"{name} {visit().uploads_taken}"

    def arrived() -> None:
        current = visit()
        if isinstance(
            file := st.session_state.get(key), internals.UploadedFile
        ):  # or an earlier run has taken it
            current.uploads_taken += 1
            internals.free_upload(file.file_id)
            current.attempt(partial(take, Source(file.name, file.getvalue())))

    most = max(1, round(settings().max_upload_mb))
    st.file_uploader(label, key=key, on_change=arrived, max_upload_size=most, help=about)


def download(label: str, make: Callable[[], bytes | str], file_name: str, **options: Any) -> None:
    """The file is made outside any run. It is the visitor's one job, and ends if they leave.

    The click can also send a value that was typed without Enter. So the file waits for the run which that
    begins, and is made as that run draws it.
    """
    current, session = visit(), internals.session_id()
    current.downloads[label] = make

    def stop_if_left(_stage: Stage) -> None:
        if internals.has_left(session):
            raise StoppedError

    def as_last_drawn() -> bytes | str:
        time.sleep(RUN_BEGINS_SECONDS)
        current.at_rest.wait(RUN_ENDS_SECONDS)
        with watching(Job(current.workspace, stop_if_left)):
            return current.downloads[label]()

    options = {"icon": ":material/download:", **options}
    st.download_button(label, as_last_drawn, file_name, on_click="ignore", **options)


def visitor() -> str:
    """Who a share counts against. A proxy appends to a forwarded list, so only its last entry is trusted.

    Without the host's header it is the browser. An IP address may stand for a whole class, or a whole cloud.
    """
    header = settings().visitor_header
    named = st.context.headers.get(header, "").split(",")[-1].strip() if header else ""
    return named or key_in(st.context.cookies) or internals.session_id()


def is_phone() -> bool:
    return bool(re.search("Mobi|Android|iPad", st.context.headers.get("user-agent", "")))


def once_idle(waiting: Callable[[], object], draw: Callable[[], object]) -> None:
    """Draws something slow in a run of its own, which begins only if the visitor stays with the page."""

    @st.fragment(run_every=IDLE_SECONDS)
    def later() -> None:
        if internals.is_partial_run():
            internals.stop_fragment_timer()
            draw()
        else:
            waiting()

    later()


def base_url(page: str) -> str:
    """`st.context.url` is right behind a proxy and under a sub-path; the Host header is not."""
    return str(st.context.url or "").rstrip("/").removesuffix(f"/{page}") + "/"
