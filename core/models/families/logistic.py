"""Logistic regression, for two classes or more. It has a penalty only if it is given one."""

from typing import Any

import numpy as np

from ...arrays import Floats
from ...notes import InputError
from ...progress import checkpoint
from ...settings import settings
from ...spec import Spec
from ..outcomes.classes import CLASSES
from ..solvers.fit import Fit
from ..solvers.logistic import between_classes, logistic
from .family import (
    AS_PENALISED_LOGISTIC,
    FOR_CLASSES,
    SANDWICH,
    WEIGHTED,
    Family,
    InR,
    Option,
    Task,
    r_glm,
    refitted_likelihood,
    robust_if_weighted,
    usual_if,
)
from .reference import Answer, Inputs, Reference, chosen_covariance, glm_answer


def _fit(task: Task) -> Fit:
    spec, terms, n_etas, limits = task.spec, task.rows.width, task.classes - 1, settings()
    if not spec.alpha:
        task.require_more_rows_than_terms()
    cells = len(task.rows) * terms * (n_etas > 1 and task.rows.is_at_hand)  # two classes have had their limit
    if terms * n_etas > limits.max_terms or cells * n_etas**2 > 4 * limits.max_cells:
        raise InputError(
            f"{task.classes} classes with {terms:,} terms each is past the limit. Use fewer of either."
        )
    return logistic(
        task.rows, task.classes, spec.intercept, spec.alpha or 0.0, task.scales if spec.alpha else None
    )


def _class_name(n_etas: int) -> str:
    return "Logit" if n_etas == 1 else "MNLogit"


def _model(Z: Floats, y: Floats, n_etas: int) -> Any:
    from statsmodels.discrete import discrete_model

    # As indicators, so that a class is known though these rows lack it.
    outcomes = y if n_etas == 1 else np.eye(n_etas + 1)[y.astype(int)]
    return getattr(discrete_model, _class_name(n_etas))(outcomes, Z, check_rank=False)


def logistic_gradient(given: Inputs) -> Floats:
    """Its model gets the scores as columns, and a column of ones, by which its slope is the residual."""
    rows, n_etas = len(given.y), given.ours.shape[1]
    model = _model(np.c_[np.ones(rows), given.Z @ given.ours], given.y, n_etas)
    residuals = model.score_obs(np.c_[np.zeros(n_etas), np.eye(n_etas)].ravel())[:, :: n_etas + 1]
    return np.asarray((residuals.T * given.weights) @ given.Z).T


def _call(fit: Fit, spec: Spec) -> str:
    if fit.coefficients.ndim == 1 and spec.weights:
        return "sm.GLM(y, X, sm.families.Binomial(), var_weights=w)"
    return "" if spec.weights else f"sm.{_class_name(fit.params.shape[1])}(y, X)"


def _by_statsmodels(given: Inputs) -> Answer:
    width, n_etas = given.ours.shape
    model, name = _model(given.Z, given.y, n_etas), _class_name(n_etas)
    if given.precision is not None and n_etas == 1 and not given.alphas.any():
        from statsmodels.genmod.families import Binomial

        return glm_answer(given, Binomial(), "GLM")
    given.require_no_precisions(name)
    if given.alphas.any():
        params, settled = _penalised_likelihood(
            model, np.kron(between_classes(n_etas + 1), np.diag(given.alphas))
        )
        shaped = params.reshape(n_etas, -1).T
        predictions = model.predict(params if n_etas == 1 else shaped)
        return Answer(f"{name}'s likelihood with the penalty", shaped, predictions, settled=settled)
    result = model.fit(disp=False, maxiter=200, tol=1e-10, ridge_factor=0, callback=lambda _: checkpoint())
    # Its summary would otherwise fit a model of the intercepts alone, slowly and with no way to stop.
    sizes = np.bincount(given.y.astype(int))
    result.set_null_options(llnull=float(sizes @ np.log(sizes / len(given.y))))
    params, settled = result.params.reshape(width, -1), result.mle_retvals["converged"]
    chances = result.predict()
    covariance = chosen_covariance(
        given,
        result.cov_params(),
        lambda: model.score_obs(params.T.ravel()),
        lambda: chances * (1 - chances) * ((given.Z @ result.cov_params()) * given.Z).sum(axis=1),
    )
    return Answer(name, params, chances, covariance, {"deviance": -2 * result.llf}, result, settled)


def _penalised_likelihood(model: Any, penalty: Floats) -> tuple[Floats, bool]:
    """Logit has no L2 penalty of its own, so scipy minimises its likelihood plus one."""
    from scipy.optimize import minimize

    rows = len(model.exog)

    def gradient(b: Floats) -> Any:
        return penalty @ b - model.score(b) / rows

    def hessian(b: Floats) -> Any:
        checkpoint()
        return penalty - model.hessian(b) / rows

    def objective(b: Floats) -> Any:
        return b @ penalty @ b / 2 - model.loglike(b) / rows

    params = minimize(objective, np.zeros(len(penalty)), jac=gradient, hess=hessian, method="trust-exact").x
    for _ in range(8):  # the trust region stops at about four digits
        step = np.linalg.solve(hessian(params), gradient(params))
        params = params - step
        if np.abs(step).max() < 1e-9:
            return params, True
    return params, False


_ALWAYS: frozenset[Option] = FOR_CLASSES | WEIGHTED | {"intercept", "alpha", "threshold"}
LOGISTIC = Family(
    name="logistic",
    title="Logistic",
    in_r=InR(r_glm("binomial")),
    use_when="The usual model for classes, or for bands of a number.",
    suits=lambda summary: usual_if(not summary.is_number or summary.distinct <= (4 if summary.whole else 2)),
    outcome=CLASSES,
    options=lambda spec: _ALWAYS if spec.alpha else _ALWAYS | SANDWICH | {"joint", "impute"},
    default_errors=lambda spec: None if spec.alpha else robust_if_weighted(spec),
    penalised=lambda spec: bool(spec.alpha),
    penalised_form=AS_PENALISED_LOGISTIC,
    fits_shares=True,
    fit=_fit,
    by_sums=True,
    likelihood=refitted_likelihood,
    reference=Reference(fit=_by_statsmodels, gradient=logistic_gradient, centres_target=False, call=_call),
)
