"""Least squares: minimise the weighted sum of (y − offset − intercept − X w)².

Several targets share one factorisation. Long tables whose columns are far from parallel need one pass,
which sums a Gram matrix. All others get a QR factor and are refined in doubled precision, up to the
limit of float64.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import fdtrc

from ..arrays import Floats, as_matrix
from ..notes import InputError
from ..rows import Block, Rows
from .basis import Basis
from .compensated import matrix_times_vector, two_sum
from .covariance import Covariance
from .factor import Factor, factor_by_qr, factor_from_gram
from .fit import NOT_FINITE, Fit
from .links import Identity
from .losses import squared_loss
from .moments import Spread, spread_of

FAST_PATH_ROWS = 1000
MOST_REFINEMENTS = 8

Solution = tuple[Factor, Floats, Floats]  # the factor, a column of coefficients per target, their RSS


@dataclass(frozen=True, eq=False)
class _Targets:
    """What the statistics need to know of y."""

    count: float
    mass: float
    log_precision: float
    spread: Spread


def least_squares(rows: Rows, intercept: bool) -> list[Fit]:
    """A fit for each column of y. A column of X that repeats earlier ones gets a weight of NaN."""
    rows = replace(rows, y=as_matrix(rows.y))
    only_y = rows.without_X()
    with np.errstate(invalid="ignore"):
        targets = _Targets(*only_y.reduce(_sizes), spread_of(only_y, lambda block: block.y_less_offset))
    if not np.isfinite(targets.spread.mean).all():
        raise InputError(NOT_FINITE)
    factor, solved, rss = _by_gram(rows, targets.spread.mean * intercept, intercept) or _by_qr(
        rows, intercept
    )
    basis, root = factor.basis, factor.root()
    df, coefficients = targets.count - basis.width, basis.spread_out(solved, 0.0)
    return [
        Fit(
            coefficients[1:, at],
            coefficients[0, at],
            Identity(),
            has_intercept=intercept,
            loss=squared_loss,
            covariance=Covariance(basis, root, np.sqrt(rss[at] / df if df > 0 else np.nan)),
            residual_df=df,
            statistics=_statistics(targets, at, float(rss[at]), basis),
            redundant=factor.redundant,
        )
        for at in range(len(rss))
    ]


def _sizes(block: Block) -> tuple[float, float, float]:
    if block.precision is None:
        return block.count, block.mass, 0.0
    logs = np.log(block.precision)
    return block.count, block.mass, float(logs.sum() if block.frequency is None else logs @ block.frequency)


def _statistics(targets: _Targets, at: int, rss: float, basis: Basis) -> dict[str, float]:
    n, rank, mean, sd = targets.count, basis.width, targets.spread.mean[at], targets.spread.sd[at]
    df, tested, total = n - rank, rank - basis.intercept, targets.mass * float(sd**2)
    variance = rss / df if df > 0 else np.nan
    null_rss = total + (not basis.intercept) * targets.mass * float(mean**2)
    f = (null_rss - rss) / tested / variance if tested and variance > 0 else np.nan
    deviance = n * (np.log(2 * np.pi * rss / n) + 1) - targets.log_precision if rss > 0 else np.nan
    return {
        "adjusted_r2": 1 - variance * (n - 1) / total if total else np.nan,
        "f": f,
        "f_p_value": float(fdtrc(tested, df, f)),
        "aic": deviance + 2 * rank,
        "bic": deviance + np.log(n) * rank,
        "residual_df": df,
    }


def _by_gram(rows: Rows, level: Floats, intercept: bool) -> Solution | None:
    """The normal equations, or None where they would lose too many digits."""
    if len(rows) < FAST_PATH_ROWS:
        return None
    basis = Basis.over(rows, intercept)

    def products(block: Block) -> tuple[Floats, Floats, Floats]:
        """The ones go with the targets, so that X is shifted in one stretch of memory."""
        D = block.weighted(block.X - basis.shift, 0.5)
        Y = block.weighted(np.vstack([np.ones(len(D)), (block.y_less_offset - level).T]).T, 0.5)
        return D.T @ D, Y.T @ D, Y.T @ Y

    with np.errstate(all="ignore"):
        DD, YD, YY = rows.reduce(products)
    first = int(not intercept)
    gram = np.block([[YY[:1, :1], YD[:1]], [YD[:1].T, DD]])[first:, first:]
    cross, total = np.vstack([YY[:1, 1:], YD[1:].T])[first:], np.diag(YY)[1:]
    factor = factor_from_gram(basis, gram)
    if factor is None:
        return None
    explained = solve_triangular(factor.R, cross, trans="T")
    rss = total - (explained**2).sum(axis=0)
    if (rss < 1e-5 * total).any():
        return None
    coefficients = basis.unshift() @ solve_triangular(factor.R, explained)
    coefficients[0] += level
    return factor, coefficients, rss


def _by_qr(rows: Rows, intercept: bool) -> Solution:
    factor = factor_by_qr(rows, intercept)
    basis = factor.basis
    cross = rows.reduce(lambda block: basis.express(block.X).T @ block.weighted(block.y_less_offset))
    starts = basis.unshift() @ factor.solve(cross)
    solved = [_refine(factor, replace(rows, y=y), b) for y, b in zip(rows.y.T, starts.T, strict=True)]
    return factor, np.column_stack([b for b, _ in solved]), np.array([rss for _, rss in solved])


def _refine(factor: Factor, rows: Rows, b: Floats) -> tuple[Floats, float]:
    """Newton's method on the RSS. R need only be roughly right, because the gradient is exact."""
    unshift = factor.basis.unshift()
    small_blocks = replace(rows, block_cells=min(rows.block_cells, 16_384))
    for _ in range(MOST_REFINEMENTS):
        high, low, rss = small_blocks.reduce(partial(_exact_gradient, factor.basis, b), _added_exactly)
        gradient = unshift.T @ (high + low)
        shifted_step = factor.solve(gradient)
        step = unshift @ shifted_step
        b, rss = b + step, max(rss - float(shifted_step @ gradient), 0.0)
        if (np.abs(step) <= 1e-12 * np.abs(b)).all():
            break
    return b, rss


_Gradient = tuple[Floats, Floats, float]  # its high part, its low part, and the RSS


def _exact_gradient(basis: Basis, b: Floats, block: Block) -> _Gradient:
    """[1, X]ᵀ r and rᵀr for the residual r of b, from the unshifted numbers as they were given."""
    used = block.X[:, basis.kept]
    A = np.column_stack([np.ones(len(used)), used]) if basis.intercept else used
    residual, residual_low = matrix_times_vector(np.column_stack([A, block.y_less_offset]), np.r_[-b, 1.0])
    high, low = matrix_times_vector(A.T, block.weighted(residual))
    return high, low + A.T @ block.weighted(residual_low), float(block.weighted(residual) @ residual)


def _added_exactly(left: _Gradient, right: _Gradient) -> _Gradient:
    high, lost = two_sum(left[0], right[0])
    return high, left[1] + right[1] + lost, left[2] + right[2]
