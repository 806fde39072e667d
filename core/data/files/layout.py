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
from .odd import looks_like_value
from .roles import LAST_HEADER_LINE, Roles, find_roles
from .sample import Record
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
    def roles(self) -> tuple[tuple[Record, str], ...]:
        parts = {"skipped": self.above, "header": self.header, "units": [self.units] if self.units else []}
        return tuple((record, role) for role, records in parts.items() for record in records)

    @property
    def lines_before_data(self) -> int:
        return self.roles[-1][0].end if self.roles else 0


def find_layout(records: list[Record], reading: Reading, most_header_rows: int | None) -> Layout:
    skipped = sum(record.end <= (reading.skip_rows or 0) for record in records)
    above, records = records[:skipped], records[skipped:]
    if not any(record.filled for record in records):
        raise InputError("There are no rows to read: the file is empty, or every line is skipped.")
    width, roles = _survey(records)
    start = _table_start(records, roles) if reading.skip_rows is None else 0
    if records[start].filled > width:  # the preamble outnumbered the rows, and so set the width
        above, records, start = above + records[:start], records[start:], 0
        width, roles = _survey(records)
    while not 0 < records[start].filled <= width and start + 1 < len(records):  # longer lines are prose
        start += 1
    if reading.skip_rows is None and reading.header_rows is None:
        start = _header_start(records, roles, start, width)
    depth = _header_depth(records, roles, start) if reading.header_rows is None else reading.header_rows
    if reading.header_rows is None and most_header_rows and depth > most_header_rows:
        last = records[start + depth - 1]  # a new row may hold anything, so it is no header for that
        depth = depth if _is_units(last) or _is_title(records[start + depth - 2], last) else most_header_rows
    header, body = records[start : start + depth], records[start + depth :]
    units = header.pop() if len(header) > 1 and _is_units(header[-1]) else None
    if reading.header_rows is None and (titles := _titles(header, width)):
        start, header = start + titles, header[titles:]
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
    body = next(at for at, record in enumerate(filled) if len(record.cells) == width)
    if body and len(filled[body - 1].cells) == width - 1:
        return width  # a header over row names, so anything longer above it is prose
    if first.filled <= width:
        return width
    has_values = [
        looks_like_value(pd.Series(row.cells, dtype="str")).any() for row in (filled[body], filled[-1])
    ]
    return width if has_values == [False, True] else len(first.cells)  # the first of that width is the header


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


def _header_start(records: list[Record], roles: Roles, start: int, width: int) -> int:
    """Below any line of prose, which has more words than there are columns. Above, any line of names."""
    body = next((at for at in range(start, len(records)) if roles.data[at]), start)
    prose = [at for at in range(start, min(body, LAST_HEADER_LINE)) if records[at].filled > width]
    if prose and roles.heading[prose[-1] + 1]:
        return prose[-1] + 1
    while start and roles.heading[start] and _is_upper_heading(records[start - 1], width):
        start -= 1
        roles.heading[start] = True
    return start


def _is_upper_heading(record: Record, width: int) -> bool:
    """Mostly blank, as over a survey's grid. A title or a name with its value stands at the left."""
    is_prose = record.is_comment or record.is_detail or record.spaced
    is_spread = len(record.cells) == width and record.filled > 1 and any(record.cells[record.filled :])
    return is_spread and not is_prose and not any(cell.endswith(":") for cell in record.cells)


def _header_depth(records: list[Record], roles: Roles, start: int) -> int:
    """Every line down to the last heading above the body, or none above plain data."""
    if not roles.heading[start]:
        return int(not roles.data[start])
    depth = 1
    for at in range(start + 1, min(len(records), start + LAST_HEADER_LINE)):
        if not roles.names_only[at] and not roles.heading[at] and records[at].filled:
            return depth
        depth = at - start + 1 if records[at].filled else depth
    return 1  # there is no body of values: all is text under one header


def _is_units(record: Record) -> bool:
    return 2 * sum(bool(re.fullmatch(_UNIT, cell)) for cell in record.cells) > record.filled


def are_short_names(header: Sequence[Record], width: int) -> bool:
    """As a survey is exported: one-word names, and the questions below them."""
    if len(header) < 2:
        return False
    short, questions = header[0].padded(width), header[1].cells
    complete = len(set(filter(None, short))) == width and header[1].filled == width
    one_word = 4 * sum(" " in cell for cell in short) <= width
    return complete and one_word and any(cell.count(" ") > 1 or "?" in cell for cell in questions)


def _titles(header: list[Record], width: int) -> int:
    """How many of the lines are shown to be no part of the names."""
    if len(header) < 2 or are_short_names(header, width):
        return 0
    return (len(header) - 1) * _is_title(header[-2], header[-1])


def _is_title(upper: Record, lower: Record) -> bool:
    """A comment, a sentence, or a banner that repeats itself over names that need none."""
    if (upper.is_comment and not lower.is_comment) or (upper.spaced and not lower.spaced):
        return True
    headings, distinct = [cell for cell in lower.cells if cell], len(set(upper.cells) - {""})
    banner = distinct < max(upper.filled, 2)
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
    values = (looks_like_value(flat)).reshape(len(rows), -1).sum(axis=0)
    return np.asarray(2 * values > (flat != "").to_numpy().reshape(len(rows), -1).sum(axis=0))
