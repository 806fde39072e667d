"""Takes the effects of categories out of columns, without a dummy for any level.

By the Frisch–Waugh–Lovell theorem, a regression on what is left has the coefficients and the residuals of one
with every dummy. The category with most levels is solved for exactly, and the others by conjugate gradients.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints
from ...notes import InputError
from ...progress import checkpoint

MOST_ITERATIONS = 10_000
LEFT_OVER = 1e-22  # the share of a column's sum of squares that the levels may still explain
LEAST_NEW_SHARE = 1e-12  # of a column's sum of squares. Any less is what the iterations left


@dataclass(frozen=True, eq=False)
class Within:
    """Columns as their `mean`, plus the `effects` of each category's levels, plus what is `left`."""

    mean: Floats
    effects: list[Floats]  # each is (levels, columns)
    left: Floats
    squares: Floats  # of each column about its mean

    def split(self, mix: Floats) -> tuple[float, tuple[Floats, ...]]:
        """Return the mean and the level effects of a mix of the columns."""
        return float(self.mean @ mix), tuple(effects @ mix for effects in self.effects)


def within(columns: list[Floats], absorbed: Ints, weights: Floats | None) -> Within:
    """`absorbed` has a column of codes for each category."""
    codes, Z = [np.ascontiguousarray(column) for column in absorbed.T], np.array(columns, dtype=float)
    masses = [np.bincount(each, weights).astype(float) for each in codes]
    mean = np.average(Z, axis=1, weights=weights)
    Z -= mean[:, None]
    weighted = Z if weights is None else Z * weights
    squares = np.einsum("cn,cn->c", weighted, Z)
    sums: list[Any] = [np.column_stack([np.bincount(each, column) for column in weighted]) for each in codes]
    effects = _solved(codes, weights, masses, sums, squares)
    for each, mass, effect in zip(codes, masses, effects, strict=True):
        effect -= np.outer(mass > 0, mass @ effect / mass.sum())
        for column, of_levels in zip(Z, np.ascontiguousarray(effect.T), strict=True):
            column -= of_levels.take(each)
    return Within(mean, effects, Z.T, squares)


def _solved(
    codes: list[Ints], weights: Floats | None, masses: list[Floats], sums: list[Floats], squares: Floats
) -> list[Floats]:
    first, *rest = sorted(range(len(codes)), key=lambda at: -len(masses[at]))
    inverses = [np.divide(1, mass, out=np.zeros(len(mass)), where=mass > 0)[:, None] for mass in masses]
    if not rest:
        return [sums[0] * inverses[0]]
    ones, ends = np.ones(len(codes[0])), np.cumsum([len(masses[at]) for at in rest])[:-1]
    shared = {
        (a, b): sparse.coo_array((ones if weights is None else weights, (codes[a], codes[b])))
        for a, b in [(first, at) for at in rest] + [(rest[0], at) for at in rest[1:]]
    }
    across = shared[first, rest[0]] if len(rest) == 1 else sparse.hstack([shared[first, at] for at in rest])
    own, back = sparse.diags_array(np.concatenate([masses[at] for at in rest])), across.T
    if len(rest) > 1:
        own = own + sparse.block_array([[None, shared[rest[0], rest[1]]], [shared[rest[0], rest[1]].T, None]])
    others = _conjugate_gradients(
        lambda x: own @ x - back @ (inverses[first] * (across @ x)),
        np.vstack([sums[at] for at in rest]) - back @ (inverses[first] * sums[first]),
        np.vstack([inverses[at] for at in rest]),
        LEFT_OVER * squares,
    )
    found = dict(zip(rest, np.split(others, ends), strict=True))
    found[first] = inverses[first] * (sums[first] - across @ others)
    return [found[at] for at in range(len(codes))]


def _conjugate_gradients(
    times: Callable[[Floats], Floats], wanted: Floats, scales: Floats, enough: Floats
) -> Floats:
    """Solve for every column at once. One that is done stays put, since the matrix is singular."""
    x, residual, direction = np.zeros(wanted.shape), wanted, scales * wanted
    size = (residual * direction).sum(axis=0)
    for _ in range(MOST_ITERATIONS):
        if not (going := size > enough).any():
            return x
        checkpoint()
        moved = times(direction)
        step = going * size / np.where(going, (direction * moved).sum(axis=0), 1)
        x, residual = x + step * direction, residual - step * moved
        last, size = size, (scales * residual**2).sum(axis=0)
        direction = scales * residual + going * size / np.where(going, last, 1) * direction
    raise InputError("The absorbed categories are too loosely linked to be told apart. Absorb one fewer.")


def explained_away(left: Floats, squares: Floats, weights: Floats | None) -> dict[int, tuple[int, ...]]:
    """Find the columns of which nothing is left, each with the earlier ones that helped to explain it."""
    lengths = np.sqrt(np.where(squares > 0, squares, 1))
    products = (left if weights is None else left * weights[:, None]).T @ left / np.outer(lengths, lengths)
    rest, kept, lost = products.copy(), list[int](), {}
    for at in range(len(products)):
        checkpoint()
        if rest[at, at] > LEAST_NEW_SHARE:
            rest[at:, at:] -= np.outer(rest[at:, at], rest[at, at:] / rest[at, at])
            kept.append(at)
        else:
            recipe = np.linalg.solve(products[np.ix_(kept, kept)], products[kept, at])
            lost[at] = tuple(np.array(kept, dtype=int)[np.abs(recipe) > 1e-5].tolist())
    return lost
