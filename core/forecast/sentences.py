"""A forecast in words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..data.days import as_dates
from ..words import amount, count, listed, one_format, percent
from .forecast import Forecast, Outlook
from .parts import FeatureEffect, feature_effects, season_effects, trend_of
from .plans import assumed, is_switch
from .scores import Scores

SCORE_TITLES = {"mae": "Average miss", "wape": "Miss as a share", "rmse": "RMSE"}


def next_periods(found: Forecast) -> str:
    horizon, period = found.options.horizon, found.panel.calendar.period
    return f"the next {count(horizon, period) if horizon > 1 else period}"


def total_texts(found: Forecast, outlook: Outlook) -> tuple[str, str]:
    """Write the total and its interval, to the digits that the interval bears out."""
    total, lower, upper = outlook.total
    write = one_format(outlook.total, found.panel.target.unit, np.nan_to_num(upper - lower) / 20)
    return write(total), "" if np.isnan(lower) else f"{write(lower)} to {write(upper)}"


def score_text(found: Forecast, key: str, value: float) -> str:
    return percent(value, 1) if key == "wape" else amount(value, found.panel.target.unit)


def scores_sentence(found: Forecast, scores: Scores, is_test: bool = False) -> str:
    if not scores.cases:
        return "The history is too short for a back-test, so how good this forecast is cannot be told."
    ours, naive = (scores.metrics(naive)["mae"] for naive in (False, True))
    period = found.panel.calendar.period
    where = (
        f"On the last {count(scores.cases, period)}"
        if is_test
        else f"In back-tests from {count(len(scores.origins), f'earlier {period}')}"
    )
    said = (
        f"{where}, the forecast missed by {score_text(found, 'mae', ours)} on average. "
        f"Taking {scores.naive_rule} missed by {score_text(found, 'mae', naive)}"
    )
    return said + (", so that naive forecast did as well or better." if naive <= ours else ".")


def part_sentences(found: Forecast) -> list[str]:
    return [*(_feature(found, effect) for effect in feature_effects(found)), *_seasons(found), _trend(found)]


def _rough(found: Forecast, value: float) -> str:
    return one_format([value], found.panel.target.unit, abs(value) / 10)(value)


def _trend(found: Forecast) -> str:
    future, period = trend_of(found)[1], found.panel.calendar.period
    said = (
        "The trend stands at "
        f"{one_format(future[:1], found.panel.target.unit, abs(future[0]) / 100)(future[0])} "
        f"a {period}"
    )
    slope = (future[-1] - future[0]) / max(len(future) - 1, 1)
    if abs(slope) * len(future) <= 0.002 * abs(future[0]):
        return f"{said}, and is carried on about level."
    return (
        f"{said}, and is carried on {'rising' if slope > 0 else 'falling'} "
        f"by about {_rough(found, abs(slope))} a {period}."
    )


def season_labels(found: Forecast, season: str, index: Ints) -> list[str]:
    """Name each period by its place in the cycle."""
    calendar = found.panel.calendar
    if found.panel.is_counted:
        return [f"{calendar.period} {(number - 1) % len(index) + 1}" for number in found.panel.labels(index)]
    dates = pd.DatetimeIndex(as_dates(calendar.days(index)))
    if season == "week" or calendar.period == "month":
        return list(dates.day_name() if season == "week" else dates.month_name())
    return [
        f"quarter {date.quarter}" if calendar.period == "quarter" else f"{date.day} {date.month_name()}"
        for date in dates
    ]


def _seasons(found: Forecast) -> Iterator[str]:
    for season, (index, effects) in season_effects(found).items():
        labels, high, low = season_labels(found, season, index), effects.argmax(), effects.argmin()
        yield (
            f"Over the {season}, the high is at {labels[high]}, "
            f"about {_rough(found, abs(effects[high]))} above the trend, "
            f"and the low at {labels[low]}, {_rough(found, abs(effects[low]))} below."
        )


def effect_name(effect: FeatureEffect) -> str:
    column = effect.column
    if is_switch(column):
        return f"{column.name} {column.text(effect.to)}, against {column.text(effect.start)},"
    return f"{column.name} higher by {amount(effect.to - effect.start, column.unit)}"


def _feature(found: Forecast, effect: FeatureEffect) -> str:
    size, horizon = abs(effect.size), found.options.horizon
    if size <= effect.reach:
        return f"The effect of {effect_name(effect)} cannot be told from chance."
    write = one_format([size], found.panel.target.unit, min(effect.reach / 2, size / 10))
    said = (
        f"{effect_name(effect)} goes with {write(size)} {'more' if effect.size > 0 else 'less'} a "
        f"{found.panel.calendar.period} ({write(size - effect.reach)} to {write(size + effect.reach)})"
    )
    return said + f", or {write(size * horizon)} if it holds in all {horizon}" * (horizon > 1) + "."


def assumptions(found: Forecast) -> str:
    """Say what the features are taken to be wherever nothing is planned."""
    if not found.panel.features:
        return ""
    history = found.models[0].series.features.T
    said = (
        f"{column.name} is {column.text(assumed(column, values))}"
        if len(found.models) == 1
        else f"{column.name} is {'its usual' if is_switch(column) else 'its last'} value"
        for column, values in zip(found.panel.features, history, strict=True)
    )
    return (
        f"Wherever nothing is planned, {listed(said, 10)}. "
        "The intervals and the back-tests take the features as known."
    )
