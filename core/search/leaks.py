"""Leaks: features that were made from the target, judged by what the model loses without them.

Price per square foot says little on its own. But with the area it gives the price exactly, and on
a log scale that identity is linear. So the search runs on logs as well as on the plain scale.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..design.derived import made_from_target
from ..design.problem import Problem
from ..design.target import Target
from ..families import usual_model
from ..notes import InputError
from ..progress import report
from ..spec import Spec
from ..words import names, number, percent, words_in
from .candidates import Candidates, gather, search_rows

MOST_ROWS, FEWEST_ROWS = 5000, 15
# The share of the target's variance that is left when the features give it all but exactly.
EXACT = 0.001
WIDE_TABLE = 8
_QUALIFIERS = {"of", "the", "in", "is", "total", "med", "avg", "ave", "mean", "sale", "house", "column"}


@dataclass(frozen=True)
class Leak:
    """It is `certain` if the name and the numbers both say so. An honest feature can have either."""

    column: str
    reason: str
    certain: bool = False


def find_leaks(problem: Problem, spec: Spec, features: list[str], search: bool = True) -> list[Leak]:
    """A formula shows a leak at once. The others take a `search`."""
    derived = [
        Leak(name, "a formula ties the two together", certain=True)
        for name in features
        if name in made_from_target(spec)
    ]
    return derived or (_searched(problem, spec, features) if search else [])


def _searched(problem: Problem, spec: Spec, features: list[str]) -> list[Leak]:
    if len(problem.parts.train) < FEWEST_ROWS or len(features) < 2:
        return []
    for posed, scale in _scales(problem, spec, features):
        report("Looking for leaks")
        try:
            found = gather(posed, scale, features, MOST_ROWS)
        except InputError:
            continue  # too large or too small to judge; the fit itself says why
        if leaks := _named_after_the_target(found, spec.target) or _unnamed(found):
            return leaks
    return []


def _scales(problem: Problem, spec: Spec, features: list[str]) -> Iterator[tuple[Problem, Spec]]:
    column, plain = (
        problem.target.column,
        spec.with_model(usual_model(spec.classifies)).but(shapes=(), log_target=False),
    )
    if spec.classifies and spec.cuts and column.levels is None:  # what leaks the number leaks its bands
        problem, plain = (
            replace(problem, target=Target(column, column.values)),
            plain.with_model(usual_model(False)),
        )
    if not plain.classifies:
        # A few gaps or zeros would hide an identity, so those rows take no part.
        rows = search_rows(problem, MOST_ROWS)
        numeric = [name for name in features if problem.table[name].kind == "numeric"]
        positive = {name: problem.table[name].values[rows] > 0 for name in numeric}
        logged = [name for name in numeric if positive[name].mean() > 0.8]
        rows = rows[np.all([problem.target.values[rows] > 0, *(positive[name] for name in logged)], axis=0)]
        if len(rows) >= FEWEST_ROWS:
            complete = replace(problem, parts=replace(problem.parts, train=rows))
            yield complete, plain.but(log_target=True).with_shape(*logged, log=True)
    yield problem, plain


def _unexplained(found: Candidates, chosen: list[int]) -> float:
    """The median over the folds, so that one wild row cannot pass for a leak."""
    errors = found.cross_validated.errors
    return max(float(np.median(errors(chosen)) / max(float(np.median(errors([]))), 1e-300)), 1e-9)


def _loss(ratio: float) -> str:
    return (
        f"without it the squared error is {'more than 1,000' if ratio > 1000 else number(ratio, 2)} "
        "times as large"
    )


def _named_after_the_target(found: Candidates, target: str) -> list[Leak]:
    """Each is tried without its namesakes, which would otherwise stand in for it."""
    words = set(words_in(target)) - _QUALIFIERS
    named = [at for at, name in enumerate(found.names) if words and words <= set(words_in(name))]
    others = [at for at in range(len(found.names)) if at not in named]
    if not named:
        return []
    without, leaks = _unexplained(found, others), []
    for at in named:
        left = _unexplained(found, [*others, at])
        if without / left >= 2:
            leaks.append(
                Leak(found.names[at], _loss(without / left), certain=left < EXACT and without / left > 20)
            )
    return leaks


def _unnamed(found: Candidates) -> list[Leak]:
    every = list(range(len(found.names)))
    alone = [_unexplained(found, [at]) for at in every]
    if copies := [at for at in every if alone[at] < 5 * EXACT]:
        return [
            Leak(found.names[at], f"on its own it explains {percent(1 - alone[at], 1)} of it")
            for at in copies
        ]

    subsets, left = found.cross_validated, _unexplained(found, every)
    nothing = max(float(np.median(subsets.errors([]))), 1e-300)
    ratios = [float(np.median(errors)) / nothing / left for errors in subsets.errors_without_each(every)]
    needed = sorted((at for at in every if ratios[at] >= 2), key=lambda at: -ratios[at])
    if not needed or ratios[needed[0]] < 4:
        return []
    if left < EXACT and 1 < len(needed) <= 3:
        # The numbers cannot say which side of an identity was computed from the other.
        together = f"{names(found.names[at] for at in needed)} together give it almost exactly"
        return [Leak(found.names[at], together) for at in needed]
    # In a wide table that predicts well without it, other columns stand in for any honest one.
    worst = needed[0]
    alone_at_the_top = len(needed) == 1 or ratios[worst] > 3 * ratios[needed[1]]
    if len(every) >= WIDE_TABLE and ratios[worst] * left < 0.5 and alone_at_the_top and len(needed) <= 2:
        return [Leak(found.names[worst], _loss(ratios[worst]))]
    return []
