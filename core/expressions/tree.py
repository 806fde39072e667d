"""Arithmetic as a tree, which NumPy works out and the exports write down.

An operation on numbers or arrays alone is worked out at once. So a function that is written with these
operations gives a result for arrays, and a tree for a tree: a link or an interval is written only once.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .operations import IN_NUMPY, Operation

LARGEST_EXPONENT = 700.0
MOST_ARGUMENTS = 24  # of one sum, so that a spreadsheet's formula stays short
Value: TypeAlias = Any  # an expression, or an array with a number for each row


class Node:
    __array_ufunc__ = None  # or NumPy would take a node for an array's element

    def __add__(self, other: Value) -> Value:
        return total([self, other])

    def __sub__(self, other: Value) -> Value:
        return self if other == 0 else Call("-", (self, other))

    def __rsub__(self, other: float) -> Value:
        return Call("-", (other, self))

    def __neg__(self) -> Value:
        return 0.0 - self

    def __mul__(self, other: Value) -> Value:
        return 0.0 if other == 0 else self if other == 1 else Call("*", (other, self))

    def __truediv__(self, other: Value) -> Value:
        return self if other == 1 else Call("/", (self, other))

    def __rtruediv__(self, other: float) -> Value:
        return Call("/", (other, self))

    __radd__, __rmul__ = __add__, __mul__

    @property
    def parts(self) -> "tuple[Expression, ...]":
        return ()


Expression = Node | float


@dataclass(frozen=True, eq=False)
class Number(Node):
    """A column's number, its days since 1970, or its rank. Where it is missing, `fill`."""

    column: str
    fill: float = np.nan


@dataclass(frozen=True, eq=False)
class ByLevel(Node):
    """The value that the row's level has in `table`, where `None` stands for a missing one."""

    column: str
    table: Mapping[str | None, float]
    otherwise: float


@dataclass(frozen=True, eq=False)
class Call(Node):
    operation: Operation
    arguments: tuple[Expression, ...]

    @property
    def parts(self) -> tuple[Expression, ...]:
        return self.arguments


@dataclass(frozen=True, eq=False)
class Named(Node):
    """An export writes it as a step of its own, so that a reader can follow."""

    label: str
    value: Expression

    @property
    def parts(self) -> tuple[Expression, ...]:
        return (self.value,)


def call(operation: Operation, *arguments: Value) -> Value:
    if any(isinstance(argument, Node) for argument in arguments):
        return Call(operation, arguments)
    with np.errstate(all="ignore"):
        found = IN_NUMPY[operation](*arguments)
    return found if np.ndim(found) else float(found)


def of_all(operation: Operation, parts: Sequence[Value]) -> Value:
    if len(parts) <= MOST_ARGUMENTS:
        return parts[0] if len(parts) == 1 else call(operation, *parts)
    starts = range(0, len(parts), MOST_ARGUMENTS)
    return of_all(operation, [of_all(operation, parts[at : at + MOST_ARGUMENTS]) for at in starts])


def _without_zeros(parts: Iterable[Value]) -> list[Value]:
    return [part for part in parts if not isinstance(part, float | int) or part != 0] or [0.0]


def total(parts: Iterable[Value]) -> Value:
    return of_all("+", _without_zeros(parts))


def any_of(*flags: Value) -> Value:
    return of_all("max", _without_zeros(flags))


def above(left: Value, right: Value, yes: Value = 1.0, no: Value = 0.0) -> Value:
    return call("above", left, right, yes, no)


def equal(left: Value, right: Value, yes: Value = 1.0, no: Value = 0.0) -> Value:
    return call("equal", left, right, yes, no)


def clip(x: Value, low: float, high: float) -> Value:
    return call("min", call("max", x, low), high)


def exp(x: Value, most: float = LARGEST_EXPONENT) -> Value:
    return call("exp", clip(x, -LARGEST_EXPONENT, most))


def sqrt(x: Value) -> Value:
    return call("^", x, 0.5)


def interpolated(x: Value, at: Iterable[float], heights: Iterable[float]) -> Value:
    """Return the broken line through these points, which is flat past its ends."""
    return call("interpolate", x, *map(float, at), *map(float, heights))


def shared_parts(expressions: Iterable[Expression]) -> frozenset[Expression]:
    """Return the parts that occur more than once, and so are worth keeping."""
    uses: Counter[Expression] = Counter()
    waiting = list(expressions)
    while waiting:
        if isinstance(part := waiting.pop(), Node):
            uses[part] += 1
            waiting += part.parts if uses[part] == 1 else ()
    return frozenset(part for part, times in uses.items() if times > 1)


def node_count(expression: Expression, most: int) -> int:
    """Count its nodes, as if it were written out in full. The count stops just past `most`."""
    size, waiting = 0, [expression]
    while waiting and size <= most:
        if isinstance(part := waiting.pop(), Node):
            size, waiting = size + 1, waiting + list(part.parts)
    return size


def depth_of(expression: Expression) -> int:
    depth, layer = 0, {expression}
    while layer := {inner for part in layer if isinstance(part, Node) for inner in part.parts}:
        depth += 1
    return depth
