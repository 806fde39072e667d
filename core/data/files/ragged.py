"""Rows with too few or too many cells. No value is put in a column that may not be its own."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Bools, Ints
from ...notes import Note
from ...words import quoted
from .cells import at_lines, is_filled
from .layout import Layout, is_header, value_columns
from .numbers import is_missing_mark
from .odd import looks_like_value

# Reads as a missing value, yet keeps its row from being taken for an empty one.
_UNTRUSTED = "\u200b"


def with_ragged(
    table: Any, lines: Ints, ragged: dict[int, list[str]], layout: Layout
) -> tuple[Any, Ints, list[Note]]:
    """Puts rows with too few or too many cells back, but no value whose column is in doubt."""
    numeric = value_columns(layout)
    short = sum(1 < len(cells) < layout.width for cells in ragged.values())
    # Some programs leave empty cells off the end of every row. A lone short row has lost a cell somewhere.
    ends_left_off = short >= max(3, len(table) // 20) or not is_filled(table[layout.width - 1]).all()
    rows: dict[int, list[str]] = {}
    report: dict[str, list[int]] = {}
    for (line, cells), fits in zip(
        ragged.items(), _fit_their_columns(list(ragged.values()), numeric), strict=True
    ):
        row, outcome = _mended(cells, layout, numeric, fits, ends_left_off)
        if row is not None:
            rows[line] = row
        if outcome:
            report.setdefault(outcome, []).append(line)
    notes = [
        Note(
            "ragged rows",
            f"{outcome}: {at_lines(where)} ({quoted(' '.join(ragged[where[0]]))}).",
            warning=where[0] in rows,
        )
        for outcome, where in report.items()
    ]
    return *_merged(table, lines, rows), notes


def _mended(
    cells: list[str], layout: Layout, numeric: Bools, fits: bool, ends_left_off: bool
) -> tuple[list[str] | None, str]:
    """The row to keep, if any, and what the user should be told."""
    width = layout.width
    padded = (cells + [""] * width)[:width]
    if not any(cells) or is_header(cells, layout) or (len(cells) > width and not any(cells[width:])):
        return padded, ""
    is_text_alone = len(cells) <= width / 2 or (numeric.all() and not re.search(r"\d", "".join(cells)))
    if cells[0].startswith("#") or (not fits and is_text_alone) or len(cells) == 1:
        return None, "Skipped as text that is not a row of the table"
    if rejoined := _lost_separator(cells, numeric):
        return rejoined, "A space between two numbers was read as a missing separator"
    if len(cells) > width and fits and numeric.all() and not re.search(r"\d", "".join(cells[width:])):
        return padded, "A remark after the last column is left out"
    if len(cells) < width and ends_left_off and fits:
        return padded, "Too few cells, so the last columns are read as missing"
    return [
        _UNTRUSTED
    ] * width, f"Not {width} cells, so any value may be out of place and all are read as missing"


def _merged(table: Any, lines: Ints, rows: dict[int, list[str]]) -> tuple[Any, Ints]:
    if not rows:
        return table, lines
    columns = [pa.array(column, pa.string()) for column in zip(*rows.values(), strict=True)]
    lines = np.r_[lines, list(rows)]
    return pa.concat_tables([table, pa.table(columns, table.schema.names)]).take(np.argsort(lines)), np.sort(
        lines
    )


def _fit_their_columns(rows: list[list[str]], numeric: Bools) -> list[bool]:
    """Has each row values in the columns of values, and words in the others?"""
    flat = pd.Series([cell for cells in rows for cell in cells[: len(numeric)]], dtype="str")
    is_value = iter(looks_like_value(flat))
    checks = [
        [
            next(is_value) == wanted or is_missing_mark(cell)
            for cell, wanted in zip(cells, numeric, strict=False)
        ]
        for cells in rows
    ]
    return [all(row) for row in checks]


def _lost_separator(cells: list[str], numeric: Bools) -> list[str] | None:
    pairs = [at for at, cell in enumerate(cells) if re.fullmatch(r"-?[\d.]+ +-?[\d.]+", cell)]
    if (
        len(cells) != len(numeric) - 1
        or len(pairs) != 1
        or re.fullmatch(r"-?\d{1,3} \d{3}\S*", cells[pairs[0]])
    ):
        return None
    at = pairs[0]
    return [*cells[:at], *cells[at].split(), *cells[at + 1 :]] if numeric[at : at + 2].all() else None
