"""The perceptron."""

from dataclasses import asdict, replace

from ...notes import InputError
from ...settings import settings
from ..outcomes.classes import CLASSES
from ..solvers.fit import Fit
from ..solvers.perceptron import Rule, perceptron
from .family import AS_PENALISED_LOGISTIC, FOR_CLASSES, Family, Task
from .logistic import LOGISTIC

# It may touch this many times the largest matrix allowed: a minute or so.
MOST_PASSES = 200


def _fit(task: Task) -> Fit:
    rule, rows = Rule(**asdict(task.spec.perceptron)), task.rows
    if rows.frequency is not None and rows.count * rows.width > settings().max_cells:
        raise InputError("The perceptron visits every case, and the frequencies make too many of them.")
    if rule.max_epochs * rows.count * rows.width * (task.classes - 1) > MOST_PASSES * settings().max_cells:
        raise InputError("That many epochs over a table this large is past the limit. Use fewer epochs.")
    return perceptron(rows, task.classes, rule, task.spec.split.seed)


PERCEPTRON = Family(
    name="perceptron",
    title="Perceptron",
    use_when="The classic rule for classes. It learns from its mistakes, one row at a time.",
    suits=LOGISTIC.suits,
    outcome=replace(
        CLASSES,
        cards=tuple(card for card in CLASSES.cards if card.key != "log_loss"),
        selected_by="zero_one_loss",
    ),
    options=lambda _spec: FOR_CLASSES | {"perceptron"},
    default_errors=lambda _spec: None,
    has_intercept=lambda spec: spec.perceptron.bias,
    penalised_form=AS_PENALISED_LOGISTIC,
    fit=_fit,
    reference=None,
)
