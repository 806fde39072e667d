"""The checks on the Diagnose page. Each is a number and a plain verdict.

A check raises a fault only if the effect is large enough to matter and too large to be chance.
A p-value alone would raise everything on a long table and nothing on a short one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..analysis import Analysis
from ..arrays import Floats, equal_bins, sample_of
from ..data.features import Quantity
from ..models.least_squares import FULL_LEVERAGE
from ..models.linear import spread
from ..notes import Fix
from ..spec import MOST_LEFT_OUT, Spec
from ..training import with_penalty
from ..words import amount, count, listed, number, percent, quoted
from .influence import has_influence, influence, variance_inflation

FEWEST_ROWS = 30
CURVED_SHARE = 0.03
UNEQUAL_RATIO = 1.8
HEAVY_SHARE = 0.02
HIGH_VIF = 10
HIGH_COOKS = 0.5
OVERFIT_RATIO = 1.25
OVERFIT_GAP = 0.05
CAPPED_SHARE = 0.02
RARE_CLASS = 0.1
MISCALIBRATED = 0.05
LOG_TARGET = Fix("Model the log of the target", lambda spec: spec.but(log_target=True))


@dataclass(frozen=True)
class Check:
    """`fault` is None where there is too little data to tell."""

    name: str
    figure: str
    verdict: str
    fault: bool | None
    fix: Fix | None = None


def diagnose(analysis: Analysis) -> list[Check]:
    return sorted(_checks(analysis), key=lambda check: not check.fault)


def _checks(analysis: Analysis) -> Iterator[Check]:
    if has_influence(analysis):
        yield _curvature(analysis)
    if analysis.spec.classifies:
        yield _imbalance(analysis)
    else:
        yield from (_unequal_variance(analysis), _heavy_tails(analysis), _capped(analysis))
    if analysis.model.has_probabilities:
        yield _calibration(analysis)
    yield _collinearity(analysis)
    if has_influence(analysis):
        yield _influential(analysis)
    yield _overfitting(analysis)


def leave_rows_out(rows: list[int]) -> Fix:
    def apply(spec: Spec) -> Spec:
        return spec.but(left_out=tuple(sorted(list(dict.fromkeys([*spec.left_out, *rows]))[:MOST_LEFT_OUT])))

    return Fix(f"Leave {count(len(rows), 'row')} out of training", apply)


def _unknown(name: str, why: str = "There are too few rows to tell.") -> Check:
    return Check(name, "–", why, None)


def _cannot_judge_residuals(analysis: Analysis) -> bool:
    """Too few rows, or so exact a fit that the residuals are only rounding."""
    residuals = analysis.residuals("train")
    return len(residuals) < FEWEST_ROWS or residuals.std() <= 1e-9 * analysis.scores("train").std()


def _can_log(analysis: Analysis) -> bool:
    return not analysis.spec.log_target and all(
        (analysis.actual(part) > 0).all() for part in ("train", "validation")
    )


def _curvature(analysis: Analysis) -> Check:
    if _cannot_judge_residuals(analysis):
        return _unknown("Curvature", "There are too few rows, or too little error, to tell.")
    some = sample_of(len(analysis.rows("train")), 20_000)
    rows, scores = analysis.rows("train")[some], analysis.scores("train")[some]
    chances = analysis.model.probabilities(scores)
    residuals = (
        analysis.residuals("train")[some]
        if chances is None
        else analysis.actual("train")[some] - chances[:, 1]
    )
    quantities = [encoder for encoder in analysis.model.encoding.encoders if isinstance(encoder, Quantity)]
    bends = [(_bend(encoder.base(analysis.table, rows), residuals), encoder) for encoder in quantities]
    share, worst = max(bends, key=lambda pair: pair[0], default=(0.0, None))
    overall = _bend(scores, residuals)
    largest = max(share, overall)
    limit = max(CURVED_SHARE, 22 / len(rows))
    if largest < limit:
        return Check(
            "Curvature", percent(largest, 1), "A curve would explain little of the remaining error.", False
        )
    if worst and share >= limit:
        name, knots = worst.name, min(len(worst.knots) + 4, 10)
        fix = Fix("Fit a spline to it", lambda spec: spec.with_shape(name, curve="spline", degree=knots))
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


def _unequal_variance(analysis: Analysis) -> Check:
    if _cannot_judge_residuals(analysis):
        return _unknown("Unequal variance", "There are too few rows, or too little error, to tell.")
    misses = np.abs(analysis.residuals("train"))
    thirds = equal_bins(analysis.scores("train"), 3)
    low, high = (
        max(float(misses[rows].mean()), 1e-3 * float(misses.mean())) for rows in (thirds[0], thirds[-1])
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
    robust = Fix("Use robust errors", lambda spec: spec.with_view(robust=True))
    has_errors = not analysis.spec.penalised and not analysis.spec.view.robust
    fix = LOG_TARGET if high > low and _can_log(analysis) else robust if has_errors else None
    return Check(
        "Unequal variance",
        f"{ratio:.1f}×",
        f"{said} Classical standard errors assume they are equal.",
        True,
        fix,
    )


def _heavy_tails(analysis: Analysis) -> Check:
    if _cannot_judge_residuals(analysis):
        return _unknown("Heavy tails", "There are too few rows, or too little error, to tell.")
    distances = np.abs(analysis.residuals("train") - np.median(analysis.residuals("train")))
    far = distances > 3 * 1.4826 * np.median(distances)  # three SDs, estimated so that outliers do not count
    share = float(far.mean())
    said = f"{percent(share, 1)} of the misses are beyond three typical SDs; normal errors would give 0.3%."
    if share < HEAVY_SHARE or far.sum() < 7:
        return Check("Heavy tails", percent(share, 1), said, False)
    fix = LOG_TARGET if _can_log(analysis) else None
    return Check(
        "Heavy tails", percent(share, 1), f"{said} Trust MAE and conformal intervals most.", True, fix
    )


def _capped(analysis: Analysis) -> Check:
    values, counts = np.unique(analysis.actual("train"), return_counts=True)
    if len(values) < 15:
        return _unknown("Capped target", "The target has too few different values to tell.")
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


def _collinearity(analysis: Analysis) -> Check:
    encoding, rows = analysis.model.encoding, analysis.rows("train")
    # A feature's own curve terms repeat each other by design, so only each quantity's plain term is judged.
    quantities = [encoder for encoder in encoding.encoders if isinstance(encoder, Quantity)]
    if len(quantities) < 2:
        return Check(
            "Collinearity", "VIF 1", "There are no two numeric features to repeat each other.", False
        )
    X = np.column_stack(
        [encoder.base(analysis.table, rows[sample_of(len(rows), 50_000)]) for encoder in quantities]
    )
    covariance, every = np.cov((X / spread(X)).T), np.arange(X.shape[1])
    inflation = np.array([variance_inflation(covariance, every[[at]], np.delete(every, at)) for at in every])
    worst = len(inflation) - 1 - int(inflation[::-1].argmax())
    name, figure = (
        quantities[worst].name,
        f"VIF {'∞' if np.isinf(inflation[worst]) else number(inflation[worst], 2)}",
    )
    if inflation[worst] < HIGH_VIF:
        return Check("Collinearity", figure, "No numeric feature is close to a mix of the others.", False)
    said = (
        f"{quoted(name)} is nearly a mix of other features. Predictions are fine, "
        "but their weights cannot be told apart."
    )
    return Check("Collinearity", figure, said, True, Fix("Leave it out", lambda spec: spec.without(name)))


def _influential(analysis: Analysis) -> Check:
    found, rows = influence(analysis), analysis.rows("train")
    cooks = np.nan_to_num(found.cooks)
    strong = rows[cooks > (HIGH_COOKS if len(rows) >= FEWEST_ROWS else 2 * HIGH_COOKS)]
    alone = rows[found.leverage > FULL_LEVERAGE]
    figure, said = f"Cook's {number(cooks.max(), 2)}", []
    if len(strong):
        said.append(
            f"The fit would move noticeably without row {listed(strong + 1)}. "
            "Check for a mistake in the data."
        )
    if len(alone):
        said.append(
            f"Row {listed(alone + 1)} has leverage 1: a term rests on it alone, so nothing checks that term."
        )
    fix = leave_rows_out(strong.tolist()) if len(strong) else None
    return Check(
        "Influential rows", figure, " ".join(said) or "No single row moves the fit much.", bool(said), fix
    )


def _overfitting(analysis: Analysis) -> Check:
    if len(analysis.rows("validation")) < 10:
        return _unknown("Overfitting", "It takes ten validation rows to tell.")
    classifies = analysis.spec.classifies
    trained, held = (
        (analysis.actual(part) != analysis.predicted(part)).astype(float)
        if classifies
        else analysis.residuals(part) ** 2
        for part in ("train", "validation")
    )
    held = held[np.isfinite(held)]
    gap = float(held.mean() - trained.mean())
    beyond_chance = gap > 2.5 * np.sqrt(held.var() / len(held) + trained.var() / len(trained))
    if classifies:
        figure, large = f"{100 * gap:+.1f} points".replace("-", "−"), gap > OVERFIT_GAP
    else:
        rounding = 1e-18 * float(analysis.scores("train").var()) or 1e-300
        ratio = float(np.sqrt((held.mean() + rounding) / (trained.mean() + rounding)))
        figure, large = f"{number(ratio, 3)}×", ratio > OVERFIT_RATIO
    if not (large and beyond_chance):
        return Check(
            "Overfitting", figure, "Validation error is not clearly worse than training error.", False
        )
    fix = None if analysis.spec.penalised else Fix("Add a penalty", with_penalty)
    return Check(
        "Overfitting",
        figure,
        "Validation error is well above training error: the model has learnt noise.",
        True,
        fix,
    )


def _imbalance(analysis: Analysis) -> Check:
    shares = np.bincount(analysis.actual("train").astype(int)) / len(analysis.rows("train"))
    rarest, figure = quoted(analysis.model.classes[shares.argmin()]), percent(shares.min(), 1)
    if shares.min() * len(shares) >= 2 * RARE_CLASS:
        return Check("Class imbalance", figure, f"The rarest class, {rarest}, has enough of the rows.", False)
    rate = float(np.clip(round(shares[-1], 2), 0.01, 0.99))
    movable = has_influence(analysis) and analysis.spec.view.threshold != rate
    fix = (
        Fix(f"Set the threshold to {rate}", lambda spec: spec.with_view(threshold=rate)) if movable else None
    )
    return Check(
        "Class imbalance",
        figure,
        f"{rarest} is rare, so accuracy flatters. Read recall and precision.",
        True,
        fix,
    )


def _calibration(analysis: Analysis) -> Check:
    part = analysis.judged_on
    chances, actual = analysis.model.probabilities(analysis.scores(part)), analysis.actual(part)
    if chances is None or len(actual) < FEWEST_ROWS:
        return _unknown("Calibration")
    # Two classes: the chance of the positive one. More: the chance of the predicted one.
    said_class = np.ones(len(actual), dtype=int) if chances.shape[1] == 2 else chances.argmax(axis=1)
    promised, happened = chances[np.arange(len(actual)), said_class], actual == said_class
    bins = equal_bins(promised, min(10, len(actual) // 15))
    gap = float(np.mean([abs(promised[rows].mean() - happened[rows].mean()) for rows in bins]))
    chance = float(
        np.mean([np.sqrt((promised[rows] * (1 - promised[rows])).sum()) / len(rows) for rows in bins])
    )
    said = f"Probabilities are off from the observed rates by {100 * gap:.1f} points on average."
    if gap < max(MISCALIBRATED, 1.8 * chance):
        return Check(
            "Calibration", f"{100 * gap:.1f} points", f"{said} That is small, or within chance.", False
        )
    fix = None if analysis.spec.penalised else Fix("Add a penalty", with_penalty)
    return Check(
        "Calibration", f"{100 * gap:.1f} points", f"{said} Do not take them at face value.", True, fix
    )
