"""What every fit has: weights, an intercept, and the score `X @ weights + intercept`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..notes import InputError

NOT_FINITE = "X and y must hold finite numbers: fill or drop the missing values first."


@dataclass(frozen=True, eq=False)
class LinearFit:
    """`weights` is (p,), or (p, k) for k scores. A weight that is not estimable is NaN."""

    weights: Floats
    intercept: Floats

    def scores(self, X: ArrayLike) -> Floats:
        return as_matrix(X) @ np.nan_to_num(self.weights) + self.intercept


def as_matrix(X: ArrayLike) -> Floats:
    matrix = np.asarray(X, dtype=np.float64)
    return matrix[:, None] if matrix.ndim == 1 else matrix


def require_same_rows(X: Floats, y: Floats) -> None:
    if X.ndim != 2 or y.ndim == 0 or len(X) != len(y) or len(X) == 0:
        raise InputError(
            f"X must be a table with a row for each value of y, but the shapes are {X.shape} and {y.shape}."
        )


def spread(X: Floats) -> Floats:
    """Each column's population SD, and 1 for a constant column, which needs no scaling."""
    return np.array([column.std() if np.ptp(column) > 0 else 1.0 for column in X.T])


def centres(X: Floats) -> Floats:
    """Each column's mean, and exactly its value for a constant column, which a sum would leave dust on."""
    return np.asarray(np.where(np.ptp(X, axis=0) > 0, X.mean(axis=0), X[0]))
