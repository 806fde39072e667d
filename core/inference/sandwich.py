"""Standard errors that allow each row its own variance, for any fit that has a likelihood."""

import numpy as np

from ..arrays import Floats
from ..rows import Block, Rows
from ..solvers.covariance import Covariance, root_of
from ..solvers.fit import Fit

# A row this close to leverage 1 fixes its own fitted value, and its residual says nothing.
FULL_LEVERAGE = 1 - 1e-8


def hc3(fit: Fit, classical: Covariance, rows: Rows) -> Covariance:
    """It is undefined for a coefficient that rests on a row of leverage 1, whose variance is 0 / 0."""
    (root,) = classical.unshifted_root()

    def sums(block: Block) -> tuple[Floats, Floats]:
        Q = classical.whiten(block.X)
        leverage = (Q**2).sum(axis=1) * fit.slopes(block).curvature(0, 0)
        leverage *= 1 if block.precision is None else block.precision
        full = leverage > FULL_LEVERAGE
        times = np.sqrt(1 if block.frequency is None else block.frequency)
        pulls = fit.row_scores(block, Q) * (times / np.where(full, np.inf, 1 - leverage))[:, None]
        return pulls.T @ pulls, ((Q[full] @ root.T) ** 2).sum(axis=0)

    meat, resting = rows.reduce(sums)
    undefined = np.flatnonzero(resting > 1e-12 * (root**2).sum(axis=1))
    return Covariance(classical.basis, classical.root @ root_of(meat), np.ones(()), tuple(undefined.tolist()))
