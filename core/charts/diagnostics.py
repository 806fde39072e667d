"""The charts of the Diagnose page."""

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, Ints
from ..design.split import Part
from ..models.families.registry import outcome_of
from ..results.analysis import Analysis
from ..results.checks.diagnostics.stability import HIGH_COOKS
from ..results.checks.influence import Influence
from ..results.explain.what_if import slice_decisions, sweep
from ..results.inference.sandwich import FULL_LEVERAGE
from .canvas import (
    ALERT_COLOUR,
    DIVERGING,
    axis,
    column_axis,
    figure,
    guide,
    line,
    line_over,
    map_axis,
    part_marker,
    placed,
    points,
    rows_remark,
    thinned,
    trend,
)
from .classification import against_the_rest
from .edges import with_far_rows_at_the_edge
from .regression import on_model_scale, residual_title
from .row_points import cloud, values_of
from .wire import Figure, Trace


def _training_points(x: Floats, y: Floats, rows: Ints) -> tuple[Trace, str]:
    known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    shown = known[thinned(x[known], y[known])]
    return points(x[shown], y[shown], "train", part_marker("train"), rows[shown]), rows_remark(
        len(shown), len(known)
    )


def qq(analysis: Analysis, found: Influence) -> Figure:
    order = np.argsort(found.studentised)[: int(np.isfinite(found.studentised).sum())]
    expected = ndtri(np.arange(1, len(order) + 1) / (len(order) + 1))
    dots, remark = _training_points(expected, found.studentised[order], analysis.train.origins[order])
    ends = expected[[0, -1]] if len(order) else []
    return figure(
        [dots, guide(ends, ends, "normal")], axis("Normal quantile"), axis("Studentised residual"), remark
    )


def scale_location(analysis: Analysis, found: Influence) -> Figure:
    x, y = analysis.train.eta, np.sqrt(np.abs(found.studentised))
    dots, remark = _training_points(x, y, analysis.train.origins)
    traces = [dots, line(*trend(x, y), "local average", width=2)]
    return with_far_rows_at_the_edge(
        figure(
            traces, axis(on_model_scale("Fitted value", analysis)), axis("√|studentised residual|"), remark
        )
    )


def leverage(analysis: Analysis, found: Influence) -> Figure:
    rows = analysis.train.origins
    dots, remark = _training_points(found.leverage, found.studentised, rows)
    traces = [dots]
    if len(dots["x"]):
        h = np.linspace(1e-4, min(dots["x"].max() * 1.05 + 1e-3, 0.999), 120)
        limit = np.sqrt(HIGH_COOKS * found.rank * (1 - h) / h)
        near = limit < 1.2 * np.abs(dots["y"]).max()
        limits = [guide(h[near], limit[near], f"Cook's distance {HIGH_COOKS}"), guide(h[near], -limit[near])]
        traces += limits if near.any() else []
    alone = np.flatnonzero(found.leverage > FULL_LEVERAGE)[:200]
    if len(alone):
        marker = {"color": ALERT_COLOUR, "symbol": "x", "size": 10}
        traces.append(points(found.leverage[alone], np.zeros(len(alone)), "leverage 1", marker, rows[alone]))
    return figure(traces, axis("Leverage"), axis("Studentised residual"), remark)


def signed_errors(analysis: Analysis, part: Part) -> Floats:
    """Return the residuals or, for a classifier, how far the probability is from the true class."""
    if not analysis.classes:
        return analysis.part(part).residuals
    actual = analysis.part(part).actual
    chances = analysis.model.link.probabilities(analysis.part(part).eta)
    if len(analysis.classes) == 2:
        return np.asarray(actual - (analysis.part(part).predicted if chances is None else chances[:, 1]))
    if chances is None:
        return np.asarray(actual != analysis.part(part).predicted, dtype=float)
    return np.asarray(1 - chances[np.arange(len(actual)), actual.astype(int)])


def _residual_title(analysis: Analysis) -> str:
    if not analysis.classes:
        return residual_title(analysis)
    return "Actual − predicted" if len(analysis.classes) == 2 else "Size of the miss"


def residuals_against(analysis: Analysis, name: str) -> Figure:
    column, along = analysis.table[name], values_of(analysis, name)
    drawn = cloud(analysis, along, lambda part: signed_errors(analysis, part))
    x, y = trend(along("train"), signed_errors(analysis, "train"), 15 if column.levels is None else 300)
    average = line_over(column, x, y, "training average", 2)
    traces = [*drawn.by_part(column), guide(placed(column, drawn.span()), [0, 0]), average]
    return with_far_rows_at_the_edge(
        figure(traces, column_axis(column), axis(_residual_title(analysis)), drawn.remark)
    )


def effect_curve(analysis: Analysis, name: str, focus: int = 1) -> Figure:
    """Draw a feature's effect. A pattern of partial residuals round the curve is a shape that is missed."""
    column, grid = analysis.table[name], sweep(analysis, name)
    eta = slice_decisions(analysis, {name: grid})
    heights = (
        eta
        if eta.ndim == 1
        else against_the_rest(eta, focus)
        if analysis.model.has_probabilities
        else eta[:, focus]
    )
    curve = line_over(column, grid, heights, "effect")
    if analysis.classes:
        return figure([curve], column_axis(column), axis(f"Score for {analysis.classes[focus]}"))
    x, rows = values_of(analysis, name)("train"), analysis.rows("train")
    residuals = analysis.train.residuals
    if outcome_of(analysis.spec).noise == "count":  # as shares of the mean, which is the scale of its log
        residuals = residuals / np.sqrt(analysis.train.predicted)
    known = np.flatnonzero(~np.isnan(x))
    shown = known[thinned(x[known], residuals[known])]
    partial = slice_decisions(analysis, {name: x[shown]}) + residuals[shown]
    dots = points(
        placed(column, x[shown], True),
        partial,
        "partial residual",
        part_marker("train"),
        analysis.table.origins(rows[shown]),
    )
    y = axis(on_model_scale(analysis.spec.target, analysis))
    return with_far_rows_at_the_edge(
        figure([dots, curve], column_axis(column), y, rows_remark(len(shown), len(known)))
    )


def residual_map(analysis: Analysis, latitude: str, longitude: str) -> Figure:
    where = values_of(analysis, longitude), values_of(analysis, latitude)
    drawn = cloud(analysis, *where, lambda part: signed_errors(analysis, part), most=3500)
    east, north, residuals = drawn.coordinates
    reach = float(np.quantile(np.abs(residuals), 0.95)) if len(residuals) else 1.0
    bar = {
        "title": {"text": axis(_residual_title(analysis))["title"]["text"], "side": "right"},
        "thickness": 12,
    }
    marker = {
        "color": residuals,
        "colorscale": DIVERGING,
        "cmin": -reach,
        "cmax": reach,
        "size": 6,
        "colorbar": bar,
    }
    y = map_axis(latitude, north)
    return figure([points(east, north, "", marker, drawn.rows)], axis(longitude), y, drawn.remark, height=560)
