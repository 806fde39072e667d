"""A second fit of a Cox model, by statsmodels' PHReg."""

import numpy as np
import pandas as pd

from ...models.solvers.cox import strata_of
from ...notes import InputError
from ..analysis import Analysis
from .partialled import terms_beside


def cox_side_by_side(analysis: Analysis) -> tuple[pd.DataFrame, dict[str, int]]:
    """The analysis must have classical errors.

    Under a penalty, PHReg's own Newton step must leave our fit.
    """
    from statsmodels.duration.hazard_regression import PHReg

    fit, task = analysis.model.fit, analysis.task()
    rows, kept = task.rows, ~np.isnan(fit.coefficients)
    if rows.precision is not None:
        raise InputError("statsmodels' PHReg takes no weights.")
    if fit.separation:
        raise InputError("a term has no finite estimate.")
    assert rows.follow_up is not None
    X, scales, (time, event) = rows.whole().X[:, kept], task.scales[kept], rows.follow_up.T
    # It would take a row with a time of 0 as never at risk.
    model = PHReg(
        time + 1.0 * (time.min() == 0),
        (X - X.mean(axis=0)) / scales,
        event,
        strata=strata_of(rows),
        ties="efron",
    )
    if fit.penalty:
        ours, ridge = fit.coefficients * scales, len(X) * fit.penalty.alpha
        covariance = np.linalg.inv(ridge * np.eye(len(ours)) - model.hessian(ours))
        params = ours + covariance @ (model.score(ours) - ridge * ours)
    else:
        # Its Newton's method takes whole steps, and can overshoot from zero.
        result = model.fit(start_params=model.fit(method="bfgs", disp=False).params)
        params, covariance = result.params, result.cov_params()
    if not np.isfinite(params).all():
        raise InputError("PHReg did not converge.")
    to_units = np.zeros((1 + len(kept), len(scales)))
    to_units[1 + np.flatnonzero(kept)] = np.diag(1 / scales)
    return terms_beside(analysis, to_units, params, covariance, 1.0)
