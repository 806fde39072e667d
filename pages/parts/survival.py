"""What the pages add for a time to an event."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from core.charts import survival as charts
from core.data.days import FIRST_DAY, LAST_DAY, as_day, day_number
from core.data.table import Table
from core.design.follow_up import horizon_in_words, time_title
from core.export.at_risk import most_at_risk
from core.export.spreadsheet import to_csv
from core.export.tables import readable_tests
from core.results.analysis import Analysis
from core.results.checks.group_metrics import grouping_columns
from core.results.explain.survival import Curve, case_curve, kaplan_meier
from core.results.summary.hazards import ABOUT_HAZARDS, hazard_ratios, hazard_sentences
from core.spec import Spec, Survival
from core.words import count, number, p_value, round_step

from . import display, state

MOST_SHOWN, MOST_SENTENCES = 1000, 5


def _with(name: str, spec: Spec, value: Any) -> Spec:
    told = replace(spec.survival or Survival(), **{name: value})
    told = Survival(told.event, start=told.start) if name in ("event", "start") else told
    return spec.without(*told.columns).but(survival=told)


def _control(widget: Any, label: str, name: str, **options: Any) -> None:
    value = getattr(state.spec().survival or Survival(), name)
    state.bind(widget, label, value, partial(_with, name), f"survival {name}", **options)


def controls() -> None:
    """The choices are in the open until they are made."""
    told = state.spec().survival
    if not (told and told.horizon):
        _event()
        return
    display.drawer(st.popover, "Event", "event", _event)
    label, step = "Horizon" + ", in days" * bool(told.start), round_step(told.horizon)
    about = "Risks and the Brier score are for the event by this time."
    _control(
        st.number_input,
        label,
        "horizon",
        min_value=1e-9,
        max_value=1e15,
        step=step,
        format="%.10g",
        width=150,
        help=about,
    )


def _event() -> None:
    spec, table = state.spec(), state.work().typed_table()
    told, others = spec.survival or Survival(), [name for name in table.columns if name != spec.target]
    pick = partial(_control, st.selectbox, index=None, width=220)
    if told.start or table[spec.target].kind == "date":
        pick(
            "Start date",
            "start",
            options=others,
            help="The target is the end date, which is blank while it goes on.",
        )
    else:
        pick(
            "Whether it happened",
            "event",
            options=others,
            help="The target is how long each row was followed.",
        )
    if told.event:
        levels = (table[told.event].as_levels().levels or ())[:50]
        pick(
            "It happened where that is",
            "happened",
            options=list(dict.fromkeys([*levels, *filter(None, [told.happened])])),
        )
    if told.start and told.until is not None:
        state.bind(
            partial(st.date_input, min_value=FIRST_DAY, max_value=LAST_DAY),
            "The records end on",
            as_day(told.until),
            lambda old, day: _with("until", old, day and day_number(day)),
            "survival until",
            help="Rows with no end date have lasted until this day.",
        )


def findings() -> None:
    ratios, cells = state.derived(hazard_ratios), display.side_by_side()
    with next(cells):
        st.markdown(
            "\n".join(f"- {display.literal(line)}" for line in hazard_sentences(ratios, MOST_SENTENCES))
        )
        st.caption(
            ABOUT_HAZARDS
            + " A feature with a curve or a product has no one ratio: see Coefficients."
            * bool(state.spec().products or state.spec().shapes)
        )
    with next(cells):
        if len(ratios):
            display.chart(charts.forest(ratios), "Hazard ratios", is_titled=False)


def _curves(analysis: Analysis, by: str | None) -> tuple[dict[str, Curve], tuple[float, float] | None]:
    return kaplan_meier(analysis.problem.for_any_features(), by)


def curves() -> None:
    analysis = state.analysis()
    about = "Any column. A number is cut into five bands."
    by = display.choose(
        "By", grouping_columns(analysis), "curves by", about, index=None, placeholder="nothing"
    )
    found, test = state.derived(_curves, by)
    about = "Kaplan–Meier curves of the training rows, unweighted, with 95% bands."
    about += (
        f" The log-rank test that they are the same has χ² = {number(test[0], 3)} (p: {p_value(test[1])})."
        if test
        else ""
    )
    display.chart(charts.survival_curves(found, time_title(analysis.spec)), "Survival curves", about)
    longest = max(curve.lasted.max() for curve in found.values())
    times = np.arange(5) * float(f"{longest / 5:.1g}")
    display.table(pd.DataFrame(_summary(name, curve, times) for name, curve in found.items()))


def _summary(name: str, curve: Curve, times: np.ndarray) -> dict[str, Any]:
    median, lower, upper = ("not reached" if np.isnan(time) else number(time) for time in curve.medians)
    at_risk = {f"At risk at {number(time)}": int((curve.lasted >= time).sum()) for time in times}
    return {
        "Group": name,
        "Events": curve.events,
        "Median": median,
        "95% from": lower,
        "95% to": upper,
        **at_risk,
    }


def hazards() -> None:
    analysis = state.analysis()
    if (found := analysis.inference.proportionality) is None:
        st.info("This fit has no standard errors, so it has no such test.")
        return
    tests, cells = found.tests.sort_values("p_value"), display.side_by_side()
    with next(cells):
        display.table(readable_tests(tests, "χ²"))
        st.caption(
            "A small p says that the hazard ratio changes over time. "
            f"For all together, p is {p_value(found.p_value)}."
        )
    with next(cells):
        terms = [
            term
            for name in tests["feature"]
            for term in found.drifts["term"][found.drifts["feature"] == name].unique()
        ]
        term = display.choose("Term", terms, "hazard term", "The one that fails most comes first.")
        fitted = analysis.model.fit.coefficients[analysis.model.encoding.names.index(term)]
        chart = charts.drift_over_time(
            found.drifts[found.drifts["term"] == term], fitted, time_title(analysis.spec)
        )
        display.chart(
            chart, "The effect over time", "Under proportional hazards, the dots scatter about the line."
        )


def one_curve(case: Table) -> None:
    analysis = state.analysis()
    if found := case_curve(analysis, case):
        chart = charts.one_curve(*found, analysis.problem.target.horizon, time_title(analysis.spec))
        display.chart(
            chart,
            "This case over time",
            "The chance of not yet having had the event, counted from the start.",
        )


def who_is_next() -> None:
    ranked, within = state.derived(most_at_risk), horizon_in_words(state.spec())
    risks = ranked.select_dtypes("number").filter(like="risk in the next").iloc[:, 0]
    st.markdown(
        f"**{count(len(ranked), 'row')}** had not had the event yet. "
        f"In the next {within}, the model expects it for "
        f"about **{risks.sum():,.0f}** of them. Each risk allows for how long that row has already lasted."
    )
    state.download("Download the list", lambda: to_csv(ranked), "most_at_risk.csv", type="primary")
    shown = {str(risks.name): st.column_config.NumberColumn(format="percent")}
    display.table(ranked[:MOST_SHOWN], column_config=shown, height=display.table_height(len(ranked), 440))
