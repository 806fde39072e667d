"""The pieces that a large table is read in. Each is a small description, which a worker turns into rows."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from fsspec.utils import read_block

from ..data.files.cells import Grid
from ..data.files.typed import damage_named, grid_of_parquet
from ..data.files.unpack import require_upload_size
from ..data.folders import files_in
from ..data.frames import table_from_frame
from ..data.reader import TrainingFormat, bare_table, read_source, read_with_cells
from ..data.table import Source, Table
from ..notes import InputError
from ..spec import Reading
from ..words import names

PIECE_CELLS = 4_000_000
PIECE_BYTES = 32_000_000
DASK_INDEX = "__null_dask_index__"  # row numbers, which Dask writes unasked


@dataclass(frozen=True)
class RowGroups:
    name: str
    path: Path
    groups: range

    def read(
        self, reading: Reading, like: TrainingFormat | None, as_typed: bool = False
    ) -> tuple[Table, Grid]:
        with damage_named("Parquet"), pa.OSFile(str(self.path)) as file:
            grid = grid_of_parquet(file, self.groups).without(DASK_INDEX)
        grid = grid.with_constants(of_folders(self.name))
        return bare_table(grid, reading, like), grid


@dataclass(frozen=True)
class Lines:
    """The lines that begin within `span` bytes of a text file, or with no span, any whole file."""

    name: str
    path: Path
    span: range | None

    def read(
        self, reading: Reading, like: TrainingFormat | None, as_typed: bool = False
    ) -> tuple[Table, Grid]:
        source = Source(self.name, self.content(reading))
        return read_with_cells(source, reading, like, as_typed, of_folders(self.name))

    def content(self, reading: Reading) -> bytes:
        with self.path.open("rb") as file:
            if self.span is None:
                require_upload_size(self.path.stat().st_size)
                return file.read()
            header = self._header(file.read(300_000), reading) if self.span.start else b""
            return header + bytes(read_block(file, self.span.start, len(self.span), b"\n"))

    def _header(self, start: bytes, reading: Reading) -> bytes:
        found = read_source(Source(self.name, start[: start.rfind(b"\n") + 1]), reading).reading
        return b"".join(start.splitlines(keepends=True)[: (found.skip_rows or 0) + (found.header_rows or 0)])


@dataclass(frozen=True, eq=False)
class Partition:
    """One partition of a Dask DataFrame. `frame` is a task until a worker has run it."""

    name: str
    frame: Any

    def read(
        self, _reading: Reading, _like: TrainingFormat | None, as_typed: bool = False
    ) -> tuple[Table, None]:
        return table_from_frame(self.frame), None


Piece = RowGroups | Lines | Partition


def of_folders(name: str) -> dict[str, str]:
    """A folder such as year=2024 stands for a column that its files lack."""
    found = re.findall(r"([^/=]+)=([^/]*)/", name)
    return {column: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for column, value in found}


def pieces_of(data: Any) -> tuple[Piece, ...]:
    """`data` is a Dask DataFrame, or a folder, a pattern or a file."""
    if not isinstance(data, str | os.PathLike):
        return tuple(Partition(f"partition {at}", task) for at, task in enumerate(data.to_delayed()))
    pieces: list[Piece] = []
    for name, path in files_in(os.fspath(data)).items():
        with naming(name):
            pieces += _row_groups(name, path) if _is_parquet(path) else _lines(name, path)
    return tuple(pieces)


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}", error.fix) from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None


def require_same_columns(given: Collection[str], wanted: Collection[str], source: str) -> None:
    """Refuse a piece whose columns differ from the first's, other than in order."""
    lacks, has = ([name for name in a if name not in b] for a, b in ((wanted, given), (given, wanted)))
    if what := " and ".join([f"lacks {names(lacks)}"] * bool(lacks) + [f"has {names(has)}"] * bool(has)):
        raise InputError(f"Its columns are not those of {source}: it {what}.")


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in (".parquet", ".parq", ".pq") or file.read(4) == b"PAR1"


def _row_groups(name: str, path: Path) -> Iterator[RowGroups]:
    from pyarrow import parquet

    with damage_named("Parquet"):
        about = parquet.read_metadata(path)
    if about.num_rows:
        step = max(1, PIECE_CELLS * about.num_row_groups // (about.num_rows * about.num_columns))
        for start in range(0, about.num_row_groups, step):
            yield RowGroups(name, path, range(start, min(start + step, about.num_row_groups)))


def _lines(name: str, path: Path) -> Iterator[Lines]:
    size = path.stat().st_size
    with path.open("rb") as file:
        can_be_cut = path.suffix.lower() in (".csv", ".tsv", ".part") and b"\0" not in file.read(1000)
    if size <= PIECE_BYTES or not can_be_cut:
        yield Lines(name, path, None)
        return
    for start, end in pairwise(np.linspace(0, size, size // PIECE_BYTES + 2).astype(int).tolist()):
        yield Lines(f"{name}, from byte {start:,}" if start else name, path, range(start, end))
