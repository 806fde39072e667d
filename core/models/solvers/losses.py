"""A loss gives each row's log-likelihood and its slopes, and knows no solver.

Scores come as (m, n): a row of them for each of the model's m scores.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ...arrays import Floats


@dataclass(frozen=True, eq=False)
class Slopes:
    log_likelihood: Floats  # (n,)
    residuals: Floats  # (m, n): its derivative by each score
    curvature: Callable[[int, int], Floats]  # (n,): minus its second derivative by two scores
    by_cuts: Floats | None = None  # (cuts, n): its derivative by each later cut between ordered classes


Loss = Callable[[Floats, Floats], Slopes]


def squared_loss(eta: Floats, y: Floats) -> Slopes:
    residuals = y - eta
    return Slopes(-(residuals[0] ** 2) / 2, residuals, lambda _a, _b: np.ones(len(y)))


def huber_loss(bend: float, eta: Floats, y: Floats) -> Slopes:
    """An outlier has no curvature, but a little keeps a coefficient that rests on them from overshooting."""
    residuals = y - eta[0]
    clipped = np.clip(residuals, -bend, bend)
    return Slopes(
        clipped * (clipped / 2 - residuals),
        clipped[None],
        lambda _a, _b: np.where(clipped == residuals, 1, 0.25),
    )


def log_loss(eta: Floats, y: Floats) -> Slopes:
    """`y` holds class numbers. Class 0 scores 0, and the others have a score each."""
    if len(eta) == 1:
        return _two_class_loss(eta[0], y)
    observed = (y == np.arange(1, len(eta) + 1, dtype=y.dtype)[:, None]).astype(float)
    top = reduce(np.maximum, eta, np.zeros(len(y)))  # subtracted, so that exp never overflows
    chances = np.exp(eta - top)
    total = np.exp(-top)
    for odds in chances:
        total += odds
    chances /= total
    return Slopes(
        np.einsum("mn,mn->n", eta, observed) - top - np.log(total),
        observed - chances,
        lambda a, b: chances[a] * ((a == b) - chances[b]),
    )


def _two_class_loss(eta: Floats, y: Floats) -> Slopes:
    """The same, with half the work."""
    odds = np.exp(-np.abs(eta))  # of the less likely class
    total = 1 + odds
    unlikely, is_positive = odds / total, eta > 0
    residuals = y.astype(float) - is_positive
    return Slopes(
        residuals * eta - np.log(total),
        (residuals + np.copysign(unlikely, is_positive - 0.5))[None],
        lambda _a, _b: unlikely / total,
    )


def count_loss(dispersion: float, eta: Floats, y: Floats, expected: bool = True) -> Slopes:
    """The negative binomial's, or at 0 Poisson's, without the terms that no score changes.

    Standard errors use the `expected` curvature, as R's do. Newton's method is quicker with the observed.
    """
    mean = np.exp(np.minimum(eta[0], 300))
    if not dispersion:
        return Slopes(y * eta[0] - mean, (y - mean)[None], lambda _a, _b: mean)
    excess = 1 + dispersion * mean
    return Slopes(
        y * eta[0] - (y + 1 / dispersion) * np.log1p(dispersion * mean),
        ((y - mean) / excess)[None],
        lambda _a, _b: mean / excess * (1 if expected else (1 + dispersion * y) / excess),
    )


def gamma_loss(eta: Floats, y: Floats, expected: bool = True) -> Slopes:
    """Minus half the deviance."""
    gap = np.minimum(np.log(y) - eta[0], 300)
    ratio = np.exp(gap)
    return Slopes(
        gap - np.expm1(gap), (ratio - 1)[None], lambda _a, _b: np.ones(len(y)) if expected else ratio
    )
