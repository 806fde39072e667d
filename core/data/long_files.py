"""A long text file as pieces, each of which can be read like a file by itself."""

from dataclasses import dataclass, replace

from ..notes import InputError
from ..spec import Reading
from .files.cells import Grid
from .files.unpack import as_utf8
from .reader import TrainingFormat, cells_of, read_with_cells
from .table import Source, Table

PIECE_BYTES = 3_000_000


@dataclass(frozen=True, eq=False)
class Piece:
    """The file's `header` lines, then its bytes from `start` to `end`. So many lines lie between the two."""

    source: Source
    reading: Reading
    header: bytes
    start: int
    end: int
    lines_skipped: int

    @property
    def is_first(self) -> bool:
        return self.start == len(self.header)

    def read(self, like: TrainingFormat) -> tuple[Table, Grid]:
        content = self.header + self.source.content[self.start : self.end]
        return read_with_cells(
            Source(self.source.name, content), self.reading, like, lines_skipped=self.lines_skipped
        )


def text_pieces(source: Source, told: Reading) -> list[Piece]:
    """Cut between lines that are not within quotes. It refuses a file that is no plain text with a header."""
    content = source.content
    used = cells_of(content[: content.rfind(b"\n", 0, PIECE_BYTES // 20) + 1], told, None, True)[1]
    if (
        not used.encoding
        or not used.header_rows
        or told.skip_footer
        or b"\0" in content[:1000]
        or used.encoding.startswith("utf-16")
    ):
        raise InputError("This file cannot be read in pieces.")
    encoding = "ascii" if content.isascii() else as_utf8(content, told.encoding)[1]
    reading = replace(
        told,
        encoding=encoding,
        separator=used.separator,
        skip_rows=used.skip_rows,
        header_rows=used.header_rows,
    )
    start = 0
    for _ in range((used.skip_rows or 0) + used.header_rows):
        start = content.find(b"\n", start) + 1
    header, pieces, lines = content[:start], [], 0
    if header.count(b'"') % 2:
        raise InputError("This file's header has a line break in a cell.")
    while start < len(content):
        left = len(content) - start  # it is shared out evenly, so that no piece is too short to be read
        end = _line_end(content, start + left // -(-left // PIECE_BYTES))
        quotes = content.count(b'"', start, end)
        while quotes % 2 and end < len(content):
            quotes += content.count(b'"', end, end := _line_end(content, end))
        pieces.append(Piece(source, reading, header, start, end, lines))
        start, lines = end, lines + content.count(b"\n", start, end)
    return pieces


def _line_end(content: bytes, start: int) -> int:
    return content.find(b"\n", start) + 1 or len(content)
