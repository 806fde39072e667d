"""Predictions beside their outcomes: of a part, from cross-validation, or of new rows."""

from dataclasses import dataclass, replace

from ...arrays import Floats, Ints
from ...design.problem import Problem
from ...design.split import Part
from ...models.families.registry import outcome_of
from ...models.links import Link
from ...models.outcomes.outcome import Metrics, Truth
from ...spec import Spec
from ..fitted import Fitted


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`eta` is for the problem's `rows`. Under repeated cross-validation a row recurs."""

    problem: Problem
    spec: Spec
    link: Link
    rows: Ints
    eta: Floats

    @classmethod
    def of(cls, fitted: Fitted, part: Part) -> "HeldOut":
        return cls(fitted.problem, fitted.spec, fitted.model.link, fitted.rows(part), fitted.part(part).eta)

    def __getitem__(self, at: Ints) -> "HeldOut":
        return replace(self, rows=self.rows[at], eta=self.eta[at])

    @property
    def truth(self) -> Truth:
        return self.problem.truth(self.rows)

    @property
    def predicted(self) -> Floats:
        return self.link.predict(self.eta, self.spec.view.threshold)

    def metrics(self) -> Metrics:
        return outcome_of(self.spec).measure(self.truth, self.eta, self.link, self.spec)
