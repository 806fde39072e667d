"""Intervals from the errors of back-tests."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..arrays import Floats, Ints

FEWEST_ERRORS = 3


@dataclass(frozen=True, eq=False)
class Backtest:
    """Each is (origins, horizon).

    Errors grow with the forecast to the `power`, which is 1 on the log scale.
    """

    origins: Ints
    forecast: Floats
    actual: Floats
    power: float

    def size(self, forecast: Floats) -> Floats:
        floor = 0.1 * np.abs(self.forecast).sum() / max(self.forecast.size, 1) or 1.0
        return np.asarray(np.maximum(np.abs(forecast), floor) ** self.power)

    def before(self, end: int) -> "Backtest":
        """Forget the actual values from this period on."""
        times, kept = np.add.outer(self.origins, np.arange(self.actual.shape[1])), self.origins < end
        return Backtest(
            self.origins[kept],
            self.forecast[kept],
            np.where(times < end, self.actual, np.nan)[kept],
            self.power,
        )

    def reach(self, forecast: Floats, level: float) -> Floats:
        """Return half the width of each period's interval. Its share of the forecast's size never shrinks."""
        errors = (self.actual - self.forecast) / self.size(self.forecast)
        counts, steps = (~np.isnan(errors)).sum(axis=0), np.arange(1, len(forecast) + 1)
        measured = counts >= FEWEST_ERRORS
        if not measured.any():
            return np.full(len(forecast), np.nan)
        squares = np.nansum(errors**2, axis=0)[measured] / counts[measured]
        slope, start = _rising_line(steps[measured], squares, counts[measured])
        # Past the steps that were measured, it grows at least as a random walk's would.
        last = steps[measured][-1]
        variance = (start + slope * np.minimum(steps, last)) * np.maximum(steps / last, 1)
        return np.asarray(self._quantile(steps, level) * np.sqrt(variance) * self.size(forecast))

    def reach_of_total(self, forecast: Floats, level: float) -> float:
        """Neighbouring errors partly cancel and partly add up, so totals have their own back-test."""
        totals = (self.actual - self.forecast).sum(axis=1) / self.size(self.forecast).sum(axis=1)
        totals, at_most = totals[~np.isnan(totals)], float(self.reach(forecast, level).sum())
        if len(totals) < FEWEST_ERRORS:
            return at_most
        spread = np.sqrt(np.mean(totals**2)) * self.size(forecast).sum()
        return float(min(self._quantile(np.array(len(forecast)), level) * spread, at_most))

    def _quantile(self, steps: Ints, level: float) -> Floats:
        """Back-tests that overlap repeat each other, so far steps rest on fewer of them."""
        independent = np.minimum(1.5 * (np.ptp(self.origins) + 1) / steps, len(self.origins))
        return np.asarray(stdtrit(np.maximum(independent, 3), (1 + level) / 2))


def _rising_line(x: Ints, y: Floats, weights: Ints) -> tuple[float, float]:
    """Return the slope and the intercept of a least-squares line, with neither below 0."""
    from scipy.optimize import nnls

    roots, scale = np.sqrt(weights), y.max() or 1.0
    slope, start = nnls(np.column_stack([x, np.ones(len(x))]) * roots[:, None], y / scale * roots)[0] * scale
    return float(slope), float(start)


def rolling_origins(periods: int, horizon: int, cycle: float) -> Ints:
    """Spread up to about forty over the recent periods. One is a horizon before the end, for the test."""
    earliest = max(3, min(int(np.ceil(1.5 * cycle)), periods // 2), periods // 3)
    span = min(periods - earliest, int(max(7 * horizon, cycle * 1.5, 40)))
    step = max(-(-span // 40), 1)
    origins = np.r_[np.arange(periods - 1, periods - 1 - span, -step), periods - horizon]
    return np.unique(origins[origins >= earliest])
