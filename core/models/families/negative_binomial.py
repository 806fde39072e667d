"""The negative binomial, for counts that vary more than Poisson allows: Var = μ + dispersion μ²."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...notes import InputError
from ...progress import checkpoint
from ...spec import Spec
from ..solvers.fit import Fit
from ..solvers.log_linear import negative_binomial
from .family import InR, Task, robust_if_weighted, usual_if
from .poisson import FOR_COUNTS, POISSON
from .reference import Answer, Inputs, Reference, glm, glm_answer, glm_call, glm_fit, glm_gradient


def _fit(task: Task) -> Fit:
    task.require_more_rows_than_terms()
    return negative_binomial(task.rows, task.spec.intercept)


def _family(dispersion: float) -> Any:
    from statsmodels.genmod.families import NegativeBinomial, Poisson

    return NegativeBinomial(alpha=dispersion) if dispersion else Poisson()


def _by_statsmodels(given: Inputs) -> Answer:
    """Its own NegativeBinomial takes no weights, so the dispersion is the root of that model's score."""
    from scipy.optimize import brentq
    from statsmodels.discrete.discrete_model import NegativeBinomialP

    model = NegativeBinomialP(given.y, given.Z, offset=given.offset)
    poisson = glm_fit(glm(given, _family(0)))

    def slope(log_dispersion: float) -> float:
        checkpoint()
        params = glm_fit(glm(given, _family(np.exp(log_dispersion))), poisson.params).params
        return float(given.weights @ model.score_factor(np.r_[params, np.exp(log_dispersion)])[1])

    dispersion, excess = 0.0, given.weights @ ((given.y - poisson.mu) ** 2 - given.y)
    if excess > 0:
        near = np.log(excess / (given.weights @ poisson.mu**2))
        ends = [
            next((end for end in near + side * np.arange(0.5, 12) if side * slope(end) < 0), None)
            for side in (-1, 1)
        ]
        if None in ends:
            raise InputError("statsmodels found no dispersion.")
        dispersion = float(np.exp(brentq(slope, *ends, xtol=1e-10)))
    found = glm_answer(given, _family(dispersion), "GLM, at the root of NegativeBinomialP's score")
    return replace(found, statistics={**found.statistics, "dispersion": dispersion})


def _call(fit: Fit, spec: Spec) -> str:
    dispersion = fit.statistics["dispersion"]
    return glm_call(f"NegativeBinomial(alpha={dispersion!r})" if dispersion else "Poisson()", spec)


NEGATIVE_BINOMIAL = replace(
    POISSON,
    name="negative-binomial",
    title="Negative binomial",
    in_r=InR("MASS::glm.nb({}, control = glm.control(1e-11, 200))"),
    use_when="For counts that vary more than Poisson allows.",
    suits=lambda summary: usual_if(False, POISSON.suits(summary) != "no"),
    options=lambda _spec: FOR_COUNTS,
    default_errors=robust_if_weighted,
    fit=_fit,
    reference=Reference(
        fit=_by_statsmodels,
        gradient=lambda given: glm_gradient(given, _family(given.fit.statistics["dispersion"])),
        centres_target=False,
        slowness=80,
        call=_call,
    ),
)
