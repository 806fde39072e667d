"""From the average case to this one."""

from collections.abc import Sequence

import numpy as np

from ..results.explain.goal import Levers
from ..results.explain.one_case import Breakdown
from .canvas import (
    GUIDE_COLOUR,
    LOWERS,
    RAISES,
    axis,
    column_axis,
    figure,
    labelled_axis,
    line,
    line_over,
    literal,
    placed,
    points,
)
from .wire import Figure


def waterfall(found: Breakdown) -> Figure:
    steps, labels = found.steps.to_numpy(), ["average case", *found.steps.index, "this case"]
    ends = found.start + np.cumsum([0, *steps])
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": ends[:-1],
        "x": steps,
        "y": np.arange(1, len(steps) + 1),
    }
    bars |= {"text": [literal(found.text(step, signed=True)) for step in steps], "textposition": "outside"}
    bars |= {
        "marker": {"color": [RAISES if step > 0 else LOWERS for step in steps]},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    totals = points(
        ends[[0, -1]], [0, len(steps) + 1], "", {"color": GUIDE_COLOUR, "size": 12, "symbol": "diamond"}
    )
    totals |= {
        "mode": "markers+text",
        "text": [literal(found.text(end)) for end in (found.start, found.end)],
        "textposition": ["top center", "bottom center"],
        "cliponaxis": False,
    }
    heights = np.add.outer(
        np.arange(len(ends)), [0, 1, np.nan]
    ).ravel()  # the gap keeps the line off the bars
    links = line(np.repeat(ends, 3), heights, "", GUIDE_COLOUR, 1, hoverinfo="skip")
    pad = 0.25 * float(np.ptp(ends)) or 1.0
    x = axis(found.title, range=[ends.min() - pad, ends.max() + pad])
    y = labelled_axis("", labels, autorange="reversed", showgrid=False)
    return figure([links, bars, totals], x, y, height=110 + 34 * len(labels), showlegend=False)


def response_curves(levers: Levers, names: Sequence[str]) -> dict[str, Figure]:
    """Draw the case's prediction as each feature alone changes. They share a scale, so slopes compare."""
    analysis, now = levers.analysis, levers.predicted({})
    settings = {name: levers.settings(name) for name in names}
    curves = {name: levers.predicted({name: x}) for name, x in settings.items() if len(x)}
    heights = np.concatenate([now, *curves.values()])
    pad = 0.08 * float(np.ptp(heights)) or 1.0
    y = axis(
        "", range=[heights.min() - pad, heights.max() + pad], tickformat=".0%" if analysis.classes else ""
    )
    figures = {}
    for name, curve in curves.items():
        column = analysis.table[name]
        here = points(
            placed(column, np.array([levers.now(name)])), now, "this case", {"color": LOWERS, "size": 11}
        )
        traces = [line_over(column, settings[name], curve, ""), here]
        x = column_axis(column, showticklabels=len(column.levels or ()) <= 10) | {"title": {"text": ""}}
        figures[name] = figure(
            traces, x, y, height=210, showlegend=False, margin={"l": 10, "r": 30, "t": 5, "b": 10}
        )
    return figures
