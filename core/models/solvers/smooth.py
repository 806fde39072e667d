"""Many terms, held in by a penalty for each group of them: minimise loss + Σ strength · wᵀ S w / 2.

Each strength is learnt by MacKay's fixed point, which maximises the marginal likelihood. It sets the
strength to the number of weights that the data decide, over their roughness.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ...arrays import Bools, Floats
from ...progress import checkpoint
from ..links import Identity, Logit
from ..rows import Rows
from .fit import Fit, Smoothed
from .prior import Prior
from .sparse_newton import Climber

TUNING_ROUNDS, UPDATES_PER_ROUND = 5, 2
ROUGHLY, EXACTLY = 0.05, 1e-10  # how far a standardised weight may still move: in a search, and in a fit
WEAKEST, STRONGEST = 1e-9, 1e9
# The strengths of one kind are drawn towards their common value, as by this many more decided weights.
FELLOWSHIP = 1.0


def smooth(rows: Rows, unit_scale: Bools, classes: int, prior: Prior, retune: bool = False) -> Fit:
    """Learns the strengths that the prior lacks or, to `retune`, all of them, starting from those it has."""
    climber = Climber(rows, unit_scale, classes, prior)
    learnt = np.array([retune or group.strength is None for group in prior.groups])
    if learnt.any():
        _tune(climber, learnt)
    elif not classes:
        for _ in range(2):  # the bend is set by the misses, which it then changes a little
            climber.refresh()
            penalty = climber.penalty()
            climber.take(climber.step(penalty, climber.factors(penalty), 0.01), penalty)
            climber.set_bend()
    factors, converged = climber.settle(ROUGHLY if retune else EXACTLY)
    return replace(_as_fit(climber, prior, _inverses(factors)), converged=converged)


def _as_fit(climber: Climber, prior: Prior, inverses: list[Floats]) -> Fit:
    design, unit, decided = climber.design, climber.unit, _decided(climber, inverses)
    theta = climber.theta[:, 1:] - climber.theta[:, :1] if climber.classes > 2 else climber.theta
    weights = theta[:-1] * unit / design.scales[:, None]
    intercept = climber.level + theta[-1] * unit - design.centre @ weights
    to_units = sparse.diags_array(design.scales)
    noise = _noise(climber, decided) * unit**2
    smoothed = Smoothed(
        strengths={
            group.label: float(own) for group, own in zip(prior.groups, climber.strengths, strict=True)
        },
        decided={group.label: float(own) for group, own in zip(prior.groups, decided, strict=True)},
        penalty=to_units @ climber.penalty()[:-1, :-1] @ to_units,
        held=climber.held[:-1, 0] * design.scales * unit,
        bend=climber.bend * unit,
        covariances=tuple(
            np.array([_whole(inverse[np.ix_(own, own)]) for inverse in inverses])
            * noise
            / np.outer(design.scales[own], design.scales[own])
            for own in prior.pictured
        ),
    )
    one = weights.shape[1] == 1
    return Fit(
        weights[:, 0] if one else weights,
        intercept[0] if one else intercept,
        Logit() if climber.classes else Identity(),
        has_intercept=True,
        loss=None,
        covariance=None,
        statistics={"effective_terms": 1 + float(decided.sum())},
        smoothed=smoothed,
    )


def _decided(climber: Climber, inverses: list[Floats]) -> Floats:
    """For each group, how many of its weights the data decide, and not the penalty."""
    free = [
        sum(
            len(group.matrix)
            - strength * np.vdot(_whole(inverse[group.columns, group.columns]), group.matrix)
            for inverse in inverses
        )
        for strength, group in zip(climber.strengths, climber.groups, strict=True)
    ]
    return np.maximum(free, 1e-12) * (1 - 1 / climber.classes if climber.classes > 2 else 1)


def _noise(climber: Climber, decided: Floats) -> float:
    """The variance of a row of weight 1. A class has none but its own."""
    if climber.classes:
        return float(climber.weights.sum() / climber.count)
    squares = float((climber.slopes.residuals[:, 0] ** 2 / climber.weights).sum())
    return max(
        squares / max(climber.count - 1 - float(decided.sum()), 1),
        1e-12 * climber.weights.sum() / climber.count,
    )


def _tune(climber: Climber, learnt: Bools) -> None:
    for _ in range(TUNING_ROUNDS):
        climber.refresh()
        for _ in range(UPDATES_PER_ROUND):
            factors = climber.factors(penalty := climber.penalty())
            climber.take(climber.step(penalty, factors, 0.1), penalty)
            decided = _decided(climber, _inverses(factors))
            climber.strengths = np.where(learnt, _wanted(climber, decided), climber.strengths)
        climber.set_bend()


def _wanted(climber: Climber, decided: Floats) -> Floats:
    own = [climber.theta[group.columns] for group in climber.groups]
    rough = np.array(
        [np.vdot(w, group.matrix @ w) for w, group in zip(own, climber.groups, strict=True)]
    ) / _noise(climber, decided)
    kinds = np.unique([group.kind for group in climber.groups], return_inverse=True)[1]
    common = np.exp(
        np.bincount(kinds, decided * np.log(np.maximum(rough / decided, 1e-30))) / np.bincount(kinds, decided)
    )[kinds]
    wanted = (decided + FELLOWSHIP) / (rough + FELLOWSHIP * common + 1e-30)
    return np.asarray(
        np.clip(wanted, *(np.array([WEAKEST, STRONGEST]) * climber.weights.sum() / climber.count))
    )


def _inverses(factors: list[Floats]) -> list[Floats]:
    """Their lower triangles."""
    found = []
    for factor in factors:
        checkpoint()
        found.append(lapack.dpotri(factor, lower=True)[0])
    return found


def _whole(lower: Floats) -> Floats:
    return lower + np.tril(lower, -1).T
