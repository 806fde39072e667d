"""The charts of the Learn page."""

import numpy as np
import pandas as pd

from ..lessons import NOISE, Sample, polynomial, true_curve
from ..models.links import Logit
from .canvas import GUIDE_COLOUR, MODEL_COLOUR, PART_COLOURS, axis, class_marker, figure, guide, line, points
from .wire import Figure

HEIGHT = 330  # with its sliders, it fits the screen of a phone
_DOT = {"color": PART_COLOURS["train"], "size": 9}


def squared_residuals(sample: Sample, intercept: float, slope: float) -> Figure:
    fitted = intercept + slope * sample.x
    side, gap = sample.y - fitted, np.full(len(fitted), np.nan)
    x = np.column_stack([sample.x, sample.x, sample.x - side, sample.x - side, sample.x, gap]).ravel()
    y = np.column_stack([fitted, sample.y, sample.y, fitted, fitted, gap]).ravel()
    squares = line(
        x,
        y,
        "squared residual",
        GUIDE_COLOUR,
        1,
        fill="toself",
        fillcolor="rgba(138,143,160,0.2)",
        hoverinfo="skip",
    )
    ends = np.array([-3.0, 14.0])
    traces = [
        squares,
        line(ends, intercept + slope * ends, "your line"),
        points(sample.x, sample.y, "data", _DOT),
    ]
    return figure(traces, axis("x", range=[-1, 12]), axis("y", range=[0, 9], scaleanchor="x"), height=HEIGHT)


def polynomial_fit(train: Sample, validation: Sample, degree: int) -> Figure:
    x = np.linspace(-1, 1, 300)
    traces = [
        guide(x, true_curve(x), "truth"),
        line(x, polynomial(train, degree, x), "fit"),
        points(train.x, train.y, "train", _DOT),
        points(
            validation.x, validation.y, "validation", _DOT | {"color": PART_COLOURS["validation"], "size": 7}
        ),
    ]
    return figure(traces, axis("x"), axis("y", range=[-2.2, 2.2]), height=HEIGHT)


def risk_by_degree(errors: pd.DataFrame, degree: int) -> Figure:
    colours = {"train": PART_COLOURS["train"], "validation": PART_COLOURS["validation"], "risk": MODEL_COLOUR}
    x, top = errors["x"].to_numpy(), max(1.0, min(float(errors["risk"].max()), 100))
    traces = [
        line(
            x, errors[key].to_numpy(), "true risk" if key == "risk" else key, colour, 2, mode="lines+markers"
        )
        for key, colour in colours.items()
    ]
    traces += [
        guide(x[[0, -1]], [NOISE**2] * 2, "noise"),
        line([degree] * 2, [1e-3, 1e3], "", GUIDE_COLOUR, 1),
    ]
    return figure(
        traces,
        axis("Degree"),
        axis("Mean squared error", type="log", dtick=1, range=[-2.2, np.log10(top) + 0.2]),
    )


def sigmoid_fit(sample: Sample, intercept: float, slope: float, as_logit: bool) -> Figure:
    x = np.linspace(-4.5, 4.5, 200)
    if as_logit:
        traces = [guide(x[[0, -1]], [0, 0], "even odds"), line(x, intercept + slope * x, "score")]
        return figure(traces, axis("x"), axis("Log odds", range=[-8, 8]), height=HEIGHT)
    chance, gap = Logit().inverse(intercept + slope * sample.x), np.full(len(sample.x), np.nan)
    misses = line(
        np.repeat(sample.x, 3), np.column_stack([chance, sample.y, gap]).ravel(), "", GUIDE_COLOUR, 1
    )
    dots = [
        points(sample.x[sample.y == k], sample.y[sample.y == k], f"y = {k}", class_marker(k) | {"size": 9})
        for k in (0, 1)
    ]
    return figure(
        [misses, line(x, Logit().inverse(intercept + slope * x), "σ(score)"), *dots],
        axis("x"),
        axis("Probability of y = 1"),
        height=HEIGHT,
    )
