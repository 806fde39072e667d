"""The changes whose effects are reported: a little more of a number, or one level in place of another.

A column never changes alone. Whatever is derived from it follows.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...data.column import Column
from ...data.table import Table
from ...design.derived import lineage
from ...design.encoders import Category, Quantity
from ...design.encoding import Encoding
from ...design.learning import learn_category
from ...spec import Kind, Shape, Spec

STEP = 1e-5  # of a feature's range, for its slope
A_MOMENT = 1e-5  # in days
MOST_LEVELS = 50  # of a category that is in the model only through what is derived from it


@dataclass(frozen=True, eq=False)
class Contrast:
    """Columns as they `start`, and as they are changed `to`. `per` is the size of each row's change."""

    term: str
    start: tuple[Column, ...]
    to: tuple[Column, ...]
    per: Floats


@dataclass(frozen=True, eq=False)
class Contrasts:
    """`table` has some training rows. `completed` adds the derived columns that a table lacks."""

    encoding: Encoding
    table: Table
    spec: Spec
    completed: Callable[[Table], Table]

    def of(self, name: str) -> Iterator[Contrast]:
        mains = (each for each in self.encoding.encoders if isinstance(each, Quantity | Category))
        column, encoder = self.table[name], next((each for each in mains if each.name == name), None)
        if not column.is_quantity:
            yield from self._of_levels(column, encoder if isinstance(encoder, Category) else None)
        elif _is_switch(column):
            start, to = (self.at({name: end}) for end in column.ends)
            yield Contrast(name, start, to, np.ones(len(self.table)))
        else:
            yield self._slope(column, encoder.offset if isinstance(encoder, Quantity) else None)

    def at(self, values: Mapping[str, Floats | float]) -> tuple[Column, ...]:
        """Return the columns at these values, with all that is derived from them."""
        table = self.table
        columns = (
            replace(table[name], values=np.full(len(table), value).astype(table[name].values.dtype))
            for name, value in values.items()
        )
        return tuple(follower for column in columns for follower in self.followed(column))

    def at_level(self, name: str, level: str | None) -> tuple[Column, ...]:
        codes = np.broadcast_to(-1 if level is None else 0, len(self.table))
        return self.followed(Column(name, "nominal", codes, (level or "",)))

    def free_columns(self) -> list[str]:
        """Those that can change while the others stay. Of age and age², that is age.

        A derived step, such as "age > 65" or a date's month, is no part of a slope, so it has its own effect.
        """
        spec, derived = self.spec, {derived.name for derived in self.spec.derived}
        sources = {name: sorted(lineage(spec, [name]) - derived) for name in spec.chosen}
        uses = Counter(source for columns in sources.values() for source in columns)
        moved = {name: self._moved_by(self.table[name]) for name, times in uses.items() if times > 1}
        free = []
        for name, origins in sources.items():
            free += [source for source in origins if name in moved.get(source, ())]
            free += [name] * any(name not in moved.get(source, ()) for source in origins)
        return list(dict.fromkeys(free))

    def _moved_by(self, column: Column) -> set[str]:
        if not column.is_quantity or _is_switch(column):
            return {follower.name for follower in self.followed(column)}
        slope = self._slope(column, None)
        return {
            to.name
            for start, to in zip(slope.start, slope.to, strict=True)
            if (np.abs(to.values - start.values) > 0).any()
        }

    def followed(self, column: Column) -> tuple[Column, ...]:
        """The column, and all that is derived from it."""
        after = [n for n in self.table.columns if n != column.name and column.name in lineage(self.spec, [n])]
        if not after:
            return (column,)
        given = {name: other for name, other in self.table.columns.items() if name not in after}
        table = self.completed(Table(given | {column.name: column}))
        return (column, *(table[name] for name in after))

    def _of_levels(self, column: Column, encoder: Category | None) -> Iterator[Contrast]:
        rows = len(self.table)
        category = encoder or learn_category(column, np.arange(rows), Shape(column.name))
        if encoder or category.width < MOST_LEVELS:
            start, *others = (self.at_level(column.name, group[0]) for group in category.members)
            for label, to in zip(category.labels[1:], others, strict=True):
                yield Contrast(f"{column.name}={label}", start, to, np.ones(rows))

    def _slope(self, column: Column, offset: int | None) -> Contrast:
        x, (low, high) = column.numbers(), column.ends
        # A log bends fastest near zero, so there the step is a share of the value.
        step = STEP * ((high - low or 1) if offset is None else x + offset)
        kind: Kind = "date" if column.kind == "date" else "numeric"
        # Weekdays and months jump at midnight, which a step back from the start of a day would cross.
        sides, step = ((0, 1), A_MOMENT) if self.spec.shape(column.name).seasons else ((-1, 1), step)
        below, above = (Column(column.name, kind, x + side * step) for side in sides)
        pairs = zip(self.followed(below)[1:], self.followed(above)[1:], strict=True)
        smooth = [
            _without_jumps(low, self.table[low.name], high) for low, high in pairs if low.levels is None
        ]
        start, to = ((end, *(pair[side] for pair in smooth)) for side, end in enumerate((below, above)))
        return Contrast(column.name, start, to, above.values - below.values)


def _is_switch(column: Column) -> bool:
    """Such as 0 and 1."""
    low, high = column.ends
    return high - low == 1 and bool((np.isin(column.values, [low, high]) | column.missing).all())


def _without_jumps(below: Column, middle: Column, above: Column) -> tuple[Column, Column]:
    """A row that lies just where a formula jumps would have a slope without end, so there it is held."""
    left, right = middle.values - below.values, above.values - middle.values
    jumps = ~(np.abs(left - right) <= (np.abs(left) + np.abs(right)) / 2)
    low, high = (replace(end, values=np.where(jumps, middle.values, end.values)) for end in (below, above))
    return low, high
