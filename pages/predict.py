"""Predict: one new case, or a file of them."""

import streamlit as st

from core.models.families.registry import takes
from core.results.checks import intervals
from core.results.predict.intervals import NoInterval
from core.search.likely_target import HOME_WORDS
from core.words import percent, words_in
from pages.parts import cards, case_view, display, goal_view, new_rows, state, survival, targets

heading = st.container(horizontal=True, vertical_alignment="bottom")
targets.choose()
analysis = state.analysis()
spec = analysis.spec


def interval_settings() -> None:
    about = "The share of cases that the interval should hold."
    state.bind_view(
        st.slider,
        "Level",
        "level",
        min_value=0.5,
        max_value=0.99,
        step=0.01,
        format="percent",
        help=about,
    )
    if takes(spec, "interval"):
        about = (
            "Conformal assumes only that new cases are like the validation rows. "
            "Classical trusts the model's own distribution of errors."
        )
        state.bind_view(
            st.segmented_control,
            "Method",
            "interval",
            options=["conformal", "classical"],
            required=True,
            help=about,
        )
    about = "A case with a missing value or an unseen level is less certain."
    state.bind_view(st.toggle, "Wider where a value is filled in", "widen_for_gaps", help=about)
    if takes(spec, "mean_interval"):
        about = "Adds the columns mean_lower and mean_upper to files of predictions."
        state.bind_view(st.toggle, "In files, the mean's interval too", "mean_interval", help=about)


def coverage() -> None:
    st.markdown(
        f"Do the {percent(spec.view.level)} intervals hold that share of the test rows, "
        "for low and high predictions alike?"
    )
    cards.seal(analysis)
    if "test" not in analysis.open_parts or isinstance(analysis.output.interval, NoInterval):
        st.caption("It takes an interval and revealed test rows to tell.")
        return
    cards.looks(analysis)
    with st.grid(6, min_column_width=130):
        for group, rows, covered in state.derived(intervals.coverage).itertuples(index=False):
            st.metric(
                group,
                percent(covered, 1),
                border=True,
                help=f"Of {rows:,} test rows, grouped by their prediction.",
            )


words = {word for name in analysis.table.columns for word in words_in(name)}
prices_homes = "price" in words_in(spec.target) and words & HOME_WORDS and takes(spec, "level")
heading.title("Price this house" if prices_homes else "Predict", anchor=False, width="stretch")
if takes(spec, "level"):
    display.drawer(
        heading.popover, "Interval", "interval settings", interval_settings, icon=":material/tune:"
    )
display.tabs(
    "predict tab",
    ({"Who is next?": survival.who_is_next} if spec.survival else {})
    | {"One case": case_view.draw}
    | (
        {"What would it take?": goal_view.draw}
        if analysis.model.has_probabilities or not analysis.classes
        else {}
    )
    | new_rows.views()
    | ({"Coverage": coverage} if takes(spec, "level") else {}),
)
