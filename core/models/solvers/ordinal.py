"""Proportional odds: P(class ≤ k) = σ(cut k − x·w), by Newton's method.

The coefficients are those of the basis, whose intercept is minus the first cut, and then the later cuts.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from ...arrays import Floats
from ..links import Cumulative, log_sigmoid
from ..rows import Block, Rows
from .basis import Basis
from .covariance import Covariance, root_of
from .factor import independent_columns
from .fit import Fit
from .logistic import class_statistics
from .losses import Slopes
from .newton import SMALLEST_GAIN, Point, climb, with_runaways


def ordinal(rows: Rows, classes: int) -> Fit:
    basis, redundant = independent_columns(rows, intercept=True)
    sizes = rows.without_X().reduce(lambda block: np.bincount(block.y.astype(int), block.weights, classes))
    cuts = logit(np.cumsum(sizes)[:-1] / sizes.sum())
    start = np.r_[-cuts[0], np.zeros(basis.width - 1), cuts[1:] - cuts[0]]
    point, history, converged = climb(partial(_point, rows, basis), start, SMALLEST_GAIN * sizes.sum())

    linear, later_cuts = np.split(point.theta + point.step, [basis.width])
    coefficients = basis.spread_out(basis.unshift() @ linear, 0.0)
    link = Cumulative(tuple(later_cuts.tolist()))
    root = root_of(point.hessian, inverse=True)
    fit = Fit(
        coefficients[1:],
        coefficients[0],
        link,
        has_intercept=True,
        loss=partial(ordinal_loss, link),
        covariance=Covariance(basis, root[: basis.width], np.ones(())).with_whole_root(root),
        redundant=redundant,
        converged=converged,
        log_likelihoods=history,
    )
    fit = replace(fit, statistics=class_statistics(rows, classes, fit))
    return with_runaways(fit, point.step[: basis.width], basis, rows)


def ordinal_loss(link: Cumulative, eta: Floats, y: Floats) -> Slopes:
    """A row's class lies between a lower and an upper edge, which are its cuts less its score."""
    codes = y.astype(int)
    low, high = link.edges[codes] - eta[0], link.edges[codes + 1] - eta[0]
    above, below, narrow = expit(-high), expit(low), 1 / np.expm1(np.minimum(high - low, 700))
    lower, upper = _edges_moved(codes, len(link.cuts))
    return Slopes(
        log_sigmoid(high) + log_sigmoid(-low) + np.log(-np.expm1(low - high)),
        (below - above)[None],
        lambda _a, _b: above * (1 - above) + below * (1 - below),
        upper * (above + narrow) - lower * (below + narrow),
    )


def _edges_moved(codes: np.ndarray, cuts: int) -> tuple[Floats, Floats]:
    """(later cuts, n): is this cut the row's lower edge, and is it the upper?"""
    later = np.arange(1, cuts)[:, None]
    return (codes == later + 1).astype(float), (codes == later).astype(float)


def _point(rows: Rows, basis: Basis, theta: Floats) -> Point:
    coefficients, link = theta[: basis.width], Cumulative(tuple(theta[basis.width :].tolist()))

    def sums(block: Block) -> tuple[float, Floats, Floats]:
        A, codes = basis.express(block.X), block.y.astype(int)
        eta = A @ coefficients
        slopes, (lower, upper) = (
            ordinal_loss(link, eta[None], block.y),
            _edges_moved(codes, len(link.cuts)),
        )
        low, high = link.edges[codes] - eta, link.edges[codes + 1] - eta
        at_low, at_high = (block.weighted(expit(edge) * expit(-edge)) for edge in (low, high))
        narrow = 1 / np.expm1(np.minimum(high - low, 700))
        across = -(lower * at_low + upper * at_high) @ A
        among_cuts = np.diag(lower @ at_low + upper @ at_high)
        among_cuts += ((upper - lower) * block.weighted(narrow * (1 + narrow))) @ (upper - lower).T
        by_cuts = np.zeros(0) if slopes.by_cuts is None else block.weighted(slopes.by_cuts.T).sum(axis=0)
        return (
            float(block.weighted(slopes.log_likelihood).sum()),
            np.r_[block.weighted(slopes.residuals[0]) @ A, by_cuts],
            np.block([[(A.T * (at_low + at_high)) @ A, across.T], [across, among_cuts]]),
        )

    log_likelihood, gradient, hessian = rows.reduce(sums)
    return Point(theta, log_likelihood, -log_likelihood, gradient, hessian)
