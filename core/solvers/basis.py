"""The coordinates that solvers work in: A = [1, X − shift], without the redundant columns.

The shift is near the column means. Without it, a timestamp would be all but parallel to the ones.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, StoredFloats, StoredInts
from ..rows import Rows


@dataclass(frozen=True, eq=False)
class Basis:
    intercept: bool
    columns: int  # of X
    kept: StoredInts
    shift: StoredFloats

    @classmethod
    def over(cls, rows: Rows, intercept: bool) -> "Basis":
        """Without an intercept the origin is part of the model, so nothing is shifted."""
        shift = rows.sample(1000).whole().X.mean(axis=0) if intercept else np.zeros(rows.width)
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

    def unshift(self) -> Floats:
        """The matrix that takes coefficients of A to coefficients of the kept columns of [1, X]."""
        matrix = np.eye(self.width)
        if self.intercept:
            matrix[0, 1:] = -self.shift
        return matrix

    def spread_out(self, values: Floats, no_intercept: float) -> Floats:
        """From a row for each column of A to one for each of [1, X], with NaN for the redundant ones."""
        full = np.full((1 + self.columns, *values.shape[1:]), np.nan)
        full[0] = values[0] if self.intercept else no_intercept
        full[1 + self.kept] = values[int(self.intercept) :]
        return full
