"""Ordinal logistic regression: one set of weights, and a cut between each class and the next."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...notes import InputError, use
from ...progress import checkpoint
from ...spec import Spec
from ...words import quoted
from ..outcomes.classes import CLASSES
from ..solvers.fit import Fit
from ..solvers.ordinal import ordinal
from .family import (
    AS_PENALISED_LOGISTIC,
    SANDWICH,
    WEIGHTED,
    Family,
    TargetSummary,
    Task,
    robust_if_weighted,
    usual_if,
)
from .reference import Answer, Inputs, Reference, chosen_covariance

# statsmodels takes this model's derivatives numerically, which is slow and keeps fewer digits.
MOST_CHECKED_WORK = 30_000_000
DIGITS = 4


def _require(summary: TargetSummary, _spec: Spec, classes: int) -> None:
    if not summary.is_quantity and classes > 2:
        raise InputError(
            f"The classes of {quoted(summary.name)} have no order. "
            f"Give them one (Data, Columns, or --order), "
            "or use logistic regression.",
            use("logistic"),
        )


def _fit(task: Task) -> Fit:
    task.require_more_rows_than_terms()
    return ordinal(task.rows, task.classes)


def _model(Z: Floats, y: Floats, offset: Floats | None = None) -> Any:
    """Its cuts come last, as the first and then the logs of the steps."""
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    class Stoppable(OrderedModel):  # type: ignore[misc]
        def loglikeobs(self, params: Floats) -> Any:
            checkpoint()
            return super().loglikeobs(params)

    return Stoppable(y.astype(int), Z, offset=offset, distr="logit", hasconst=False)


def _gradient(given: Inputs) -> Floats:
    """A block may lack a class, so one row of each, with no weight, goes in front."""
    cuts = np.array(given.fit.link.cuts) - given.ours[0, 0]
    classes = len(cuts) + 1
    eta = np.r_[np.arange(classes), given.Z[:, 1:] @ given.ours[1:, 0]]
    model = _model(np.arange(1.0, len(eta) + 1)[:, None], np.r_[np.arange(classes), given.y], eta)
    by_score = model.score_obs_(np.r_[0, cuts[0], np.log(np.diff(cuts))])[:, 0] / model.exog[:, 0]
    return np.asarray((given.weights * by_score[classes:]) @ given.Z)[:, None]


def _by_statsmodels(given: Inputs) -> Answer:
    given.require_no_precisions("OrderedModel")
    width, classes = given.Z.shape[1] - 1, len(given.fit.link.cuts) + 1
    if (len(given.y) + 2000) * (width + classes) ** 2 > MOST_CHECKED_WORK:
        raise InputError("statsmodels' OrderedModel would take too long on this many terms and rows.")
    # Numerical derivatives keep their digits only on columns that are at right angles.
    unmix = np.linalg.inv(np.linalg.qr(given.Z[:, 1:], mode="r")) * np.sqrt(len(given.y))
    model = _model(given.Z[:, 1:] @ unmix, given.y)
    result = model.fit(method="bfgs", gtol=1e-7, maxiter=1000, disp=False)
    inverse = result.cov_params()
    step = inverse @ model.score(result.params)
    params = result.params + step
    steps = np.exp(params[width + 1 :])
    to_ours = np.zeros((len(params), len(params)))
    to_ours[0, width], to_ours[1 : width + 1, :width] = -1, unmix
    to_ours[width + 1 :, width + 1 :] = np.tril(np.tile(steps, (len(steps), 1)))
    covariance = to_ours @ chosen_covariance(given, inverse, lambda: model.score_obs(params)) @ to_ours.T
    chances = model.predict(params)
    return Answer(
        "OrderedModel, whose derivatives are numerical",
        np.r_[-params[width], unmix @ params[:width]][:, None],
        chances if classes > 2 else chances[:, 1],
        covariance,
        {"deviance": -2 * model.loglike(params)},
        settled=bool(np.abs(step).max() < 1e-3),
        cuts=tuple(np.cumsum(steps)),
    )


ORDINAL = Family(
    name="ordinal",
    title="Ordinal",
    use_when="For classes in order, such as low, medium and high.",
    suits=lambda summary: usual_if(summary.is_ordered, summary.distinct > 2),
    require=_require,
    outcome=replace(CLASSES, ordered=True),
    assumes=frozenset({"parallel lines"}),
    options=lambda _spec: WEIGHTED | SANDWICH | {"cuts", "joint"},
    default_errors=robust_if_weighted,
    has_intercept=lambda _spec: True,
    penalised_form=AS_PENALISED_LOGISTIC,
    fit=_fit,
    likelihood=lambda fit, rows: ordinal(rows, len(fit.link.cuts) + 1).log_likelihoods[-1],
    reference=Reference(
        fit=_by_statsmodels, gradient=_gradient, centres_target=False, call=None, digits=DIGITS
    ),
)
