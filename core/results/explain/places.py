"""Where the training rows lie on the map, and whether a case's coordinates suit its district."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, sample_of
from ...data.table import Table
from ...design.places import coordinates
from ...notes import Note
from ...words import number, quoted
from ..analysis import Analysis

KM_PER_DEGREE = 111.195
FEWEST_ROWS, NEAR_KM = 5, 1.0


def km_between(points: Floats, other: Floats) -> Floats:
    """Along a great circle. A point is a latitude and a longitude."""
    (north, east), (to_north, to_east) = np.radians(points).T, np.radians(other).T
    half = (
        np.sin((north - to_north) / 2) ** 2
        + np.cos(north) * np.cos(to_north) * np.sin((east - to_east) / 2) ** 2
    )
    return np.asarray(2 * np.degrees(np.arcsin(np.sqrt(np.minimum(half, 1)))) * KM_PER_DEGREE)


@dataclass(frozen=True, eq=False)
class Map:
    """`points` has the position of each of `rows`. `areas` are the inputs whose levels are places."""

    table: Table
    columns: tuple[str, str]
    rows: Ints
    points: Floats
    areas: tuple[str, ...]

    def within(self, area: str, level: float) -> Floats:
        return np.asarray(self.points[self.table[area].values[self.rows] == level])

    def middle_of(self, area: str, level: float) -> dict[str, float]:
        points = self.within(area, level)
        return dict(zip(self.columns, np.median(points, axis=0).tolist(), strict=True)) if len(points) else {}

    def position(self, case: Table, row: int | None) -> Floats:
        """From the form, or else of the `row` that the case is in every value. Otherwise it is unknown."""
        if set(self.columns) <= case.columns.keys():
            return np.array([case[name].values[0] for name in self.columns])
        return np.array([np.nan if row is None else self.table[name].values[row] for name in self.columns])

    def _reach(self, area: str, points: Floats) -> float:
        """How far from its rows an area may go on. A few rows do not show that, so the other areas do."""
        if len(points) < FEWEST_ROWS:
            return 3 * _spread(self.points, self.table[area].values[self.rows])
        return _spread(points, np.zeros(len(points), dtype=int))

    def mismatches(self, case: Table) -> list[Note]:
        if not set(self.columns) <= case.columns.keys():
            return []
        position, notes = np.array([case[name].values[0] for name in self.columns]), []
        for area in self.areas:
            if not len(points := self.within(area, level := case[area].values[0])):
                continue
            if (nearest := km_between(points, position).min()) > max(NEAR_KM, self._reach(area, points)):
                message = (
                    f"These coordinates are not in {area} {quoted(case[area].text(level))}: "
                    "its nearest training row is "
                    f"{number(nearest, 2)} km away. The model has seen no such case, "
                    "so the prediction may be far off."
                )
                notes.append(Note("strange place", message, area, warning=True))
        return notes


def map_of(analysis: Analysis) -> Map | None:
    table, location = analysis.table, analysis.spec.location
    columns = (location.latitude, location.longitude) if location else coordinates(table)
    if columns is None:
        return None
    rows = analysis.rows("train")
    points = np.column_stack([table[name].numbers(rows) for name in columns])
    in_degrees = (np.abs(points) <= [90, 360]).all(axis=1)
    if in_degrees.mean() < 0.5:
        return None
    rows, points = rows[in_degrees], points[in_degrees]
    some = sample_of(len(rows), 20_000)
    spreads = {
        name: _spread(points[some], table[name].values[rows[some]])
        for name in analysis.spec.inputs
        if table[name].kind == "nominal"
    }
    overall = _spread(points[some], np.zeros(len(some), dtype=int))
    areas = sorted((name for name in spreads if spreads[name] < overall / 2), key=spreads.__getitem__)
    return Map(table, columns, rows, points, tuple(areas))


def _spread(points: Floats, levels: Ints) -> float:
    """How far a row usually is from the middle of its level."""
    return float(
        np.median(km_between(points, pd.DataFrame(points).groupby(levels).transform("median").to_numpy()))
    )
