"""What a model keeps of its training and validation rows, to explain new rows and to be held against them.

It holds coarse bins and averages, and no row.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from ...arrays import Floats, Ints, StoredFloats, StoredInts
from ...data.column import Column
from ...data.table import Table
from ...design.encoding import Encoding
from ...design.split import Part, is_timely
from ...models.solvers.fit import Linear
from ...spec import Spec
from .model import Model
from .new_rows import Input, known_values

MOST_LEVEL_BINS, NUMBER_BINS, FEWEST_IN_A_BIN = 20, 10, 5


@dataclass(frozen=True, eq=False)
class Contribution:
    """A feature's part of the linear predictor: some of the model's encoders and shifts, and their mean."""

    name: str
    encoders: tuple[int, ...]
    shifts: tuple[int, ...]
    usual: StoredFloats

    def columns(self, model: Model) -> set[str]:
        of_terms = {name for at in self.encoders for name in model.encoding.encoders[at].columns}
        return of_terms | {model.shifts[at].column for at in self.shifts}

    def beyond_usual(self, model: Model, table: Table, rows: Ints) -> Floats:
        found = np.zeros((len(rows), *model.fit.coefficients.shape[1:]))
        if self.encoders:
            terms = np.concatenate([model.encoding.groups[at] for at in self.encoders])
            part = Linear(model.fit.coefficients[terms], np.zeros(()), model.link)
            encoding = Encoding(tuple(model.encoding.encoders[at] for at in self.encoders))
            found += replace(model, encoding=encoding, fit=part).sums(table, rows) if len(terms) else 0
        for at in self.shifts:
            found += model.shift_of(model.shifts[at], table, rows)
        return np.asarray(found - self.usual)


@dataclass(frozen=True, eq=False)
class Bins:
    """Training rows between the `edges`, or at each of the `levels` and any other. The last bin has gaps."""

    column: str
    edges: tuple[float, ...]
    levels: tuple[str, ...] | None
    sizes: StoredInts
    is_time: bool

    @classmethod
    def of(cls, column: Column, rows: Ints) -> "Bins":
        known, edges, levels = known_values(column, rows), np.empty(0), None
        if column.levels is not None:
            sizes = np.bincount(known.astype(int), minlength=len(column.levels))
            common = np.sort(np.argsort(-sizes, kind="stable")[:MOST_LEVEL_BINS])
            levels = tuple(column.levels[at] for at in common if sizes[at])
        elif len(known):
            bins = int(np.clip(len(known) // FEWEST_IN_A_BIN, 2, NUMBER_BINS))
            edges = np.unique(np.quantile(known, np.arange(1, bins) / bins, method="lower"))
            is_lopsided = edges[-1] == known.max() > known.min()  # then the top value needs a bin to itself
            edges = np.union1d(edges[:-1], known[known < edges[-1]].max()) if is_lopsided else edges
        empty = cls(column.name, tuple(edges.tolist()), levels, np.zeros(0, dtype=int), is_timely(column))
        return replace(empty, sizes=empty.counted(column, rows))

    def counted(self, column: Column, rows: Ints) -> Ints:
        other = len(self.edges if self.levels is None else self.levels)
        if self.levels is None:
            at: Ints = np.searchsorted(self.edges, column.values[rows])
        else:
            at = column.in_levels(self.levels)[rows] % (other + 1)
        return np.bincount(np.where(column.missing[rows], other + 1, at), minlength=other + 2)


@dataclass(frozen=True)
class Gauge:
    """An average over some rows, with its standard error."""

    value: float
    error: float


@dataclass(frozen=True, eq=False)
class Profile:
    """`question` and `outcome_inputs` say how the target of new rows is read and scored.

    The `metrics` and the `gauges` are those of the model's own rows that are named by `scored_on`.
    """

    contributions: tuple[Contribution, ...]
    bins: tuple[Bins, ...]
    question: Spec
    outcome_inputs: tuple[Input, ...]
    scored_on: Part
    scored_rows: Annotated[int, Field(gt=0)]
    metrics: dict[str, float | None]
    gauges: dict[str, Gauge]
