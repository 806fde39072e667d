"""The Diagnose page's tab for where the model is wrong."""

import pandas as pd
import streamlit as st

from core.charts import group_errors as charts
from core.design.split import is_timely
from core.export.findings import Grouping
from core.export.group_table import (
    RATIOS,
    groups_sentence,
    ratio_interval,
    ratio_text,
    ratios_sentence,
    readable_deciles,
    readable_groups,
    standard_text,
)
from core.results.analysis import Analysis
from core.results.checks.group_metrics import deciles, grouping_columns, has_ratios
from core.results.checks.held_out import HeldOut
from core.results.checks.ratio_study import off_standard

from . import display, state

_TRIMS = {None: "nothing", 3.0: "beyond 3 IQRs", 1.5: "beyond 1.5 IQRs"}


def _held_out(analysis: Analysis, cross_validated: bool) -> HeldOut:
    return Grouping(cross_validated=cross_validated).held_out(analysis)


def _metrics(analysis: Analysis, grouping: Grouping) -> pd.DataFrame:
    return grouping.metrics(analysis, state.derived(_held_out, grouping.cross_validated))


def _controls(analysis: Analysis) -> Grouping:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "Any column, whether it is in the model or not. A number is cut into five bands."
        by = display.choose("Group by", grouping_columns(analysis), "group by", about, width=220)
        about = "Predicts each row with a model that did not learn from it. Sealed test rows stay out."
        every = display.switch("Every row, cross-validated", "every row", about)
        about = "The assessors' measures of predicted over actual, against the IAAO's standard."
        with_ratios = has_ratios(state.derived(_held_out, every)) and display.switch(
            "Ratio study", "ratio study", about
        )
        about = "Leaves out ratios that lie so many interquartile ranges beyond their group's quartiles."
        trim = (
            display.choose("Trim", list(_TRIMS), "trim", about, format_func=_TRIMS.get, width=170)
            if with_ratios
            else None
        )
    return Grouping(by, with_ratios, trim, every)


def draw() -> None:
    analysis = state.analysis()
    grouping = _controls(analysis)
    metrics, by, with_ratios = state.derived(_metrics, grouping), str(grouping.by), grouping.with_ratios
    if with_ratios:
        _ratio_study(analysis, metrics)
    else:
        st.markdown(display.literal(groups_sentence(analysis, metrics, by)))
        about = (
            "A line is a 95% interval. It is too short for a small group that has not yet had its large miss."
        )
        display.chart(charts.group_losses(analysis, metrics), "The worst groups", about)
    table = readable_groups(analysis.spec, analysis.unit, metrics)
    display.table(table, height=display.table_height(len(metrics), 400))
    if len(analysis.classes) == 2:
        st.markdown("**By decile of the prediction**")
        display.table(
            readable_deciles(deciles(state.derived(_held_out, grouping.cross_validated))), height="content"
        )
    if grouping.cross_validated:
        st.caption(
            "On every row that is not sealed, by five-fold cross-validation. "
            "Charts of ratios show the validation rows."
        )
    elif analysis.judged_on == "train":
        st.caption("On the training rows, since there are no validation rows. That flatters the model.")
    else:
        st.caption("On the validation rows.")


def _ratio_study(analysis: Analysis, metrics: pd.DataFrame) -> None:
    outside, grid = off_standard(metrics).iloc[0], st.grid(4, min_column_width=150)
    for key, (title, about) in RATIOS.items():
        with grid.container(border=True, gap=None):
            st.metric(title, ratio_text(key, metrics[key].iloc[0]), help=about)
            verdict = ":orange[outside]" if outside[key] else ":gray[standard]"
            ends = ratio_interval(key, metrics.iloc[0])
            st.markdown(f":small[{f'95%: {ends}' * bool(ends)}]  \n:small[{verdict} {standard_text(key)}]")
    time = next(
        (
            column.name
            for column in analysis.table.columns.values()
            if column.is_quantity and is_timely(column)
        ),
        None,
    )
    cells = display.side_by_side()
    with next(cells):
        about = "A fair model has a level median. Value is midway between predicted and actual."
        display.chart(charts.ratios(analysis), "Ratio by value", about)
    if time:
        with next(cells):
            display.chart(
                charts.ratios(analysis, time), "Ratio over time", "A slope is a trend that the model misses."
            )
    st.markdown(ratios_sentence(metrics))
