"""A fit in the coordinates that statsmodels gets."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints, unrolled
from ...models.families.errors import errors_of
from ...models.families.family import penalty_scales
from ...models.families.reference import DIGITS_TO_AGREE, Inputs
from ...models.rows import Block, Rows
from ...models.rows.coded import Matrix, with_numbers
from ...models.rows.group_sums import clusterings_of
from ...models.solvers.basis import Basis
from ...models.solvers.fit import Fit, Penalty
from ...spec import Spec
from ..analysis import Analysis

MOST_DIGITS = 15
MOST_CASES = 2_000_000  # that frequencies are multiplied out to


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
    def of(cls, analysis: Analysis, centre_target: bool, keep_dummies: bool = False) -> "Standardised":
        """`keep_dummies` leaves terms that run from 0 to 1 as they are, so that they can stay coded."""
        fit, task = analysis.model.fit, analysis.task()
        spread, y = analysis.inference.spread, task.rows.y
        centre = spread.mean * fit.has_intercept
        scales = (
            penalty_scales(spread, task.unit_scale)
            if fit.penalty
            else np.hypot(spread.sd, spread.mean - centre)
        )
        as_given = task.unit_scale & keep_dummies
        centre, scales = np.where(as_given, 0.0, centre), np.where((scales > 0) & ~as_given, scales, 1.0)
        kept = ~np.isnan(fit.params[1:, 0])
        largest = np.r_[1, np.abs(spread.mean) + spread.sd] @ np.abs(np.nan_to_num(fit.params))
        level = float(y.mean()) * (fit.has_intercept and centre_target)
        return cls(
            fit,
            kept,
            centre[kept],
            scales[kept],
            level,
            1.0 if task.classes or fit.link.ratio else float(np.sqrt(np.mean((y - level) ** 2))),
            16 * float(np.finfo(float).eps * largest.max()),
        )

    def columns(self, X: Matrix) -> Any:
        basis = Basis(self.fit.has_intercept, len(self.kept), np.flatnonzero(self.kept), self.centre)
        scales = np.r_[[1.0] * basis.intercept, self.scales]
        return with_numbers(basis.of(X), lambda numbers, at: numbers / scales[at])

    def given(self, block: Block, spec: Spec) -> Inputs:
        return Inputs(
            self.columns(block.design),
            block.y - self.level,
            block.precision,
            block.frequency,
            block.offset,
            block.groups,
            self.ours,
            self.alphas,
            self.penalty.l1_ratio,
            self.fit,
            spec,
            errors_of(spec),
            clusterings_of(block),
        )

    def case_by_case(self, rows: Rows, spec: Spec) -> tuple[Inputs, Ints]:
        """With each row as often as its frequency says, and the positions that this takes."""
        cases = np.arange(len(rows)) if rows.frequency is None else unrolled(rows.frequency, int(rows.count))
        return self.given(replace(rows, frequency=None).take(cases).whole(), spec), cases

    @property
    def to_units(self) -> Floats:
        """From statsmodels' coefficients to ours, but for `level`. A term that is not estimable gets 0."""
        matrix = np.zeros((1 + len(self.kept), 1 + len(self.scales)))
        matrix[0] = np.r_[1, -self.centre / self.scales]
        matrix[1 + np.flatnonzero(self.kept), 1:] = np.diag(1 / self.scales)
        return matrix[:, int(not self.fit.has_intercept) :]

    @property
    def ours(self) -> Floats:
        intercept, coefficients = self.fit.params[0], self.fit.params[1:][self.kept]
        at_centre = intercept + self.centre @ coefficients - self.level
        return np.vstack([*[at_centre] * self.fit.has_intercept, coefficients * self.scales[:, None]])

    @property
    def penalty(self) -> Penalty:
        return self.fit.penalty or Penalty(0.0)

    @property
    def alphas(self) -> Floats:
        return np.array([0.0] * self.fit.has_intercept + [self.penalty.alpha] * len(self.scales))

    @property
    def eta_size(self) -> float:
        """What a difference in scores is judged against. Far from zero they have fewer digits to show."""
        return float(max(self.size, self.rounding * 10**DIGITS_TO_AGREE))


def digits(difference: Floats | float, size: Floats | float) -> int:
    worst = float(np.max(np.abs(difference) / size))
    return (
        int(np.clip(-np.log10(max(worst, 10.0**-MOST_DIGITS)), 0, MOST_DIGITS)) if np.isfinite(worst) else 0
    )
