"""The sigmoid, and the charts that the threshold moves."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, equal_bins, sample_of
from ..design.split import Part
from ..models.families.errors import is_binomial
from ..results.analysis import Analysis
from ..results.explain.what_if import slice_decisions, sweep
from .canvas import (
    GUIDE_COLOUR,
    MODEL_COLOUR,
    PALE_PART_COLOURS,
    PART_COLOURS,
    axis,
    class_marker,
    column_axis,
    figure,
    guide,
    labelled_axis,
    line,
    placed,
    points,
    scatter_noise,
    trend,
)
from .row_points import cloud, values_of
from .wire import Figure, Trace

CURVE_POINTS = 300


def against_the_rest(eta: Floats, focus: int) -> Floats:
    """Set one class against all the others, on the link's scale."""
    if eta.ndim == 1:
        return eta
    return np.asarray(eta[:, focus] - np.logaddexp.reduce(np.delete(eta, focus, axis=1), axis=1))


def sigmoid(analysis: Analysis, feature: str | None, focus: int = 1, as_logit: bool = False) -> Figure:
    """The probability of the class `focus`, against the model's score or against one feature."""
    column, link = analysis.table[feature] if feature else None, analysis.model.link
    along = (
        values_of(analysis, feature)
        if feature
        else lambda part: against_the_rest(analysis.part(part).eta, focus)
    )
    drawn = cloud(analysis, along, lambda part: analysis.part(part).actual, most=1000)
    if feature:
        grid = sweep(analysis, feature, 150)
        curve = against_the_rest(slice_decisions(analysis, {feature: grid}), focus)
    else:
        # Under separation scores run to hundreds, so the bend gets points of its own.
        least, most = drawn.span()
        bend = np.clip(np.linspace(-8, 8, 100), least, most)
        curve = grid = np.union1d(np.linspace(least, most, 100), bend)

    def at(x: Floats, jitter: bool = False) -> Floats:
        return np.asarray(placed(column, x, jitter)) if column else x

    def height(chance: Floats) -> Floats:
        return np.asarray(link.link(chance)) if as_logit else chance

    x, actual = drawn.coordinates
    low, high = (min(curve.min(), -3), max(curve.max(), 3)) if as_logit else (0, 1)
    y = np.where(actual == focus, high, low) + scatter_noise(len(x), 0.02 * (high - low))
    traces = [
        points(
            at(x[actual == k], True),
            y[actual == k],
            name,
            class_marker(k) | {"opacity": 0.4},
            drawn.rows[actual == k],
        )
        for k, name in enumerate(analysis.classes)
    ]
    cases = analysis.train.cases
    middles, rates = trend(along("train")[cases], (analysis.train.actual[cases] == focus).astype(float), 12)
    traces.append(
        points(
            at(middles),
            np.clip(height(rates), low, high),
            "training rate",
            {"color": PART_COLOURS["train"], "size": 10},
        )
    )
    traces.append(line(at(grid), curve if as_logit else link.inverse(curve), "model"))
    if len(analysis.classes) == 2:
        level = height(np.full(2, analysis.spec.view.threshold))
        traces.append(guide(at(grid[[0, -1]]), level, "threshold"))
        cut = link.cut(analysis.spec.view.threshold)
        traces += [guide(at(np.array([x, x])), [low, high]) for x in _crossings(grid, curve - cut)]
    title = f"{link.scale.capitalize() if as_logit else 'Probability'} of {analysis.classes[focus]}"
    return figure(
        traces,
        column_axis(column) if column else axis(f"Score ({link.scale})"),
        axis(title),
        drawn.remark,
        height=420,
    )


def _crossings(x: Floats, y: Floats) -> Floats:
    at = np.flatnonzero((y[:-1] > 0) != (y[1:] > 0))
    return np.asarray(x[at] - y[at] * (x[at + 1] - x[at]) / (y[at + 1] - y[at]))


def confusion(analysis: Analysis) -> Figure:
    part, classes = analysis.lead, analysis.classes
    cells = (analysis.part(part).actual * len(classes) + analysis.part(part).predicted).astype(int)
    is_counted = is_binomial(analysis.spec) or not analysis.spec.weights
    cases = np.bincount(cells, analysis.part(part).truth.weights if is_counted else None, len(classes) ** 2)
    counts = np.round(cases).astype(int).reshape(len(classes), -1)
    heatmap = {
        "type": "heatmap",
        "z": counts.tolist(),
        "texttemplate": "%{z:,}",
        "textfont": {"size": min(16, max(7, 80 // len(classes)))},
        "zmin": 0,
    }
    heatmap |= {"colorscale": [[0, PALE_PART_COLOURS[part]], [1, PART_COLOURS[part]]]}
    heatmap |= {"showscale": False, "xgap": 2, "ygap": 2, "hovertemplate": "%{z:,} rows", "name": ""}
    y = labelled_axis("Actual", classes, autorange="reversed", showgrid=False)
    return figure(
        [heatmap],
        labelled_axis(
            f"Predicted ({part} rows)", classes, ticklabeloverflow="allow", tickangle=-30 * (len(classes) > 2)
        ),
        y,
        height=max(340, 140 + 30 * len(classes)),
    )


@dataclass(frozen=True, eq=False)
class _Ranking:
    part: Part
    positive: Bools
    eta: Floats
    called: Bools


def _rankings(analysis: Analysis, focus: int) -> list[_Ranking]:
    rankings = []
    for part in analysis.open_parts:
        cases = analysis.part(part).cases
        eta, positive = analysis.part(part).eta[cases], analysis.part(part).actual[cases] == focus
        ranked = (
            against_the_rest(eta, focus)
            if analysis.model.has_probabilities or eta.ndim == 1
            else eta[:, focus]
        )
        if positive.any() and not positive.all():
            rankings.append(_Ranking(part, positive, ranked, analysis.part(part).predicted[cases] == focus))
    return rankings


def _curve_and_point(part: Part, x: Floats, y: Floats, here: tuple[float, float]) -> list[Trace]:
    kept = np.union1d(sample_of(len(x), CURVE_POINTS), [0, len(x) - 1])
    marker = {"color": PART_COLOURS[part], "size": 12, "line": {"color": MODEL_COLOUR, "width": 2}}
    point = points([here[0]], [here[1]], "at the threshold", marker, showlegend=False)
    return [line(x[kept], y[kept], part, PART_COLOURS[part], 2), point]


def roc(analysis: Analysis, focus: int = 1) -> Figure:
    from sklearn.metrics import roc_curve

    traces = [guide([0, 1], [0, 1])]
    for r in _rankings(analysis, focus):
        false_rate, true_rate, _ = roc_curve(r.positive, r.eta)
        traces += _curve_and_point(
            r.part, false_rate, true_rate, (r.called[~r.positive].mean(), r.called[r.positive].mean())
        )
    return figure(traces, axis("False positive rate"), axis("True positive rate"), height=340)


def precision_recall(analysis: Analysis, focus: int = 1) -> Figure:
    from sklearn.metrics import precision_recall_curve

    traces = []
    for r in _rankings(analysis, focus):
        precision, recall, _ = precision_recall_curve(r.positive, r.eta)
        here = (r.called[r.positive].mean(), r.positive[r.called].mean() if r.called.any() else np.nan)
        traces += _curve_and_point(r.part, recall, precision, here)
    return figure(traces, axis("Recall"), axis("Precision", range=[0, 1.04]), height=340)


def calibration(analysis: Analysis, focus: int = 1) -> Figure:
    traces = [guide([0, 1], [0, 1], "perfect")]
    for r in _rankings(analysis, focus):
        chance = analysis.model.link.inverse(r.eta)
        bins = equal_bins(r.eta, min(10, len(r.eta) // 10))
        promised, happened = (
            [float(values[rows].mean()) for rows in bins] for values in (chance, r.positive)
        )
        traces.append(line(promised, happened, r.part, PART_COLOURS[r.part], 2, mode="lines+markers"))
    return figure(traces, axis("Predicted probability"), axis("Observed rate"), height=340)


def binned_residuals(analysis: Analysis) -> Figure:
    """Most bins should lie within two standard errors of zero."""
    cases = analysis.train.cases
    chance, actual = analysis.model.link.inverse(analysis.train.eta)[cases], analysis.train.actual[cases]
    bins = equal_bins(chance, min(int(np.sqrt(len(chance))), 40))
    x = np.array([chance[rows].mean() for rows in bins])
    y = np.array([actual[rows].mean() for rows in bins]) - x
    reach = np.array([2 * np.sqrt((chance[rows] * (1 - chance[rows])).sum()) / len(rows) for rows in bins])
    dots = points(x, y, "bin of training rows", {"color": PART_COLOURS["train"], "size": 8})
    bands = [line(x, reach, "±2 standard errors", GUIDE_COLOUR, 1), line(x, -reach, "", GUIDE_COLOUR, 1)]
    return figure([*bands, dots], axis("Predicted probability"), axis("Mean residual"))
