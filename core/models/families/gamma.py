"""Gamma regression with a log link, for positive amounts whose spread grows with their size."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...notes import InputError
from ...words import number, quoted
from ..outcomes.metrics import AMOUNT_SCORING
from ..solvers.fit import Fit
from ..solvers.log_linear import gamma
from .family import Family, Outcome, Task, refitted_likelihood, robust_if_weighted, use, usual_if
from .poisson import FOR_COUNTS, glm_call
from .reference import Answer, Inputs, Reference, glm_answer, glm_gradient

if TYPE_CHECKING:
    from ...spec import Spec


def _require(outcome: Outcome, _spec: Spec, _classes: int) -> None:
    if outcome.lowest <= 0:
        raise InputError(
            f"{quoted(outcome.name)} goes down to {number(outcome.lowest)}, "
            f"and gamma needs values above zero. "
            "Filter those rows out, or use another model.",
            use("poisson", "Use Poisson")
            if outcome.lowest == 0
            else use("least-squares", "Use least squares"),
        )


def _fit(task: Task) -> Fit:
    task.require_more_rows_than_terms()
    return gamma(task.rows, task.spec.intercept)


def _family() -> Any:
    from statsmodels.genmod.families import Gamma, links

    return Gamma(links.Log())


def _by_statsmodels(given: Inputs) -> Answer:
    found = glm_answer(given, _family(), "GLM")
    return replace(found, statistics={**found.statistics, "dispersion": found.result.scale})


GAMMA = Family(
    name="gamma",
    title="Gamma",
    use_when="For positive, skewed amounts, such as costs.",
    suits=lambda outcome: usual_if(False, outcome.is_number and outcome.lowest > 0),
    require=_require,
    scoring=AMOUNT_SCORING,
    assumes=frozenset({"equal variance"}),
    options=lambda _spec: FOR_COUNTS,
    default_errors=robust_if_weighted,
    has_intercept=lambda spec: spec.intercept,
    penalised=lambda _spec: False,
    with_penalty=lambda spec: spec.with_model("ridge").but(log_target=True),
    fit=_fit,
    by_sums=True,
    fit_together=None,
    tune=None,
    likelihood=refitted_likelihood,
    reference=Reference(
        fit=_by_statsmodels,
        gradient=lambda given: glm_gradient(given, _family()),
        centres_target=False,
        call=lambda _fit, spec: glm_call("Gamma(sm.families.links.Log())", spec),
    ),
)
