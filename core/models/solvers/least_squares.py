"""Least squares: minimise the weighted sum of (y − offset − intercept − X w)².

Several targets share one factorisation. Long tables whose columns are far from parallel need one pass,
which sums a Gram matrix. That keeps about ten digits. All others get a QR factor, and are refined in
doubled precision.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import fdtrc

from ...arrays import Floats, as_matrix
from ...notes import InputError
from ..links import Identity
from ..rows import Block, Rows
from ..rows.coded import Coded, gram, sums_over_rows, with_numbers
from .basis import Basis
from .compensated import matrix_times_vector, two_sum
from .covariance import Covariance
from .factor import Factor, factor_by_qr, factor_from_gram
from .fit import NOT_FINITE, Fit
from .losses import squared_loss
from .moments import Spread, spread_of
from .newton import criteria

FAST_PATH_ROWS = 1000
MOST_REFINEMENTS = 8


@dataclass(frozen=True, eq=False)
class _Targets:
    """What the statistics need to know of y."""

    count: float
    mass: float
    log_precision: float
    spread: Spread


# With a column of coefficients for each target, and its RSS.
Solution = tuple[Factor, Floats, Floats, _Targets]


def least_squares(rows: Rows, intercept: bool) -> list[Fit]:
    """A fit for each column of y. A column of X that repeats earlier ones gets a weight of NaN."""
    rows = rows.changed(lambda some: replace(some, y=as_matrix(some.y)))
    factor, solved, rss, targets = _by_gram(rows, intercept) or _by_qr(rows, intercept)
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
        **criteria(-deviance / 2, rank, n),
        "residual_df": df,
    }


def _by_gram(rows: Rows, intercept: bool) -> Solution | None:
    """The normal equations, or None where they would lose too many digits."""
    if len(rows) < FAST_PATH_ROWS:
        return None
    basis = Basis.over(rows, intercept)

    def products(block: Block) -> tuple[Any, ...]:
        """The ones go with the targets, so that X is shifted in one stretch of memory."""
        D = with_numbers(block.design, lambda numbers, at: numbers - basis.shift[at])
        Y = np.vstack([np.ones(len(D)), (block.y_less_offset - level).T])
        weighted = block.weighted(Y.T).T
        return (
            gram(D, block.weights),
            sums_over_rows(weighted, D),
            sums_over_rows(weighted, Y.T),
            _sizes(block),
        )

    with np.errstate(all="ignore"):
        level = rows.without_X().sample(1000).whole().y_less_offset.mean(axis=0) * intercept
        DD, YD, YY, sizes = rows.reduce(products)
    first = int(not intercept)
    factor = factor_from_gram(basis, np.block([[YY[:1, :1], YD[:1]], [YD[:1].T, DD]])[first:, first:])
    if factor is None or not np.isfinite(YY).all():
        return None
    cross, total = np.vstack([YY[:1, 1:], YD[1:].T])[first:], np.diag(YY)[1:]
    explained = solve_triangular(factor.R, cross, trans="T", check_finite=False)
    rss, gap = total - (explained**2).sum(axis=0), YY[0, 1:] / YY[0, 0]
    variance = total / YY[0, 0] - gap**2
    if (np.minimum(rss, variance * YY[0, 0]) <= 1e-5 * total).any():
        return None
    coefficients = basis.unshifted(solve_triangular(factor.R, explained, check_finite=False))
    coefficients[0] += level
    return (
        factor,
        coefficients,
        rss,
        _Targets(sizes[0], sizes[1], sizes[2], Spread(level + gap, np.sqrt(variance))),
    )


def _by_qr(rows: Rows, intercept: bool) -> Solution:
    only_y = rows.without_X()
    with np.errstate(invalid="ignore"):
        targets = _Targets(*only_y.reduce(_sizes), spread_of(only_y, lambda block: block.y_less_offset))
    if not np.isfinite(targets.spread.mean).all():
        raise InputError(NOT_FINITE)
    factor = factor_by_qr(rows, intercept)
    basis = factor.basis
    cross = rows.reduce(lambda block: block.weighted(block.y_less_offset).T @ basis.of(block.design))
    starts = basis.unshifted(factor.solve(cross.T))
    solved = [_refine(factor, rows.changed(partial(_one_target, at)), b) for at, b in enumerate(starts.T)]
    return factor, np.column_stack([b for b, _ in solved]), np.array([rss for _, rss in solved]), targets


def _one_target(at: int, rows: Rows) -> Rows:
    """In smaller blocks, since doubled precision makes many copies."""
    return replace(rows, y=rows.y[:, at], block_cells=rows.block_cells // 8)


def _refine(factor: Factor, rows: Rows, b: Floats) -> tuple[Floats, float]:
    """Newton's method on the RSS. R need only be roughly right, because the gradient is exact."""
    unshift = factor.basis.unshift()
    for _ in range(MOST_REFINEMENTS):
        high, low, rss = rows.reduce(partial(_exact_gradient, factor.basis, b), _added_exactly)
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
    A = replace(basis, shift=np.zeros(len(basis.kept))).of(block.design)
    # Coded dummies need no such care: they are only ever 0 or 1.
    at, numbers, of_levels = (
        (A.at, A.numbers, np.r_[b, 0][A.ones]) if isinstance(A, Coded) else (slice(None), A, ())
    )
    terms = np.column_stack([numbers, *of_levels, block.y_less_offset])
    residual, residual_low = matrix_times_vector(terms, np.r_[-b[at], -np.ones(len(of_levels)), 1.0])
    weighted = block.weighted(residual)
    high, low = weighted @ A, block.weighted(residual_low) @ A
    high[at], lost = matrix_times_vector(numbers.T, weighted)
    low[at] += lost
    return high, low, float(weighted @ residual)


def _added_exactly(left: _Gradient, right: _Gradient) -> _Gradient:
    high, lost = two_sum(left[0], right[0])
    return high, left[1] + right[1] + lost, left[2] + right[2]
