"""Quantile regression: the line that a chosen share of the rows lie below."""

import numpy as np

from ...arrays import Floats
from ..outcomes.quantities import A_QUANTILE
from ..solvers.fit import Fit
from ..solvers.quantile import pinball, quantile
from .family import AS_RIDGE, TESTED_QUANTITY, Family, Task, for_any_quantity
from .reference import Answer, Inputs, Reference

# QuantReg treats a miss under 1e-6 as 1e-6, so the target is scaled up to make that small.
MAGNIFIED = 1000.0


def _fit(task: Task) -> Fit:
    task.require_more_rows_than_terms()
    return quantile(task.rows, task.spec.intercept, task.spec.quantile)


def _by_statsmodels(given: Inputs) -> Answer:
    """Fit by QuantReg. Its standard errors assume equal spread and ours do not, so they are not compared."""
    from statsmodels.regression.quantile_regression import QuantReg

    share, weights = given.spec.quantile, given.weights / given.weights.mean()
    Z, y = given.Z * weights[:, None], given.y * weights
    size = float(np.abs(y).mean()) / MAGNIFIED
    rough = (
        QuantReg(y / size, Z).fit(share, max_iter=min(5000, 20_000_000 // len(y)), p_tol=1e-8).params * size
    )
    # It only nears the answer, which passes exactly through as many rows as there are terms.
    nearest = np.argsort(np.abs(y - Z @ rough))[: Z.shape[1]]
    exact = rough + np.linalg.lstsq(Z[nearest], (y - Z @ rough)[nearest])[0]
    loss, _, params = min(
        (float(pinball(y - Z @ b, share).mean()), at, b) for at, b in enumerate((exact, rough))
    )
    # No point is better than the minimum, so a worse one than ours means that it stopped short.
    settled = loss <= float(pinball(y - Z @ given.ours[:, 0], share).mean()) * (1 + 1e-6) + 1e-9 * size
    return Answer("QuantReg", params[:, None], given.Z @ params, None, {"pinball": loss}, settled=settled)


def _gradient(given: Inputs) -> Floats:
    """The loss has corners. A row on the line may pull either way, so this is the least pull that is left."""
    from scipy.optimize import lsq_linear

    share, residuals = given.spec.quantile, given.y - given.Z @ given.ours[:, 0]
    size = float(np.abs(given.y).mean())
    on_line, gradients = np.abs(residuals) <= 1e-7 * size, given.Z * given.weights[:, None]
    gradient = (share - (residuals < 0))[~on_line] @ gradients[~on_line]
    if on_line.any():
        rows, same = np.unique(given.Z[on_line], axis=0, return_inverse=True)
        free = rows.T * np.bincount(same, given.weights[on_line])
        gradient += free @ lsq_linear(free, -gradient, (share - 1, share), method="bvls").x
    return np.asarray(gradient * size)[:, None]


QUANTILE = Family(
    name="quantile",
    title="Quantile",
    use_when="For the median, or any other percentile, in place of the mean.",
    suits=for_any_quantity,
    outcome=A_QUANTILE,
    assumes=frozenset({"share below"}),
    options=lambda _spec: TESTED_QUANTITY | {"quantile"},
    penalised_form=AS_RIDGE,
    fit=_fit,
    reference=Reference(
        fit=_by_statsmodels,
        gradient=_gradient,
        centres_target=True,
        call=None,
        by_blocks=False,
        flat=True,
        slowness=100,
    ),
)
