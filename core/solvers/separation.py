"""Separation: a direction in which the likelihood rises for ever, so that no finite estimate exists.

Each row and rival class give one margin, the row's own score less the rival's, which is linear in
the coefficients. The data are separated if some direction raises a margin and lowers none.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats, Ints
from ..rows import Block, Rows
from .basis import Basis
from .fit import Separation

# Once Newton's method has levelled off, every margin that can grow for ever is far above this.
RUNAWAY_MARGIN = 10.0
# The linear programmes get the margins nearest the boundary: those are the ones that bind.
MOST_MARGINS = 4000


@dataclass(frozen=True, eq=False)
class _Margins:
    """A matrix that is never built whole: for each row of data, a row for each rival class."""

    rows: Rows
    basis: Basis
    scale: Floats
    rivals: int

    def times(self, directions: Floats, summary: Callable[[Floats], Floats] = np.asarray) -> Floats:
        return self.rows.gather(lambda block: summary(self._of(block) @ directions))

    def at(self, positions: Ints) -> Floats:
        rows, rival = np.divmod(positions, self.rivals)
        used, place = np.unique(rows, return_inverse=True)
        return self._of(self.rows.take(used).whole())[place * self.rivals + rival]

    def null_space(self, chosen: Bools) -> Floats:
        """The directions that leave all the chosen margins as they are."""

        def products(block: Block) -> Any:
            own = self._of(block)[chosen.reshape(-1, self.rivals)[block.at].ravel()]
            return own.T @ own

        values, vectors = np.linalg.eigh(self.rows.reduce(products))
        return np.asarray(vectors[:, values <= 1e-12 * values[-1]])

    def _of(self, block: Block) -> Floats:
        A, codes, classes = self.basis.express(block.X) / self.scale, block.y.astype(int), self.rivals + 1
        signs = np.eye(classes)[:, 1:]
        contrasts = signs[codes, None] - signs[(codes[:, None] + np.arange(1, classes)) % classes]
        return np.reshape(contrasts[:, :, :, None] * A[:, None, None, :], (len(A) * self.rivals, -1))


def find_separation(rows: Rows, basis: Basis, theta: Floats) -> Separation | None:
    scale = np.sqrt(rows.reduce(lambda block: (basis.express(block.X) ** 2).sum(axis=0)) / len(rows))
    margins = _Margins(rows, basis, scale, len(theta))
    fitted = margins.times((theta * scale).ravel())
    if (fitted > 0).all():
        needed = _fewest_columns(margins.at(np.argsort(fitted)[:MOST_MARGINS]), basis, len(theta))
        return Separation(True, _columns(basis, needed), np.ones(theta.T.shape, dtype=bool))

    growing = _growing_margins(margins, fitted)
    if not growing.any():
        return None
    # A coefficient is finite only if the rows that overlap are enough to pin it down.
    free = margins.null_space(~growing).T.reshape(-1, *theta.shape)
    moves = np.abs((free / scale) @ basis.unshift().T)
    sizes = (1 / scale) @ np.abs(basis.unshift()).T
    unbounded = (moves > 1e-6 * sizes).any(axis=0).T
    return Separation(False, _columns(basis, unbounded), unbounded)


def _growing_margins(margins: _Margins, fitted: Floats) -> Bools:
    """Maximises Σ t, where 0 ≤ t ≤ min(1, margin). Each t ends at 1 if its margin can grow, else at 0."""
    from scipy.optimize import linprog

    growing = fitted > RUNAWAY_MARGIN
    directions = margins.null_space(~growing)
    if not growing.any() or not directions.size:
        return np.zeros(len(fitted), dtype=bool)
    growing &= margins.times(directions, lambda along: np.abs(along).max(axis=1)) > 1e-7
    tested = np.flatnonzero(growing)[np.argsort(fitted[growing])[:MOST_MARGINS]]
    rows, width = len(tested), directions.shape[1]
    if rows:
        result = linprog(
            np.r_[np.zeros(width), -np.ones(rows)],
            A_ub=sparse.hstack(
                [sparse.csr_array(-(margins.at(tested) @ directions).round(9)), sparse.eye_array(rows)]
            ),
            b_ub=np.zeros(rows),
            bounds=[(-1e6, 1e6)] * width + [(0, 1)] * rows,
        )
        if result.success:
            growing[tested] = result.x[width:] > 0.5
    return growing


def _fewest_columns(margins: Floats, basis: Basis, others: int) -> Bools:
    """The separating direction of least ‖w‖₁, which uses few columns."""
    from scipy.optimize import linprog

    cost = np.tile(np.r_[[0.0] * basis.intercept, np.ones(len(basis.kept))], 2 * others)
    result = linprog(cost, A_ub=np.hstack([-margins, margins]), b_ub=-np.ones(len(margins)))
    if not result.success:
        return np.ones((basis.width, others), dtype=bool)
    return np.asarray(result.x.reshape(2, others, basis.width).sum(axis=0).T > 1e-9)


def _columns(basis: Basis, involved: Bools) -> tuple[int, ...]:
    return tuple(int(j) for j in basis.kept[involved[int(basis.intercept) :].any(axis=1)])
