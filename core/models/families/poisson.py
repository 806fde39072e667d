"""Poisson regression, for counts. With an exposure it models their rate."""

from typing import Any

from ...notes import InputError, use
from ...spec import Spec
from ...words import number, quoted
from ..outcomes.quantities import COUNT
from ..solvers.fit import Fit
from ..solvers.log_linear import poisson
from ..solvers.partialled import absorbed_poisson
from .family import (
    AS_RIDGE,
    SANDWICH,
    TESTED_QUANTITY,
    Family,
    InR,
    Option,
    TargetSummary,
    Task,
    r_glm,
    refitted_likelihood,
    usual_if,
)
from .reference import Reference, glm_answer, glm_call, glm_gradient

FOR_COUNTS: frozenset[Option] = TESTED_QUANTITY - {"log_target"} | SANDWICH | {"exposure", "interval"}


def require_counts(summary: TargetSummary, spec: Spec, _classes: int) -> None:
    if summary.lowest < 0:
        raise InputError(
            f"{quoted(summary.name)} goes down to {number(summary.lowest)}, and a count cannot be negative. "
            "If that is a code for no answer, mark it as missing. Otherwise use least squares.",
            use("least-squares"),
        )


def _fit(task: Task) -> Fit:
    task.require_more_rows_than_terms()
    return (
        poisson(task.rows, task.spec.intercept) if task.rows.absorbed is None else absorbed_poisson(task.rows)
    )


def _family() -> Any:
    from statsmodels.genmod.families import Poisson

    return Poisson()


POISSON = Family(
    name="poisson",
    title="Poisson",
    in_r=InR(r_glm("poisson")),
    use_when="For counts, such as claims or visits.",
    suits=lambda summary: usual_if(summary.is_count, summary.is_number and summary.lowest >= 0),
    require=require_counts,
    outcome=COUNT,
    assumes=frozenset({"count variance", "zeros"}),
    options=lambda _spec: FOR_COUNTS | {"absorb", "impute"},
    default_errors=lambda _spec: "HC1",  # real counts nearly always vary more than Poisson allows
    penalised_form=AS_RIDGE,
    fit=_fit,
    by_sums=True,
    likelihood=refitted_likelihood,
    reference=Reference(
        fit=lambda given: glm_answer(given, _family(), "GLM"),
        gradient=lambda given: glm_gradient(given, _family()),
        centres_target=False,
        call=lambda _fit, spec: glm_call("Poisson()", spec),
    ),
)
