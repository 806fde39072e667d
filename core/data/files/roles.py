"""Tells headings from data: a heading has something else over the columns of numbers or dates."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints
from ...spec import MOST_HEADER_LINES
from .cells import is_ruled
from .dates import looks_like_date
from .numbers import looks_missing, looks_numeric
from .odd import looks_like_value
from .sample import Record

LAST_HEADER_LINE = MOST_HEADER_LINES
_YEAR = r"(?:19|20)\d\d"


@dataclass(frozen=True, eq=False)
class Roles:
    """One flag for each record of the sample, and the first record that may open the table."""

    wide: Bools  # it spans the table
    heading: Bools
    names_only: Bools  # however few cells it fills, none is like those of the body
    first: int

    @property
    def data(self) -> Bools:
        return self.wide & ~self.heading


@dataclass(frozen=True, eq=False)
class _Looks:
    """The cells of the sample as a rectangle, and what each looks like."""

    cells: np.ndarray
    present: Bools
    number: Bools
    date: Bools
    could_name: Bools  # a year, or a number with a word such as "3 rooms", may be a heading too

    @property
    def words(self) -> Bools:
        return self.present & ~self.number & ~self.date


def find_roles(records: list[Record], width: int) -> Roles:
    looks = _looks(records, width)
    filled = np.array([record.filled for record in records])
    full = 2 * filled > np.median(filled[filled > 0])
    long_enough = np.array([len(record.cells) >= width - 1 for record in records])
    comment = np.array([record.is_comment and len(record.cells) != width for record in records])
    wide = full & long_enough & ~comment
    # The later lines are surely data, so they show what each column holds.
    later = np.flatnonzero(full)[max(1, min(int(full.sum()) // 2, LAST_HEADER_LINE)) :]
    fits, misfits = _against_columns(looks, later)

    under_wide = np.r_[False, wide[:-1]] & long_enough  # a row of units may be mostly blank
    heading = (wide | under_wide) & (misfits.sum(axis=1) > (fits & ~looks.could_name).sum(axis=1))
    for at in np.flatnonzero(heading & np.r_[False, heading[:-1]]).tolist():
        heading[at] = not (
            is_ruled(records[at].cells) or _is_like_rows(looks, at, wide & ~heading, misfits[at])
        )
    names_only = np.zeros(len(records), dtype=bool)
    for at in np.flatnonzero(~fits.any(axis=1) & long_enough)[:LAST_HEADER_LINE].tolist():
        names_only[at] = not is_ruled(records[at].cells) and _is_subheading(looks, at, later, misfits[at])
    openings = _openings(records, wide)
    for at in openings:
        heading[at] |= wide[at] and _heads_unusual_columns(looks, at, later, fits[at])
    return Roles(wide, heading, names_only, openings[0])


def _openings(records: list[Record], wide: Bools) -> list[int]:
    """Find where a table may start: the first wide record, or a fuller one after a gap."""
    spanning: list[int] = np.flatnonzero(wide).tolist() or [0]
    first = next((at for at in spanning if not records[at].is_detail), spanning[0])
    after_gaps = [at for at in spanning[:LAST_HEADER_LINE] if at > first and not records[at - 1].filled]
    fuller = [at for at in after_gaps[:1] if all(records[at].filled > line.filled for line in records[:at])]
    return [first, *fuller]


def _looks(records: list[Record], width: int) -> _Looks:
    cells = np.array([record.padded(width) for record in records], dtype=object)
    flat = pd.Series(cells.ravel(), dtype="str")
    date = looks_like_date(flat)
    could_name = flat.str.contains(rf"^{_YEAR}$|[A-Za-z]{{2}}").to_numpy() & ~date
    flags = ~looks_missing(flat), looks_like_value(flat) & ~(date & ~looks_numeric(flat)), date, could_name
    return _Looks(cells, *(flag.reshape(cells.shape) for flag in flags))


def _against_columns(looks: _Looks, later: Ints) -> tuple[Bools, Bools]:
    """Mark the cells in columns of numbers or dates that hold one, and those that hold something else."""
    present = looks.present[later].sum(axis=0)
    of_dates = 2 * looks.date[later].sum(axis=0) > present
    of_values = of_dates | (2 * looks.number[later].sum(axis=0) > present)
    fits = np.where(of_dates, looks.date, looks.number) & of_values
    return fits, looks.present & of_values & ~fits


def _is_like_rows(looks: _Looks, at: int, data: Bools | Ints, misfits: Bools) -> bool:
    """A row with stray words, and no heading: they recur below, or its other words are like those below."""
    cells, below, words = looks.cells[at], looks.cells[data], looks.words[at] & ~misfits
    recurs = (below == cells).any(axis=0)
    numbered = [
        bool(re.search(r"\d", cells[column])) and _shape(cells[column]) in map(_shape, below[:, column])
        for column in np.flatnonzero(words)
    ]
    return bool(
        (words.any() and (recurs[words] | numbered).all()) or (misfits.any() and recurs[misfits].all())
    )


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", cell))


def _is_subheading(looks: _Looks, at: int, later: Ints, misfits: Bools) -> bool:
    """It has words over values and nowhere else, or over two categories or more that never hold them."""
    if _is_like_rows(looks, at, later[later != at], misfits) or not looks.present[at].any():
        return False
    others = np.flatnonzero(looks.present[at] & ~misfits)
    below = [list(looks.cells[later[later != at], column]) for column in others]
    foreign = [
        4 * len(set(cell)) <= len(cell) and looks.cells[at, column] not in cell
        for column, cell in zip(others, below, strict=True)
    ]
    return all(foreign) and (
        bool(misfits.any()) or (len(foreign) > 1 and len(foreign) < looks.cells.shape[1])
    )


def _heads_unusual_columns(looks: _Looks, at: int, later: Ints, values: Bools) -> bool:
    """A header with nothing out of place: over text alone, or made of years or other whole numbers."""
    cells, below = looks.cells[at], looks.cells[later]
    words = looks.present[at] & ~looks.number[at]
    recurring = int((words & (below == cells).any(axis=0)).sum())
    if not values.any():
        return 2 * recurring < int(words.sum())
    if recurring or not all(re.fullmatch(r"[0-9]{1,4}", label) for label in cells[values]):
        return False
    labels = [int(label) for label in cells[values]]
    return _are_labels(labels, pd.Series(below[:, values].ravel(), dtype="str"), bool(words.any()))


def _are_labels(labels: list[int], below: pd.Series, beside_words: bool) -> bool:
    """Years over other values; pandas' 0, 1, 2; or even steps, such as wavelengths, over fractions."""
    if all(1900 <= label < 2100 for label in labels) and len(set(labels)) > 1:
        return not below.str.fullmatch(_YEAR).mean() > 0.5
    if len(labels) < 3:
        return False
    if not beside_words:
        return labels == list(range(len(labels)))
    steps = set(np.diff(labels))
    return bool(len(steps) == 1 and min(steps) > 0 and below.str.contains(r"[.,]\d*[1-9]").mean() > 0.5)
