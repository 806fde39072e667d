"""Cox regression. Its intercept is the log of the baseline's cumulative hazard at a horizon.

So its linear predictor gives the risk by that horizon, and it predicts and exports as any other model does.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from ...arrays import Floats, Ints
from ...notes import InputError
from ..links import Hazard
from ..rows import Rows
from .absorbing import explained_away, within
from .basis import Basis
from .covariance import Covariance, root_of
from .fit import Baseline, Fit, Penalty
from .newton import SMALLEST_GAIN, Point, climb, criteria, with_runaways
from .risk_sets import AtRisk, RiskSets

EVENTS_PER_RATE, MOST_RATES = 30, 40
LEAST_HAZARD = 1e-9  # as a share of the usual one, for a stratum that has had no event by the horizon


def strata_of(rows: Rows) -> Ints:
    return np.zeros(len(rows), dtype=int) if rows.absorbed is None else rows.absorbed[:, 0]


def sorted_design(rows: Rows) -> tuple[RiskSets, Floats, Floats, Floats]:
    """Return the risk sets, X about each stratum's mean in their order, those means, and X's own squares."""
    assert rows.follow_up is not None
    strata = strata_of(rows)
    sets = RiskSets.of(rows.follow_up, strata, rows.precision)
    found = within(list(rows.whole().X.T), strata[:, None], None)
    return (
        sets,
        np.ascontiguousarray(found.left).take(sets.order, axis=0),
        found.mean + found.effects[0],
        found.squares,
    )


def cox(rows: Rows, horizon: float, alpha: float, scales: Floats | None) -> Fit:
    """`scales` are what a penalty divides the columns by."""
    sets, X, means, squares = sorted_design(rows)
    redundant = {} if alpha else explained_away(X, squares, None)
    kept = np.array([at for at in range(rows.width) if at not in redundant], dtype=int)
    if not len(kept):
        raise InputError("No feature varies within the strata, so there is nothing to estimate.")
    X, mass = np.ascontiguousarray(X[:, kept]) if redundant else X, float(sets.weights.sum())
    ridge = np.zeros(len(kept)) if scales is None else mass * alpha * scales**2

    def at(theta: Floats) -> Point:
        sums = AtRisk(sets, X, X @ theta[0])
        (gradient, information), log_likelihood = sums.derivatives(), sums.log_likelihood
        objective = float(ridge @ theta[0] ** 2) / 2 - log_likelihood
        objective = objective if np.isfinite(objective) else np.inf
        return Point(theta, log_likelihood, objective, gradient - ridge * theta, information + np.diag(ridge))

    point, history, converged = climb(at, np.zeros((1, len(kept))), SMALLEST_GAIN * mass)
    basis, sums = Basis(False, rows.width, kept, np.zeros(len(kept))), AtRisk(sets, X, X @ point.theta[0])
    residuals = cache(lambda: AtRisk(sets, X, X @ point.theta[0]).score_residuals())
    fit = Fit(
        basis.spread_out(point.theta[0], 0.0)[1:],
        np.zeros(()),
        Hazard(),
        has_intercept=False,
        loss=None,
        covariance=None if alpha else Covariance(basis, root_of(point.hessian, inverse=True), np.ones(())),
        statistics={"events": len(sets.events)}
        | ({} if alpha else criteria(point.log_likelihood, len(kept), len(sets.events))),
        redundant=redundant,
        converged=converged,
        penalty=Penalty(alpha) if alpha else None,
        log_likelihoods=history,
        gradients=replace(rows, matrix=lambda some: residuals()[some], width=len(kept), absorbed=None),
    )
    fit = _with_baselines(fit, rows, sums, means[:, kept] @ point.theta[0], horizon)
    is_moving = np.abs(X @ point.step[0]).max() > 1e-3
    return with_runaways(fit, point.step[0], basis, rows) if is_moving else fit


def _with_baselines(fit: Fit, rows: Rows, sums: AtRisk, centres: Floats, horizon: float) -> Fit:
    """`centres` are each stratum's mean linear predictor, which the sums were made without."""
    sets, sizes = sums.sets, np.bincount(strata_of(rows))
    times = sets.time[np.flatnonzero(np.diff(sets.step, prepend=-1))]
    cumulative = sets.running(sets.by_step(sums.hazards, of_events=True), from_start=True)
    seen = np.flatnonzero(sizes)
    events, risks = (
        sets.by_step(sets.weights[sets.events], of_events=True),
        sets.running(sets.by_step(sums.risk)),
    )
    curves = [
        _baseline(
            np.array([values[own][::-1] for values in (times, cumulative, events, risks)]),
            float(sets.weights.mean()),
        )
        for own in sets.strata
    ]
    reached = np.array([float(curve.at(np.array(horizon))) for curve in curves])
    reached = np.maximum(reached, LEAST_HAZARD * reached.max() or LEAST_HAZARD)
    logs, effects = np.log(reached) - centres[seen], np.zeros(len(sizes))
    intercept = np.logaddexp.reduce(logs + np.log(sizes[seen] / sizes.sum()))
    effects[seen] = logs - intercept
    return replace(
        fit,
        intercept=np.array(intercept),
        level_effects=() if rows.absorbed is None else (effects,),
        baselines={
            int(code): replace(curve, hazard=curve.hazard / size, rates=curve.rates / size)
            for code, curve, size in zip(seen, curves, reached, strict=True)
        },
    )


def _baseline(steps: Floats, weight: float) -> Baseline:
    """Each rate is a stretch's events over its time at risk, since the last steps rest on very few rows."""
    times, cumulative, events, risks = steps
    counted, exposed = np.cumsum(events), np.cumsum(risks * np.diff(times, prepend=0))
    pieces = int(np.clip(counted[-1] / weight / EVENTS_PER_RATE, 1, MOST_RATES))
    ends = np.searchsorted(counted, counted[-1] * np.arange(1, pieces) / pieces)
    ends = np.union1d(ends[(times[ends] > 0) & (counted[ends] < counted[-1])], [len(times) - 1])
    rates = np.diff(counted[ends], prepend=0) / np.maximum(np.diff(exposed[ends], prepend=0), 1e-300)
    return Baseline(times, cumulative, np.append(0, times[ends]), rates)
