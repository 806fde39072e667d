"""The triangular factor R of the basis's columns A, with RᵀR = AᵀA, and which columns are redundant."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cholesky, lapack, qr, qr_delete, solve_triangular

from ...arrays import Floats
from ...notes import InputError
from ...progress import checkpoint
from ..rows import Block, Rows
from ..rows.coded import Coded, gram
from .basis import Basis
from .fit import NOT_FINITE

# The Gram matrix loses log10(condition) digits, so this keeps at least ten.
WORST_GRAM_CONDITION = 1e5
# Less than this share of a column being new is rounding: spreadsheets keep 15 digits.
LEAST_NEW_SHARE = 1e-10


@dataclass(frozen=True, eq=False)
class Factor:
    """`redundant` maps each column that gave way to the earlier ones that it is made of."""

    basis: Basis
    R: Floats
    redundant: dict[int, tuple[int, ...]]

    def root(self) -> Floats:
        """T, with T Tᵀ the inverse of AᵀA."""
        return np.asarray(lapack.dtrtri(self.R)[0])

    def solve(self, gradient: Floats) -> Floats:
        """(AᵀA)⁻¹ gradient."""
        return np.asarray(solve_triangular(self.R, solve_triangular(self.R, gradient, trans="T")))


def independent_columns(rows: Rows, intercept: bool) -> tuple[Basis, dict[int, tuple[int, ...]]]:
    """Columns that are independent on a sample are independent on the whole table."""
    basis, sample = Basis.over(rows, intercept), rows.sample(10_000).whole()
    factor = factor_from_gram(basis, gram(basis.of(sample.design), sample.weights)) or factor_by_qr(
        rows, intercept
    )
    return factor.basis, factor.redundant


def factor_from_gram(basis: Basis, products: Floats) -> Factor | None:
    """Cholesky's factor, or None where the columns are too close to parallel for it."""
    lengths = np.sqrt(np.diag(products))
    if not (np.isfinite(products).all() and lengths.min() > 1e-100):
        return None
    scaled = products / lengths / lengths[:, None]
    try:
        R = cholesky(scaled, check_finite=False)
    except LinAlgError:
        return None
    return Factor(basis, R * lengths, {}) if _condition(scaled, R) <= WORST_GRAM_CONDITION else None


def _condition(matrix: Floats, R: Floats) -> float:
    """By the power method, which is near enough in a few steps, and far quicker than all the eigenvalues."""
    large: Floats = np.cos(np.arange(len(R)) ** 2.0)  # any start without a pattern
    small = large
    for _ in range(8):
        large = matrix @ (large / np.linalg.norm(large))
        small = lapack.dpotrs(R, small / np.linalg.norm(small))[0]
    return float(np.linalg.norm(large) * np.linalg.norm(small))


def factor_by_qr(rows: Rows, intercept: bool) -> Factor:
    """Householder QR, a block of rows at a time, so that Q is never stored."""
    basis, design = Basis.over(rows, intercept), rows.sample(1).whole().design
    if isinstance(coded := basis.of(design), Coded):
        return _without_redundant(basis, *_triangle_of_coded(rows, basis, coded))
    return _without_redundant(basis, *_triangle_over(rows, lambda block: basis.express(block.X)))


def _triangle_over(rows: Rows, columns: Callable[[Block], Floats]) -> tuple[Floats, float]:
    """R of these columns, and the rows' mass."""

    def of_block(block: Block) -> tuple[Floats, float]:
        A = block.weighted(columns(block), 0.5)
        if not np.isfinite(A).all():
            raise InputError(NOT_FINITE)
        return A, block.mass

    def stacked(upper: tuple[Floats, float], lower: tuple[Floats, float]) -> tuple[Floats, float]:
        return _triangle(np.vstack([upper[0], lower[0]])), upper[1] + lower[1]

    found = rows.reduce(of_block, stacked)
    return stacked((np.zeros((found[0].shape[1],) * 2), 0), found)  # there may be fewer rows than columns


def _triangle_of_coded(rows: Rows, basis: Basis, like: Coded) -> tuple[Floats, float]:
    """The dummies' products are counts, which lose no digits. Only the numbers, less all that the dummies
    explain of them, need a QR.
    """
    products = rows.reduce(lambda block: gram(basis.of(block.design), block.weights))
    dummies, numbers = np.r_[like.at[: int(basis.intercept)], like.dummies], like.at[int(basis.intercept) :]
    lengths = np.sqrt(np.maximum(np.diag(products)[dummies], 1e-300))
    # Pivoting finds the rank, as where one category lies within another.
    upper, order, rank, _ = lapack.dpstrf(
        products[np.ix_(dummies, dummies)] / lengths / lengths[:, None], tol=1e-11
    )
    dummies, upper = dummies[order - 1], np.triu(upper[:rank]) * lengths[order - 1]
    explained = solve_triangular(upper[:, :rank], products[np.ix_(dummies[:rank], numbers)], trans="T")
    left_over = np.zeros((basis.width, len(numbers)))
    left_over[numbers], left_over[dummies[:rank]] = (
        np.eye(len(numbers)),
        -solve_triangular(upper[:, :rank], explained),
    )
    lower, mass = _triangle_over(rows, lambda block: basis.of(block.design) @ left_over)
    root = np.zeros((basis.width, basis.width))
    root[:rank, dummies], root[:rank, numbers], root[rank : rank + len(numbers), numbers] = (
        upper,
        explained,
        lower,
    )
    return _triangle(root), mass


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(qr(matrix, mode="r", check_finite=False)[0][: matrix.shape[1]])


def _without_redundant(basis: Basis, R: Floats, mass: float) -> Factor:
    """Goes from left to right, so that of two columns that say the same, the later gives way."""
    first = int(basis.intercept)
    lengths = np.linalg.norm(R, axis=0)
    # What storing a column in float64 can have changed it by, which grows with its distance from 0.
    rounding = np.finfo(float).eps * np.hypot(lengths, np.r_[[0.0] * first, basis.shift] * np.sqrt(mass))
    kept, redundant = list(range(basis.width)), {}
    at = first
    while at < len(kept):
        checkpoint()
        column, earlier = kept[at], np.array(kept[:at], dtype=int)
        if abs(R[at, at]) > lengths[column] / 10 > 1000 * rounding[column]:  # plainly new
            at += 1
            continue
        recipe = np.abs(solve_triangular(R[:at, :at], R[:at, at], check_finite=False))
        noise = LEAST_NEW_SHARE * lengths[column] + rounding[column] + recipe @ rounding[earlier]
        if abs(R[at, at]) > noise:
            at += 1
            continue
        used = earlier[recipe * lengths[earlier] > max(1e-6 * lengths[column], noise)]
        redundant[column - first] = tuple(int(j) - first for j in used if j >= first)
        R = qr_delete(np.eye(len(R)), R, at, which="col", check_finite=False)[1][:-1]
        del kept[at]
    columns = np.array(kept[first:], dtype=int) - first
    if not kept:
        raise InputError("Every column is zero and there is no intercept, so there is nothing to fit.")
    return Factor(Basis(basis.intercept, basis.columns, columns, basis.shift[columns]), R, redundant)
