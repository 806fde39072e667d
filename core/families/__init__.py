"""Every kind of model. A new one is a file here, and a line in `FAMILIES`."""

from .family import Family
from .least_squares import LEAST_SQUARES
from .logistic import LOGISTIC
from .penalised import ELASTIC_NET, LASSO, RIDGE
from .perceptron import PERCEPTRON

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        LEAST_SQUARES,
        RIDGE,
        LASSO,
        ELASTIC_NET,
        LOGISTIC,
        PERCEPTRON,
    )
}


def usual_model(classifies: bool) -> str:
    return (LOGISTIC if classifies else LEAST_SQUARES).name


def automatic_model(classifies: bool) -> str:
    """What "Build the best model" ends with."""
    return (LOGISTIC if classifies else RIDGE).name
