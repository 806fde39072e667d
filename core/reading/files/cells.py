"""The grid of text cells that every kind of file becomes, and the tidying of one cell."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ...arrays import Bools, Ints
from ...notes import Note
from ...words import listed

ROW_NAMES = "(row name)"


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of text as pyarrow arrays, and the line of the file that each row starts on."""

    names: list[str]
    units: list[str]
    columns: list[Any]
    lines: Ints
    notes: tuple[Note, ...] = ()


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
    return np.asarray(pc.binary_length(column)) > 0
