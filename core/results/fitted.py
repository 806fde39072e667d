"""A model, with the rows that it was fitted to and those that were held out."""

from dataclasses import dataclass

from ..arrays import Floats, Ints
from ..data.table import Table
from ..design.encoding import Encoding
from ..design.problem import Problem
from ..design.split import PARTS, Part
from ..models.families.family import Task
from ..spec import Spec
from .population import Population
from .scored_rows import ScoredRows
from .training import Trained, task_for


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """`held_out` is the linear predictor of the validation rows. The test rows are scored only on request."""

    spec: Spec
    problem: Problem
    model: Trained
    population: Population
    held_out: Floats | None = None

    @property
    def table(self) -> Table:
        return self.problem.table

    @property
    def classes(self) -> tuple[str, ...]:
        return self.model.classes

    @property
    def unit(self) -> str:
        return self.problem.target.column.unit

    @property
    def alpha(self) -> float | None:
        return self.model.fit.penalty.alpha if self.model.fit.penalty else self.spec.alpha

    @property
    def open_parts(self) -> tuple[Part, ...]:
        """Return the parts that have rows and may be shown."""
        return tuple(p for p in PARTS if len(self.rows(p)) and (p != "test" or self.spec.view.reveal_test))

    @property
    def lead(self) -> Part:
        """Return the most honest part that may be shown, which cards and sentences are about."""
        return self.open_parts[-1]

    @property
    def judged_on(self) -> Part:
        """Return the part that may guide a choice."""
        return "validation" if len(self.rows("validation")) else "train"

    def rows(self, part: Part) -> Ints:
        return self.problem.parts[part]

    def size(self, part: Part) -> int:
        """Count the part's rows. Of a table on Dask, `rows` has only a sample of them."""
        return self.population.size(part)

    @property
    def share_at_hand(self) -> float:
        return self.problem.size(self.rows("train")) / self.size("train")

    def part(self, part: Part) -> ScoredRows:
        known = {"train": self.model.fitted, "validation": self.held_out}.get(part)
        return ScoredRows(self.problem, self.model, self.spec, self.rows(part), known)

    @property
    def train(self) -> ScoredRows:
        return self.part("train")

    def task(self) -> Task:
        """Return the training rows that are at hand, with every dummy written out."""
        return task_for(self.problem, self.spec, self.rows("train"), self.model.encoding)

    def summed_task(self, encoding: Encoding | None = None) -> Task:
        """Return all the training rows, which may be fit only to be summed over."""
        return self.population.task(self.spec, encoding or self.model.encoding)
