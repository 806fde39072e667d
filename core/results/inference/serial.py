"""Standard errors for a series, whose residuals may go together over time.

The residuals are taken as a slowly fading part plus noise, and both are estimated by restricted likelihood.
Newey and West's method fails where a series wanders, since residuals understate how far it does.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.special import chdtrc

from ...arrays import Floats, Ints
from ...data.calendar import Calendar
from ...design.timeline import series_codes, times_of
from ...models.rows import Block
from ...models.solvers.covariance import root_of
from ...models.solvers.fit import Fit
from ..fitted import Fitted
from .sandwich import has_leverage

FEWEST_PERIODS, MOST_CELLS = 20, 2_000_000
PERSISTENCES = (0.2, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995, 0.9995)
NOISES = (0.0, 0.3, 1.0, 3.0, 10.0, 40.0)  # as multiples of the variance of each period's new shock
CHANCE = 0.05


def in_time_order(fitted: Fitted) -> tuple[Ints, Floats]:
    """Order the training rows by series and time.

    Also give the periods between them, endless between series.
    """
    timeline, rows = fitted.spec.timeline, fitted.rows("train")
    assert timeline is not None
    times = times_of(fitted.table, timeline)
    known = np.flatnonzero(~np.isnan(times.days[rows]))
    index = (times.calendar or Calendar("day")).index(times.days[rows[known]])
    series = series_codes(fitted.table, timeline)[rows[known]]
    order = np.lexsort((index, series))
    return known[order], np.where(np.diff(series[order]), np.inf, np.diff(index[order]))


@dataclass(frozen=True, eq=False)
class _Errors:
    """A covariance, up to its scale. The fading part has a tridiagonal inverse, held as its two `bands`."""

    bands: Floats
    noise: float

    @classmethod
    def of(cls, gaps: Floats, persistence: float, noise: float) -> "_Errors":
        rho = persistence ** np.maximum(gaps, 0.5)
        inverse = 1 / (1 - rho**2)
        diagonal = np.r_[1, inverse] + np.r_[inverse - 1, 0]
        return cls(np.array([np.r_[0, -rho * inverse], diagonal]) * (1 - persistence**2), noise)

    def times(self, A: Floats) -> Floats:
        return np.asarray(cho_solve_banded((cholesky_banded(self.bands), False), A) + self.noise * A)

    def fitted_to(self, A: Floats, residuals: Floats) -> tuple[float, float]:
        """Return the restricted deviance and the scale."""
        Z, (above, diagonal) = np.column_stack([A, residuals]), self.bands[:, :, None]
        QZ = diagonal * Z
        QZ[1:] += above[1:] * Z[:-1]
        QZ[:-1] += above[1:] * Z[1:]
        root = cholesky_banded(self.noise * self.bands + [[0], [1]])
        sizes = np.diag(np.linalg.cholesky(Z.T @ cho_solve_banded((root, False), QZ)))
        df = len(Z) - A.shape[1]
        determinant = np.log(root[1]).sum() - np.log(cholesky_banded(self.bands)[1]).sum()
        return float(2 * (determinant + np.log(sizes[:-1]).sum() + df * np.log(sizes[-1]))), float(
            sizes[-1] ** 2 / df
        )


def with_serial_errors(fitted: Fitted) -> Fit | None:
    """Return the fit with such errors, or None if its residuals do not clearly go together."""
    fit, rows = fitted.model.fit, fitted.task().rows
    classical, (order, gaps) = fit.covariance, in_time_order(fitted)
    is_long = len(order) >= FEWEST_PERIODS * (1 + np.isinf(gaps).sum()) and len(order) > 2 * fit.params.size
    is_plain = (
        has_leverage(fit)
        and not (fit.partialled or fit.imputed)
        and rows.frequency is None
        and not fitted.spec.group
        and not fit.separation
    )
    if classical is None or not is_plain or not is_long or len(order) * fit.params.size > MOST_CELLS:
        return None
    block = rows.take(order).whole()
    roots, residuals = _pearson(fit, block)
    A = classical.whiten(block.X) * roots[:, None]
    A = (
        A if fit.loss else np.matmul(*np.linalg.svd(A, full_matrices=False)[::2])
    )  # the nearest with unit columns
    with suppress(np.linalg.LinAlgError):  # the fit is exact
        independent, variance = _Errors.of(gaps, 0, 0).fitted_to(A, residuals)
        tried = [_Errors.of(gaps, *setting) for setting in product(PERSISTENCES, NOISES)]
        (deviance, scale), best = min(
            ((errors.fitted_to(A, residuals), errors) for errors in tried), key=lambda pair: pair[0]
        )
        if chdtrc(1, max(independent - deviance, 0)) < CHANCE and variance > 1e-20 * np.mean(
            (roots * block.y) ** 2
        ):
            scale *= 1 if fit.loss else float(classical.scale) ** 2 / variance
            return replace(
                fit,
                covariance=classical.with_whole_root(classical.root @ root_of(scale * A.T @ best.times(A))),
            )
    return None


def _pearson(fit: Fit, block: Block) -> tuple[Floats, Floats]:
    """Return the root of each row's weight in the fit, and its residual on that scale."""
    precision = np.ones(len(block.y)) if block.precision is None else block.precision
    if fit.loss is None:
        return np.sqrt(precision), np.sqrt(precision) * (block.y - fit.linear_predictor_in(block))
    slopes = fit.slopes(block)
    variance = np.maximum(slopes.curvature(0, 0), 1e-300)
    return np.sqrt(variance * precision), slopes.residuals[0] * np.sqrt(precision / variance)
