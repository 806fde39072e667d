"""Where a model is wrong: its loss in each group, and an assessor's ratios."""

import numpy as np
import pandas as pd

from ..arrays import Floats, equal_bins
from ..models.families.registry import outcome_of
from ..results.analysis import Analysis
from ..results.checks.group_metrics import worst_first
from ..results.checks.ratio_study import STANDARD
from .canvas import (
    PART_COLOURS,
    axis,
    column_axis,
    figure,
    guide,
    labelled_axis,
    line,
    part_marker,
    placed,
    points,
    rows_remark,
    thinned,
)
from .wire import Figure

MOST_GROUPS = 15


def group_losses(analysis: Analysis, metrics: pd.DataFrame) -> Figure:
    metric, part = outcome_of(analysis.spec).compared_by, analysis.judged_on
    groups = worst_first(analysis.spec, metrics).head(MOST_GROUPS)
    loss, at = groups[metric.key].to_numpy(), np.arange(len(groups))
    reach = {
        "array": groups["loss_upper"].to_numpy() - loss,
        "arrayminus": loss - groups["loss_lower"].to_numpy(),
    }
    dots = points(
        loss,
        at,
        f"{part} rows",
        {"color": PART_COLOURS[part], "size": 9},
        error_x=reach | {"width": 0, "color": PART_COLOURS[part]},
    )
    overall = guide(np.full(2, metrics[metric.key].iloc[0]), [-0.5, len(groups) - 0.5], "all groups")
    remark = f"the worst {len(groups)} of {len(metrics) - 1}" * (len(groups) < len(metrics) - 1)
    y = labelled_axis("", groups["group"], autorange="reversed")
    return figure(
        [overall, dots], axis(metric.title, rangemode="tozero"), y, remark, height=130 + 26 * len(groups)
    )


def ratios(analysis: Analysis, time: str | None = None) -> Figure:
    """Over time, or else by value.

    That is midway between the two, as either alone would bring a slope of its own.
    """
    part = analysis.judged_on
    rows, actual, predicted = analysis.rows(part), analysis.part(part).actual, analysis.part(part).predicted
    ratio, column = predicted / actual, analysis.table[time or analysis.spec.target]
    x = column.numbers(rows) if time else (actual + predicted / (np.median(ratio) or 1)) / 2
    known = np.isfinite(x)
    rows, x, ratio = rows[known], x[known], ratio[known]
    shown, bins = thinned(x, ratio), equal_bins(x, min(12, len(x) // 20)) if len(x) else []

    def medians(values: Floats) -> Floats:
        return np.array([np.median(values[members]) for members in bins])

    traces = [
        points(
            placed(column, x[shown], True),
            ratio[shown],
            part,
            part_marker(part),
            analysis.part(part).origins[shown],
        )
    ]
    for at, limit in enumerate(STANDARD["median_ratio"] if len(x) else ()):
        traces.append(
            guide(placed(column, np.array([x.min(), x.max()])), [limit, limit], "the standard" * at)
        )
    traces.append(line(placed(column, medians(x)), medians(ratio), "median"))
    across = (
        column_axis(column)
        if time
        else axis(f"Value: {column.title}", type="log" if (x > 0).all() else "linear")
    )
    return figure(traces, across, axis("Predicted / actual"), rows_remark(len(shown), len(x), (part,)))
