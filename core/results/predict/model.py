"""From rows of a table to scores and predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Bools, Floats, Ints, StoredFloats
from ...data.table import Table
from ...design.encoding import Encoding
from ...design.notes import encoding_notes
from ...models.links import Link
from ...models.solvers.fit import Linear
from ...notes import Note
from ...words import count, number, quoted


@dataclass(frozen=True, eq=False)
class GroupEffects:
    """What each group adds to the score.

    One that training never saw adds nothing on average. But with a log target it adds `smearing`, since
    the mean of exp(effect) is more than 1.
    """

    column: str
    levels: tuple[str, ...]
    effects: StoredFloats
    smearing: float = 0.0

    def of(self, table: Table, rows: Ints) -> Floats:
        return np.asarray(np.r_[self.effects, self.smearing][table[self.column].in_levels(self.levels)[rows]])

    def unseen(self, table: Table, rows: Ints) -> Bools:
        return np.asarray(table[self.column].in_levels(self.levels)[rows] < 0)


@dataclass(frozen=True, eq=False)
class Exposure:
    """A row that has none gets the training median."""

    column: str
    fill: float

    def of(self, table: Table, rows: Ints) -> Floats:
        values = table[self.column].numbers(rows)
        return np.log(np.maximum(np.where(values >= 0, values, self.fill), 1e-300))


@dataclass(frozen=True, eq=False)
class Trend:
    """After the `last` training time, the score goes on at the overall `slope` of that time's curve."""

    column: str
    last: float
    slope: StoredFloats

    def of(self, table: Table, rows: Ints) -> Floats:
        return np.asarray(
            np.multiply.outer(np.fmax(table[self.column].numbers(rows) - self.last, 0), self.slope)
        )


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
        ]

    def scores(self, table: Table, rows: Ints) -> Floats:
        return self.link.completed(self.own_scores(table, rows))

    def own_scores(self, table: Table, rows: Ints) -> Floats:
        scores = self._sums(table, rows)
        scores = np.clip(scores, *self.limits) if self.limits else scores
        return sum((part.of(table, rows) for part in self.shifts), scores)

    def smearing_of(self, table: Table, rows: Ints) -> Floats | float:
        """The part of the scores that turns a new group's middle into its mean. Intervals leave it out."""
        return self.groups.smearing * self.groups.unseen(table, rows) if self.groups else 0.0

    def _sums(self, table: Table, rows: Ints) -> Floats:
        if not len(rows):
            return self.per_row(table, rows, self.fit.own_scores)
        encoded = self.encoding.rows(table, rows, np.empty(len(rows)), passes=1, compact=True)
        sums = encoded.gather(lambda block: self.fit.own_scores(block.design))
        if (unseen := self.encoding.unseen(table, rows)).any():
            sums[unseen] = self.per_row(table, rows[unseen], self.fit.own_scores)
        return sums

    def per_row(self, table: Table, rows: Ints, of_matrix: Callable[[Floats], Floats]) -> Floats:
        if not len(rows):
            return of_matrix(self.encoding.matrix(table, rows))
        encoded = self.encoding.rows(table, rows, np.empty(len(rows)), passes=1)
        return encoded.gather(lambda block: of_matrix(block.X))

    def is_held(self, table: Table, rows: Ints) -> Bools:
        if self.limits is None:
            return np.zeros(len(rows), dtype=bool)
        free = self._sums(table, rows)
        return (free < self.limits[0]) | (free > self.limits[1])

    def notes_on(self, table: Table, rows: Ints, which: str = "") -> list[Note]:
        """What was filled in, and what training never saw, among `rows`."""
        notes = encoding_notes(self.encoding, table, rows, which)
        if (groups := self.groups) and (unseen := int(groups.unseen(table, rows).sum())):
            message = (
                f"{quoted(groups.column)} names no group of the training "
                f"rows in {count(unseen, f'{which}row')}"
            )
            notes.append(
                Note(
                    f"{message}. Such rows get the average over groups, and a wider interval.", groups.column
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
                notes.append(Note(f"{message} {forecast}", trend.column, warning=bool(which)))
        if which and (held := int(self.is_held(table, rows).sum())):
            message = (
                f"In {count(held, f'{which}row')} the curves add up to more, "
                f"or less, than for almost any training row."
            )
            notes.append(
                Note(f"{message} The prediction is held at that limit, and may be far off.", warning=True)
            )
        return notes

    def labelled(self, scores: Floats, threshold: float) -> NDArray[Any]:
        """Predictions in the target's units, or as the names of classes."""
        predicted = self.link.predict(scores, threshold)
        return np.array(self.classes, dtype=object)[predicted.astype(int)] if self.classes else predicted
