"""A text file declares nothing, so cells from every piece decide together how all of them are read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ..arrays import sample_of
from ..data.files.cells import Grid, is_filled
from ..data.files.unpack import uncompress
from ..data.reader import TrainingFormat, cells_of, precedent_from_cells
from ..notes import NoRowsError, Note
from ..spec import Reading
from ..words import names
from .pieces import Lines, Piece, of_folders
from .workers import results

CELLS_OF_A_COLUMN, FEWEST_OF_A_PIECE = 50_000, 20


@dataclass(frozen=True)
class Census:
    pieces: tuple[Piece, ...]  # without the empty files
    like: TrainingFormat | None
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class _Glimpse:
    """Some filled cells of each column, and how the text was cut into them."""

    cells: Mapping[str, list[str]]
    used: Reading


def take_census(
    pieces: tuple[Piece, ...], reading: Reading, scheduler: str, like: TrainingFormat | None = None
) -> Census:
    """`like` is given for new rows. Parquet files and DataFrames need no pass."""
    files = [piece for piece in pieces if isinstance(piece, Lines)]
    if not files:
        return Census(pieces, like, ())
    most = max(CELLS_OF_A_COLUMN // len(files), FEWEST_OF_A_PIECE)

    def look(at: Sequence[Lines], header_rows: int | None) -> Iterator[_Glimpse | None]:
        work = partial(_glimpse, reading=reading, header_rows=header_rows, most=most)
        return results(scheduler, at, work, "Looking at every file")

    # A short file's only row could pass for more header, so the first file says how deep that is.
    depths = (glimpse.used.header_rows or 1 for piece in files for glimpse in look([piece], None) if glimpse)
    found = dict(zip(files, look(files, like.header_rows if like else next(depths, None)), strict=True))
    empty = {piece: piece.name for piece, glimpse in found.items() if glimpse is None}
    texts = [glimpse for glimpse in found.values() if glimpse and glimpse.cells]
    return Census(
        tuple(piece for piece in pieces if piece not in empty),
        precedent_from_cells(_pooled(texts), reading, texts[0].used, like) if texts else like,
        (Note("empty pieces", f"Skipped, for having no rows: {names(empty.values())}.", warning=True),)
        * bool(empty),
    )


def _glimpse(piece: Piece, _at: int, reading: Reading, header_rows: int | None, most: int) -> _Glimpse | None:
    assert isinstance(piece, Lines)
    try:
        grid, used, _ = cells_of(uncompress(piece.content(reading)), reading, header_rows, as_typed=True)
    except NoRowsError:
        return None
    grid = grid.with_constants(of_folders(piece.name))
    columns = zip(grid.names, grid.columns, strict=True) if used.encoding else ()  # a workbook has its types
    return _Glimpse({name: _some(cells, most) for name, cells in columns}, used)


def _some(cells: Any, most: int) -> list[str]:
    filled = np.flatnonzero(is_filled(cells))
    return list(cells.take(filled[sample_of(len(filled), most)]).to_pylist())


def _pooled(glimpses: Sequence[_Glimpse]) -> Grid:
    """Pool the cells into columns of any length. They are shuffled, since the reader judges by the top."""
    headings = list(dict.fromkeys(name for glimpse in glimpses for name in glimpse.cells))
    columns = [
        pa.array([cell for glimpse in glimpses for cell in glimpse.cells.get(name, ())], pa.string())
        for name in headings
    ]
    mixed = [column.take(np.random.RandomState(0).permutation(len(column))) for column in columns]
    blank = [""] * len(headings)
    return Grid(headings, blank, blank, mixed, [False] * len(headings), np.empty(0, dtype=int))
