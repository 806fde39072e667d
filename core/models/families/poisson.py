"""Poisson regression, for counts. With an exposure it models their rate."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...notes import InputError
from ...words import number, quoted
from ..outcomes.metrics import COUNT_SCORING
from ..solvers.fit import Fit
from ..solvers.log_linear import poisson
from .family import (
    SANDWICH,
    TESTED_QUANTITY,
    Family,
    Option,
    Outcome,
    Task,
    refitted_likelihood,
    use,
    usual_if,
)
from .reference import Reference, glm_answer, glm_gradient

if TYPE_CHECKING:
    from ...spec import Spec


FOR_COUNTS: frozenset[Option] = TESTED_QUANTITY - {"log_target"} | SANDWICH | {"exposure", "interval"}


def require_counts(outcome: Outcome, spec: Spec, _classes: int) -> None:
    if outcome.lowest < 0:
        raise InputError(
            f"{quoted(outcome.name)} goes down to {number(outcome.lowest)}, and a count cannot be negative. "
            "If that is a code for no answer, mark it as missing. Otherwise use least squares.",
            use("least-squares", "Use least squares"),
        )


def _fit(task: Task) -> Fit:
    task.require_more_rows_than_terms()
    return poisson(task.rows, task.spec.intercept)


def _family() -> Any:
    from statsmodels.genmod.families import Poisson

    return Poisson()


def glm_call(family: str, spec: Spec) -> str:
    more = ", offset=offset" * bool(spec.exposure) + ", var_weights=w" * bool(spec.weights)
    return f"sm.GLM(y, X, sm.families.{family}{more})"


POISSON = Family(
    name="poisson",
    title="Poisson",
    use_when="For counts, such as claims or visits.",
    suits=lambda outcome: usual_if(outcome.is_count, outcome.is_number and outcome.lowest >= 0),
    require=require_counts,
    scoring=COUNT_SCORING,
    assumes=frozenset({"count variance", "zeros"}),
    options=lambda _spec: FOR_COUNTS,
    default_errors=lambda _spec: "HC1",  # real counts nearly always vary more than Poisson allows
    has_intercept=lambda spec: spec.intercept,
    penalised=lambda _spec: False,
    with_penalty=lambda spec: spec.with_model("ridge"),
    fit=_fit,
    by_sums=True,
    fit_together=None,
    tune=None,
    likelihood=refitted_likelihood,
    reference=Reference(
        fit=lambda given: glm_answer(given, _family(), "GLM"),
        gradient=lambda given: glm_gradient(given, _family()),
        centres_target=False,
        call=lambda _fit, spec: glm_call("Poisson()", spec),
    ),
)
