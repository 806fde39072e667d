"""The quick way through a long text: columns of clean measurements are parsed once, on every core."""

import re
from typing import Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from .layout import Layout
from .sample import Record

FEWEST_LINES = 5000
MOST_TRIES = 3

_PLAIN = re.compile(r"(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)?")
# Not 1.234, which may be a thousand. Whole numbers may turn out to be codes, such as 007.
_PLAINLY_DECIMAL = re.compile(r"-?0\.\d+|.*\.(\d\d?|\d{4,})")


def measured_columns(layout: Layout, last: list[Record]) -> set[int]:
    """By the first lines, and by the last, where footnotes and totals stand."""
    rows = [record.cells for record in (*layout.body, *last) if len(record.cells) == layout.width]
    return {
        at
        for at, cells in enumerate(zip(*rows, strict=True))
        if all(map(_PLAIN.fullmatch, cells)) and any(map(_PLAINLY_DECIMAL.fullmatch, cells))
    }


def parse_natively(body: Any, delimiter: str, width: int, measured: set[int], lines: int) -> Any:
    """None unless each line is one whole row. A column that turns out not to be clean is taken as text."""
    for _ in range(MOST_TRIES if lines >= FEWEST_LINES and measured else 0):
        types = {str(at): pa.float64() if at in measured else pa.string() for at in range(width)}
        try:
            table = arrow_csv.read_csv(
                body,
                arrow_csv.ReadOptions(column_names=list(types), block_size=1 << 22),
                arrow_csv.ParseOptions(
                    delimiter=delimiter, newlines_in_values=False, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False),
            )
        except pa.ArrowException as error:
            if not (unclean := re.match(r"In CSV column #(\d+)", str(error))):
                return None
            measured = measured - {int(unclean[1])}
        else:
            return table if len(table) == lines else None
    return None
