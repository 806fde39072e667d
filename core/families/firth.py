"""Firth's logistic regression, which has finite estimates where the classes are separated."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats
from ..notes import Fix, InputError
from ..progress import checkpoint
from ..solvers.firth import firth
from ..solvers.fit import Fit
from ..words import quoted
from .family import FOR_CLASSES, WEIGHTED, Family, Outcome, Task, with_penalty
from .logistic import LOGISTIC
from .reference import Answer, Inputs, Reference, glm, glm_fit, glm_gradient
from .scores import CLASS_SCORING

if TYPE_CHECKING:
    from ..spec import Spec


MOST_ROUNDS = 2000


def _require(outcome: Outcome, _spec: Spec, classes: int) -> None:
    if classes > 2:
        raise InputError(
            f"{quoted(outcome.name)} has {classes} classes, and Firth's method takes two. "
            "Choose a positive class, or use logistic regression with a penalty.",
            Fix("Use a penalty", with_penalty),
        )


def _fit(task: Task) -> Fit:
    task.require_more_rows_than_terms("a penalty", "Add a penalty")
    return firth(task.rows, task.spec.intercept)


def _adjusted(given: Inputs, params: Floats) -> tuple[Inputs, Floats]:
    """The rows whose plain likelihood has the slope of Firth's at `params`; and the plain covariance."""
    model = glm(given, _binomial())
    covariance = np.linalg.inv(-model.hessian(params, scale=1.0))
    leverage = model.hessian_factor(params, scale=1.0) * ((given.Z @ covariance) * given.Z).sum(axis=1)
    weights = given.weights + leverage
    return replace(
        given, y=(given.weights * given.y + leverage / 2) / weights, precision=weights, frequency=None
    ), covariance


def _binomial() -> Any:
    from statsmodels.genmod.families import Binomial

    return Binomial()


def _by_statsmodels(given: Inputs) -> Answer:
    params, settled = np.zeros(given.Z.shape[1]), False
    for _ in range(MOST_ROUNDS):
        checkpoint()
        rows, covariance = _adjusted(given, params)
        last, params = params, glm_fit(glm(rows, _binomial()), params).params
        if settled := bool(np.abs(params - last).max() < 1e-10):
            break
    method = "it has no Firth, so its GLM on rows adjusted by their leverage"
    return Answer(
        method, params[:, None], glm(given, _binomial()).predict(params), covariance, settled=settled
    )


FIRTH = Family(
    name="firth",
    title="Firth's logistic",
    use_when="For two classes that are separated, or one that is rare.",
    suits=lambda _outcome: "possible",
    require=_require,
    scoring=CLASS_SCORING,
    assumes=frozenset(),
    options=lambda _spec: FOR_CLASSES | WEIGHTED | {"intercept", "threshold", "joint"},
    has_intercept=lambda spec: spec.intercept,
    penalised=lambda _spec: False,
    with_penalty=LOGISTIC.with_penalty,
    fit=_fit,
    fit_together=None,
    tune=None,
    likelihood=None,
    reference=Reference(
        fit=_by_statsmodels,
        gradient=lambda given: glm_gradient(_adjusted(given, given.ours[:, 0])[0], _binomial()),
        centres_target=False,
        call=None,
        by_blocks=False,
    ),
)
