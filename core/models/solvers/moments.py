"""Means and covariances of columns, summed over blocks. They hold all that a squared loss needs of the rows.

After one pass over the data, any subset of columns and any penalty can be fitted and
cross-validated at a cost that does not depend on the number of rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, as_matrix
from ..rows import Block, Folds, Rows
from ..rows.coded import Coded, Matrix, gram, squares, sums_over_rows, with_numbers


@dataclass(frozen=True, eq=False)
class Moments:
    """Of the columns of X, then those of y. The mean is kept apart, so a far origin costs no digits."""

    mass: float
    mean: Floats
    covariance: Floats

    def __add__(self, other: "Moments") -> "Moments":
        mass = self.mass + other.mass
        share, gap = other.mass / mass if mass else 0.0, other.mean - self.mean
        between = np.outer(gap, gap) if self.covariance.ndim == 2 else gap**2
        within = (1 - share) * self.covariance + share * other.covariance
        return Moments(mass, self.mean + share * gap, within + share * (1 - share) * between)

    def about(self, origin: Floats) -> Floats:
        """Mean products of the columns less `origin`."""
        return self.covariance + np.outer(self.mean - origin, self.mean - origin)

    def mean_square(self, mixtures: Floats, origin: Floats) -> Floats:
        """Return the mean square of each mixture of the columns less `origin`. The mixtures are rows."""
        within = ((mixtures @ self.covariance) * mixtures).sum(axis=-1)
        return np.asarray(within + (mixtures @ (self.mean - origin)) ** 2)

    def scaled(self, scales: Floats) -> "Moments":
        """Return the moments that X would have if its columns were divided by `scales`."""
        scales = np.r_[scales, np.ones(len(self.mean) - len(scales))]
        return Moments(self.mass, self.mean / scales, self.covariance / scales / scales[:, None])


def moments_of(rows: Rows) -> Moments:
    def columns(block: Block) -> Matrix:
        X, y = block.design, as_matrix(block.y_less_offset)
        if not isinstance(X, Coded):
            return np.hstack([X, y])
        width = X.width + y.shape[1]
        ones = np.where(X.ones < X.width, X.ones, width)
        return Coded(np.hstack([X.numbers, y]), np.r_[X.at, X.width : width], ones, width)

    return _summed(rows, columns, products=True)


def fold_moments(rows: Rows, folds: Folds) -> list[tuple[Moments, Moments]]:
    """Return the moments of each fold's fitting rows and of its held-out rows."""
    pairs = rows.in_folds(folds)
    held = [moments_of(out) for _, out in pairs]
    if sum(len(out) for _, out in pairs) == len(rows) == len(pairs[0][0]) + len(pairs[0][1]):
        others = [held[:at] + held[at + 1 :] for at in range(len(held))]
        return [(sum(rest[1:], rest[0]), fold) for rest, fold in zip(others, held, strict=True)]
    return [(moments_of(fit), fold) for (fit, _), fold in zip(pairs, held, strict=True)]


@dataclass(frozen=True, eq=False)
class Spread:
    """Each column's mean and population SD. Those of a constant column are exactly its value and 0."""

    mean: Floats
    sd: Floats

    @property
    def scale(self) -> Floats:
        """A constant column needs no scaling."""
        return np.where(self.sd > 0, self.sd, 1.0)


def spread_of(rows: Rows, values: Callable[[Block], Matrix] = lambda block: block.design) -> Spread:
    found = _summed(rows, values, products=False)
    return Spread(found.mean, np.sqrt(found.covariance))


def spread(X: Floats) -> Floats:
    return spread_of(Rows.of(X, np.empty(len(X)))).scale


def _summed(rows: Rows, values: Callable[[Block], Matrix], products: bool) -> Moments:
    origin = origin_of(values(rows.sample(101).whole()))
    found = rows.reduce(lambda block: moments_in(block, values(block), origin, products))
    return replace(found, mean=found.mean + origin)


def origin_of(Z: Matrix) -> Floats:
    """A median is one of the values, so a constant column becomes exactly zero."""
    if not isinstance(Z, Coded):
        return np.asarray(np.median(Z, axis=0))
    return np.bincount(Z.at, np.median(Z.numbers, axis=0), Z.width).astype(float)


def moments_in(block: Block, Z: Matrix, origin: Floats, products: bool) -> Moments:
    """Return the moments of the columns Z less `origin`."""
    mass, weights = block.mass or 1.0, np.ones(len(Z)) if block.weights is None else block.weights
    if isinstance(Z, Coded):
        Z = with_numbers(Z, lambda numbers, at: numbers - origin[at])
        mean = weights @ Z / mass
        second = (
            gram(Z, block.weights) / mass - np.outer(mean, mean)
            if products
            else squares(Z, weights) / mass - mean**2
        )
        return Moments(block.mass, mean, second if products else np.maximum(second, 0))
    Z = Z - origin
    mean = sums_over_rows(weights, Z) / mass
    Z -= mean
    W = block.weighted(Z, 0.5)
    return Moments(block.mass, mean, (gram(W) if products else np.einsum("i...,i...->...", W, W)) / mass)
