"""The rows of an analysis as points, coloured by part or by class."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from ..arrays import Floats, Ints
from ..data.column import Column
from ..design.split import Part
from ..results.analysis import Analysis
from .canvas import MOST_POINTS, part_marker, placed, points, rows_remark, thinned
from .wire import Trace


@dataclass(frozen=True, eq=False)
class Cloud:
    """The rows that are drawn, one part after another: their positions in the file and coordinates."""

    parts: dict[Part, slice]
    rows: Ints
    coordinates: tuple[Floats, ...]
    remark: str

    def by_part(self, x_column: Column | None = None) -> list[Trace]:
        x, y = self.coordinates[:2]
        x = placed(x_column, x, jitter=True) if x_column else x
        return [
            points(x[at], y[at], part, part_marker(part), self.rows[at]) for part, at in self.parts.items()
        ]

    def span(self, coordinate: int = 0) -> Floats:
        values = self.coordinates[coordinate]
        return np.array([values.min(), values.max()]) if len(values) else np.zeros(2)


def cloud(analysis: Analysis, *coordinates: Callable[[Part], Floats], most: int = MOST_POINTS) -> Cloud:
    """Sealed test rows are never in it, nor are rows that lack a coordinate."""
    parts = analysis.open_parts
    rows = np.concatenate([analysis.rows(part) for part in parts])
    values = [np.concatenate([coordinate(part) for part in parts]) for coordinate in coordinates]
    known = np.flatnonzero(np.all([np.isfinite(column) for column in values], axis=0))
    whole = values if len(known) == len(rows) else [column[known] for column in values]
    shown = known[thinned(*whole, most=most)]
    ends = shown.searchsorted([0, *accumulate(len(analysis.rows(part)) for part in parts)]).tolist()
    return Cloud(
        {
            part: slice(*ends_of_part)
            for part, ends_of_part in zip(parts, pairwise(ends), strict=True)
            if ends_of_part[0] < ends_of_part[1]
        },
        analysis.table.origins(rows[shown]),
        tuple(column[shown] for column in values),
        rows_remark(len(shown), len(known), parts)
        if analysis.share_at_hand == 1
        else f"A sample: {len(shown):,} of {sum(map(analysis.size, parts)):,} rows",
    )


def values_of(analysis: Analysis, name: str) -> Callable[[Part], Floats]:
    return lambda part: analysis.table[name].numbers(analysis.rows(part))
