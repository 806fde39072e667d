"""The grid of cells that every kind of file becomes, and the tidying of one cell."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Bools, Ints
from ...notes import Note
from ...spec import Reading
from ...words import listed
from .sample import Record

if TYPE_CHECKING:
    from .codebooks import Codebook

ROW_NAMES = "(row name)"


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns as pyarrow arrays, and the line of the file that each row starts on."""

    names: list[str]
    units: list[str]
    abouts: list[str]
    columns: list[Any]
    stored_as_text: list[bool]  # by a source that could have stored numbers
    lines: Ints
    notes: tuple[Note, ...] = ()
    above: tuple[tuple[Record, str], ...] = ()  # each with its role
    ends: tuple[Record, ...] = ()  # the first and last lines below those
    header: tuple[tuple[str, ...], ...] = ()  # its lines as they were typed, for these columns
    codebooks: Sequence["Codebook"] = ()
    typed: Bools | None = None  # of a workbook: by column and line, the cells that were not text

    def as_typed(self) -> pd.DataFrame:
        """The cells as the file has them."""
        cells = (
            column.cast(pa.string()).to_pandas()
            if is_text(column)
            else column.to_pandas(types_mapper=pd.ArrowDtype)
            for column in self.columns
        )
        return pd.DataFrame(dict(zip(self.names, cells, strict=True)))

    def only(self, rows: Bools) -> "Grid":
        return replace(self, columns=[column.filter(rows) for column in self.columns], lines=self.lines[rows])

    def with_constants(self, constants: Mapping[str, str]) -> "Grid":
        """Adds those that it has no column for."""
        new = {name: text for name, text in constants.items() if name not in self.names}
        return replace(
            self,
            names=[*self.names, *new],
            units=[*self.units, *[""] * len(new)],
            abouts=[*self.abouts, *[""] * len(new)],
            columns=[*self.columns, *(pa.repeat(text, len(self.lines)) for text in new.values())],
            stored_as_text=[*self.stored_as_text, *[False] * len(new)],
            header=tuple(
                (*cells, *(name * (at == 0) for name in new)) for at, cells in enumerate(self.header)
            ),
        )

    def without(self, name: str) -> "Grid":
        kept = [at for at, other in enumerate(self.names) if other != name]
        by_column = ("names", "units", "abouts", "columns", "stored_as_text")
        left: dict[str, Any] = {
            attribute: [getattr(self, attribute)[at] for at in kept] for attribute in by_column
        }
        return replace(self, **left)


@dataclass(frozen=True, eq=False)
class Written:
    """How a file was written, so that it can be given back alike. `typed` is a workbook's, by column."""

    header: tuple[tuple[str, ...], ...] = ()
    separator: str = ","
    decimal: str = "."
    typed: Bools | None = None

    @classmethod
    def of(cls, grid: Grid, used: Reading) -> "Written":
        if grid.typed is not None:
            return cls(grid.header, typed=grid.typed[:, grid.lines - 1])
        separator = used.separator if used.separator in (";", "\t", "|") else ","
        return cls(grid.header, str(separator), used.decimal or ".")

    def for_programs(self) -> "Written":
        """Return plain CSV with one header line, which a script can read whatever it was given."""
        return Written(self.header if len(self.header) == 1 else (), typed=self.typed)


def is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_dictionary(column.type))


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


def is_ruled(cells: Sequence[str]) -> bool:
    """A line drawn under a header, as Markdown and databases do."""
    return re.fullmatch(r"[-=+:]{3,}", "".join(cells)) is not None


def is_filled(column: Any) -> Bools:
    if is_text(column):
        return np.asarray(pc.binary_length(column)) > 0
    return np.asarray(column.is_valid()) if column.null_count else np.ones(len(column), dtype=bool)


def texts_of(column: Any) -> list[str]:
    return ["" if cell is None else str(cell) for cell in column.to_pylist()]
