"""Ridge, lasso and elastic net: minimise RSS / 2n + α (ρ ‖w‖₁ + (1 − ρ) ‖w‖² / 2).

X is (n, p) and y is (n,). ρ = 0 is ridge and ρ = 1 the lasso. The penalty applies to weights times
`scales`, and never to the intercept. Everything works from the moments of [X / scales, y].
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints
from ..progress import checkpoint
from .linear import LinearFit, centres, spread
from .moments import fold_moments, whole_moments

PATH_LENGTH = 40
SWEEPS_PER_ROUND = 20
# The optimality conditions hold to this share of the largest slope: exactly for a fit, and well
# enough to rank penalties for a path.
FIT_TOLERANCE, FIT_ROUNDS = 1e-11, 2000
PATH_TOLERANCE, PATH_ROUNDS = 1e-5, 25


@dataclass(frozen=True, eq=False)
class PenalisedFit(LinearFit):
    alpha: float
    l1_ratio: float
    converged: bool

    def predict(self, X: ArrayLike) -> Floats:
        return self.scores(X)


@dataclass(frozen=True, eq=False)
class PenaltyPath:
    """From the strongest penalty down: the scaled weights, and each fold's held-out MSE."""

    alphas: Floats
    weights: Floats
    errors: Floats

    @property
    def best(self) -> float:
        return float(self.alphas[self.errors.mean(axis=0).argmin()])


def fit_penalised(
    X: Floats, y: Floats, alpha: float, l1_ratio: float, intercept: bool = True, scales: Floats | None = None
) -> PenalisedFit:
    scales = spread(X) if scales is None else scales
    moments = whole_moments(_scaled(X, y, intercept, scales), intercept).fitting[0]
    converged = True
    if l1_ratio == 0:
        w = ridge_path(moments, np.array([alpha]))[0]
    else:
        # Coming down from a stronger penalty is quicker than starting cold at a weak one.
        stronger = [step for step in penalty_grid(moments, l1_ratio)[::4] if step > alpha]
        w = weight_path(moments, np.array([*stronger, alpha]), l1_ratio)[-1]
        converged = _descend(moments, alpha, l1_ratio, w, FIT_TOLERANCE, FIT_ROUNDS)
    weights = w / scales
    constant = (y.mean() - X.mean(axis=0) @ weights) * intercept
    return PenalisedFit(weights, constant, alpha, l1_ratio, converged)


def penalty_path(
    X: Floats, y: Floats, l1_ratio: float, folds: Sequence[tuple[Ints, Ints]], intercept: bool, scales: Floats
) -> PenaltyPath:
    Z = _scaled(X, y, intercept, scales)
    whole, split = whole_moments(Z, intercept).fitting[0], fold_moments(Z, folds, intercept)
    alphas = penalty_grid(whole, l1_ratio)
    errors = []
    for fitting, held in zip(split.fitting, split.held, strict=True):
        residual = np.column_stack([-weight_path(fitting, alphas, l1_ratio), np.ones(len(alphas))])
        errors.append(((residual @ held) * residual).sum(axis=1))
    return PenaltyPath(alphas, weight_path(whole, alphas, l1_ratio), np.array(errors))


def penalty_grid(moments: Floats, l1_ratio: float) -> Floats:
    """With an L1 part, it starts where the first weight leaves zero."""
    if l1_ratio == 0:
        return np.geomspace(100, 1e-6, PATH_LENGTH)
    strongest = max(np.abs(moments[:-1, -1]).max(), 1e-300) / l1_ratio
    # An L2 part does not scale with y, so it must be let down further before it stops mattering.
    weakest = strongest * 1e-4 if l1_ratio == 1 else min(strongest * 1e-4, 1e-4)
    return np.asarray(np.geomspace(strongest, weakest, PATH_LENGTH))


def weight_path(moments: Floats, alphas: Floats, l1_ratio: float) -> Floats:
    if l1_ratio == 0:
        return ridge_path(moments, alphas)
    w, path = np.zeros(len(moments) - 1), []
    for alpha in alphas:
        _descend(moments, alpha, l1_ratio, w, PATH_TOLERANCE, PATH_ROUNDS)
        path.append(w.copy())
    return np.array(path)


def ridge_path(moments: Floats, alphas: Floats) -> Floats:
    """One eigendecomposition serves every penalty."""
    checkpoint()
    values, vectors = np.linalg.eigh(moments[:-1, :-1])
    along = vectors.T @ moments[:-1, -1]
    curvature = np.maximum(values + alphas[:, None], max(1e-15 * values[-1], 1e-300))
    return np.asarray((along / curvature) @ vectors.T)


def _scaled(X: Floats, y: Floats, intercept: bool, scales: Floats) -> Floats:
    Z = np.column_stack([X, y])
    Z -= centres(Z) * intercept
    Z[:, :-1] /= scales
    return Z


def _descend(
    moments: Floats, alpha: float, l1_ratio: float, w: Floats, tolerance: float, rounds: int
) -> bool:
    """Improves `w` in place until it is optimal, and says whether it got there."""
    from .loops import coordinate_descent

    gram, cross = np.ascontiguousarray(moments[:-1, :-1]), moments[:-1, -1]
    l1, l2 = float(alpha * l1_ratio), float(alpha * (1 - l1_ratio))
    for _ in range(rounds):
        checkpoint()
        coordinate_descent(gram, cross - gram @ w, l1, l2, w, SWEEPS_PER_ROUND)
        slope = cross - gram @ w - l2 * w
        violation = np.where(w == 0, np.abs(slope) - l1, np.abs(slope - l1 * np.sign(w)))
        if violation.max() <= tolerance * np.abs(cross).max():
            return True
        _newton_on_active(gram, slope - l1 * np.sign(w), l2, w)
    return False


def _newton_on_active(gram: Floats, slope: Floats, l2: float, w: Floats) -> None:
    """While no weight changes sign the objective is quadratic: go to its minimum, or to the first zero.

    Coordinate descent alone crawls when columns are correlated.
    """
    active = np.flatnonzero(w)
    curvature = gram[np.ix_(active, active)] + (l2 + 1e-12) * np.eye(len(active))
    step = np.linalg.solve(curvature, slope[active])
    crossing = step * w[active] < 0
    w[active] += step * np.min(-w[active][crossing] / step[crossing], initial=1.0)
