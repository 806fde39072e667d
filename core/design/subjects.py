"""Rows that belong together: those of one customer, patient or firm.

They are not independent. Standard errors that take them to be are too small, and a split that parts
them flatters the held-out score.
"""

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..data.column import Column, is_named_as_id
from ..data.table import Table
from ..models.families.errors import clustered_by, reports_errors
from ..models.families.registry import takes
from ..notes import Fix, Note
from ..spec import Spec
from ..words import quoted
from .filters import passing
from .target import blank_words

FEWEST_SUBJECTS = 10  # fewer can be neither clustered nor split


def with_subject(table: Table, spec: Spec) -> Spec:
    """Writes down the ID that recurs in most rows, and has a split by chance keep its rows together."""
    subject = find_subject(table, spec)
    is_parted = spec.split.is_by_chance and spec.split.column is None
    return (spec.with_split(column=subject) if subject and is_parted else spec).deciding(subject=subject)


def without_subject(spec: Spec) -> Spec:
    is_together = spec.split.is_by_chance and spec.split.column == spec.subject
    return (spec.with_split(column=None) if is_together else spec).but(subject="")


def find_subject(table: Table, spec: Spec) -> str:
    """Of several, the one whose rows are most alike in the target: the customer, rather than the product."""
    named = [
        candidate
        for candidate in table.columns.values()
        if is_named_as_id(candidate.name) and candidate.name not in spec.targets
    ]
    if not named:
        return ""
    rows = np.flatnonzero(passing(table, spec) & ~table[spec.target].missing)
    y, found = pd.Series(table[spec.target].numbers(rows)).rank(), {}
    for column in named:
        ids = (column.without_levels(blank) if (blank := blank_words(column)) else column).numbers(rows)
        groups = y.groupby(ids).agg(["size", "mean"])
        sizes = groups["size"]
        if len(groups) >= FEWEST_SUBJECTS and sizes[sizes > 1].sum() > len(rows) / 2:
            # The mean square between subjects grows as the errors of independent rows would mislead.
            found[column.name] = sizes @ (groups["mean"] - y.mean()) ** 2 / (len(groups) - 1)
    return max(found, key=found.__getitem__, default="")


def subject_codes(column: Column, rows: Ints | slice = slice(None)) -> Ints:
    """A row that names no subject is one by itself."""
    codes, known = pd.factorize(column.numbers(rows), sort=True)
    return np.asarray(np.where(codes < 0, len(known) + np.cumsum(codes < 0) - 1, codes))


def errors_ignore_subject(spec: Spec) -> bool:
    """Would the model's standard errors take a subject's rows for independent, with no way to cluster?"""
    is_told = spec.view.errors != "auto"
    return bool(spec.repeated_by) and reports_errors(spec) and not takes(spec, "cluster") and not is_told


def subject_decision(spec: Spec) -> list[Note]:
    if not spec.subject:
        return []
    is_together = spec.split.is_by_chance and spec.split.column == spec.subject and spec.split.train < 100
    done = {
        "stay in one part of the split": is_together,
        "are one cluster for the standard errors": clustered_by(spec) == spec.subject and not spec.cluster,
        "go together, which this model's standard errors cannot allow for, so they are withheld": (
            errors_ignore_subject(spec)
        ),
    }
    said = ", and ".join(what for what, holds in done.items() if holds)
    message = f"Rows with the same {quoted(spec.subject)} {said}."
    independent = Fix("independent", on_trial=False)
    return [Note("subject", message, spec.subject, fix=independent, decision=True)] if said else []
