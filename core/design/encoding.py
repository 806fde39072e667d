"""The design matrix: all the encoders of a model, side by side."""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..lazy import lazy
from ..progress import checkpoint
from ..reading.table import Table
from ..rows import Rows
from .encoders import Encoder, Term
from .expressions import Evaluator, Expression, shared_parts

# A matrix of up to 200 MB is made once and kept. A larger one is made anew, block by block, on each pass.
MOST_KEPT_CELLS = 25_000_000
# Larger than a solver's own blocks, because each term of each block costs a few calls.
ROWS_PER_BLOCK = 8192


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
        return shared_parts(term.expression for term in self.terms)

    def matrix(self, table: Table, rows: Ints) -> Floats:
        X, evaluate = np.empty((len(rows), len(self.terms)), order="F"), Evaluator(table, rows, self._shared)
        for at, term in enumerate(self.terms):
            checkpoint()
            X[:, at] = evaluate(term.expression)
        return X

    def rows(self, table: Table, positions: Ints, y: Floats, passes: int = 2) -> Rows:
        """These rows of the table, in blocks. A single pass gains nothing by a kept matrix."""
        width = len(self.terms)
        if passes > 1 and len(positions) * width <= MOST_KEPT_CELLS:
            whole = cache(lambda: self.matrix(table, positions))
            return Rows(lambda at: whole()[at], width, y)
        cells = min(ROWS_PER_BLOCK * width, MOST_KEPT_CELLS // 8)
        return Rows(lambda at: self.matrix(table, positions[at]), width, y, block_cells=cells)
