"""Which columns are coordinates on the map."""

import numpy as np

from ..arrays import sample_of
from ..data.column import Column
from ..data.table import Table
from ..words import words_in

_NORTH = {"lat", "latitude", "lattitude"}
_EAST = {"lon", "lng", "long", "longitude", "longtitude"}


def coordinates(table: Table) -> tuple[str, str] | None:
    """The columns that are named like a latitude and a longitude, if there are both."""

    def named(words: set[str]) -> str | None:
        numeric = (column.name for column in table.columns.values() if column.kind == "numeric")
        return next((name for name in numeric if words & set(words_in(name))), None)

    latitude, longitude = named(_NORTH), named(_EAST)
    return (latitude, longitude) if latitude and longitude and latitude != longitude else None


def may_be_coordinate(column: Column) -> bool:
    """It is named like one, or holds degrees to within about a hundred metres."""
    if column.kind != "numeric":
        return False
    if set(words_in(column.name)) & {*_NORTH, *_EAST, "northing", "easting", "x", "y"}:
        return True
    values = column.values[sample_of(len(column.values), 1000)]
    values = values[~np.isnan(values)]
    return bool(len(values) and np.abs(values).max() <= 360 and np.mean(values != values.round(2)) > 0.5)
