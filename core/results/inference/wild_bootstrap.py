"""The wild cluster bootstrap for least squares, whose p-values hold with few clusters.

For each term the residuals are those of a fit without it, and each draw multiplies a cluster's residuals by
one random weight. The t statistic is a ratio of two forms in those weights, so no draw needs a refit.
"""

import numpy as np

from ...arrays import Floats
from ...models.rows import Rows
from ...models.rows.group_sums import clusterings_of, sums_by_code
from ...models.solvers.absorbing import within
from ...models.solvers.fit import Fit
from ...models.solvers.losses import squared_loss
from ...progress import checkpoint
from .reporting import Reporting

MOST_CLUSTERS, DRAWS = 40, 9999
MOST_WORK = 2e9  # rows × clusters × terms²
# Webb's six weights. Plus and minus one would give too few different draws of a few clusters.
WEIGHTS = np.sqrt([0.5, 1, 1.5, 0.5, 1, 1.5]) * np.repeat([-1, 1], 3)


def has_bootstrap(fit: Fit, rows: Rows, clusters: float) -> bool:
    """`fit` has classical errors."""
    is_least_squares = fit.loss is squared_loss and fit.covariance is not None and not fit.first_stages
    work = len(rows) * clusters * (fit.params.size + 10) ** 2
    return is_least_squares and 1 < clusters <= MOST_CLUSTERS and rows.is_at_hand and work <= MOST_WORK


def wild_p_values(fit: Fit, rows: Rows, reporting: Reporting) -> Floats:
    """Return one for each reported term. Of two clusterings, the coarser gets the weights."""
    assert fit.covariance is not None
    rows = fit.partialled or rows
    block, clusterings = rows.whole(), clusterings_of(rows)
    whitened, residuals = fit.covariance.whiten(block.X), fit.slopes(block).residuals[0]
    coarse = min((np.unique(codes, return_inverse=True)[1] for _, codes in clusterings), key=np.max)
    members = np.eye(coarse.max() + 1)[coarse]
    draws = np.vstack(
        [np.ones(coarse.max() + 1), np.random.RandomState(0).choice(WEIGHTS, (DRAWS, coarse.max() + 1))]
    )

    def p_value(estimate: float, root: Floats) -> float:
        checkpoint()
        pull = whitened @ root  # of each row's target on this estimate
        by_cluster = members * (residuals + pull * estimate / (root @ root))[:, None]
        left = by_cluster - whitened @ (block.weighted(whitened).T @ by_cluster)
        left = left if block.absorbed is None else within(list(left.T), block.absorbed, block.weights).left
        gradients = left * block.weighted(pull)[:, None]
        sums = [(sign, sums_by_code(codes, gradients)[1]) for sign, codes in clusterings]
        variances = (draws @ sum(sign * each.T @ each for sign, each in sums) * draws).sum(axis=1)
        if not variances[0] > 1e-20 * (gradients**2).sum():
            return np.nan
        squares = (draws @ (block.weighted(pull) @ by_cluster))[variances > 0] ** 2 / variances[variances > 0]
        return float(np.mean(squares >= squares[0] * (1 - 1e-9)))

    pairs = zip(
        reporting.estimates(fit)[:, 0], reporting.mixed(fit.covariance.in_full(), None)[:, 0], strict=True
    )
    return np.array([np.nan if np.isnan(estimate) else p_value(estimate, root) for estimate, root in pairs])
