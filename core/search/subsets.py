"""Least squares on any subset of the features, from moments alone: no row is touched twice.

A class target is scored as least squares on its 0/1 indicators (the Brier score), which ranks
features much as logistic regression would at a small part of the cost.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..models.moments import Moments

# A ridge far too small to change a score, so that redundant columns do not stop a solve.
JITTER = 1e-8


@dataclass(frozen=True, eq=False)
class Subsets:
    """The moments' last `targets` columns are the target. Errors come as one mean squared error a fold."""

    moments: Moments
    groups: tuple[Ints, ...]
    targets: int

    def columns(self, chosen: Sequence[int]) -> Ints:
        return np.concatenate([np.zeros(0, dtype=int), *(self.groups[group] for group in chosen)])

    def errors(self, chosen: Sequence[int]) -> Floats:
        columns = self.columns(chosen)
        return self._held_out(columns, self._weights(columns))

    def adding(self, group: int) -> "Subsets":
        """What is left of every column once this group has been regressed out, fold by fold."""
        fitting, held, columns = self.moments.fitting, self.moments.held, self.groups[group]
        weights = np.linalg.solve(_block(fitting, columns), fitting[:, columns])
        half = held[:, :, columns] - weights.mT @ held[:, columns][:, :, columns] / 2
        shift = half @ weights
        return Subsets(
            Moments(fitting - fitting[:, :, columns] @ weights, held - shift - shift.mT),
            self.groups,
            self.targets,
        )

    def errors_without_each(self, chosen: Sequence[int]) -> Iterator[Floats]:
        """One inverse serves every drop."""
        columns = self.columns(chosen)
        inverse = np.linalg.inv(_block(self.moments.fitting, columns))
        weights = self._weights(columns)
        held = self.moments.held[:, columns][:, :, columns]
        start = 0
        for group in chosen:
            own = slice(start, start := start + len(self.groups[group]))
            without = weights - inverse[:, :, own] @ np.linalg.solve(inverse[:, own, own], weights[:, own])
            yield self._held_out(columns, without, held)

    def _weights(self, columns: Ints) -> Floats:
        fitting = self.moments.fitting
        return np.linalg.solve(_block(fitting, columns), fitting[:, columns, -self.targets :])

    def _held_out(self, columns: Ints, weights: Floats, block: Floats | None = None) -> Floats:
        held, last = self.moments.held, slice(-self.targets, None)
        block = held[:, columns[:, None], columns] if block is None else block
        change = weights * (block @ weights - 2 * held[:, columns, last])
        return np.asarray(
            np.maximum(np.trace(held[:, last, last], axis1=1, axis2=2) + change.sum(axis=(1, 2)), 0)
        )


def _block(moments: Floats, columns: Ints) -> Floats:
    return moments[:, columns[:, None], columns] + JITTER * np.eye(len(columns))
