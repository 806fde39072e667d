"""From text and its layout to a grid: parse, mend ragged rows, drop what is not data, name the columns."""

import numpy as np

from ...notes import InputError, Note
from .cells import Grid, distinct_names, is_filled
from .headings import column_headings, column_units, header_notes
from .layout import Layout
from .parse import parse_rows
from .ragged import with_ragged
from .rows import rows_of_data


def read_grid(
    text: str, delimiter: str, layout: Layout, skip_footer: int | None, keep_blank_rows: bool
) -> Grid:
    table, lines, ragged = parse_rows(text, delimiter, layout)
    notes = header_notes(layout)
    if ragged:
        table, lines, mended = with_ragged(table, lines, ragged, layout)
        notes += mended
    keep, dropped = rows_of_data(table, lines, layout, skip_footer)
    if keep_blank_rows and keep.any():
        blank = [at + 1 for at, line in enumerate(text.split("\n")) if line and not line.strip(delimiter)]
        keep |= np.isin(lines, blank) & (lines < lines[keep][-1])
    if not keep.all():
        table, lines = table.filter(keep), lines[keep]
    if not len(lines):
        raise InputError("The file has a header but no rows of data.")

    headings, units = column_headings(layout), column_units(layout)
    used = [at for at in range(layout.width) if headings[at] or is_filled(table[at]).any()]
    if len(set(filter(None, headings))) < len(list(filter(None, headings))):
        notes.append(Note("Some columns share a name, so the later ones are numbered: (2), (3) and so on."))
    column_names = distinct_names([headings[at] for at in used])
    return Grid(
        column_names, [units[at] for at in used], [table[at] for at in used], lines, (*notes, *dropped)
    )
