"""Two ways to carry a series on. One smooths its level, and the other fits a line to discounted periods."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from .design import Design, Member
from .regression import Coefficients, estimated, grams_at
from .smoothing import Smoothed

# Half-lives are in cycles of the longest season.
SMOOTHED_HALF_LIVES, LINE_HALF_LIVES = (1.0, 4.0), 0.35 * 2.0 ** np.arange(5)
LINE_DAMPINGS, MOST_PERSISTENCE, MOST_RESIDUALS = (0.9, 0.5), 0.98, 400


def smoothed_members(
    is_log: bool, smoothed: Smoothed, known: Bools, design: Design, origins: Ints, horizon: int
) -> Iterator[list[Member]]:
    """Yield the members at each origin. Each smoother comes with the long-run drift and without."""
    seasons = [(at, season.harmonics) for at, season in zip(design.places, design.seasons, strict=False)]
    grams = (grams_at(smoothed, known, origins, cycles * design.cycle) for cycles in SMOOTHED_HALF_LIVES)
    for origin, *sums in zip(origins, *grams, strict=True):
        usable, members = design.usable(known[:origin]), []
        for found in (estimated(gram, mass, usable, seasons) for gram, mass in sums):
            drift = found.values[0] * design.X[origin : origin + horizon, 0]
            level, drifting = (np.r_[-slope, -found.values[1:], 1] for slope in (0, found.values[0]))
            trends = [
                smoothed.ahead(origin, level, horizon),
                smoothed.ahead(origin, drifting, horizon) + drift,
            ]
            members.append(Member(is_log, found, np.vstack(trends)))
        yield members


def line_members(
    is_log: bool,
    y: Floats,
    known: Bools,
    design: Design,
    origins: Ints,
    horizon: int,
    effects: Sequence[Coefficients],
) -> Iterator[list[Member]]:
    """Yield the members at each origin. The features' `effects` at each are given, not fitted.

    Each line goes on with its slope fading, slowly and quickly.
    To both is added what the last two residuals say of the next.
    """
    features, half_lives = design.places[-1], LINE_HALF_LIVES[:, None] * design.cycle
    Z, own = np.column_stack([np.ones(len(y)), design.X[: len(y)], y]) * known[:, None], 1 + features.start
    steps, gram, start = np.arange(1, horizon + 1), np.zeros((len(half_lives), *Z.shape[1:] * 2)), 0
    for origin, given in zip(origins, effects, strict=True):
        weights = 0.5 ** (np.arange(origin)[::-1] / half_lives)
        gram = (
            gram * 0.5 ** ((origin - start) / half_lives[:, None])
            + (Z[start:origin].T * weights[:, None, start:]) @ Z[start:origin]
        )
        at, rest = (
            np.flatnonzero(np.r_[True, design.usable(known[:origin])][:own]),
            np.r_[-given.values[features], 1],
        )
        params, start = np.zeros((len(half_lives), own)), origin
        cross = gram[:, at, own:] @ rest[:, None]
        params[:, at] = np.linalg.solve(gram[:, at[:, None], at] + 1e-6 * np.diag(at > 0), cross)[..., 0]
        recent = Z[:origin][-MOST_RESIDUALS:]
        echoes = _echoes(
            recent[:, own:] @ rest - params @ recent[:, :own].T, weights[:, -MOST_RESIDUALS:], horizon
        )
        times = design.X[origin - 1, 0] + np.cumsum(np.power.outer(LINE_DAMPINGS, steps), axis=1) / 100
        yield [
            Member(
                is_log,
                replace(given, values=np.r_[line[1:], given.values[features]]),
                line[0] + line[1] * times + echo,
            )
            for line, echo in zip(params, echoes, strict=True)
        ]


def _echoes(residuals: Floats, weights: Floats, horizon: int) -> Floats:
    """Carry each row of residuals on by an autoregression with two lags, held stable."""
    lags = np.stack([residuals[:, 1:-1], residuals[:, :-2]], axis=1)
    weighted = lags * weights[:, None, 2:]
    gram = weighted @ lags.swapaxes(1, 2)
    ridge = (1e-6 * gram[:, :1, :1] + 1e-300) * np.eye(2)
    first, second = np.linalg.solve(gram + ridge, weighted @ residuals[:, 2:, None])[..., 0].T
    root = np.sqrt(first**2 + 4 * second + 0j)
    largest = np.maximum(np.abs(first + root), np.abs(first - root)) / 2
    shrink = np.where(largest > MOST_PERSISTENCE, 0.9 / np.maximum(np.abs(first) + np.abs(second), 1e-9), 1)
    path = [residuals[:, -2], residuals[:, -1]]
    for _ in range(horizon):
        path.append(shrink * (first * path[-1] + second * path[-2]))
    return np.array(path[2:]).T
