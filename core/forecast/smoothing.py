"""Exponential smoothing of a level and a slope. It is linear, so each column of a model is smoothed alone."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats

# How much of each miss goes into the level; and, of that, into a slope that then fades by DAMPING a period.
ALPHAS = np.array([0.02, 0.08, 0.18, 0.35, 0.6, 1.0])
SLOPE_SHARES, DAMPING = (0.0, 0.05, 0.3), 0.98
ALPHA, BETA = np.tile(ALPHAS, len(SLOPE_SHARES)), np.outer(SLOPE_SHARES, ALPHAS).ravel()


@dataclass(frozen=True, eq=False)
class Smoothed:
    """Each is (periods, smoothers, columns): each period's miss, and the level and slope after it."""

    misses: Floats
    levels: Floats
    slopes: Floats

    @classmethod
    def of(cls, columns: Floats, known: Bools) -> "Smoothed":
        """The first period must be known. Until a rate takes over, the level is the mean so far."""
        misses, levels, slopes = np.zeros((3, len(columns), len(ALPHA), columns.shape[1]))
        alphas = np.maximum(ALPHA, 1 / np.cumsum(known)[:, None])[:, :, None]
        level, slope, beta = columns[0] + levels[0], slopes[0], BETA[:, None]
        for t in range(len(columns)):
            slope = DAMPING * slope
            level = level + slope
            if known[t]:
                miss = misses[t] = columns[t] - level
                level, slope = level + alphas[t] * miss, slope + beta * miss
            levels[t], slopes[t] = level, slope
        return cls(misses, levels, slopes)

    def ahead(self, origin: int, mix: Floats, horizon: int) -> Floats:
        """Carry a mix of the columns on from before the `origin`. Return (smoothers, horizon)."""
        reach = np.cumsum(DAMPING ** np.arange(1, horizon + 1))
        return np.asarray(
            (self.levels[origin - 1] @ mix)[:, None] + np.outer(self.slopes[origin - 1] @ mix, reach)
        )
