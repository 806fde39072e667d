"""A few wild values must not squash all the others into a corner. They are drawn at the chart's edge."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..words import count, number
from .canvas import GUIDE_COLOUR, points
from .wire import Figure, Trace

_CROSS = {"symbol": "x", "size": 9, "opacity": 1}
FEWEST_ROWS = 12
TAIL = 0.02
REACH = 1.5  # times the span of the values between the tails


def usual_span(values: Floats) -> tuple[float, float]:
    """Return the lowest and the highest of the values that are not far from the rest."""
    ordered = np.sort(values)
    tail = max(1, int(TAIL * len(ordered))) if len(ordered) >= FEWEST_ROWS else 0
    low, high = ordered[tail], ordered[-1 - tail]
    reach = REACH * (high - low) or np.inf
    near = ordered[(low - reach <= ordered) & (ordered <= high + reach)]
    return float(near[0]), float(near[-1])


def with_far_rows_at_the_edge(figure: Figure) -> Figure:
    dots = [trace for trace in figure.data if len(trace.get("customdata", ()))]
    limits = {
        way: found for way in "xy" if dots and (found := _limits(dots, way, figure.layout[f"{way}axis"]))
    }
    is_far = {id(trace): _is_far(trace, limits) for trace in dots}
    if not any(flags.any() for flags in is_far.values()):
        return figure
    near = [_only(trace, ~is_far[id(trace)]) if id(trace) in is_far else trace for trace in figure.data]
    far = [_at_the_edge(_only(trace, is_far[id(trace)]), limits) for trace in dots]
    rows = np.unique(np.concatenate([trace["customdata"] for trace in far]))
    key = points([None], [None], f"{count(len(rows), 'row')} farther out", _CROSS | {"color": GUIDE_COLOUR})
    axes = {f"{way}axis": figure.layout[f"{way}axis"] | {"range": ends} for way, ends in limits.items()}
    return replace(figure, data=[*near, *far, key]).with_layout(**axes)


def _limits(dots: list[Trace], way: str, axis: dict[str, Any]) -> list[float] | None:
    """The range that the axis has, or should have."""
    values = np.concatenate([trace[way] for trace in dots])
    if values.dtype.kind != "f" or "tickvals" in axis:  # dates and levels
        return None
    low, high = usual_span(values)
    margin = 0.08 * (high - low) or 1.0
    return axis.get("range") or [low - margin, high + margin]


def _is_far(trace: Trace, limits: dict[str, list[float]]) -> Any:
    return np.any([(trace[way] < low) | (trace[way] > high) for way, (low, high) in limits.items()], axis=0)


def _only(trace: Trace, kept: Any) -> Trace:
    return trace | {key: trace[key][kept] for key in ("x", "y", "customdata")}


def _at_the_edge(trace: Trace, limits: dict[str, list[float]]) -> Trace:
    """Hovering tells where it really is."""
    moved = {
        way: np.clip(trace[way], low + 0.02 * (high - low), high - 0.02 * (high - low))
        for way, (low, high) in limits.items()
    }
    return (
        trace
        | moved
        | {
            "text": [", ".join(number(trace[way][at]) for way in limits) for at in range(len(trace["x"]))],
            "hovertemplate": "row %{customdata}, really at %{text}",
            "marker": trace["marker"] | _CROSS,
            "showlegend": False,
        }
    )
