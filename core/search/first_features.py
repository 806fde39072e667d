"""The features that an analysis opens with, until its owner chooses."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np

from ..arrays import Ints
from ..data.table import Table
from ..design.derived import prepared
from ..design.problem import Problem, default_features, prepare_problem, resolve_defaults
from ..notes import InputError
from ..spec import Spec
from .candidates import Candidates, gather, search_rows
from .leaks import find_leaks
from .strength import strongest_first

MOST_FEATURES, MOST_TO_EXPLAIN, MOST_CANDIDATES = 6, 20, 40
FEW_LEVELS, MOST_LEVELS, ROWS_PER_LEVEL = 30, 100, 25
FEWEST_COMPLETE = 0.6  # of the rows
MOST_ROWS = 5000
NEAR_COPY = 0.15
WORTHWHILE = 0.995  # the share of the error that a further feature may leave


def with_guessed_features(table: Table, spec: Spec) -> Spec:
    typed = prepared(table, spec)
    try:
        problem = prepare_problem(table, resolve_defaults(table, spec.but(features=())))
    except InputError:  # the fit says what is wrong
        return spec.with_features(default_features(typed, spec)[:MOST_FEATURES])
    leaks = certain_leaks(problem, spec)
    usable = [name for name in default_features(typed, spec.but(features=())) if name not in leaks]
    features, searched = _choice(problem, spec, usable)
    return spec.with_features(features).but(searched=searched).deciding(features=features)


def certain_leaks(problem: Problem, spec: Spec) -> set[str]:
    return {leak.column for leak in find_leaks(problem, spec) if leak.certain}


def opening_features(problem: Problem, spec: Spec, leaks: Collection[str]) -> tuple[str, ...]:
    """Repeat the guess on the problem's training rows."""
    usable = default_features(problem.table, spec.but(features=()))
    return _choice(problem, spec, [name for name in usable if name not in leaks])[0]


def _choice(problem: Problem, spec: Spec, usable: list[str]) -> tuple[tuple[str, ...], bool]:
    """Take all of a few columns, and otherwise search. Also tell whether it searched.

    An explanation takes more, since an effect is misjudged where a feature that goes with it is left out.
    """
    table, rows = problem.table, search_rows(problem, MOST_ROWS)
    narrow = [name for name in usable if _has_room(table, rows, [name])]
    most = MOST_FEATURES if len(problem.parts.validation) + len(problem.parts.test) else MOST_TO_EXPLAIN
    if not narrow:
        return tuple(usable[:1]), False
    if len(narrow) <= most and _has_room(table, rows, narrow):
        return tuple(narrow), False
    if len(narrow) > MOST_CANDIDATES:
        narrow = strongest_first(table, spec.target, narrow, rows)[:MOST_CANDIDATES]
    try:
        chosen = _together(gather(problem, spec, narrow, MOST_ROWS), partial(_has_room, table, rows), most)
    except InputError:
        chosen = narrow[:1]
    return tuple(name for name in usable if name in chosen), True


def _together(found: Candidates, has_room: Callable[[list[str]], bool], most: int) -> list[str]:
    """Add the feature that lowers the cross-validated error most, so that near-copies are passed over."""
    subsets, names, chosen, error = found.cross_validated, found.names, list[str](), np.inf
    while len(chosen) < most:
        own = np.diag(subsets.fitting[0])  # each term's share of variance that the chosen do not explain
        fresh = (at for at, terms in enumerate(subsets.groups) if own[terms].mean() > NEAR_COPY)
        errors = {at: subsets.errors([at]).mean() for at in fresh}
        ranked = sorted(errors, key=errors.__getitem__)
        best = next((at for at in ranked if has_room([*chosen, names[at]])), None)
        if best is None or errors[best] > WORTHWHILE * error:
            break
        subsets, chosen, error = subsets.adding(best), [*chosen, names[best]], errors[best]
    return chosen


def _has_room(table: Table, rows: Ints, features: list[str]) -> bool:
    """A feature with too many levels, or with gaps that would cost many rows, waits to be asked for."""
    complete = len(rows) - np.any([table[name].missing[rows] for name in features], axis=0).sum()
    widths = [1 if table[name].is_quantity else len(table[name].levels or ()) - 1 for name in features]
    most_levels = np.clip(len(rows) / ROWS_PER_LEVEL, FEW_LEVELS, MOST_LEVELS)
    is_narrow = max(widths) < most_levels and sum(widths) <= max(complete / 3, 1)
    return bool(is_narrow and complete >= FEWEST_COMPLETE * len(rows))
