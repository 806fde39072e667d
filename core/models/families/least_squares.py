"""Least squares."""

from ...arrays import Floats
from ..outcomes.quantities import QUANTITY
from ..solvers.fit import Fit
from ..solvers.least_squares import least_squares
from .family import AS_RIDGE, PLAIN_ERRORS, SANDWICH, TESTED_QUANTITY, Family, Option, Task, usual_if
from .reference import Answer, Inputs, Reference, glm_gradient

CLASSICAL: frozenset[Option] = TESTED_QUANTITY | SANDWICH | {"interval"}


def fit_together(task: Task) -> list[Fit]:
    task.require_more_rows_than_terms()
    return least_squares(task.rows, task.spec.intercept)


def by_statsmodels(given: Inputs) -> Answer:
    from statsmodels.regression.linear_model import OLS, WLS

    model = OLS(given.y, given.Z) if given.precision is None else WLS(given.y, given.Z, given.precision)
    if (errors := given.errors) == "clustered":
        result = model.fit(cov_type="cluster", cov_kwds={"groups": given.groups}, use_t=True)
    else:
        result = model.fit(cov_type="nonrobust" if errors == "classical" else errors, use_t=True)
    covariance = result.cov_params() if result.df_resid > 0 else None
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
    use_when="The usual model for a number.",
    suits=lambda summary: usual_if(summary.is_number, summary.is_quantity),
    outcome=QUANTITY,
    assumes=PLAIN_ERRORS,
    options=lambda _spec: CLASSICAL,
    penalised_form=AS_RIDGE,
    fit=lambda task: fit_together(task)[0],
    by_sums=True,
    fit_together=fit_together,
    robust_form="huber",
    reference=OLS_REFERENCE,
)
