"""All the rows of an analysis. In memory they are those of its `Problem`; on Dask, that has only a sample."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..arrays import unrolled
from ..design.encoding import Encoding
from ..design.problem import Problem
from ..design.split import PARTS, Part, Parts
from ..models.families.family import Task
from ..models.outcomes.outcome import Context, Tally
from ..models.solvers.moments import Spread, spread_of
from ..notes import Note
from ..spec import Spec
from .predict.intervals import CalibrationRows
from .predict.new_rows import known_values
from .scored_rows import ScoredRows
from .training import Trained, task_for, train


class Population(Protocol):
    """Each `sample` is the part's rows that are at hand."""

    def size(self, part: Part) -> int: ...
    def task(self, spec: Spec, encoding: Encoding, /) -> Task: ...
    def tally(self, part: Part, sample: ScoredRows, /) -> Tally: ...
    def calibration_rows(self, part: Part, sample: ScoredRows, /) -> CalibrationRows: ...
    def spread(self, trained: ScoredRows) -> Spread: ...
    def target_sd(self, trained: ScoredRows) -> float: ...
    def span(self, name: str) -> tuple[float, float] | None: ...
    def mean_precision(self) -> float: ...
    def filling_notes(self, model: Trained, parts: tuple[Part, ...]) -> list[Note]: ...
    def all_for_training(self, spec: Spec) -> "Learnt": ...


Learnt = tuple[Problem, Trained, Population]


@dataclass(frozen=True, eq=False)
class InMemory:
    problem: Problem

    def size(self, part: Part) -> int:
        return self.problem.size(self.problem.parts[part])

    def task(self, spec: Spec, encoding: Encoding) -> Task:
        return task_for(self.problem, spec, self.problem.parts.train, encoding, compact=True)

    def tally(self, _part: Part, sample: ScoredRows) -> Tally:
        return sample.tally(Context(sample.truth, self.problem.truth(self.problem.parts.train)))

    def calibration_rows(self, _part: Part, sample: ScoredRows) -> CalibrationRows:
        frequency, rows = self.problem.roles[sample.rows].frequency, len(sample.rows)
        return sample.calibration_rows(
            np.arange(rows) if frequency is None or not rows else unrolled(frequency, 1_000_000)
        )

    def spread(self, trained: ScoredRows) -> Spread:
        return spread_of(self.task(trained.spec, trained.model.encoding).rows)

    def target_sd(self, trained: ScoredRows) -> float:
        return float(
            spread_of(self.task(trained.spec, trained.model.encoding).rows.without_X(), lambda b: b.y).sd
        )

    def span(self, name: str) -> tuple[float, float] | None:
        column = self.problem.table[name]
        x = known_values(column, self.problem.parts.train)
        return (float(x.min()), float(x.max())) if column.is_quantity and len(x) else None

    def mean_precision(self) -> float:
        precision = self.problem.roles[self.problem.parts.train].precision
        return 1.0 if precision is None else float(precision.mean())

    def filling_notes(self, model: Trained, parts: tuple[Part, ...]) -> list[Note]:
        return model.notes_on(
            self.problem.table, np.concatenate([self.problem.parts[part] for part in parts])
        )

    def all_for_training(self, spec: Spec) -> Learnt:
        problem = self.problem.for_any_features()
        rows = np.sort(np.concatenate([problem.parts[part] for part in PARTS]))
        problem = replace(problem, parts=Parts(rows, rows[:0], rows[:0])).for_features(spec)
        return problem, train(problem, spec, problem.parts.train), InMemory(problem)
