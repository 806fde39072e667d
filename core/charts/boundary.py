"""Where the prediction changes. Every chart here is a slice of the model that was really fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Floats
from ..models.solvers.moments import spread
from ..results.analysis import Analysis
from ..results.explain.what_if import slice_decisions, sweep
from .canvas import (
    ALERT_COLOUR,
    GUIDE_COLOUR,
    MODEL_COLOUR,
    class_colour,
    class_marker,
    column_axis,
    figure,
    figure_3d,
    literal,
    points,
)
from .edges import usual_span, with_far_rows_at_the_edge
from .row_points import Cloud, cloud, values_of
from .wire import Figure, Trace

GRID = 70
CLEAR = "rgba(0,0,0,0)"


@dataclass(frozen=True, eq=False)
class Plane:
    """A grid over two features."""

    names: tuple[str, str]
    x: Floats
    y: Floats
    has_levels: tuple[bool, ...]  # for each: is it a yes/no feature, drawn at 0 and 1?

    @classmethod
    def over(cls, analysis: Analysis, names: tuple[str, str], steps: int = GRID) -> "Plane":
        x, y = (np.linspace(*_ends(analysis, name), steps) for name in names)
        return cls(names, x, y, tuple(analysis.table[name].levels is not None for name in names))

    def decision_function(self, decide: Callable[[dict[str, Floats]], Floats]) -> Floats:
        """`score` is asked only about values that can occur. Between two levels, it runs straight."""
        grids = (self.x, self.y)
        x, y = (
            np.array([0.0, 1.0]) if two else grid for two, grid in zip(self.has_levels, grids, strict=True)
        )
        found = decide(dict(zip(self.names, (axis.ravel() for axis in np.meshgrid(x, y)), strict=True)))
        z = found.reshape(len(y), len(x), -1)
        if self.has_levels[0]:
            z = z[:, :1] + self.x[None, :, None] * (z[:, 1:] - z[:, :1])
        if self.has_levels[1]:
            z = z[:1] + self.y[:, None, None] * (z[1:] - z[:1])
        return z.reshape(-1, *found.shape[1:])

    def contour(self, values: Floats, **style: Any) -> Trace:
        z = values.reshape(len(self.y), len(self.x))
        return {
            "type": "contour",
            "x": self.x,
            "y": self.y,
            "z": z,
            "showscale": False,
            "hoverinfo": "skip",
            **style,
        }

    def region(self, margin: Floats, inside: str) -> Trace:
        """Shades where the margin is above zero, and draws the line where it is zero."""
        reach = float(np.abs(margin).max()) or 1.0
        margin = margin if margin.any() else margin - 1  # all zero: there is no line, and no side
        return self.contour(
            margin,
            contours={"start": 0, "end": 0, "size": reach, "coloring": "fill"},
            colorscale=[[0, CLEAR], [0.5, CLEAR], [0.5, inside], [1, inside]],
            line={"color": MODEL_COLOUR, "width": 2, "smoothing": 0},
            name="boundary",
        )

    def axes(self, analysis: Analysis) -> tuple[dict[str, Any], dict[str, Any]]:
        """Locks the aspect, so that a right angle on the chart stays one whatever the window's size."""
        first, second = (analysis.table[name] for name in self.names)
        locked = {"scaleanchor": "x", "scaleratio": self.aspect}
        return (
            column_axis(first, range=self.x[[0, -1]].tolist(), constrain="domain", showgrid=False),
            column_axis(second, range=self.y[[0, -1]].tolist(), constrain="domain", showgrid=False, **locked),
        )

    @property
    def aspect(self) -> float:
        """The length on screen of one unit of y, in units of x."""
        return float(0.62 * np.ptp(self.x) / np.ptp(self.y))


def _ends(analysis: Analysis, name: str) -> tuple[float, float]:
    values = np.concatenate([values_of(analysis, name)(part) for part in analysis.open_parts])
    values = values[~np.isnan(values)]
    is_number = analysis.table[name].levels is None
    low, high = usual_span(values) if is_number and len(values) else (0.0, 1.0)
    # Rows at only two values sit in the corners, and a line may have to pass outside them.
    margin = (0.6 if np.isin(values, [low, high]).all() else 0.06) * (high - low or 1.0)
    return low - margin, high + margin


def margins(analysis: Analysis, eta: Floats) -> dict[int, Floats]:
    """Return how far ahead each class is, for those that have a region of their own.

    It is predicted where that is above 0.
    """
    if eta.ndim == 1:
        return {1: eta - analysis.model.link.cut(analysis.spec.view.threshold)}
    ahead = {}
    for k in range(eta.shape[1]):
        leads = eta[:, [k]] - np.delete(eta, k, axis=1)
        # On one scale, or a steep lead would kink the minimum within a grid cell and move the drawn line.
        ahead[k] = (leads / spread(leads)).min(axis=1)
    return ahead


def class_cloud(analysis: Analysis, names: tuple[str, ...], most: int = 1200) -> Cloud:
    """The features' coordinates, then the actual and the predicted class."""
    return cloud(
        analysis,
        *(values_of(analysis, name) for name in names),
        lambda part: analysis.part(part).actual,
        lambda part: analysis.part(part).predicted,
        most=most,
    )


def class_points(analysis: Analysis, drawn: Cloud, mark_mistakes: bool = True) -> list[Trace]:
    *where, actual, predicted = drawn.coordinates
    groups = [(name, actual == k, class_marker(k)) for k, name in enumerate(analysis.classes)]
    if mark_mistakes:
        groups.append(
            ("mistake", actual != predicted, {"color": ALERT_COLOUR, "symbol": "circle-open", "size": 11})
        )
    traces = [
        points(where[0][members], where[1][members], name, marker, drawn.rows[members])
        for name, members, marker in groups
    ]
    if len(where) == 3:
        for trace, (_, shown, marker) in zip(traces, groups, strict=True):
            symbol = marker["symbol"] if not marker["symbol"].startswith("triangle") else "cross"
            trace |= {
                "type": "scatter3d",
                "z": where[2][shown],
                "marker": marker | {"size": marker["size"] / 2, "symbol": symbol},
            }
    return traces


def boundary(analysis: Analysis, names: tuple[str, str], contours: bool = False) -> Figure:
    plane = Plane.over(analysis, names)
    eta = plane.decision_function(partial(slice_decisions, analysis))
    ahead = margins(analysis, eta)
    regions = ahead | ({0: -ahead[1]} if eta.ndim == 1 else {})
    traces = [plane.region(margin, class_colour(k, 0.14)) for k, margin in regions.items()]
    if contours and (chances := analysis.model.link.probabilities(eta)) is not None:
        levels = {"start": 0.1, "end": 0.9, "size": 0.2, "coloring": "none", "showlabels": True}
        shown = chances[:, 1] if eta.ndim == 1 else chances.max(axis=1)
        traces.append(
            plane.contour(
                shown, contours=levels, line={"color": GUIDE_COLOUR, "width": 1}, name="probability"
            )
        )
    drawn = class_cloud(analysis, names)
    arrows = _weight_arrow(plane, ahead[1]) if eta.ndim == 1 else []
    return with_far_rows_at_the_edge(
        figure(
            [*traces, *class_points(analysis, drawn)],
            *plane.axes(analysis),
            drawn.remark,
            height=520,
            annotations=arrows,
        )
    )


def _weight_arrow(plane: Plane, margin: Floats) -> list[dict[str, Any]]:
    """From the boundary's point nearest the middle, in the direction in which the score rises
    fastest on screen.
    """
    z = margin.reshape(len(plane.y), len(plane.x))
    slope_y, slope_x = np.gradient(z, plane.y, plane.x)
    changes = ((z[:-1, :-1] > 0) != (z[1:, :-1] > 0)) | ((z[:-1, :-1] > 0) != (z[:-1, 1:] > 0))
    cells = np.argwhere(changes)
    if not len(cells):
        return []
    row, column = cells[np.linalg.norm(cells - np.array(z.shape) / 2, axis=1).argmin()]
    # Screen coordinates are (x, y × aspect).
    slope = np.array([slope_x[row, column], slope_y[row, column] / plane.aspect])
    if not slope.any():
        return []
    to_data = np.array([1, 1 / plane.aspect])
    tail = np.array([plane.x[column], plane.y[row]]) - z[row, column] * slope / (slope @ slope) * to_data
    head = tail + 0.13 * np.ptp(plane.x) * slope / np.linalg.norm(slope) * to_data
    arrow = {"x": head[0], "y": head[1], "ax": tail[0], "ay": tail[1], "axref": "x", "ayref": "y", "text": ""}
    label = {"x": head[0], "y": head[1], "text": "<b>w</b>", "showarrow": False, "xshift": 12, "yshift": 8}
    return [
        arrow | {"arrowhead": 2, "arrowwidth": 2.5, "arrowcolor": MODEL_COLOUR},
        label | {"font": {"color": MODEL_COLOUR, "size": 16}},
    ]


def boundary_3d(analysis: Analysis, names: tuple[str, str, str]) -> Figure:
    x, y, z = (
        grid.ravel()
        for grid in np.meshgrid(*(sweep(analysis, name, 14, 0.04) for name in names), indexing="ij")
    )
    ahead = margins(analysis, slice_decisions(analysis, dict(zip(names, (x, y, z), strict=True))))
    hidden = {"show": False}
    surfaces = [
        {
            "type": "isosurface",
            "x": x,
            "y": y,
            "z": z,
            "value": margin,
            "isomin": 0,
            "isomax": 1e-9 * np.abs(margin).max(),
        }
        | {
            "surface": {"count": 1},
            "caps": {"x": hidden, "y": hidden, "z": hidden},
            "opacity": 0.4,
            "hoverinfo": "skip",
        }
        | {
            "colorscale": [[0, MODEL_COLOUR], [1, MODEL_COLOUR]],
            "showscale": False,
            "name": literal(analysis.classes[k]),
        }
        for k, margin in ahead.items()
        if margin.min() < 0 < margin.max()
    ]
    drawn = class_cloud(analysis, names, 800)
    first, second, third = (column_axis(analysis.table[name]) for name in names)
    return figure_3d([*surfaces, *class_points(analysis, drawn)], first, second, third, drawn.remark)
