"""What a user should know about how rows were encoded."""

from itertools import chain

import numpy as np

from ..arrays import Ints
from ..data.column import Column
from ..data.table import Table
from ..expressions.evaluator import Evaluator
from ..notes import Note
from ..words import count, names, number, quoted
from .encoders import MISSING_LEVEL, Category, Place, Quantity
from .encoding import Encoding
from .learning import NO_LOCATION
from .places import may_be_coordinate


def encoding_notes(encoding: Encoding, table: Table, rows: Ints, which: str = "") -> list[Note]:
    """What was filled in, and which levels training never saw, among `rows`."""
    notes = []
    for encoder in encoding.encoders:
        if isinstance(encoder, Place) and not which:
            notes += _place_notes(encoder, table)
        elif isinstance(encoder, Category):
            notes += _unseen_notes(encoder, table, rows, which)
        elif isinstance(encoder, Quantity) and (column := table[encoder.name]).has_gaps:
            notes += gap_notes(encoder, column, int(column.missing[rows].sum()), which)
    return notes


def gap_notes(encoder: Quantity, column: Column, missing: int, which: str = "") -> list[Note]:
    fill = number(encoder.fill) if column.kind == "numeric" else column.text(encoder.fill) if missing else ""
    message = f"{quoted(column.name)} is missing in {count(missing, f'{which}row')}"
    return (
        [Note("filled", f"{message}, which get the training median, {fill}.", column.name)] if missing else []
    )


def _place_notes(place: Place, table: Table) -> list[Note]:
    odd = [side.name for side in (place.latitude, place.longitude) if not may_be_coordinate(table[side.name])]
    message = (
        f"The location effect takes {names(odd)} for a position on the map, which it does not look like."
    )
    return [Note("not a position", message, odd[0], warning=True, fix=NO_LOCATION)] if odd else []


def _unseen_notes(encoder: Category, table: Table, rows: Ints, which: str) -> list[Note]:
    column, known = table[encoder.name], set(chain(*encoder.members))
    if known.issuperset([*(column.levels or ()), *[None] * column.has_gaps]):
        return []
    unseen = rows[Evaluator(table, rows)(encoder.group) < 0]
    levels = [column.text(code) if code >= 0 else MISSING_LEVEL for code in np.unique(column.values[unseen])]
    return unseen_notes(column.name, levels, len(unseen), which)


def unseen_notes(name: str, levels: list[str], rows: int, which: str = "") -> list[Note]:
    message = (
        f"{quoted(name)} has {names(levels)} in {count(rows, f'{which}row')} but never in training. "
        "Such rows get the average effect of the known levels."
    )
    return [Note("unseen levels", message, name)] if rows else []
