"""Least squares on any subset of the features, from moments alone: no row is touched twice.

A class target is scored as least squares on its 0/1 indicators (the Brier score), which ranks
features much as logistic regression would at a small part of the cost. `refits.py` has the model's own loss.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from ..models.solvers.moments import Moments
from ..progress import checkpoint

# A ridge far too small to change a score, so that redundant columns do not stop a solve.
JITTER = 1e-8


@dataclass(frozen=True, eq=False)
class Subsets:
    """Mean products for each fold's fitting rows and held-out rows, both about the fitting rows' means.

    Their last `targets` columns are the target. Errors come as one mean squared error a fold.
    """

    fitting: Floats
    held: Floats
    groups: tuple[Ints, ...]
    targets: int

    @classmethod
    def over(cls, folds: list[tuple[Moments, Moments]], groups: tuple[Ints, ...], targets: int) -> "Subsets":
        held = np.array([out.about(inside.mean) for inside, out in folds])
        return cls(np.array([inside.covariance for inside, _ in folds]), held, groups, targets)

    def columns(self, chosen: Sequence[int]) -> Ints:
        return np.concatenate([np.zeros(0, dtype=int), *(self.groups[group] for group in chosen)])

    def errors(self, chosen: Sequence[int]) -> Floats:
        columns = self.columns(chosen)
        return self._held_out(columns, self._weights(columns))

    def adding(self, group: int) -> "Subsets":
        """What is left of every column once this group has been regressed out, fold by fold."""
        checkpoint()
        fitting, held, columns = self.fitting, self.held, self.groups[group]
        coefficients = np.linalg.solve(_block(fitting, columns), fitting[:, columns])
        half = held[:, :, columns] - coefficients.mT @ held[:, columns][:, :, columns] / 2
        shift = half @ coefficients
        return replace(
            self, fitting=fitting - fitting[:, :, columns] @ coefficients, held=held - shift - shift.mT
        )

    def errors_without_each(self, chosen: Sequence[int]) -> Iterator[Floats]:
        """One inverse serves every drop."""
        columns = self.columns(chosen)
        inverse = _by_fold(np.linalg.inv, _block(self.fitting, columns))
        coefficients = self._weights(columns)
        held = self.held[:, columns[:, None], columns]
        held_inverse, held_weights = _by_fold(np.matmul, held, inverse), held @ coefficients
        start = 0
        for group in chosen:
            span = slice(start, start := start + len(self.groups[group]))
            shift = np.linalg.solve(inverse[:, span, span], coefficients[:, span])
            without = coefficients - inverse[:, :, span] @ shift
            yield self._held_out(columns, without, held_weights - held_inverse[:, :, span] @ shift)

    def _weights(self, columns: Ints) -> Floats:
        fitting = self.fitting
        block, cross = _block(fitting, columns), fitting[:, columns, -self.targets :]
        return cross / block if len(columns) == 1 else np.linalg.solve(block, cross)

    def _held_out(
        self, columns: Ints, coefficients: Floats, held_times_weights: Floats | None = None
    ) -> Floats:
        checkpoint()
        held, last = self.held, slice(-self.targets, None)
        if held_times_weights is None:
            held_times_weights = held[:, columns[:, None], columns] @ coefficients
        change = coefficients * (held_times_weights - 2 * held[:, columns, last])
        return np.asarray(
            np.maximum(np.trace(held[:, last, last], axis1=1, axis2=2) + change.sum(axis=(1, 2)), 0)
        )


def _by_fold(operation: Callable[..., Floats], *stacks: Floats) -> Floats:
    """Work fold by fold, since on a wide table one is all that fits between two chances to stop."""
    done = []
    for matrices in zip(*stacks, strict=True):
        checkpoint()
        done.append(operation(*matrices))
    return np.array(done)


def _block(moments: Floats, columns: Ints) -> Floats:
    block = moments[:, columns[:, None], columns]
    np.einsum("fii->fi", block)[...] += JITTER
    return block
