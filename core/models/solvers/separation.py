"""Separation: a direction in which the likelihood rises for ever, so that no finite estimate exists.

Each row and rival class give one margin, the row's own score less the rival's, which is linear in
the coefficients. The data are separated if some direction raises a margin and lowers none.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...arrays import Bools, Floats, Ints
from ...notes import InputError
from ..links import Link
from ..rows import Block, Rows
from ..rows.coded import by_pairs, cross_gram, squares
from .basis import Basis
from .fit import Separation

# Once Newton's method has levelled off, a margin that can grow for ever leaves far less doubt than this.
RUNAWAY_DOUBT = 4.5e-5
# The linear programmes get the margins nearest the boundary: those are the ones that bind.
MOST_MARGINS = 4000


@dataclass(frozen=True, eq=False)
class _Margins:
    """A matrix that is never built whole: for each row of data, a row for each rival class."""

    rows: Rows
    basis: Basis
    scale: Floats
    rivals: int

    def times(self, direction: Floats) -> Floats:
        theta = direction.reshape(self.rivals, -1) / self.scale

        def of_block(block: Block) -> Floats:
            return np.ravel(self._contrasts(block) @ (self.basis.of(block.design) @ theta.T)[:, :, None])

        return self.rows.gather(of_block)

    def at(self, positions: Ints) -> Floats:
        rows, rival = np.divmod(positions, self.rivals)
        block = self.rows.take(rows).whole()
        A = self.basis.express(block.X) / self.scale
        contrasts = self._contrasts(block)[np.arange(len(rows)), rival]
        return np.reshape(contrasts[:, :, None] * A[:, None, :], (len(rows), -1))

    def null_space(self, chosen: Bools) -> Floats:
        """The directions that leave all the chosen margins as they are."""

        def products(block: Block) -> Floats:
            A = self.basis.of(block.design)
            contrasts = self._contrasts(block) * chosen.reshape(-1, self.rivals, 1)[block.at]
            return by_pairs(
                self.rivals, lambda a, b: cross_gram(A, (contrasts[:, :, a] * contrasts[:, :, b]).sum(axis=1))
            )

        scale = np.tile(self.scale, self.rivals)
        values, vectors = np.linalg.eigh(self.rows.reduce(products) / scale / scale[:, None])
        return np.asarray(vectors[:, values <= 1e-12 * values[-1]])

    def _contrasts(self, block: Block) -> Floats:
        """(rows, rivals, scores): how each margin is made of the scores."""
        codes, classes = block.y.astype(int), self.rivals + 1
        signs = np.eye(classes)[:, 1:]
        return np.asarray(signs[codes, None] - signs[(codes[:, None] + np.arange(1, classes)) % classes])


def find_separation(rows: Rows, basis: Basis, theta: Floats, link: Link) -> Separation | None:
    if not rows.is_at_hand:
        raise InputError(
            "The fit does not settle, most likely because the classes are separated: for some rows, the "
            "features give the class without error. A small penalty keeps the estimates finite."
        )
    scale = np.sqrt(
        rows.reduce(lambda block: squares(basis.of(block.design), np.ones(len(block.y)))) / len(rows)
    )
    margins = _Margins(rows, basis, scale, len(theta))
    fitted = margins.times((theta * scale).ravel())
    if (fitted > 0).all():
        needed = _fewest_columns(margins.at(np.argsort(fitted)[:MOST_MARGINS]), basis, len(theta))
        return Separation(True, _columns(basis, needed), np.ones(theta.T.shape, dtype=bool))

    growing = _growing_margins(margins, fitted, min(link.cut(1 - RUNAWAY_DOUBT), -link.cut(RUNAWAY_DOUBT)))
    if not growing.any():
        return None
    # A coefficient is finite only if the rows that overlap are enough to pin it down.
    free = margins.null_space(~growing).T.reshape(-1, *theta.shape)
    moves = np.abs((free / scale) @ basis.unshift().T)
    sizes = (1 / scale) @ np.abs(basis.unshift()).T
    unbounded = np.asarray((moves > 1e-6 * sizes).any(axis=0)).T
    return Separation(False, _columns(basis, unbounded), unbounded)


def _growing_margins(margins: _Margins, fitted: Floats, runaway: float) -> Bools:
    """Maximises Σ t, where 0 ≤ t ≤ min(1, margin). Each t ends at 1 if its margin can grow, else at 0."""
    from scipy.optimize import linprog

    growing = fitted > runaway
    directions = margins.null_space(~growing)
    if not growing.any() or not directions.size:
        return np.zeros(len(fitted), dtype=bool)
    # A margin that any of the directions moves is moved by a random mix of them.
    growing &= (
        np.abs(margins.times(directions @ np.random.RandomState(0).normal(size=directions.shape[1]))) > 1e-7
    )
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
