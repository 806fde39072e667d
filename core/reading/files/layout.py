"""Works out from the first lines where the table is: its header, its units and its first row."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...notes import InputError
from ...spec import Reading
from .cells import clean
from .dates import looks_like_date
from .numbers import looks_numeric
from .roles import LAST_HEADER_LINE, Roles, find_roles
from .sample import Record, sample_records
from .unpack import require_columns

_UNIT = (
    r"(?i)[(\[].*[)\]]|[^\w\s]{1,3}|°[cf]|[kcmµn]?m[23²³]?|[kmµ]?g|m?[ls]|h|min|ft[2²]?|sq\.? ?ft|lbs?|mph"
    r"|[km]?wh?|[hkm]?pa|bar|psi|[km]?hz|rpm|pp[mb]|kcal|sec|deg ?[cf]?|(?-i:k?[NJV]|m[AV])"
    r"|usd|eur|gbp|years?|yrs?|days?|hours?|count|units?|percent|\w{1,4}/\w{1,4}"
)


@dataclass(frozen=True)
class Layout:
    width: int
    above: tuple[Record, ...]  # titles and the like
    header: tuple[Record, ...]
    units: Record | None
    body: tuple[Record, ...]  # the first rows of data

    @property
    def lines_before_data(self) -> int:
        before = (*self.above, *self.header, *([self.units] if self.units else []))
        return before[-1].end if before else 0


def find_layout(text: str, delimiter: str, reading: Reading) -> Layout:
    records = sample_records(text, delimiter)
    skipped = sum(record.end <= (reading.skip_rows or 0) for record in records)
    above, records = records[:skipped], records[skipped:]
    if not any(record.filled for record in records):
        raise InputError("There are no rows to read: the file is empty, or every line is skipped.")
    width, roles = _survey(records)
    start = _table_start(records, roles) if reading.skip_rows is None else 0
    if records[start].filled > width:  # the preamble outnumbered the rows, and so set the width
        above, records, start = above + records[:start], records[start:], 0
        width, roles = _survey(records)
    while not records[start].filled:
        start += 1
    depth = _header_depth(roles, start) if reading.header_rows is None else reading.header_rows
    header, body = records[start : start + depth], records[start + depth :]
    units = header.pop() if len(header) > 1 and _is_units(header[-1]) else None
    if reading.header_rows is None and len(header) > 1 and _is_title(header[-2], header[-1]):
        start, header = start + len(header) - 1, header[-1:]
    return Layout(width, (*above, *records[:start]), tuple(header), units, tuple(body))


def _survey(records: list[Record]) -> tuple[int, Roles]:
    width = _width(records)
    require_columns(width)
    return width, find_roles(records, width)


def _width(records: list[Record]) -> int:
    """The commonest number of cells, or the header's where rows leave their last cells off."""
    filled = [record for record in records if record.filled]
    counts = Counter(len(record.cells) for record in filled if record.filled > 1)
    counts = counts if 3 * counts.total() >= len(filled) else Counter(len(record.cells) for record in filled)
    width = max(counts, key=lambda cells: (counts[cells], cells))
    first = next((record for record in filled if len(record.cells) >= width), filled[0])
    return max(width, len(first.cells)) if first.filled > width else width


def _table_start(records: list[Record], roles: Roles) -> int:
    """The first wide record, unless lines of export details come before the real header."""
    start = roles.first
    for at in np.flatnonzero(roles.heading[:LAST_HEADER_LINE]).tolist():
        if at > start and _starts_anew(records, roles, start, at):
            start = at
    return start


def _starts_anew(records: list[Record], roles: Roles, start: int, at: int) -> bool:
    """Is the heading `at` the real header, and what began at `start` only a preamble?"""
    record, earlier = records[at], records[:at]
    apart = not roles.wide[at - 1] or not roles.heading[start:at].all()
    new_block = not earlier[-1].filled or record.filled > records[start].filled or not roles.heading[start]
    # Pairs of a name and a value above a wider table are not rows of data, however many there are.
    only_pairs = max(line.filled for line in earlier) <= 2 < record.filled
    few_rows = only_pairs or roles.data[:at].sum() < 4
    repeated = any(line.cells == record.cells for line in earlier)
    return bool(apart and new_block and few_rows and not repeated)


def _header_depth(roles: Roles, start: int) -> int:
    """Up to three lines of headings, or none above plain data. A longer run is text under one header."""
    depth = next((n for n, is_heading in enumerate(roles.heading[start : start + 4]) if not is_heading), 1)
    return depth or int(not roles.data[start])


def _is_units(record: Record) -> bool:
    return 2 * sum(bool(re.fullmatch(_UNIT, cell)) for cell in record.cells) > record.filled


def _is_title(upper: Record, lower: Record) -> bool:
    """A comment, a sentence or a banner over groups of columns, and so not half of each name."""
    if (upper.is_comment and not lower.is_comment) or (upper.spaced and not lower.spaced):
        return True
    headings = [cell for cell in lower.cells if cell]
    banner = len(set(upper.cells) - {""}) < len(headings)
    return banner and len(set(headings)) == len(headings) >= upper.filled


def is_header(cells: Sequence[str], layout: Layout) -> bool:
    """Joined files repeat their header, with its byte-order mark and sometimes in other letter case."""

    def words(row: Sequence[str]) -> list[str]:
        return [clean(cell).casefold() for cell in row if cell]

    return any(words(cells) == words(record.cells) for record in layout.header)


def value_columns(layout: Layout) -> Bools:
    """Which columns hold mostly numbers or dates."""
    rows = [record.cells for record in layout.body if len(record.cells) == layout.width]
    rows = rows or [record.padded(layout.width) for record in layout.body] or [("",) * layout.width]
    flat = pd.Series(np.array(rows, dtype=object).ravel(), dtype="str")
    values = (looks_numeric(flat) | looks_like_date(flat)).reshape(len(rows), -1).sum(axis=0)
    return np.asarray(2 * values > (flat != "").to_numpy().reshape(len(rows), -1).sum(axis=0))
