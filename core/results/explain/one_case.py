"""Why a case gets its prediction, and what similar rows come to once they are adjusted to it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import exprel

from ...arrays import Floats, Ints
from ...data.column import Column
from ...data.table import Table
from ...models.links import Link
from ...words import amount, listed, number
from ..analysis import Analysis
from .case import Case, row_name, valuation_column
from .importance import pictures_of
from .neighbours import most_similar
from .places import Map, km_between

HELD = "held at the limit"
MOST_STEPS, COMPARABLES = 10, 5
NEAREST, LIKEST = 25, 200  # the rows that comparables are picked from, with a map and without


@dataclass(frozen=True, eq=False)
class Breakdown:
    """The way from the average case to this one: `start` and the `steps` add up to `end`."""

    title: str
    unit: str
    start: float
    steps: pd.Series
    end: float

    def text(self, value: float, signed: bool = False) -> str:
        return signed_amount(value, self.unit) if signed else amount(value, self.unit)


def signed_amount(value: float, unit: str) -> str:
    return "+" * bool(value > 0) + amount(value, unit)


def _effects(analysis: Analysis, table: Table, rows: Ints, known: Map | None) -> dict[str, Floats]:
    """What each feature adds to the scores of these rows, beyond what it adds on average.

    Coordinates and districts stand in for each other, so only their sum means anything.
    """
    model, coefficients = analysis.model, np.nan_to_num(analysis.model.fit.coefficients)
    X, places = model.encoding.matrix(table, rows), {*known.columns, *known.areas} if known else set()
    pictures, found = pictures_of(model), defaultdict[str, Any](float)
    of_place = [picture for picture in pictures if set(picture.columns) <= places]
    together = f"location, with {listed(known.areas, 2)}" if known and known.areas else "location"
    for each in pictures:
        name = together if each in of_place and len(of_place) > 1 else each.name
        found[name] += (X - analysis.inference.spread.mean)[:, each.terms] @ coefficients[each.terms]
    for part in model.shifts:
        usual = model.shift_of(part, analysis.table, analysis.rows("train")).mean(axis=0)
        found[part.column] += model.shift_of(part, table, rows) - usual
    if model.limits:
        free = model.fit.linear_predictor(X)
        found[HELD] = np.clip(free, *model.limits) - free
    return found


def breakdown(analysis: Analysis, case: Table, known: Map | None = None) -> Breakdown:
    """Break a prediction down in the target's units, in percent for classes, or else in η."""
    model, first = analysis.model, np.array([0])
    effects = {
        name: effect[0]
        for name, effect in _effects(analysis, case, first, known).items()
        if name != HELD or effect.any()
    }
    steps, end = np.array(list(effects.values())), model.linear_predictor(case, first)[0]
    start = end - steps.sum(axis=0)
    focus = 1 if len(model.classes) == 2 else int(model.decision_function(case, first).argmax())
    if model.classes and not model.has_probabilities:
        title, unit = f"Score for {model.classes[focus]}", ""
        start, steps, end = (value if end.ndim == 0 else value[..., focus] for value in (start, steps, end))
    else:
        column, scale = analysis.problem.target.column, 100 if model.classes else 1
        title, unit = (
            (f"Probability of {model.classes[focus]} (%)", "%")
            if model.classes
            else (column.title, column.unit)
        )
        start, steps, end = (scale * value for value in _shared_out(model.link, start, steps, focus))
    return Breakdown(title, unit, float(start), _largest(pd.Series(steps, list(effects))), float(end))


def _shared_out(link: Link, start: Floats, steps: Floats, focus: int) -> tuple[Floats, Floats, Floats]:
    """Each step counts at the link's mean slope along the way, so their order does not matter."""
    along, weights = np.polynomial.legendre.leggauss(64)
    path = start + np.multiply.outer(np.r_[0, 1, (along + 1) / 2], steps.sum(axis=0))
    values, slopes = link.expected(path)
    steps = steps.reshape(len(steps), -1)
    shares = steps @ (weights @ slopes[2:, focus, : steps.shape[1]] / 2)
    first, last = values[:2, focus]
    sizes = np.abs(shares) if shares.any() else np.abs(steps).sum(axis=1)
    # A very steep sigmoid can slip between the points.
    return first, shares + (last - first - shares.sum()) * sizes / (sizes.sum() or 1), last


def _largest(steps: pd.Series) -> pd.Series:
    ranked = steps.iloc[np.argsort(-steps.abs().to_numpy(), kind="stable")]
    if len(ranked) <= MOST_STEPS + 1:
        return ranked
    rest = ranked.iloc[MOST_STEPS:]
    return pd.concat([ranked.iloc[:MOST_STEPS], pd.Series({f"{len(rest)} others": rest.sum()})])


@dataclass(frozen=True, eq=False)
class Comparables:
    """`adjustments` has a line for each feature and a column for each of `rows`. Classes have none."""

    rows: Ints
    km: Floats | None
    adjustments: pd.DataFrame | None


def comparables(analysis: Analysis, case: Case, known: Map | None) -> Comparables:
    """Of the rows that are nearest on the map, or else most alike, those that need the least adjusting."""
    is_own_row = set(case.changed) <= {valuation_column(analysis)}
    position = known.position(case.table, case.row if is_own_row else None) if known else np.full(2, np.nan)
    if known and not np.isnan(position).any():
        away = km_between(known.points, position)
        nearest = np.argsort(away, kind="stable")[: NEAREST + 1]
        rows, km = known.rows[nearest], away[nearest]
    else:
        rows, km = most_similar(analysis, case.table, analysis.rows("train"), LIKEST), None
    of_case = _effects(analysis, case.table, np.array([0]), known)
    theirs = _effects(analysis, analysis.table, rows, known)
    steps = np.array([of_case[name] - theirs[name] for name in of_case])
    steps[np.abs(steps) < 1e-12 * np.abs(steps).max(initial=0)] = 0  # rounding, where the values are the same
    gross = np.abs(steps).reshape(len(steps), len(rows), -1).sum(axis=(0, 2))
    order = np.argsort(gross, kind="stable")
    origins = pd.Index(analysis.table.origins(np.r_[case.row, rows[order]]))
    best = order[~origins.duplicated()[1:]][:COMPARABLES]
    rows, steps, km = rows[best], steps[:, best], None if km is None else km[best]
    if analysis.classes:
        return Comparables(rows, km, None)
    if analysis.model.link.is_log:  # shared out as in the breakdown
        steps = steps * analysis.problem.target.values[rows] * exprel(np.minimum(steps.sum(axis=0), 300))
    return Comparables(rows, km, pd.DataFrame(steps, list(of_case)))


def comparables_table(analysis: Analysis, case: Case, found: Comparables) -> pd.DataFrame:
    """As a valuer's grid: a column for each row, and in each cell its value and what that is adjusted by."""
    table, target, rows = analysis.table, analysis.problem.target.column, found.rows

    def cells(name: str) -> list[str]:
        if name not in case.table.columns:
            return [""] * (1 + len(rows))
        return [_cell(case.table[name], 0), *(_cell(table[name], row) for row in rows)]

    actual = target.numbers(rows)
    lines = [
        [
            target.name,
            "",
            *(
                amount(value, target.unit) if target.kind == "numeric" else target.text(value)
                for value in actual
            ),
        ]
    ]
    lines += (
        []
        if found.km is None
        else [["distance", "", *(f"{number(round(distance, 2))} km" for distance in found.km)]]
    )
    if (adjustments := found.adjustments) is None:
        lines += [[field.name, *cells(field.name)] for field in case.fields[:MOST_STEPS]]
    else:
        sizes = adjustments.abs().sum(axis=1).sort_values(ascending=False, kind="stable")
        shown, rest = sizes.index[sizes > 0][:MOST_STEPS], sizes.index[sizes > 0][MOST_STEPS:]
        steps = {name: adjustments.loc[name] for name in shown} | (
            {f"{len(rest)} others": adjustments.loc[rest].sum()} if len(rest) else {}
        )
        for name, each in steps.items():
            ours, *theirs = cells(name)
            moves = (signed_amount(step, target.unit) if step else "" for step in each)
            lines.append(
                [name, ours, *(": ".join(filter(None, pair)) for pair in zip(theirs, moves, strict=True))]
            )
        lines.append(
            [
                f"adjusted {target.name}",
                "",
                *(amount(value, target.unit) for value in actual + adjustments.sum()),
            ]
        )
    return pd.DataFrame(lines, columns=["", "This case", *(row_name(table, row) for row in rows)])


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
