"""Newton's method for many sparse terms under given penalties, and with some curves forced to rise or fall.

With three or more classes each has weights of its own under the same penalties, so no class is special.
Their curvatures are kept apart, and conjugate gradients make up for that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve, lapack

from ...arrays import Bools, Floats
from ...notes import InputError
from ...progress import checkpoint
from ..rows import Rows
from .losses import huber_loss, log_loss
from .moments import spread_of
from .prior import Prior
from .sparse_design import SparseDesign

BEND = 2.0  # in RMSEs. A larger miss pulls no harder.
MOST_STEPS, MOST_CONJUGATE_STEPS = 200, 50


@dataclass(frozen=True, eq=False)
class _Slopes:
    """Both arrays are (rows, scores), and hold the rows' weights. `chances` tie several scores together."""

    loss: float
    residuals: Floats
    curvature: Floats
    chances: Floats | None = None


class SparseNewton:
    """The weights on their way to the minimum. `theta` is (columns of A, scores)."""

    def __init__(self, rows: Rows, unit_scale: Bools, classes: int, prior: Prior) -> None:
        self.design, self.groups, self.classes, self.count = (
            SparseDesign.of(rows, unit_scale),
            prior.groups,
            classes,
            rows.count,
        )
        self.weights = np.ones(len(rows)) if (given := rows.without_X().whole().weights) is None else given
        self.level, self.unit = (0.0, 1.0) if classes else _level_and_unit(rows)
        self.y, self.bend = (rows.y - self.level) / self.unit, np.inf
        self.rising = np.c_[prior.rising / self.design.scales, np.zeros(len(prior.rising))]
        width, n_etas = rows.width + 1, classes if classes > 2 else 1
        self.theta: Floats = np.zeros((width, n_etas))
        self.held: Floats = np.zeros((width, n_etas))
        self.strengths = np.array(
            [group.strength or self.weights.sum() / self.count for group in self.groups]
        )
        self.grams = np.zeros((n_etas, width, width))
        self.gram_weights: Floats = np.zeros((len(rows), n_etas))
        if classes:
            odds = np.log(np.bincount(self.y.astype(int), self.weights))
            self.theta[-1] = odds if classes > 2 else odds[1] - odds[0]
        self.slopes = self._slopes(self.theta)

    def _slopes(self, theta: Floats) -> _Slopes:
        eta, weights = (self.design.A @ theta).T, self.weights
        if self.classes <= 2:
            found = (log_loss if self.classes else partial(huber_loss, self.bend))(eta, self.y)
            residuals, curvature, chances = found.residuals, found.curvature(0, 0)[None], None
        else:
            found = log_loss(eta[1:] - eta[0], self.y)
            residuals = np.vstack([-found.residuals.sum(axis=0), found.residuals])
            chances = (self.y == np.arange(self.classes)[:, None]) - residuals
            curvature, chances = np.abs(chances * (1 - chances)), chances.T
        loss = -float((weights * found.log_likelihood).sum())  # a dot product would wake the BLAS threads
        return _Slopes(loss, (weights * residuals).T, (weights * curvature).T, chances)

    def penalty(self) -> sparse.csr_array:
        blocks = [
            strength * group.matrix for strength, group in zip(self.strengths, self.groups, strict=True)
        ]
        return sparse.block_diag([*map(sparse.csr_array, blocks), sparse.csr_array((1, 1))], format="csr")

    def refresh(self) -> None:
        """Update the Gram matrices, visiting only the rows whose curvature has changed."""
        for gram, change in zip(self.grams, (self.slopes.curvature - self.gram_weights).T, strict=True):
            self.design.add_gram(np.ascontiguousarray(change), gram)
        self.gram_weights = self.slopes.curvature

    def factors(self, penalty: sparse.csr_array) -> list[Floats]:
        """Cholesky's lower factor of each score's curvature."""
        found, entries = [], penalty.tocoo()
        for gram in self.grams:
            checkpoint()
            hessian = gram.T.copy(order="F")
            hessian[entries.coords] += entries.data
            np.einsum("ii->i", hessian)[...] *= 1 + 1e-12
            factor, failed = lapack.dpotrf(hessian, lower=True, overwrite_a=True)
            if failed:
                raise InputError(
                    "The curves cannot be fitted, because some terms say almost exactly the same."
                )
            found.append(factor)
        return found

    def step(self, penalty: sparse.csr_array, factors: list[Floats], precision: float) -> Floats:
        """Newton's step. `factors` may be of an earlier curvature."""

        def solve(vector: Floats) -> Floats:
            return np.column_stack(
                [
                    cho_solve((factor, True), side, check_finite=False)
                    for factor, side in zip(factors, vector.T, strict=True)
                ]
            )

        def curved(vector: Floats) -> Floats:
            checkpoint()
            change, chances = self.design.A @ vector, self.slopes.chances
            if chances is None:
                return np.asarray(self.design.A.T @ (self.slopes.curvature * change) + penalty @ vector)
            change = (
                self.weights[:, None] * chances * (change - (chances * change).sum(axis=1, keepdims=True))
            )
            return np.asarray(self.design.A.T @ change + penalty @ vector)

        gradient = self.design.A.T @ self.slopes.residuals - penalty @ self.theta
        if not len(self.rising):
            return _conjugate_gradients(curved, solve, gradient, precision)
        towards = cho_solve((factors[0], True), self.rising.T, check_finite=False)
        pushes = _pushes(self.rising @ towards, self.rising @ (self.theta + solve(gradient))[:, 0])
        self.held = self.rising.T @ pushes[:, None]
        return solve(gradient + self.held)

    def take(self, step: Floats, penalty: sparse.csr_array) -> float:
        """Take as much of the step as lowers the objective, and return the size of the whole step."""

        def objective(slopes: _Slopes, theta: Floats) -> float:
            return slopes.loss + float((theta * (penalty @ theta)).sum()) / 2

        now = objective(self.slopes, self.theta)
        for halvings in range(30):
            trial = self.theta + step / 2**halvings
            if objective(slopes := self._slopes(trial), trial) <= now * (1 + 1e-12):
                self.theta, self.slopes = trial, slopes
                break
        return float(np.abs(step - step.mean(axis=1, keepdims=True) * (self.classes > 2)).max())

    def set_bend(self) -> None:
        if not self.classes:
            residuals = self.y - (self.design.A @ self.theta)[:, 0]
            self.bend = max(BEND * float(np.sqrt(np.average(residuals**2, weights=self.weights))), 1e-6)
            self.slopes = self._slopes(self.theta)

    def settle(self, tolerance: float) -> tuple[list[Floats], bool]:
        """The curvature is worked out anew only while the weights still move far."""
        penalty, moved = self.penalty(), np.inf
        for done in range(MOST_STEPS):
            if moved > (1 if self.classes > 2 else 0.1) or done % 20 == 0:
                self.refresh()
                factors = self.factors(penalty)
            if (moved := self.take(self.step(penalty, factors, 0.01), penalty)) < tolerance:
                return factors, True
        return factors, moved < 1e-7


def _level_and_unit(rows: Rows) -> tuple[float, float]:
    spread = spread_of(rows.without_X(), lambda block: block.y)
    return float(spread.mean), float(spread.scale)


def _conjugate_gradients(
    curved: Callable[[Floats], Floats], solve: Callable[[Floats], Floats], gradient: Floats, precision: float
) -> Floats:
    step, left = np.zeros_like(gradient), gradient
    direction = solve(left)
    size = first = np.vdot(left, direction)
    for _ in range(MOST_CONJUGATE_STEPS):
        bent = curved(direction)
        if not (stiffness := np.vdot(direction, bent)) > 0:
            break
        step, left = step + size / stiffness * direction, left - size / stiffness * bent
        last, size = size, np.vdot(left, solved := solve(left))
        if size <= precision**2 * first:
            break
        direction = solved + size / last * direction
    return step


def _pushes(give: Floats, slack: Floats) -> Floats:
    """The least pushes, none negative, that leave `slack` + `give` · pushes at 0 or above."""
    from scipy.optimize import nnls

    root = np.linalg.cholesky(give + 1e-13 * np.diag(np.diag(give)))
    return np.asarray(nnls(root.T, -np.linalg.solve(root, slack), maxiter=100 * len(slack))[0])
