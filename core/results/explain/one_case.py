"""Why a case gets its prediction."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.table import Table
from ...models.links import Link
from ...words import listed, one_format
from ..analysis import Analysis
from ..predict.profile import Contribution
from .importance import pictures_of
from .places import Map

HELD = "held at the limit"
MOST_STEPS = 10
LARGEST_REST = 0.1  # the share of all the steps' sizes that one line for the smallest may hold


@dataclass(frozen=True, eq=False)
class Breakdown:
    """The way from the average case to this one: `start` and the `steps` add up to `end`."""

    title: str
    unit: str
    start: float
    steps: pd.Series
    end: float

    def text(self, value: float, signed: bool = False) -> str:
        write = one_format([self.start, self.end, *self.steps], self.unit)
        return "+" * bool(signed and value > 0) + write(value)


def contributions_of(analysis: Analysis, known: Map | None) -> tuple[Contribution, ...]:
    """Coordinates and districts stand in for each other, so only their sum means anything."""
    model, coefficients = analysis.model, np.nan_to_num(analysis.model.fit.coefficients)
    pictures, places = pictures_of(model), {*known.columns, *known.areas} if known else set()
    of_place = [picture for picture in pictures if set(picture.columns) <= places]
    together = f"location, with {listed(known.areas, 2)}" if known and known.areas else "location"
    encoders, shifts, usual = (
        defaultdict[str, Any](tuple),
        defaultdict[str, Any](tuple),
        defaultdict[str, Any](float),
    )
    for each in pictures:
        name = together if each in of_place and len(of_place) > 1 else each.name
        encoders[name] += each.members
        usual[name] += analysis.inference.spread.mean[each.terms] @ coefficients[each.terms]
    for at, part in enumerate(model.shifts):
        shifts[part.column] += (at,)
        usual[part.column] += model.shift_of(part, analysis.table, analysis.rows("train")).mean(axis=0)
    return tuple(
        Contribution(name, encoders[name], shifts[name], np.asarray(mean)) for name, mean in usual.items()
    )


def effects_beyond_average(
    analysis: Analysis, table: Table, rows: Ints, known: Map | None
) -> dict[str, Floats]:
    """Return what each feature adds to the linear predictor of these rows, beyond what it adds on average."""
    model = analysis.model
    found = {part.name: part.beyond_usual(model, table, rows) for part in contributions_of(analysis, known)}
    if model.limits:
        free = model.sums(table, rows)
        found[HELD] = np.clip(free, *model.limits) - free
    return found


def breakdown(analysis: Analysis, case: Table, known: Map | None = None) -> Breakdown:
    """Break a prediction down in the target's units, in percent for classes, or else in η."""
    model, first = analysis.model, np.array([0])
    effects = {
        name: effect[0]
        for name, effect in effects_beyond_average(analysis, case, first, known).items()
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
    return Breakdown(
        title, unit, float(start), largest_steps(pd.DataFrame(steps, list(effects)))[0], float(end)
    )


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


def largest_steps(steps: pd.DataFrame, always: str | None = None) -> pd.DataFrame:
    """Rank the lines by size, and sum the last into one, but only as many as are small together."""
    sizes = steps.abs()
    order = sorted(steps.index, key=lambda name: (name != always, -sizes.loc[name].sum()))
    from_here_on = sizes.loc[order[::-1]].cumsum().iloc[::-1]
    shown = max(MOST_STEPS, int((from_here_on > LARGEST_REST * sizes.sum()).any(axis=1).sum()))
    if len(order) <= shown + 1:
        return steps.loc[order]
    rest = steps.loc[order[shown:]]
    return pd.concat([steps.loc[order[:shown]], rest.sum().to_frame(f"{len(rest)} smaller ones").T])
