"""A forecast taken apart, in the target's units: its trend, its seasons and each feature."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from ..arrays import Floats, Ints
from ..data.column import Column
from .forecast import Forecast
from .plans import assumed, is_switch


def trend_of(found: Forecast) -> tuple[Floats, Floats]:
    """Return the history and the future with no season, and with the features at their averages."""
    (index, _), past, future = found.history, [], []
    for model in found.models:
        ensemble, y = model.ensemble, model.series.y
        X, features = ensemble.design.X, ensemble.design.places[-1]
        plain = np.zeros_like(X)
        plain[:, 0], plain[:, features] = X[:, 0], X[: len(y), features].mean(axis=0)
        past.append(np.pad(ensemble.adjusted(y, (plain - X)[: len(y)]), (len(index) - len(y), 0)))
        future.append(ensemble.predict(plain[len(y) :]))
    return np.sum(past, axis=0), np.sum(future, axis=0)


def season_effects(found: Forecast) -> dict[str, tuple[Ints, Floats]]:
    """Give each season's last whole cycle: its periods, and what it adds to the present trend in each."""
    effects: dict[str, tuple[Ints, Floats]] = {}
    for model in found.models:
        design, end = model.ensemble.design, len(model.series.y)
        level = trend_of(replace(found, models=(model,)))[1][:1]
        for season, columns in zip(design.seasons, design.places, strict=False):
            change = np.zeros((length := round(season.length), design.X.shape[1]))
            change[:, columns] = design.X[end - length : end, columns]
            so_far = effects[season.name][1] if season.name in effects else 0
            effects[season.name] = (
                found.panel.end + np.arange(-length, 0),
                so_far + model.ensemble.adjusted(level, change) - level,
            )
    return effects


@dataclass(frozen=True)
class FeatureEffect:
    """What a change from `start` `to` another value adds in an average future period, and its 95% reach."""

    column: Column
    start: float
    to: float
    size: float
    reach: float


def feature_effects(found: Forecast) -> Iterator[FeatureEffect]:
    """A number rises by a round step. A category goes from its usual level to each other."""
    for at, column in enumerate(found.panel.features):
        history = np.concatenate([model.series.features[:, at] for model in found.models])
        usual, seen = assumed(column, history), np.unique(history[~np.isnan(history)])
        others = seen[seen != usual]
        if len(others) and not is_switch(column):
            others = np.array([usual + 10 ** np.floor(np.log10(2 * np.nanstd(history)))])
        effects = (_effect(found, at, usual, float(other)) for other in others)
        yield from (effect for effect in effects if effect.reach or effect.size)


def _effect(found: Forecast, at: int, start: float, to: float) -> FeatureEffect:
    column, size, variance = found.panel.features[at], 0.0, 0.0
    for model in found.models:
        before, ensemble = found.future(model), model.ensemble
        before[:, at] = start if is_switch(column) else before[:, at]
        after = before + (to - start) * (np.arange(before.shape[1]) == at)
        old, new = (model.rows(found.panel, values) for values in (before, after))
        size += float((ensemble.predict(new) - ensemble.predict(old)).mean())
        change, level = (new - old)[0], (ensemble.predict(new) + ensemble.predict(old)).mean() / 2
        reaches = [
            stdtrit(known.df, 0.975)
            * np.sqrt(change @ known.covariance @ change)
            * (level if member.is_log else 1)
            for member in ensemble.members
            for known in [member.coefficients]
        ]
        variance += float(np.dot([weights.sum() for weights in ensemble.weights], reaches)) ** 2
    return FeatureEffect(column, start, to, size, variance**0.5)
