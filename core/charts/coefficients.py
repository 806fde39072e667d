"""Charts of the weights."""

import numpy as np
import pandas as pd

from ..results.analysis import Analysis
from ..results.summary.splines import splines_of
from ..search.learning_curves import path_of
from .canvas import (
    GUIDE_COLOUR,
    MODEL_COLOUR,
    PART_COLOURS,
    axis,
    class_colour,
    figure,
    guide,
    labelled_axis,
    line,
    points,
)
from .regression import on_model_scale
from .wire import Figure

MOST_TERMS = 25
MOST_PATHS = 60
MOST_GROUPS = 40


def comparable_terms(analysis: Analysis) -> pd.DataFrame:
    terms = analysis.terms.drop(index=[row for spline in splines_of(analysis) for row in spline.rows])
    return terms[terms["standardised"].notna() & (terms["status"] == "")]


def effects(analysis: Analysis) -> Figure:
    """Standardised, so that terms in different units can share an axis."""
    terms = comparable_terms(analysis)
    shown = terms.loc[terms["standardised"].abs().sort_values(kind="stable").index[-MOST_TERMS:]]
    labels = shown["class"] + ": " + shown["term"] if "class" in shown else shown["term"]
    reach = ((shown["upper"] - shown["estimate"]) * shown["standardised"] / shown["estimate"]).abs()
    bars = {"type": "data", "array": reach.to_numpy(), "thickness": 1.5, "width": 0}
    marker = {"color": PART_COLOURS["train"], "size": 9}
    dots = points(
        shown["standardised"].to_numpy(),
        np.arange(len(shown)),
        "",
        marker,
        error_x=bars,
        hovertemplate="%{x:.3g}",
    )
    scale = "Change in score" if analysis.classes or analysis.model.link.ratio else "SDs of the target"
    return figure(
        [guide([0, 0], [-0.5, len(shown) - 0.5]), dots],
        axis(f"{scale} per SD of the term"),
        labelled_axis("", labels),
        f"The {len(shown)} largest of {len(terms)} terms" if len(shown) < len(terms) else "",
        height=130 + 24 * len(shown),
        showlegend=False,
    )


def group_effects(analysis: Analysis) -> Figure:
    """Each group's mean miss under the features alone, and the effect that this is shrunk to."""
    groups, rows = analysis.model.groups, analysis.rows("train")
    assert groups is not None
    codes = analysis.table[groups.column].in_levels(groups.levels)[rows]
    weights = analysis.train.truth.weights
    residuals = analysis.train.residuals * (1 if weights is None else weights)
    raw = groups.effects + np.bincount(codes, residuals) / np.bincount(codes, weights)
    order = np.argsort(groups.effects, kind="stable")
    shown = order[np.unique(np.linspace(0, len(order) - 1, MOST_GROUPS).round().astype(int))]
    places = np.arange(len(shown))
    traces = [
        guide([0, 0], [-0.5, len(shown) - 0.5]),
        points(raw[shown], places, "on its own", {"color": GUIDE_COLOUR, "symbol": "circle-open", "size": 8}),
        points(groups.effects[shown], places, "shrunken", {"color": MODEL_COLOUR, "size": 8}),
    ]
    remark = f"{len(shown)} of {len(order):,} groups, from lowest to highest" * (len(shown) < len(order))
    x = axis(on_model_scale("Effect", analysis))
    y = labelled_axis(groups.column, [groups.levels[at] for at in shown])
    return figure(traces, x, y, remark, height=140 + 18 * len(shown))


def weight_paths(analysis: Analysis) -> Figure:
    path, terms = path_of(analysis), analysis.model.encoding.terms
    largest = np.argsort(-np.abs(path.coefficients).max(axis=0), kind="stable")[:MOST_PATHS]
    traces = [
        line(
            path.alphas,
            path.coefficients[:, term],
            terms[term].name,
            class_colour(rank, 1 if rank < 8 else 0.25),
            1.8,
            showlegend=rank < 5,
        )
        for rank, term in enumerate(largest)
    ]
    traces.append(guide([analysis.alpha] * 2, [path.coefficients.min(), path.coefficients.max()], "α in use"))
    remark = f"The {len(largest)} largest of {len(terms)} terms" if len(largest) < len(terms) else ""
    return figure(
        traces,
        axis("Penalty α", type="log", exponentformat="power"),
        axis("Weight, on the penalty's scale"),
        remark,
    )


def tuning(analysis: Analysis) -> Figure:
    path = path_of(analysis)
    rmse = np.sqrt(np.maximum(path.errors.mean(axis=0), 0))
    traces = [
        line(path.alphas, rmse, "cross-validated", MODEL_COLOUR),
        guide([analysis.alpha] * 2, [rmse.min(), rmse.max()], "α in use"),
    ]
    title = "RMSE of the log" if analysis.spec.log_target else "RMSE"
    return figure(traces, axis("Penalty α", type="log", exponentformat="power"), axis(title))
