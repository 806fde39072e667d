"""The Diagnose page's tab for where the model is wrong."""

import pandas as pd
import streamlit as st

from core.charts import group_errors as charts
from core.design.split import is_timely
from core.export.group_table import (
    RATIOS,
    groups_sentence,
    ratio_text,
    ratios_sentence,
    readable_groups,
    standard_text,
)
from core.results.analysis import Analysis
from core.results.checks.group_metrics import grouping_columns, has_ratios, metrics_by_group, off_standard

from . import display, state


def draw() -> None:
    analysis = state.analysis()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "Any column, whether it is in the model or not. A number is cut into five bands."
        by = display.choose("Group by", grouping_columns(analysis), "group by", about)
        about = "The assessors' measures of predicted over actual, against the IAAO's standard."
        with_ratios = has_ratios(analysis) and display.switch("Ratio study", "ratio study", about)
    metrics = state.derived(metrics_by_group, by, with_ratios)
    if with_ratios:
        _ratio_study(analysis, metrics)
    else:
        st.markdown(display.literal(groups_sentence(analysis, metrics, by)))
        about = (
            "A line is a 95% interval. It is too short for a small group that has not yet had its large miss."
        )
        display.chart(charts.group_losses(analysis, metrics), "The worst groups", about)
    display.table(readable_groups(analysis, metrics), height=display.table_height(len(metrics), 400))
    held_out = analysis.judged_on != "train"
    st.caption(
        "On the validation rows."
        if held_out
        else "On the training rows, since there are no validation rows. That flatters the model."
    )


def _ratio_study(analysis: Analysis, metrics: pd.DataFrame) -> None:
    outside, grid = off_standard(metrics).iloc[0], st.grid(4, min_column_width=150)
    for key, (title, about) in RATIOS.items():
        with grid.container(border=True, gap=None):
            st.metric(title, ratio_text(key, metrics[key].iloc[0]), help=about)
            verdict = (
                ":orange[outside]"
                if outside[key]
                else ":gray[standard]"
                if pd.isna(metrics[key].iloc[0])
                else ":green[within]"
            )
            st.markdown(f":small[{verdict} {standard_text(key)}]")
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
