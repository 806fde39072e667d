"""Training, step by step."""

from typing import Any

import numpy as np

from ..analysis import Analysis
from ..explain.what_if import typical_case, what_if_table
from ..solvers.fit import Fit
from .boundary import Plane, class_cloud, class_points
from .canvas import ALERT_COLOUR, PART_COLOURS, axis, class_colour, figure, line, points
from .wire import Figure

FRAME_MILLISECONDS = 450


def perceptron_replay(analysis: Analysis, fit: Fit, names: tuple[str, str], run: int = 0) -> Figure:
    """Each frame shows a row that was got wrong, and the boundary just after the update that it caused."""
    history, plane = fit.runs[run], Plane.over(analysis, names, 16)
    grid = what_if_table(analysis, typical_case(analysis), plane.varied)
    scores = (
        analysis.model.encoding.matrix(grid, np.arange(len(grid))) @ history.weights[:, :-1].T
        + history.weights[:, -1]
    )
    rows = analysis.rows("train")[history.rows]
    x, y = (analysis.table[name].numbers(rows) for name in names)
    ring = {"color": ALERT_COLOUR, "symbol": "circle-open", "size": 20, "line": {"width": 3}}
    inside = class_colour(run if len(fit.runs) > 1 else 1, 0.18)
    frames = [
        {
            "name": str(step + 1),
            "traces": [0, 1],
            "data": [
                plane.region(
                    (scores[:, step] - fit.link.cut(analysis.spec.view.threshold)).astype(np.float32), inside
                ),
                points([x[step]], [y[step]], "the row it got wrong", ring, rows[[step]]),
            ],
        }
        for step in range(len(rows))
    ]
    drawn = class_cloud(analysis, names, 500)
    traces: list[Any] = [*frames[0]["data"], *class_points(analysis, drawn, mark_mistakes=False)]
    updates = sum(history.mistakes)
    remark = f"The first {len(frames)} of {updates:,} updates" if updates > len(frames) else ""
    remark = ". ".join(filter(None, [remark, drawn.remark]))
    return figure(traces, *plane.axes(analysis), remark, frames, height=560, **_player(len(frames)))


def _player(frames: int) -> dict[str, Any]:
    def go_to(names: list[Any] | None, milliseconds: int) -> dict[str, Any]:
        options = {"frame": {"duration": milliseconds, "redraw": True}, "transition": {"duration": 0}}
        return {"method": "animate", "args": [names, options | {"mode": "immediate", "fromcurrent": True}]}

    buttons = [{"label": "Play", **go_to(None, FRAME_MILLISECONDS)}, {"label": "Pause", **go_to([None], 0)}]
    steps = [{"label": str(step), **go_to([str(step)], 0)} for step in range(1, frames + 1)]
    menu = {
        "type": "buttons",
        "buttons": buttons,
        "direction": "left",
        "showactive": False,
        "bgcolor": "#E8EAF2",
    }
    return {
        "updatemenus": [
            menu
            | {
                "font": {"color": "#1F2330"},
                "x": 0,
                "xanchor": "left",
                "y": 0,
                "yanchor": "top",
                "pad": {"t": 62},
            }
        ],
        "sliders": [
            {
                "steps": steps,
                "currentvalue": {"prefix": "Update ", "xanchor": "right"},
                "pad": {"t": 72},
                "minorticklen": 0,
            }
        ],
    }


def mistakes_by_epoch(analysis: Analysis, fit: Fit) -> Figure:
    several = len(fit.runs) > 1
    traces = [
        line(
            np.arange(1, len(run.mistakes) + 1),
            list(run.mistakes),
            f"{analysis.model.classes[k]} against the rest" if several else "",
            class_colour(k) if several else PART_COLOURS["train"],
            2,
            mode="lines+markers" if len(run.mistakes) <= 30 else "lines",
        )
        for k, run in enumerate(fit.runs)
    ]
    return figure(traces, axis("Epoch"), axis("Mistakes on the training rows", rangemode="tozero"))


def likelihood_by_iteration(fit: Fit) -> Figure:
    history = list(fit.log_likelihoods)
    trace = line(np.arange(len(history)), history, "", PART_COLOURS["train"], mode="lines+markers")
    return figure([trace], axis("Newton iteration"), axis("Log-likelihood of the training rows"))
