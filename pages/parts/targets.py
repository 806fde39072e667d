"""Where there are several targets: choosing the one to look at, and seeing them side by side."""

from typing import Any

import streamlit as st

from core.results.summary.headline import side_by_side
from core.search.proposal import further_targets
from core.spec import MOST_FURTHER_TARGETS, Spec
from core.words import quoted

from . import display, state


def first(key: str, **options: Any) -> None:
    work = state.work()
    columns = list(work.typed_table().columns)
    state.mirror(
        st.selectbox,
        "Target",
        work.spec.target,
        lambda name: state.work().retarget(name),
        key,
        options=columns,
        **options,
    )


def choose() -> None:
    targets = state.spec().targets
    if len(targets) > 1:
        shown = display.choose("Show the target", targets, "shown target", "The one that this page is about.")
        state.visit().shown_target = targets.index(shown)


def overview() -> None:
    work = state.work()
    if work.spec.also:
        display.table(work.remember(("side by side", work.spec), lambda: side_by_side(work.analysis())))


def first_only() -> None:
    spec = state.spec()
    if spec.also:
        st.caption(display.literal(f"This page judges by the first target alone, {quoted(spec.target)}."))


def further(key: str) -> None:
    spec = state.spec()
    state.bind(
        st.multiselect,
        "Also predict",
        list(spec.also),
        Spec.with_also,
        key,
        options=list(dict.fromkeys([*spec.also, *further_targets(state.work().typed_table(), spec)])),
        max_selections=MOST_FURTHER_TARGETS,
        wrap=True,
        help="Further targets, with the same model, features and split.",
    )
