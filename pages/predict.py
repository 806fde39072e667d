"""Predict: one new case, or a file of them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from core.charts.choosing import waterfall
from core.checks import intervals
from core.explain.one_case import contributions, most_similar, strangeness
from core.explain.rows import describe_rows
from core.explain.what_if import what_if_table
from core.export.spreadsheet import to_csv
from core.inference.intervals import Interval, MeanInterval, NoInterval
from core.predict.new_rows import asked_for
from core.reading.table import Table
from core.words import amount, count, listed, number, percent, words_in
from pages.parts import cards, case_form, display, reading, state, targets

MOST_ROWS_SHOWN = 1000
HOME_WORDS = {"bedroom", "bedrooms", "beds", "rooms", "sqft"}
FIRST = np.array([0])

heading = st.empty()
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
    if spec.takes("interval"):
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
    if spec.takes("mean_interval"):
        about = "Adds the columns mean_lower and mean_upper to files of predictions."
        state.bind_view(st.toggle, "In files, the mean's interval too", "mean_interval", help=about)


def mean_card(case: Table) -> None:
    output = replace(analysis.output, of_mean=MeanInterval.of(analysis.inferred, spec.view.level))
    answer = output.columns(case, FIRST)
    st.metric(
        f"{percent(spec.view.level)} interval for the {spec.family.scoring.centre}",
        display.literal(
            " to ".join(amount(answer[end][0], analysis.unit) for end in ("mean_lower", "mean_upper"))
        ),
        border=True,
        help="How well the prediction itself is known. Single cases spread more widely.",
    )


def quantity(case: Table, answer: pd.Series, method: Interval) -> None:
    ends = " to ".join(amount(answer[end], analysis.unit) for end in ("lower", "upper"))
    with st.grid(2 + spec.takes("mean_interval"), min_column_width=280):
        label = f"Predicted {display.literal(spec.target)}"
        st.metric(
            label,
            display.literal(amount(answer["prediction"], analysis.unit)),
            border=True,
            help="The model's best single guess.",
        )
        label = f"{percent(spec.view.level)} interval"
        st.metric(
            label,
            "none" if method.method == "none" else display.literal(ends),
            border=True,
            help="Where the true value of this one case should lie.",
        )
        if spec.takes("mean_interval"):
            mean_card(case)
    said = method.explanation
    if method.method == "classical" and (found := intervals.statsmodels_interval(analysis, case, FIRST)):
        theirs = np.concatenate(found)
        agrees = np.allclose(theirs, answer[["lower", "upper"]].to_numpy(dtype=float), rtol=1e-6)
        said += (
            f" statsmodels {'agrees' if agrees else 'differs'}: "
            f"{' to '.join(number(end, 7) for end in theirs)}."
        )
    st.caption(display.literal(said))


def category(answer: pd.Series) -> None:
    with st.grid(4, min_column_width=160):
        st.metric(
            f"Predicted {display.literal(spec.target)}",
            display.literal(answer["prediction"]),
            border=True,
            help="The class that the model picks.",
        )
        for name, chance in zip(analysis.model.classes, answer.iloc[1:], strict=False):
            st.metric(
                display.literal(name),
                percent(chance, 1),
                border=True,
                help="The model's probability of this class.",
            )


def one_case() -> None:
    result = st.container()
    case = what_if_table(analysis, case_form.draw(analysis))
    with result:
        answer = pd.DataFrame(analysis.output.columns(case, FIRST)).iloc[0]
        if analysis.output.interval:
            quantity(case, answer, analysis.output.interval)
        else:
            category(answer)
        display.notes([*strangeness(analysis, case), *analysis.model.notes_on(case, FIRST, "new ")])
    scored = analysis.model.classes[1] if len(analysis.model.classes) == 2 else answer["prediction"]
    scale = (
        f"Score for {'a higher class' if analysis.model.link.cuts else scored}"
        if spec.classifies
        else f"log({spec.target})"
        if analysis.model.link.is_log
        else analysis.problem.target.column.title
    )
    about = "From the average training row to this case, one feature at a time."
    display.chart(waterfall(*contributions(analysis, case), scale), "Why this prediction", about)
    st.markdown("**The most similar training rows**")
    display.table(describe_rows(analysis, most_similar(analysis, case)), hide_index=False)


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
    st.download_button(
        "Download with predictions",
        lambda: to_csv(found.frame),
        "predictions.csv",
        "text/csv",
        type="primary",
        icon=":material/download:",
    )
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
prices_homes = "price" in words_in(spec.target) and words & HOME_WORDS and not spec.classifies
heading.title("Price this house" if prices_homes else "Predict", anchor=False)
if spec.takes("level"):
    display.drawer(st.popover, "Interval", "interval settings", interval_settings, icon=":material/tune:")
display.tabs(
    "predict tab",
    {"One case": one_case, "A file of rows": many_rows} | ({} if spec.classifies else {"Coverage": coverage}),
)
