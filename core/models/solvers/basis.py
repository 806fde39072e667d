"""The coordinates that solvers work in: A = [1, X − shift], without the redundant columns.

The shift is near the column means. Without it, a timestamp would be all but parallel to the ones.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, StoredFloats, StoredInts
from ..rows import Rows
from ..rows.coded import Coded, Matrix


@dataclass(frozen=True, eq=False)
class Basis:
    intercept: bool
    columns: int  # of X
    kept: StoredInts
    shift: StoredFloats

    @classmethod
    def over(cls, rows: Rows, intercept: bool) -> "Basis":
        """Centre the columns, unless there is no intercept: then the origin is part of the model."""
        shift = np.zeros(rows.width)
        if intercept:
            X = rows.sample(1000).whole().design
            at, numbers = (
                (X.at, X.numbers) if isinstance(X, Coded) else (slice(None), X)
            )  # dummies stay 0 or 1
            shift[at] = numbers.mean(axis=0)
        return cls(intercept, rows.width, np.arange(rows.width), shift)

    @property
    def width(self) -> int:
        return self.intercept + len(self.kept)

    def express(self, X: Floats) -> Floats:
        A = np.empty((len(X), self.width), order="F" if X.strides[0] < X.strides[1] else "C")
        A[:, : int(self.intercept)] = 1
        used = X if len(self.kept) == X.shape[1] else X[:, self.kept]
        np.subtract(used, self.shift, out=A[:, int(self.intercept) :])
        return A

    def of(self, X: Matrix) -> Matrix:
        """As `express`, but coded dummies stay coded."""
        if not isinstance(X, Coded):
            return self.express(X)
        X, first = X if len(self.kept) == X.width else X.columns(self.kept), int(self.intercept)
        numbers = Basis(self.intercept, len(X.at), np.arange(len(X.at)), self.shift[X.at]).express(X.numbers)
        return Coded(numbers, np.r_[np.arange(first), X.at + first], X.ones + first, self.width)

    def unshifted(self, values: Floats) -> Floats:
        """`unshift() @ values`, without the matrix."""
        values = np.array(values)
        if self.intercept:
            values[..., 0, :] -= self.shift @ values[..., 1:, :]
        return values

    def unshift(self) -> Floats:
        """The matrix that takes coefficients of A to coefficients of the kept columns of [1, X]."""
        matrix = np.eye(self.width)
        if self.intercept:
            matrix[0, 1:] = -self.shift
        return matrix

    def spread_out(self, values: Floats, no_intercept: float) -> Floats:
        """Turn a row for each column of A into one for each of [1, X], with NaN for the redundant ones."""
        full = np.full((1 + self.columns, *values.shape[1:]), np.nan)
        full[0] = values[0] if self.intercept else no_intercept
        full[1 + self.kept] = values[int(self.intercept) :]
        return full
