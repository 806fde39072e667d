"""Rows that are like a case, and what they come to once they are adjusted to it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import exprel

from ...arrays import Floats, Ints
from ...data.column import Column
from ...design.split import is_timely
from ...words import amount, one_format
from ..analysis import Analysis
from .case import Case, own_row, row_name, valuation_column
from .neighbours import most_similar
from .one_case import MOST_STEPS, effects_beyond_average, largest_steps
from .places import Map, km_between
from .survival import follow_up_text

COMPARABLES = 5
NEAREST, LIKEST = 25, 200  # the rows that comparables are picked from, with a map and without


@dataclass(frozen=True, eq=False)
class Comparables:
    """`adjustments` has a line for each feature and a column for each of `rows`. Classes have none."""

    rows: Ints
    km: Floats | None
    adjustments: pd.DataFrame | None


def comparables(analysis: Analysis, case: Case, known: Map | None) -> Comparables:
    """Of the rows that are nearest on the map, or else most alike, those that need the least adjusting."""
    position = known.position(case.table, own_row(analysis, case)) if known else np.full(2, np.nan)
    if known and not np.isnan(position).any():
        away = km_between(known.points, position)
        nearest = np.argsort(away, kind="stable")[: NEAREST + 1]
        rows, km = known.rows[nearest], away[nearest]
    else:
        rows, km = most_similar(analysis, case.table, analysis.rows("train"), LIKEST), None
    of_case = effects_beyond_average(analysis, case.table, np.array([0]), known)
    theirs = effects_beyond_average(analysis, analysis.table, rows, known)
    steps = np.array([of_case[name] - theirs[name] for name in of_case])
    steps[np.abs(steps) < 1e-12 * np.abs(steps).max(initial=0)] = 0  # rounding, where the values are the same
    gross = np.abs(steps).reshape(len(steps), len(rows), -1).sum(axis=(0, 2))
    order = np.argsort(gross, kind="stable")
    origins = pd.Index(analysis.table.origins(rows[order]))
    is_start = origins == (-1 if case.row is None else analysis.table.origins(np.array(case.row)))
    best = order[~origins.duplicated() & ~is_start][:COMPARABLES]
    rows, steps, km = rows[best], steps[:, best], None if km is None else km[best]
    if analysis.classes:
        return Comparables(rows, km, None)
    if analysis.model.link.is_log:  # shared out as in the breakdown
        steps = steps * analysis.problem.target.values[rows] * exprel(np.minimum(steps.sum(axis=0), 300))
    return Comparables(rows, km, pd.DataFrame(steps, list(of_case)))


def comparables_table(analysis: Analysis, case: Case, found: Comparables) -> pd.DataFrame:
    """As a valuer's grid: a column for each row, and in each cell its value and what that is adjusted by."""
    table, target, rows = analysis.table, analysis.problem.target.column, found.rows
    actual, steps = target.numbers(rows), pd.DataFrame() if found.adjustments is None else found.adjustments
    write = one_format([*actual, *steps.to_numpy().ravel()], target.unit)
    when = valuation_column(analysis) or next((c.name for c in table.columns.values() if is_timely(c)), None)

    def line(name: str, moves: Iterable[float] = ()) -> list[str]:
        is_shown = name in case.table.columns or name == when
        values = [_cell(table[name], row) if is_shown else "" for row in rows]
        signed = ["+" * bool(move > 0) + write(move) if move else "" for move in moves] or [""] * len(rows)
        ours = _cell(case.table[name], 0) if name in case.table.columns else ""
        return [name, ours, *(": ".join(filter(None, pair)) for pair in zip(values, signed, strict=True))]

    outcomes = (
        (follow_up_text(analysis, row) for row in rows)
        if analysis.spec.survival
        else map(write if target.kind == "numeric" else target.text, actual)
    )
    lines = [[target.name, "", *outcomes]]
    if found.km is not None:
        lines.append(["distance", "", *(f"{distance:.2f} km" for distance in found.km)])
    if when and when not in steps.index:
        lines.append([when + " (not adjusted for)" * (when not in case.table.columns), *line(when)[1:]])
    if found.adjustments is None:
        lines += [line(field.name) for field in case.fields[:MOST_STEPS] if field.name != when]
    else:
        differing = steps[steps.any(axis=1) | (steps.index == when)]
        lines += [line(str(name), moves) for name, moves in largest_steps(differing, when).iterrows()]
        lines.append([f"adjusted {target.name}", "", *map(write, actual + steps.sum())])
    return pd.DataFrame(
        lines, columns=["", case.name or "This case", *(row_name(table, row) for row in rows)]
    )


def _cell(column: Column, row: int) -> str:
    return "(blank)" if column.missing[row] else column.text(column.values[row])


def comparables_in_words(analysis: Analysis, found: Comparables) -> str:
    among = (
        "Among the training rows"
        if found.km is None
        else f"Of the {NEAREST} nearest training rows on the map"
    )
    said = f"{among}, those that differ least in what matters to the model."
    if found.adjustments is None or not len(found.rows):
        return said
    middle = np.median(analysis.problem.target.values[found.rows] + found.adjustments.sum())
    return (
        f"{said} Each is adjusted to this case by the model's own effects. "
        f"Their median is then {amount(middle, analysis.unit)}."
    )
