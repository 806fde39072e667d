"""The only module that touches Streamlit's session state and the address bar."""

import os
from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import Any

import streamlit as st
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from core.analysis import Analysis
from core.data.table import Source
from core.notes import InputError, first_problem
from core.settings import settings
from core.spec import Reading, Spec

from .cache import Result
from .visit import Refusal, Visit, Work, open_address


def begin() -> None:
    """The address is read once, when a visit starts, and written on every run: a page switch drops it."""
    _one_thread_each()
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit(
            open_address(st.query_params.get("s"), st.query_params.get("share"))
        )
    if st.query_params.to_dict() != (address := work().address()):
        st.query_params.from_dict(address)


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
    return work().remember((name, spec(), arguments), lambda: compute(work().analysis(), *arguments))


def analysis() -> Analysis:
    return work().analysis()


def attempt(action: Callable[..., object], *arguments: Any) -> None:
    """For callbacks. A change that is refused leaves everything as it was, and says why."""
    visit().refusal = None
    try:
        action(*arguments)
    except InputError as error:
        visit().refusal = Refusal(str(error))
    except ValidationError as error:
        visit().refusal = Refusal(f"That choice is not allowed ({first_problem(error)}).")


def apply(change: Callable[[Spec], Spec]) -> None:
    attempt(lambda: work().change(change(spec())))


def show_in(key: str, value: Any) -> None:
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value


def value_of(key: str) -> Any:
    return st.session_state.get(key)


def mirror(
    widget: Callable[..., Any], label: str, value: Any, act: Callable[[Any], object], key: str, **options: Any
) -> None:
    """A widget that always shows `value`, and calls `act` with whatever the user changes it to."""
    show_in(key, value)
    widget(label, key=key, on_change=lambda: attempt(act, st.session_state[key]), **options)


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


def action(label: str, change: Callable[[Spec], Spec], **options: Any) -> None:
    st.button(label, on_click=partial(apply, change), **options)


def upload_key() -> str:
    """A new key after each upload empties the widget, and frees Streamlit's copy of the file."""
    return f"upload {visit().uploads_taken}"


def take_upload() -> None:
    if file := st.session_state.get(upload_key()):
        visit().uploads_taken += 1
        visit().take_upload(Source(file.name, file.getvalue()), Reading())


def visitor() -> str:
    """Who a share counts against. A proxy appends to a forwarded list, so only its last entry is trusted."""
    header = settings().visitor_header
    named = st.context.headers.get(header, "").split(",")[-1].strip() if header else ""
    return named or str(st.context.ip_address)


def base_url(page: str) -> str:
    """`st.context.url` is right behind a proxy and under a sub-path; the Host header is not."""
    return str(st.context.url or "").rstrip("/").removesuffix(f"/{page}") + "/"
