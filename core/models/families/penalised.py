"""Ridge, the lasso and the elastic net. They differ in their share of L1, and at α = 0 are least squares."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...progress import checkpoint
from ..outcomes.quantities import QUANTITY
from ..solvers.fit import Fit, Penalty
from ..solvers.penalised import penalised_least_squares, tuned_least_squares
from .family import FOR_QUANTITIES, PLAIN_ERRORS, Family, Option, Task, usual_if
from .least_squares import CLASSICAL, LEAST_SQUARES, OLS_REFERENCE, by_statsmodels
from .reference import Answer, Inputs

MOST_RESTARTS = 12
# statsmodels builds a model for every coordinate step, so a cold start is affordable only on few terms.
COLD_START_TERMS = 25


def _family(name: str, title: str, fixed_share: float | None, use_when: str) -> Family:
    options: set[Option] = {"alpha", "l1_ratio"} if fixed_share is None else {"alpha"}

    def share(task: Task) -> float:
        return task.spec.l1_ratio if fixed_share is None else fixed_share

    def tune(task: Task) -> Fit:
        return tuned_least_squares(task.rows, share(task), task.folds(), task.spec.intercept, task.scales)

    def fit(task: Task) -> Fit:
        alpha = task.spec.alpha
        if not alpha:
            return tune(task) if alpha is None else LEAST_SQUARES.fit(task)
        return penalised_least_squares(
            task.rows, Penalty(alpha, share(task)), task.spec.intercept, task.scales
        )

    return Family(
        name=name,
        title=title,
        use_when=use_when,
        suits=lambda summary: usual_if(summary.is_number and fixed_share is not None, summary.is_quantity),
        outcome=QUANTITY,
        assumes=PLAIN_ERRORS,
        options=lambda spec: (CLASSICAL if spec.alpha == 0 else FOR_QUANTITIES) | options,
        default_errors=lambda spec: "classical" if spec.alpha == 0 else None,
        penalised=lambda spec: spec.alpha != 0,
        penalised_form={},
        fit=fit,
        by_sums=True,
        tune=tune,
        reference=replace(OLS_REFERENCE, fit=_by_statsmodels),
    )


def _by_statsmodels(given: Inputs) -> Answer:
    from statsmodels.regression.linear_model import OLS

    if not given.alphas.any():
        return by_statsmodels(given)
    roots = np.sqrt(given.weights / given.weights.mean())
    model, method, settled = OLS(given.y * roots, given.Z * roots[:, None]), "OLS.fit_regularized", False
    if given.l1_ratio == 0:
        params, settled = model.fit_regularized(alpha=given.alphas, L1_wt=0).params, True
    elif given.Z.shape[1] <= COLD_START_TERMS:
        params, settled = _restarted(model, given, np.zeros(given.Z.shape[1]), sweeps=30)
    if not settled:
        # The objective is convex, so only the true minimum survives coordinate descent unmoved.
        params, _ = _restarted(model, given, given.ours[:, 0], sweeps=1)
        method += ", started from our answer"
    return Answer(method, params[:, None], given.Z @ params)


def _restarted(model: Any, given: Inputs, start: Floats, sweeps: int) -> tuple[Floats, bool]:
    """Its lasso can report convergence early, so it is rerun from its own answer until that holds still."""
    params, tolerance = start, 1e-11 * float(given.y.std())
    for _ in range(MOST_RESTARTS):
        checkpoint()
        moved = model.fit_regularized(
            alpha=given.alphas,
            L1_wt=given.l1_ratio,
            start_params=params.copy(),
            maxiter=sweeps,
            cnvrg_tol=tolerance,
            zero_tol=tolerance,
        ).params
        if np.abs(moved - params).max() <= 10 * tolerance:
            return moved, True
        params = moved
    return params, False


RIDGE = _family("ridge", "Ridge", 0.0, "For many features, or ones that overlap.")
LASSO = _family("lasso", "Lasso", 1.0, "To keep only the features that matter.")
ELASTIC_NET = _family("elastic-net", "Elastic net", None, "Between ridge and the lasso.")
