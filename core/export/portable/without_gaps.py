"""Rewrites a tree so that every node is a finite number for every row.

SQL, spreadsheets and Python disagree on missing values and on errors, so being missing becomes a flag.
"""

import math
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...data.days import as_days
from ...data.kinds import SERIAL_OF_1970
from ...data.spellings import by_value
from ...design.formulas import Formula
from ...expressions.operations import Operation
from ...expressions.tree import (
    LARGEST_EXPONENT,
    ByLevel,
    Call,
    Expression,
    Named,
    Node,
    Number,
    Value,
    above,
    any_of,
    call,
    clip,
    equal,
    exp,
    of_all,
    total,
)
from ...results.predict.new_rows import Input
from .cells import BLANK, UNSEEN, Cell, Gap, Level, Lookup


@dataclass(frozen=True)
class Flagged:
    """Where `gap` is 1, `number` is finite and means nothing."""

    number: Value
    gap: Value = 0.0


class WithoutGaps:
    def __init__(self, inputs: tuple[Input, ...]) -> None:
        self.inputs = {known.name: known for known in inputs}
        # A part that is asked for twice must be the same node, so that it is worked out once.
        self.value = cache(self._value)
        self.position = cache(self._position)
        self.quantity = cache(self._quantity)
        for known in inputs:  # in their order, so that a chain of formulas is no deeper than one
            self.quantity(known.name)

    def _by_level(self, name: str, table: Mapping[str | None, float], otherwise: float) -> Value:
        positions = {level: float(at) for at, level in enumerate(self.inputs[name].levels or ())}
        found = {BLANK if level is None else positions[level]: float(value) for level, value in table.items()}
        return Lookup(self.position(name), found, float(otherwise))

    def _position(self, name: str) -> Value:
        known = self.inputs[name]
        if known.formula is None:
            return Named(f"level of {name}", _level(known))
        formula, levels = Formula(known.formula, self.inputs), known.levels or ()
        value = self.value(formula.value.expression)
        table = {_code(formula, level): float(at) for at, level in enumerate(levels)}
        table |= {_code(formula, text): BLANK for text, means in known.cells if means == "missing"}
        found = Lookup(value.number, {code: at for code, at in table.items() if math.isfinite(code)}, UNSEEN)
        return Named(f"level of {name}", equal(value.gap, 0.0, found, BLANK))

    def _quantity(self, name: str) -> Flagged:
        known = self.inputs[name]
        if known.levels is not None:
            position = self.position(name)
            return Flagged(
                position, above(0.0, position) if known.kind == "ordinal" else equal(position, BLANK)
            )
        if known.formula is None:
            value = Flagged(cell := Cell(known), Gap(cell))
        else:
            value = self._derived(known, Formula(known.formula, self.inputs))
        codes = pd.to_numeric([text for text, means in known.cells if means == "missing"], errors="coerce")
        if len(codes := codes[np.isfinite(codes)]):
            return Flagged(
                value.number,
                any_of(value.gap, Lookup(value.number, dict.fromkeys(map(float, codes), 1.0), 0.0)),
            )
        return value

    def _derived(self, known: Input, formula: Formula) -> Flagged:
        value = self.value(formula.value.expression)
        if formula.value.sort == "text":  # that the user has called numbers
            numbers = pd.to_numeric(formula.texts, errors="coerce")
            table = {float(at): float(number) for at, number in enumerate(numbers) if math.isfinite(number)}
            is_text = Lookup(value.number, dict.fromkeys(table, 0.0), 1.0)
            value = Flagged(Lookup(value.number, table, 0.0), any_of(value.gap, is_text))
        shift = SERIAL_OF_1970 * (known.kind == "date" and formula.value.sort == "number")
        return Flagged(Named(known.name, value.number - float(shift)), value.gap)

    def _value(self, expression: Expression) -> Flagged:
        match expression:
            case Number(name, fill):
                value = self.quantity(name)
                if math.isnan(fill):
                    return value
                return Flagged(equal(value.gap, 0.0, value.number, float(fill)))
            case ByLevel(name, table, otherwise):
                known = {level: x for level, x in table.items() if not math.isnan(x)}
                gap = self.quantity(name).gap if len(known) < len(table) else 0.0
                return Flagged(self._by_level(name, known, otherwise), gap)
            case Named(label, inner):
                return replace(value := self.value(inner), number=Named(label, value.number))
            case Call("finite", (Call("/" | "^" | "log" | "log10" | "exp" as operation, arguments),)):
                values = [self.value(argument) for argument in arguments]
                guarded = _GUARDED[operation](*(part.number for part in values))
                return Flagged(guarded.number, any_of(guarded.gap, *(part.gap for part in values)))
            case Call(operation, arguments):
                return _called(operation, [self.value(argument) for argument in arguments])
        assert not isinstance(expression, Node)
        return Flagged(float(expression)) if math.isfinite(expression) else Flagged(0.0, 1.0)


def _called(operation: Operation, values: list[Flagged]) -> Flagged:
    first = values[0]
    if operation == "is missing":
        return Flagged(first.gap)
    numbers, gaps = [value.number for value in values], [value.gap for value in values]
    if operation in ("above", "equal"):  # only the branch that is taken can be missing
        gaps[2:] = [0.0 if gaps[2] == gaps[3] == 0 else call(operation, *numbers[:2], *gaps[2:])]
    return Flagged(_SPELT_OUT.get(operation, partial(call, operation))(*numbers), any_of(*gaps))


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


def _largest(*values: Value) -> Value:
    best = call("max", *values)
    return call("min", *(equal(x, best, float(at), float(len(values))) for at, x in enumerate(values)))


def _broken_line(x: Value, *points: float) -> Value:
    at, heights = points[: len(points) // 2], points[len(points) // 2 :]
    stretches = zip(pairwise(at), pairwise(heights), strict=True)
    rises = ((clip(x, a, b) - a) * ((end - start) / (b - a)) for (a, b), (start, end) in stretches if b > a)
    return total([heights[0], *rises])


def _quotient(top: Value, bottom: Value) -> Flagged:
    return Flagged(top / equal(bottom, 0.0, 1.0, bottom), equal(bottom, 0.0))


def _logarithm(x: Value, of_base: float = 1.0) -> Flagged:
    return Flagged(call("log", above(x, 0.0, x, 1.0)) / of_base, above(x, 0.0, 0.0, 1.0))


def _power(base: Value, power: Value) -> Flagged:
    size = _logarithm(call("abs", base)).number * power
    undefined = any_of(
        above(0.0, base, equal(call("floor", power), power, 0.0, 1.0)),
        equal(base, 0.0, above(0.0, power)),
        above(size, LARGEST_EXPONENT),
    )
    vanishes = above(-LARGEST_EXPONENT, size)
    safe = equal(any_of(undefined, vanishes, equal(power, 0.0)), 0.0, base, 1.0)  # a spreadsheet refuses 0⁰
    return Flagged(call("^", safe, power) * (1.0 - vanishes), undefined)


def _calendar(days: Value) -> dict[str, Value]:
    """Counted from March of the year 0, leap days come last, and the months follow a straight line."""
    day = call("floor", clip(days, -700_000.0, 1_000_000.0)) + 719_468.0
    century = call("floor", (day * 4.0 + 3.0) / 146_097.0)
    of_century = day - call("floor", century * 146_097.0 / 4.0)
    year = call("floor", (of_century * 4.0 + 3.0) / 1461.0)
    of_year = of_century - call("floor", year * 1461.0 / 4.0)
    month = call("floor", (of_year * 5.0 + 2.0) / 153.0)
    is_next_year = above(month, 9.0)
    return {
        "year": century * 100.0 + year + is_next_year,
        "month": month + 3.0 - is_next_year * 12.0,
        "day": of_year - call("floor", (month * 153.0 + 2.0) / 5.0) + 1.0,
    }


_GUARDED: dict[Operation, Callable[..., Flagged]] = {
    "/": _quotient,
    "^": _power,
    "log": _logarithm,
    "log10": lambda x: _logarithm(x, math.log(10)),
    "exp": lambda x: Flagged(exp(x), above(x, LARGEST_EXPONENT)),
}
# The other operations are in every language. Outside a formula, their arguments are always valid.
_SPELT_OUT: dict[Operation, Any] = {
    "+": lambda *parts: total(parts),
    "*": lambda *parts: of_all("*", parts),
    "finite": lambda x: x,
    "largest": _largest,
    "interpolate": _broken_line,
    "indicator": lambda group, wanted, unseen: above(0.0, group, unseen, equal(group, wanted)),
    "year": lambda days: _calendar(days)["year"],
    "month": lambda days: _calendar(days)["month"],
    "day": lambda days: _calendar(days)["day"],
}
