"""Works out from the first lines where the table is: its separator, its header and its first row."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import get_args

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...notes import InputError
from ...spec import Reading, Separator
from .dates import looks_like_date
from .numbers import looks_missing, looks_numeric
from .unpack import require_columns

SAMPLE_RECORDS = 300
SAMPLE_CHARACTERS = 300_000
LAST_HEADER_LINE = 60
_SPACED = {"spaces": r'"[^"\n]*"|\S+', "wide-spaces": r'"[^"\n]*"|\S+(?: \S+)*'}
_UNIT = (
    r"(?i)[(\[].*[)\]]|[^\w\s]{1,3}|°[cf]|[kcm]?m[23²³]?|[km]?g|m?[ls]|h|min|ft[2²]?|sq\.? ?ft|lbs?|mph|kwh?"
    r"|usd|eur|gbp|years?|yrs?|days?|count|units?|percent|\w{1,4}/\w{1,4}"
)


@dataclass(frozen=True)
class Record:
    cells: tuple[str, ...]
    end: int  # the line that it ends on, from 1

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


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


def choose_separator(text: str) -> Separator:
    """The one that cuts the most lines into the same number of cells."""
    sample = text[:SAMPLE_CHARACTERS]
    if stated := re.match(r'"?sep=([,;\t|])', sample):
        return stated[1]  # type: ignore[return-value]
    sample = "\n".join(sample.split("\n")[:SAMPLE_RECORDS])
    scores = {separator: _regularity(sample, separator) for separator in get_args(Separator)}
    best: Separator = max(scores, key=scores.__getitem__)
    if scores[best] >= 0.3:
        return best
    # One column. Its commas, if it has any, are then decimal commas.
    return ";" if "," in sample and ";" not in sample else ","


def _regularity(sample: str, separator: Separator) -> float:
    records = [record for record in sample_records(*as_delimited(sample, separator)) if record.filled]
    counts = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    if not counts:
        return 0
    width, lines = counts.most_common(1)[0]
    share = lines / len(records)
    rows = [record.cells for record in records if len(record.cells) == width][:20]
    numbers = looks_numeric(pd.Series([cell for cells in rows for cell in cells], dtype="str"))
    if width == 2 and len(records[0].cells) == 1 and numbers[:2].any() and separator in (",", *_SPACED):
        return 0  # one heading over values such as 1,5 or 12 kg
    # Commas and spaces also occur inside values, so the other separators win a near tie.
    trust = {",": 0.9, "spaces": 0.6, "wide-spaces": 0.6}.get(separator, 1.0)
    return share * (trust + 0.6 * bool(numbers.any()))


def as_delimited(text: str, separator: Separator) -> tuple[str, str]:
    """Text that a CSV parser can read, and its delimiter. Lines keep their numbers."""
    if separator in _SPACED:
        cell = re.compile(_SPACED[separator])
        return "\n".join("\t".join(cell.findall(line)) for line in text.split("\n")), "\t"
    if f'{separator} "' in text[:SAMPLE_CHARACTERS]:
        # A quote counts only at the very start of a cell. The first branch steps over quoted cells.
        mark = re.escape(separator)
        text = re.sub(rf'((?<![^{mark}\n]) *"(?:[^"]|"")*+")', lambda found: found[1].lstrip(" "), text)
    return text, separator


def sample_records(text: str, delimiter: str) -> list[Record]:
    reader = csv.reader(io.StringIO(text[:SAMPLE_CHARACTERS]), delimiter=delimiter)
    records = []
    try:
        for cells in islice(reader, SAMPLE_RECORDS):
            records.append(Record(tuple(cell.strip() for cell in cells), reader.line_num))
    except csv.Error:
        return records  # an endless cell: the full parse says where
    cut_short = len(text) > SAMPLE_CHARACTERS and 1 < len(records) < SAMPLE_RECORDS
    return records[:-1] if cut_short else records


def find_layout(text: str, delimiter: str, reading: Reading) -> Layout:
    records = sample_records(text, delimiter)
    skipped = sum(record.end <= (reading.skip_rows or 0) for record in records)
    if not any(record.filled for record in records[skipped:]):
        raise InputError("There are no rows to read: the file is empty, or every line is skipped.")
    width = _width(records[skipped:])
    require_columns(width)

    wide, heading, data = _roles(records, width)
    wide[:skipped] = heading[:skipped] = data[:skipped] = False
    start = _table_start(records, wide, heading, data) if reading.skip_rows is None else skipped
    while not records[start].filled:
        start += 1
    if reading.header_rows is None:
        depth = next((n for n, is_heading in enumerate(heading[start : start + 3]) if not is_heading), 1)
        depth = depth or int(not data[start])
    else:
        depth = reading.header_rows
    header, body = records[start : start + depth], records[start + depth :]
    units = header.pop() if len(header) > 1 and _is_units(header[-1]) else None
    if reading.header_rows is None and len(header) > 1 and _names_every_column(header[-1], header[-2]):
        start, header = start + len(header) - 1, header[-1:]
    return Layout(width, tuple(records[:start]), tuple(header), units, tuple(body))


def _width(records: list[Record]) -> int:
    """The commonest number of cells, or the header's where rows leave their last cells off."""
    filled = [record for record in records if record.filled]
    counts = Counter(len(record.cells) for record in filled if record.filled > 1)
    counts = counts if 3 * counts.total() >= len(filled) else Counter(len(record.cells) for record in filled)
    width = max(counts, key=lambda cells: (counts[cells], cells))
    first = next((record for record in filled if len(record.cells) >= width), filled[0])
    return max(width, len(first.cells)) if first.filled > width else width


def _roles(records: list[Record], width: int) -> tuple[Bools, Bools, Bools]:
    """For each record: does it span the table; is it a heading; is it data?

    A heading has something else over the columns of numbers or dates.
    """
    grid = np.array([(*record.cells, *[""] * width)[:width] for record in records], dtype=object)
    flat = pd.Series(grid.ravel(), dtype="str")
    number, date = looks_numeric(flat).reshape(grid.shape), looks_like_date(flat).reshape(grid.shape)
    present = ~looks_missing(flat).reshape(grid.shape)
    filled = np.array([record.filled for record in records])
    spans = 2 * filled > np.median(filled[filled > 0])
    later = np.flatnonzero(spans)[max(1, min(int(spans.sum()) // 2, LAST_HEADER_LINE)) :]
    of_dates = 2 * date[later].sum(axis=0) > present[later].sum(axis=0)
    of_values = of_dates | (2 * number[later].sum(axis=0) > present[later].sum(axis=0))
    fits = np.where(of_dates, date, number) & of_values
    # A year, or a number with a word such as "3 rooms", can be a heading as well as a value.
    could_name = flat.str.contains(r"^(?:19|20)\d\d$|[A-Za-z]{2}").to_numpy().reshape(grid.shape) & ~date
    misfits = (present & of_values & ~fits).sum(axis=1)

    lengths = np.array([len(record.cells) for record in records])
    comment = np.array([bool(record.cells and re.match("#|sep=", record.cells[0])) for record in records])
    wide = spans & (lengths >= width - 1) & ~(comment & (lengths != width))
    under_wide = np.r_[False, wide[:-1]] & (lengths >= width - 1)  # a row of units may be mostly blank
    heading = (wide | under_wide) & (misfits > (fits & ~could_name).sum(axis=1))
    for at in np.flatnonzero(wide)[:1]:
        heading[at] |= _heads_unusual_columns(grid[at], grid[later], fits[at], present[at] & ~number[at])
    return wide, heading, wide & ~heading


def _heads_unusual_columns(cells: np.ndarray, below: np.ndarray, values: Bools, words: Bools) -> bool:
    """A header with nothing out of place: over text alone, or made of years or of 0, 1, 2."""
    recurring = int((words & (below == cells).any(axis=0)).sum())
    labels = list(cells[values])
    if not labels:
        return 2 * recurring < int(words.sum())
    if not all(re.fullmatch(r"[0-9]{1,4}", label) for label in labels):
        return False
    years_below = (
        pd.Series(below[:, values].ravel(), dtype="str").str.fullmatch(r"(?:19|20)\d\d").mean() > 0.5
    )
    years = all(1900 <= int(label) < 2100 for label in labels) and len(set(labels)) > 1 and not years_below
    counting = labels == [str(at) for at in range(len(labels))] and len(labels) > 2 and not words.any()
    return counting or (years and not recurring)


def _table_start(records: list[Record], wide: Bools, heading: Bools, data: Bools) -> int:
    """The first wide record, unless a few lines of export details come before the real header."""
    start = int(wide.argmax())
    for at in np.flatnonzero(heading[:LAST_HEADER_LINE]):
        earlier = [record.cells for record in records[:at]]
        after_gap = at > 0 and (not wide[at - 1] or not heading[start:at].all())
        fuller = records[at].filled > records[start].filled
        new_block = at > 0 and (not records[at - 1].filled or fuller or not heading[start])
        if after_gap and new_block and data[:at].sum() < 4 and records[at].cells not in earlier:
            start = int(at)
    return start


def _is_units(record: Record) -> bool:
    return 2 * sum(bool(re.fullmatch(_UNIT, cell)) for cell in record.cells) > record.filled


def _names_every_column(last: Record, before: Record) -> bool:
    """Then the line before is a banner over groups of columns, and not half of each name."""
    names = [cell for cell in last.cells if cell]
    banner = len(set(before.cells) - {""}) < len(names)
    return banner and len(set(names)) == len(names) >= before.filled
