"""From the average case to this one."""

import numpy as np

from ..results.explain.one_case import Breakdown
from .canvas import GUIDE_COLOUR, axis, figure, labelled_axis, line, literal, points
from .wire import Figure

RAISES, LOWERS = "#E5484D", "#2F6FDE"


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
