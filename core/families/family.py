"""What makes a kind of model. The rest of Fitboard asks a family what it can do, and never which it is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from ..arrays import Bools, Floats
from ..lazy import lazy
from ..notes import Fix, InputError
from ..rows import Folds, Rows
from ..solvers.fit import Fit
from ..solvers.moments import Spread, spread_of
from .reference import Reference
from .scores import Scoring

if TYPE_CHECKING:
    from ..spec import Spec

# The choices that only some families take.
Option = Literal[
    "intercept", "log_target", "alpha", "l1_ratio", "positive", "cuts", "perceptron",
    "threshold", "robust", "interval", "level",
]  # fmt: skip
FOR_QUANTITIES: frozenset[Option] = frozenset({"intercept", "log_target", "level"})
FOR_CLASSES: frozenset[Option] = frozenset({"positive", "cuts"})


@dataclass(frozen=True, eq=False)
class Task:
    """What a family is asked to fit. `classes` is 0 for a quantity."""

    rows: Rows
    spec: Spec
    classes: int
    unit_scale: Bools  # the terms that run from 0 to 1
    folds: Callable[[], Folds]

    @lazy
    def scales(self) -> Floats:
        return penalty_scales(spread_of(self.rows), self.unit_scale)

    def require_more_rows_than_terms(self, cure: str, button: str) -> None:
        terms = self.rows.width + self.spec.intercept
        if terms > len(self.rows):
            raise InputError(
                f"There are more terms ({terms:,}) than training rows ({len(self.rows):,}), so no one fit is "
                f"best. Use fewer features, or {cure}, which copes with that.",
                Fix(button, with_penalty),
            )


@dataclass(frozen=True, kw_only=True)
class Family:
    """No field has a default, so a new family cannot pass for another by leaving one out."""

    name: str
    title: str
    scoring: Scoring  # the targets that it suits, and its cards
    options: Callable[[Spec], frozenset[Option]]
    has_intercept: Callable[[Spec], bool]
    penalised: Callable[[Spec], bool]
    with_penalty: Callable[[Spec], Spec]  # the nearest model that has one
    fit: Callable[[Task], Fit]
    fit_together: Callable[[Task], list[Fit]] | None  # for a y of several columns, where that saves work
    tune: Callable[[Task], Fit] | None  # with the penalty that cross-validation chooses
    reference: Reference | None  # None if statsmodels has no such model


def with_penalty(spec: Spec) -> Spec:
    return spec.family.with_penalty(spec)


def penalty_scales(spread: Spread, unit_scale: Bools) -> Floats:
    """What a penalty divides each column by: its population SD, or 1 for a dummy or a constant."""
    return np.where(unit_scale, 1.0, spread.scale)
