"""A `Predictor` as steps of arithmetic. Its own methods give the tree, so no export can disagree with it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from operator import mul

import numpy as np

from ...arrays import Floats
from ...design.encoders import Category, Encoder, Quantity, Surface
from ...expressions.tree import ByLevel, Expression, Named, Value, interpolated, total
from ...results.predict.intervals import Conformal
from ...results.predict.model import Model
from ...results.predict.new_rows import Input, asked_for
from ...results.predict.predictor import Output, Predictor
from ...words import percent
from .steps import steps_for
from .without_gaps import WithoutGaps


@dataclass(frozen=True)
class Result:
    """With `labels`, the value is a position among them."""

    name: str
    value: Expression
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    """`name` is safe in any language. `label` may hold users' text."""

    name: str
    label: str
    stage: int


@dataclass(frozen=True)
class Recipe:
    """`remarks` say how to use it, and hold no users' text."""

    inputs: tuple[Input, ...]
    steps: dict[Expression, Step]
    results: tuple[Result, ...]
    remarks: tuple[str, ...]


def recipe_of(predictor: Predictor) -> Recipe:
    answers: dict[str, Value] = {}
    labels, sums = {}, [_sums(output.model) for output in predictor.outputs]
    for (prefix, output), terms in zip(predictor.prefixed.items(), sums, strict=True):
        etas = [Named("score", eta) for eta in output.model.shifted(terms, _as_tree)]
        answers |= {prefix + name: tree for name, tree in output.answers(etas, _as_tree).items()}
        labels[prefix + "prediction"] = output.model.classes
    answers["cautions"] = total(predictor.caution_flags(answers, sums[0][0], _as_tree).values())
    rewritten = WithoutGaps(predictor.inputs).value
    results = [Result(name, rewritten(tree).number, labels.get(name, ())) for name, tree in answers.items()]
    steps = {}
    for at, (node, stage) in enumerate(steps_for(result.value for result in results).items(), start=1):
        label = node.label if isinstance(node, Named) else ""
        words = "_".join([f"fb{at}", *re.findall("[a-z0-9]+", label.lower())])
        steps[node] = Step(words[:48], label or f"step {at}", stage)
    return Recipe(asked_for(predictor.inputs), steps, tuple(results), tuple(_remarks(predictor.outputs[0])))


def _remarks(output: Output) -> Iterator[str]:
    yield "A missing number gets the training median, and an unknown level the average effect."
    yield "The column cautions counts those, values outside the training data, and impossible answers."
    if output.class_rule:
        yield f"The prediction is the second class where its probability is above {output.threshold}."
    if isinstance(output.interval, Conformal):
        yield f"The columns lower and upper are a {percent(output.level)} interval."
    elif output.interval:
        yield "There is no interval, because only a conformal one can be written as a formula."


def _as_tree(expression: Expression) -> Value:
    return expression


def _sums(model: Model) -> list[Value]:
    cells = cache(_cells)  # a side of several surfaces is worked out once
    placed = list(zip(model.encoding.encoders, model.encoding.groups, strict=True))
    return [
        total(
            [float(b[0]), *(Named(f"effect of {e.name}", _effect(e, b[1:][at], cells)) for e, at in placed)]
        )
        for b in np.nan_to_num(model.fit.params).T
    ]


def _effect(
    encoder: Encoder, coefficients: Floats, cells: Callable[[Quantity | Category], list[Value]]
) -> Value:
    """Sum its terms. A category is one lookup and a curve is one broken line, which is far shorter."""
    if isinstance(encoder, Category):
        every = np.r_[[0.0] * encoder.has_baseline, coefficients]
        table = {
            level: x for group, x in zip(encoder.members, every.tolist(), strict=True) for level in group
        }
        return ByLevel(encoder.name, table, float(every @ encoder.shares))
    if isinstance(encoder, Surface):
        left, right = cells(encoder.left), cells(encoder.right)
        rows = coefficients.reshape(len(left), len(right)).tolist()
        return total(a * total(map(mul, right, row)) for a, row in zip(left, rows, strict=True))
    by_term, curve = dict(zip(encoder.terms, coefficients.tolist(), strict=True)), []
    if isinstance(encoder, Quantity) and encoder.grid:
        curve = [interpolated(encoder.plain.expression, encoder.grid, map(by_term.pop, encoder.tents))]
    return total([*curve, *(term.expression * w for term, w in by_term.items())])


def _cells(side: Quantity | Category) -> list[Value]:
    if isinstance(side, Category):
        return [term.expression for term in side.terms]
    return [interpolated(side.plain.expression, side.grid, tent) for tent in np.eye(len(side.grid))]
