"""Huber's regression: squared loss for small misses, and absolute loss for large ones.

It is least squares, reweighted until it holds still. The scale is the residuals' MAD, found anew each time.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, weighted_quantile
from ..rows import Rows
from .correction import Start
from .fit import Fit

BEND = 1.345  # in scales: 95% as efficient as least squares, where errors are normal
MOST_ROUNDS = 500
_MAD_OF_NORMAL = float(ndtri(0.75))


def huber(rows: Rows, intercept: bool) -> Fit:
    start = Start.of(rows, intercept)
    sharpness = np.ones(len(rows)) if rows.precision is None else np.sqrt(rows.precision)
    step, misses, converged = np.zeros(start.rows.width), start.rows.y * sharpness, False
    floor = 1e-12 * np.abs(misses).max() + 1e-300  # where most rows lie exactly on a line
    for _ in range(MOST_ROUNDS):
        scale = max(weighted_quantile(np.abs(misses), 0.5, rows.frequency) / _MAD_OF_NORMAL, floor)
        weights = huber_weights(misses / scale)
        move = np.linalg.lstsq(start.gram(weights), start.cross(weights * misses / sharpness))[0]
        step += move
        misses = (start.rows.y - start.scores(step)) * sharpness
        if converged := bool(np.linalg.norm(move) <= max(1e-11 * scale, floor / 100) * np.sqrt(rows.count)):
            break
    error = scale * _spread_factor(misses / scale, rows, len(step))
    return replace(start.corrected(step, np.eye(len(step)), error, {"scale": scale}), converged=converged)


def huber_weights(scaled_misses: Floats) -> Floats:
    return BEND / np.maximum(np.abs(scaled_misses), BEND)


def _spread_factor(scaled: Floats, rows: Rows, rank: int) -> float:
    """Huber's first estimate of the covariance, with his correction for few rows."""
    n = rows.count
    inside = float(np.average(np.abs(scaled) <= BEND, weights=rows.frequency))
    pulls = n * float(np.average(np.clip(scaled, -BEND, BEND) ** 2, weights=rows.frequency))
    correction = 1 + rank / n * (1 - inside) / inside
    return correction * float(np.sqrt(pulls / (n - rank))) / inside if n > rank else np.nan
