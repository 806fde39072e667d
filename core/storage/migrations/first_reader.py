"""Where format 1 read a file rightly but otherwise. Its results are written down as today's choices."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...data.column import Column, tells_rows_apart
from ...data.files.cells import Grid, clean, distinct_names
from ...data.files.dates import PERIODS, looks_like_duration
from ...data.files.headings import spanning_names
from ...data.files.numbers import looks_missing
from ...data.table import Table
from ...design.derived import lineage
from ...notes import InputError
from ...spec import Reading, Spec

MOST_LINES_ABOVE, MOST_HEADER_DEPTH = 8, 3
ReadCells = Callable[[Reading], tuple[Table, Grid]]


def _needed(spec: Spec) -> set[str]:
    return lineage(spec, spec.columns) - {column.name for column in spec.derived}


def _readings(reading: Reading) -> Iterator[Reading]:
    """Yield the reading, and then others that take other lines for the header."""
    yield reading
    for above in range(MOST_LINES_ABOVE):
        for depth in range(1, MOST_HEADER_DEPTH + 1):
            yield replace(reading, skip_rows=above, header_rows=depth)


def with_known_header(spec: Spec, read: Callable[[Reading], Table]) -> Spec:
    """Find the header that has the Spec's columns. Formats 1 and 2 did not always record their own."""
    for reading in _readings(spec.reading):
        with suppress(InputError):
            if _needed(spec) <= read(reading).columns.keys():
                return spec.but(reading=reading)
    return spec


def as_first_read(spec: Spec, read: ReadCells) -> Spec:
    for reading in _readings(replace(spec.reading, keep_codes=True, ignore_formats=True)):
        with suppress(InputError):
            grid = read(reading)[1]
            names = _first_names(grid)
            if _needed(spec) <= set(names):
                renamed = replace(reading, names=tuple(names) * (names != grid.names))
                return _with_first_kinds(spec.but(reading=renamed), read)
    return spec


def _first_names(grid: Grid) -> list[str]:
    """Every line of a header was joined, and a heading always spanned the blanks to its right."""
    lines = [list(map(clean, cells)) for cells in grid.header][: -1 if any(grid.units) else None]
    return distinct_names(spanning_names(lines, len(grid.names))) if lines[1:] else grid.names


def _with_first_kinds(spec: Spec, read: ReadCells) -> Spec:
    table, grid = read(spec.reading)
    cells, as_text = grid.as_typed(), []
    for at, column in enumerate(table.columns.values()):
        counts = cells.iloc[:, at].dropna().astype("str").str.strip().value_counts()
        if column.levels is None and _was_a_category(counts.index.to_series(), counts.to_numpy(), column):
            as_text.append(column.name)
        elif column.kind == "identifier" and column.levels is None and column.has_gaps:
            spec = spec if spec.kind_of(column.name) else spec.with_kind(column.name, "numeric")
    return spec.but(reading=replace(spec.reading, as_text=tuple(as_text)))


def _was_a_category(texts: pd.Series, counts: Floats, now: Column) -> bool:
    """Periods and times were, and so were numbers among more than a few words, or a word that recurs."""
    used, filled = (counts > 0) & (texts != "").to_numpy(), ~looks_missing(texts)
    if tells_rows_apart(int(used.sum()), counts[used].sum()):
        return False
    strays = texts.str.fullmatch(f"(?:{'|'.join(PERIODS)})").to_numpy() | looks_like_duration(texts)
    strays = (strays | texts.isin(now.odd.texts.index if now.odd else ()).to_numpy()) & filled
    rows = counts[filled].sum()
    recurs = filled.sum() <= 12 and np.max(counts[strays], initial=0) >= max(5, rows / 50)
    return bool(recurs or counts[strays].sum() > max(rows / 10, min(3, rows / 4)))
