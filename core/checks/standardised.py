"""A fit in the coordinates that statsmodels gets."""

from dataclasses import dataclass

import numpy as np

from ..analysis import Analysis
from ..arrays import Bools, Floats
from ..families.family import penalty_scales
from ..solvers.fit import Fit, Penalty
from ..solvers.moments import spread_of

DIGITS_TO_AGREE = 6
MOST_DIGITS = 15


@dataclass(frozen=True, eq=False)
class Standardised:
    """The estimable columns, less `centre` and over `scales`; and the target, less `level`."""

    fit: Fit
    kept: Bools
    centre: Floats
    scales: Floats
    level: float
    size: float  # of a score
    rounding: float  # how far storing the coefficients and the target in float64 can move a score

    @classmethod
    def of(cls, analysis: Analysis, centre_target: bool) -> "Standardised":
        fit, task = analysis.model.fit, analysis.task()
        spread, y = spread_of(task.rows), task.rows.y
        centre = spread.mean * fit.has_intercept
        scales = (
            penalty_scales(spread, task.unit_scale)
            if fit.penalty
            else np.hypot(spread.sd, spread.mean - centre)
        )
        kept = ~np.isnan(fit.coefficients[1:, 0])
        largest = np.r_[1, np.abs(spread.mean) + spread.sd] @ np.abs(np.nan_to_num(fit.coefficients))
        level = float(y.mean()) * (fit.has_intercept and centre_target)
        return cls(
            fit,
            kept,
            centre[kept],
            scales[kept],
            level,
            1.0 if task.classes else float(np.sqrt(np.mean((y - level) ** 2))),
            16 * float(np.finfo(float).eps * largest.max()),
        )

    def columns(self, X: Floats) -> Floats:
        return np.column_stack(
            [*[np.ones(len(X))] * self.fit.has_intercept, (X[:, self.kept] - self.centre) / self.scales]
        )

    @property
    def to_units(self) -> Floats:
        """From statsmodels' coefficients to the user's, but for `level`."""
        matrix = np.diag(np.r_[1, 1 / self.scales])
        matrix[0, 1:] = -self.centre / self.scales
        return matrix if self.fit.has_intercept else matrix[1:, 1:]

    @property
    def ours(self) -> Floats:
        intercept, weights = self.fit.coefficients[0], self.fit.coefficients[1:][self.kept]
        at_centre = intercept + self.centre @ weights - self.level
        return np.vstack([*[at_centre] * self.fit.has_intercept, weights * self.scales[:, None]])

    @property
    def penalty(self) -> Penalty:
        return self.fit.penalty or Penalty(0.0)

    @property
    def alphas(self) -> Floats:
        return np.array([0.0] * self.fit.has_intercept + [self.penalty.alpha] * len(self.scales))

    @property
    def score_size(self) -> float:
        """What a difference in scores is judged against. Far from zero they have fewer digits to show."""
        return float(max(self.size, self.rounding * 10**DIGITS_TO_AGREE))


def digits(difference: Floats | float, size: Floats | float) -> int:
    worst = float(np.max(np.abs(difference) / size))
    return (
        int(np.clip(-np.log10(max(worst, 10.0**-MOST_DIGITS)), 0, MOST_DIGITS)) if np.isfinite(worst) else 0
    )
