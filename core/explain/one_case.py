"""One case: why it gets its prediction, which rows are like it, and whether it is strange."""

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..arrays import Ints, sample_of
from ..notes import Note
from ..predict.new_rows import outside_notes
from ..reading.table import Table
from ..words import number
from .curves import pictures_of


def contributions(analysis: Analysis, table: Table) -> tuple[float, pd.Series]:
    """The average training row's score, and what each feature adds to it for the table's first row.

    With a score for each class, it is the winning class's less the mean over the classes.
    """
    model, first, trained = analysis.model, np.array([0]), analysis.rows("train")
    means = analysis.spread.mean
    start = model.fit.own_scores(means[None])
    effects = ((model.encoding.matrix(table, first)[0] - means) * np.nan_to_num(model.fit.weights).T).T
    steps = [(picture.name, effects[picture.terms].sum(axis=0)) for picture in pictures_of(model)]
    for part in model.shifts:
        average = part.of(analysis.table, trained).mean(axis=0)
        start, steps = start + average, [*steps, (part.column, part.of(table, first)[0] - average)]
    values = np.array([start[0], *(step for _, step in steps)])
    if model.is_held(table, first)[0]:
        steps.append(("held at the limit", 0.0))
        values = np.r_[values, model.own_scores(table, first) - values.sum()]
    if values.ndim == 2:
        values = model.link.completed(values)
        values = values[:, model.scores(table, first).argmax()] - values.mean(axis=1)
    return float(values[0]), pd.Series(values[1:]).groupby([name for name, _ in steps], sort=False).sum()


def most_similar(analysis: Analysis, table: Table, how_many: int = 5) -> Ints:
    """The nearest training rows. A quantity counts in SDs, and a different level counts as one."""
    rows = analysis.rows("train")
    distance = np.zeros(len(rows))
    for name in analysis.spec.inputs:
        known, value = analysis.table[name].numbers(rows), table[name].numbers()[0]
        if analysis.table[name].is_quantity and not np.isnan(known).all():
            distance += np.nan_to_num(((known - value) / (np.nanstd(known) or 1.0)) ** 2, nan=1.0)
        else:
            distance += known != value
    return rows[np.argsort(distance, kind="stable")[:how_many]]


def strangeness(analysis: Analysis, table: Table) -> list[Note]:
    """A case can be outside the data in one column, or only in how its columns combine."""
    if notes := outside_notes(analysis.inputs, table):
        return notes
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
    return [Note(message, warning=True)]
