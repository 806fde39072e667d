"""A forecast, its parts and its back-tests."""

from collections.abc import Sequence

import numpy as np

from ..data.calendar import year_phase
from ..forecast.forecast import Forecast, Outlook
from ..forecast.parts import FeatureEffect, season_effects, trend_of
from ..forecast.scores import Scores
from ..forecast.sentences import effect_name, season_labels
from ..words import percent
from .canvas import (
    GUIDE_COLOUR,
    MODEL_COLOUR,
    PART_COLOURS,
    axis,
    class_colour,
    figure,
    guide,
    labelled_axis,
    line,
    literal,
    points,
)
from .wire import Figure, Trace

HISTORY, TESTS = PART_COLOURS["train"], PART_COLOURS["validation"]


def _time_figure(found: Forecast, traces: list[Trace], height: int = 340) -> Figure:
    counted = found.spec.timeline.time if found.spec.timeline and found.panel.is_counted else ""
    return figure(traces, axis(counted), axis(found.panel.target.title), height=height)


def _recent(found: Forecast) -> slice:
    return slice(
        -int(max(8 * found.options.horizon, min(2.2 * found.panel.calendar.per_year, 120), 24)), None
    )


def history_and_forecast(found: Forecast, outlook: Outlook, other: Outlook | None = None) -> Figure:
    (index, values), x, recent = found.history, found.panel.labels(outlook.index), _recent(found)
    shade = {"fill": "tonexty", "fillcolor": "rgba(214,51,108,0.2)", "hoverinfo": "skip"}
    traces = [
        line(found.panel.labels(index[recent]), values[recent], "history", HISTORY, 1.8),
        line(x, outlook.lower, width=0, hoverinfo="skip"),
        line(x, outlook.upper, f"{percent(found.spec.view.level)} interval", width=0, **shade),
        line(x, outlook.prediction, "forecast", mode="lines+markers", marker={"size": 4}),
    ]
    traces += [line(x, other.prediction, "other plan", class_colour(0), dash="dot")] if other else []
    return _time_figure(found, traces)


def trend_chart(found: Forecast) -> Figure:
    (past, future), index = trend_of(found), found.history[0]
    traces = [
        line(found.panel.labels(index), past, "without seasons and features", HISTORY, 1.5),
        line(found.panel.labels(found.panel.end + np.arange(len(future))), future, "trend ahead"),
    ]
    return _time_figure(found, traces, 300)


def season_charts(found: Forecast) -> dict[str, Figure]:
    charts = {}
    for season, (index, effects) in season_effects(found).items():
        days = found.panel.calendar.days(index)
        order = np.argsort((days + 3) % 7 if season == "week" else year_phase(days + 2))
        labels, places = np.array(season_labels(found, season, index))[order], np.arange(len(order))
        x = axis(
            "",
            tickvals=places[:: -(-len(order) // 12)].tolist(),
            ticktext=list(map(literal, labels[:: -(-len(order) // 12)])),
        )
        bars = {"type": "bar", "x": places, "y": effects[order], "marker": {"color": HISTORY}, "name": ""}
        charts[f"Season over the {season}"] = figure([bars], x, axis("Above the trend"), height=300)
    return charts


def effects_chart(found: Forecast, effects: Sequence[FeatureEffect]) -> Figure:
    bars = {"type": "data", "array": [effect.reach for effect in effects], "width": 0}
    dots = points(
        [effect.size for effect in effects],
        np.arange(len(effects)),
        "",
        {"color": MODEL_COLOUR, "size": 10},
        error_x=bars,
    )
    y = labelled_axis("", [effect_name(effect).rstrip(",") for effect in effects], autorange="reversed")
    traces = [guide([0, 0], [-0.5, len(effects) - 0.5]), dots]
    return figure(
        traces,
        axis(f"Change a {found.panel.calendar.period}"),
        y,
        height=120 + 36 * len(effects),
        showlegend=False,
    )


def backtest_chart(found: Forecast, scores: Scores) -> Figure:
    """Draw the forecasts from origins that are a horizon apart."""
    (index, values), horizon, traces = found.history, found.options.horizon, list[Trace]()
    shown, last = index >= scores.origins.min() - horizon, np.inf
    for origin, forecast in list(zip(scores.origins, scores.actual + scores.misses, strict=True))[::-1]:
        if origin + horizon <= last:
            x, last = found.panel.labels(origin + np.arange(horizon)), origin
            traces.append(
                line(
                    x,
                    forecast,
                    "" if traces else "forecast",
                    TESTS,
                    2,
                    mode="lines+markers",
                    marker={"size": 4},
                )
            )
    return _time_figure(
        found, [line(found.panel.labels(index[shown]), values[shown], "history", HISTORY, 1.5), *traces]
    )


def misses_by_step(found: Forecast, scores: Scores) -> Figure:
    counts = (~np.isnan(scores.misses)).sum(axis=0)
    steps = np.flatnonzero(counts)
    traces = [
        line(
            steps + 1,
            np.nansum(np.abs(misses), axis=0)[steps] / counts[steps],
            name,
            colour,
            mode="lines+markers",
        )
        for name, misses, colour in (
            ("forecast", scores.misses, TESTS),
            (scores.naive_rule, scores.naive_misses, GUIDE_COLOUR),
        )
    ]
    x = axis(f"{found.panel.calendar.period.capitalize()}s ahead")
    return figure(traces, x, axis("Average miss", rangemode="tozero"), height=340)
