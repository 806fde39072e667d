"""Huber's regression, in which an outlier has little pull."""

import numpy as np

from ...arrays import Floats
from ...notes import InputError
from ..outcomes.quantities import TYPICAL_VALUE
from ..solvers.fit import Fit
from ..solvers.huber import BEND, huber
from .family import AS_RIDGE, TESTED_QUANTITY, Family, Task, for_any_quantity
from .reference import Answer, Inputs, Reference


def _fit(task: Task) -> Fit:
    task.require_more_rows_than_terms()
    return huber(task.rows, task.spec.intercept)


def _by_statsmodels(given: Inputs) -> Answer:
    from statsmodels.robust.norms import HuberT
    from statsmodels.robust.robust_linear_model import RLM

    model = RLM(given.y * given.sharpness, given.Z * given.sharpness[:, None], HuberT(BEND))
    result = model.fit(maxiter=1000, tol=1e-12 * float(model.endog.std()), conv="coefs")
    if not result.scale > 1e-9 * model.endog.std():
        raise InputError("most rows lie exactly on the line, so the misses have no scale.")
    params, settled = result.params, result.fit_history["iteration"] < 1000
    return Answer(
        "RLM",
        params[:, None],
        given.Z @ params,
        result.cov_params(),
        {"scale": result.scale},
        result,
        settled,
    )


def _gradient(given: Inputs) -> Floats:
    from statsmodels.robust.norms import HuberT

    residuals = given.y - given.Z @ given.ours[:, 0]
    weights = HuberT(BEND).weights(residuals * given.sharpness / given.fit.statistics["scale"])
    return np.asarray((given.weights * weights * residuals) @ given.Z)[:, None]


HUBER = Family(
    name="huber",
    title="Huber",
    use_when="For a number with a few wild values.",
    suits=for_any_quantity,
    outcome=TYPICAL_VALUE,
    assumes=frozenset({"any value", "equal variance"}),
    options=lambda _spec: TESTED_QUANTITY,
    penalised_form=AS_RIDGE,
    fit=_fit,
    by_sums=True,
    reference=Reference(
        fit=_by_statsmodels,
        gradient=_gradient,
        centres_target=True,
        call=lambda _fit, spec: "" if spec.weights else "sm.RLM(y, X)",
    ),
)
