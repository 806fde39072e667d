"""Leaves out the lines among the data that are not rows, and says which."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Bools, Ints
from ...notes import Note
from ...words import quoted
from .cells import at_lines, is_filled, is_ruled, is_text, texts_of
from .layout import Layout, is_header, value_columns
from .numbers import looks_missing
from .odd import looks_like_value

MOST_FOOTNOTES = 100
_NOTE = r"^[#*©]|: |(?:\S+ ){5}"
MOST_SUSPECTS = 1000  # each is looked at in Python


def rows_of_data(
    table: Any, lines: Ints, layout: Layout, skip_footer: int | None
) -> tuple[Bools, list[Note]]:
    filled = np.zeros(len(table), dtype=np.min_scalar_type(table.num_columns))
    for column in table.columns:
        filled += is_filled(column)
    keep, notes = filled > 0, []
    if layout.width == 1 and keep.any():
        keep[: np.flatnonzero(keep)[-1]] = True  # in a single column, an empty line is a missing value

    def drop(rows: list[int], what: str) -> None:
        if rows:
            keep[rows] = False
            first = " ".join(filter(None, _row(table, rows[0])))
            notes.append(Note("skipped rows", f"Skipped {what}: {at_lines(lines[rows])} ({quoted(first)})."))

    drop(_repeated_headers(table, layout), "a repeated header")
    drop(_ruled_lines(table), "a ruled line")
    if skip_footer is not None:
        drop(np.flatnonzero(keep)[::-1][:skip_footer][::-1].tolist(), "the last rows, as asked")
    elif layout.width > 1:
        numeric = value_columns(layout)
        remarks = {
            *_among_the_rows(table, keep & (filled == 1), numeric),
            *_below_the_body(table, keep, numeric),
        }
        drop(sorted(remarks), "text that is not a row of the table")
    return keep, notes


def _repeated_headers(table: Any, layout: Layout) -> list[int]:
    """In a single column, the heading may just as well be a value."""
    rows: set[int] = set()
    for record in layout.header if layout.width > 1 else ():
        cells = record.padded(layout.width)
        at = next((at for at, cell in enumerate(cells) if cell), 0)
        if not is_text(table[at]):
            continue
        spellings = pa.array([cells[at], cells[at].lower(), cells[at].upper(), cells[at].title()])
        alike = pc.is_in(pc.utf8_trim(table[at], ' \t"\ufeff'), spellings)
        suspects = np.flatnonzero(alike)[:MOST_SUSPECTS].tolist()
        rows.update(row for row in suspects if is_header(_row(table, row), layout))
    return sorted(rows)


def _ruled_lines(table: Any) -> list[int]:
    if not is_text(first := table[_first_used(table)]):
        return []
    starts = [np.asarray(pc.starts_with(first, start)) for start in ("--", "==", " --", ":-", " :-")]
    suspects = np.flatnonzero(np.any(starts, axis=0))[:MOST_SUSPECTS].tolist()
    return [row for row in suspects if is_ruled(_row(table, row))]


def _among_the_rows(table: Any, is_lone: Bools, numeric: Bools) -> list[int]:
    """Rows with only a first cell, which holds words in a column of values."""
    first = _first_used(table)
    lone = np.flatnonzero(is_lone & is_filled(table[first]))
    if not (numeric[first] and is_text(table[first]) and 0 < len(lone) <= len(table) / 2):
        return []
    texts = pd.Series(table[first].take(lone), dtype="str").str.strip()
    return list(lone[~(looks_like_value(texts) | looks_missing(texts))].tolist())


def _below_the_body(table: Any, keep: Bools, numeric: Bools) -> list[int]:
    """The rows after the last that agrees with the columns, from the first that reads as a note.

    A row that merely lacks its values is followed by no note, or has the words of a row.
    """
    start = max(len(table) - MOST_FOOTNOTES, 0)
    cells = pd.Series(
        [cell.strip() for column in table.slice(start).columns for cell in texts_of(column)], dtype="str"
    )
    value, mark, prose = (
        flags.reshape(table.num_columns, -1)
        for flags in (looks_like_value(cells), looks_missing(cells), cells.str.contains(_NOTE).to_numpy())
    )
    words = ~value & ~mark
    is_full = 2 * words[~numeric].sum(axis=0) > max((~numeric).sum(), 2)
    agreeing = np.flatnonzero(
        (value[numeric].sum(axis=0) > words[numeric].sum(axis=0)) | (is_full & ~words[numeric].any(axis=0))
    )
    below = np.arange(agreeing[-1] + 1 if len(agreeing) else value.shape[1], value.shape[1])
    apart = np.cumsum(~keep[start + below]) > 0
    is_phrase = words & (cells.str.count(" ") > 1).to_numpy().reshape(words.shape)
    is_note = (
        (prose & words).any(axis=0) | is_phrase[numeric].any(axis=0) | (mark[0] & words[numeric].any(axis=0))
    ) & ~value[1:].any(axis=0)
    rows: list[int] = (start + below[(apart & words[:, below].any(axis=0)) | is_note[below].any()]).tolist()
    return [row for row in rows if keep[row]]


def _first_used(table: Any) -> int:
    return next((at for at in range(table.num_columns) if is_filled(table[at]).any()), 0)


def _row(table: Any, row: int) -> list[str]:
    return [texts_of(column[row : row + 1])[0].strip() for column in table.columns]
