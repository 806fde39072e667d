"""Columns that are not what they seem: leaks of the target, identifiers, and codes written as numbers."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..design.problem import Problem
from ..design.split import is_timely
from ..notes import Fix, Note, leave_out
from ..spec import Spec
from ..words import quoted, words_in
from .candidates import MOST_LEVELS, Leak, search_rows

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


def leak_notes(leaks: Iterable[Leak], spec: Spec, unchosen_too: bool = False) -> list[Note]:
    return [
        Note(
            "leak",
            f"{quoted(leak.column)} may leak the target: {leak.reason}. "
            f"If it is computed from the target, or is "
            f"known only afterwards, "
            f"the scores {'are' if leak.column in spec.chosen else 'with it would be'} too good to be true.",
            leak.column,
            warning=True,
            fix=leave_out(leak.column) if leak.column in spec.chosen else None,
        )
        for leak in leaks
        if unchosen_too or {leak.column, *leak.beside} <= set(spec.chosen)
    ]


def suspicions(problem: Problem, spec: Spec) -> list[Note]:
    """Warnings about features that are codes or identifiers, each with its fix."""
    notes = []
    for name in spec.chosen:
        if is_code(problem, name):
            message = f"{quoted(name)} looks like a code, not a quantity: a larger number does not mean more."
            notes.append(Note("code", message, name, warning=True, fix=Fix("set kind", (name, "nominal"))))
        elif is_identifier(problem, name):
            message = f"{quoted(name)} looks like an identifier: it only tells the rows apart."
            notes.append(Note("identifier", message, name, warning=True, fix=leave_out(name)))
    return notes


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
        half = len(rows) // 2
        return len(column.levels or ()) >= half and len(pd.unique(column.values[rows])) > half
    offset = column.values[rows[-1]] - rows[-1]
    if (
        column.kind != "numeric"
        or is_timely(column)
        or offset not in (0, 1)
        or (column.values[rows] - rows != offset).any()
    ):
        return False
    # Doses 1, 2, 3… count the rows too, but they say something about the target.
    return bool(abs(np.corrcoef(rows, problem.target.values[rows])[0, 1]) < 0.3)
