"""Every kind of model. A new one is a file here, and a line in `FAMILIES`."""

from .family import Family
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
        ORDINAL,
        FIRTH,
        SMOOTH_LOGISTIC,
        PERCEPTRON,
    )
}


def usual_model(classifies: bool) -> str:
    return (LOGISTIC if classifies else LEAST_SQUARES).name


def automatic_model(classifies: bool) -> str:
    """What "Build the best model" ends with."""
    return (SMOOTH_LOGISTIC if classifies else SMOOTH).name
