"""From rows of a table to scores and predictions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, StoredFloats
from ...data.table import Table
from ...design.encoders import Category, quantities_in
from ...design.encoding import Encoding
from ...design.notes import encoding_notes
from ...expressions.evaluator import Evaluator
from ...expressions.tree import ByLevel, Expression, Number, Value, above, call, clip, total
from ...lazy import lazy
from ...models.links import Link, by_class
from ...models.solvers.fit import Linear
from ...notes import Note
from ...words import count, number, quoted

Evaluate = Callable[[Expression], Value]  # an `Evaluator` gives arrays, and an export keeps the tree


@dataclass(frozen=True, eq=False)
class GroupEffects:
    """What each group adds to the linear predictor.

    One that training never saw adds nothing on average. But with a log target it adds `smearing`, since
    the mean of exp(effect) is more than 1.
    """

    column: str
    levels: tuple[str, ...]
    effects: StoredFloats
    smearing: float = 0.0

    def shift(self, _k: int) -> Value:
        return ByLevel(
            self.column, dict(zip(self.levels, self.effects.tolist(), strict=True)), self.smearing * 1.0
        )

    @lazy
    def unseen(self) -> ByLevel:
        return ByLevel(self.column, dict.fromkeys(self.levels, 0.0), 1.0)


@dataclass(frozen=True, eq=False)
class Exposure:
    """A row that has none gets the training median."""

    column: str
    fill: float

    def shift(self, _k: int) -> Value:
        size = Number(self.column, self.fill)
        return call("log", call("max", above(0.0, size, self.fill, size), 1e-300))


@dataclass(frozen=True, eq=False)
class Trend:
    """After the `last` training time, the model goes on at the overall `slope` of that time's curve."""

    column: str
    last: float
    slope: StoredFloats

    def shift(self, k: int) -> Value:
        return call("max", Number(self.column, self.last) - self.last, 0.0) * float(np.ravel(self.slope)[k])


@dataclass(frozen=True, eq=False)
class Model:
    """A score is the linear part: the prediction, its log, the log odds or the perceptron's w·x."""

    encoding: Encoding
    fit: Linear
    classes: tuple[str, ...]
    exposure: Exposure | None
    groups: GroupEffects | None
    trends: tuple[Trend, ...]
    limits: tuple[float, float] | None  # that the terms' sum is held within
    absorbed: tuple[GroupEffects, ...] = field(default=(), kw_only=True)

    @property
    def link(self) -> Link:
        return self.fit.link

    @property
    def has_probabilities(self) -> bool:
        return self.link.has_probabilities

    @property
    def shifts(self) -> list[Exposure | GroupEffects | Trend]:
        """What is added to the score, and has no weight."""
        return [
            *([self.exposure] if self.exposure else []),
            *([self.groups] if self.groups else []),
            *self.trends,
            *self.absorbed,
        ]

    @property
    def groupings(self) -> list[GroupEffects]:
        return [*filter(None, [self.groups]), *self.absorbed]

    def decision_function(self, table: Table, rows: Ints) -> Floats:
        return self.link.completed(self.linear_predictor(table, rows))

    def linear_predictor(self, table: Table, rows: Ints) -> Floats:
        etas = self.shifted(by_class(self.sums(table, rows)), Evaluator(table, rows))
        return np.column_stack(etas) if self.fit.coefficients.ndim == 2 else etas[0]

    def shifted(self, sums: list[Value], evaluate: Evaluate) -> list[Value]:
        """Make each linear predictor from the sum of its terms."""
        held = (clip(terms, *self.limits) if self.limits else terms for terms in sums)
        return [total([x, *(evaluate(part.shift(k)) for part in self.shifts)]) for k, x in enumerate(held)]

    def shift_of(self, part: Exposure | GroupEffects | Trend, table: Table, rows: Ints) -> Floats:
        shifts = [Evaluator(table, rows)(part.shift(k)) for k in range(self.fit.params.shape[1])]
        return np.column_stack([shift + np.zeros(len(rows)) for shift in shifts]).reshape(
            -1, *self.fit.coefficients.shape[1:]
        )

    def is_held(self, sums: Value) -> Value:
        return above(self.limits[0], sums, 1.0, above(sums, self.limits[1])) if self.limits else 0.0

    def middle(self, eta: Value, evaluate: Evaluate) -> Value:
        """Take off what turns a new group's middle into its mean. Intervals lie about the rest."""
        return eta - evaluate(self.groups.unseen * self.groups.smearing) if self.groups else eta

    @lazy
    def filled_in(self) -> dict[str, Expression]:
        """By column, a flag for a value that is missing, or a level that training never saw."""
        found = {}
        for encoder in self.encoding.encoders:
            if isinstance(encoder, Category):
                found[encoder.name] = above(0.0, encoder.group)
            found |= {name: call("is missing", Number(name)) for name in quantities_in(encoder)}
        return found | {groups.column: groups.unseen for groups in self.groupings}

    def sums(self, table: Table, rows: Ints) -> Floats:
        if not len(rows):
            return self.per_row(table, rows, self.fit.linear_predictor)
        encoded = self.encoding.rows(table, rows, np.empty(len(rows)), passes=1, compact=True)
        sums = encoded.gather(lambda block: self.fit.linear_predictor(block.design))
        if (unseen := self.encoding.unseen(table, rows)).any():
            sums[unseen] = self.per_row(table, rows[unseen], self.fit.linear_predictor)
        return sums

    def per_row(self, table: Table, rows: Ints, of_matrix: Callable[[Floats], Floats]) -> Floats:
        if not len(rows):
            return of_matrix(self.encoding.matrix(table, rows))
        encoded = self.encoding.rows(table, rows, np.empty(len(rows)), passes=1)
        return encoded.gather(lambda block: of_matrix(block.X))

    def notes_on(self, table: Table, rows: Ints, which: str = "") -> list[Note]:
        """What was filled in, and what training never saw, among `rows`."""
        notes = encoding_notes(self.encoding, table, rows, which)
        for groups in self.groupings:
            if not (unseen := int(Evaluator(table, rows)(groups.unseen).sum())):
                continue
            message = (
                f"{quoted(groups.column)} names no group of the training "
                f"rows in {count(unseen, f'{which}row')}"
            )
            notes.append(
                Note(
                    "unseen groups",
                    f"{message}. Such rows get the average over groups, and a wider interval.",
                    groups.column,
                )
            )
        if (exposure := self.exposure) and (
            lacking := int((~(table[exposure.column].numbers(rows) >= 0)).sum())
        ):
            message = (
                f"The exposure {quoted(exposure.column)} is missing or "
                f"below zero in {count(lacking, f'{which}row')}"
            )
            notes.append(
                Note(
                    "filled",
                    f"{message}, which get the training median, {number(exposure.fill)}.",
                    exposure.column,
                    warning=True,
                )
            )
        for trend in self.trends:
            if later := int((table[trend.column].numbers(rows) > trend.last).sum()):
                message = (
                    f"{quoted(trend.column)} is after the training data in {count(later, f'{which}row')}."
                )
                forecast = (
                    "That is a forecast: only the overall trend is continued, "
                    "and the interval does not allow for its changing."
                )
                notes.append(Note("forecast", f"{message} {forecast}", trend.column, warning=bool(which)))
        if which and self.limits and (held := int(self.is_held(self.sums(table, rows)).sum())):
            message = (
                f"In {count(held, f'{which}row')} the curves add up to more, "
                f"or less, than for almost any training row."
            )
            notes.append(
                Note(
                    "held at limit",
                    f"{message} The prediction is held at that limit, and may be far off.",
                    warning=True,
                )
            )
        return notes

    def as_labels(self, predicted: Floats) -> NDArray[Any]:
        return np.array(self.classes, dtype=object)[predicted.astype(int)] if self.classes else predicted
