"""Charts for choosing features and models, and for explaining one prediction."""

import numpy as np
import pandas as pd

from ..models.outcomes.outcome import LOSS_NAMES
from ..search.selection import Selection, Step
from .canvas import (
    GUIDE_COLOUR,
    MODEL_COLOUR,
    PART_COLOURS,
    axis,
    figure,
    guide,
    labelled_axis,
    line,
    literal,
    points,
)
from .wire import Figure


def selection_path(selection: Selection) -> Figure:
    by_bic, as_root = selection.criterion == "BIC", selection.loss == "mse"

    def height(step: Step, errors: float = 0) -> float:
        return (
            step.score if by_bic else float((step.score + errors * step.std_error) ** (0.5 if as_root else 1))
        )

    steps = [step for step in selection.steps if np.isfinite(step.score)]
    bars = {
        "type": "data",
        "array": [height(step, 1) - height(step) for step in steps],
        "thickness": 1,
        "width": 0,
    }
    added = [
        literal(", ".join(name for name in step.features if before is None or name not in before.features))
        for before, step in zip([None, *steps], steps, strict=False)
    ]
    sizes, heights = [len(step.features) for step in steps], [height(step) for step in steps]
    traces = [
        line(sizes, heights, "", PART_COLOURS["train"], 2, mode="lines+markers", error_y=bars, text=added)
    ]
    for name, step, marker in (
        ("best", selection.best, {"symbol": "star", "size": 15}),
        (
            "simplest that is as good",
            selection.simplest_as_good,
            {"symbol": "circle-open", "size": 20, "line": {"width": 2}},
        ),
    ):
        traces.append(points([len(step.features)], [height(step)], name, marker | {"color": MODEL_COLOUR}))
    return figure(
        traces,
        axis("Number of features"),
        axis("BIC" if by_bic else f"Cross-validated {LOSS_NAMES[selection.loss]}"),
    )


def differences(board: pd.DataFrame, measure: str) -> Figure:
    bars = {
        "type": "data",
        "array": (board["upper"] - board["difference"]).to_numpy(),
        "thickness": 2,
        "width": 4,
    }
    marker = {"color": np.where(board["verdict"] == "worse", GUIDE_COLOUR, MODEL_COLOUR).tolist(), "size": 11}
    dots = points(
        board["difference"].to_numpy(),
        np.arange(len(board)),
        "",
        marker,
        error_x=bars | {"color": GUIDE_COLOUR},
    )
    return figure(
        [guide([0, 0], [-0.5, len(board) - 0.5]), dots],
        axis(f"{measure} above the best, with its 95% interval"),
        labelled_axis("", board["model"], autorange="reversed"),
        height=130 + 40 * len(board),
        showlegend=False,
    )


def error_curves(curve: pd.DataFrame, x_title: str, y_title: str, log_x: bool = False) -> Figure:
    traces = [
        line(curve["x"].to_numpy(), curve[part].to_numpy(), part, colour, mode="lines+markers")
        for part, colour in PART_COLOURS.items()
        if part in curve
    ]
    # One wild fit would flatten everything else.
    errors = curve[["train", "validation"]].to_numpy(dtype=float)
    wild = errors.size > 0 and errors.min() > 0 and errors.max() > 20 * np.median(errors)
    return figure(
        traces,
        axis(x_title, type="log" if log_x else "linear", exponentformat="power"),
        axis(y_title, type="log" if wild else "linear"),
    )
