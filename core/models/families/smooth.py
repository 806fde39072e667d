"""A curve for each feature and a few surfaces for pairs, each as smooth as the data ask."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...notes import InputError
from ...settings import settings
from ..outcomes.classes import CLASSES
from ..outcomes.quantities import QUANTITY
from ..solvers.fit import Fit
from ..solvers.smooth import smooth
from .family import FOR_CLASSES, FOR_QUANTITIES, SMOOTHING, WEIGHTED, Family, Task, for_any_quantity
from .logistic import logistic_gradient
from .reference import Inputs, Reference


def fit_smooth(task: Task, retune: bool = False) -> Fit:
    if task.rows.width**2 * task.classes > 4 * settings().max_terms ** 2:
        raise InputError(
            f"{task.classes} classes with {task.rows.width:,} terms each is past the limit. "
            f"Use fewer of either."
        )
    return smooth(task.rows, task.unit_scale, task.classes, task.prior(), retune)


def _gradient(given: Inputs) -> Floats:
    from statsmodels.robust.norms import HuberT

    assert given.fit.smoothed is not None
    gradients = HuberT(given.fit.smoothed.bend).psi(given.y - given.Z @ given.ours[:, 0])
    return np.asarray((given.weights * gradients) @ given.Z)[:, None]


SMOOTH = Family(
    name="smooth",
    title="Smooth",
    use_when="A curve for each feature. For the closest predictions.",
    suits=for_any_quantity,
    outcome=QUANTITY,
    assumes=frozenset({"any value", "equal variance"}),
    options=lambda _spec: FOR_QUANTITIES - {"intercept"} | SMOOTHING,
    default_errors=lambda _spec: None,
    has_intercept=lambda _spec: True,
    penalised=lambda _spec: True,
    penalised_form={},
    learns_curves=True,
    fit=fit_smooth,
    reference=Reference(fit=None, gradient=_gradient, centres_target=True, call=None),
)
SMOOTH_LOGISTIC = replace(
    SMOOTH,
    name="smooth-logistic",
    fits_shares=True,
    title="Smooth logistic",
    use_when="A curve for each feature. For the closest probabilities.",
    suits=lambda _summary: "possible",
    outcome=CLASSES,
    assumes=frozenset(),
    options=lambda _spec: FOR_CLASSES | WEIGHTED | SMOOTHING | {"threshold"},
    reference=Reference(fit=None, gradient=logistic_gradient, centres_target=False, call=None),
)
