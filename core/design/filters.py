"""Which rows a Spec's filters let through."""

import numpy as np

from ..arrays import Bools
from ..data.column import Column
from ..data.table import Table
from ..notes import Fix, InputError
from ..spec import Filter, Spec
from ..words import quoted


def passing(table: Table, spec: Spec) -> Bools:
    kept = np.ones(len(table), dtype=bool)
    for rule in spec.filters:
        kept &= _passes(table[rule.column], rule)
    return kept


def _passes(column: Column, rule: Filter) -> Bools:
    """A missing value is within no range, and is none of the levels that are left out."""
    if bool(rule.without) != (column.levels is not None):
        raise InputError(
            f"The filter on {quoted(column.name)} was made for another kind of column: "
            f"it is now {column.kind}.",
            Fix("drop filter", (column.name,)),
        )
    if column.levels is not None:
        return np.asarray(column.in_levels(rule.without) < 0)
    low, high = -np.inf if rule.low is None else rule.low, np.inf if rule.high is None else rule.high
    return (low <= column.values) & (column.values <= high)
