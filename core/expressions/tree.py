"""A term of the model as a small tree, and its value in NumPy.

The operations are few and plain, so that the same tree can be written in other languages.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.days import as_dates
from ..data.table import Table


@dataclass(frozen=True, eq=False)
class Number:
    """A column's number, its days since 1970, or its rank. Where it is missing, `fill`."""

    column: str
    fill: float


@dataclass(frozen=True, eq=False)
class Group:
    """Which of `members` has the row's level, or −1. `None` stands for a missing value."""

    column: str
    members: tuple[tuple[str | None, ...], ...]


@dataclass(frozen=True, eq=False)
class Among:
    """1 if the row's level is one of `levels`, 0 if it is another, and missing if it has none."""

    column: str
    levels: tuple[str, ...]


# What is missing stays missing through each of these, but for "is missing" and an "if"'s other branch.
Operation = Literal[
    "+", "-", "*", "/", "^", "min", "max", "log", "log10", "exp", "abs", "floor", "finite",
    ">", "=", "if", "is missing", "indicator", "year", "month", "day",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Call:
    operation: Operation
    arguments: "tuple[Expression, ...]"


Expression = Number | Group | Among | Call | float


def call(operation: Operation, *arguments: Expression) -> Call:
    return Call(operation, arguments)


def _indicator(group: Ints, wanted: float, unseen: float) -> Any:
    return np.where(group < 0, unseen, group == wanted) if group.min(initial=0) < 0 else group == wanted


def _compared(test: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: np.where(np.isnan(left) | np.isnan(right), np.nan, test(left, right))


def _of_dates(part: str) -> Callable[[Any], Any]:
    def of(days: Any) -> Any:
        sane = np.where(np.abs(days) < 1e6, days, np.nan)
        return getattr(pd.DatetimeIndex(as_dates(np.atleast_1d(sane))), part).to_numpy(float)

    return of


_IN_NUMPY: dict[Operation, Callable[..., Any]] = {
    "+": lambda *parts: reduce(np.add, parts),
    "-": np.subtract,
    "*": lambda *parts: reduce(np.multiply, parts),
    "/": np.divide,
    "^": lambda base, power: np.asarray(base) ** power,
    "min": np.minimum,
    "max": np.maximum,
    "log": np.log,
    "exp": np.exp,
    "log10": np.log10,
    "abs": np.abs,
    "floor": np.floor,
    "finite": lambda x: np.where(np.isfinite(x), x, np.nan),
    ">": _compared(np.greater),
    "=": _compared(np.equal),
    "if": lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test, yes, no)),
    "is missing": lambda x: np.isnan(x).astype(float),
    "indicator": _indicator,
    "year": _of_dates("year"),
    "month": _of_dates("month"),
    "day": _of_dates("day"),
}


def shared_parts(expressions: Iterable[Expression]) -> frozenset[Expression]:
    """The parts that occur more than once, and so are worth keeping."""
    uses: Counter[Expression] = Counter()
    waiting = list(expressions)
    while waiting:
        if isinstance(part := waiting.pop(), Number | Group | Call):
            uses[part] += 1
            waiting += part.arguments if isinstance(part, Call) and uses[part] == 1 else ()
    return frozenset(part for part, times in uses.items() if times > 1)


def node_count(expression: Expression, most: int) -> int:
    """Its nodes, as if it were written out in full. The count stops just past `most`."""
    size, waiting = 0, [expression]
    while waiting and size <= most:
        size, part = size + 1, waiting.pop()
        waiting += part.arguments if isinstance(part, Call) else ()
    return size


def depth_of(expression: Expression) -> int:
    depth, layer = 0, {expression}
    while layer := {inner for part in layer if isinstance(part, Call) for inner in part.arguments}:
        depth += 1
    return depth


class Evaluator:
    """Works expressions out for some rows of a table."""

    def __init__(self, table: Table, rows: Ints, shared: frozenset[Expression] = frozenset()) -> None:
        self._table, self._rows, self._shared = table, rows, shared
        self._known: dict[Expression, Any] = {}

    def __call__(self, expression: Expression) -> Any:
        if expression not in self._shared:
            return self._work_out(expression)
        if expression not in self._known:
            self._known[expression] = self._work_out(expression)
        return self._known[expression]

    def into(self, out: Floats, expression: Expression) -> None:
        """Most terms are a column as it stands, whose rows need only be copied once."""
        column = self._table[expression.column] if isinstance(expression, Number) else None
        if column and column.values.dtype == out.dtype and not column.has_gaps:
            column.values.take(self._rows, out=out, mode="wrap")  # the default mode makes a copy first
        else:
            out[:] = self(expression)

    def _work_out(self, expression: Expression) -> Any:
        match expression:
            case Call(operation, arguments):
                return _IN_NUMPY[operation](*map(self, arguments))
            case Number(name, fill):
                x = self._table[name].numbers(self._rows)
                return np.where(np.isnan(x), fill, x) if self._table[name].has_gaps else x
            case Group(name, members):
                column = self._table[name]
                group = {level: at for at, levels in enumerate(members) for level in levels}
                lookup = [group.get(level, -1) for level in (*(column.levels or ()), None)]
                return np.array(lookup, dtype=np.int32).take(column.values.take(self._rows))
            case Among(name, levels):
                column = self._table[name]
                known = [float(level in levels) for level in column.levels or ()]
                return np.array([*known, np.nan]).take(column.values.take(self._rows))
        return expression
