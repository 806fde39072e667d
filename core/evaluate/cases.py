"""Made-up rows: the typical case, slices through it, and why one case gets its prediction."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..arrays import Floats, Ints, sample_of
from ..data.table import Table
from ..notes import Note
from ..words import listed, number
from .prediction import outside_notes

Case = dict[str, float]  # a number for each input; for a column with levels, the level's position


def typical_case(analysis: Analysis) -> Case:
    """The training median of each quantity, and the commonest level of each category."""
    case = {}
    for name in analysis.spec.inputs:
        column = analysis.table[name]
        values = column.numbers(analysis.rows("train"))
        values = values[~np.isnan(values)]
        if not len(values):
            case[name] = 0.0
        elif column.is_quantity:
            case[name] = float(np.quantile(values, 0.5, method="lower"))
        else:
            case[name] = float(np.bincount(values.astype(int)).argmax())
    return case


def cases_table(analysis: Analysis, case: Case, varied: Mapping[str, Floats] | None = None) -> Table:
    """Copies of one case, in which the `varied` columns take the values given."""
    varied = varied or {}
    rows = len(next(iter(varied.values()))) if varied else 1
    columns = {}
    for name, value in case.items():
        column, values = analysis.table[name], np.broadcast_to(varied.get(name, value), rows)
        columns[name] = replace(column, values=values.astype(float if column.levels is None else int))
    return Table(columns)


def slice_scores(analysis: Analysis, varied: Mapping[str, Floats]) -> Floats:
    """Scores of the model that was really fitted, with the other features at their typical values."""
    table = cases_table(analysis, typical_case(analysis), varied)
    return analysis.model.scores(table, np.arange(len(table)))


def held_at(analysis: Analysis, *shown: str) -> str:
    """Says where a slice holds the features that it does not show."""
    held = [
        f"{name} = {analysis.table[name].text(value)}"
        for name, value in typical_case(analysis).items()
        if name not in shown
    ]
    return f"The other features are held at typical values: {listed(held)}." if held else ""


def sweep(analysis: Analysis, name: str, steps: int = 80, margin: float = 0.0) -> Floats:
    """Values that span a feature: each level, or even steps across the rows that may be shown."""
    column = analysis.table[name]
    values = column.numbers(np.concatenate([analysis.rows(part) for part in analysis.open_parts]))
    values = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
    if column.levels is not None:
        return np.unique(values)
    pad = margin * (float(np.ptp(values)) or 1.0)
    return np.linspace(values.min() - pad, values.max() + pad, steps)


def contributions(analysis: Analysis, table: Table) -> tuple[float, pd.Series]:
    """The average training row's score, and what each feature adds to it for the table's first row.

    With several classes, it is the winning class's score less the mean over the classes.
    """
    model, first = analysis.model, np.array([0])
    means = model.encoding.matrix(analysis.table, analysis.rows("train")).mean(axis=0)
    moves = np.diag(model.encoding.matrix(table, first)[0] - means)
    start = model.fit.scores(means[None])
    effects = model.fit.scores(moves) - model.fit.scores(np.zeros((1, len(means))))
    if start.ndim == 2:
        contrast = np.eye(start.shape[1])[model.scores(table, first).argmax()] - 1 / start.shape[1]
        start, effects = start @ contrast, effects @ contrast
    names = [encoder.name for encoder in model.encoding.encoders]
    return float(start[0]), pd.Series([effects[group].sum() for group in model.encoding.groups], index=names)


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
    if notes := outside_notes(analysis, table):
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


def plane_features(analysis: Analysis) -> list[str]:
    """The inputs that can be an axis of a boundary chart."""
    return [name for name in analysis.spec.inputs if analysis.table[name].kind == "numeric"]
