"""The assessors' measures of predicted over actual, each with a 95% interval."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, stdtrit

from ...arrays import Floats, weighted_quantile
from ...models.outcomes.outcome import Truth

# The IAAO's Standard on Ratio Studies. Its range for COD is the one for ordinary houses.
STANDARD = {"median_ratio": (0.9, 1.1), "cod": (5.0, 15.0), "prd": (0.98, 1.03), "prb": (-0.05, 0.05)}
FEWEST_ROWS = 6  # with fewer, even the lowest and highest ratio hold the median less than 95% of the time


def ratio_study(truth: Truth, predicted: Floats, trim: float | None = None) -> dict[str, float]:
    """`trim` leaves out ratios that lie so many interquartile ranges beyond the quartiles."""
    ratios, rows = predicted / truth.actual, len(predicted)
    if trim:
        low, high = (weighted_quantile(ratios, share, truth.weights) for share in (0.25, 0.75))
        kept = np.flatnonzero(np.abs(ratios - (low + high) / 2) <= (trim + 0.5) * (high - low))
        truth, predicted, ratios = truth[kept], predicted[kept], ratios[kept]
    weights = np.ones(len(ratios)) if truth.weights is None else truth.weights
    size, median = weights.sum() ** 2 / (weights @ weights), weighted_quantile(ratios, 0.5, truth.weights)
    found = {"trimmed": float(rows - len(ratios))} if trim else {}
    with np.errstate(all="ignore"):
        estimates = {"median_ratio": (median, _median_interval(ratios, truth.weights, int(size)))}
        for key, (value, influence) in _statistics(truth, predicted, median).items():
            reach = (
                stdtrit(size - 2, 0.975) * np.sqrt(truth.mean(influence**2) / (size - 2)) * np.array([-1, 1])
            )
            estimates[key] = (
                value if len(ratios) > 1 else np.nan,
                value + reach if key == "prb" else value * np.exp(reach),
            )
    for key, (value, ends) in estimates.items():
        lower, upper = ends if size >= FEWEST_ROWS else (np.nan, np.nan)
        found |= {key: float(value), f"{key}_lower": float(lower), f"{key}_upper": float(upper)}
    return found


def _statistics(truth: Truth, predicted: Floats, median: float) -> dict[str, tuple[float, Floats]]:
    """Return each with every row's influence on it. For COD and PRD that is on their log."""
    ratios, mean = predicted / truth.actual, truth.mean
    gaps, doublings = ratios / median - 1, np.log2((predicted / median + truth.actual) / 2)
    doublings -= mean(doublings)
    spread = np.float64(mean(doublings**2))
    slope, leverage = mean(doublings * gaps) / spread, (1 + doublings**2 / spread) / len(gaps)
    return {
        "cod": (100 * mean(np.abs(gaps)), np.abs(gaps) / mean(np.abs(gaps)) - 1),
        "prd": (
            np.divide(mean(ratios) * mean(truth.actual), mean(predicted)),
            ratios / mean(ratios) + truth.actual / mean(truth.actual) - predicted / mean(predicted) - 1,
        ),
        "prb": (
            float(slope),
            doublings * (gaps - mean(gaps) - slope * doublings) / spread / np.sqrt(1 - leverage),
        ),
    }


def _median_interval(ratios: Floats, weights: Floats | None, size: int) -> Floats:
    """Take the ratios at the ranks that the binomial law gives, which assumes nothing of their shape."""
    below = max(int(np.searchsorted(bdtr(np.arange(size // 2 + 1), size, 0.5), 0.025, side="right")), 1)
    share = (below - 0.5) / max(size, 1)
    return np.array([weighted_quantile(ratios, end, weights) for end in (share, 1 - share)])


def off_standard(metrics: pd.DataFrame) -> pd.DataFrame:
    """Mark each group's measures whose whole interval lies outside the standard's range."""
    return pd.DataFrame(
        {
            key: (metrics[f"{key}_upper"] < low) | (metrics[f"{key}_lower"] > high)
            for key, (low, high) in STANDARD.items()
        }
    )
