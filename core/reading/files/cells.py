"""The grid of cells that every kind of file becomes, and the tidying of one cell."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Bools, Ints
from ...notes import Note
from ...words import listed
from .sample import Record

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

    def as_typed(self) -> pd.DataFrame:
        """The cells as the file has them."""
        cells = (
            own.cast(pa.string()).to_pandas() if is_text(own) else own.to_pandas(types_mapper=pd.ArrowDtype)
            for own in self.columns
        )
        return pd.DataFrame(dict(zip(self.names, cells, strict=True)))

    def with_column(self, name: str, texts: Any) -> "Grid":
        return replace(
            self,
            names=[*self.names, name],
            units=[*self.units, ""],
            abouts=[*self.abouts, ""],
            columns=[*self.columns, texts],
            stored_as_text=[*self.stored_as_text, False],
        )

    def without(self, name: str) -> "Grid":
        kept = [at for at, own in enumerate(self.names) if own != name]
        by_column = ("names", "units", "abouts", "columns", "stored_as_text")
        left: dict[str, Any] = {own: [getattr(self, own)[at] for at in kept] for own in by_column}
        return replace(self, **left)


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
