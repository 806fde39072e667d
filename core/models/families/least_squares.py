"""Least squares."""

from dataclasses import replace

from ...arrays import Floats, as_matrix
from ..outcomes.quantities import QUANTITY
from ..solvers.fit import Fit
from ..solvers.least_squares import least_squares
from ..solvers.partialled import partialled_least_squares
from .family import (
    AS_RIDGE,
    PLAIN_ERRORS,
    SANDWICH,
    TESTED_QUANTITY,
    Family,
    InR,
    Option,
    Task,
    usual_if,
)
from .reference import Answer, Inputs, Reference, chosen_covariance, glm_gradient

CLASSICAL: frozenset[Option] = TESTED_QUANTITY | SANDWICH | {"interval"}
WITH_DESIGN: frozenset[Option] = CLASSICAL | {"absorb", "endogenous", "instruments", "impute"}


def fit_together(task: Task) -> list[Fit]:
    task.require_more_rows_than_terms()
    rows, intercept = task.rows, task.spec.intercept
    if rows.absorbed is None and rows.instruments is None:
        return least_squares(rows, intercept)
    return [
        partialled_least_squares(replace(rows, y=y), intercept, task.endogenous) for y in as_matrix(rows.y).T
    ]


def by_statsmodels(given: Inputs) -> Answer:
    from statsmodels.regression.linear_model import OLS, WLS

    model = OLS(given.y, given.Z) if given.precision is None else WLS(given.y, given.Z, given.precision)
    if (errors := given.errors) == "clustered":
        result = model.fit(cov_type="cluster", cov_kwds={"groups": given.groups}, use_t=True)
    else:
        result = model.fit(cov_type="nonrobust" if errors == "classical" else errors, use_t=True)
    covariance = result.cov_params() if result.df_resid > 0 else None
    if covariance is not None and errors == "clustered" and len(given.clusterings) > 1:
        covariance = chosen_covariance(
            given, result.normalized_cov_params, lambda: model.wexog * result.wresid[:, None]
        )
    found = {"r2": 1 - result.ssr / result.centered_tss}
    return Answer(
        type(model).__name__, result.params[:, None], result.fittedvalues, covariance, found, result
    )


def _gradient(given: Inputs) -> Floats:
    from statsmodels.genmod.families import Gaussian

    return glm_gradient(given, Gaussian())


OLS_REFERENCE = Reference(
    fit=by_statsmodels,
    gradient=_gradient,
    centres_target=True,
    has_robust_errors=True,
    call=lambda _fit, spec: "sm.WLS(y, X, w)" if spec.weights else "sm.OLS(y, X)",
)
LEAST_SQUARES = Family(
    name="least-squares",
    title="Least squares",
    in_r=InR("lm({})"),
    use_when="The usual model for a number.",
    suits=lambda summary: usual_if(summary.is_number, summary.is_quantity),
    outcome=QUANTITY,
    assumes=PLAIN_ERRORS,
    options=lambda _spec: WITH_DESIGN,
    penalised_form=AS_RIDGE,
    fit=lambda task: fit_together(task)[0],
    by_sums=True,
    fit_together=fit_together,
    robust_form="huber",
    reference=OLS_REFERENCE,
)
