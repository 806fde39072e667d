"""`Rows` whose blocks are made and summed on the workers."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial, reduce
from typing import Any, NoReturn, TypeVar

import numpy as np

from ..arrays import Floats, Ints, weighted_quantile
from ..data.table import Table
from ..design.encoding import Encoding
from ..design.problem import Problem
from ..design.split import hashed_folds
from ..models.rows import Block, Folds, Rows, added
from ..notes import InputError
from ..results.training import response
from .plan import Plan
from .whole import Whole

Result = TypeVar("Result")

Change = Callable[[Rows], Rows]


@dataclass(frozen=True, eq=False)
class Recipe:
    """How a worker makes training rows of its piece. `folds` keeps only those folds."""

    plan: Plan
    encoding: Encoding
    changes: tuple[Change, ...] = ()
    folds: tuple[int, ...] | None = None

    def positions(self, problem: Problem) -> Ints:
        spec, train = self.plan.spec, problem.parts.train
        if self.folds is None:
            return train
        return train[np.isin(hashed_folds(problem.table, spec.split, spec.folds)[train], self.folds)]

    def rows(self, problem: Problem) -> Rows | None:
        if not len(at := self.positions(problem)):
            return None
        y = response(problem, self.plan.spec, at)
        rows = problem.roles[at].given_to(self.encoding.rows(problem.table, at, y, passes=1, compact=True))
        return reduce(lambda changed, change: change(changed), self.changes, rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class DaskRows(Rows):
    """The inherited fields are a sample's. Only sums, counts and the median are of all the rows."""

    table: Whole
    recipe: Recipe
    size: int
    cases: float

    @classmethod
    def like(cls, sample: Rows, table: Whole, recipe: Recipe, size: int, cases: float) -> "DaskRows":
        return cls(**_fields(sample), table=table, recipe=recipe, size=size, cases=cases)

    def __len__(self) -> int:
        return self.size

    def __reduce__(self) -> tuple[Any, ...]:
        """Work that is sent to a worker may mention its rows, but it uses only the block that it is given."""
        return type(None), ()

    @property
    def is_at_hand(self) -> bool:
        return False

    @property
    def count(self) -> float:
        return self.cases

    def reduce(
        self, work: Callable[[Block], Result], merge: Callable[[Result, Result], Result] = added
    ) -> Result:
        if self.recipe.folds is None and len(self.y) == self.size:  # the sample is all of them
            return Rows(**_fields(self)).reduce(work, merge)
        recipe = self.recipe

        def of_piece(table: Table, _at: int) -> Result | None:
            rows = recipe.rows(recipe.plan.prepare(table))
            return None if rows is None else rows.reduce(work, merge)

        return self.table.reduce("Fitting", of_piece, merge)

    def sample(self, most: int) -> Rows:
        return Rows(**_fields(self)).sample(most)

    def changed(self, change: Change) -> Rows:
        recipe = replace(self.recipe, changes=(*self.recipe.changes, change))
        return replace(self, **_fields(change(Rows(**_fields(self)))), recipe=recipe)

    def in_folds(self, _sample_folds: Folds) -> list[tuple[Rows, Rows]]:
        """The folds follow a hash of the row."""
        recipe, spec = self.recipe, self.recipe.plan.spec

        def counted(table: Table, _at: int) -> Floats:
            problem = recipe.plan.prepare(table)
            train = problem.parts.train
            fold = hashed_folds(problem.table, spec.split, spec.folds)[train]
            return np.array(
                [
                    np.bincount(fold, weights, spec.folds)
                    for weights in (None, problem.roles[train].frequency)
                ],
                dtype=float,
            )

        sizes, cases = self.table.reduce("Making folds", counted)

        def only(folds: Ints) -> Rows:
            narrowed = replace(recipe, folds=tuple(folds.tolist()))
            return replace(
                self, recipe=narrowed, size=int(sizes[folds].sum()), cases=float(cases[folds].sum())
            )

        filled = np.flatnonzero(sizes)
        return [(only(filled[filled != k]), only(np.array([k]))) for k in filled]

    def median(self, values: Callable[[Block], Floats]) -> float:
        """The sample says roughly where it is, and only the values near there are fetched."""
        guide = self.sample(len(self.y)).gather(values)
        reach = 2.5 / np.sqrt(len(guide))
        while True:
            low, high = np.quantile(guide, [0.5 - reach, 0.5 + reach]) if reach < 0.5 else (-np.inf, np.inf)
            below, *found = self.reduce(partial(_around, values, low, high))
            near, times = map(np.concatenate, found)
            above = self.cases - below - times.sum()
            if max(below, above) < self.cases / 2:
                return weighted_quantile(np.r_[-np.inf, near, np.inf], 0.5, np.r_[below, times, above])
            reach *= 4

    def _out_of_reach(self, *_arguments: Any, **_named: Any) -> NoReturn:
        raise InputError("This needs all the rows in memory, which a table on a cluster does not have.")

    gather = take = whole = _out_of_reach


def _fields(rows: Rows) -> dict[str, Any]:
    return {field.name: getattr(rows, field.name) for field in fields(Rows)}


def _around(
    values: Callable[[Block], Floats], low: float, high: float, block: Block
) -> tuple[float, list[Floats], list[Floats]]:
    found, times = values(block), np.ones(len(block.y)) if block.frequency is None else block.frequency
    near = (low <= found) & (found <= high)
    return float(times[found < low].sum()), [found[near]], [times[near]]
