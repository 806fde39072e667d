"""What a user should know about how rows were encoded."""

import numpy as np

from ..arrays import Ints
from ..notes import Note
from ..reading.table import Table
from ..words import count, names, number, quoted
from .encoders import Category, Place, Quantity
from .encoding import Encoding
from .expressions import Evaluator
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
            fill = number(encoder.fill) if column.kind == "numeric" else column.text(encoder.fill)
            if missing := int(column.missing[rows].sum()):
                message = f"{quoted(column.name)} is missing in {count(missing, f'{which}row')}"
                notes.append(Note(f"{message}, which get the training median, {fill}.", column.name))
    return notes


def _place_notes(place: Place, table: Table) -> list[Note]:
    odd = [side.name for side in (place.latitude, place.longitude) if not may_be_coordinate(table[side.name])]
    message = (
        f"The location effect takes {names(odd)} for a position on the map, which it does not look like."
    )
    return [Note(message, odd[0], warning=True, fix=NO_LOCATION)] if odd else []


def _unseen_notes(encoder: Category, table: Table, rows: Ints, which: str) -> list[Note]:
    column = table[encoder.name]
    unseen = rows[Evaluator(table, rows)(encoder.group) < 0]
    if not len(unseen):
        return []
    levels = [column.text(code) if code >= 0 else "(missing)" for code in np.unique(column.values[unseen])]
    message = (
        f"{quoted(column.name)} has {names(levels)} in "
        f"{count(len(unseen), f'{which}row')} but never in training. "
        "Such rows get the average effect of the known levels."
    )
    return [Note(message, column.name)]
