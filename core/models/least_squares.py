"""Least squares: minimise ‖y − intercept − X w‖².

X is (n, p); y is (n,), or (n, k) for k targets at once.

Long tables whose columns are far from parallel need one pass, which sums a Gram matrix. All others
get a QR factor and are refined in doubled precision, up to the limit of float64.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from ..arrays import Floats, row_blocks
from ..notes import InputError
from .compensated import matrix_times_vector, two_sum
from .factor import Factor, factor_by_qr, factor_from_gram, full_frame
from .linear import NOT_FINITE, LinearFit, as_matrix, require_same_rows

FAST_PATH_ROWS = 1000
MOST_REFINEMENTS = 8
# A row this close to leverage 1 fixes its own fitted value, and its residual says nothing.
FULL_LEVERAGE = 1 - 1e-8

Solution = tuple[Factor, Floats, Floats]  # the factor, a column of coefficients per target, their RSS


@dataclass(frozen=True, eq=False)
class LeastSquaresFit(LinearFit):
    std_errors: Floats
    intercept_std_error: Floats
    rss: Floats
    residual_df: int
    factor: Factor

    def predict(self, X: ArrayLike) -> Floats:
        return self.scores(X)


def fit_least_squares(X: ArrayLike, y: ArrayLike, intercept: bool = True) -> LeastSquaresFit:
    """A column that repeats what earlier ones say gets a weight of NaN and takes no degree of freedom."""
    X, y = as_matrix(X), np.asarray(y, dtype=np.float64)
    require_same_rows(X, y)
    if not np.isfinite(y).all():
        raise InputError(NOT_FINITE)
    Y = as_matrix(y)
    factor, coefficients, rss = _by_gram(X, Y, intercept) or _by_qr(X, Y, intercept)

    residual_df = len(X) - factor.frame.width
    variance = rss / residual_df if residual_df > 0 else np.full_like(rss, np.nan)
    errors = np.outer(np.linalg.norm(factor.root(), axis=1), np.sqrt(variance))
    if y.ndim == 1:
        coefficients, errors, rss = coefficients[:, 0], errors[:, 0], rss[0]
    constant, weights = factor.frame.spread_out(coefficients, X.shape[1], absent=0.0)
    constant_error, weight_errors = factor.frame.spread_out(errors, X.shape[1], absent=np.nan)
    return LeastSquaresFit(weights, constant, weight_errors, constant_error, rss, residual_df, factor)


def hc3_errors(fit: LeastSquaresFit, X: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Standard errors of (intercept, weights) that allow each row its own variance.

    They are NaN for a coefficient that rests on a row of leverage 1, whose variance is 0 / 0.
    """
    root, residuals = fit.factor.root(), y - fit.predict(X)
    variances = np.zeros(len(root))
    for block in row_blocks(*X.shape):
        Q = fit.factor.whiten(X[block])
        leverage, pull = (Q**2).sum(axis=1), Q @ root.T
        full = leverage > FULL_LEVERAGE
        variances += (residuals[block][~full] / (1 - leverage[~full])) ** 2 @ pull[~full] ** 2
        variances[(pull[full] ** 2).sum(axis=0) > 1e-12 * (root**2).sum(axis=1)] = np.nan
    return fit.factor.frame.spread_out(np.sqrt(variances), X.shape[1], absent=np.nan)


def _by_gram(X: Floats, Y: Floats, intercept: bool) -> Solution | None:
    """The normal equations, or None where they would lose too many digits."""
    if len(X) < FAST_PATH_ROWS:
        return None
    frame = full_frame(X, intercept)
    level = Y.mean(axis=0) * intercept
    centred = Y - level
    gram, cross = np.zeros((frame.width, frame.width)), np.zeros((frame.width, Y.shape[1]))
    with np.errstate(all="ignore"):
        for block, A in frame.blocks(X):
            gram += A.T @ A
            cross += A.T @ centred[block]
    factor = factor_from_gram(frame, gram)
    if factor is None:
        return None
    explained = solve_triangular(factor.R, cross, trans="T")
    total = np.einsum("ij,ij->j", centred, centred)
    rss = total - (explained**2).sum(axis=0)
    if (rss < 1e-5 * total).any():
        return None
    coefficients = frame.unshift() @ solve_triangular(factor.R, explained)
    coefficients[0] += level
    return factor, coefficients, rss


def _by_qr(X: Floats, Y: Floats, intercept: bool) -> Solution:
    factor = factor_by_qr(X, intercept)
    solved = [_refine(factor, X, y) for y in Y.T]
    return factor, np.column_stack([b for b, _ in solved]), np.array([rss for _, rss in solved])


def _refine(factor: Factor, X: Floats, y: Floats) -> tuple[Floats, float]:
    """Newton's method on the RSS. R need only be roughly right, because the gradient is exact."""
    unshift = factor.frame.unshift()
    b = unshift @ factor.solve(np.sum([A.T @ y[block] for block, A in factor.frame.blocks(X)], axis=0))
    for _ in range(MOST_REFINEMENTS):
        gradient, rss = _exact_gradient(factor, X, y, b)
        gradient = unshift.T @ gradient
        shifted_step = factor.solve(gradient)
        step = unshift @ shifted_step
        b, rss = b + step, max(rss - float(shifted_step @ gradient), 0.0)
        if (np.abs(step) <= 1e-12 * np.abs(b)).all():
            break
    return b, rss


def _exact_gradient(factor: Factor, X: Floats, y: Floats, b: Floats) -> tuple[Floats, float]:
    """[1, X]ᵀ r and rᵀr for the residual r of b, from the unshifted numbers as they were given."""
    frame = factor.frame
    high, low, rss = np.zeros(frame.width), np.zeros(frame.width), 0.0
    for block in row_blocks(len(X), X.shape[1], cells=16_384):
        used = X[block][:, frame.kept]
        A = np.column_stack([np.ones(len(used)), used]) if frame.intercept else used
        residual, residual_low = matrix_times_vector(np.column_stack([A, y[block]]), np.r_[-b, 1.0])
        part, part_low = matrix_times_vector(A.T, residual)
        total, lost = two_sum(high, part)
        high[:] = total
        low += lost + part_low + A.T @ residual_low
        rss += float(residual @ residual)
    return high + low, rss
