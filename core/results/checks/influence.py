"""How much each training row pulls on the fit, and how much the features repeat one another."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Ints
from ...models.families.errors import is_binomial
from ...models.families.family import Task
from ...models.rows import Block
from ...models.solvers.basis import Basis
from ...models.solvers.covariance import Covariance, root_of
from ...models.solvers.fit import Fit, Penalty
from ...progress import checkpoint
from ..analysis import Analysis
from ..inference.sandwich import FULL_LEVERAGE


@dataclass(frozen=True, eq=False)
class Influence:
    """A value for each training row. Where leverage is 1, the other two are 0 / 0 and so NaN."""

    leverage: Floats
    studentised: Floats
    cooks: Floats
    rank: float


def has_residuals(analysis: Analysis) -> bool:
    return not analysis.classes or has_influence(analysis)


def has_influence(analysis: Analysis) -> bool:
    return analysis.model.fit.is_direct and analysis.train.eta.ndim == 1


def influence(analysis: Analysis) -> Influence:
    """Each is for one of the cases that a row stands for.

    A fit that is not direct has no leverage.
    """
    fit, task = analysis.model.fit, analysis.task()
    if not fit.is_direct:
        errors = analysis.train.weighted_residuals
        return Influence(np.zeros(len(errors)), errors / (errors.std() or np.nan), np.zeros(len(errors)), 0.0)
    whiten = fit.covariance.whiten if fit.covariance else _penalised_whitener(fit, task)

    def of_block(block: Block) -> Floats:
        slopes = fit.slopes(block)
        precision = 1 if block.precision is None else block.precision
        variance = np.maximum(slopes.curvature(0, 0), 1e-300)
        leverage = (whiten(block.X) ** 2).sum(axis=1) * variance * precision
        return np.column_stack([leverage, slopes.residuals[0] * np.sqrt(precision / variance)])

    leverage, residuals = task.rows.gather(of_block).T
    times = np.ones(len(leverage)) if task.rows.frequency is None else task.rows.frequency
    rank = float(times @ leverage)
    if is_binomial(analysis.spec):  # a row's successes and failures are one observation
        row, root = np.unique(analysis.train.origins, return_inverse=True)[1], np.sqrt(leverage)
        leverage = np.bincount(row, leverage)[row]
        residuals = np.bincount(row, residuals * root)[row] / np.sqrt(np.maximum(leverage, 1e-300))
    if not task.classes:  # the noise has a size of its own
        rss, df = float(times @ residuals**2), times.sum() - rank
        size = (
            len(times)
            if fit.link.ratio or fit.link.has_probabilities
            else task.rows.total(lambda block: block.y**2)
        )
        exact = df < 0.5 or rss <= 1e-24 * size
        residuals = np.full(len(times), np.nan) if exact else residuals / np.sqrt(rss / df)
    free = np.where(leverage > FULL_LEVERAGE, np.nan, 1 - leverage)
    studentised = residuals / np.sqrt(free)
    return Influence(np.minimum(leverage, 1), studentised, studentised**2 * leverage / free / rank, rank)


def _penalised_whitener(fit: Fit, task: Task) -> Callable[[Floats], Floats]:
    """Under a penalty, the hat matrix is the ridge one over the weights that are not zero."""
    active, penalty = np.flatnonzero(fit.coefficients), fit.penalty or Penalty(0.0)
    basis = Basis.over(task.rows, fit.has_intercept)
    basis = replace(basis, kept=active, shift=basis.shift[active])
    scales = np.r_[[1.0] * fit.has_intercept, task.scales[active]]

    def curvature(block: Block) -> Floats:
        Z = basis.express(block.X) / scales
        return np.asarray((Z.T * block.weighted(fit.slopes(block).curvature(0, 0))) @ Z)

    ridge = (
        task.rows.total(lambda block: np.ones(len(block.y)))
        * penalty.alpha
        * (1 - penalty.l1_ratio)
        * (np.arange(basis.width) >= fit.has_intercept)
    )
    root = root_of(task.rows.reduce(curvature) + np.diag(ridge), inverse=True)
    return Covariance(basis, root / scales[:, None], np.ones(())).whiten


def variance_inflation(covariance: Floats, group: Ints, others: Ints) -> float:
    """The VIF of a group of standardised columns.

    For d columns it is the d-th root of the generalised VIF.
    """

    def log_determinant(columns: Ints) -> float:
        return float(
            np.linalg.slogdet(covariance[np.ix_(columns, columns)] + 1e-10 * np.eye(len(columns)))[1]
        )

    checkpoint()
    logs = log_determinant(group) + log_determinant(others) - log_determinant(np.r_[group, others])
    inflation = float(np.exp(logs / len(group)))
    return inflation if inflation < 1e8 else np.inf
