"""Charts of times to an event."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..results.explain.survival import Curve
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
    points,
)
from .wire import Figure, Trace

MOST_STEPS, MOST_RATIOS = 400, 20
_LEFT = "Without the event"


def _steps(times: Floats, shares: Floats, end: float) -> tuple[Floats, Floats]:
    """Write a staircase out as corners, from 1 at the start."""
    kept = np.unique(np.linspace(0, len(times) - 1, min(len(times), MOST_STEPS)).astype(int))
    return np.repeat(np.r_[0, times[kept], end], 2)[1:-1], np.repeat(np.r_[1, np.nan_to_num(shares[kept])], 2)


def survival_curves(curves: Mapping[str, Curve], time: str) -> Figure:
    traces: list[Trace] = []
    for at, (name, curve) in enumerate(curves.items()):
        lower, upper, middle = (
            _steps(curve.times, each, curve.lasted.max()) for each in (curve.lower, curve.upper, curve.left)
        )
        shade = {"fill": "tonexty", "fillcolor": class_colour(at, 0.15)}
        traces += [line(*lower, width=0, hoverinfo="skip"), line(*upper, width=0, hoverinfo="skip", **shade)]
        traces.append(line(*middle, name, class_colour(at), 2))
    return figure(
        traces,
        axis(time),
        axis(_LEFT, range=[0, 1.02], tickformat=".0%"),
        showlegend=len(curves) > 1,
        height=340,
    )


def one_curve(times: Floats, left: Floats, horizon: float, time: str) -> Figure:
    traces = [line(*_steps(times, left, times[-1]), "this case"), guide([horizon] * 2, [0, 1], "the horizon")]
    return figure(traces, axis(time), axis(_LEFT, range=[0, 1.02], tickformat=".0%"), height=320)


def forest(ratios: pd.DataFrame) -> Figure:
    shown = ratios[:MOST_RATIOS][::-1]
    middle, lower, upper = shown[["ratio", "lower", "upper"]].to_numpy(float).T
    colours = [GUIDE_COLOUR if is_unclear else PART_COLOURS["train"] for is_unclear in shown["is_unclear"]]
    bars = {
        "type": "data",
        "array": upper - middle,
        "arrayminus": middle - lower,
        "width": 0,
        "color": GUIDE_COLOUR,
    }
    dots = points(
        middle,
        np.arange(len(shown)),
        "",
        {"color": colours, "size": 10},
        error_x=bars,
        hovertemplate="%{x:.3g}",
    )
    return figure(
        [guide([1, 1], [-0.5, len(shown) - 0.5]), dots],
        axis("Hazard ratio", type="log", tickformat=".2~g"),
        labelled_axis("", shown["change"].str.rstrip(",")),
        height=100 + 26 * len(shown),
        showlegend=False,
    )


def drift_over_time(drifts: pd.DataFrame, coefficient: float, time: str) -> Figure:
    x, middle, lower, upper = drifts[["time", "estimate", "lower", "upper"]].to_numpy().T
    bars = {"type": "data", "array": upper - middle, "arrayminus": middle - lower, "width": 0}
    dots = points(x, middle, "in that stretch", {"color": MODEL_COLOUR, "size": 9}, error_y=bars)
    return figure(
        [guide([0, x.max()], [coefficient] * 2, "as fitted"), dots],
        axis(time),
        axis("Log of the hazard ratio"),
    )
