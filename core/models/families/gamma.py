"""Gamma regression with a log link, for positive amounts whose spread grows with their size."""

from dataclasses import replace
from typing import Any

from ...notes import InputError, use
from ...spec import Spec
from ...words import number, quoted
from ..outcomes.quantities import AMOUNT
from ..solvers.fit import Fit
from ..solvers.log_linear import gamma
from .family import (
    AS_RIDGE,
    Family,
    InR,
    TargetSummary,
    Task,
    r_glm,
    refitted_likelihood,
    robust_if_weighted,
    usual_if,
)
from .poisson import FOR_COUNTS
from .reference import Answer, Inputs, Reference, glm_answer, glm_call, glm_gradient


def _require(summary: TargetSummary, _spec: Spec, _classes: int) -> None:
    if summary.lowest <= 0:
        raise InputError(
            f"{quoted(summary.name)} goes down to {number(summary.lowest)}, "
            f"and gamma needs values above zero. "
            "Filter those rows out, or use another model.",
            use("poisson") if summary.lowest == 0 else use("least-squares"),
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
    in_r=InR(r_glm('Gamma("log")')),
    use_when="For positive, skewed amounts, such as costs.",
    suits=lambda summary: usual_if(False, summary.is_number and summary.lowest > 0),
    require=_require,
    outcome=AMOUNT,
    assumes=frozenset({"equal variance"}),
    options=lambda _spec: FOR_COUNTS,
    default_errors=robust_if_weighted,
    penalised_form={**AS_RIDGE, "log_target": True},
    fit=_fit,
    by_sums=True,
    likelihood=refitted_likelihood,
    reference=Reference(
        fit=_by_statsmodels,
        gradient=lambda given: glm_gradient(given, _family()),
        centres_target=False,
        call=lambda _fit, spec: glm_call("Gamma(sm.families.links.Log())", spec),
    ),
)
