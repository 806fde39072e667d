"""The first lines of a file, from which its layout is worked out."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice

from ...lazy import lazy
from ...notes import InputError

SAMPLE_RECORDS = 300
SAMPLE_CHARACTERS = 300_000


@dataclass(frozen=True)
class Record:
    cells: tuple[str, ...]
    end: int  # the line that it ends on, from 1
    spaced: bool  # a space follows every separator, as in a sentence

    @lazy
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def is_comment(self) -> bool:
        return bool(self.cells) and self.cells[0].startswith(("#", "sep="))

    @property
    def is_detail(self) -> bool:
        """A label that ends in a colon and its value, as exports write above the table."""
        return self.filled == 2 and self.cells[0].endswith(":") and not self.cells[1].endswith(":")

    def padded(self, width: int) -> tuple[str, ...]:
        return (*self.cells, *[""] * width)[:width]


def opening(text: bytes) -> str:
    """Return the start of UTF-8 text. It is longer than the sample, if the text is."""
    return text[: 4 * (SAMPLE_CHARACTERS + 2)].decode(errors="ignore")[: SAMPLE_CHARACTERS + 1]


def require_header_length(text: str) -> None:
    first = re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0]
    most = csv.field_size_limit()
    if len(first) >= SAMPLE_CHARACTERS or max(map(len, re.split(r"[,;\t| ]", first))) > most:
        raise InputError(f"The first line has over {most:,} characters, which is too long for a header.")


def sample_records(text: str, delimiter: str) -> list[Record]:
    reader = csv.reader(io.StringIO(text[:SAMPLE_CHARACTERS]), delimiter=delimiter)
    records = []
    try:
        for cells in islice(reader, SAMPLE_RECORDS):
            spaced = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
            records.append(Record(tuple(map(str.strip, cells)), reader.line_num, spaced))
    except csv.Error:
        return records  # an endless cell: the full parse says where
    cut_short = len(text) > SAMPLE_CHARACTERS and 1 < len(records) < SAMPLE_RECORDS
    return records[:-1] if cut_short else records
