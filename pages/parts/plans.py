"""Typing or uploading the future values of a forecast's features, and comparing two such plans."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from core.charts.forecasts import history_and_forecast
from core.data.catalog import load
from core.data.table import Source
from core.forecast.forecast import Forecast
from core.forecast.plans import plan_from
from core.forecast.sentences import assumptions, next_periods, total_texts
from core.spec import Planned, Reading
from core.words import one_format

from . import display, state

TITLES = {"plan": "Your plan", "other_plan": "Another plan"}


def draw(found: Forecast, series: str | None) -> None:
    options, cells = found.options, display.side_by_side()
    other = (*options.plan, *options.other_plan)
    for which, plan in (("plan", options.plan), ("other_plan", other)):
        with next(cells):
            total, interval = total_texts(found, found.outlook(plan))
            st.markdown(
                f"**{TITLES[which]}: {display.literal(total)}**"
                + f" ({display.literal(interval)})" * bool(interval)
            )
            _editor(found, series, which, plan)
    if options.other_plan:
        gain = found.outlook(other).total[0] - found.outlook().total[0]
        size = one_format([gain], found.panel.target.unit, abs(gain) / 100)(abs(gain))
        st.markdown(
            display.literal(
                f"The other plan goes with {size} {'more' if gain >= 0 else 'less'} in {next_periods(found)}."
            )
        )
    figure = history_and_forecast(
        found, found.outlook(), found.outlook(other) if options.other_plan else None
    )
    display.chart(
        figure,
        "History and forecast",
        f"The other plan is yours, but for the cells that you change in it. {assumptions(found)}",
    )
    about = "A row for each future period, with the features' columns, and the time's if there are gaps."
    state.uploader("Or upload your plan", partial(_take, found), "plan", about)
    state.action(
        "Clear the plans",
        lambda old: old.but(forecast=replace(options, plan=(), other_plan=())),
        disabled=not other,
    )


def _editor(found: Forecast, series: str | None, which: str, plan: Sequence[Planned]) -> None:
    """Where the series that are shown differ, a cell is blank. What is typed holds for them all."""
    index, values = (
        found.panel.end + np.arange(found.options.horizon),
        np.array([found.future(model, plan) for model in found.models]),
    )
    shared, features = np.where(np.ptp(values, axis=0) == 0, values[0], np.nan), found.panel.features
    # The editor's own names for the columns are their positions, so that no name of the user's can clash.
    frame = pd.DataFrame(
        {
            str(at): x
            if column.levels is None
            else pd.Categorical.from_codes(np.nan_to_num(x, nan=-1).astype(int), column.levels)
            for at, (column, x) in enumerate(zip(features, shared.T, strict=True))
        },
        index=pd.Index(found.panel.labels(index).astype(str), name=found.panel.calendar.period),
    )
    key = f"{which} {hash((state.spec(), series))}"

    def take() -> None:
        days = found.panel.calendar.days(index)
        edits = state.value_of(key)["edited_rows"].items()
        typed = {
            (features[int(at)].name, float(days[int(row)])): value
            for row, cells in edits
            for at, value in cells.items()
        }
        kept = (
            e
            for e in getattr(found.options, which)
            if (e.column, e.day) not in typed or series not in (None, e.series)
        )
        new = (Planned(*cell, value, series) for cell, value in typed.items() if value is not None)
        plans: dict[str, Any] = {which: (*kept, *new)}
        state.work().change(state.spec().but(forecast=replace(found.options, **plans)))

    titles = {str(at): column.title for at, column in enumerate(features)}
    st.data_editor(
        frame,
        key=key,
        on_change=partial(state.attempt, take),
        column_config=titles,
        disabled=["_index"],
        height=display.table_height(len(frame), 300),
    )


def _take(found: Forecast, source: Source) -> None:
    work = state.work()
    plan = plan_from(load(source, Reading(day_first=work.table().reading.day_first)), found.panel, work.spec)
    work.change(work.spec.but(forecast=replace(found.options, plan=plan)))
