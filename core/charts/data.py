"""Charts of the table itself. Those that relate columns use the training rows, and so spoil no score."""

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, sample_of
from ..data.column import Column
from ..data.table import Table
from .canvas import (
    DIVERGING,
    GUIDE_COLOUR,
    PART_COLOURS,
    axis,
    column_axis,
    figure,
    labelled_axis,
    line,
    line_over,
    part_marker,
    placed,
    points,
    rows_remark,
    thinned,
    trend,
)
from .edges import with_far_rows_at_the_edge
from .wire import Figure

BINS = 20
MOST_CORRELATED = 15


def histogram(column: Column) -> tuple[Floats, Ints]:
    """Positions and counts: of bins for numbers, and of the first levels otherwise."""
    values = column.numbers()[~column.missing]
    if column.levels is not None:
        counts = np.bincount(values.astype(int), minlength=len(column.levels))[:100]
        return np.arange(len(counts), dtype=float), counts
    distinct = np.unique(values[sample_of(len(values), 5000)])
    if len(distinct) <= BINS and np.isin(values, distinct).all():
        return distinct, np.bincount(np.searchsorted(distinct, values))
    low, width = values.min(), np.ptp(values) / BINS
    counts = np.bincount(np.minimum((values - low) / width, BINS - 1).astype(int), minlength=BINS)
    return low + width * (np.arange(BINS) + 0.5), counts


def column_summary(table: Table) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Column": column.name,
            "Kind": column.kind,
            "Missing": int(column.missing.sum()),
            "Distribution": histogram(column)[1][:40].tolist() if column.kind != "identifier" else [],
            "Values": _extent(column),
            "About": column.about,
        }
        for column in table.columns.values()
    )


def _extent(column: Column) -> str:
    if column.missing.all():
        return ""
    if column.levels is not None:
        return f"{len(column.levels):,} levels"
    ends = (np.nanmin(column.values), np.nanmax(column.values))
    low, high = (column.text(end) if column.kind == "date" else f"{end:.7g}" for end in ends)
    return f"{low} to {high} {column.unit}".strip()


def distribution(column: Column) -> Figure:
    x, counts = histogram(column)
    bars = {"type": "bar", "x": placed(column, x), "y": counts, "marker": {"color": GUIDE_COLOUR}, "name": ""}
    return figure(
        [bars],
        column_axis(column),
        axis("Rows of every part"),
        height=400 if column.levels else 300,
        bargap=0.08,
    )


def target_against(target: Column, feature: Column, rows: Ints) -> Figure:
    x, y = feature.numbers(rows), target.numbers(rows)
    known = ~np.isnan(x) & ~np.isnan(y)
    x, y, rows = x[known], y[known], rows[known]
    shown = thinned(x, y)
    heights = placed(target, y[shown][::-1], True)[::-1]  # reversed, so that its jitter differs from x's
    traces = [points(placed(feature, x[shown], True), heights, "train", part_marker("train"), rows[shown])]
    if len(x) > 2 and (target.is_quantity or len(target.levels or ()) == 2):
        middles, means = trend(x, y, 15 if feature.levels is None else 300)
        traces.append(line_over(feature, middles, placed(target, means), "local average", 2))
        if feature.is_quantity and np.ptp(x) > 0:
            ends = np.array([x.min(), x.max()])
            straight = y.mean() + np.cov(x, y)[0, 1] / x.var(ddof=1) * (ends - x.mean())
            traces.append(
                line(
                    placed(feature, ends),
                    placed(target, straight),
                    "trend line",
                    PART_COLOURS["train"],
                    dash="dash",
                )
            )
    return with_far_rows_at_the_edge(
        figure(traces, column_axis(feature), column_axis(target), rows_remark(len(shown), len(x)), height=460)
    )


def correlations(table: Table, target: str, rows: Ints) -> Figure:
    """The quantities that go most closely with the target."""
    rows = rows[sample_of(len(rows), 50_000)]
    frame = pd.DataFrame(
        {c.name: c.numbers(rows) for c in table.columns.values() if c.is_quantity and c.varies}
    )
    names = list(frame.columns)
    if target in frame:
        with np.errstate(all="ignore"):
            names = list(frame.corrwith(frame[target]).abs().sort_values(ascending=False).index)
    shown = names[:MOST_CORRELATED]
    heatmap = {
        "type": "heatmap",
        "z": frame[shown].corr().round(2).to_numpy(),
        "zmin": -1,
        "zmax": 1,
        "name": "",
    }
    heatmap |= {
        "colorscale": DIVERGING,
        "texttemplate": "%{z:.2f}",
        "xgap": 2,
        "ygap": 2,
    }
    heatmap |= {"colorbar": {"thickness": 12}, "hovertemplate": "%{z}"}
    y = labelled_axis("", shown, autorange="reversed", showgrid=False)
    return figure([heatmap], labelled_axis("", shown), y, height=200 + 28 * len(shown))
