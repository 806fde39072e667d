"""Cuts the text into cells with pyarrow, keeping the line that each row starts on."""

import csv
import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ...arrays import Ints, row_blocks
from ...notes import InputError, NoRowsError
from ...settings import settings
from .layout import Layout
from .native import parse_natively

MOST_RAGGED_LINES = 200_000


def parse_rows(
    text: bytes, delimiter: str, layout: Layout, measured: set[int], breaks: int
) -> tuple[Any, Ints, dict[int, list[str]]]:
    """The rows that have the right number of cells, their lines, and the other rows by line.

    The `measured` columns may come as numbers. `breaks` counts the line breaks in the text.
    """
    start = 0
    for _ in range(layout.lines_before_data):
        start = text.find(b"\n", start) + 1 or len(text)
    body = pa.py_buffer(text)[start:]
    line_count = breaks - layout.lines_before_data + (not text.endswith(b"\n"))
    if start >= len(text):
        raise NoRowsError("The file has a header but no rows of data.")
    if line_count * layout.width > (limit := settings().max_cells):
        raise InputError(f"The table has more than {limit:,} cells, which is the limit.")

    if (whole := parse_natively(body, delimiter, layout.width, measured, line_count)) is not None:
        return whole, layout.lines_before_data + 1 + np.arange(line_count), {}
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip" if len(uneven) <= MOST_RAGGED_LINES else "error"

    keys = [str(at) for at in range(layout.width)]
    try:
        table = arrow_csv.read_csv(
            body,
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


def line_breaks(text: bytes) -> int:
    """Several times quicker than `bytes.count`."""
    codes = np.frombuffer(text, dtype=np.uint8)
    return sum(int(np.count_nonzero(codes[at] == ord("\n"))) for at in row_blocks(len(codes), 1))


def _cells(row: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader(io.StringIO(row), delimiter=delimiter), [])]
    except csv.Error:
        return [row[:100]]


def _require_closed_quotes(text: bytes, starts: Ints, spans: Ints, delimiter: str, width: int) -> None:
    lines = text.decode().split("\n") if len(starts) else []
    for start, span in zip(starts, spans, strict=True):
        record = lines[start - 1 : start - 1 + span]
        if any(record[1:]) and (_ends_badly(record, delimiter) or _are_rows(record, delimiter, width)):
            raise InputError(
                f'A quote (") on line {start:,} is not closed, so it swallows the lines after it.'
            )


def _ends_badly(record: list[str], delimiter: str) -> bool:
    """A cell may span lines, but its closing quote must then end it."""
    unpadded = [re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line) for line in record]
    try:
        list(csv.reader(unpadded, delimiter=delimiter, strict=True))
    except csv.Error:
        return True
    return False


def _are_rows(record: list[str], delimiter: str, width: int) -> bool:
    """Two stray quotes, such as ditto marks, can close each other around whole rows."""
    rows = sum(line.count(delimiter) == width - 1 for line in record)
    # In a narrow table, a line or two of prose has the right number of commas by chance.
    return width > 1 and rows > max(len(record) / 2, 1 if width > 2 else 2)
