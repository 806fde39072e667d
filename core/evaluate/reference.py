"""The same model, fitted by statsmodels: the other side of the cross-check.

statsmodels gets standardised, estimable columns and our own column of ones. Given raw columns it
is wrong on timestamps, and given redundant ones it picks another of the equally good solutions.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..progress import checkpoint

MOST_RESTARTS = 12
# statsmodels builds a model for every coordinate step, so a cold start is affordable only on few terms.
COLD_START_TERMS = 25


@dataclass(frozen=True, eq=False)
class Reference:
    """`params` is (terms, scores); `covariance` is that of its columns laid end to end."""

    method: str
    params: Floats
    predictions: Floats
    covariance: Floats | None = None
    score: float | None = None  # R², or the log-likelihood
    result: Any = None
    settled: bool = True


def least_squares(Z: Floats, y: Floats, robust: bool) -> Reference:
    from statsmodels.regression.linear_model import OLS

    result = OLS(y, Z).fit(cov_type="HC3" if robust else "nonrobust", use_t=True)
    covariance = result.cov_params() if result.df_resid > 0 else None
    r2 = 1 - result.ssr / result.centered_tss
    return Reference("OLS", result.params[:, None], result.fittedvalues, covariance, r2, result)


def penalised(Z: Floats, y: Floats, alphas: Floats, l1_ratio: float, ours: Floats) -> Reference:
    """`alphas` is a vector because a scalar would penalise the intercept too."""
    from statsmodels.regression.linear_model import OLS

    model, method = OLS(y, Z), "OLS.fit_regularized"
    if l1_ratio == 0:
        params, settled = model.fit_regularized(alpha=alphas, L1_wt=0).params, True
        return Reference(method, params[:, None], Z @ params)
    settled = False
    if Z.shape[1] <= COLD_START_TERMS:
        params, settled = _restarted(model, alphas, l1_ratio, np.zeros(Z.shape[1]), sweeps=30)
    if not settled:
        # The objective is convex, so only the true minimum survives coordinate descent unmoved.
        params, _ = _restarted(model, alphas, l1_ratio, ours, sweeps=1)
        method += ", started from our answer"
    return Reference(method, params[:, None], Z @ params)


def _restarted(
    model: Any, alphas: Floats, l1_ratio: float, start: Floats, sweeps: int
) -> tuple[Floats, bool]:
    """Its lasso can report convergence early, so it is run again from its own answer until that
    holds still.
    """
    params, tolerance = start, 1e-11 * float(model.endog.std())
    for _ in range(MOST_RESTARTS):
        checkpoint()
        moved = model.fit_regularized(
            alpha=alphas,
            L1_wt=l1_ratio,
            start_params=params.copy(),
            maxiter=sweeps,
            cnvrg_tol=tolerance,
            zero_tol=tolerance,
        ).params
        if np.abs(moved - params).max() <= 10 * tolerance:
            return moved, True
        params = moved
    return params, False


def logistic(Z: Floats, y: Floats, alphas: Floats) -> Reference:
    from statsmodels.discrete.discrete_model import Logit, MNLogit

    classes = int(y.max()) + 1
    model = (Logit if classes == 2 else MNLogit)(y.astype(int), Z)
    name = type(model).__name__
    if alphas.any():
        params, settled = _penalised_likelihood(model, alphas, classes)
        shaped = params.reshape(classes - 1, -1).T
        predictions = model.predict(params if classes == 2 else shaped)
        return Reference(f"{name}'s likelihood with the penalty", shaped, predictions, settled=settled)
    result = model.fit(disp=False, maxiter=200, tol=1e-10, ridge_factor=0, callback=lambda _: checkpoint())
    params, settled = result.params.reshape(Z.shape[1], -1), result.mle_retvals["converged"]
    return Reference(name, params, result.predict(), result.cov_params(), result.llf, result, settled)


def _penalised_likelihood(model: Any, alphas: Floats, classes: int) -> tuple[Floats, bool]:
    """Logit has no L2 penalty of its own, so scipy minimises its likelihood plus one."""
    from scipy.optimize import minimize

    rows = len(model.exog)
    penalty = np.kron(np.eye(classes - 1) - (classes > 2) / classes, np.diag(alphas))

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
