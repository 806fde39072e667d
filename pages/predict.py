"""Predict: one new case, or a file of them."""

from functools import partial

import numpy as np
import streamlit as st

from core.export.predictions import as_file, file_name
from core.models.families.registry import takes
from core.results.checks import intervals
from core.results.predict.intervals import NoInterval
from core.results.predict.new_rows import asked_for
from core.search.likely_target import HOME_WORDS
from core.words import count, listed, percent, words_in
from pages.parts import cards, case_view, display, goal_view, reading, state, targets

MOST_ROWS_SHOWN = 1000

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


def many_rows() -> None:
    work = state.work()
    state.uploader(
        "New rows", work.take_new_rows, "new rows", "Columns match by name, in any order or letter case."
    )
    st.caption(
        display.literal(f"The file needs {listed((known.name for known in asked_for(analysis.inputs)), 15)}.")
    )
    if (file := work.data.new_rows) is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(file.name)
        state.button("Remove", work.take_new_rows, None, type="tertiary", icon=":material/close:")
    told = work.data.new_rows_reading
    view = partial(reading.controls, told, None, lambda new: work.amend(new_rows_reading=new), "new rows")
    display.drawer(st.expander, "How to read the file", "new rows reading", view)
    found = work.remember(
        ("predictions", file.digest, told, work.spec),
        lambda: work.analysis().predictor.predict_file(work.workspace.source(file), told),
    )
    doubtful = int((found.frame["caution"] != "").sum())
    st.markdown(f"**{count(len(found.frame), 'row')}** predicted, {doubtful:,} with a caution.")
    display.notes(found.notes)
    name = file_name(found.written.typed is not None)
    state.download("Download with predictions", lambda: as_file(found, name), name, type="primary")
    ours = list(found.frame.columns).index("prediction")
    display.table(found.frame.iloc[:MOST_ROWS_SHOWN, np.roll(np.arange(found.frame.shape[1]), -ours)])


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
    {"One case": case_view.draw}
    | (
        {"What would it take?": goal_view.draw}
        if analysis.model.has_probabilities or not analysis.classes
        else {}
    )
    | {"A file of rows": many_rows}
    | ({"Coverage": coverage} if takes(spec, "level") else {}),
)
