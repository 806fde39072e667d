"""Arithmetic that means the same in SQL, a spreadsheet and Python.

They disagree on missing values and on errors, so it has neither: every node is a finite number for every row.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from ...results.predict.new_rows import Input

UNSEEN, BLANK = -1.0, -2.0
LARGEST_EXPONENT = 700.0
# What the reader makes of the spaces that people paste. A run of spaces is then one.
SPACES = {"\xa0": " ", "\u202f": " ", "\t": " ", "\n": " ", "\r": " ", "\u200b": ""}
# These keep a formula within a spreadsheet's 8,192 characters and a database's depth.
MOST_ARGUMENTS, MOST_NODES = 24, 240
MOST_DEPTH = 7  # SQL Server nests CASE ten deep, and a cell takes up to three

# "above" and "equal" compare their first two arguments, and are the third if that holds, or else the fourth.
Operator = Literal["+", "-", "*", "/", "power", "min", "max", "log", "exp", "abs", "floor", "above", "equal"]


class _Operators:
    def __add__(self, other: "Node") -> "Node":
        return total([self, other])

    def __sub__(self, other: "Node") -> "Node":
        return self if other == 0 else Apply("-", (self, other))

    def __rsub__(self, other: float) -> "Node":
        return Apply("-", (other, self))

    def __mul__(self, other: "Node") -> "Node":
        return 0.0 if other == 0 else self if other == 1 else Apply("*", (other, self))

    def __truediv__(self, other: "Node") -> "Node":
        return self if other == 1 else Apply("/", (self, other))

    def __rtruediv__(self, other: float) -> "Node":
        return Apply("/", (other, self))

    __radd__, __rmul__ = __add__, __mul__


@dataclass(frozen=True, eq=False)
class Cell(_Operators):
    """An input's number, or its days since 1970. Where it has none, 0."""

    known: Input

    @property
    def column(self) -> str:
        return self.known.name

    @property
    def words(self) -> dict[str, float]:
        """In lower case, the texts that stand for a number."""
        meant = self.known.answers | {text.lower(): code for text, code in self.known.aliases or ()}
        return {text: float(code) for text, code in meant.items()}


@dataclass(frozen=True, eq=False)
class Gap(_Operators):
    """1 where the cell has no value, or else 0."""

    cell: Cell


@dataclass(frozen=True, eq=False)
class Level(_Operators):
    """The position that an input's text has in `spellings`, or UNSEEN, or BLANK."""

    column: str
    spellings: Mapping[str, float]
    ignores_case: bool


@dataclass(frozen=True, eq=False)
class Lookup(_Operators):
    key: "Node"
    table: Mapping[float, float]
    otherwise: float


@dataclass(frozen=True, eq=False)
class Apply(_Operators):
    operator: Operator
    arguments: "tuple[Node, ...]"


@dataclass(frozen=True, eq=False)
class Named(_Operators):
    """It is written as a step of its own, so that a reader can follow."""

    label: str
    value: "Node"


Node = _Operators | float


def apply(operator: Operator, *arguments: Node) -> Node:
    return Apply(operator, arguments)


def _of_all(operator: Operator, parts: Sequence[Node]) -> Node:
    if len(parts) <= MOST_ARGUMENTS:
        return parts[0] if len(parts) == 1 else apply(operator, *parts)
    starts = range(0, len(parts), MOST_ARGUMENTS)
    return _of_all(operator, [_of_all(operator, parts[at : at + MOST_ARGUMENTS]) for at in starts])


def total(parts: Iterable[Node]) -> Node:
    return _of_all("+", [part for part in parts if part != 0] or [0.0])


def product(parts: Iterable[Node]) -> Node:
    return _of_all("*", list(parts))


def any_of(*flags: Node) -> Node:
    return _of_all("max", [flag for flag in flags if flag != 0] or [0.0])


def above(left: Node, right: Node, yes: Node = 1.0, no: Node = 0.0) -> Node:
    if isinstance(left, float) and isinstance(right, float):
        return yes if left > right else no
    return apply("above", left, right, yes, no)


def equal(left: Node, right: Node, yes: Node = 1.0, no: Node = 0.0) -> Node:
    if isinstance(left, float) and isinstance(right, float):
        return yes if left == right else no
    return apply("equal", left, right, yes, no)


def clip(x: Node, low: float, high: float) -> Node:
    return apply("min", apply("max", x, low), high)


def exp(x: Node, most: float = LARGEST_EXPONENT) -> Node:
    return apply("exp", clip(x, -LARGEST_EXPONENT, most))


def floor(x: Node) -> Node:
    return apply("floor", x)


def broken_line(x: Node, at: Sequence[float], heights: Sequence[float]) -> Node:
    """Through these points, and flat past the ends."""
    stretches = zip(pairwise(at), pairwise(heights), strict=True)
    rises = (
        (clip(x, low, high) - low) * float((end - start) / (high - low))
        for (low, high), (start, end) in stretches
        if high > low
    )
    return total([float(heights[0]), *rises])


def parts_of(node: Node) -> tuple[Node, ...]:
    match node:
        case Apply(_, arguments):
            return arguments
        case Lookup(inner) | Named(_, inner):
            return (inner,)
    return ()


def steps_for(results: Iterable[Node]) -> dict[Node, int]:
    """The nodes to work out beforehand: those that are named, used twice or long.

    Each has a stage, and needs only steps of earlier stages.
    """
    order, uses = _parts_first(results)
    stages: dict[Node, int] = {}
    forms: dict[Node, _Form] = {}
    for node in order:
        parts = {at: forms[part] for at, part in enumerate(parts_of(node))}
        for at in sorted(parts, key=lambda at: -parts[at].size):
            if sum(form.size for form in parts.values()) > MOST_NODES or parts[at].depth >= MOST_DEPTH:
                stages[parts_of(node)[at]], parts[at] = parts[at].after, _Form(1, 0, parts[at].after + 1)
        after = max((form.after for form in parts.values()), default=0)
        if isinstance(node, float) or (isinstance(node, Cell) and uses[node] == 1):
            forms[node] = _Form(1, 0, 0)
        elif uses[node] == 1 and not isinstance(node, Named):
            size = (1 if isinstance(node, Apply) else 8) + sum(form.size for form in parts.values())
            forms[node] = _Form(size, 1 + max((form.depth for form in parts.values()), default=0), after)
        else:
            stages[node], forms[node] = after, _Form(1, 0, after + 1)
    return dict(sorted(stages.items(), key=lambda step: step[1]))


class _Form(NamedTuple):
    """A node as it will be written, and how many stages must come before it."""

    size: int
    depth: int
    after: int


def _parts_first(results: Iterable[Node]) -> tuple[list[Node], Counter[Node]]:
    """Every node after its parts, and how often each is used. Chained formulas are too deep for recursion."""
    order, uses, waiting = [], Counter[Node](), [(result, False) for result in results]
    while waiting:
        node, is_ready = waiting.pop()
        if is_ready:
            order.append(node)
        elif not uses[node]:
            waiting += [(node, True), *((part, False) for part in reversed(parts_of(node)))]
        uses[node] += not is_ready
    return order, uses
