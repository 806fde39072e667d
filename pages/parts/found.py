"""What the model found: in sentences, and in one ranked chart."""

import streamlit as st

from core.charts.drivers import ranked_drivers
from core.results.analysis import Analysis
from core.results.explain.drivers import drivers_of
from core.results.summary.found import MOST_SENTENCES, found_sentences, how_to_read_drivers

from . import classifier_views, display, fit_views, state

SENTENCES_BESIDE_SCORES = 3


def first_of_all() -> None:
    """For an explanation, which leads with them."""
    cells = display.side_by_side()
    with next(cells):
        _sentences(MOST_SENTENCES)
    with next(cells):
        _chart()


def beside_the_fit() -> None:
    analysis, cells = state.analysis(), display.side_by_side()
    with next(cells):
        _sentences(SENTENCES_BESIDE_SCORES)
        _chart()
    with next(cells):
        (classifier_views.main_chart if analysis.classes else fit_views.residual_chart)()


def _sentences(most: int) -> None:
    def said(analysis: Analysis, most: int) -> list[str]:
        return found_sentences(analysis, state.derived(drivers_of), most)

    lines = "\n".join(f"- {display.literal(sentence)}" for sentence in state.derived(said, most))
    st.markdown(lines, help=how_to_read_drivers(state.analysis(), state.derived(drivers_of)))


def _chart() -> None:
    if drivers := state.derived(drivers_of):
        about = "Each bar is from one usual value of a feature to another. Grey ones may be chance."
        display.chart(ranked_drivers(state.analysis(), drivers), "Largest effects", about, is_titled=False)
