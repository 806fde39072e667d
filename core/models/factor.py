"""The triangular factor R of A = [1, X − shift], with RᵀR = AᵀA, and which columns are redundant.

Least squares, its standard errors and its leverages all come from R. The shift is near the column
means; without it, a timestamp would be all but parallel to the column of ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cholesky, qr, solve_triangular

from ..arrays import Floats, Ints, row_blocks, sample_of
from ..notes import InputError
from ..progress import checkpoint
from .linear import NOT_FINITE

# The Gram matrix loses log10(condition) digits, so this keeps at least ten.
WORST_GRAM_CONDITION = 1e5
# Less than this share of a column being new is rounding: spreadsheets keep 15 digits.
LEAST_NEW_SHARE = 1e-10


@dataclass(frozen=True, eq=False)
class Frame:
    """The shifted coordinates: which columns of X are used, and from what origin."""

    intercept: bool
    kept: Ints
    shift: Floats

    @property
    def width(self) -> int:
        return self.intercept + len(self.kept)

    def rows(self, X: Floats) -> Floats:
        A = np.empty((len(X), self.width), order="F" if X.strides[0] < X.strides[1] else "C")
        A[:, : int(self.intercept)] = 1
        used = X if len(self.kept) == X.shape[1] else X[:, self.kept]
        np.subtract(used, self.shift, out=A[:, int(self.intercept) :])
        return A

    def blocks(self, X: Floats) -> Iterator[tuple[slice, Floats]]:
        return ((block, self.rows(X[block])) for block in row_blocks(*X.shape))

    def unshift(self) -> Floats:
        """The matrix that takes coefficients of A to coefficients of [1, X]."""
        matrix = np.eye(self.width)
        if self.intercept:
            matrix[0, 1:] = -self.shift
        return matrix

    def spread_out(self, values: Floats, columns: int, absent: float) -> tuple[Floats, Floats]:
        """Splits a value per column of A into (intercept, weights), with NaN for redundant columns."""
        weights = np.full((columns, *values.shape[1:]), np.nan)
        weights[self.kept] = values[int(self.intercept) :]
        return values[0] if self.intercept else np.full(values.shape[1:], absent)[()], weights


@dataclass(frozen=True, eq=False)
class Factor:
    """`redundant` maps each column that gave way to the earlier ones that it is made of."""

    frame: Frame
    R: Floats
    redundant: dict[int, tuple[int, ...]]

    def whiten(self, X: Floats) -> Floats:
        """A R⁻¹. For the training rows this is the orthonormal Q."""
        return np.asarray(solve_triangular(self.R, self.frame.rows(X).T, trans="T").T)

    def leverage(self, X: Floats) -> Floats:
        return np.concatenate([(self.whiten(X[block]) ** 2).sum(axis=1) for block in row_blocks(*X.shape)])

    def root(self) -> Floats:
        """T, with T Tᵀ the inverse of [1, X]ᵀ[1, X]."""
        return np.asarray(self.frame.unshift() @ solve_triangular(self.R, np.eye(len(self.R))))

    def solve(self, gradient: Floats) -> Floats:
        """(AᵀA)⁻¹ gradient."""
        return np.asarray(solve_triangular(self.R, solve_triangular(self.R, gradient, trans="T")))


def full_frame(X: Floats, intercept: bool) -> Frame:
    """Without an intercept the origin is part of the model, so nothing is shifted."""
    shift = X[sample_of(len(X), 1000)].mean(axis=0) if intercept else np.zeros(X.shape[1])
    return Frame(intercept, np.arange(X.shape[1]), shift)


def factor_from_gram(frame: Frame, gram: Floats) -> Factor | None:
    """Cholesky's factor, or None where the columns are too close to parallel for it."""
    lengths = np.sqrt(np.diag(gram))
    if not (np.isfinite(gram).all() and lengths.min() > 1e-100):
        return None
    eigenvalues = np.linalg.eigvalsh(gram / np.outer(lengths, lengths))
    if eigenvalues[0] * WORST_GRAM_CONDITION < eigenvalues[-1]:
        return None
    try:
        return Factor(frame, cholesky(gram), {})
    except LinAlgError:
        return None


def factor_by_qr(X: Floats, intercept: bool) -> Factor:
    """Householder QR, a block of rows at a time, so that Q is never stored."""
    frame = full_frame(X, intercept)
    R: Floats = np.zeros((frame.width, frame.width))
    for _, A in frame.blocks(X):
        if not np.isfinite(A).all():
            raise InputError(NOT_FINITE)
        R = _triangle(np.vstack([R, A]))
    return _without_redundant(frame, R, len(X))


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(qr(matrix, mode="r", check_finite=False)[0][: matrix.shape[1]])


def _without_redundant(frame: Frame, R: Floats, rows: int) -> Factor:
    """Goes from left to right, so that of two columns that say the same, the later gives way."""
    first = int(frame.intercept)
    lengths = np.linalg.norm(R, axis=0)
    # What storing a column in float64 can have changed it by, which grows with its distance from 0.
    rounding = np.finfo(float).eps * np.hypot(lengths, np.r_[[0.0] * first, frame.shift] * np.sqrt(rows))
    kept, redundant = list(range(frame.width)), {}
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
    return Factor(Frame(frame.intercept, columns, frame.shift[columns]), R, redundant)
