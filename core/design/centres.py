"""Where the location effect's bumps sit: the centres that k-means finds."""

import numpy as np

from ..arrays import Floats, Ints, row_blocks

ROUNDS = 20
# On a grid this fine, every sum of products below is a whole number under 2⁵³, and so is exact in any order.
GRID = 2**23


def exact_centres(points: Floats, how_many: int) -> Floats:
    """Lloyd's rounds, in whole numbers.

    On a map many points are equally far from two centres. In floating point, the processor's rounding
    would decide those ties, and k-means turns a small difference into a large one.
    """
    corner, step = points.min(axis=0), float(np.ptp(points, axis=0).max()) / GRID
    grid = np.round((points - corner) / step)
    evenly = np.full(len(grid), 1 / len(grid))
    centres = grid[np.random.RandomState(0).choice(len(grid), how_many, replace=False, p=evenly)]
    for _ in range(ROUNDS):
        moved = _means(grid, _nearest(grid, centres), centres)
        if (moved == centres).all():
            break
        centres = moved
    return np.asarray(corner + centres * step)


def _nearest(grid: Floats, centres: Floats) -> Ints:
    """Of equally near centres, the first."""
    ones, sizes = np.column_stack([grid, np.ones(len(grid))]), (centres**2).sum(axis=1)
    by_centre = np.vstack([-2 * centres.T, sizes])
    return np.concatenate(
        [(ones[rows] @ by_centre).argmin(axis=1) for rows in row_blocks(len(grid), len(centres))]
    )


def _means(grid: Floats, nearest: Ints, centres: Floats) -> Floats:
    """A centre that has no points moves to the point that is furthest from its own."""
    sizes = np.bincount(nearest, minlength=len(centres))
    sums = np.column_stack([np.bincount(nearest, axis, len(centres)) for axis in grid.T])
    means = np.round(sums / np.maximum(sizes, 1)[:, None])
    if empty := int((sizes == 0).sum()):
        distances = ((grid - centres[nearest]) ** 2).sum(axis=1)
        means[sizes == 0] = grid[np.argsort(-distances, kind="stable")[:empty]]
    return np.asarray(means)
