"""A feature in the training rows, and in new ones."""

import numpy as np

from ..data.days import as_day
from ..results.monitor.drift import Drift
from ..spec import Kind
from ..words import number
from .canvas import MODEL_COLOUR, PART_COLOURS, axis, figure, labelled_axis
from .wire import Figure


def drift_bars(drift: Drift, kind: Kind) -> Figure:
    bins = drift.bins
    labels = [*bins.levels, "any other"] if bins.levels is not None else _ranges(bins.edges, kind)
    used = np.flatnonzero(bins.sizes + drift.sizes)
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": np.arange(len(used)),
            "y": sizes[used] / sizes.sum(),
            "marker": {"color": colour},
        }
        for name, sizes, colour in (
            ("training", bins.sizes, PART_COLOURS["train"]),
            ("new", drift.sizes, MODEL_COLOUR),
        )
    ]
    x = labelled_axis("", np.array([*labels, "missing"])[used].tolist())
    return figure(traces, x, axis("Share of rows", tickformat=".0%"), height=280)


def _ranges(edges: tuple[float, ...], kind: Kind) -> list[str]:
    texts = [str(as_day(edge)) if kind == "date" else number(edge) for edge in edges]
    return [*(f"up to {text}" for text in texts), f"above {texts[-1]}"] if texts else ["any"]
