"""Huber's regression: squared loss for small misses, and absolute loss for large ones.

It is least squares, reweighted until it holds still. The scale is the residuals' MAD, found anew each time.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from ...arrays import Floats
from ..rows import Block, Rows
from ..rows.coded import gram
from .correction import Start
from .fit import Fit

BEND = 1.345  # in scales: 95% as efficient as least squares, where errors are normal
MOST_ROUNDS = 500
_MAD_OF_NORMAL = float(ndtri(0.75))


def huber(rows: Rows, intercept: bool) -> Fit:
    start = Start.of(rows, intercept)
    rows, step, converged = start.rows, np.zeros(start.rows.width), False
    # For where most rows lie exactly on a line.
    floor = 1e-12 * rows.reduce(lambda block: float(_sizes(step, block).max()), max) + 1e-300
    for _ in range(MOST_ROUNDS):
        scale = max(rows.median(partial(_sizes, step)) / _MAD_OF_NORMAL, floor)
        products, cross = rows.reduce(partial(_reweighted, step, scale))
        move = _solved(products, cross)
        step = step + move
        if converged := bool(abs(move @ cross) <= max(1e-11 * scale, floor / 100) ** 2 * rows.count):
            break
    error = scale * _spread_factor(rows, step, scale)
    return replace(start.corrected(step, np.eye(len(step)), error, {"scale": scale}), converged=converged)


def _sizes(step: Floats, block: Block) -> Floats:
    """Of the misses, with each row brought to the same precision."""
    sizes = np.abs(block.y - block.design @ step)
    return sizes if block.precision is None else sizes * np.sqrt(block.precision)


def _reweighted(step: Floats, scale: float, block: Block) -> tuple[Floats, Floats]:
    weights = block.weighted(huber_weights(_sizes(step, block) / scale))
    return gram(block.design, weights), (weights * (block.y - block.design @ step)) @ block.design


def _solved(products: Floats, cross: Floats) -> Floats:
    lengths = np.sqrt(np.maximum(np.diag(products), 1e-300))
    scaled = products / lengths / lengths[:, None] + 1e-14 * np.eye(len(cross))
    return np.asarray(np.linalg.solve(scaled, cross / lengths) / lengths)


def huber_weights(scaled_misses: Floats) -> Floats:
    return BEND / np.maximum(np.abs(scaled_misses), BEND)


def _spread_factor(rows: Rows, step: Floats, scale: float) -> float:
    """Huber's first estimate of the covariance, with his correction for few rows."""

    def sums(block: Block) -> tuple[float, float]:
        scaled = _sizes(step, block) / scale
        times = np.ones(len(scaled)) if block.frequency is None else block.frequency
        return float(times @ (scaled <= BEND)), float(times @ np.minimum(scaled, BEND) ** 2)

    n, rank, (within, gradients) = rows.count, len(step), rows.reduce(sums)
    inside = within / n
    correction = 1 + rank / n * (1 - inside) / inside
    return correction * float(np.sqrt(gradients / (n - rank))) / inside if n > rank else np.nan
