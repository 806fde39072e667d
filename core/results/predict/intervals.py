"""Intervals for a quantity. For a new case: split-conformal, or from the model's own distribution."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from ...arrays import Bools, Floats, StoredFloats, equal_bins
from ...design.gaps import Gaps
from ...expressions.tree import Value, call, interpolated, sqrt
from ...models.families.registry import family_of, outcome_of, takes
from ...models.links import Link
from ...models.solvers.covariance import Covariance
from ...models.solvers.fit import Fit
from ...spec import Spec
from ...words import count, percent

ROWS_PER_WIDTH = 150
MOST_WIDTHS = 12
FEWEST_TO_CALIBRATE = 100  # with these, a conformal interval exists at nearly every level
PerRow = Callable[[Callable[[Floats], Floats]], Floats]  # applies a function to the rows' design matrix
Ends = tuple[Value, Value]


@dataclass(frozen=True)
class Conformal:
    """It reaches `below` and `above` the scores `at`, and is interpolated between them.

    For a count the reach is in square roots of the mean.
    """

    explanation: str
    at: tuple[float, ...]
    below: StoredFloats
    above: StoredFloats
    of_count: bool
    method: Literal["conformal"] = "conformal"

    def ends(self, eta: Value, link: Link, _per_row: PerRow) -> Ends:
        down, up = interpolated(eta, self.at, self.below), interpolated(eta, self.at, self.above)
        if not self.of_count:
            return link.inverse(eta - down), link.inverse(eta + up)
        root = sqrt(mean := link.inverse(eta))
        return call("max", mean - down * root, 0.0), mean + up * root


@dataclass(frozen=True)
class Classical:
    """`noise` is a new case's variance, in units of the covariance's scale."""

    explanation: str
    covariance: Covariance
    t: float
    noise: float
    method: Literal["classical"] = "classical"

    def ends(self, eta: Floats, link: Link, per_row: PerRow) -> Ends:
        reach = self.t * self.covariance.scale * np.sqrt(self.noise + _leverage(self.covariance, per_row))
        return link.inverse(eta - reach), link.inverse(eta + reach)


@dataclass(frozen=True)
class Distribution:
    """The middle of the distribution that the model assumes, at its predicted mean."""

    explanation: str
    noise: Literal["count", "gamma"]
    dispersion: float
    level: float
    method: Literal["distribution"] = "distribution"

    def ends(self, eta: Floats, link: Link, _per_row: PerRow) -> Ends:
        from scipy import stats

        mean = np.minimum(link.inverse(eta), 1e15 if self.noise == "count" else np.inf)
        spread = self.dispersion
        if self.noise == "gamma":
            cases = stats.gamma(1 / spread, scale=mean * spread)
        else:
            cases = stats.nbinom(1 / spread, 1 / (1 + spread * mean)) if spread else stats.poisson(mean)
        lower, upper = cases.interval(self.level)
        if self.noise == "gamma":
            return lower, upper
        # Where nearly every count is 0, the middle of them would lie wholly below their mean.
        return np.fmin(np.nan_to_num(lower), np.floor(mean)), np.fmax(upper, np.ceil(mean))


@dataclass(frozen=True)
class NoInterval:
    explanation: str
    method: Literal["none"] = "none"

    def ends(self, eta: Floats, _link: Link, _per_row: PerRow) -> Ends:
        return np.full(len(eta), np.nan), np.full(len(eta), np.nan)


Interval = Annotated[Conformal | Classical | Distribution | NoInterval, Field(discriminator="method")]


@dataclass(frozen=True)
class MeanInterval:
    """Where the prediction itself lies, had the model been fitted to every such case."""

    covariance: Covariance
    t: float

    @classmethod
    def of(cls, fit: Fit, level: float) -> "MeanInterval | None":
        if fit.covariance is None or fit.separation:
            return None
        return cls(fit.covariance, float(stdtrit(fit.residual_df, (1 + level) / 2)))

    def ends(self, eta: Floats, link: Link, per_row: PerRow) -> Ends:
        reach = self.t * self.covariance.scale * np.sqrt(_leverage(self.covariance, per_row))
        return link.predict(eta - reach), link.predict(eta + reach)


def _leverage(covariance: Covariance, per_row: PerRow) -> Floats:
    return per_row(lambda X: (covariance.whiten(X) ** 2).sum(axis=1))


@dataclass(frozen=True, eq=False)
class CalibrationRows:
    """The rows that an interval is calibrated on. `complete` are those with no gap."""

    eta: Floats
    residuals: Floats
    complete: Bools

    def like_training(self, gaps: Gaps) -> "CalibrationRows":
        """Keep only complete rows for a model of such rows, since a gap widens the interval anyway."""
        if gaps.treatment != "dropped" or self.complete.sum() < FEWEST_TO_CALIBRATE:
            return self
        return CalibrationRows(*(values[self.complete] for values in vars(self).values()))


def calibrate(
    spec: Spec, fit: Fit, trained: CalibrationRows, held: CalibrationRows, precision: float
) -> Interval:
    """`precision` is the training rows' mean weight."""
    level, rows = spec.view.level, len(held.eta)
    # Cases do not lie evenly about a quantile, so there each end is set apart.
    lopsided = outcome_of(spec).centre == "quantile"
    share = (1 + level) / 2 if lopsided else level
    rank, needed = math.ceil(round((rows + 1) * share, 9)), math.ceil(round(share / (1 - share), 9))
    few = f"A conformal {percent(level)} interval needs {needed} validation rows, and there are {rows}. "
    asked = spec.view.interval == "classical"
    if (asked or rank > rows) and takes(spec, "interval") and fit.covariance and fit.residual_df > 0:
        if not asked and outcome_of(spec).noise == "count" and "dispersion" not in fit.statistics:
            return _as_dispersed(few, fit, trained, level)
        return _assumed(few * (not asked), spec, fit, fit.covariance, precision)
    if rank > rows:
        return NoInterval(few + "So there is none.")
    at, typical = _typical_residual(trained, level)
    ratios = held.residuals / np.interp(held.eta, at, typical)
    sides = (-ratios, ratios) if lopsided else (np.abs(ratios),) * 2
    below, above = (typical * np.sort(side)[rank - 1] for side in sides)
    said = (
        "This is a conformal interval: "
        f"as wide as it had to be to hold {percent(level)} of {count(rows, 'validation row')}."
    )
    return Conformal(said, tuple(at.tolist()), below, above, outcome_of(spec).noise == "count")


def _assumed(why: str, spec: Spec, fit: Fit, covariance: Covariance, precision: float) -> Interval:
    level, noise = spec.view.level, outcome_of(spec).noise
    if noise == "even":
        variance = "for a case of average weight" if spec.weights else "of equal variance"
        said = f"This is the classical t interval, which assumes normal errors {variance}."
        return Classical(
            why + said, covariance, float(stdtrit(fit.residual_df, (1 + level) / 2)), 1 / precision
        )
    dispersion = fit.statistics.get("dispersion", 0.0)
    said = f"This interval trusts the model's distribution ({family_of(spec).title})"
    said += ", and takes its mean as known."
    return Distribution(
        why + said, noise, max(dispersion / precision, 1e-30) if noise == "gamma" else dispersion, level
    )


def _as_dispersed(why: str, fit: Fit, trained: CalibrationRows, level: float) -> Distribution:
    """Poisson's own interval is too narrow for counts that vary more than it allows."""
    excess = float(np.sum(trained.residuals**2 - 1) / fit.link.inverse(trained.eta).sum())
    said = "This interval takes the mean as known, and the counts to vary as much as the training rows do."
    return Distribution(why + said, "count", excess if excess > 1e-6 else 0.0, level)


def _typical_residual(trained: CalibrationRows, level: float) -> tuple[Floats, Floats]:
    """How a miss grows with the prediction. Learnt on training rows, so calibration stays valid."""
    bins = equal_bins(trained.eta, min(len(trained.eta) // ROWS_PER_WIDTH, MOST_WIDTHS))
    typical = np.array([np.quantile(np.abs(trained.residuals[rows]), level) for rows in bins])
    at = np.array([np.median(trained.eta[rows]) for rows in bins])
    return at, np.maximum(typical, 0.05 * typical.max() or 1.0)
