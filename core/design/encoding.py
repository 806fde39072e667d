"""The design matrix: all the encoders of a model, side by side."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import TypeGuard

import numpy as np

from ..arrays import BLOCK_CELLS, Bools, Floats, Ints
from ..data.table import Table
from ..expressions.evaluator import Evaluator
from ..expressions.tree import Expression, shared_parts
from ..lazy import lazy
from ..models.rows import Rows, Selection
from ..models.rows.coded import Coded, Matrix
from ..notes import InputError
from ..progress import checkpoint
from ..settings import settings
from .encoders import Category, Encoder, Term

# A matrix of up to 200 MB may be kept. A larger one is made anew, block by block, on each pass.
SMALL_CELLS, MOST_KEPT_CELLS = 4_000_000, 25_000_000
# Larger than a solver's own blocks, because each term of each block costs a few calls.
ROWS_PER_BLOCK = 32768
# A category with this many dummies is coded, for the solvers that can use that.
FEWEST_CODED = 16
CODED_BLOCK_CELLS = 1_500_000


@dataclass(frozen=True, eq=False)
class Encoding:
    encoders: tuple[Encoder, ...]

    @lazy
    def terms(self) -> tuple[Term, ...]:
        return tuple(term for encoder in self.encoders for term in encoder.terms)

    @lazy
    def groups(self) -> tuple[Ints, ...]:
        """The matrix columns of each encoder."""
        ends = accumulate((encoder.width for encoder in self.encoders), initial=0)
        return tuple(np.arange(start, end) for start, end in pairwise(ends))

    @property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    @property
    def unit_scale(self) -> Bools:
        return np.array([term.unit_scale for term in self.terms], dtype=bool)

    @lazy
    def _shared(self) -> frozenset[Expression]:
        return shared_parts(self.terms[at].expression for at in self._written.tolist())

    @lazy
    def _wide(self) -> tuple[tuple[Category, int], ...]:
        """The categories that can be coded, each with its first column."""
        placed = zip(self.encoders, self.groups, strict=True)
        return tuple((encoder, int(group[0])) for encoder, group in placed if is_wide(encoder))

    @lazy
    def _written(self) -> Ints:
        """The columns that a coded matrix writes out."""
        placed = zip(self.encoders, self.groups, strict=True)
        return np.array([at for encoder, group in placed if not is_wide(encoder) for at in group], dtype=int)

    def matrix(self, table: Table, rows: Ints) -> Floats:
        require_cells(len(self.terms), len(rows))
        X = (np.zeros if self._wide else np.empty)((len(rows), len(self.terms)), order="F")
        evaluate = Evaluator(table, rows, self._shared)
        self._write(X, self._written, self._written, evaluate)
        for category, start in self._wide:
            dummies, group = X[:, start : start + category.width], evaluate(category.group)
            filled = np.flatnonzero(group >= category.has_baseline)
            dummies[filled, group[filled] - category.has_baseline] = 1
            dummies[group < 0] = category.shares[category.has_baseline :]
        return X

    def compact(self, table: Table, rows: Ints) -> Matrix:
        """Coded, if it has a wide category. Then no row may be `unseen`."""
        if not self._wide:
            return self.matrix(table, rows)
        evaluate, width = Evaluator(table, rows, self._shared), len(self.terms)
        numbers = np.empty((len(rows), len(self._written)), order="F")
        self._write(numbers, np.arange(len(self._written)), self._written, evaluate)
        groups = (
            (evaluate(category.group).astype(np.intp) - category.has_baseline, start)
            for category, start in self._wide
        )
        return Coded(
            numbers,
            self._written,
            np.array([np.where(at < 0, width, at + start) for at, start in groups]),
            width,
        )

    def unseen(self, table: Table, rows: Ints) -> Bools:
        """The rows that have a share of every level of a wide category, and so cannot be coded."""
        found, evaluate = np.zeros(len(rows), dtype=bool), Evaluator(table, rows)
        for category, _ in self._wide:
            found |= evaluate(category.group) < 0
        return found

    def rows(self, table: Table, positions: Ints, y: Floats, passes: int = 2, compact: bool = False) -> Rows:
        """These rows of the table, in blocks. A single pass gains nothing by a kept matrix."""
        width, is_coded = len(self.terms), compact and bool(self._wide)
        make = self.compact if compact else self.matrix
        stored = len(self._written) + len(self._wide) if is_coded else width
        # A coded block's sums take terms² to make, whatever its length, so it is long.
        coded_cells = width * max(CODED_BLOCK_CELLS // stored, width) if is_coded else 0
        cells = coded_cells or min(ROWS_PER_BLOCK * width, MOST_KEPT_CELLS // 8)
        if passes == 1 or len(positions) * stored > min(MOST_KEPT_CELLS, settings().max_cells):
            return Rows(lambda at: make(table, positions[at]), width, y, block_cells=cells)
        is_small = len(positions) * stored <= SMALL_CELLS
        matrix = _kept_once_reused(partial(make, table), positions, 0 if is_small else 2.2)
        return Rows(matrix, width, y, block_cells=BLOCK_CELLS if is_small and not is_coded else cells)

    def _write(self, X: Floats, places: Ints, terms: Ints, evaluate: Evaluator) -> None:
        for place, at in zip(places.tolist(), terms.tolist(), strict=True):
            checkpoint()
            evaluate.into(X[:, place], self.terms[at].expression)


def _kept_once_reused(
    make: Callable[[Ints], Matrix], positions: Ints, passes: float
) -> Callable[[Selection], Matrix]:
    """For the first passes, making the blocks anew is quicker than filling fresh memory."""
    whole, made, lock = cache(lambda: make(positions)), 0, threading.Lock()

    def matrix(at: Selection) -> Matrix:
        nonlocal made
        if made >= passes * len(positions):
            with lock:
                return whole()[at]
        made += len(rows := positions[at])
        return make(rows)

    return matrix


def is_wide(encoder: Encoder) -> TypeGuard[Category]:
    return isinstance(encoder, Category) and encoder.width >= FEWEST_CODED


def require_cells(terms: int, rows: int) -> None:
    if terms * rows > max(limit := settings().max_cells, MOST_KEPT_CELLS):
        raise InputError(
            f"This needs all {terms:,} terms written out for {rows:,} rows, and the limit is {limit:,} cells."
        )
