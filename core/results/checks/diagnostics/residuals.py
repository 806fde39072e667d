"""Checks on what the model leaves unexplained."""

import numpy as np

from ....arrays import Floats, equal_bins, sample_of
from ....design.encoders import Quantity
from ....expressions.evaluator import Evaluator
from ....models.families.errors import errors_of
from ....models.families.registry import family_of, takes
from ....notes import Fix, use
from ....words import amount, count, percent, quoted
from ...analysis import Analysis
from .check import FEWEST_ROWS, Check, unknown

CURVED_SHARE = 0.03
UNEQUAL_RATIO = 1.8
HEAVY_SHARE = 0.02
CAPPED_SHARE = 0.02
LOG_TARGET = Fix("log target")


def curvature(analysis: Analysis) -> Check:
    if _cannot_judge_residuals(analysis):
        return unknown("Curvature", "There are too few rows, or too little error, to tell.")
    some = sample_of(len(analysis.rows("train")), 20_000)
    rows, eta = analysis.rows("train")[some], analysis.train.eta[some]
    chances = analysis.model.link.probabilities(eta)
    residuals = (
        analysis.train.weighted_residuals[some]
        if chances is None
        else analysis.train.actual[some] - chances[:, 1]
    )
    quantities = [encoder for encoder in analysis.model.encoding.encoders if isinstance(encoder, Quantity)]
    bends = [
        (_bend(Evaluator(analysis.table, rows)(encoder.plain.expression), residuals), encoder)
        for encoder in quantities
    ]
    share, worst = max(bends, key=lambda pair: pair[0], default=(0.0, None))
    overall = _bend(eta, residuals)
    largest = max(share, overall)
    limit = max(CURVED_SHARE, 22 / len(rows))
    if largest < limit:
        return Check(
            "Curvature", percent(largest, 1), "A curve would explain little of the remaining error.", False
        )
    if worst and share >= limit:
        name, knots = worst.name, min(len(worst.knots) + 4, 10)
        fix = Fix("spline", (name, knots))
        said = f"A curve in {quoted(name)} would explain {percent(share)} of the remaining error."
        return Check("Curvature", percent(share, 1), said, True, fix)
    said = (
        f"The residuals bend with the prediction, which explains {percent(overall)} of the remaining error."
    )
    return Check(
        "Curvature",
        percent(overall, 1),
        said,
        True,
        LOG_TARGET if chances is None and _can_log(analysis) else None,
    )


def _bend(x: Floats, residuals: Floats) -> float:
    """The share of the residuals' variance that a broken line in x explains."""
    if np.ptp(x) == 0 or residuals.var() < 1e-18:
        return 0.0
    x = (x - x.mean()) / x.std()
    basis = np.column_stack(
        [np.ones(len(x)), x, *(np.maximum(x - knot, 0) for knot in np.quantile(x, [0.25, 0.5, 0.75]))]
    )
    return float((basis @ np.linalg.lstsq(basis, residuals, rcond=1e-9)[0]).var() / residuals.var())


def unequal_variance(analysis: Analysis) -> Check:
    if _cannot_judge_residuals(analysis):
        return unknown("Unequal variance", "There are too few rows, or too little error, to tell.")
    residuals = np.abs(analysis.train.weighted_residuals)
    thirds = equal_bins(analysis.train.eta, 3)
    low, high = (
        max(float(residuals[rows].mean()), 1e-3 * float(residuals.mean())) for rows in (thirds[0], thirds[-1])
    )
    ratio = max(high / low, low / high)
    if ratio < max(UNEQUAL_RATIO, np.exp(3.8 / np.sqrt(len(thirds[0])))):
        return Check(
            "Unequal variance",
            f"{ratio:.1f}×",
            "Misses are of a similar size at high and low predictions.",
            False,
        )
    said = (
        f"Misses are {ratio:.1f} times as large for the "
        f"{'highest' if high > low else 'lowest'} third of predictions."
    )
    robust = robust_fix(analysis)
    has_errors = takes(analysis.spec, "errors") and errors_of(analysis.spec) == "classical"
    fix = LOG_TARGET if high > low and _can_log(analysis) else robust if has_errors else None
    return Check(
        "Unequal variance",
        f"{ratio:.1f}×",
        said
        + " Classical standard errors assume they are equal." * (errors_of(analysis.spec) == "classical"),
        True,
        fix,
    )


def heavy_tails(analysis: Analysis) -> Check:
    if _cannot_judge_residuals(analysis):
        return unknown("Heavy tails", "There are too few rows, or too little error, to tell.")
    distances = np.abs(analysis.train.weighted_residuals - np.median(analysis.train.weighted_residuals))
    far = distances > 3 * 1.4826 * np.median(distances)  # three SDs, estimated so that outliers do not count
    share = float(far.mean())
    said = f"{percent(share, 1)} of the misses are beyond three typical SDs; normal errors would give 0.3%."
    if share < HEAVY_SHARE or far.sum() < 7:
        return Check("Heavy tails", percent(share, 1), said, False)
    fix = LOG_TARGET if _can_log(analysis) else None
    return Check(
        "Heavy tails",
        percent(share, 1),
        f"{said} Trust MAE and conformal intervals most.",
        True,
        fix,
        huber_fix(analysis),
    )


def capped(analysis: Analysis) -> Check:
    values, counts = np.unique(analysis.train.actual, return_counts=True)
    if len(values) < 15:
        return unknown("Capped target", "The target has too few different values to tell.")
    ends = (("highest", values[-1], counts[-1], counts[-6:-1]), ("lowest", values[0], counts[0], counts[1:6]))
    for end, value, rows, neighbours in ends:
        if rows >= max(5, CAPPED_SHARE * counts.sum(), 2 * neighbours.max()):
            said = (
                f"{count(int(rows), 'training row')} sit at exactly the {end} value, "
                f"{amount(value, analysis.unit)}. "
                "If the true values lie beyond it, slopes are too flat and predictions near it fall short."
            )
            return Check("Capped target", percent(rows / counts.sum(), 1), said, True)
    share = max(counts[0], counts[-1]) / counts.sum()
    return Check(
        "Capped target", percent(share, 1), "Rows do not pile up at either end of the target.", False
    )


def _cannot_judge_residuals(analysis: Analysis) -> bool:
    """Too few rows, or so exact a fit that the residuals are only rounding."""
    residuals = analysis.train.weighted_residuals
    return len(residuals) < FEWEST_ROWS or residuals.std() <= 1e-9 * analysis.train.eta.std()


def huber_fix(analysis: Analysis) -> Fix | None:
    """It takes no penalty and no groups, so it stands in only for a model without them."""
    model = family_of(analysis.spec).robust_form
    return use(model) if model and analysis.model.fit.is_direct else None


def robust_fix(analysis: Analysis) -> Fix:
    return Fix("errors", ("HC1" if analysis.model.fit.partialled else "HC3",))


def _can_log(analysis: Analysis) -> bool:
    return (
        takes(analysis.spec, "log_target")
        and not analysis.spec.log_target
        and all((analysis.part(part).actual > 0).all() for part in ("train", "validation"))
    )
