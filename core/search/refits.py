"""A model's own loss on any subset of the features, found by really fitting it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Floats, Ints, sample_of
from ..design.problem import Problem
from ..models.families.family import Task
from ..models.families.registry import family_of, outcome_of
from ..models.outcomes.outcome import Truth
from ..models.rows import Folds
from ..models.solvers.fit import Fit
from ..notes import InputError
from ..results.training import task_for
from ..spec import Spec
from .candidates import Candidates

MOST_ROWS = 10_000
# Rows × terms², over all the fits of a search: about ten seconds' work.
MOST_WORK, WORK_OF_A_CALL = 1e10, 3e6


def needs_refits(spec: Spec) -> bool:
    """Only a squared loss over independent rows can be scored from moments."""
    return outcome_of(spec).selected_by != "mse" or spec.group is not None or bool(spec.absorb)


@dataclass(frozen=True, eq=False)
class Refits:
    task: Task
    truth: Truth  # on the scale of the fit
    groups: tuple[Ints, ...]
    folds: Folds
    _losses: dict[frozenset[int], Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, problem: Problem, spec: Spec, found: Candidates) -> "Refits":
        rows = found.positions[sample_of(len(found.positions), MOST_ROWS)]
        task = task_for(problem, spec.but(intercept=True), rows, found.encoding)
        truth = replace(problem.truth(rows), actual=task.rows.y)
        return cls(task, truth, found.encoding.groups, task.folds())

    def affordable(self, steps: int) -> int:
        """How many subsets each step of a search can try."""
        n_coefficients = self.task.rows.width * max(self.task.classes - 1, 1) / 2
        each = len(self.folds) * (len(self.task.rows) * n_coefficients**2 + WORK_OF_A_CALL)
        return max(1, int(MOST_WORK / steps / each))

    def losses(self, chosen: Sequence[int]) -> Floats:
        """One for each fold. They are infinite where the model cannot be fitted."""
        if (key := frozenset(chosen)) not in self._losses:
            try:
                self._losses[key] = np.nan_to_num([self._fitted(chosen, *fold)[1] for fold in self.folds])
            except InputError:
                self._losses[key] = np.full(len(self.folds), np.inf)
        return self._losses[key]

    def bic(self, chosen: Sequence[int]) -> float:
        every, n = np.arange(len(self.task.rows)), self.task.rows.count
        try:
            fit, loss = self._fitted(chosen, every, every)
        except InputError:
            return np.inf
        if "bic" in fit.statistics:
            return fit.statistics["bic"]
        # With its scale left free, a likelihood falls with the log of the loss, or twice that if it is
        # no square.
        is_square = outcome_of(self.task.spec).selected_by in ("mse", "deviance")
        return float((2 - is_square) * n * np.log(max(loss, 1e-300)) + fit.params.size * np.log(n))

    def _fitted(self, chosen: Sequence[int], fitting: Ints, held: Ints) -> tuple[Fit, float]:
        task, columns = self.task, np.concatenate([self.groups[at] for at in sorted(chosen)])
        rows, spec = task.rows.with_columns(columns), task.spec
        if task.classes and len(np.unique(rows.y[fitting])) < task.classes:
            raise InputError("A class is missing from a fold.")
        fit = family_of(spec).fit(
            replace(
                task,
                rows=rows.take(fitting).sample(MOST_ROWS),
                unit_scale=task.unit_scale[columns],
                endogenous=task.endogenous[columns],
            )
        )
        if fit.group_effects is not None and rows.groups is not None:  # a group may be held out whole
            fit = replace(fit, group_effects=np.pad(fit.group_effects, (0, rows.groups.max())))
        eta = fit.link.completed(fit.linear_predictor_in(rows.take(held).whole()))
        return fit, outcome_of(spec).loss(self.truth[held], eta, fit.link, spec)
