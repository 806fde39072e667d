"""Quantile regression: minimise the pinball loss, by a primal-dual interior-point method.

This is Portnoy and Koenker's Frisch–Newton method with Mehrotra's correction. Each row has a `rank`
between 0 and 1, which ends at 1 above the line and at 0 below it, and its miss is `above` − `below`.
Where several lines are equally good, it ends in the middle of them.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from ...arrays import Floats, weighted_quantile
from ..rows import Rows
from .correction import Start
from .covariance import root_of
from .fit import Fit

MOST_ITERATIONS = 200
SMALLEST_GAP = 1e-13  # as a share of the least-squares misses


def pinball(residuals: Floats, share: float) -> Floats:
    return np.asarray(np.maximum(share * residuals, (share - 1) * residuals))


@dataclass(frozen=True, eq=False)
class _State:
    """`rest` is 1 − `rank`, kept apart so that it keeps its digits."""

    step: Floats
    rank: Floats
    rest: Floats
    above: Floats
    below: Floats

    def moved(self, by: "_State") -> "_State":
        """Go as far along the step as keeps everything positive."""
        primal = _reach((self.rank, by.rank), (self.rest, by.rest))
        dual = _reach((self.above, by.above), (self.below, by.below))
        return _State(
            self.step + dual * by.step,
            self.rank + primal * by.rank,
            self.rest + primal * by.rest,
            self.above + dual * by.above,
            self.below + dual * by.below,
        )

    def gap(self, weights: Floats | None) -> float:
        """How far the mean loss can still fall."""
        return float(np.average(self.rank * self.below + self.rest * self.above, weights=weights))


def _reach(*pairs: tuple[Floats, Floats]) -> float:
    return 0.9995 / max(0.9995, *(-float((change / value).min()) for value, change in pairs))


def quantile(rows: Rows, intercept: bool, share: float) -> Fit:
    start = Start.of(rows, intercept)
    y, weights = start.rows.y, rows.without_X().whole().weights
    size = float(np.average(np.abs(y), weights=weights))
    ranks, lift = np.full(len(y), 1 - share), size / 2
    state = _State(
        np.zeros(start.rows.width), ranks, 1 - ranks, np.maximum(y, 0) + lift, np.maximum(-y, 0) + lift
    )
    for _ in range(MOST_ITERATIONS):
        if converged := (gap := state.gap(weights)) <= SMALLEST_GAP * size:
            break
        state = _improved(start, state, gap, share, weights)
    residuals = y - start.linear_predictor(state.step)
    loss = float(np.average(pinball(residuals, share), weights=weights))
    fit = start.corrected(state.step, _powell_root(start, residuals, share), 1.0, {"pinball": loss})
    return replace(fit, converged=converged)


def _improved(start: Start, now: _State, gap: float, share: float, weights: Floats | None) -> _State:
    give = 1 / (now.below / now.rank + now.above / now.rest)
    root, drift = root_of(start.gram(give), inverse=True), now.rank - (1 - share)

    def direction(for_below: Floats | float, for_above: Floats | float) -> _State:
        """Towards rank × below and rest × above of these sizes."""
        below, above = for_below / now.rank - now.below, for_above / now.rest - now.above
        step = root @ (root.T @ start.cross(give * (below - above) + drift))
        rank = give * (below - above - start.linear_predictor(step))
        return _State(
            step, rank, -rank, above + now.above * rank / now.rest, below - now.below * rank / now.rank
        )

    bold = direction(0.0, 0.0)
    aim = (now.moved(bold).gap(weights) / gap) ** 3 * gap / 2
    return now.moved(direction(aim - bold.rank * bold.below, aim - bold.rest * bold.above))


def _powell_root(start: Start, residuals: Floats, share: float) -> Floats:
    """Powell's kernel sandwich, with Hall and Sheather's bandwidth. It allows each row its own spread."""
    rows, z = start.rows, float(ndtri(share))
    reach = (1.5 * np.exp(-(z**2)) / (2 * np.pi) / (2 * z**2 + 1) * ndtri(0.975) ** 2 / rows.count) ** (1 / 3)
    while not reach < share < 1 - reach:
        reach /= 2
    centred = residuals - np.average(residuals, weights=rows.frequency)
    sd = np.sqrt(np.average(centred**2, weights=rows.frequency) * rows.count / (rows.count - 1))
    low, high = (weighted_quantile(residuals, end, rows.frequency) for end in (0.25, 0.75))
    middle = (high - low) / 1.34
    width = (ndtri(share + reach) - ndtri(share - reach)) * (min(sd, middle) if middle > 1e-7 * sd else sd)
    if not width > 0:
        return np.full((rows.width, rows.width), np.nan)
    bread = root_of(
        start.gram(np.exp(-((residuals / width) ** 2) / 2) / np.sqrt(2 * np.pi) / width), inverse=True
    )
    meat = start.gram(np.ones(len(rows)) if rows.precision is None else rows.precision)
    return np.asarray(bread @ bread.T @ root_of(share * (1 - share) * meat))
