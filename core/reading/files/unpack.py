"""Opens the container, whatever the file is called: an archive, a workbook, Parquet or plain text."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

import chardet
import pyarrow as pa

from ...notes import InputError
from ...settings import MEGABYTE, settings
from ...words import exact, names, quoted

GZIP, ZIP, OLD_EXCEL, PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
ARCHIVE_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)
# A workbook's cell costs about this much once it is loaded, and an empty cell costs the same.
BYTES_PER_SHEET_CELL = 32


@dataclass(frozen=True)
class Sheet:
    """A worksheet as comma-separated text, so that it is tidied by the same rules as any file."""

    text: str
    name: str
    all_names: tuple[str, ...]


def require_upload_size(size: int) -> None:
    limit = settings().max_upload_mb
    if size > limit * MEGABYTE:
        raise InputError(f"The file is {size / MEGABYTE:,.1f} MB, and the limit is {exact(limit)} MB.")


def require_unpacked_size(size: float) -> None:
    limit = settings().max_unpacked_mb
    if size > limit * MEGABYTE:
        raise InputError(f"Unpacked, this file is larger than the limit of {exact(limit)} MB.")


def require_columns(count: int) -> None:
    if count > (limit := settings().max_columns):
        raise InputError(f"The file has {count:,} columns, and the limit is {limit:,}.")


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    name = (
        encoding
        or chardet.detect(content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(content))[
            "encoding"
        ]
    )
    if name is None:
        raise InputError("This is not a table that Fitboard reads. Save it as CSV, .xlsx, .ods or Parquet.")
    try:
        return content.decode(name), name
    except (LookupError, ValueError) as error:
        raise InputError(
            f"The file cannot be read as {quoted(name)} text. Choose another encoding."
        ) from error


def uncompress(content: bytes) -> bytes:
    """The file inside a gzip or zip archive; anything else as it is."""
    try:
        if content.startswith(GZIP):
            return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
        if content.startswith(ZIP) and not is_workbook(content):
            archive = zipfile.ZipFile(io.BytesIO(content))
            return read_member(archive, _only_table(archive))
    except InputError:
        raise
    except ARCHIVE_ERRORS as error:
        raise InputError("The archive is damaged, or it has a password.") from error
    return content


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    require_unpacked_size(member.file_size)
    # The other methods cannot be unpacked a piece at a time, so the limit could not be held.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("The archive uses an unusual compression. Unpack it first.")
    return _read_within_limit(archive.open(member))


def _read_within_limit(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    """Counts first and keeps nothing, because an archive can lie about its size."""
    size = 0
    while piece := stream.read(MEGABYTE):
        size += len(piece)
        require_unpacked_size(size)
    stream.seek(0)
    return stream.read(size)


def _only_table(archive: zipfile.ZipFile) -> str:
    files = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
    tables = [name for name in files if PurePosixPath(name).suffix.lower() in (".csv", ".tsv")] or files
    if len(tables) != 1:
        raise InputError(f"The archive must hold one table, but it holds {names(tables) or 'none'}.")
    return tables[0]


def is_workbook(content: bytes) -> bool:
    if not content.startswith(ZIP):
        return content.startswith(OLD_EXCEL)
    try:
        inside = zipfile.ZipFile(io.BytesIO(content)).namelist()
    except ARCHIVE_ERRORS as error:
        raise InputError("The file is damaged: it is not a whole workbook or archive.") from error
    return "xl/workbook.xml" in inside or "content.xml" in inside


def read_sheet(content: bytes, wanted: str | None) -> Sheet:
    """Without a choice, the sheet with the most cells: covers and notes are small."""
    from python_calamine import CalamineWorkbook

    try:
        if content.startswith(ZIP):
            _require_small_workbook(zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if wanted is not None and wanted not in book.sheet_names:
            raise InputError(f"There is no sheet {quoted(wanted)}. The sheets are {names(book.sheet_names)}.")
        sheets = map(book.get_sheet_by_name, book.sheet_names if wanted is None else [wanted])
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        require_columns(sheet.width)
        rows = sheet.to_python(skip_empty_area=False)
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise InputError("The workbook is damaged, or it has a password.") from error
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow([_number_text(cell) if isinstance(cell, float) else cell for cell in row])
        require_unpacked_size(text.tell())
    return Sheet(text.getvalue(), sheet.name, tuple(book.sheet_names))


def _number_text(value: float) -> str:
    """1.234 is written 1.2340, so that no one takes its point for a thousands mark."""
    text = exact(value) if value % 1 == 0 else repr(value)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _require_small_workbook(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell in a far corner can cost gigabytes."""
    require_unpacked_size(sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        xml = read_member(archive, name)
        if name == "content.xml":
            require_unpacked_size(_open_document_cells(xml) * BYTES_PER_SHEET_CELL)
            continue
        letters, last_row = set(), 0
        for cell in re.finditer(rb"""\br\s*=\s*["']([A-Za-z]{1,9})(\d{1,12})""", xml):
            letters.add(cell[1].upper())
            last_row = max(last_row, int(cell[2]))
        widths = [sum((c - 64) * 26**at for at, c in enumerate(reversed(column))) for column in letters]
        require_unpacked_size(last_row * max(widths, default=0) * BYTES_PER_SHEET_CELL)


def _open_document_cells(xml: bytes) -> int:
    """The rectangle up to the last value. An .ods file writes a run of equal cells or rows only once."""
    row = column = height = width = 0
    for tag in re.finditer(rb"<table:(table-row|(?:covered-)?table-cell|table)(\s[^<>]*)?>", xml):
        attributes = tag[2] or b""
        repeated = re.search(rb"""-repeated=["'](\d{1,12})""", attributes)
        run = int(repeated[1]) if repeated else 1
        if tag[1] == b"table":
            row = 0
        elif tag[1] == b"table-row":
            row, column = row + run, 0
        else:
            column += run
            if b"value" in attributes:
                height, width = max(height, row), max(width, column)
    return height * width


def read_parquet(content: bytes) -> tuple[list[str], list[Any]]:
    """Names and columns. Text stays dictionary-coded, so a repeated long value is not multiplied out."""
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(pa.BufferReader(content))
        require_columns(about.num_columns)
        require_unpacked_size(8 * about.num_rows * about.num_columns)
        require_unpacked_size(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
        schema = about.schema.to_arrow_schema()
        if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
            raise InputError(f"{names(nested)} holds lists or records. Save the table with plain columns.")
        table = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=schema.names).read()
        return table.column_names, [_as_text(column.combine_chunks()) for column in table.columns]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            "The Parquet file is damaged, or it holds a type that is not text, number or date."
        ) from error


def _as_text(column: Any) -> Any:
    if pa.types.is_dictionary(column.type):
        return pa.DictionaryArray.from_arrays(column.indices, column.dictionary.cast(pa.string()))
    return column.cast(pa.string()).fill_null("")
