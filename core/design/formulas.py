"""What a formula means: one of our expressions, or an error that points at the place."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from functools import partial, reduce
from typing import Literal, Protocol

import numpy as np

from ..data.days import day_number
from ..expressions.operations import Operation
from ..expressions.tree import (
    ByLevel,
    Call,
    Expression,
    Number,
    Value,
    above,
    call,
    depth_of,
    equal,
    node_count,
)
from ..words import count, listed, names
from .formula_syntax import TOO_DEEP, Syntax, as_written

Sort = Literal["number", "date", "text"]


class Known(Protocol):
    """What a formula needs to know of a column."""

    @property
    def kind(self) -> str: ...
    @property
    def levels(self) -> tuple[str, ...] | None: ...


@dataclass(frozen=True)
class Parsed:
    """A text is its position in the formula's `texts`."""

    expression: Expression
    sort: Sort = "number"


def _finite(operation: Operation, *arguments: Expression) -> Value:
    """A division by zero, or the log of it, is missing."""
    return call("finite", call(operation, *arguments))


def _not(test: Expression) -> Value:
    return equal(test, 0.0)


def _remainder(x: Expression, by: Expression) -> Value:
    return call("-", x, call("*", by, call("floor", _finite("/", x, by))))


def _rounded(x: Expression, digits: Expression = 0.0) -> Value:
    """Halves go away from zero, as in a spreadsheet."""
    scale = _finite("^", 10.0, digits)
    size = _finite("/", call("floor", call("+", call("*", call("abs", x), scale), 0.5)), scale)
    return call("*", size, above(0.0, x, -1.0, 1.0))


def _of_all(operation: Operation, *arguments: Expression) -> Value:
    return reduce(partial(call, operation), arguments)


def _extended(operation: Operation, left: Expression, right: Expression) -> Value:
    earlier = left.arguments if isinstance(left, Call) and left.operation == operation else (left,)
    return call(operation, *earlier, right)


Make = Callable[..., Expression]
_ARITHMETIC: dict[type[ast.operator], Make] = {
    ast.Add: partial(_extended, "+"),
    ast.Sub: lambda left, right: _extended("+", left, call("-", 0.0, right)),
    ast.Mult: partial(_extended, "*"),
    ast.Div: partial(_finite, "/"),
    ast.Pow: partial(_finite, "^"),
    ast.Mod: _remainder,
}
_COMPARISONS: dict[type[ast.cmpop], Make] = {
    ast.Gt: above,
    ast.Lt: lambda left, right: above(right, left),
    ast.GtE: lambda left, right: _not(above(right, left)),
    ast.LtE: lambda left, right: _not(above(left, right)),
    ast.Eq: equal,
    ast.NotEq: lambda left, right: _not(equal(left, right)),
}
# Each takes values of one sort, and from so many to so many of them.
_FUNCTIONS: dict[str, tuple[Sort, int, int, Make]] = {
    "log": ("number", 1, 1, partial(_finite, "log")),
    "log10": ("number", 1, 1, partial(_finite, "log10")),
    "exp": ("number", 1, 1, partial(_finite, "exp")),
    "sqrt": ("number", 1, 1, lambda x: _finite("^", x, 0.5)),
    "abs": ("number", 1, 1, partial(call, "abs")),
    "floor": ("number", 1, 1, partial(call, "floor")),
    "round": ("number", 1, 2, _rounded),
    "min": ("number", 2, 20, partial(_of_all, "min")),
    "max": ("number", 2, 20, partial(_of_all, "max")),
    "year": ("date", 1, 1, partial(call, "year")),
    "quarter": ("date", 1, 1, lambda day: call("floor", call("/", call("+", call("month", day), 2.0), 3.0))),
    "month": ("date", 1, 1, partial(call, "month")),
    "day": ("date", 1, 1, partial(call, "day")),
    # 1 January 1970 was a Thursday, and Monday is 1.
    "weekday": (
        "date",
        1,
        1,
        lambda day: call("+", _remainder(call("floor", call("+", day, 3.0)), 7.0), 1.0),
    ),
}
FUNCTIONS = ("if", "missing", *_FUNCTIONS)
MOST_NODES = 2000  # `round` and `%` use a value twice, so nested ones could double the work at each level
MOST_DEPTH = 75


class Formula:
    def __init__(self, text: str, columns: Mapping[str, Known]) -> None:
        self._syntax, self._columns = Syntax(text), columns
        self.texts: list[str] = []
        self._depth = 0
        self.value = self._value(self._syntax.tree)
        if (
            node_count(self.value.expression, MOST_NODES) > MOST_NODES
            or depth_of(self.value.expression) > 2 * MOST_DEPTH
        ):
            raise self._syntax.error(self._syntax.tree, TOO_DEEP)

    def _value(self, node: ast.expr) -> Parsed:
        if self._depth == MOST_DEPTH:
            raise self._syntax.error(node, TOO_DEEP)
        self._depth += 1
        value = self._of_node(node)
        self._depth -= 1
        return value

    def _of_node(self, node: ast.expr) -> Parsed:
        match node:
            case ast.Name():
                return self._single(node)
            case ast.UnaryOp(ast.Not(), operand):
                return Parsed(_not(self._of_sort(operand)))
            case ast.UnaryOp(sign, operand):
                return Parsed(call("-" if isinstance(sign, ast.USub) else "+", 0.0, self._of_sort(operand)))
            case ast.BoolOp(word, operands):
                tests = (_not(_not(self._of_sort(operand))) for operand in operands)
                return Parsed(_of_all("min" if isinstance(word, ast.And) else "max", *tests))
            case ast.BinOp():
                return self._chain(node)
            case ast.Compare(left, signs, others):
                return Parsed(_of_all("min", *map(self._compared, [left, *others], map(type, signs), others)))
            case ast.Call(ast.Name(), arguments, []):
                return self._function(node, arguments)
        raise self._syntax.error(
            node, "a sign is missing, or a comma is out of place. Decimals take a point."
        )

    def _of_sort(self, node: ast.expr, sort: Sort = "number") -> Value:
        if (value := self._value(node)).sort != sort:
            hint = " A column can be given another kind." * bool(self._column_at(node))
            raise self._syntax.error(node, f"a {sort} is needed here, and this is a {value.sort}.{hint}")
        return value.expression

    def _single(self, node: ast.expr) -> Parsed:
        token = self._syntax.token(node)
        if token.kind == "number":
            return Parsed(call("finite", float(token.written)))
        if token.kind == "text":
            self.texts += [token.meaning] * (token.meaning not in self.texts)
            return Parsed(float(self.texts.index(token.meaning)), "text")
        if (column := self._columns.get(token.meaning)) is None:
            folded = {name.casefold(): name for name in self._columns}
            near = get_close_matches(token.meaning.casefold(), folded, 1)
            hint = f"Is it {as_written(folded[near[0]])}?" if near else "A text goes in quotes."
            raise self._syntax.error(node, f"there is no such column. {hint}")
        if column.levels is not None and column.kind != "ordinal":
            example = f'{token.written} = "{next(iter(column.levels), "")}"'
            raise self._syntax.error(node, f"this holds categories. Compare it with one, as in {example}.")
        return Parsed(Number(token.meaning), "date" if column.kind == "date" else "number")

    def _column_at(self, node: ast.expr) -> Known | None:
        token = self._syntax.token(node)
        return (
            self._columns.get(token.meaning) if isinstance(node, ast.Name) and token.kind == "name" else None
        )

    def _chain(self, node: ast.expr) -> Parsed:
        """Worked from the left in a loop, so that a long sum is not a deep one."""
        later = []
        while isinstance(node, ast.BinOp):
            later.append(node)
            node = node.left
        value = self._value(node)
        for step in reversed(later):
            value = self._arithmetic(value, step)
        return value

    def _arithmetic(self, first: Parsed, step: ast.BinOp) -> Parsed:
        """A date less a date is days, and a date plus or minus days is a date."""
        left, sign, right = step.left, type(step.op), step.right
        second = self._value(right)
        sorts: dict[tuple[Sort, type[ast.operator], Sort], Sort] = {
            ("number", sign, "number"): "number",
            ("date", ast.Sub, "date"): "number",
            ("date", ast.Add, "number"): "date",
            ("date", ast.Sub, "number"): "date",
        }
        if (sort := sorts.get((first.sort, sign, second.sort))) is None:
            odd = left if first.sort != "number" else right
            raise self._syntax.error(odd, f"this sign does not join a {first.sort} and a {second.sort}.")
        return Parsed(_ARITHMETIC[sign](first.expression, second.expression), sort)

    def _compared(self, left: ast.expr, sign: type[ast.cmpop], right: ast.expr) -> Value:
        compare = _COMPARISONS[sign]
        if self._is_text(left):
            left, right, compare = right, left, lambda a, b: _COMPARISONS[sign](b, a)
        if (column := self._column_at(left)) and column.levels is not None and column.kind != "ordinal":
            if sign not in (ast.Eq, ast.NotEq):
                raise self._syntax.error(left, "its categories have no order. Make it an ordinal first.")
            level = self._level(right, column.levels)
            return compare(ByLevel(self._syntax.token(left).meaning, {level: 1.0, None: np.nan}, 0.0), 1.0)
        value = self._value(left)
        if self._is_text(right) and column and column.levels is not None:
            return compare(value.expression, float(column.levels.index(self._level(right, column.levels))))
        if self._is_text(right) and value.sort == "date":
            return compare(value.expression, self._day(right))
        return compare(value.expression, self._of_sort(right, value.sort))

    def _is_text(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and self._syntax.token(node).kind == "text"

    def _level(self, node: ast.expr, levels: tuple[str, ...]) -> str:
        token = self._syntax.token(node)
        if not isinstance(node, ast.Name) or token.kind == "name" or token.meaning not in levels:
            raise self._syntax.error(node, f"a level is needed here, in quotes. They are {names(levels)}.")
        return token.meaning

    def _day(self, node: ast.expr) -> float:
        try:
            return day_number(date.fromisoformat(self._syntax.token(node).meaning))
        except ValueError:
            raise self._syntax.error(node, 'a date is written like "2021-12-31".') from None

    def _function(self, node: ast.expr, arguments: list[ast.expr]) -> Parsed:
        name = self._syntax.token(node).meaning.lower()
        if name not in FUNCTIONS:
            raise self._syntax.error(node, f"there is no such function, only {listed(FUNCTIONS, 30)}.")
        least, most = {"if": (3, 3), "missing": (1, 1)}.get(name) or _FUNCTIONS[name][1:3]
        if not least <= len(arguments) <= most:
            wanted = count(least, "value") if least == most else f"{least} to {most} values"
            raise self._syntax.error(node, f"it takes {wanted}, and has {len(arguments)}.")
        if name == "if":
            test, yes = self._of_sort(arguments[0]), self._value(arguments[1])
            return Parsed(equal(test, 0.0, self._of_sort(arguments[2], yes.sort), yes.expression), yes.sort)
        if name == "missing":
            column, meaning = self._column_at(arguments[0]), self._syntax.token(arguments[0]).meaning
            return Parsed(
                call("is missing", Number(meaning) if column else self._value(arguments[0]).expression)
            )
        sort, _, _, make = _FUNCTIONS[name]
        return Parsed(make(*(self._of_sort(argument, sort) for argument in arguments)))
