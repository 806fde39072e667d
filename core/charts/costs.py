"""Deciding by cost: the cost curve, gains and lift."""

import numpy as np
import pandas as pd

from ..results.analysis import Analysis
from ..results.checks.costs import THRESHOLDS, Ranked, cost_per_row, decide, net_benefit
from .canvas import GUIDE_COLOUR, MODEL_COLOUR, PART_COLOURS, axis, class_colour, figure, guide, line, points
from .wire import Figure

SHARES = np.arange(101) / 100


def cost_curve(analysis: Analysis) -> Figure:
    traces = [
        line(THRESHOLDS, cost_per_row(analysis, part, THRESHOLDS), part, PART_COLOURS[part], 2)
        for part in analysis.open_parts
    ]
    best, now = decide(analysis), np.array([analysis.spec.view.threshold])
    ring = {
        "color": PART_COLOURS[analysis.judged_on],
        "size": 14,
        "symbol": "circle-open",
        "line": {"width": 2},
    }
    traces.append(points(now, cost_per_row(analysis, analysis.judged_on, now), "in use", ring))
    traces.append(points([best.threshold], [best.cost], "best", {"color": MODEL_COLOUR, "size": 9}))
    return figure(traces, axis("Threshold"), axis("Cost per row", rangemode="tozero"), height=340)


def gains(analysis: Analysis, as_lift: bool = False) -> Figure:
    shares = SHARES[2:] if as_lift else SHARES
    traces = [guide([0, 1], [int(as_lift), 1], "by chance")]
    for part in analysis.open_parts:
        found = np.interp(shares, *Ranked.of(analysis, part).gains())
        traces.append(line(shares, found / shares if as_lift else found, part, PART_COLOURS[part], 2))
    y = (
        axis("Times the overall rate", rangemode="tozero")
        if as_lift
        else axis("Positives found", tickformat=".0%")
    )
    return figure(traces, axis("Rows taken, the likeliest first", tickformat=".0%"), y, height=340)


def decision_curve(analysis: Analysis) -> Figure:
    thresholds, part = SHARES[1:-5], analysis.judged_on
    ours, of_all = net_benefit(analysis, thresholds)
    traces = [
        guide([0, 1], [0, 0], "act on none"),
        line(thresholds, of_all, "act on all", GUIDE_COLOUR, 1.5),
        line(thresholds, ours, f"the model, {part}", PART_COLOURS[part], 2),
    ]
    top = max(float(of_all[0]), 0.01)
    return figure(traces, axis("Threshold"), axis("Net benefit", range=[-0.2 * top, 1.1 * top]), height=340)


def calibration_curve(curve: pd.DataFrame) -> Figure:
    x, middle, lower, upper = curve[["predicted", "value", "lower", "upper"]].to_numpy().T
    shade = {"fill": "tonexty", "fillcolor": class_colour(0, 0.18)}
    traces = [
        line(x, lower, width=0),
        line(x, upper, width=0, **shade),
        line(x, middle, colour=class_colour(0)),
    ]
    return figure(
        [*traces, guide([0, x.max()], [0, x.max()])],
        axis("Predicted risk", tickformat=".0%"),
        axis("Observed", tickformat=".0%"),
    )
