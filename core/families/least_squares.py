"""Least squares."""

import numpy as np

from ..arrays import Floats
from ..solvers.fit import Fit
from ..solvers.least_squares import least_squares
from .family import FOR_QUANTITIES, Family, Option, Task
from .reference import Answer, Inputs, Reference
from .scores import QUANTITY_SCORING

CLASSICAL: frozenset[Option] = FOR_QUANTITIES | {"robust", "interval"}


def fit_together(task: Task) -> list[Fit]:
    task.require_more_rows_than_terms("ridge regression", "Use ridge")
    return least_squares(task.rows, task.spec.intercept)


def by_statsmodels(given: Inputs) -> Answer:
    from statsmodels.regression.linear_model import OLS

    result = OLS(given.y, given.Z).fit(cov_type="HC3" if given.robust else "nonrobust", use_t=True)
    covariance = result.cov_params() if result.df_resid > 0 else None
    r2 = 1 - result.ssr / result.centered_tss
    return Answer("OLS", result.params[:, None], result.fittedvalues, covariance, r2, result)


def _gradient(Z: Floats, y: Floats, params: Floats) -> Floats:
    from statsmodels.regression.linear_model import OLS

    return np.asarray(OLS(y, Z, hasconst=False).score(params[:, 0], scale=1.0))[:, None]


OLS_REFERENCE = Reference(by_statsmodels, _gradient, True, lambda _scores: "OLS")
LEAST_SQUARES = Family(
    name="least-squares",
    title="Least squares",
    scoring=QUANTITY_SCORING,
    options=lambda _spec: CLASSICAL,
    has_intercept=lambda spec: spec.intercept,
    penalised=lambda _spec: False,
    with_penalty=lambda spec: spec.with_model("ridge"),
    fit=lambda task: fit_together(task)[0],
    fit_together=fit_together,
    tune=None,
    reference=OLS_REFERENCE,
)
