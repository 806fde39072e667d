"""The columns of one series' model, and a fit of them at one origin."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Bools, Floats
from ..lazy import lazy
from .regression import Coefficients
from .seasons import Season

SHORTEST_CYCLE = 8  # for a series that has no season


@dataclass(frozen=True, eq=False)
class Design:
    """The columns of a series, past and future: the drift, then each season's, then the `features`."""

    seasons: list[Season]
    features: Floats

    @lazy
    def X(self) -> Floats:
        drift = np.arange(len(self.features)) / 100
        return np.column_stack([drift, *(season.columns for season in self.seasons), self.features])

    @lazy
    def places(self) -> list[slice]:
        """Return the columns of each season, and last of the features."""
        ends = np.cumsum([1, *(len(season.harmonics) for season in self.seasons), self.features.shape[1]])
        return [slice(*pair) for pair in pairwise(ends)]

    @property
    def cycle(self) -> float:
        return max((season.length for season in self.seasons), default=SHORTEST_CYCLE)

    def usable(self, known: Bools) -> Bools:
        """Mark the columns that these periods can estimate."""
        periods, values = int(known.sum()), self.features[: len(known)][known]
        varies = (np.ptp(values, axis=0) > 0) & (periods > 2 * values.shape[1] + 3)
        return np.concatenate([[periods >= 6], *(season.usable(periods) for season in self.seasons), varies])


@dataclass(frozen=True, eq=False)
class Member:
    """The settings that share a scale and coefficients. `trends` has each one's path, on that scale."""

    is_log: bool
    coefficients: Coefficients
    trends: Floats

    def in_units(self, values: Floats) -> Floats:
        return np.exp(np.minimum(values, 300)) if self.is_log else values

    def paths(self, X: Floats) -> Floats:
        """Return (settings, horizon). The trends already have the drift."""
        return self.in_units(self.trends + X[:, 1:] @ self.coefficients.values[1:])
