"""Cuts the text into a grid of cells, leaving out the lines that are not rows and saying which."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ...arrays import Bools, Ints
from ...notes import InputError, Note
from ...settings import settings
from ...words import listed, names, quoted
from .dates import looks_like_date
from .layout import Layout, Record
from .numbers import is_missing_mark, looks_numeric

ROW_NAMES = "(row name)"
MOST_RAGGED_LINES = 200_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of text as pyarrow arrays, and the line of the file that each row starts on."""

    names: list[str]
    units: list[str]
    columns: list[Any]
    lines: Ints
    notes: tuple[Note, ...] = ()


def at_lines(lines: Any) -> str:
    return ("line " if len(lines) == 1 else "lines ") + listed(f"{line:,}" for line in lines)


def clean(text: str) -> str:
    """One spelling for what looks the same: composed accents, single spaces, nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", re.sub("[\ufeff\u200b\0]", "", text)).split())


def distinct_names(raw: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for position, text in enumerate(raw):
        unnamed = not text or re.fullmatch(r"Unnamed: \d+|__index_level_\d+__", text)
        name = base = f"column {position + 1}" if unnamed else text
        copy = 1
        while name in taken or (copy > 1 and name in raw):
            copy += 1
            name = f"{base} ({copy})"
        taken[name] = None
    return list(taken)


def read_grid(text: str, delimiter: str, layout: Layout, skip_footer: int | None) -> Grid:
    table, lines, ragged = _parse(text, delimiter, layout)
    notes = _header_notes(layout)
    if ragged:
        table, lines, mended = _with_ragged(table, lines, ragged, layout)
        notes += mended
    keep, dropped = _rows_of_data(table, lines, layout, skip_footer)
    if not keep.all():
        table, lines = table.filter(keep), lines[keep]
    if not len(lines):
        raise InputError("The file has a header but no rows of data.")

    headings = _headings(layout)
    units = [cell.strip("()[] ") for cell in _padded(layout.units, layout.width)]
    used = [at for at in range(layout.width) if headings[at] or _filled(table[at]).any()]
    if len(set(filter(None, headings))) < len(list(filter(None, headings))):
        notes.append(Note("Some columns share a name, so the later ones are numbered: (2), (3) and so on."))
    column_names = distinct_names([headings[at] for at in used])
    return Grid(
        column_names, [units[at] for at in used], [table[at] for at in used], lines, (*notes, *dropped)
    )


def _parse(text: str, delimiter: str, layout: Layout) -> tuple[Any, Ints, dict[int, list[str]]]:
    """The rows that have the right number of cells, their lines, and the other rows by line."""
    start = 0
    for _ in range(layout.lines_before_data):
        start = text.find("\n", start) + 1 or len(text)
    body = memoryview(text.encode(errors="replace"))[len(text[:start].encode(errors="replace")) :]
    line_count = text.count("\n", start) + (not text.endswith("\n"))
    if start >= len(text):
        raise InputError("The file has a header but no rows of data.")
    if line_count * layout.width > (limit := settings().max_cells):
        raise InputError(f"The table has more than {limit:,} cells, which is the limit.")

    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip" if len(uneven) <= MOST_RAGGED_LINES else "error"

    keys = [str(at) for at in range(layout.width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(body),
            # Rows are numbered only when they are read in order.
            arrow_csv.ReadOptions(column_names=keys, use_threads=False, block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
        )
    except pa.ArrowException as error:
        raise InputError(
            "The lines cannot be cut into columns. Check the separator, "
            "and look for a quote that is never closed."
        ) from error

    regular = np.ones(len(table) + len(uneven), dtype=bool)
    regular[list(uneven)] = False
    spans = np.ones(len(regular), dtype=np.int64)
    if len(regular) != line_count:
        spans[regular] += sum(np.asarray(pc.count_substring(column, "\n")) for column in table.columns)
        spans[~regular] += np.array([row.count("\n") for row in uneven.values()], dtype=np.int64)
    lines = layout.lines_before_data + 1 + np.cumsum(spans) - spans
    _require_closed_quotes(text, lines[spans > 1], spans[spans > 1], delimiter, layout.width)
    return table, lines[regular], {int(lines[at]): _cells(row, delimiter) for at, row in uneven.items()}


def _cells(row: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader(io.StringIO(row), delimiter=delimiter), [])]
    except csv.Error:
        return [row[:100]]


def _require_closed_quotes(text: str, starts: Ints, spans: Ints, delimiter: str, width: int) -> None:
    """A cell may span lines, but one that has swallowed whole rows began with a stray quote."""
    lines = text.split("\n") if len(starts) else []
    for start, span in zip(starts, spans, strict=True):
        record = lines[start - 1 : start - 1 + span]
        whole_rows = width > 2 and sum(line.count(delimiter) >= width - 1 for line in record) > 1
        if whole_rows or (sum(line.count('"') for line in record) % 2 and any(record[1:])):
            raise InputError(
                f'A quote (") on line {start:,} is not closed, so it swallows the lines after it.'
            )


def _with_ragged(
    table: Any, lines: Ints, ragged: dict[int, list[str]], layout: Layout
) -> tuple[Any, Ints, list[Note]]:
    """Puts rows with too few or too many cells back, but no value whose column is in doubt."""
    width, numeric = layout.width, _value_columns(layout)
    short = [cells for cells in ragged.values() if 1 < len(cells) < width]
    # Some programs leave empty cells off the end of every row. A lone short row has lost a cell somewhere.
    ends_left_off = len(short) >= max(3, len(table) // 20) or not _filled(table[width - 1]).all()
    rows: dict[int, list[str]] = {}
    report: dict[str, list[int]] = {}
    fitting = _fit_their_columns(list(ragged.values()), numeric)
    for (line, cells), fits in zip(ragged.items(), fitting, strict=True):
        blank, outcome = [""] * width, None
        if not any(cells) or _is_header(cells, layout) or (len(cells) > width and not any(cells[width:])):
            rows[line] = (cells + blank)[:width]
        elif cells[0].startswith("#") or (not fits and len(cells) <= width / 2) or len(cells) == 1:
            outcome = "Skipped as text that is not a row of the table"
        elif rejoined := _lost_separator(cells, numeric):
            rows[line], outcome = rejoined, "A space between two numbers was read as a missing separator"
        elif len(cells) < width and ends_left_off and fits:
            rows[line], outcome = (
                (cells + blank)[:width],
                "Too few cells, so the last columns are read as missing",
            )
        else:
            rows[line] = [_UNTRUSTED] * width
            outcome = (
                f"Not {width} cells, so no value can be trusted to be in "
                "its column and all are read as missing"
            )
        if outcome:
            report.setdefault(outcome, []).append(line)
    if rows:
        added = pa.table(
            [pa.array(column, pa.string()) for column in zip(*rows.values(), strict=True)], table.schema.names
        )
        lines = np.r_[lines, list(rows)]
        table, lines = pa.concat_tables([table, added]).take(np.argsort(lines)), np.sort(lines)
    notes = [
        Note(
            f"{outcome}: {at_lines(where)} ({quoted(' '.join(ragged[where[0]]))}).",
            warning=outcome[:4] != "Skip",
        )
        for outcome, where in report.items()
    ]
    return table, lines, notes


# Reads as a missing value, yet keeps its row from being taken for an empty one.
_UNTRUSTED = "\u200b"


def _value_columns(layout: Layout) -> Bools:
    rows = [record.cells for record in layout.body if len(record.cells) == layout.width]
    rows = rows or [_padded(record, layout.width) for record in layout.body] or [("",) * layout.width]
    flat = pd.Series(np.array(rows, dtype=object).ravel(), dtype="str")
    values = (looks_numeric(flat) | looks_like_date(flat)).reshape(len(rows), -1).sum(axis=0)
    return np.asarray(2 * values > (flat != "").to_numpy().reshape(len(rows), -1).sum(axis=0))


def _fit_their_columns(rows: list[list[str]], numeric: Bools) -> list[bool]:
    """Has each row values in the columns of values, and words in the others?"""
    flat = pd.Series([cell for cells in rows for cell in cells[: len(numeric)]], dtype="str")
    is_value = iter(looks_numeric(flat) | looks_like_date(flat))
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


def _rows_of_data(
    table: Any, lines: Ints, layout: Layout, skip_footer: int | None
) -> tuple[Bools, list[Note]]:
    filled = np.zeros(len(table), dtype=np.int32)
    for column in table.columns:
        filled += _filled(column)
    keep, notes = filled > 0, []
    if layout.width == 1 and keep.any():
        keep[: np.flatnonzero(keep)[-1]] = True  # in a single column, an empty line is a missing value

    def drop(rows: list[int], what: str) -> None:
        if rows:
            keep[rows] = False
            first = " ".join(filter(None, _row(table, rows[0])))
            notes.append(Note(f"Skipped {what}: {at_lines(lines[rows])} ({quoted(first)})."))

    for record in layout.header[-1:]:
        at = next((at for at, cell in enumerate(record.cells[: layout.width]) if cell), 0)
        alike = pc.equal(pc.utf8_trim_whitespace(table[at]), record.cells[at] if record.cells else "")
        repeats = np.flatnonzero(alike)[: 1000 if layout.width > 1 else 0]
        drop([row for row in repeats if _is_header(_row(table, row), layout)], "a repeated header")
    rules = (
        np.flatnonzero(pc.starts_with(table[0], "--")).tolist()
        + np.flatnonzero(pc.starts_with(table[0], "==")).tolist()
    )
    drop(
        [row for row in rules[:1000] if re.fullmatch(r"[-=+]{3,}", "".join(_row(table, row)))], "a ruled line"
    )
    if skip_footer is not None:
        drop(np.flatnonzero(keep)[::-1][:skip_footer][::-1].tolist(), "the last rows, as asked")
    elif layout.width > 1:
        drop(_remarks(table, keep, filled, _value_columns(layout)), "text that is not a row of the table")
    return keep, notes


def _remarks(table: Any, keep: Bools, filled: Ints, numeric: Bools) -> list[int]:
    """Rows with only a first cell, which holds words in a column of values or stands apart below the data."""
    first = next((at for at in range(table.num_columns) if _filled(table[at]).any()), 0)
    lone = np.flatnonzero(keep & (filled == 1) & _filled(table[first]))
    if not len(lone) or len(lone) > len(table) / 2:
        return []
    texts = pd.Series(table[first].take(lone), dtype="str").str.strip()
    words = ~(looks_numeric(texts) | looks_like_date(texts) | texts.map(is_missing_mark).to_numpy(dtype=bool))
    last_row = np.flatnonzero(filled > 1)[-1] if (filled > 1).any() else len(table)
    after_gap = np.cumsum((filled == 0) & (np.arange(len(table)) > last_row))[lone] > 0
    like_a_note = texts.str.contains(r"^[#*©]|: |(?:\S+ ){5}").to_numpy()
    return [
        int(row) for row in lone[words & (numeric[first] | after_gap | ((lone > last_row) & like_a_note))]
    ]


def _filled(column: Any) -> Bools:
    return np.asarray(pc.binary_length(column)) > 0


def _row(table: Any, row: int) -> list[str]:
    return [column[row].as_py().strip() for column in table.columns]


def _is_header(cells: list[str], layout: Layout) -> bool:
    return any(list(filter(None, cells)) == list(filter(None, record.cells)) for record in layout.header)


def _padded(record: Record | None, width: int) -> tuple[str, ...]:
    return (*(record.cells if record else ()), *[""] * width)[:width]


def _headings(layout: Layout) -> list[str]:
    """The lines of the header, joined. A heading above the last line also covers the blanks to its right."""
    width, headings = layout.width, [""] * layout.width
    for record in layout.header:
        cells = list(_padded(record, width))
        if len(record.cells) == width - 1 and any(_padded(row, width)[-1] for row in layout.body):
            cells = [ROW_NAMES, *record.cells]  # R writes no heading over its row names
        if record is not layout.header[-1]:
            below = _padded(layout.header[-1], width)
            for at in range(1, width):
                cells[at] = cells[at] or (cells[at - 1] if below[at] else "")
        headings = [clean(f"{upper} {cell}") for upper, cell in zip(headings, cells, strict=True)]
    return headings


def _header_notes(layout: Layout) -> list[Note]:
    notes = []
    titles = [record for record in layout.above if record.filled and not record.cells[0].startswith("sep=")]
    if titles:
        first = quoted(" ".join(filter(None, titles[0].cells)))
        notes.append(
            Note(f"Skipped above the table: {at_lines([record.end for record in titles])} ({first}).")
        )
    if not layout.header:
        notes.append(Note("The first line is read as data, not as a header, so the columns are numbered."))
    if len(layout.header) > 1:
        notes.append(
            Note(f"The column names are joined from {at_lines([record.end for record in layout.header])}.")
        )
    if layout.units:
        units = names(filter(None, layout.units.cells), 4)
        notes.append(Note(f"Line {layout.units.end} is read as units ({units}), not as data."))
    return notes
