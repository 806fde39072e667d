"""The rows that a solver learns from. It sees them a block at a time, and never needs all of X."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...arrays import BLOCK_CELLS, Floats, Ints, row_blocks, sample_of, weighted_quantile
from ...lazy import lazy
from .coded import Matrix, columns_of, dense
from .threads import in_threads

Result = TypeVar("Result")
Selection = slice | Ints
Folds = list[tuple[Ints, Ints]]  # the positions to fit on, and those held out
THREADED_ROWS = 200_000
_PER_ROW = (
    "y",
    "precision",
    "frequency",
    "offset",
    "groups",
    "second_groups",
    "absorbed",
    "instruments",
    "follow_up",
)


def added(left: Any, right: Any) -> Any:
    return tuple(map(added, left, right)) if isinstance(left, tuple) else left + right


@dataclass(frozen=True, eq=False)
class Block:
    """A `precision` of 2 halves a row's variance. A `frequency` of 2 makes it stand for two rows."""

    at: Selection
    make_X: Callable[[], Matrix]
    y: Floats
    precision: Floats | None
    frequency: Floats | None
    offset: Floats | None
    groups: Ints | None
    second_groups: Ints | None
    absorbed: Ints | None
    instruments: Floats | None
    follow_up: Floats | None

    @lazy
    def design(self) -> Matrix:
        return self.make_X()

    @lazy
    def X(self) -> Floats:
        """Return the design matrix with every dummy written out."""
        return dense(self.design)

    @lazy
    def weights(self) -> Floats | None:
        """What a row counts for in a sum. None stands for all ones, which saves the multiplying."""
        if self.precision is None or self.frequency is None:
            return self.frequency if self.precision is None else self.precision
        return self.precision * self.frequency

    @property
    def count(self) -> float:
        return len(self.y) if self.frequency is None else float(self.frequency.sum())

    @property
    def mass(self) -> float:
        return len(self.y) if self.weights is None else float(self.weights.sum())

    @property
    def y_less_offset(self) -> Floats:
        return self.y if self.offset is None else (self.y.T - self.offset).T

    def weighted(self, values: Floats, power: float = 1.0) -> Floats:
        """`values` has a row for each row of the block."""
        return values if self.weights is None else (values.T * self.weights**power).T


@dataclass(frozen=True, eq=False)
class Rows:
    """`matrix` makes X for some of the rows. `y` may have a column for each of several targets."""

    matrix: Callable[[Selection], Matrix]
    width: int
    y: NDArray[Any]
    precision: Floats | None = None
    frequency: Floats | None = None
    offset: Floats | None = None
    groups: Ints | None = None
    block_cells: int = BLOCK_CELLS
    second_groups: Ints | None = None
    absorbed: Ints | None = None  # a column of codes for each category
    instruments: Floats | None = None
    follow_up: Floats | None = None  # each row's time, and 1 if that ended in an event

    @classmethod
    def of(cls, X: Floats, y: Floats, **more: Any) -> "Rows":
        return cls(X.__getitem__, X.shape[1], y, **more)

    def __len__(self) -> int:
        return len(self.y)

    def reduce(
        self, work: Callable[[Block], Result], merge: Callable[[Result, Result], Result] = added
    ) -> Result:
        """Blocks are merged in a fixed order, so the result never varies from run to run."""
        is_long = len(self) >= THREADED_ROWS and self.width
        stretches = row_blocks(len(self), self.width, self.block_cells)
        return reduce(merge, (in_threads if is_long else map)(lambda at: work(self._block(at)), stretches))

    def gather(self, work: Callable[[Block], Floats]) -> Floats:
        """A value or a few for each row."""
        return np.concatenate(self.reduce(lambda block: [work(block)]))

    def take(self, positions: Ints) -> "Rows":
        return replace(self, matrix=lambda at: self.matrix(positions[at]), **self._per_row(positions))

    def in_folds(self, folds: Folds) -> list[tuple["Rows", "Rows"]]:
        return [(self.take(fitting), self.take(held)) for fitting, held in folds]

    def sample(self, most: int) -> "Rows":
        """The same rows every time, held in memory."""
        block = self._block(sample_of(len(self), most))
        return replace(self, matrix=block.design.__getitem__, **self._per_row(block.at))

    def with_columns(self, columns: Ints) -> "Rows":
        return self.changed(
            lambda rows: replace(
                rows, matrix=lambda at: columns_of(rows.matrix(at), columns), width=len(columns)
            )
        )

    def changed(self, change: Callable[["Rows"], "Rows"]) -> "Rows":
        """`change` must treat each row by itself, so that it can be applied to any part of them."""
        return change(self)

    def median(self, values: Callable[[Block], Floats]) -> float:
        """Take the median, with each row as often as its frequency says."""
        return weighted_quantile(self.gather(values), 0.5, self.frequency)

    def total(self, values: Callable[[Block], Floats]) -> float:
        """A weighted sum."""
        return self.reduce(lambda block: float(block.weighted(values(block)).sum()))

    @property
    def is_at_hand(self) -> bool:
        """Can a value be kept for each row?"""
        return True

    @property
    def count(self) -> float:
        """How many rows these stand for."""
        return len(self) if self.frequency is None else float(self.frequency.sum())

    def without_X(self) -> "Rows":
        """For sums over y and the weights, which can then take far larger blocks."""
        return self.changed(
            lambda rows: replace(rows, matrix=lambda at: np.empty((len(rows.y[at]), 0)), width=0)
        )

    def whole(self) -> Block:
        """For a few rows, or for a method that must visit them in an order of its own."""
        return self._block(slice(0, len(self)))

    def _block(self, at: Selection) -> Block:
        return Block(at, lambda: self.matrix(at), **self._per_row(at))

    def _per_row(self, at: Selection) -> dict[str, Any]:
        return {name: None if (values := getattr(self, name)) is None else values[at] for name in _PER_ROW}
