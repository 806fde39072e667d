"""Logistic regression: minimise mean log loss + α ‖w‖² / 2, by Newton's method with step halving.

X is (n, p) and y holds K classes. The first class in sorted order scores 0, and each other class
has a column of weights. The penalty applies to weights times `scales`, and never to the intercept.
With three or more classes it measures each class's weights from their mean over the classes, so
that renaming a class cannot change the fit.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax

from ..arrays import Floats, Ints, row_blocks, sample_of
from ..notes import InputError
from ..progress import checkpoint
from .factor import Frame, factor_by_qr, factor_from_gram, full_frame
from .linear import NOT_FINITE, LinearFit, as_matrix, require_same_rows, spread
from .separation import Separation, find_separation

MOST_ITERATIONS = 100
MOST_HALVINGS = 30
# Newton's method predicts its own gain in log-likelihood. At this much a row, scores are right to 1e-7.
SMALLEST_GAIN = 1e-15
WARM_START_ROWS = 40_000


@dataclass(frozen=True, eq=False)
class LogisticFit(LinearFit):
    """Standard errors are NaN under a penalty, and for the weights that separation drives to infinity."""

    std_errors: Floats
    intercept_std_error: Floats
    classes: NDArray[Any]
    log_likelihoods: tuple[float, ...]
    converged: bool
    redundant: dict[int, tuple[int, ...]]
    separation: Separation | None

    def scores(self, X: ArrayLike) -> Floats:
        """The log odds of the second class, or a column for each of three or more classes."""
        raw = super().scores(X)
        return raw if raw.ndim == 1 else np.column_stack([np.zeros(len(raw)), raw])

    def predict_proba(self, X: ArrayLike) -> Floats:
        return probabilities(self.scores(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return np.asarray(self.classes[self.predict_proba(X).argmax(axis=1)])


def probabilities(scores: Floats) -> Floats:
    """A column for each class."""
    return np.asarray(
        expit(np.column_stack([-scores, scores])) if scores.ndim == 1 else softmax(scores, axis=1)
    )


@dataclass(frozen=True, eq=False)
class _Point:
    """The objective (summed over rows) and its derivatives at `theta`, a row of coefficients per class."""

    theta: Floats
    log_likelihood: float
    objective: float
    gradient: Floats
    hessian: Floats

    def inverse_hessian(self) -> Floats:
        # Scaled to a unit diagonal, so that the units of the columns do not matter.
        scale = np.sqrt(np.maximum(np.diag(self.hessian), 1e-300))
        outer = np.outer(scale, scale)
        return np.asarray(np.linalg.inv(self.hessian / outer + 1e-14 * np.eye(len(scale))) / outer)

    def newton_step(self) -> Floats:
        return (self.inverse_hessian() @ self.gradient.ravel()).reshape(self.theta.shape)


@dataclass(frozen=True, eq=False)
class _Problem:
    X: Floats
    codes: Ints
    frame: Frame
    penalty: Floats  # the Hessian of the penalty, for one row

    def at(self, theta: Floats) -> _Point:
        others, width = theta.shape
        log_likelihood, gradient = 0.0, np.zeros_like(theta)
        hessian = np.zeros((others, width, others, width))
        for block, A in self.frame.blocks(self.X):
            likelihood, fitted, residuals = _likelihood(theta @ A.T, self.codes[block])
            log_likelihood += likelihood
            gradient += residuals @ A
            _add_curvature(hessian, A, fitted)
        penalty = len(self.X) * self.penalty
        pull = (penalty @ theta.ravel()).reshape(theta.shape)
        objective = float((theta * pull).sum()) / 2 - log_likelihood
        return _Point(
            theta, log_likelihood, objective, gradient - pull, hessian.reshape(penalty.shape) + penalty
        )

    def slope(self, theta: Floats) -> tuple[float, Floats]:
        """The log-likelihood and the gradient alone. It copies nothing, and costs a fifth of `at`."""
        unshift, first = self.frame.unshift(), int(self.frame.intercept)
        constant, weights = self.frame.spread_out(unshift @ theta.T, self.X.shape[1], absent=0.0)
        weights = np.nan_to_num(weights).T
        log_likelihood, sums = 0.0, np.zeros_like(theta)
        for block in row_blocks(*self.X.shape):
            X = self.X[block]
            likelihood, _, residuals = _likelihood(weights @ X.T + constant[:, None], self.codes[block])
            log_likelihood += likelihood
            sums[:, :first] += residuals.sum(axis=1, keepdims=True)
            sums[:, first:] += (residuals @ X)[:, self.frame.kept]
        return log_likelihood, sums @ unshift - len(self.X) * (self.penalty @ theta.ravel()).reshape(
            theta.shape
        )


def _likelihood(scores: Floats, codes: Ints) -> tuple[float, Floats, Floats]:
    """The log-likelihood, the probabilities and the residuals.

    `scores` has a row per class after the first.
    """
    observed = codes == np.arange(1, len(scores) + 1)[:, None]
    top = np.maximum(scores.max(axis=0), 0)  # subtracted, so that exp never overflows
    odds = np.exp(scores - top)
    total = np.exp(-top) + odds.sum(axis=0)
    fitted = odds / total
    return float(((scores * observed).sum(axis=0) - top - np.log(total)).sum()), fitted, observed - fitted


def _add_curvature(hessian: Floats, A: Floats, fitted: Floats) -> None:
    for a, p in enumerate(fitted):
        for b in range(a):
            checkpoint()
            cross = (A * (p * fitted[b])[:, None]).T @ A
            hessian[a, :, b] -= cross
            hessian[b, :, a] -= cross
        weighted = A * np.sqrt(p * (1 - p))[:, None]
        hessian[a, :, a] += weighted.T @ weighted


def fit_logistic(
    X: ArrayLike, y: ArrayLike, alpha: float = 0.0, *, intercept: bool = True, scales: Floats | None = None
) -> LogisticFit:
    """`scales` default to the columns' population SDs."""
    X, y = as_matrix(X), np.asarray(y)
    require_same_rows(X, y)
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        raise InputError(NOT_FINITE)
    classes = np.unique(y)
    if len(classes) < 2 or y.ndim != 1 or not alpha >= 0:
        raise InputError("Logistic regression needs one column y with two or more classes, and alpha ≥ 0.")
    frame, redundant = (full_frame(X, intercept), {}) if alpha else _independent_columns(X, intercept)
    penalty = _penalty(X, frame, len(classes), alpha, scales)
    problem = _Problem(X, np.searchsorted(classes, y), frame, penalty)
    start, approach = _start(problem, len(classes))
    point, history, converged = _newton(problem, start)

    suspect = not alpha and (not converged or _still_moving(problem, point))
    separation = find_separation(X, problem.codes, frame, point.theta) if suspect else None
    # One more step costs no pass over the data, and doubles the number of right digits.
    estimates = frame.unshift() @ (point.theta if suspect else point.theta + point.newton_step()).T
    errors = np.full_like(estimates, np.nan) if alpha else _std_errors(frame, point)
    if separation:
        errors[separation.unbounded] = np.nan
    if len(classes) == 2:
        estimates, errors = estimates[:, 0], errors[:, 0]
    constant, weights = frame.spread_out(estimates, X.shape[1], absent=0.0)
    constant_error, weight_errors = frame.spread_out(errors, X.shape[1], absent=np.nan)
    return LogisticFit(
        weights,
        constant,
        weight_errors,
        constant_error,
        classes,
        (*approach, *history),
        converged,
        redundant,
        separation,
    )


def _independent_columns(X: Floats, intercept: bool) -> tuple[Frame, dict[int, tuple[int, ...]]]:
    """Columns that are independent on a sample are independent on the whole table."""
    frame = full_frame(X, intercept)
    sample = frame.rows(X[sample_of(len(X), 10_000)])
    factor = factor_from_gram(frame, sample.T @ sample) or factor_by_qr(X, intercept)
    return factor.frame, factor.redundant


def _penalty(X: Floats, frame: Frame, classes: int, alpha: float, scales: Floats | None) -> Floats:
    per_column = np.zeros(frame.width)
    if alpha:
        per_column[int(frame.intercept) :] = alpha * (spread(X) if scales is None else scales) ** 2
    between_classes = np.eye(classes - 1) - (1 / classes if classes > 2 else 0)
    return np.kron(between_classes, np.diag(per_column))


def _start(problem: _Problem, classes: int) -> tuple[Floats, list[float]]:
    """Where Newton's method starts, and the log-likelihoods on the way there.

    A long table is first fitted on a sample. The sample's Hessian is then good enough to close in
    on the whole table's fit with cheap steps, which usually leaves one full pass to make.
    """
    zero = np.zeros((classes - 1, problem.frame.width))
    if len(problem.X) < 2 * WARM_START_ROWS:
        return zero, []
    rows = sample_of(len(problem.X), WARM_START_ROWS)
    sample = _Problem(problem.X[rows], problem.codes[rows], problem.frame, problem.penalty)
    point, _, converged = _newton(sample, zero)
    if not converged or _still_moving(sample, point):
        return zero, []
    inverse = point.inverse_hessian() * len(rows) / len(problem.X)
    theta, best, last_gain = point.theta, point.theta, np.inf
    history: list[float] = []
    while last_gain > 100 * SMALLEST_GAIN * len(problem.X):
        log_likelihood, gradient = problem.slope(theta)
        step = inverse @ gradient.ravel()
        gain = float(step @ gradient.ravel())
        if not gain < last_gain / 10:  # the sample misleads, as it does about a rare level
            return best, history[:-1]
        best, theta, last_gain = theta, theta + step.reshape(theta.shape), gain
        history.append(log_likelihood)
    return theta, history


def _newton(problem: _Problem, start: Floats) -> tuple[_Point, tuple[float, ...], bool]:
    point = problem.at(start)
    if not np.isfinite(point.hessian).all():
        raise InputError(NOT_FINITE)
    history = [point.log_likelihood]
    for _ in range(MOST_ITERATIONS):
        step = point.newton_step()
        gain = float((step * point.gradient).sum())
        if gain < SMALLEST_GAIN * len(problem.X):
            return point, tuple(history), True
        better = _halve_until_better(problem, point, step)
        if better is None:
            return point, tuple(history), gain < 1e-6
        point = better
        history.append(point.log_likelihood)
    return point, tuple(history), False


def _halve_until_better(problem: _Problem, point: _Point, step: Floats) -> _Point | None:
    rounding = 1e-13 * abs(point.objective)
    for halvings in range(MOST_HALVINGS):
        trial = problem.at(point.theta + step / 2**halvings)
        if trial.objective <= point.objective + rounding:
            return trial
    return None


def _still_moving(problem: _Problem, point: _Point) -> bool:
    """Under separation the likelihood levels off while some rows' scores run away."""
    step = problem.frame.unshift() @ point.newton_step().T
    constant, weights = problem.frame.spread_out(step, problem.X.shape[1], absent=0.0)
    return bool(np.abs(LinearFit(weights, constant).scores(problem.X)).max() > 1e-3)


def _std_errors(frame: Frame, point: _Point) -> Floats:
    unshift = np.kron(np.eye(len(point.theta)), frame.unshift())
    variances = ((unshift @ point.inverse_hessian()) * unshift).sum(axis=1)
    return np.sqrt(np.where(variances > 0, variances, np.nan)).reshape(point.theta.shape).T
