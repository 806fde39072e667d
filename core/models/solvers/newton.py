"""Maximises any smooth, concave likelihood of linear scores, by Newton's method with step halving.

`theta` has a row of coefficients, in the basis, for each score.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...lazy import lazy
from ...notes import InputError
from ...progress import checkpoint
from ..links import Link
from ..rows import Block, Rows
from ..rows.coded import Coded, Matrix, by_pairs, cross_gram, gram, sums_over_rows
from .basis import Basis
from .covariance import Covariance, root_of
from .factor import factor_from_gram, independent_columns
from .fit import NOT_FINITE, Fit, Penalty, Separation
from .losses import Loss, Slopes
from .moments import spread_of

MOST_ITERATIONS = 100
MOST_HALVINGS = 30
# Newton's method predicts its own gain in log-likelihood. At this much a row, scores are right to 1e-7.
SMALLEST_GAIN = 1e-15
# The curvature is only as right as the scores, and standard errors should have nine digits.
GAIN_FOR_ERRORS = 1e-19
# A gain this small can be lost in the rounding of the objective, though the gradient still shows it.
UNSEEN_GAIN = 1e-9
WARM_START_ROWS = 40_000


@dataclass(frozen=True, eq=False)
class Point:
    """The objective, summed over the rows, and its derivatives at `theta`."""

    theta: Floats
    log_likelihood: float
    objective: float
    gradient: Floats
    hessian: Floats

    @lazy
    def inverse_hessian(self) -> Floats:
        # Scaled to a unit diagonal, so that the units of the columns do not matter.
        scale = np.sqrt(np.maximum(np.diag(self.hessian), 1e-300))
        outer = np.outer(scale, scale)
        return np.asarray(np.linalg.inv(self.hessian / outer + 1e-14 * np.eye(len(scale))) / outer)

    @property
    def step(self) -> Floats:
        return (self.inverse_hessian @ self.gradient.ravel()).reshape(self.theta.shape)

    @property
    def gain(self) -> float:
        return float((self.step * self.gradient).sum())


@dataclass(frozen=True, eq=False)
class Likelihood:
    rows: Rows
    loss: Loss
    basis: Basis
    penalty: Floats  # the Hessian of the penalty, for one row

    @lazy
    def mass(self) -> float:
        return self.rows.without_X().reduce(lambda block: block.mass)

    def at(self, theta: Floats) -> Point:
        def sums(block: Block) -> tuple[float, Floats, Floats]:
            A = self.basis.of(block.design)
            log_likelihood, residuals, slopes = self._slopes(_linear_predictors(theta, A), block)
            return log_likelihood, sums_over_rows(residuals, A), _curvature(A, slopes, block)

        log_likelihood, gradient, hessian = self.rows.reduce(sums)
        penalty_gradient = self._penalty_gradient(theta)
        objective = float((theta * penalty_gradient).sum()) / 2 - log_likelihood
        return Point(
            theta, log_likelihood, objective, gradient - penalty_gradient, hessian + self.mass * self.penalty
        )

    def climb(self, start: Floats) -> "Climb":
        return climb(self.at, start, SMALLEST_GAIN * self.mass)

    def slope(self, theta: Floats) -> tuple[float, Floats]:
        """The log-likelihood and the gradient alone. It copies nothing, and costs a fifth of `at`."""
        basis, coefficients = self.basis, self._unshifted(theta)
        slopes, constant = np.ascontiguousarray(coefficients[1:].T), coefficients[0][:, None]

        def sums(block: Block) -> tuple[float, Floats, Floats]:
            log_likelihood, residuals, _ = self._slopes(
                _linear_predictors(slopes, block.design) + constant, block
            )
            return (
                log_likelihood,
                residuals.sum(axis=1, keepdims=True),
                sums_over_rows(residuals, block.design),
            )

        log_likelihood, by_ones, by_X = self.rows.reduce(sums)
        gradient = np.hstack([*[by_ones] * basis.intercept, by_X[:, basis.kept]])
        return log_likelihood, gradient @ basis.unshift() - self._penalty_gradient(theta)

    def still_moving(self, point: Point) -> bool:
        """Where no maximum exists, the likelihood levels off while some rows' scores run away."""
        step = self._unshifted(point.step)
        coefficients, constant = np.ascontiguousarray(step[1:].T), step[0][:, None]
        return (
            self.rows.reduce(
                lambda block: float(np.abs(_linear_predictors(coefficients, block.design) + constant).max()),
                max,
            )
            > 1e-3
        )

    def _slopes(self, eta: Floats, block: Block) -> tuple[float, Floats, Slopes]:
        slopes = self.loss(eta if block.offset is None else eta + block.offset, block.y)
        return (
            float(block.weighted(slopes.log_likelihood).sum()),
            block.weighted(slopes.residuals.T).T,
            slopes,
        )

    def _unshifted(self, theta: Floats) -> Floats:
        return np.nan_to_num(self.basis.spread_out(self.basis.unshift() @ theta.T, 0.0))

    def _penalty_gradient(self, theta: Floats) -> Floats:
        return self.mass * (self.penalty @ theta.ravel()).reshape(theta.shape)


@dataclass(frozen=True, eq=False)
class Maximum:
    """It is not `settled` if the search stopped short, or the likelihood may have no maximum."""

    likelihood: Likelihood
    point: Point
    history: tuple[float, ...]
    converged: bool
    settled: bool
    redundant: dict[int, tuple[int, ...]]

    def under(self, loss: Loss) -> "Maximum":
        """The maximum of a nearby loss, sought from here."""
        likelihood = replace(self.likelihood, loss=loss)
        point, history, converged = likelihood.climb(self.point.theta)
        return Maximum(likelihood, point, history, converged, self.settled and converged, self.redundant)

    @property
    def _top(self) -> Floats:
        """One more step costs no pass over the data, and doubles the number of right digits."""
        return self.point.theta + self.point.step if self.settled else self.point.theta

    def estimate(self, link: Link, penalty: Penalty | None = None) -> Fit:
        """Without a covariance, which can cost a pass."""
        basis, theta = self.likelihood.basis, self._top
        coefficients = basis.spread_out(basis.unshift() @ (theta[0] if len(theta) == 1 else theta.T), 0.0)
        return Fit(
            coefficients[1:],
            coefficients[0],
            link,
            has_intercept=basis.intercept,
            loss=self.likelihood.loss,
            covariance=None,
            redundant=self.redundant,
            converged=self.converged,
            penalty=penalty,
            log_likelihoods=self.history,
        )

    def as_fit(self, link: Link, penalty: Penalty | None = None, informed_by: Loss | None = None) -> Fit:
        """`informed_by` is another form of the loss, whose curvature gives the covariance."""
        fit = self.estimate(link, penalty)
        if penalty:
            return fit
        likelihood = replace(self.likelihood, loss=informed_by) if informed_by else self.likelihood
        is_short = self.settled and self.point.gain > GAIN_FOR_ERRORS * self.likelihood.mass
        top = likelihood.at(self._top) if informed_by or is_short else self.point
        covariance = Covariance(likelihood.basis, root_of(top.hessian, inverse=True), np.ones(()))
        return replace(fit, loss=likelihood.loss, covariance=covariance)


def maximise(
    rows: Rows,
    loss: Loss,
    intercept: bool,
    n_etas: int = 1,
    penalty: Floats | None = None,
    guess: Callable[[Floats], Floats] | None = None,
) -> Maximum:
    """`penalty` is its Hessian for one row, by the coefficients of [1, X] or X, one score's after another.

    `guess` gives a rough score for each y, where 0 would be a poor start.
    """
    free = penalty is None
    basis, redundant = independent_columns(rows, intercept) if free else (Basis.over(rows, intercept), {})
    size = n_etas * basis.width
    likelihood = Likelihood(rows, loss, basis, np.zeros((size, size)) if penalty is None else penalty)
    start, approach, has_maximum = _start(
        likelihood, _guessed(likelihood, guess) if guess else np.zeros((n_etas, basis.width))
    )
    point, history, converged = likelihood.climb(start)
    settled = not free or (converged and (has_maximum or not likelihood.still_moving(point)))
    return Maximum(likelihood, point, (*approach, *history), converged, settled, redundant)


def _guessed(likelihood: Likelihood, guess: Callable[[Floats], Floats]) -> Floats:
    """A constant score near the log of the mean or, with no intercept, the nearest line."""
    block = likelihood.rows.sample(2000).whole()
    A = likelihood.basis.express(block.X)
    wanted = guess(block.y) - (0 if block.offset is None else block.offset)
    theta = np.zeros(A.shape[1])
    if likelihood.basis.intercept:
        theta[0] = np.logaddexp.reduce(wanted) - np.log(len(wanted))
        return theta[None]
    lengths = np.maximum(np.linalg.norm(A, axis=0), 1e-300)
    return np.asarray(np.linalg.lstsq(A / lengths, wanted)[0] / lengths)[None]


def _linear_predictors(coefficients: Floats, X: Matrix) -> Floats:
    """A row of scores for each row of weights."""
    return (X @ coefficients.T).T if isinstance(X, Coded) else coefficients @ X.T


def _curvature(A: Matrix, slopes: Slopes, block: Block) -> Floats:
    def products(a: int, b: int) -> Floats:
        checkpoint()
        return (gram if a == b else cross_gram)(A, block.weighted(slopes.curvature(a, b)))

    return by_pairs(len(slopes.residuals), products)


def _start(likelihood: Likelihood, zero: Floats) -> tuple[Floats, list[float], bool]:
    """Where Newton's method starts, the log-likelihoods on the way there, and if a maximum surely exists.

    A long table is first fitted on a sample. The sample's Hessian is then good enough to close in
    on the whole table's fit with cheap steps, which usually leaves one full pass to make.
    """
    if len(likelihood.rows) < 2 * WARM_START_ROWS or zero.size * 100 > WARM_START_ROWS:
        return zero, [], False
    sample = replace(likelihood, rows=likelihood.rows.sample(WARM_START_ROWS))
    point, _, converged = sample.climb(zero)
    if not converged or sample.still_moving(point):
        return zero, [], False
    # If a sample pins every coefficient down, so do more rows.
    has_maximum = factor_from_gram(likelihood.basis, point.hessian) is not None
    inverse = point.inverse_hessian * sample.mass / likelihood.mass
    theta, best, last_gain = point.theta, point.theta, np.inf
    history: list[float] = []
    before: Floats | None = None  # the gradient at `best`
    while last_gain > 100 * GAIN_FOR_ERRORS * likelihood.mass:
        log_likelihood, gradient = likelihood.slope(theta)
        if before is not None:
            inverse = _corrected(inverse, (theta - best).ravel(), (before - gradient).ravel())
        step, before = inverse @ gradient.ravel(), gradient
        gain = float(step @ gradient.ravel())
        if not gain < last_gain / 10:  # the sample misleads, as it does about a rare level
            return best, history[:-1], has_maximum
        best, theta, last_gain = theta, theta + step.reshape(theta.shape), gain
        history.append(log_likelihood)
    return theta, history, has_maximum


def _corrected(inverse: Floats, step: Floats, fall: Floats) -> Floats:
    """BFGS: the nearest inverse Hessian that explains how far the gradient fell over the last step."""
    if not (curvature := float(step @ fall)) > 0:
        return inverse
    predicted_step = inverse @ fall
    across = np.outer(predicted_step, step) / curvature
    return np.asarray(
        inverse
        - across
        - across.T
        + (1 + fall @ predicted_step / curvature) * np.outer(step, step) / curvature
    )


# The top, the log-likelihoods on the way, and whether it converged.
Climb = tuple[Point, tuple[float, ...], bool]


def climb(
    at: Callable[[Floats], Point], start: Floats, smallest_gain: float, most: int = MOST_ITERATIONS
) -> Climb:
    point = at(start)
    if not np.isfinite(point.hessian).all():
        raise InputError(NOT_FINITE)
    history, gain = [point.log_likelihood], np.inf
    for _ in range(most):
        last, gain = gain, point.gain
        if gain < smallest_gain or last <= gain < UNSEEN_GAIN:
            return point, tuple(history), True
        better = _halve_until_better(at, point, UNSEEN_GAIN * (gain < UNSEEN_GAIN))
        if better is None:
            return point, tuple(history), gain < 1e-6
        point = better
        history.append(point.log_likelihood)
    return point, tuple(history), False


def _halve_until_better(at: Callable[[Floats], Point], point: Point, slack: float) -> Point | None:
    rounding = 1e-13 * abs(point.objective) + slack
    for halvings in range(MOST_HALVINGS):
        with np.errstate(all="ignore"):  # a step may overshoot to where nothing is finite
            trial = at(point.theta + point.step / 2**halvings)
        if trial.objective <= point.objective + rounding:
            return trial
    return None


def criteria(log_likelihood: float, estimated: int, count: float) -> dict[str, float]:
    return {
        "log_likelihood": log_likelihood,
        "aic": 2 * (estimated - log_likelihood),
        "bic": np.log(count) * estimated - 2 * log_likelihood,
    }


def with_runaways(fit: Fit, step: Floats, basis: Basis, rows: Rows) -> Fit:
    """Marks the coefficients that Newton's `step` still moves, though the likelihood has levelled off."""
    sizes = np.r_[[1.0] * basis.intercept, spread_of(rows).scale[basis.kept]]
    moving = np.abs(basis.unshift() @ step) * sizes > 1e-3
    if fit.covariance is None or not moving.any():
        return fit
    columns = tuple(basis.kept[moving[int(basis.intercept) :]].tolist())
    covariance = replace(fit.covariance, undefined=tuple(np.flatnonzero(moving).tolist()))
    return replace(fit, separation=Separation(False, columns, moving[:, None]), covariance=covariance)
