"""The Predict page's tab for what would move one case's prediction."""

from dataclasses import replace

import streamlit as st

from core.charts.one_case import response_curves
from core.results.explain.case import Case
from core.results.explain.goal import Levers, Way, smallest_change, way_in_words
from core.words import number, round_step

from . import case_view, classifier_views, display, state

MOST_CHARTS, MOST_CONTROLS = 6, 8


def draw() -> None:
    analysis, case = state.analysis(), case_view.current_case()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        levers = Levers(analysis, case.table, classifier_views.focus(analysis) if analysis.classes else 0)
        goal, names = _goal(levers), [field.name for field in case.fields]
        controls = st.multiselect(
            "Features that you control",
            names,
            key="controls",
            persist_state="session",
            max_selections=MOST_CONTROLS,
            help="The smallest change is sought, in standard deviations. Another level counts as one.",
        )
    if goal is not None and controls:
        _way(levers, smallest_change(levers, controls, goal), case)
    st.caption(
        "Each chart shows the prediction as one feature alone changes. "
        f"The dot is {display.literal(case.name) or 'the case on the form'}. "
        "The model knows what goes together, and not what a change would cause."
    )
    cells = display.side_by_side(3, 260)
    for name, figure in response_curves(
        levers, list(dict.fromkeys([*controls, *names]))[:MOST_CHARTS]
    ).items():
        with next(cells):
            display.chart(figure, display.literal(analysis.table[name].title), key=f"response {name}")


def _goal(levers: Levers) -> float | None:
    analysis, now = levers.analysis, float(levers.predicted({})[0])
    classes, scale = analysis.classes, 100 if analysis.classes else 1
    what = f"the chance of {classes[levers.focus]} (%)" if classes else analysis.problem.target.column.title
    goal = st.number_input(
        display.label(f"Goal for {what}"),
        *((0.0, 100.0) if classes else (-1e300, 1e300)),
        value=None,
        step=round_step(now * scale),
        format="%.10g",
        placeholder=f"now {number(now * scale)}",
        key=f"goal {what}",
        persist_state="session",
        width=280,
    )
    return None if goal is None else goal / scale


def _way(levers: Levers, way: Way, case: Case) -> None:
    def take() -> None:
        entry = replace(state.work().data.entry, row=case.row)
        for name, value in way.changes.items():
            column = levers.analysis.table[name]
            entry = entry.with_value(name, value if column.levels is None else column.text(value))
        state.work().amend(entry=entry)

    (st.success if way.is_reached else st.warning)(display.literal(way_in_words(levers, way)))
    state.button("Put it in the form", take, disabled=not way.changes)
