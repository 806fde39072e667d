"""A design matrix whose dummies are never written out. Their part of any sum is a sum by level."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Coded:
    """`numbers` are the columns `at`, and all the others are dummies.

    `ones` has a row for each category: the column that is 1 in each row of X, or `width` for none.
    """

    numbers: Floats
    at: Ints
    ones: Ints
    width: int

    __array_ufunc__: ClassVar[None] = None  # so that `array @ coded` comes here

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice | Ints) -> "Coded":
        return replace(self, numbers=self.numbers[rows], ones=self.ones[:, rows])

    def __matmul__(self, weights: Floats) -> Floats:
        padded = np.concatenate([weights, np.zeros_like(weights[:1])])
        return sum((padded.take(codes, axis=0) for codes in self.ones), self.numbers @ weights[self.at])

    def __rmatmul__(self, left: Floats) -> Floats:
        rows = np.atleast_2d(left)
        sums = np.array([self._by_level(row) for row in rows])
        sums[:, self.at] = sums_over_rows(rows, self.numbers)
        return sums.reshape(*left.shape[:-1], self.width)

    @property
    def dummies(self) -> Ints:
        return np.delete(np.arange(self.width), self.at)

    def dense(self) -> Floats:
        X = np.zeros((len(self), self.width + 1), order="F")
        X[:, self.at], X[np.arange(len(self)), self.ones] = self.numbers, 1
        return X[:, :-1]

    def sparse(self) -> sparse.csr_array:
        columns = np.hstack([np.broadcast_to(self.at, self.numbers.shape), self.ones.T])
        values = np.hstack([self.numbers, np.ones(self.ones.T.shape)])
        starts = np.arange(len(self) + 1) * columns.shape[1]
        return sparse.csr_array((values.ravel(), columns.ravel(), starts), (len(self), self.width + 1))[
            :, :-1
        ]

    def columns(self, kept: Ints) -> "Coded":
        moved = np.full(self.width + 1, len(kept))
        moved[kept] = np.arange(len(kept))
        stays = moved[self.at] < len(kept)
        return Coded(self.numbers[:, stays], moved[self.at][stays], moved[self.ones], len(kept))

    def gram(self, weights: Floats | None) -> Floats:
        weighted = self.numbers if weights is None else self.numbers * weights[:, None]
        products = np.zeros((self.width + 1,) * 2)
        for first, second in combinations(self.ones, 2):
            for places in ((first, second), (second, first)):
                np.add.at(products, places, 1.0 if weights is None else weights)
        products = products[:-1, :-1]
        products[np.diag_indices(self.width)] = self._by_level(weights)
        products[self.at] = weighted.T @ self
        products[:, self.at] = products[self.at].T
        return products

    def quadratic_forms(self, matrix: Floats) -> Floats:
        """Each row's x M xᵀ, for a symmetric M."""
        padded = np.pad(matrix, (0, 1))
        by_numbers = padded[:, self.at]
        forms = (self.numbers @ by_numbers[self.at] * self.numbers).sum(axis=1)
        for codes in self.ones:
            forms += 2 * (by_numbers[codes] * self.numbers).sum(axis=1) + padded[codes, self.ones].sum(axis=0)
        return np.asarray(forms)

    def _by_level(self, values: Floats | None) -> Floats:
        return np.asarray(
            sum(np.bincount(codes, values, self.width + 1) for codes in self.ones), dtype=float
        )[:-1]


Matrix = Floats | Coded


def dense(X: Matrix) -> Floats:
    return X.dense() if isinstance(X, Coded) else X


def columns_of(X: Matrix, kept: Ints) -> Matrix:
    return X.columns(kept) if isinstance(X, Coded) else X[:, kept]


def sums_over_rows(left: Floats, X: Matrix) -> Floats:
    """`left @ X`. That operator keeps the GIL if its result is small, however many rows there are."""
    return left @ X if isinstance(X, Coded) else np.asarray(np.dot(left, X))


def gram(X: Matrix, weights: Floats | None = None) -> Floats:
    """Xᵀ diag(weights) X. The weights of a dense matrix must not be negative."""
    if isinstance(X, Coded):
        return X.gram(weights)
    rooted = X if weights is None else X * np.sqrt(weights)[:, None]
    return sums_over_rows(rooted.T, rooted)


def cross_gram(X: Matrix, weights: Floats) -> Floats:
    """As `gram`, for weights of either sign. It is slower."""
    return X.gram(weights) if isinstance(X, Coded) else sums_over_rows(X.T * weights, X)


def with_numbers(X: Any, change: Callable[[Floats, Ints | slice], Floats]) -> Any:
    """Changes the columns that are written out. `change` gets them, and which they are."""
    return replace(X, numbers=change(X.numbers, X.at)) if isinstance(X, Coded) else change(X, slice(None))


def squares(X: Matrix, weights: Floats) -> Floats:
    """The diagonal of `gram`."""
    return np.asarray(weights @ with_numbers(X, lambda numbers, _at: numbers**2))


def by_pairs(n_etas: int, products: Callable[[int, int], Floats]) -> Floats:
    """The symmetric matrix that has a Gram matrix for each pair of scores."""
    lower = {(a, b): products(a, b) for a in range(n_etas) for b in range(a + 1)}
    return np.block([[lower[max(a, b), min(a, b)] for b in range(n_etas)] for a in range(n_etas)])
