"""Curves over time: Kaplan and Meier's for groups of rows, and a Cox model's for single ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.table import Table
from ...design.problem import Problem
from ...models.solvers.fit import Baseline
from ...notes import InputError
from ...words import number, quoted
from ..analysis import Analysis
from ..checks.group_metrics import members

MOST_GROUPS = 12


@dataclass(frozen=True, eq=False)
class Curve:
    """The share that has not had the event after each time, with its 95% band.

    `lasted` has every row's time.
    """

    times: Floats
    left: Floats
    lower: Floats
    upper: Floats
    lasted: Floats
    events: int

    @property
    def medians(self) -> list[float]:
        """Return the median time and the ends of its interval.

        Each is NaN if its curve stays above a half.
        """
        return [self._halfway(each) for each in (self.left, self.lower, self.upper)]

    def _halfway(self, left: Floats) -> float:
        """Where a curve rests at exactly a half, take the middle of that stretch."""
        first, last = (np.append(self.times[left <= half], np.nan)[0] for half in (0.5 + 1e-9, 0.5 - 1e-9))
        return float((first + np.nan_to_num(last, nan=first)) / 2)


def kaplan_meier(problem: Problem, by: str | None) -> tuple[dict[str, Curve], tuple[float, float] | None]:
    """Return a curve for each group of training rows, and the log-rank test's statistic and p-value."""
    from statsmodels.duration.survfunc import survdiff

    rows = problem.parts.train
    follow_up = np.asarray(problem.roles[rows].follow_up)
    groups = members(problem.table[by], rows) if by else {"All": np.arange(len(rows))}
    if len(groups) > MOST_GROUPS:
        raise InputError(
            f"{quoted(by)} has {len(groups):,} groups, and the chart has room for {MOST_GROUPS}."
        )
    curves, codes = (
        {name: _curve(*follow_up[at].T) for name, at in groups.items()},
        np.zeros(len(rows), dtype=int),
    )
    for code, at in enumerate(groups.values()):
        codes[at] = code
    try:
        return curves, survdiff(*follow_up.T, codes) if len(groups) > 1 else None
    except np.linalg.LinAlgError:  # a group was gone before the first event
        return curves, None


def _curve(time: Floats, event: Floats) -> Curve:
    """The band is Greenwood's, on the log of minus the log, so that it stays between 0 and 1."""
    from statsmodels.duration.survfunc import SurvfuncRight

    with np.errstate(all="ignore"):
        found = SurvfuncRight(time, event)
        left = found.surv_prob
        power = np.exp(1.959964 * found.surv_prob_se / left / np.abs(np.log(left)))
        return Curve(found.surv_times, left, left**power, left ** (1 / power), time, int(event.sum()))


def baselines_of(analysis: Analysis, table: Table, rows: Ints) -> list[tuple[Baseline | None, Ints]]:
    """Group positions among the rows by their stratum's baseline. One that training never saw has none."""
    baselines, strata = analysis.model.fit.baselines, analysis.spec.absorb
    codes = table[strata[0]].in_levels(analysis.table[strata[0]].levels or ())[rows] if strata else 0 * rows
    return [(baselines.get(code), at) for code, at in pd.Series(codes).groupby(codes).indices.items()]


def case_curve(analysis: Analysis, case: Table) -> tuple[Floats, Floats] | None:
    """Return times, and the chance that this one case has not had the event by each."""
    first = np.array([0])
    ((baseline, _),) = baselines_of(analysis, case, first)
    if baseline is None:
        return None
    return baseline.times, np.exp(
        -baseline.hazard * np.exp(np.minimum(analysis.model.linear_predictor(case, first), 300))
    )


def next_risks(analysis: Analysis) -> tuple[Ints, Floats, Floats, np.ndarray]:
    """For the rows still waiting, the risk within one more horizon, given how long each has lasted.

    Return those rows, their times, the risks, and which run past the longest time seen.
    """
    problem, horizon = analysis.problem.for_any_features(), analysis.problem.target.horizon
    rows = np.sort(np.concatenate([problem.parts.train, problem.parts.validation, problem.parts.test]))
    follow_up = np.asarray(problem.roles.follow_up)
    rows = rows[follow_up[rows, 1] == 0]
    lasted, added, is_beyond = follow_up[rows, 0], np.full(len(rows), np.nan), np.zeros(len(rows), dtype=bool)
    for baseline, at in baselines_of(analysis, analysis.table, rows):
        if baseline:
            added[at] = baseline.steadily_at(lasted[at] + horizon) - baseline.steadily_at(lasted[at])
            is_beyond[at] = lasted[at] + horizon > baseline.times[-1]
    hazard = added * np.exp(np.minimum(analysis.model.linear_predictor(analysis.table, rows), 300))
    return rows, lasted, -np.expm1(-hazard), is_beyond


def follow_up_text(analysis: Analysis, row: int) -> str:
    assert analysis.spec.survival and analysis.problem.roles.follow_up is not None
    time, event = analysis.problem.roles.follow_up[row]
    return f"{'the event after' if event else 'no event in'} {number(time)}" + " days" * bool(
        analysis.spec.survival.start
    )
