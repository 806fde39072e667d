"""Ridge, lasso and elastic net: minimise RSS / 2n + α (ρ ‖w‖₁ + (1 − ρ) ‖w‖² / 2).

ρ = 0 is ridge and ρ = 1 the lasso. The penalty applies to weights times `scales`, and never to the
intercept. Everything works from the moments of [X / scales, y].
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...arrays import Floats
from ...progress import checkpoint
from ..links import Identity
from ..rows import Folds, Rows
from .fit import Fit, Penalty, PenaltyPath
from .losses import squared_loss
from .moments import Moments, fold_moments, moments_of

PATH_LENGTH = 40
# Compiling the sweeps takes over a second, so those over few terms are plain Python. Rough ones are enough
# to rank penalties. A fit takes them all, which leaves the weight of two equal terms with the first.
FEW_TERMS, ROUGH_SWEEPS, SWEEPS = 50, 2, 20
# The optimality conditions hold to this share of the largest slope: exactly for a fit, and well
# enough to rank penalties for a path.
FIT_TOLERANCE, FIT_ROUNDS = 1e-11, 2000
PATH_TOLERANCE, PATH_ROUNDS = 1e-5, 25


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The mean squared error as a function of the weights: wᵀ G w − 2 wᵀ c + (level − wᵀ mean)².

    The last term is the miss at the means, which an intercept takes away. Folded into G, a column far
    from zero would drown all the others. `cross` and `level` have a column for each target.
    """

    gram: Floats
    cross: Floats
    mean: Floats
    level: Floats

    @classmethod
    def of(cls, moments: Moments, intercept: bool, targets: int = 1) -> "Quadratic":
        mean, products = moments.mean * (not intercept), moments.covariance
        return cls(
            products[:-targets, :-targets], products[:-targets, -targets:], mean[:-targets], mean[-targets:]
        )

    def slope(self, w: Floats) -> Floats:
        """Xᵀ(y − X w) / n, for one target."""
        return np.asarray(self.cross[:, 0] - self.gram @ w + self.mean * (self.level[0] - self.mean @ w))


def ridge_path(error: Quadratic, alphas: Floats) -> Floats:
    """(penalties, columns, targets). One eigendecomposition serves every penalty."""
    checkpoint()
    values, vectors = np.linalg.eigh(error.gram)
    curvature = np.maximum(values + alphas[:, None], max(1e-15 * values[-1], 1e-300))[:, :, None]
    centred = vectors @ (vectors.T @ error.cross / curvature)
    if not error.mean.any():
        return np.asarray(centred)
    # Sherman and Morrison's formula adds the miss at the means. A second round mends its own rounding.
    towards = vectors @ ((vectors.T @ error.mean)[:, None] / curvature)
    stiffness = error.mean @ towards
    residual = (error.level - error.mean @ centred) / (1 + stiffness)
    w = centred + towards * residual[:, None]
    return np.asarray(w + towards * ((error.level - error.mean @ w - residual) / (1 + stiffness))[:, None])


def penalised_least_squares(rows: Rows, penalty: Penalty, intercept: bool, scales: Floats) -> Fit:
    return _fit(moments_of(rows), penalty, intercept, scales)


def tuned_least_squares(rows: Rows, l1_ratio: float, folds: Folds, intercept: bool, scales: Floats) -> Fit:
    """Fit with the penalty that has the least cross-validated error."""
    moments = moments_of(rows)
    whole = Quadratic.of(moments.scaled(scales), intercept)
    alphas = penalty_grid(whole, l1_ratio)
    errors = []
    for fitting, held in fold_moments(rows, folds):
        fitting, held = fitting.scaled(scales), held.scaled(scales)
        coefficients = weight_path(Quadratic.of(fitting, intercept), alphas, l1_ratio, is_rough=True)
        errors.append(held.mean_square(np.c_[-coefficients, np.ones(len(alphas))], fitting.mean * intercept))
    path = PenaltyPath(alphas, weight_path(whole, alphas, l1_ratio), np.array(errors))
    return replace(_fit(moments, Penalty(path.best, l1_ratio), intercept, scales), path=path)


def _fit(moments: Moments, penalty: Penalty, intercept: bool, scales: Floats) -> Fit:
    error, l1_ratio = Quadratic.of(moments.scaled(scales), intercept), penalty.l1_ratio
    # Coming down from a stronger penalty is quicker than starting cold at a weak one.
    stronger = [step for step in penalty_grid(error, l1_ratio)[::4] if l1_ratio and step > penalty.alpha]
    w = weight_path(error, np.array([*stronger, penalty.alpha]), l1_ratio)[-1]
    converged = not l1_ratio or _descend(error, penalty, w, FIT_TOLERANCE, FIT_ROUNDS)
    coefficients = w / scales
    return Fit(
        coefficients,
        (moments.mean[-1] - moments.mean[:-1] @ coefficients) * intercept,
        Identity(),
        has_intercept=intercept,
        loss=squared_loss,
        covariance=None,
        converged=converged,
        penalty=penalty,
    )


def penalty_grid(error: Quadratic, l1_ratio: float) -> Floats:
    """With an L1 part, it starts where the first weight leaves zero."""
    if l1_ratio == 0:
        return np.geomspace(100, 1e-6, PATH_LENGTH)
    strongest = max(np.abs(error.slope(np.zeros(len(error.gram)))).max(), 1e-300) / l1_ratio
    # An L2 part does not scale with y, so it must be let down further before it stops mattering.
    weakest = strongest * 1e-4 if l1_ratio == 1 else min(strongest * 1e-4, 1e-4)
    return np.asarray(np.geomspace(strongest, weakest, PATH_LENGTH))


def weight_path(error: Quadratic, alphas: Floats, l1_ratio: float, is_rough: bool = False) -> Floats:
    """(penalties, columns), for one target."""
    if l1_ratio == 0:
        return ridge_path(error, alphas)[:, :, 0]
    w, path = np.zeros(len(error.gram)), []
    for alpha in alphas:
        _descend(error, Penalty(float(alpha), l1_ratio), w, PATH_TOLERANCE, PATH_ROUNDS, is_rough)
        path.append(w.copy())
    return np.array(path)


def _descend(
    error: Quadratic, penalty: Penalty, w: Floats, tolerance: float, rounds: int, is_rough: bool = False
) -> bool:
    """Improves `w` in place until it is optimal, and says whether it got there."""
    sweep = _sweeper(len(w), is_rough)
    gram = np.ascontiguousarray(error.gram + np.outer(error.mean, error.mean))
    l1, l2 = float(penalty.alpha * penalty.l1_ratio), float(penalty.alpha * (1 - penalty.l1_ratio))
    # Each slope is judged on its column's own scale, or a column far from zero would set it for all.
    size = np.maximum(np.abs(error.mean), 1)
    largest = np.abs(error.slope(np.zeros(len(w))) / size).max()
    for _ in range(rounds):
        checkpoint()
        sweep(gram, error.slope(w), l1, l2, w)
        if error.mean.any():  # two such columns are so alike that the slopes alone cannot tell
            _newton_on_active(error, l1, l2, w)
        slope = error.slope(w) - l2 * w
        violation = np.where(w == 0, np.abs(slope) - l1, np.abs(slope - l1 * np.sign(w)))
        rounding = 4 * np.finfo(float).eps * np.abs(error.mean) @ np.abs(w)
        if (violation / size).max() <= tolerance * largest + rounding:
            return True
        _newton_on_active(error, l1, l2, w)
    return False


def _sweeper(terms: int, is_rough: bool) -> Callable[[Floats, Floats, float, float, Floats], None]:
    if terms <= FEW_TERMS:
        return partial(coordinate_descent, ROUGH_SWEEPS if is_rough else SWEEPS)
    from .loops import compiled

    return partial(compiled(coordinate_descent), SWEEPS)


def coordinate_descent(sweeps: int, gram: Floats, slope: Floats, l1: float, l2: float, w: Floats) -> None:
    """Soft-thresholds each weight in turn. `slope` is Xᵀ(y − X w) / n, and is kept up to date."""
    for _ in range(sweeps):
        for j in range(len(w)):
            partial_residual = slope[j] + gram[j, j] * w[j]
            excess = abs(partial_residual) - l1
            new = (excess if partial_residual > 0 else -excess) / (gram[j, j] + l2) if excess > 0 else 0.0
            if new != w[j]:
                slope -= (new - w[j]) * gram[j]
                w[j] = new


def _newton_on_active(error: Quadratic, l1: float, l2: float, w: Floats) -> None:
    """While no weight changes sign the objective is quadratic: go to its minimum, or to the first zero.

    Coordinate descent alone crawls when columns are correlated.
    """
    active = np.flatnonzero(w)
    mean, residual = error.mean[active], error.level[0] - error.mean @ w
    slope = (error.cross[:, 0] - error.gram @ w - l2 * w - l1 * np.sign(w))[active]
    # The miss at the means is one more unknown, so that their products are never formed.
    curvature = error.gram[np.ix_(active, active)] + (l2 + 1e-12) * np.eye(len(active))
    bordered = np.block([[curvature, mean[:, None]], [mean[None], -np.ones((1, 1))]])
    step = np.linalg.solve(bordered, np.r_[slope, residual])[:-1]
    crossing = step * w[active] < 0
    w[active] += step * np.min(-w[active][crossing] / step[crossing], initial=1.0)
