"""Firth's logistic regression, which has finite estimates where the classes are separated."""

import numpy as np
from scipy.special import expit

from ...arrays import Floats
from ...progress import checkpoint
from ..outcomes.classes import CLASSES
from ..solvers.firth import firth
from ..solvers.fit import Fit
from .binary import FOR_TWO_CLASSES, require_two_classes
from .family import AS_PENALISED_LOGISTIC, Family, Task, robust_if_weighted
from .reference import Answer, Inputs, Reference, chosen_covariance

MOST_ROUNDS = 2000


def _fit(task: Task) -> Fit:
    task.require_more_rows_than_terms()
    return firth(task.rows, task.spec.intercept)


def _slopes(given: Inputs, params: Floats) -> tuple[Floats, Floats, Floats]:
    """Firth's gradient is Logit's, on rows to which their leverage is added, half in each class.

    With it come the curvature of those rows, and the plain covariance.
    """
    from statsmodels.discrete.discrete_model import Logit

    Z, variances = given.Z, np.abs(Logit(given.y, given.Z, check_rank=False).hessian_factor(params))
    covariance = np.linalg.pinv((Z.T * given.weights * variances) @ Z)
    leverage = given.weights * variances * ((Z @ covariance) * Z).sum(axis=1)
    weights = given.weights + leverage
    adjusted = Logit((given.weights * given.y + leverage / 2) / weights, Z, check_rank=False)
    return weights @ adjusted.score_obs(params), (Z.T * weights * variances) @ Z, covariance


def _by_statsmodels(given: Inputs) -> Answer:
    params, settled = np.zeros(given.Z.shape[1]), False
    for _ in range(MOST_ROUNDS):
        checkpoint()
        gradient, curvature, classical = _slopes(given, params)
        params = params + (step := np.linalg.solve(curvature, gradient))
        if settled := bool(np.abs(step).max() < 1e-10):
            break
    method = "it has no Firth, so the root of Logit's score on rows adjusted by their leverage"
    chances = expit(given.Z @ params)
    covariance = chosen_covariance(
        given,
        classical,
        lambda: given.Z * (given.weights * (given.y - chances))[:, None],
        lambda: given.weights * chances * (1 - chances) * ((given.Z @ classical) * given.Z).sum(axis=1),
    )
    return Answer(method, params[:, None], chances, covariance, settled=settled)


FIRTH = Family(
    name="firth",
    title="Firth's logistic",
    use_when="For two classes that are separated, or one that is rare.",
    suits=lambda _summary: "possible",
    require=require_two_classes,
    outcome=CLASSES,
    options=lambda _spec: FOR_TWO_CLASSES,
    default_errors=robust_if_weighted,
    penalised_form=AS_PENALISED_LOGISTIC,
    fits_shares=True,
    fit=_fit,
    reference=Reference(
        fit=_by_statsmodels,
        gradient=lambda given: _slopes(given, given.ours[:, 0])[0][:, None],
        centres_target=False,
        call=None,
        by_blocks=False,
    ),
)
