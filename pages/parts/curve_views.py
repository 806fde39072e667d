"""The Fit page's tab for a smooth model: its features by importance, and a picture of each."""

from functools import partial

import streamlit as st

from core.charts.smooth_effects import importance_bars, picture_chart
from core.design.smoothing import can_be_forced
from core.results.analysis import Analysis
from core.results.explain.importance import Picture, ranked_pictures
from core.search.growing import NEARLY_AS_GOOD
from core.spec import Direction, Spec
from core.words import percent

from . import classifier_views, display, state

PER_PAGE = 6


def draw() -> None:
    analysis, ranked = state.analysis(), state.derived(ranked_pictures)
    about = (
        "How much each moves the score, over the training rows. "
        "“a with b” is what a pair adds to its two curves."
    )
    display.chart(importance_bars(analysis, ranked), "What matters", about)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        pages = {
            f"{start + 1} to {min(start + PER_PAGE, len(ranked))}": start
            for start in range(0, len(ranked), PER_PAGE)
        }
        shown = (
            display.choose("Pictures", list(pages), "pictures", "The most important first.", width=150)
            if len(pages) > 1
            else None
        )
        focus = classifier_views.focus(analysis) if analysis.classes else 0
        if len(analysis.spec.chosen) > 2:
            about = (
                f"Keeps the fewest features whose error is within "
                f"{percent(NEARLY_AS_GOOD - 1)} of this model's."
            )
            if st.button("Make it short", icon=":material/compress:", help=about):
                state.attempt(state.work().shorten)
                st.rerun()
    st.caption(
        "Each shows what it adds to the score, beyond its average. Bands hold about 95%. "
        + "On the log scale, 0.1 is about 10% more, and 0.7 is double. " * analysis.model.link.is_log
        + (
            "Dots show where the rows lie."
            if analysis.classes
            else "Dots are rows: the curve plus their miss."
        )
    )
    cells = display.side_by_side(narrowest=340)
    for picture, _ in ranked[pages.get(shown or "", 0) :][:PER_PAGE]:
        with next(cells):
            display.chart(
                picture_chart(analysis, picture, focus),
                display.literal(picture.name),
                key=f"picture {picture.members}",
            )
            _controls(analysis, picture)


def _controls(analysis: Analysis, picture: Picture) -> None:
    spec, name = analysis.spec, picture.columns[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(picture.columns) == 1 and can_be_forced(analysis.table[name], spec, len(analysis.classes)):
            state.bind(
                st.segmented_control,
                f"Force the curve of {display.literal(name)}",
                dict(spec.directions).get(name),
                partial(_with_direction, name),
                f"direction {name}",
                options=["rises", "falls"],
                format_func={"rises": "Only rises", "falls": "Only falls"}.get,
                label_visibility="collapsed",
            )
        last = set(picture.columns) >= set(spec.explanatory) and (picture.is_map or len(picture.columns) == 1)
        state.action(
            "Drop",
            picture.dropped_from,
            key=f"drop picture {picture.members}",
            type="tertiary",
            disabled=last,
        )
    if (
        name in dict(spec.directions)
        and any(name in pair for pair in spec.surfaces)
        and len(picture.columns) == 1
    ):
        st.caption("Its pairs are left out while it is forced, since they could undo that.")


def _with_direction(name: str, spec: Spec, direction: Direction | None) -> Spec:
    return spec.with_direction(name, direction)
