"""What an analysis is for. A question is a preset of ordinary choices, and is read back from them."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from ..data.calendar import DAYS_IN_A_YEAR, Calendar
from ..data.column import Column, is_named_as_id
from ..data.table import Table
from ..design.derived import prepared
from ..design.problem import default_features
from ..design.split import is_timely
from ..design.target import is_categorical
from ..design.timeline import find_timeline, series_codes, times_of
from ..forecast.blanks import OCCASIONAL_WORDS, is_blank_for_none
from ..forecast.panel import MOST_LEVELS
from ..notes import InputError
from ..spec import Forecasting, Spec, Split, Timeline
from ..spec.records import Period
from ..words import words_in
from .first_features import with_guessed_features
from .likely_target import is_yes_or_no

Question = Literal["Predict", "Explain", "Forecast"]
# What a shop can know beforehand. Customers or units sold would flatter a back-test, and are not known.
PLANNED_WORDS = OCCASIONAL_WORDS | {"price", "advertising", "ads", "marketing", "open", "closed"}
FEWEST_TOTALS = 8


def question_of(spec: Spec) -> Question:
    if spec.forecast:
        return "Forecast"
    return "Explain" if spec.split.train == 100 and spec.split.method != "column" else "Predict"


def questions_for(table: Table, spec: Spec) -> list[Question]:
    """`table` must have the Spec's kinds applied."""
    questions: list[Question] = ["Predict", "Explain", "Forecast"]
    return questions if spec.forecast or _forecasting(table, spec) else questions[:2]


def with_question(table: Table, spec: Spec, question: Question, earlier: Sequence[Spec] = ()) -> Spec:
    """`earlier` are the analysis's former Specs, the latest first.

    A question takes up its last settings again.
    """
    typed = prepared(table, spec)
    before = [
        old for old in earlier if question_of(old) == question and set(old.columns) <= typed.columns.keys()
    ]
    if question == "Forecast":
        return _as_forecast(typed, spec, next((old for old in before if old.target == spec.target), None))
    if question == "Explain":
        split = Split(100, 0, 0, spec.split.seed)
    else:
        splits = (old.split for old in before if old.split.column != spec.target)
        split = next(splits, _first_split(typed, spec))
    if spec.forecast:
        spec = spec.but(timeline=None, forecast=None)
        spec = (
            spec.with_features(before[0].chosen)
            if before and "features" not in spec.decided and before[0].target == spec.target
            else spec
        )
    spec = spec.but(split=split)
    return with_guessed_features(table, spec) if "features" in spec.decided or not spec.chosen else spec


def _first_split(table: Table, spec: Spec) -> Split:
    """A series is scored on its latest periods."""
    time = spec.timeline.time if spec.timeline and not (spec.forecast and spec.forecast.total_by) else ""
    if time and table[time].kind == "date":
        return Split(seed=spec.split.seed, method="time", column=time)
    return Split(seed=spec.split.seed, column=spec.subject or None)


def opens_as_forecast(table: Table, spec: Spec) -> bool:
    """A series of dates does, unless each row has an ID, and so is a thing and not a period."""
    if not (found := _forecasting(table, spec)) or found[1].total_by:
        return False
    others = (column for name, column in table.columns.items() if name not in found[0].columns)
    has_ids = any(
        column.kind == "identifier" and (column.levels or is_named_as_id(column.name)) for column in others
    )
    return not has_ids and times_of(table, found[0]).counted is None and found[2] != "year"


def _forecasting(table: Table, spec: Spec) -> tuple[Timeline, Forecasting, Period] | None:
    """Take a series as it is, or else total the rows by their date."""
    if (
        table[spec.target].kind != "numeric"
        or spec.survival
        or is_categorical(table[spec.target])
        or len(table) < table.rows_in_all
    ):
        return None
    timeline = find_timeline(table, spec)
    if timeline.time and (calendar := times_of(table, timeline).calendar):
        periods = np.ptp(
            calendar.index(np.array([np.nanmin(days := times_of(table, timeline).days), np.nanmax(days)]))
        )
        return timeline, Forecasting(int(np.clip(periods // 3, 1, calendar.usual_horizon))), calendar.period
    date = next(
        (column for column in table.columns.values() if column.kind == "date" and column.varies), None
    )
    if date is None or (span := np.ptp(date.ends)) < FEWEST_TOTALS:
        return None
    period: Period = "month" if span >= 3 * DAYS_IN_A_YEAR else "week" if span >= 120 else "day"
    return Timeline(date.name), Forecasting(Calendar(period).usual_horizon, period), period


def _as_forecast(table: Table, spec: Spec, before: Spec | None) -> Spec:
    if before and before.forecast:
        return spec.with_features(before.chosen).but(
            timeline=before.timeline, forecast=before.forecast, decided=before.decided
        )
    if (found := _forecasting(table, spec)) is None:
        raise InputError("A forecast needs a column of dates, and a target that is a number.")
    return with_forecast_features(table, spec.but(timeline=found[0], forecast=found[1]))


def with_forecast_features(table: Table, spec: Spec) -> Spec:
    """Keep the user's features that a forecast can use, or else take those that can be planned."""
    assert spec.timeline is not None and spec.forecast is not None
    is_guess = "features" in spec.decided
    marked = [
        name for name, column in table.columns.items() if is_blank_for_none(column) and name != spec.target
    ]
    columns = (
        table[name]
        for name in (dict.fromkeys([*default_features(table, spec), *marked]) if is_guess else spec.chosen)
        if name not in spec.timeline.columns
    )
    usable = [
        c
        for c in columns
        if (c.kind == "numeric" or 0 < len(c.levels or ()) <= MOST_LEVELS)
        and not is_timely(c)
        and not spec.forecast.total_by
    ]
    if not is_guess:
        return spec.with_features([column.name for column in usable])
    features = tuple(
        c.name
        for c in usable
        if PLANNED_WORDS.intersection(words_in(c.name))
        or (is_yes_or_no(c) and _varies_in_series(table, spec.timeline, c))
    )
    return spec.with_features(features).deciding(features=features)


def _varies_in_series(table: Table, timeline: Timeline, column: Column) -> bool:
    return bool(pd.Series(column.values).groupby(series_codes(table, timeline)).nunique().max() > 1)
