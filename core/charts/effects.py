"""What the model predicts as one feature changes: with its confidence band, or stacked by class."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, sample_of
from ..data.column import Column
from ..results.analysis import Analysis
from ..results.explain.what_if import slice_decisions, sweep, typical_case, what_if_table
from ..results.inference.effects import band
from .canvas import axis, class_colour, column_axis, figure, labelled_axis, line, literal, placed, points
from .wire import Figure, Trace

MOST_CURVES = 6


def prediction_band(analysis: Analysis, name: str, split_by: str | None = None, focus: int = 1) -> Figure:
    column, grid, classes = analysis.table[name], sweep(analysis, name), analysis.classes
    slices = _slices(analysis, split_by) if split_by else {"": {}}
    traces = []
    for at, (label, held) in enumerate(slices.items()):
        table = what_if_table(analysis, typical_case(analysis) | held, {name: grid})
        X, eta = (
            of(table, np.arange(len(grid)))
            for of in (analysis.model.encoding.matrix, analysis.model.linear_predictor)
        )
        middle, lower, upper = band(analysis.inference.fit, X, eta, focus if classes else 0)
        if column.is_quantity:
            traces += _ribbon(placed(column, grid), middle, lower, upper, label, at)
            continue
        bars = {"type": "data", "array": upper - middle, "arrayminus": middle - lower, "width": 0}
        beside = grid + 0.1 * (at - (len(slices) - 1) / 2)
        traces.append(points(beside, middle, label, {"color": class_colour(at), "size": 9}, error_y=bars))
    title = (
        f"Probability of {classes[focus]}" if classes else f"Predicted {analysis.problem.target.column.title}"
    )
    return figure(traces, column_axis(column), axis(title), showlegend=bool(split_by), height=420)


def _slices(analysis: Analysis, name: str) -> Mapping[str, dict[str, float]]:
    """A number at its 10th, 50th and 90th percentile, or the commonest levels."""
    column, values = analysis.table[name], analysis.training_column(name)
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    if column.levels is None and len(distinct) > 3:
        distinct = np.unique(np.nanquantile(values, [0.1, 0.5, 0.9], method="lower"))
    else:
        distinct = np.sort(distinct[np.argsort(-sizes, kind="stable")[:MOST_CURVES]])
    return {f"{name} = {column.text(value)}": {name: float(value)} for value in distinct} or {"": {}}


def _ribbon(x: Floats, middle: Floats, lower: Floats, upper: Floats, name: str, at: int) -> list[Trace]:
    shade = {"fill": "tonexty", "fillcolor": class_colour(at, 0.18)}
    edges = [line(x, lower, width=0, hoverinfo="skip"), line(x, upper, width=0, hoverinfo="skip", **shade)]
    return [*edges, line(x, middle, name, class_colour(at))]


def stacked_chances(analysis: Analysis, name: str | None) -> Figure:
    """For ordered classes, against one feature or the model's score."""
    model = analysis.model
    if name:
        column, grid = analysis.table[name], sweep(analysis, name)
        x, x_axis, scores = placed(column, grid), column_axis(column), slice_decisions(analysis, {name: grid})
    else:
        trained = analysis.rows("train")
        eta = model.linear_predictor(analysis.table, trained[sample_of(len(trained), 20_000)])
        grid = np.linspace(eta.min() - 0.5, eta.max() + 0.5, 120)
        x, x_axis, scores = grid - model.fit.intercept, axis("Score"), model.link.completed(grid)
    chances = np.asarray(model.link.probabilities(scores))
    traces = [
        line(
            x, chances[:, at], label, class_colour(at), 1, stackgroup="all", fillcolor=class_colour(at, 0.55)
        )
        if not name or analysis.table[name].is_quantity
        else {
            "type": "bar",
            "x": x,
            "y": chances[:, at],
            "name": literal(label),
            "marker": {"color": class_colour(at, 0.7)},
        }
        for at, label in enumerate(model.classes)
    ]
    return figure(traces, x_axis, axis("Probability", range=[0, 1]), barmode="stack", height=420)


def level_means(analysis: Analysis, name: str, levels: pd.DataFrame, outcome: int) -> Figure:
    dots = _with_bars(np.arange(len(levels)), levels, "", 0)
    title = (
        f"Probability of {analysis.classes[outcome]}"
        if analysis.classes
        else analysis.problem.target.column.title
    )
    return figure([dots], labelled_axis(name, levels["term"]), axis(title), showlegend=False, height=300)


def effects_by_value(column: Column, name: str, effects: pd.DataFrame) -> Figure:
    traces, terms = [], list(effects.groupby("term", sort=False))
    for at, (term, rows) in enumerate(terms):
        x = rows["value"].to_numpy()
        if column.is_quantity:
            middle, lower, upper = rows[["estimate", "lower", "upper"]].to_numpy().T
            traces += _ribbon(placed(column, x), middle, lower, upper, term, at)
        else:
            traces.append(_with_bars(x + 0.1 * (at - (len(terms) - 1) / 2), rows, term, at))
    return figure(traces, column_axis(column), axis(f"Effect of {name}", zeroline=True), height=400)


def _with_bars(x: Any, rows: pd.DataFrame, name: str, at: int) -> Trace:
    middle, lower, upper = rows[["estimate", "lower", "upper"]].to_numpy().T
    bars = {"type": "data", "array": upper - middle, "arrayminus": middle - lower, "width": 0}
    return points(x, middle, name, {"color": class_colour(at), "size": 9}, error_y=bars)
