"""Which training rows are like a case, and whether any is."""

import numpy as np

from ...arrays import Ints, sample_of
from ...data.table import Table
from ...notes import Note
from ...words import number
from ..analysis import Analysis
from ..predict.new_rows import outside_notes


def most_similar(analysis: Analysis, table: Table, rows: Ints, how_many: int) -> Ints:
    """The nearest of `rows`. A quantity counts in SDs, and a different level counts as one."""
    distance = np.zeros(len(rows))
    for name in analysis.spec.inputs:
        known, value = analysis.table[name].numbers(rows), table[name].numbers()[0]
        if analysis.table[name].is_quantity and not np.isnan(known).all():
            distance += np.nan_to_num(((known - value) / (np.nanstd(known) or 1.0)) ** 2, nan=1.0)
        else:
            distance += known != value
    return rows[np.argsort(distance, kind="stable")[:how_many]]


def strangeness(analysis: Analysis, table: Table) -> list[Note]:
    """A case can be within the data in each column, and outside it in how they combine."""
    if outside_notes(analysis.inputs, table):
        return []
    names = [name for name in analysis.spec.inputs if analysis.table[name].is_quantity]
    rows = analysis.rows("train")[sample_of(len(analysis.rows("train")), 20_000)]
    if len(names) < 2:
        return []
    known = np.column_stack([analysis.table[name].numbers(rows) for name in names])
    known = known[~np.isnan(known).any(axis=1)]
    if len(known) <= 2 * len(names):
        return []
    points = np.vstack([known, [table[name].numbers()[0] for name in names]])
    points = (points - known.mean(axis=0)) / np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), 1)
    inverse = np.linalg.pinv(np.cov(points[:-1].T), rcond=1e-10, hermitian=True)
    distances = np.sqrt(np.maximum(((points @ inverse) * points).sum(axis=1), 0))
    if not distances[-1] > np.quantile(distances[:-1], 0.999) * 1.001:
        return []
    message = (
        "Each value is within the training data, but together they are outside it: the case is "
        f"{number(distances[-1], 2)} standard deviations from the centre, "
        "further than 99.9% of the training rows."
    )
    return [Note("strange case", message, warning=True)]
