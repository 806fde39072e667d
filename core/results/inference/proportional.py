"""The test of proportional hazards: the score test of R's `cox.zph`, on the Kaplan–Meier scale of time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ...arrays import Floats, equal_bins
from ...models.outcomes.survival import product_limit
from ...models.solvers.cox import sorted_design
from ...models.solvers.risk_sets import AtRisk
from ..fitted import Fitted

EVENTS_PER_BIN, MOST_BINS = 15, 10


@dataclass(frozen=True, eq=False)
class Proportionality:
    """`tests` has a row for each feature. `drifts` has each term's coefficient in stretches of time."""

    statistic: float
    p_value: float
    tests: pd.DataFrame
    drifts: pd.DataFrame


def proportionality(fitted: Fitted) -> Proportionality:
    fit, encoding, rows = fitted.model.fit, fitted.model.encoding, fitted.task().rows
    assert rows.follow_up is not None
    kept = np.flatnonzero(~np.isnan(fit.coefficients))
    sets, X, _, _ = sorted_design(rows.with_columns(kept))
    scales = np.sqrt(np.mean(X**2, axis=0))
    sums, when = AtRisk(sets, X / scales, X @ fit.coefficients[kept]), sets.time[sets.events]
    times, left = product_limit(rows.follow_up[:, 0], rows.follow_up[:, 1], np.ones(len(rows)))
    clock = 1 - np.r_[1, left][np.searchsorted(times, when)]
    (_, plain), (score, across), (_, late) = (
        sums.derivatives((clock - clock.mean()) ** power) for power in range(3)
    )
    inverse = np.linalg.pinv(plain, hermitian=True)
    variance = late - across @ inverse @ across

    def test(at: np.ndarray) -> tuple[float, float]:
        statistic = float(score[at] @ np.linalg.pinv(variance[np.ix_(at, at)], hermitian=True) @ score[at])
        return statistic, float(chdtrc(len(at), statistic))

    places = {
        e.name: np.flatnonzero(np.isin(kept, group))
        for e, group in zip(encoding.encoders, encoding.groups, strict=True)
    }
    tests = [(name, len(at), *test(at)) for name, at in places.items() if len(at)]
    weights = sets.weights[sets.events]
    local = fit.coefficients[kept] + weights.sum() * sums.schoenfeld @ inverse / scales
    labels = [(name, encoding.names[kept[at]]) for name, own in places.items() for at in own]
    return Proportionality(
        *test(np.arange(len(kept))),
        pd.DataFrame(tests, columns=["feature", "df", "statistic", "p_value"]),
        _drifts(when, local, weights, labels),
    )


def _drifts(when: Floats, local: Floats, weights: Floats, labels: list[tuple[str, str]]) -> pd.DataFrame:
    """Average the scaled Schoenfeld residuals, which estimate the coefficient at each event's time."""
    found = []
    for rows in equal_bins(when, int(np.clip(len(when) // EVENTS_PER_BIN, 2, MOST_BINS))):
        shares = weights[rows] / weights[rows].sum()
        means, reach = shares @ local[rows], 1.96 * local.std(axis=0) * np.sqrt(shares @ shares)
        found += [
            (*label, np.median(when[rows]), m, m - r, m + r)
            for label, m, r in zip(labels, means, reach, strict=True)
        ]
    return pd.DataFrame(found, columns=["feature", "term", "time", "estimate", "lower", "upper"])
