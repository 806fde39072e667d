"""Columns that are not what they seem: leaks of the target, identifiers, and codes written as numbers."""

from dataclasses import dataclass, replace

import numpy as np

from ..data.problem import Problem
from ..data.target import Target
from ..notes import Fix, InputError, Note, leave_out
from ..spec import Spec
from ..words import number, percent, quoted, words_in
from .candidates import MOST_LEVELS, gather, search_rows

ROWS = 5000
CODE_WORDS = {
    "zip",
    "zipcode",
    "postcode",
    "postal",
    "plz",
    "fips",
    "code",
    "district",
    "region",
    "subclass",
    "type",
}
_COMMON_WORDS = {
    "of",
    "the",
    "in",
    "per",
    "is",
    "total",
    "med",
    "avg",
    "ave",
    "mean",
    "sale",
    "house",
    "column",
}


@dataclass(frozen=True)
class Leak:
    """A `strong` leak has more evidence than its weight in the model, which an honest feature can
    have too.
    """

    column: str
    reason: str
    strong: bool


def suspicions(problem: Problem, spec: Spec, names: list[str], leaks: bool = True) -> list[Note]:
    """Warnings about the features `names`, each with its fix. Only the search for leaks takes time."""
    notes = [
        Note(
            f"{quoted(leak.column)} may leak the target: {leak.reason}. "
            "If it is computed from the target, or is "
            "known only afterwards, the scores are too good to be true.",
            leak.column,
            warning=True,
            fix=leave_out(leak.column) if leak.column in spec.chosen else None,
        )
        for leak in (find_leaks(problem, spec, names) if leaks else ())
    ]
    for name in (name for name in names if name in spec.chosen):
        if is_code(problem, name):
            message = f"{quoted(name)} looks like a code, not a quantity: a larger number does not mean more."
            notes.append(Note(message, name, warning=True, fix=_as_category(name)))
        elif is_identifier(problem, name):
            message = f"{quoted(name)} looks like an identifier: it only tells the rows apart."
            notes.append(Note(message, name, warning=True, fix=leave_out(name)))
    return notes


def _as_category(name: str) -> Fix:
    return Fix("Treat it as a category", lambda spec: spec.with_kind(name, "nominal"))


def is_code(problem: Problem, name: str) -> bool:
    column = problem.table[name]
    if column.kind != "numeric" or not CODE_WORDS & set(words_in(name)):
        return False
    values = column.values[search_rows(problem)]
    distinct = np.unique(values[~np.isnan(values)])
    return bool(2 < len(distinct) <= min(MOST_LEVELS, len(values) / 3) and (distinct % 1 == 0).all())


def is_identifier(problem: Problem, name: str) -> bool:
    """What the reader let through: a category with about a level a row, or a count of the rows."""
    column, rows = problem.table[name], search_rows(problem)
    if len(rows) < 20:
        return False
    if column.kind == "nominal":
        return len(np.unique(column.values[rows])) > len(rows) / 2
    counts_rows = column.kind == "numeric" and np.ptp(column.values[rows] - rows) == 0
    return bool(counts_rows and column.values[rows[0]] - rows[0] in (0, 1))


def find_leaks(problem: Problem, spec: Spec, names: list[str]) -> list[Leak]:
    """Judged by what the model loses without a column, on the plain scale and on logs.

    Price per square foot says little on its own. But with the area it gives the price exactly.
    """
    rows = search_rows(problem, ROWS)
    if len(rows) < 30 or len(names) < 2:
        return []
    column, plain = problem.target.column, spec.but(shapes=(), log_target=False)
    if spec.classifies and spec.cuts and column.levels is None:  # what leaks the number leaks its bands
        problem, plain = replace(problem, target=Target(column, column.values)), plain.with_model("ridge")
    scales = [plain]
    if not plain.classifies and (problem.target.values[rows] > 0).all():
        numeric = [name for name in names if problem.table[name].kind == "numeric"]
        positive = [name for name in numeric if not (problem.table[name].values[rows] <= 0).any()]
        scales.insert(0, plain.but(log_target=True).with_shape(*positive, log=True))
    for scale in scales:
        try:
            if leaks := _leaks_on(problem, scale, names):
                return leaks
        except InputError:
            return []  # too large or too small to judge; the fit itself says why
    return []


def _leaks_on(problem: Problem, spec: Spec, names: list[str]) -> list[Leak]:
    found = gather(problem, spec, names, ROWS)
    subsets, every = found.cross_validated, list(range(len(found.names)))
    # Medians over the folds: one wild row in one fold must not pass for a leak.
    nothing, full = float(np.median(subsets.errors([]))), float(np.median(subsets.errors(every)))
    without = [float(np.median(errors)) for errors in subsets.errors_without_each(every)]
    alone = [1 - float(np.median(subsets.errors([at]))) / nothing for at in every]
    target_words = set(words_in(spec.target)) - _COMMON_WORDS
    named = [bool(target_words & set(words_in(name))) for name in found.names]

    leaks = [
        Leak(
            found.names[at],
            f"on its own it explains {percent(alone[at], 1)} of it",
            named[at] or len(every) >= 6,
        )
        for at in every
        if alone[at] > 0.99
    ]
    ratios = [error / max(full, 1e-9 * nothing) for error in without]
    # Price per area and area are equally needed to give the price. The name says which came from it.
    worst = max(every, key=lambda at: (named[at] and ratios[at] >= 2, ratios[at]))
    ratio = ratios[worst]
    # In a wide table the other columns stand in for any honest one.
    irreplaceable = ratio >= 4 and len(every) >= 8 and without[worst] < 0.5 * nothing
    all_but_exact = ratio >= 10 and full < 0.001 * nothing
    if not leaks and ((named[worst] and ratio >= 2) or irreplaceable or all_but_exact):
        growth = "more than 1,000" if ratio > 1000 else number(ratio, 2)
        reason = f"without it the squared error is {growth} times as large"
        leaks.append(Leak(found.names[worst], reason, ratio >= 4 and (named[worst] or irreplaceable)))
    return leaks
