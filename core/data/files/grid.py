"""From text or a sheet to a grid: find the layout, drop what is not data, name the columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Ints
from ...notes import NoRowsError, Note
from ...spec import Reading
from ..column import SHARE
from .body import rows_of_data
from .cells import Grid, distinct_names, is_filled
from .headings import column_headings, column_units, header_lines, header_notes
from .layout import Layout, find_layout
from .native import measured_columns
from .parse import line_breaks, parse_rows
from .ragged import with_ragged
from .sample import Record, opening, require_header_length, sample_records
from .workbook import Sheet

END_LINES = 6


def grid_of_text(
    text: bytes, delimiter: str, reading: Reading, header_rows: int | None, as_typed: bool
) -> tuple[Grid, Layout]:
    """`header_rows` is given for new rows: it is the training file's. `as_typed` keeps every cell as text."""
    require_header_length(opening(text))
    layout = find_layout(sample_records(opening(text), delimiter), reading, header_rows)
    breaks = line_breaks(text)
    last = _last_records(text, delimiter, breaks)
    measured = set() if as_typed or reading.decimal == "," else measured_columns(layout, last)
    table, lines, ragged = parse_rows(text, delimiter, layout, measured, breaks)
    mended: list[Note] = []
    if ragged:
        table, lines, mended = with_ragged(table, lines, ragged, layout)
    blank = None if header_rows is None else _lines_of_empty_cells(text, delimiter.encode())
    grid, _ = _grid(table, lines, layout, reading, blank)
    return replace(grid, notes=(*grid.notes, *mended), ends=(*layout.body[:3], *last)), layout


def _last_records(text: bytes, delimiter: str, breaks: int) -> list[Record]:
    tail = text[-20_000:].decode(errors="ignore")
    lines = tail.rstrip("\n").split("\n")
    first = breaks - tail.count("\n") + 1
    return [Record(tuple(line.split(delimiter)), at, False) for at, line in enumerate(lines, first)][
        -END_LINES:
    ]


def _lines_of_empty_cells(text: bytes, delimiter: bytes) -> list[int]:
    every = text.split(b"\n") if b"\n" + delimiter in text else []
    return [at + 1 for at, line in enumerate(every) if line and not line.strip(delimiter)]


def grid_of_sheet(sheet: Sheet, reading: Reading, header_rows: int | None) -> tuple[Grid, Layout]:
    layout = find_layout(sheet.records(), reading, header_rows)
    table = sheet.filled_down(layout.lines_before_data)
    lines = np.arange(layout.lines_before_data, len(sheet.cells)) + 1
    grid, used = _grid(table, lines, layout, reading, lines if header_rows is not None else None)
    ends = (*layout.body[:3], *sheet.records(max(len(sheet.cells) - END_LINES, 0)))
    if reading.ignore_formats:
        units = [
            SHARE if at in sheet.percent_columns else unit for at, unit in zip(used, grid.units, strict=True)
        ]
        return replace(grid, units=units, ends=ends), layout
    as_text = [not sheet.typed[at, grid.lines - 1].any() for at in used]
    return replace(grid, stored_as_text=as_text, ends=ends, typed=sheet.typed[used]), layout


def _grid(
    table: Any, lines: Ints, layout: Layout, reading: Reading, kept_blank: Any
) -> tuple[Grid, list[int]]:
    keep, dropped = rows_of_data(table, lines, layout, reading.skip_footer)
    if kept_blank is not None and keep.any():
        empty = ~np.any([is_filled(column) for column in table.columns], axis=0)
        keep |= empty & np.isin(lines, kept_blank) & (lines < lines[keep][-1])
        dropped = [replace(note, warning=True) for note in dropped]
    if not keep.all():
        table, lines = table.filter(keep), lines[keep]
    if not len(lines):
        raise NoRowsError("The file has a header but no rows of data.")

    (headings, abouts), units, notes = column_headings(layout), column_units(layout), header_notes(layout)
    used = [at for at in range(layout.width) if headings[at] or is_filled(table[at]).any()]
    if len(set(filter(None, headings))) < len(list(filter(None, headings))):
        notes.append(
            Note(
                "shared names",
                "Some columns share a name, so the later ones are numbered: (2), (3) and so on.",
            )
        )
    grid = Grid(
        distinct_names([headings[at] for at in used]),
        [units[at] for at in used],
        [abouts[at] for at in used],
        [table[at] for at in used],
        [False] * len(used),
        lines,
        (*notes, *dropped),
        layout.roles,
        header=tuple(tuple(cells[at] for at in used) for cells in header_lines(layout)),
    )
    return grid, used
