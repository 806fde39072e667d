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
from .sparse_newton import SparseNewton

TUNING_ROUNDS, UPDATES_PER_ROUND = 5, 2
ROUGHLY, EXACTLY = 0.05, 1e-10  # how far a standardised weight may still move: in a search, and in a fit
WEAKEST, STRONGEST = 1e-9, 1e9
# The strengths of one kind are drawn towards their common value, as by this many more decided weights.
FELLOWSHIP = 1.0


def smooth(rows: Rows, unit_scale: Bools, classes: int, prior: Prior, retune: bool = False) -> Fit:
    """Learns the strengths that the prior lacks or, to `retune`, all of them, starting from those it has."""
    solver = SparseNewton(rows, unit_scale, classes, prior)
    learnt = np.array([retune or group.strength is None for group in prior.groups])
    if learnt.any():
        _tune(solver, learnt)
    elif not classes:
        for _ in range(2):  # the bend is set by the misses, which it then changes a little
            solver.refresh()
            penalty = solver.penalty()
            solver.take(solver.step(penalty, solver.factors(penalty), 0.01), penalty)
            solver.set_bend()
    factors, converged = solver.settle(ROUGHLY if retune else EXACTLY)
    return replace(_as_fit(solver, prior, _inverses(factors)), converged=converged)


def _as_fit(solver: SparseNewton, prior: Prior, inverses: list[Floats]) -> Fit:
    design, unit, decided = solver.design, solver.unit, _decided(solver, inverses)
    theta = solver.theta[:, 1:] - solver.theta[:, :1] if solver.classes > 2 else solver.theta
    coefficients = theta[:-1] * unit / design.scales[:, None]
    intercept = solver.level + theta[-1] * unit - design.centre @ coefficients
    to_units = sparse.diags_array(design.scales)
    noise = _noise(solver, decided) * unit**2
    smoothed = Smoothed(
        strengths={
            group.label: float(strength)
            for group, strength in zip(prior.groups, solver.strengths, strict=True)
        },
        decided={group.label: float(count) for group, count in zip(prior.groups, decided, strict=True)},
        penalty=to_units @ solver.penalty()[:-1, :-1] @ to_units,
        held=solver.held[:-1, 0] * design.scales * unit,
        bend=solver.bend * unit,
        covariances=np.array([_whole(inverse[:-1, :-1]) for inverse in inverses])
        * (noise / np.outer(design.scales, design.scales)),
    )
    one = coefficients.shape[1] == 1
    return Fit(
        coefficients[:, 0] if one else coefficients,
        intercept[0] if one else intercept,
        Logit() if solver.classes else Identity(),
        has_intercept=True,
        loss=None,
        covariance=None,
        statistics={"effective_terms": 1 + float(decided.sum())},
        smoothed=smoothed,
    )


def _decided(solver: SparseNewton, inverses: list[Floats]) -> Floats:
    """For each group, how many of its weights the data decide, and not the penalty."""
    free = [
        sum(
            len(group.matrix)
            - strength * np.vdot(_whole(inverse[group.columns, group.columns]), group.matrix)
            for inverse in inverses
        )
        for strength, group in zip(solver.strengths, solver.groups, strict=True)
    ]
    return np.maximum(free, 1e-12) * (1 - 1 / solver.classes if solver.classes > 2 else 1)


def _noise(solver: SparseNewton, decided: Floats) -> float:
    """The variance of a row of weight 1. A class has none but its own."""
    if solver.classes:
        return float(solver.weights.sum() / solver.count)
    squares = float((solver.slopes.residuals[:, 0] ** 2 / solver.weights).sum())
    return max(
        squares / max(solver.count - 1 - float(decided.sum()), 1),
        1e-12 * solver.weights.sum() / solver.count,
    )


def _tune(solver: SparseNewton, learnt: Bools) -> None:
    for _ in range(TUNING_ROUNDS):
        solver.refresh()
        for _ in range(UPDATES_PER_ROUND):
            factors = solver.factors(penalty := solver.penalty())
            solver.take(solver.step(penalty, factors, 0.1), penalty)
            decided = _decided(solver, _inverses(factors))
            solver.strengths = np.where(learnt, _wanted(solver, decided), solver.strengths)
        solver.set_bend()


def _wanted(solver: SparseNewton, decided: Floats) -> Floats:
    blocks = [solver.theta[group.columns] for group in solver.groups]
    rough = np.array(
        [np.vdot(w, group.matrix @ w) for w, group in zip(blocks, solver.groups, strict=True)]
    ) / _noise(solver, decided)
    kinds = np.unique([group.kind for group in solver.groups], return_inverse=True)[1]
    common = np.exp(
        np.bincount(kinds, decided * np.log(np.maximum(rough / decided, 1e-30))) / np.bincount(kinds, decided)
    )[kinds]
    wanted = (decided + FELLOWSHIP) / (rough + FELLOWSHIP * common + 1e-30)
    return np.asarray(
        np.clip(wanted, *(np.array([WEAKEST, STRONGEST]) * solver.weights.sum() / solver.count))
    )


def _inverses(factors: list[Floats]) -> list[Floats]:
    """Invert each Cholesky factor's matrix, filling only the lower triangle."""
    found = []
    for factor in factors:
        checkpoint()
        found.append(lapack.dpotri(factor, lower=True)[0])
    return found


def _whole(lower: Floats) -> Floats:
    return lower + np.tril(lower, -1).T
