"""Sums of squares and products, fold by fold. They hold all that least squares needs of the rows.

After one pass over the data, any subset of columns and any penalty can be fitted and
cross-validated at a cost that does not depend on the number of rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, row_blocks


@dataclass(frozen=True, eq=False)
class Moments:
    """Mean products of the columns of Z, for each fold's fitting rows and its held-out rows.

    Both are (folds, columns, columns). With an intercept, both are taken about the means of the
    fitting rows, so a quadratic form in `held` is a held-out mean squared error.
    """

    fitting: Floats
    held: Floats


def products(Z: Floats) -> Floats:
    """[1, Z]ᵀ[1, Z]."""
    sums = Z.sum(axis=0)
    return np.block([[np.array([[len(Z)]]), sums[None]], [sums[:, None], Z.T @ Z]])


def fold_moments(Z: Floats, folds: Sequence[tuple[Ints, Ints]], intercept: bool = True) -> Moments:
    """Z should be roughly centred and scaled already, or the sums lose digits."""
    total = products(Z)
    fitting, held = [], []
    for fit_rows, held_rows in folds:
        outside = _products_of(Z, held_rows)
        complementary = len(fit_rows) + len(held_rows) == len(Z)
        inside = total - outside if complementary else _products_of(Z, fit_rows)
        means = inside[0, 1:] / inside[0, 0] * intercept
        fitting.append(_about(inside, means))
        held.append(_about(outside, means))
    return Moments(np.array(fitting), np.array(held))


def whole_moments(Z: Floats, intercept: bool = True) -> Moments:
    """One "fold" that is fitted and scored on every row."""
    total = products(Z)
    about = _about(total, total[0, 1:] / len(Z) * intercept)[None]
    return Moments(about, about)


def _products_of(Z: Floats, rows: Ints) -> Floats:
    total = np.zeros((Z.shape[1] + 1, Z.shape[1] + 1))
    for block in row_blocks(len(rows), Z.shape[1]):
        total += products(Z[rows[block]])
    return total


def _about(sums: Floats, means: Floats) -> Floats:
    count, own_means = sums[0, 0], sums[0, 1:] / sums[0, 0]
    offset = own_means - means
    return np.asarray(sums[1:, 1:] / count - np.outer(own_means, own_means) + np.outer(offset, offset))
