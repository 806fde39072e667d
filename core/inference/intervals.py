"""Prediction intervals for a quantity: split-conformal, or the classical t interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from ..arrays import Floats, StoredFloats, equal_bins
from ..solvers.covariance import Covariance
from ..solvers.fit import Fit
from ..spec import Spec
from ..words import count, percent

ROWS_PER_WIDTH = 150
MOST_WIDTHS = 12
_CLASSICAL = "This is the classical t interval, which assumes normal errors of equal variance."
PerRow = Callable[[Callable[[Floats], Floats]], Floats]  # applies a function to the rows' design matrix


@dataclass(frozen=True)
class Conformal:
    """The reach is interpolated between `widths`, which are set at the scores `at`."""

    explanation: str
    at: tuple[float, ...]
    widths: StoredFloats
    method: Literal["conformal"] = "conformal"

    def reach(self, scores: Floats, _per_row: PerRow) -> Floats:
        return np.asarray(np.interp(scores, self.at, self.widths))


@dataclass(frozen=True)
class Classical:
    explanation: str
    covariance: Covariance
    t: float
    method: Literal["classical"] = "classical"

    def reach(self, _scores: Floats, per_row: PerRow) -> Floats:
        leverage = per_row(lambda X: (self.covariance.whiten(X) ** 2).sum(axis=1))
        return np.asarray(self.t * self.covariance.scale * np.sqrt(1 + leverage))


@dataclass(frozen=True)
class NoInterval:
    explanation: str
    method: Literal["none"] = "none"

    def reach(self, scores: Floats, _per_row: PerRow) -> Floats:
        return np.full(len(scores), np.nan)


Interval = Annotated[Conformal | Classical | NoInterval, Field(discriminator="method")]


@dataclass(frozen=True, eq=False)
class Misses:
    scores: Floats
    sizes: Floats


def calibrate(spec: Spec, fit: Fit, trained: Misses, held: Misses) -> Interval:
    level, rows = spec.view.level, len(held.scores)
    rank = math.ceil(round((rows + 1) * level, 9))
    needed = math.ceil(round(level / (1 - level), 9))
    few = f"A conformal {percent(level)} interval needs {needed} validation rows, and there are {rows}. "
    asked = spec.view.interval == "classical"
    if (asked or rank > rows) and spec.takes("interval") and fit.covariance and fit.residual_df > 0:
        t = float(stdtrit(fit.residual_df, (1 + level) / 2))
        return Classical(few * (not asked) + _CLASSICAL, fit.covariance, t)
    if rank > rows:
        return NoInterval(few + "So there is none.")
    at, typical = _typical_miss(trained, level)
    ratios = held.sizes / np.interp(held.scores, at, typical)
    said = (
        "This is a conformal interval: "
        f"as wide as it had to be to hold {percent(level)} of {count(rows, 'validation row')}."
    )
    return Conformal(said, tuple(at.tolist()), typical * np.sort(ratios)[rank - 1])


def _typical_miss(trained: Misses, level: float) -> tuple[Floats, Floats]:
    """How a miss grows with the prediction. Learnt on training rows, so calibration stays valid."""
    bins = equal_bins(trained.scores, min(len(trained.scores) // ROWS_PER_WIDTH, MOST_WIDTHS))
    typical = np.array([np.quantile(trained.sizes[rows], level) for rows in bins])
    at = np.array([np.median(trained.scores[rows]) for rows in bins])
    return at, np.maximum(typical, 0.05 * typical.max() or 1.0)
