"""How sure a held-out score is: a 95% interval from a jackknife over groups of the rows."""

import numpy as np
from scipy.special import stdtrit

from ...arrays import Floats, Ints, random_groups, sample_of
from ...design.subjects import subject_codes
from ...models.outcomes.classes import wilson_interval
from ...models.outcomes.outcome import Metrics
from .held_out import HeldOut

GROUPS, FEWEST_GROUPS, MOST_ROWS = 20, 5, 4000
_SHARES = ("accuracy", "zero_one_loss", "precision", "recall", "f1", "auc", "below", "concordance")
_OF_ALL_ROWS = ("accuracy", "zero_one_loss", "below")
_EXPLAINED = ("r2", "d2")

Intervals = dict[str, tuple[float, float]]


def intervals_about(metrics: Metrics, held: HeldOut, share: float = 1.0) -> Intervals:
    """`held` has this `share` of the rows that the metrics are of."""
    group, some = _groups(held), _sample(held)
    share *= len(some) / len(held.rows)
    replicates = (
        [held[some[group[some] != k]].metrics() for k in np.unique(group[some])] if group.any() else []
    )
    if len(replicates) < FEWEST_GROUPS:
        return {}
    t, fewest = stdtrit(len(replicates) - 1, 0.975), _fewest_rows(held) / share
    found = {}
    for key, value in metrics.items():
        spread = np.array([replicate[key] for replicate in replicates])
        spread = spread[~np.isnan(spread)]
        if len(spread) >= FEWEST_GROUPS and np.isfinite(value):
            found[key] = _interval(
                key, value, share * (len(spread) - 1) * spread.var(), t, fewest[int(key not in _OF_ALL_ROWS)]
            )
    return found


def _groups(held: HeldOut) -> Ints:
    """Rows that go together share a group: those of a cluster, a split's group or a stretch of time."""
    problem, split = held.problem, held.spec.split
    if split.column and split.method == "time":
        times = problem.table[split.column].numbers(held.rows)
        return np.searchsorted(np.sort(times), times) * GROUPS // len(times)
    clusters = problem.roles[held.rows].groups
    if clusters is None and split.column and split.method != "column":
        clusters = subject_codes(problem.table[split.column], held.rows)
    return random_groups(
        len(held.rows), GROUPS, problem.table.origins(held.rows) if clusters is None else clusters
    )


def _sample(held: HeldOut) -> Ints:
    """Keep every row where they go together, since a sample would understate that."""
    is_plain = held.spec.split.column is None and held.problem.roles.groups is None
    return sample_of(len(held.rows), MOST_ROWS if is_plain else len(held.rows))


def _fewest_rows(held: HeldOut) -> Floats:
    """Count the rows, and those of the rarest class."""
    actual = held.problem.target.values[np.unique(held.rows)]
    return np.array([len(actual), np.unique(actual, return_counts=True)[1].min()])


def _interval(key: str, value: float, variance: float, t: float, rows: float) -> tuple[float, float]:
    """Keep within what is possible: by Wilson's method for a share, and on the log scale for a loss."""
    if key in _SHARES:
        # A perfect score does not vary between groups, but it rests on only so many rows.
        is_perfect = variance < 1e-20 or not 0 < value < 1
        lower, upper = wilson_interval(value, rows if is_perfect else value * (1 - value) / variance, t)
        return lower, upper
    loss = 1 - value if key in _EXPLAINED else value
    lower, upper = loss * np.exp(np.array([-t, t]) * np.sqrt(variance) / (loss or 1))
    return (1 - upper, 1 - lower) if key in _EXPLAINED else (lower, upper)
