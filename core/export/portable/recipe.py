"""From a `Predictor` to the arithmetic of each column that it predicts."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...arrays import Floats
from ...design.encoders import Category, Encoder, Quantity, Surface
from ...expressions.tree import Number
from ...results.inference.intervals import Conformal
from ...results.predict.model import Model
from ...results.predict.new_rows import Input, asked_for
from ...results.predict.predictor import Output, Predictor
from ...words import percent
from .arithmetic import (
    Named,
    Node,
    above,
    any_of,
    apply,
    broken_line,
    clip,
    equal,
    exp,
    steps_for,
    total,
)
from .columns import Columns

LARGEST_LOG = 300.0  # as in `Link.back`


@dataclass(frozen=True)
class Result:
    """With `labels`, the value is a position among them."""

    name: str
    value: Node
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
    steps: dict[Node, Step]
    results: tuple[Result, ...]
    remarks: tuple[str, ...]


def recipe_of(predictor: Predictor) -> Recipe:
    scorer = _Scorer(Columns(predictor.inputs))
    results, cautions = [], []
    for prefix, output in predictor.prefixed.items():
        own = list(_results(scorer, output))
        results += [Result(prefix + result.name, result.value, result.labels) for result in own]
        if output.never_negative:
            cautions.append(any_of(*(above(0.0, result.value) for result in own[:2])))
    results.append(Result("cautions", total([*cautions, *scorer.doubtful(predictor.outputs[0].model)])))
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


class _Scorer:
    def __init__(self, columns: Columns) -> None:
        self.columns, self.cells, self.plain = columns, cache(self._cells), cache(self._plain)
        self.sums = cache(self._sums)

    def scores(self, model: Model) -> list[Node]:
        held = (clip(own, *model.limits) if model.limits else own for own in self.sums(model))
        return [Named("score", total([own, *self._shifts(model, k)])) for k, own in enumerate(held)]

    def _sums(self, model: Model) -> list[Node]:
        placed = list(zip(model.encoding.encoders, model.encoding.groups, strict=True))
        return [
            total(
                [
                    float(b[0]),
                    *(Named(f"effect of {own.name}", self._effect(own, b[1:][at])) for own, at in placed),
                ]
            )
            for b in np.nan_to_num(model.fit.coefficients).T
        ]

    def doubtful(self, model: Model) -> Iterator[Node]:
        """A flag for each reason in `doubtful_inputs`."""
        inputs = self.columns.inputs
        for known in (own for own in inputs.values() if own.kind in ("numeric", "date", "ordinal")):
            value, is_exposure = (
                self.columns.quantity(known.name),
                model.exposure and model.exposure.column == known.name,
            )
            low, high = known.span or (0.0 if is_exposure else -1e308, 1e308)
            yield equal(value.gap, 0.0, above(low, value.number, 1.0, above(value.number, high)), 1.0)
        yield from (flag for name, flag in self.filled_in(model).items() if inputs[name].kind == "nominal")
        if limits := model.limits:
            yield above(limits[0], free := self.sums(model)[0], 1.0, above(free, limits[1]))

    def filled_in(self, model: Model) -> dict[str, Node]:
        found = {}
        for encoder in model.encoding.encoders:
            if isinstance(encoder, Category):
                known = (level for group in encoder.members for level in group)
                found[encoder.name] = self.columns.by_level(encoder.name, dict.fromkeys(known, 0), 1)
            else:
                quantities = (name for name in encoder.columns if self.columns.inputs[name].kind != "nominal")
                found |= {name: self.columns.quantity(name).gap for name in quantities}
        if groups := model.groups:
            found[groups.column] = self.columns.by_level(groups.column, dict.fromkeys(groups.levels, 0), 1)
        return found

    def _effect(self, encoder: Encoder, weights: Floats) -> Node:
        """A category is one lookup and a curve is one broken line, which is far shorter than their terms."""
        if isinstance(encoder, Category):
            every = np.r_[[0.0] * encoder.has_baseline, weights]
            table = {level: own for group, own in zip(encoder.members, every, strict=True) for level in group}
            return self.columns.by_level(encoder.name, table, every @ encoder.shares)
        if isinstance(encoder, Surface):
            left, right = self.cells(encoder.left), self.cells(encoder.right)
            rows = weights.reshape(len(left), len(right)).tolist()
            return total(
                a * total(b * w for b, w in zip(right, row, strict=True))
                for a, row in zip(left, rows, strict=True)
            )
        by_term, curve = dict(zip(encoder.terms, weights.tolist(), strict=True)), []
        if isinstance(encoder, Quantity) and encoder.grid:
            curve = [
                broken_line(self.plain(encoder), encoder.grid, [by_term.pop(tent) for tent in encoder.tents])
            ]
        return total(
            [*curve, *(self.columns.value(term.expression).number * w for term, w in by_term.items())]
        )

    def _plain(self, quantity: Quantity) -> Node:
        return Named(quantity.plain.name, self.columns.value(quantity.plain.expression).number)

    def _cells(self, side: Quantity | Category) -> list[Node]:
        if isinstance(side, Category):
            return [self.columns.value(term.expression).number for term in side.terms]
        return [broken_line(self.plain(side), side.grid, tent) for tent in np.eye(len(side.grid)).tolist()]

    def _shifts(self, model: Model, k: int) -> Iterator[Node]:
        if exposure := model.exposure:
            size = self.columns.value(Number(exposure.column, exposure.fill)).number
            yield apply("log", apply("max", above(0.0, size, exposure.fill, size), 1e-300))
        if groups := model.groups:
            yield self.columns.by_level(
                groups.column, dict(zip(groups.levels, groups.effects, strict=True)), groups.smearing
            )
        for trend in model.trends:
            time = self.columns.value(Number(trend.column, trend.last)).number
            yield apply("max", time - trend.last, 0.0) * float(np.ravel(trend.slope)[k])


def _results(scorer: _Scorer, output: Output) -> Iterator[Result]:
    model, scores = output.model, scorer.scores(output.model)
    if model.classes:
        yield from _of_classes(model, scores, output.threshold)
        return
    link, (score,) = model.link, scores
    centre = exp(score, LARGEST_LOG) if link.is_log else score
    yield Result("prediction", centre * (float(link.predict(np.zeros(1))[0]) if link.is_log else 1.0))
    if isinstance(output.interval, Conformal):
        filled = scorer.filled_in(model)
        doubt = total(filled[own.column] * own.reach**2 for own in output.doubts)
        groups = model.groups
        middle = score - filled[groups.column] * groups.smearing if groups and groups.smearing else score
        yield from map(Result, ("lower", "upper"), _ends(output.interval, middle, link.is_log, doubt))


def _ends(interval: Conformal, score: Node, is_log: bool, doubt: Node) -> tuple[Node, Node]:
    """`doubt` is the square of what the values that were filled in could add."""
    below, over = (
        broken_line(score, interval.at, side.tolist()) for side in (interval.below, interval.above)
    )
    if interval.of_count:
        mean, root = exp(score, LARGEST_LOG), exp(score / 2.0, LARGEST_LOG / 2)
        lower, upper = apply("max", mean - below * root, 0.0), mean + over * root
        over = apply("log", upper) - score
    else:
        lower, upper = (exp(end, LARGEST_LOG) if is_log else end for end in (score - below, score + over))
    own = apply("max", over, 0.0)
    further = apply("power", own * own + doubt, 0.5) - own
    return (lower / exp(further), upper * exp(further)) if is_log else (lower - further, upper + further)


def _of_classes(model: Model, scores: list[Node], threshold: float) -> Iterator[Result]:
    link = model.link
    if len(model.classes) == 2:
        yield Result("prediction", above(scores[0], float(link.cut(threshold))), model.classes)
        chances = [_sigmoid(0.0 - scores[0]), _sigmoid(scores[0])]
    elif link.cuts:
        chances = _between_cuts(scores[0], link.cuts)
        yield Result("prediction", _largest(chances), model.classes)
    else:
        scores = [*[0.0] * (len(model.classes) - len(scores)), *scores]
        yield Result("prediction", _largest(scores), model.classes)
        best = apply("max", *scores)
        whole = total(odds := [exp(score - best) for score in scores])
        chances = [own / whole for own in odds]
    if link.has_probabilities:
        yield from (
            Result(f"probability {name}", own) for name, own in zip(model.classes, chances, strict=True)
        )


def _sigmoid(x: Node) -> Node:
    return 1.0 / (exp(0.0 - x) + 1.0)


def _between_cuts(score: Node, cuts: tuple[float, ...]) -> list[Node]:
    """As products, which keep the digits of a far tail."""
    under, over = [_sigmoid(cut - score) for cut in cuts], [_sigmoid(score - cut) for cut in cuts]
    middle = (over[at] * under[at + 1] * -math.expm1(cuts[at] - cuts[at + 1]) for at in range(len(cuts) - 1))
    return [under[0], *middle, over[-1]]


def _largest(values: list[Node]) -> Node:
    """Its position. The first wins a tie."""
    best = apply("max", *values)
    return apply("min", *(equal(own, best, float(at), float(len(values))) for at, own in enumerate(values)))
