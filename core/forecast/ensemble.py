"""One series' forecast: the average of the settings that have lately forecast it best.

Part of it comes from smoothed levels and part from discounted lines, since they fail in different ways.
At each origin both the coefficients and the choice of settings come from earlier periods alone.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import add

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..progress import checkpoint
from .design import Design, Member
from .smoothing import Smoothed
from .trends import line_members, smoothed_members

BEST_SHARE = 0.6  # of the settings get a weight, which falls in step with their rank


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Each member has `weights` for its settings.

    `backtests` has the forecast made at each of the `origins`.
    """

    design: Design
    members: list[Member]
    weights: list[Floats]
    origins: Ints
    backtests: Floats

    def predict(self, X: Floats) -> Floats:
        return np.asarray(
            sum(w @ member.paths(X) for w, member in zip(self.weights, self.members, strict=True))
        )

    def adjusted(self, values: Floats, change: Floats) -> Floats:
        """Return what these values would be if their rows of the design were changed by so much."""
        moved = ((member.is_log, change @ member.coefficients.values) for member in self.members)
        each = (values * np.exp(np.minimum(move, 300)) if is_log else values + move for is_log, move in moved)
        return np.asarray(sum(weights.sum() * new for weights, new in zip(self.weights, each, strict=True)))

    @property
    def log_share(self) -> float:
        return float(
            sum(w.sum() * member.is_log for w, member in zip(self.weights, self.members, strict=True))
        )


def fit_ensemble(y: Floats, design: Design, origins: Ints, horizon: int) -> Ensemble:
    """`origins` are the first periods of the back-tests, in order. The first of `y` must be known."""
    known, every = ~np.isnan(y), np.r_[origins, len(y)]
    scales = {False: np.nan_to_num(y)} | ({True: np.log(np.where(y > 0, y, 1))} if y[0] > 0 else {})
    levels: list[list[Member]] = [[] for _ in every]
    lines: list[list[Member]] = [[] for _ in every]
    for is_log, smoothed in _smoothed(scales, design.X[: len(y)], known):
        checkpoint()
        first = list(smoothed_members(is_log, smoothed, known, design, every, horizon))
        effects = [members[-1].coefficients for members in first]
        second = line_members(is_log, scales[is_log], known, design, every, horizon, effects)
        levels, lines = (list(map(add, old, new)) for old, new in ((levels, first), (lines, second)))
    weights, forecasts = zip(
        *(_averaged(kind, y, design, every, horizon) for kind in (levels, lines)), strict=True
    )
    shares = _shares(np.stack(forecasts, axis=1), actuals(y, every, horizon), every)
    final = [share * each for share, kind in zip(shares[-1], weights, strict=True) for each in kind]
    backtests = np.einsum("ok,koh->oh", shares, forecasts)[:-1]
    return Ensemble(design, levels[-1] + lines[-1], final, origins, backtests)


def _shares(forecasts: Floats, actual: Floats, origins: Ints) -> Floats:
    """Return (origins, kinds). After a trend has turned, the lines miss by more, and so count for less."""
    losses = _known_losses(np.abs(forecasts - actual[:, None])[:, :, None], origins)[..., 0] + 1e-300
    trust = (losses.min(axis=1, keepdims=True) / losses) ** 2
    return np.asarray(trust / trust.sum(axis=1, keepdims=True))


def actuals(y: Floats, origins: Ints, horizon: int) -> Floats:
    """Return (origins, horizon), with NaN past the end."""
    return np.asarray(np.r_[y, np.full(horizon, np.nan)][np.add.outer(origins, np.arange(horizon))])


def _smoothed(scales: Mapping[bool, Floats], X: Floats, known: Bools) -> Iterator[tuple[bool, Smoothed]]:
    """The scales share the smoothing of X. Each in turn gets its own target as the last column, in place."""
    whole = Smoothed.of(np.column_stack([X, *scales.values()]), known)
    for at, is_log in enumerate(scales):
        for values in vars(whole).values():
            values[..., X.shape[1]] = values[..., X.shape[1] + at]
        yield is_log, Smoothed(*(values[..., : X.shape[1] + 1] for values in vars(whole).values()))


def _averaged(
    members: list[list[Member]], y: Floats, design: Design, origins: Ints, horizon: int
) -> tuple[list[Floats], Floats]:
    """Return the last origin's weights for each member, and the forecast at every origin."""
    paths = np.array(
        [
            [each.paths(design.X[at : at + horizon]) for each in row]
            for at, row in zip(origins, members, strict=True)
        ]
    )
    # The log is given up from the first value that has none, and not before.
    barred = np.outer(np.cumsum(y <= 0)[origins - 1] > 0, [each.is_log for each in members[0]])
    losses = _known_losses(np.abs(paths - actuals(y, origins, horizon)[:, None, None]), origins)
    losses = np.where(barred[..., None], np.inf, losses).reshape(len(origins), -1)
    ranks = (losses[:, :, None] > losses[:, None, :]).sum(axis=2)
    weights = np.maximum(BEST_SHARE * np.isfinite(losses).sum(axis=1, keepdims=True) - ranks, 0)
    weights = (weights / weights.sum(axis=1, keepdims=True)).reshape(paths.shape[:3])
    return list(weights[-1]), (weights[..., None] * paths).sum(axis=(1, 2))


def _known_losses(misses: Floats, origins: Ints) -> Floats:
    """Sum each setting's misses that were known at each origin. The older count for less."""
    age = origins[:, None, None] - np.add.outer(origins, np.arange(misses.shape[3]))
    counted = 0.5 ** (np.maximum(age, 0) / max(np.ptp(origins) / 2, 1)) * (age > 0)
    return np.tensordot(counted, np.nan_to_num(misses), axes=([1, 2], [0, 3]))
