"""Every state that the work on one data set has been in, for Undo and Redo."""

from dataclasses import dataclass, replace
from typing import Self

from ..search.auto import Choice
from ..spec import Spec
from .aside import Aside
from .pins import Pin

MOST_STEPS = 100


@dataclass(frozen=True)
class State:
    """`kept_out` are the features that the user took out, which no search may put back."""

    spec: Spec
    aside: tuple[Aside, ...] = ()
    kept_out: tuple[str, ...] = ()
    pins: tuple[Pin, ...] = ()
    built: tuple[Choice, ...] = ()  # by the last "Build the best model"


@dataclass(frozen=True)
class Step:
    """`words` say what was done to reach the state, and `remark` what else followed from it."""

    state: State
    words: str = ""
    remark: str = ""


@dataclass(frozen=True)
class History:
    steps: tuple[Step, ...]
    at: int = 0

    @property
    def now(self) -> Step:
        return self.steps[self.at]

    @property
    def to_undo(self) -> str:
        return self.now.words if self.at else ""

    @property
    def to_redo(self) -> str:
        return self.steps[self.at + 1].words if self.at + 1 < len(self.steps) else ""

    def then(self, step: Step) -> Self:
        if step.state == self.now.state:
            return self
        steps = (*self.steps[: self.at + 1], step)[-MOST_STEPS - 1 :]
        return replace(self, steps=steps, at=len(steps) - 1)

    def moved(self, by: int) -> Self:
        return replace(self, at=min(max(self.at + by, 0), len(self.steps) - 1))
