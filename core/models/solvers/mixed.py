"""A random intercept for each group, by REML.

Given the ratio of the groups' variance to the rows', the fit is generalised least squares, which needs only
the groups' means and the products within them. So the ratio is found with no further pass over the rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Ints
from ...notes import InputError
from ...progress import checkpoint
from ..rows import Block, Rows
from ..rows.group_sums import sums_by_group
from .correction import Start
from .covariance import root_of
from .fit import Fit

MOST_RATIO = 1e12


@dataclass(frozen=True, eq=False)
class _Solution:
    step: Floats
    root: Floats
    rss: float
    group_residuals: Floats
    slope: float  # of −2 × the restricted log-likelihood, by the ratio
    deviance: float  # but for a constant


@dataclass(frozen=True, eq=False)
class _Groups:
    """The last column of `means` and `within` is the target's."""

    sizes: Floats
    means: Floats
    within: Floats
    df: float

    def at(self, ratio: float) -> _Solution:
        checkpoint()
        trust = self.sizes / (1 + ratio * self.sizes)
        products = self.within + (self.means.T * trust) @ self.means
        root = root_of(products[:-1, :-1], inverse=True)
        step = root @ (root.T @ products[:-1, -1])
        mixture = np.r_[-step, 1]
        rss, residuals = max(float(mixture @ products @ mixture), 1e-300), self.means @ mixture
        leverage = ((self.means[:, :-1] @ root) ** 2).sum(axis=1)
        slope = trust.sum() - trust**2 @ (self.df * residuals**2 / rss + leverage)
        deviance = self.df * np.log(rss) + np.log1p(ratio * self.sizes).sum() - 2 * np.linalg.slogdet(root)[1]
        return _Solution(step, root, rss, residuals, float(slope), float(deviance))


def mixed(rows: Rows, intercept: bool) -> Fit:
    start = Start.of(rows, intercept)
    if rows.groups is None or start.fit.residual_df < 2:
        raise InputError("A mixed model needs groups, and more rows than terms.")
    groups = _summed(start.rows, rows.groups, start.fit.residual_df)
    ratio = _likeliest_ratio(groups)
    found = groups.at(ratio)
    sd = float(np.sqrt(found.rss / groups.df))
    statistics = {"group_sd": sd * ratio**0.5, "residual_sd": sd, "intraclass": ratio / (1 + ratio)}
    shrunken = found.group_residuals * ratio * groups.sizes / (1 + ratio * groups.sizes)
    return replace(start.corrected(found.step, found.root, sd, statistics), group_effects=shrunken)


def _summed(rows: Rows, codes: Ints, df: float) -> _Groups:
    present, found = sums_by_group(
        rows, lambda block: block.weighted(np.column_stack([np.ones(len(block.y)), block.X, block.y]))
    )
    sums = np.zeros((present[-1] + 1, found.shape[1]))
    sums[present] = found
    sizes = sums[:, 0]
    means = sums[:, 1:] / np.where(sizes > 0, sizes, 1)[:, None]

    def within(block: Block) -> Floats:
        D = block.weighted(np.column_stack([block.X, block.y]) - means[codes[block.at]], 0.5)
        return np.asarray(D.T @ D)

    return _Groups(sizes, means, rows.reduce(within), df)


def _likeliest_ratio(groups: _Groups) -> float:
    """The likelihood can have more than one peak, so a grid comes first."""
    from scipy.optimize import brentq

    grid = np.r_[0, np.geomspace(1e-4, MOST_RATIO, 33) / groups.sizes.max()]
    # Where the features already tell the groups apart, the slope is 0 but for rounding.
    rising = np.array([groups.at(ratio).slope * (ratio + grid[1]) > -1e-9 for ratio in grid])
    peaks = [0.0] * bool(rising[0]) + [float(grid[-1])] * (not rising[-1])
    for at in np.flatnonzero(~rising[:-1] & rising[1:]):
        low, high = grid[at : at + 2]
        turns = groups.at(high).slope > 0
        peaks.append(
            brentq(lambda ratio: groups.at(ratio).slope, low, high, xtol=1e-14 * high) if turns else high
        )
    return min(peaks, key=lambda ratio: groups.at(ratio).deviance)
