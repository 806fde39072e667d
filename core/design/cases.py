"""Rows that stand for many cases: the lines of a table of counts, and shares with their trials."""

import numpy as np

from ..arrays import Floats, Ints
from ..data.column import Column
from ..data.table import Portions, Table
from ..models.families.errors import is_binomial
from ..spec import Spec
from .target import Target

# Past this many cases, a split divides them in portions of several, so that its work stays bounded.
MOST_PORTIONS = 10_000
TRIAL_CLASSES = ("failure", "success")


def divides_cases(spec: Spec, for_folds: bool = False) -> bool:
    split = spec.split
    is_plain = split.method == "random" and split.column is None and split.divide_cases
    return bool(spec.frequency) and is_plain and (for_folds or split.train < 100) and not is_binomial(spec)


def in_portions(table: Table, spec: Spec, for_folds: bool = False) -> Table:
    """Divide each line of counts, which would be missing from the fit if it were held out whole."""
    if not divides_cases(spec, for_folds) or (column := table[str(spec.frequency)]).kind != "numeric":
        return table
    cases = np.where((column.values >= 1) & (column.values % 1 == 0), column.values, 1)  # or it is refused
    size = np.ceil(cases.sum() / MOST_PORTIONS)
    further = np.repeat(np.arange(len(table)), (np.ceil(cases / size) - 1).astype(int))
    if not len(further):
        return table
    sizes = np.r_[cases - size * np.bincount(further, minlength=len(table)), np.full(len(further), size)]
    origin = np.r_[np.arange(len(table)), further]
    return table.divided(Portions(origin, sizes / cases[origin], together=False))


def cases_in(table: Table, spec: Spec) -> Floats | None:
    """How many cases each row stands for."""
    if spec.frequency is None or (is_binomial(spec) and spec.weights is None):
        return None
    cases = table[spec.frequency].numbers()
    return cases if table.portions is None or is_binomial(spec) else np.round(cases * table.portions.share)


def holds_shares(column: Column) -> bool:
    low, high = column.ends
    return column.kind == "numeric" and 0 <= low < high <= 1 and bool((column.values % 1 > 0).any())


def as_trials(table: Table, spec: Spec, part: Ints) -> tuple[Table, Target, Ints]:
    """A row's successes and its failures become a row each, weighted by their numbers, in the same part.

    The likelihood of the two is the binomial's.
    """
    share = table[spec.target].values
    mixed = np.flatnonzero((share > 0) & (share < 1))
    origin = np.r_[np.arange(len(table)), mixed]
    table = table.divided(Portions(origin, np.r_[np.where(share > 0, share, 1), 1 - share[mixed]], True))
    return table, Target(table[spec.target], np.r_[np.ceil(share), 0 * mixed], TRIAL_CLASSES), part[origin]
