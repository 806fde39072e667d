"""A model's columns and expressions as plain arithmetic. Being missing becomes a flag beside the value."""

import math
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from ...data.days import as_days
from ...data.kinds import SERIAL_OF_1970
from ...data.spellings import by_value
from ...design.formulas import Formula
from ...expressions.tree import Among, Call, Expression, Group, Number, Operation
from ...results.predict.new_rows import Input
from .arithmetic import (
    BLANK,
    LARGEST_EXPONENT,
    UNSEEN,
    Cell,
    Gap,
    Level,
    Lookup,
    Named,
    Node,
    above,
    any_of,
    apply,
    clip,
    equal,
    exp,
    floor,
    product,
    total,
)


@dataclass(frozen=True)
class Value:
    """Where `gap` is 1, `number` is finite and means nothing."""

    number: Node
    gap: Node = 0.0


class Columns:
    def __init__(self, inputs: tuple[Input, ...]) -> None:
        self.inputs = {known.name: known for known in inputs}
        # A part that is asked for twice must be the same node, so that it is worked out once.
        self.value = cache(self._value)
        self.position = cache(self._position)
        self.quantity = cache(self._quantity)
        for known in inputs:  # in their order, so that a chain of formulas is no deeper than one
            self.quantity(known.name)

    def by_level(self, name: str, table: Mapping[str | None, float], otherwise: float) -> Node:
        """`None` stands for a missing value."""
        positions = {level: float(at) for at, level in enumerate(self.inputs[name].levels or ())}
        found = {BLANK if level is None else positions[level]: float(own) for level, own in table.items()}
        return Lookup(self.position(name), found, float(otherwise))

    def _position(self, name: str) -> Node:
        known = self.inputs[name]
        if known.formula is None:
            return Named(f"level of {name}", _level(known))
        formula, levels = Formula(known.formula, self.inputs), known.levels or ()
        value = self.value(formula.value.expression)
        table = {_code(formula, level): float(at) for at, level in enumerate(levels)}
        table |= {_code(formula, text): BLANK for text, means in known.cells if means == "missing"}
        found = Lookup(value.number, {code: at for code, at in table.items() if math.isfinite(code)}, UNSEEN)
        return Named(f"level of {name}", equal(value.gap, 0.0, found, BLANK))

    def _quantity(self, name: str) -> Value:
        known = self.inputs[name]
        if known.levels is not None:
            position = self.position(name)
            return Value(
                position, above(0.0, position) if known.kind == "ordinal" else equal(position, BLANK)
            )
        if known.formula is None:
            value = Value(cell := Cell(known), Gap(cell))
        else:
            value = self._derived(known, Formula(known.formula, self.inputs))
        codes = pd.to_numeric([text for text, means in known.cells if means == "missing"], errors="coerce")
        if len(codes := codes[np.isfinite(codes)]):
            return Value(
                value.number,
                any_of(value.gap, Lookup(value.number, dict.fromkeys(map(float, codes), 1.0), 0.0)),
            )
        return value

    def _derived(self, known: Input, formula: Formula) -> Value:
        value = self.value(formula.value.expression)
        if formula.value.sort == "text":  # that the user has called numbers
            numbers = pd.to_numeric(formula.texts, errors="coerce")
            table = {float(at): float(own) for at, own in enumerate(numbers) if math.isfinite(own)}
            is_text = Lookup(value.number, dict.fromkeys(table, 0.0), 1.0)
            value = Value(Lookup(value.number, table, 0.0), any_of(value.gap, is_text))
        shift = SERIAL_OF_1970 * (known.kind == "date" and formula.value.sort == "number")
        return Value(Named(known.name, value.number - float(shift)), value.gap)

    def _value(self, expression: Expression) -> Value:
        match expression:
            case Number(name, fill):
                value = self.quantity(name)
                if math.isnan(fill):
                    return value
                return Value(equal(value.gap, 0.0, value.number, float(fill)))
            case Group(name, members):
                return Value(
                    self.by_level(name, {own: at for at, group in enumerate(members) for own in group}, -1)
                )
            case Among(name, levels):
                return Value(self.by_level(name, dict.fromkeys(levels, 1), 0), self.quantity(name).gap)
            case Call("finite", (Call("/" | "^" | "log" | "log10" | "exp" as operation, arguments),)):
                values = [self.value(own) for own in arguments]
                guarded = _GUARDED[operation](*(own.number for own in values))
                return Value(guarded.number, any_of(guarded.gap, *(own.gap for own in values)))
            case Call(operation, arguments):
                return _called(operation, [self.value(own) for own in arguments])
        return Value(float(expression)) if math.isfinite(expression) else Value(0.0, 1.0)


def _called(operation: Operation, values: list[Value]) -> Value:
    first = values[0]
    if operation == "is missing":
        return Value(first.gap)
    if operation == "if":
        _, yes, no = values
        gap = 0.0 if yes.gap == no.gap == 0 else equal(first.number, 0.0, no.gap, yes.gap)
        return Value(equal(first.number, 0.0, no.number, yes.number), any_of(first.gap, gap))
    return Value(_PLAIN[operation](*(own.number for own in values)), any_of(*(own.gap for own in values)))


def _level(known: Input) -> Level:
    """Each level, and the ways in which a database or a spreadsheet may have respelt it."""
    levels = {level: float(at) for at, level in enumerate(known.levels or ())}
    exact = {text: levels[level] for text, level in known.aliases or ()} | levels
    ignores_case = len({text.lower() for text in exact}) == len(exact)
    spellings = {word: levels[level] for word, level in known.answers.items()}
    for text, at in exact.items():
        spellings[unicodedata.normalize("NFD", text)] = at
        if (number := by_value(text)).isdecimal():
            spellings |= {number: at, f"{number}.0": at}
    spellings |= exact
    blank = {"": BLANK} | {text: BLANK for text, means in known.cells if means == "missing"}
    fold = str.lower if ignores_case else str
    distinct = {fold(text): (text, at) for text, at in (blank | spellings).items()}
    return Level(known.name, dict(sorted(distinct.values(), key=lambda pair: pair[1])), ignores_case)


def _code(formula: Formula, level: str) -> float:
    """What the formula comes to where its column has this level."""
    if formula.value.sort == "text":
        return float(formula.texts.index(level)) if level in formula.texts else math.nan
    if formula.value.sort == "date":
        return float(as_days([pd.to_datetime(level, errors="coerce").to_datetime64()])[0])
    return float(pd.to_numeric(level, errors="coerce"))


def _sum(*parts: Node) -> Node:
    return total(parts)


def _product(*parts: Node) -> Node:
    return product(parts)


def _quotient(top: Node, bottom: Node) -> Value:
    return Value(top / equal(bottom, 0.0, 1.0, bottom), equal(bottom, 0.0))


def _logarithm(x: Node, of_base: float = 1.0) -> Value:
    return Value(apply("log", above(x, 0.0, x, 1.0)) / of_base, above(x, 0.0, 0.0, 1.0))


def _power(base: Node, power: Node) -> Value:
    size = _logarithm(apply("abs", base)).number * power
    undefined = any_of(
        above(0.0, base, equal(floor(power), power, 0.0, 1.0)),
        equal(base, 0.0, above(0.0, power)),
        above(size, LARGEST_EXPONENT),
    )
    vanishes = above(-LARGEST_EXPONENT, size)
    safe = equal(any_of(undefined, vanishes, equal(power, 0.0)), 0.0, base, 1.0)  # a spreadsheet refuses 0⁰
    return Value(apply("power", safe, power) * (1.0 - vanishes), undefined)


def _calendar(days: Node) -> dict[str, Node]:
    """Counted from March of the year 0, leap days come last, and the months follow a straight line."""
    day = floor(clip(days, -700_000.0, 1_000_000.0)) + 719_468.0
    century = floor((day * 4.0 + 3.0) / 146_097.0)
    of_century = day - floor(century * 146_097.0 / 4.0)
    year = floor((of_century * 4.0 + 3.0) / 1461.0)
    of_year = of_century - floor(year * 1461.0 / 4.0)
    month = floor((of_year * 5.0 + 2.0) / 153.0)
    is_next_year = above(month, 9.0)
    return {
        "year": century * 100.0 + year + is_next_year,
        "month": month + 3.0 - is_next_year * 12.0,
        "day": of_year - floor((month * 153.0 + 2.0) / 5.0) + 1.0,
    }


_GUARDED: dict[Operation, Callable[..., Value]] = {
    "/": _quotient,
    "^": _power,
    "log": _logarithm,
    "log10": lambda x: _logarithm(x, math.log(10)),
    "exp": lambda x: Value(exp(x), above(x, LARGEST_EXPONENT)),
}
# Outside a formula, these are only given what they are defined for.
_PLAIN: dict[Operation, Callable[..., Node]] = {
    "+": _sum,
    "-": lambda left, right: left - right,
    "*": _product,
    "/": lambda left, right: left / right,
    "^": lambda base, power: apply("power", base, power),
    "min": lambda left, right: apply("min", left, right),
    "max": lambda left, right: apply("max", left, right),
    "log": lambda x: apply("log", x),
    "exp": lambda x: apply("exp", x),
    "abs": lambda x: apply("abs", x),
    "floor": floor,
    "finite": lambda x: x,
    ">": above,
    "=": equal,
    "indicator": lambda group, wanted, unseen: above(0.0, group, unseen, equal(group, wanted)),
    "year": lambda days: _calendar(days)["year"],
    "month": lambda days: _calendar(days)["month"],
    "day": lambda days: _calendar(days)["day"],
}
