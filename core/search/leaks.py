"""Leaks: features that were made from the target, judged by what the model loses without them.

Price per square foot says little on its own. But with the area it gives the price exactly, and on
a log scale that identity is linear. So the search runs on logs as well as on the plain scale.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..design.derived import made_from_target
from ..design.problem import Problem, default_features
from ..design.target import Target
from ..models.families.registry import with_model, with_usual_model
from ..models.outcomes.classes import CLASSES
from ..models.outcomes.quantities import QUANTITY
from ..notes import InputError
from ..progress import report
from ..spec import Spec
from ..words import names, number, percent, words_in
from .candidates import Candidates, Leak, candidate_names, gather, search_rows
from .class_leaks import class_leaks
from .likely_survival import likely_survival
from .strength import strongest_first
from .time_leaks import time_leaks

MOST_ROWS, FEWEST_ROWS = 5000, 15
# The share of the target's variance that is left when the features give it all but exactly.
EXACT = 0.001
WIDE_TABLE = 8
MOST_TERMS = 350  # of a wider table, only the strongest columns and the target's namesakes are searched
# A column that leaves less than this of the target's variance is nearly a copy of it.
NEAR_COPY, NEARER_COPY = 0.05, 0.025
_QUALIFIERS = {"of", "the", "in", "is", "total", "med", "avg", "ave", "mean", "sale", "house", "column"}


def find_leaks(problem: Problem, spec: Spec) -> list[Leak]:
    """Among all the usable columns, so that every page has the same answer whichever are chosen."""
    problem = problem.for_any_features()
    if problem.roles.follow_up is not None:
        return _of_follow_up(problem, spec, problem.roles.follow_up)
    tied = made_from_target(spec) & problem.table.columns.keys()
    plain = spec.but(
        features=(), products=(), location=None, also=(), shapes=(), log_target=False
    ).with_features([])
    plain = with_usual_model(plain)
    by_formula = [Leak(name, "a formula ties the two together", certain=True) for name in sorted(tied)]
    if (timed := likely_survival(problem.table)) and timed[1].event == spec.target:
        by_formula.append(
            Leak(timed[0], "it looks like how long each row was followed, which the event ends", certain=True)
        )
    shortlist = _shortlist(problem, plain)
    of_classes = (
        class_leaks(problem, plain, candidate_names(problem, plain), shortlist)
        if problem.target.classes
        else []
    )
    found = sorted(
        [*by_formula, *of_classes, *_searched(problem, plain, shortlist)], key=lambda leak: not leak.certain
    )
    return list({leak.column: leak for leak in reversed(found)}.values())[::-1]


def _of_follow_up(problem: Problem, spec: Spec, follow_up: Floats) -> list[Leak]:
    """Find the columns that give away whether the event came, or how long the row was followed."""
    rows, event = search_rows(problem, MOST_ROWS), follow_up[:, 1]
    columns = [problem.table[name] for name in default_features(problem.table, spec)]
    leaks = list({leak.column: leak for leak in time_leaks(columns, rows, follow_up[rows])}.values())
    target = Target(problem.target.column, event, ("no event", "an event"))
    of_event = replace(problem, target=target, roles=replace(problem.roles, follow_up=None))
    others = find_leaks(of_event, with_model(spec, CLASSES.usual_model)) if 0 < event[rows].mean() < 1 else []
    return leaks + [
        leak
        for leak in others
        if leak.column not in {*spec.event_columns, *spec.absorb, *(own.column for own in leaks)}
    ]


def _shortlist(problem: Problem, spec: Spec) -> list[str]:
    table, usable = problem.table, candidate_names(problem, spec)
    widths = {name: 1 if table[name].is_quantity else len(table[name].levels or ()) for name in usable}
    if sum(widths.values()) <= MOST_TERMS:
        return usable
    ranked = strongest_first(table, spec.target, usable, search_rows(problem, 1000))
    ranked.sort(key=lambda name: (not _is_namesake(name, spec.target), widths[name] > MOST_TERMS // 5))
    totals = np.cumsum([widths[name] for name in ranked])
    return [name for name in usable if totals[ranked.index(name)] <= MOST_TERMS]


def _is_namesake(name: str, target: str) -> bool:
    words = set(words_in(target)) - _QUALIFIERS
    return bool(words) and words <= set(words_in(name))


def _searched(problem: Problem, spec: Spec, features: list[str]) -> list[Leak]:
    if len(problem.parts.train) < FEWEST_ROWS or len(features) < 2:
        return []
    leaks: dict[str, Leak] = {}
    for posed, scale in _scales(problem, spec, features):
        report("Looking for leaks")
        try:
            found = gather(posed, scale, features, MOST_ROWS)
        except InputError:
            continue  # too large or too small to judge; the fit itself says why
        for leak in [*_near_copies(found), *(_named_after_the_target(found, spec.target) or _unnamed(found))]:
            if leak.column not in leaks or leak.certain > leaks[leak.column].certain:
                leaks[leak.column] = leak
    return list(leaks.values())


def _scales(problem: Problem, spec: Spec, features: list[str]) -> Iterator[tuple[Problem, Spec]]:
    column = problem.target.column
    plain = spec
    if spec.cuts and column.levels is None:  # what leaks the number leaks its bands
        problem = replace(problem, target=Target(column, column.values))
        plain = with_model(plain, QUANTITY.usual_model)
    if not problem.target.classes:
        # A few gaps or zeros would hide an identity, so those rows take no part.
        rows = search_rows(problem, MOST_ROWS)
        numeric = [name for name in features if problem.table[name].kind == "numeric"]
        positive = {name: problem.table[name].values[rows] > 0 for name in numeric}
        logged = [name for name in numeric if positive[name].mean() > 0.8]
        rows = rows[np.all([problem.target.values[rows] > 0, *(positive[name] for name in logged)], axis=0)]
        if len(rows) >= FEWEST_ROWS:
            complete = problem.on_rows(rows)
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
    named = [at for at, name in enumerate(found.names) if _is_namesake(name, target)]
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


def _near_copies(found: Candidates) -> list[Leak]:
    """A tax or a fee: the other columns explain the target, but it does far better than all of them
    together.
    """
    alone = [_unexplained(found, [at]) for at in range(len(found.names))]
    copies = [at for at, left in enumerate(alone) if left < NEAR_COPY]
    others = [at for at in range(len(alone)) if at not in copies]
    if (
        not copies
        or not others
        or (without := min(_unexplained(found, others), *(alone[at] for at in others))) > 0.7
    ):
        return []
    return [
        Leak(
            found.names[at],
            f"on its own it explains {percent(1 - alone[at], 1)} of it, "
            f"and the ordinary columns together {percent(1 - without)}",
            certain=alone[at] < NEARER_COPY and without > 8 * alone[at],
        )
        for at in copies
        if without > 5 * alone[at]
    ]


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
        return [
            Leak(found.names[at], together, beside=tuple(found.names[k] for k in needed)) for at in needed
        ]
    # In a wide table that predicts well without it, other columns stand in for any honest one.
    worst = needed[0]
    alone_at_the_top = len(needed) == 1 or ratios[worst] > 3 * ratios[needed[1]]
    if len(every) >= WIDE_TABLE and ratios[worst] * left < 0.5 and alone_at_the_top and len(needed) <= 2:
        return [Leak(found.names[worst], _loss(ratios[worst]))]
    return []
