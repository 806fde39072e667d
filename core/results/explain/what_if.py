"""Made-up rows: the typical case, and slices through it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...data.column import Column
from ...data.table import Table
from ...design.derived import lineage
from ...words import amount, listed
from ..analysis import Analysis
from ..predict.new_rows import asked_for, completed

Case = dict[str, float]  # a number for each input; for a column with levels, the level's position


def typical_case(analysis: Analysis) -> Case:
    """The training median of each quantity, and the commonest level of each category."""
    case = {}
    for name in (known.name for known in asked_for(analysis.inputs)):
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


def what_if_table(analysis: Analysis, case: Case, varied: Mapping[str, Floats] | None = None) -> Table:
    """Copies of one case, in which the `varied` columns take the values given. Derived ones follow."""
    varied = varied or {}
    rows = len(next(iter(varied.values()))) if varied else 1
    columns = {}
    given: dict[str, float | Floats] = {**case, **varied}
    for name, value in given.items():
        column, values = analysis.table[name], np.broadcast_to(value, rows)
        columns[name] = replace(
            column, values=values.astype(float if column.levels is None else int), odd=None
        )
    return completed(Table(columns), analysis.inputs)


def slice_decisions(analysis: Analysis, varied: Mapping[str, Floats]) -> Floats:
    """Scores of the model that was really fitted, with the other features at their typical values."""
    table = what_if_table(analysis, typical_case(analysis), varied)
    return analysis.model.decision_function(table, np.arange(len(table)))


def value_text(column: Column, value: float) -> str:
    """Write a feature's value for a sentence. A year has no thousands comma."""
    if column.kind != "numeric" or (not column.unit and value % 1 == 0 and abs(value) < 10_000):
        return column.text(value)
    return amount(value, column.unit)


def held_at(analysis: Analysis, *shown: str) -> str:
    """Says where a slice holds the features that it does not show."""
    needed = lineage(analysis.spec, set(analysis.spec.inputs) - set(shown)) - set(shown)
    held = [
        f"{name} = {analysis.table[name].text(value)}"
        for name, value in typical_case(analysis).items()
        if name in needed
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


def plane_features(analysis: Analysis) -> list[str]:
    """The inputs that can be an axis of a boundary chart: the numbers, then those with two levels."""
    columns = [analysis.table[name] for name in analysis.spec.explanatory]
    numbers = [column.name for column in columns if column.kind == "numeric"]
    return numbers + [column.name for column in columns if len(column.levels or ()) == 2]
