"""A model of two classes, from its link and its loss. Standard errors use the observed information."""

from typing import Any

from ...notes import Fix, InputError
from ...spec import Spec
from ...words import quoted
from ..links import BinaryLink
from ..outcomes.classes import CLASSES
from ..solvers.fit import Fit
from ..solvers.logistic import classifier
from ..solvers.losses import Loss
from ..solvers.newton import maximise
from .family import (
    AS_PENALISED_LOGISTIC,
    FOR_CLASSES,
    SANDWICH,
    WEIGHTED,
    Family,
    Option,
    TargetSummary,
    Task,
    refitted_likelihood,
    robust_if_weighted,
)
from .reference import Reference, glm_answer, glm_call, glm_gradient

FOR_TWO_CLASSES: frozenset[Option] = FOR_CLASSES | WEIGHTED | SANDWICH | {"intercept", "threshold", "joint"}


def require_two_classes(summary: TargetSummary, spec: Spec, classes: int) -> None:
    if classes > 2:
        raise InputError(
            f"{quoted(summary.name)} has {classes} classes, and the model {spec.model} takes two. "
            "Choose a positive class, or use logistic regression with a penalty.",
            Fix("penalise"),
        )


def binary_family(
    name: str, title: str, use_when: str, link: BinaryLink, loss: Loss, in_statsmodels: str
) -> Family:
    """`in_statsmodels` names the same link in `statsmodels.genmod.families.links`."""

    def fit(task: Task) -> Fit:
        task.require_more_rows_than_terms()
        return classifier(maximise(task.rows, loss, task.spec.intercept), link)

    def binomial() -> Any:
        from statsmodels.genmod.families import Binomial, links

        return Binomial(getattr(links, in_statsmodels)())

    return Family(
        name=name,
        title=title,
        use_when=use_when,
        suits=lambda _summary: "possible",
        outcome=CLASSES,
        options=lambda _spec: FOR_TWO_CLASSES,
        fit=fit,
        reference=Reference(
            fit=lambda given: glm_answer(given, binomial(), "GLM", observed=True),
            gradient=lambda given: glm_gradient(given, binomial()),
            centres_target=False,
            call=lambda _fit, spec: glm_call(f"Binomial(sm.families.links.{in_statsmodels}())", spec),
            options='method="newton"',
        ),
        penalised_form=AS_PENALISED_LOGISTIC,
        require=require_two_classes,
        default_errors=robust_if_weighted,
        fits_shares=True,
        by_sums=True,
        likelihood=refitted_likelihood,
    )
