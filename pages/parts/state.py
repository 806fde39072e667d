"""The only module that touches Streamlit's session state and the address bar."""

import os
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

import streamlit as st
from pydantic import ValidationError
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from threadpoolctl import threadpool_limits

from core.analysis import Analysis
from core.data.table import Source
from core.notes import InputError, first_problem
from core.settings import settings
from core.spec import Spec
from core.workspace.cache import Result
from core.workspace.opening import address
from core.workspace.work import Work

from .server import key_in
from .visit import Message, Visit, arrive


def begin() -> None:
    """The address is read once, when a visit starts, and written on every run: a page switch drops it."""
    _one_thread_each()
    if "visit" not in st.session_state:
        st.session_state["visit"] = arrive(browser_key(), st.query_params.to_dict())
    visit().keep_up()
    write_address()


def browser_key() -> str | None:
    return key_in(st.context.cookies)


def write_address() -> None:
    if st.query_params.to_dict() != (wanted := address(work())):
        st.query_params.from_dict(wanted)


def turn_to(page: str) -> None:
    """A message is about the page on which it was given."""
    if visit().page not in ("", page):
        _clear_message()
    visit().page = page


@cache
def _one_thread_each() -> None:
    """Visitors already run in parallel. BLAS threads on top of that only fight over the cores."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    threadpool_limits(1)


def forget_address() -> None:
    st.query_params.clear()


def visit() -> Visit:
    current: Visit = st.session_state["visit"]
    return current


def work() -> Work:
    return visit().work


def spec() -> Spec:
    return work().spec


def derived(compute: Callable[..., Result], *arguments: Hashable) -> Result:
    """`compute(analysis, *arguments)`, cached."""
    name = (compute.__module__, compute.__qualname__)  # a page's functions are made anew on every run
    current = analysis()
    return work().remember((name, current.spec, arguments), lambda: compute(current, *arguments))


def analysis() -> Analysis:
    return work().analysis()


def attempt(action: Callable[..., object], *arguments: Any) -> None:
    """For callbacks. A change that is refused leaves everything as it was, and says why."""
    visit().message = None
    try:
        action(*arguments)
    except InputError as error:
        visit().message = Message(str(error))
    except ValidationError as error:
        visit().message = Message(f"That choice is not allowed ({first_problem(error)}).")
    if not (visit().message or Message("")).reading:
        _release_refused_file()


def _clear_message() -> None:
    visit().message = None
    _release_refused_file()


def _release_refused_file() -> None:
    if (workspace := visit().workspace).refused:
        workspace.refused = None
        workspace.release()


def confirm(text: str) -> None:
    visit().message = Message(text, "success")


def show_in(key: str, value: Any) -> None:
    st.session_state[key] = value


def value_of(key: str) -> Any:
    return st.session_state.get(key)


def mirror(
    widget: Callable[..., Any], label: str, value: Any, act: Callable[[Any], object], key: str, **options: Any
) -> None:
    """A widget that always shows `value`, and calls `act` with whatever the user changes it to.

    The value goes out with every run. A widget whose script loads late sees only the latest run, and with
    no value in it would send its default back as a change. The widget that started the run is spared,
    or a quick second change to it would be overwritten.
    """

    def changed() -> None:
        visit().heard_from = key
        attempt(act, st.session_state[key])

    was_heard = visit().heard_from == key
    if was_heard:
        visit().heard_from = ""
    if not was_heard or value_of(key) != value:
        show_in(key, value)
    widget(label, key=key, on_change=changed, **options)


def bind(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    change: Callable[[Spec, Any], Spec],
    key: str,
    **options: Any,
) -> None:
    """A widget for one choice in the Spec. The Spec is the truth, so choices survive page switches."""
    drawn_for = work()
    mirror(widget, label, value, lambda new: drawn_for.change(change(drawn_for.spec, new)), key, **options)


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
    drawn_for = work()
    button(label, lambda: drawn_for.change(change(drawn_for.spec)), **options)


def uploader(label: str, take: Callable[[Source], object], name: str, about: str) -> None:
    """Hands the file over and empties itself: the workspace keeps files, and a widget cannot."""
    key = f"{name} {visit().uploads_taken}"

    def arrived() -> None:
        if file := st.session_state.get(key):
            visit().uploads_taken += 1
            _free_streamlits_copy(file.file_id)
            attempt(take, Source(file.name, file.getvalue()))

    most = max(1, round(settings().max_upload_mb))
    st.file_uploader(label, key=key, on_change=arrived, max_upload_size=most, help=about)


def _free_streamlits_copy(file_id: str) -> None:
    """It would stay until the visit ends, outside every bound of ours."""
    if (run := get_script_run_ctx()) and isinstance(run.uploaded_file_mgr, MemoryUploadedFileManager):
        run.uploaded_file_mgr.remove_file(run.session_id, file_id)


def visitor() -> str:
    """Who a share counts against. A proxy appends to a forwarded list, so only its last entry is trusted."""
    header = settings().visitor_header
    named = st.context.headers.get(header, "").split(",")[-1].strip() if header else ""
    return named or str(st.context.ip_address)


def base_url(page: str) -> str:
    """`st.context.url` is right behind a proxy and under a sub-path; the Host header is not."""
    return str(st.context.url or "").rstrip("/").removesuffix(f"/{page}") + "/"
