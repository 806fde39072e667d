"""Separation: a direction in which the likelihood rises for ever, so that no finite estimate exists.

Each row and rival class give one margin, the row's own score less the rival's, which is linear in
the coefficients. The data are separated if some direction raises a margin and lowers none.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats, Ints
from .factor import Frame

# Once Newton's method has levelled off, every margin that can grow for ever is far above this.
RUNAWAY_MARGIN = 10.0
# The linear programmes get the margins nearest the boundary: those are the ones that bind.
MOST_MARGINS = 4000


@dataclass(frozen=True, eq=False)
class Separation:
    complete: bool
    columns: tuple[int, ...]  # the columns of X that do the separating
    unbounded: Bools  # a row per coefficient of the frame, a column per class after the first


def find_separation(X: Floats, codes: Ints, frame: Frame, theta: Floats) -> Separation | None:
    A = frame.rows(X)
    scale = np.sqrt((A**2).mean(axis=0))
    A /= scale
    margins = _margin_rows(A, codes, len(theta) + 1)
    fitted = margins @ (theta * scale).ravel()
    if (fitted > 0).all():
        needed = _fewest_columns(margins[np.argsort(fitted)[:MOST_MARGINS]], frame, len(theta))
        return Separation(True, _columns(frame, needed), np.ones(theta.T.shape, dtype=bool))

    growing = _growing_margins(margins, fitted)
    if not growing.any():
        return None
    # A coefficient is finite only if the rows that overlap are enough to pin it down.
    free = _null_space(margins[~growing]).T.reshape(-1, *theta.shape)
    moves = np.abs((free / scale) @ frame.unshift().T)
    sizes = (1 / scale) @ np.abs(frame.unshift()).T
    unbounded = (moves > 1e-6 * sizes).any(axis=0).T
    return Separation(False, _columns(frame, unbounded), unbounded)


def _margin_rows(A: Floats, codes: Ints, classes: int) -> Floats:
    signs = np.eye(classes)[:, 1:]
    contrasts = [signs[codes] - signs[(codes + step) % classes] for step in range(1, classes)]
    return np.vstack([(contrast[:, :, None] * A[:, None, :]).reshape(len(A), -1) for contrast in contrasts])


def _null_space(rows: Floats) -> Floats:
    values, vectors = np.linalg.eigh(rows.T @ rows)
    return np.asarray(vectors[:, values <= 1e-12 * values[-1]])


def _growing_margins(margins: Floats, fitted: Floats) -> Bools:
    """Maximises Σ t, where 0 ≤ t ≤ min(1, margin). Each t ends at 1 if its margin can grow, else at 0."""
    from scipy.optimize import linprog

    growing = fitted > RUNAWAY_MARGIN
    directions = _null_space(margins[~growing])
    if not growing.any() or not directions.size:
        return np.zeros(len(margins), dtype=bool)
    along = margins @ directions
    growing &= np.abs(along).max(axis=1) > 1e-7
    tested = np.flatnonzero(growing)[np.argsort(fitted[growing])[:MOST_MARGINS]]
    rows, width = len(tested), directions.shape[1]
    if rows:
        result = linprog(
            np.r_[np.zeros(width), -np.ones(rows)],
            A_ub=sparse.hstack([sparse.csr_array(-along[tested].round(9)), sparse.eye_array(rows)]),
            b_ub=np.zeros(rows),
            bounds=[(-1e6, 1e6)] * width + [(0, 1)] * rows,
        )
        if result.success:
            growing[tested] = result.x[width:] > 0.5
    return growing


def _fewest_columns(margins: Floats, frame: Frame, others: int) -> Bools:
    """The separating direction of least ‖w‖₁, which uses few columns."""
    from scipy.optimize import linprog

    cost = np.tile(np.r_[[0.0] * frame.intercept, np.ones(len(frame.kept))], 2 * others)
    result = linprog(cost, A_ub=np.hstack([-margins, margins]), b_ub=-np.ones(len(margins)))
    if not result.success:
        return np.ones((frame.width, others), dtype=bool)
    return np.asarray(result.x.reshape(2, others, frame.width).sum(axis=0).T > 1e-9)


def _columns(frame: Frame, involved: Bools) -> tuple[int, ...]:
    return tuple(int(j) for j in frame.kept[involved[int(frame.intercept) :].any(axis=1)])
