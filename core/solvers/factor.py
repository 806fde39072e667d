"""The triangular factor R of the basis's columns A, with RᵀR = AᵀA, and which columns are redundant."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cholesky, qr, solve_triangular

from ..arrays import Floats
from ..notes import InputError
from ..progress import checkpoint
from ..rows import Block, Rows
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
        return np.asarray(solve_triangular(self.R, np.eye(len(self.R))))

    def solve(self, gradient: Floats) -> Floats:
        """(AᵀA)⁻¹ gradient."""
        return np.asarray(solve_triangular(self.R, solve_triangular(self.R, gradient, trans="T")))


def independent_columns(rows: Rows, intercept: bool) -> tuple[Basis, dict[int, tuple[int, ...]]]:
    """Columns that are independent on a sample are independent on the whole table."""
    basis, sample = Basis.over(rows, intercept), rows.sample(10_000).whole()
    A = sample.weighted(basis.express(sample.X), 0.5)
    factor = factor_from_gram(basis, A.T @ A) or factor_by_qr(rows, intercept)
    return factor.basis, factor.redundant


def factor_from_gram(basis: Basis, gram: Floats) -> Factor | None:
    """Cholesky's factor, or None where the columns are too close to parallel for it."""
    lengths = np.sqrt(np.diag(gram))
    if not (np.isfinite(gram).all() and lengths.min() > 1e-100):
        return None
    eigenvalues = np.linalg.eigvalsh(gram / np.outer(lengths, lengths))
    if eigenvalues[0] * WORST_GRAM_CONDITION < eigenvalues[-1]:
        return None
    try:
        return Factor(basis, cholesky(gram), {})
    except LinAlgError:
        return None


def factor_by_qr(rows: Rows, intercept: bool) -> Factor:
    """Householder QR, a block of rows at a time, so that Q is never stored."""
    basis = Basis.over(rows, intercept)

    def columns(block: Block) -> tuple[Floats, float]:
        A = block.weighted(basis.express(block.X), 0.5)
        if not np.isfinite(A).all():
            raise InputError(NOT_FINITE)
        return A, block.mass

    def stacked(upper: tuple[Floats, float], lower: tuple[Floats, float]) -> tuple[Floats, float]:
        return _triangle(np.vstack([upper[0], lower[0]])), upper[1] + lower[1]

    square = np.zeros((basis.width, basis.width))  # there may be fewer rows than columns
    return _without_redundant(basis, *stacked((square, 0), rows.reduce(columns, stacked)))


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
        recipe = np.abs(solve_triangular(R[:at, :at], R[:at, at], check_finite=False))
        noise = LEAST_NEW_SHARE * lengths[column] + rounding[column] + recipe @ rounding[earlier]
        if abs(R[at, at]) > noise:
            at += 1
            continue
        used = earlier[recipe * lengths[earlier] > max(1e-6 * lengths[column], noise)]
        redundant[column - first] = tuple(int(j) - first for j in used if j >= first)
        R = np.delete(R, at, axis=1)
        R = np.vstack([R[:at], np.hstack([np.zeros((R.shape[1] - at, at)), _triangle(R[at:, at:])])])
        del kept[at]
    columns = np.array(kept[first:], dtype=int) - first
    if not kept:
        raise InputError("Every column is zero and there is no intercept, so there is nothing to fit.")
    return Factor(Basis(basis.intercept, basis.columns, columns, basis.shift[columns]), R, redundant)
