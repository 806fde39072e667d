"""Every family, and what a Spec's family makes of its choices. A new family is a line in `FAMILIES`."""

from typing import get_args

from ...notes import InputError
from ...spec import Spec
from ..outcomes.outcome import Outcome
from .cox import COX
from .family import Family, Option
from .firth import FIRTH
from .gamma import GAMMA
from .huber import HUBER
from .least_squares import LEAST_SQUARES
from .logistic import LOGISTIC
from .mixed import MIXED
from .negative_binomial import NEGATIVE_BINOMIAL
from .ordinal import ORDINAL
from .penalised import ELASTIC_NET, LASSO, RIDGE
from .perceptron import PERCEPTRON
from .poisson import POISSON
from .probit import PROBIT
from .quantile import QUANTILE
from .smooth import SMOOTH, SMOOTH_LOGISTIC

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        LEAST_SQUARES,
        RIDGE,
        LASSO,
        ELASTIC_NET,
        POISSON,
        NEGATIVE_BINOMIAL,
        GAMMA,
        HUBER,
        QUANTILE,
        MIXED,
        SMOOTH,
        LOGISTIC,
        PROBIT,
        ORDINAL,
        FIRTH,
        SMOOTH_LOGISTIC,
        PERCEPTRON,
        COX,
    )
}


OPTIONS: tuple[Option, ...] = get_args(Option)


# What a choice takes away. The intervals would leave out the uncertainty that it brings.
_RULED_OUT: dict[Option, set[Option]] = {
    "absorb": {"intercept", "interval", "mean_interval"},
    "instruments": {"interval"},
    "impute": {"interval"},
}


def family_of(spec: Spec) -> Family:
    if spec.model not in FAMILIES:
        raise InputError(f"There is no model {spec.model!r}, only {', '.join(FAMILIES)}.")
    return FAMILIES[spec.model]


def outcome_of(spec: Spec) -> Outcome:
    return family_of(spec).outcome


def options_of(spec: Spec) -> frozenset[Option]:
    offered = family_of(spec).options(spec)
    return offered.difference(
        *(lost for by, lost in _RULED_OUT.items() if by in offered and getattr(spec, by))
    )


def takes(spec: Spec, *options: Option) -> bool:
    """Tell whether the model takes any of these options."""
    return not options_of(spec).isdisjoint(options)


def is_penalised(spec: Spec) -> bool:
    return family_of(spec).penalised(spec)


def learns_curves(spec: Spec) -> bool:
    return family_of(spec).learns_curves


def idle_choices(spec: Spec) -> list[Option]:
    """Return the options that are set, though the model ignores them. Classical errors are harmless."""
    taken = options_of(spec) | ({"errors"} if spec.view.errors == "classical" else set())
    return [option for option in OPTIONS if option not in taken and spec.is_set(option)]


def without_idle(spec: Spec) -> Spec:
    return spec.unset(idle_choices(spec))


def with_model(spec: Spec, model: str) -> Spec:
    """Change the model. A penalty means something else to each, so it does not carry over."""
    return without_idle(spec.but(model=model, alpha=None))


def with_usual_model(spec: Spec) -> Spec:
    return with_model(spec, outcome_of(spec).usual_model)


def with_penalty(spec: Spec) -> Spec:
    return without_idle(spec.but(**{"alpha": None, **family_of(spec).penalised_form}))
