"""Leaks of a class: a column that is filled in, or is other than usual, just where the outcome happened.

A closing date says nothing by its value, and everything by being there. So each column is reduced to a
switch, and judged by the log loss that the switch leaves.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import xlogy

from ..arrays import Bools, Ints
from ..data.column import Column
from ..design.problem import Problem
from ..models.rows import Rows
from ..models.solvers.logistic import logistic
from ..notes import InputError
from ..progress import checkpoint
from ..spec import Spec
from ..words import percent, quoted
from .candidates import Leak, gather, search_rows

MOST_ROWS, FEWEST_OF_EACH = 2000, 10
# Shares of the log loss that are left: by a switch that all but gives the class, and by honest columns.
TELLING, ORDINARY = 0.3, 0.4
PENALTY = 0.01


@dataclass(frozen=True, eq=False)
class _Switch:
    """`is_class` marks the rows of the class that it tells best."""

    column: str
    what: str
    of_gaps: bool
    is_on: Bools
    name: str
    is_class: Bools

    @property
    def left(self) -> float:
        sides = (self.is_class[self.is_on], self.is_class[~self.is_on])
        return sum(map(_log_loss, sides)) / _log_loss(self.is_class)

    @property
    def is_one_sided(self) -> bool:
        """On for most of a smaller class, and for nobody else."""
        is_pure = self.is_class[self.is_on].mean() >= 0.99 and self.is_on.sum() >= 2 * FEWEST_OF_EACH
        return bool(is_pure and self.is_on[self.is_class].mean() >= 0.5 and self.is_class.mean() < 0.6)

    @property
    def reason(self) -> str:
        agreement = float((self.is_on == self.is_class).mean())
        right = percent(max(agreement, 1 - agreement), 1)
        return f"{self.what} tells {quoted(self.name)} from the rest in {right} of the training rows"


def class_leaks(problem: Problem, spec: Spec, features: list[str], others: list[str]) -> list[Leak]:
    """Find leaks among `features`. A switch is cleared if the `others` tell the class nearly as well."""
    rows = search_rows(problem, MOST_ROWS)
    best = (
        min(_switches(problem, name, rows), key=lambda leak: leak.left, default=None) for name in features
    )
    suspects = [suspect for suspect in best if suspect and (suspect.left < TELLING or suspect.is_one_sided)]
    honest = [name for name in others if name not in {suspect.column for suspect in suspects}]
    classes = {suspect.name: suspect.is_class for suspect in suspects}
    without = {name: _left_by(problem, spec, honest, is_class) for name, is_class in classes.items()}
    return [
        Leak(
            suspect.column,
            suspect.reason,
            certain=suspect.of_gaps or (suspect.left < TELLING and bool(honest)),
        )
        for suspect in suspects
        if without[suspect.name] > max(ORDINARY, 1.5 * suspect.left)
        or (suspect.of_gaps and len(problem.target.classes) == 2)
    ]


def _switches(problem: Problem, name: str, rows: Ints) -> Iterator[_Switch]:
    checkpoint()
    column, y, classes = problem.table[name], problem.target.values[rows], problem.target.classes
    for what, is_on in _ways_to_switch(column, rows).items():
        for at, label in list(enumerate(classes))[::-1] if _has_both(is_on) else ():
            if _has_both(y == at) and (y[is_on] == at).mean() > (y == at).mean():
                yield _Switch(name, what, what == _FILLED, is_on, label, y == at)


_FILLED = "whether it is filled in"


def _ways_to_switch(column: Column, rows: Ints) -> dict[str, Bools]:
    x = column.numbers(rows)
    ways, usual = {_FILLED: ~np.isnan(x)}, pd.Series(x).mode()
    if len(usual):
        ways[f"whether it is other than {quoted(column.text(usual[0]))}"] = (x != usual[0]) & ~np.isnan(x)
    return ways


def _has_both(flags: Bools) -> bool:
    return bool(FEWEST_OF_EACH <= flags.sum() <= len(flags) - FEWEST_OF_EACH)


def _log_loss(flags: Bools) -> float:
    """Summed, of predicting their rate."""
    sizes = np.array([flags.sum(), (~flags).sum()])
    return -float(xlogy(sizes, sizes / len(flags)).sum())


def _left_by(problem: Problem, spec: Spec, features: list[str], is_class: Bools) -> float:
    """The share of the log loss that a logistic model of these features leaves, on rows that it holds out."""
    try:
        found = gather(problem, spec, features, MOST_ROWS)
    except InputError:  # there are none
        return 1.0
    X, lost, at_first = found.Z[:, : -found.targets], 0.0, 0.0
    for fitting, held in found.folds:
        if is_class[fitting].any() and not is_class[fitting].all():
            eta = logistic(Rows.of(X[fitting], is_class[fitting] * 1.0), 2, True, PENALTY).decision_function(
                X[held]
            )
            lost += float(np.logaddexp(0, np.where(is_class[held], -eta, eta)).sum())
            at_first += _log_loss(is_class) * len(held) / len(is_class)
    return lost / at_first if at_first else 1.0
