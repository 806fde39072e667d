"""Opens the container, whatever the file is called: an archive, a workbook, Parquet or plain text."""

import gzip
import io
import math
import re
import zipfile
import zlib
from pathlib import PurePosixPath

import chardet

from ...notes import InputError
from ...settings import MEGABYTE, settings
from ...words import exact, names, quoted

GZIP, ZIP, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
ARCHIVE_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


def require_upload_size(size: int) -> None:
    limit = settings().max_upload_mb
    if size > limit * MEGABYTE:
        raise InputError(
            f"The file is {math.ceil(10 * size / MEGABYTE) / 10:,.1f} MB, and the limit is {exact(limit)} MB."
        )


def require_unpacked_size(size: float) -> None:
    limit = settings().max_unpacked_mb
    if size > limit * MEGABYTE:
        raise InputError(f"Unpacked, this file is larger than the limit of {exact(limit)} MB.")


def require_columns(count: int) -> None:
    if count > (limit := settings().max_columns):
        raise InputError(f"The file has {count:,} columns, and the limit is {limit:,}.")


def as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as the parser wants it, and the encoding that it had. ASCII needs no copy."""
    is_ascii = content.isascii()
    most = 200_000 if is_ascii else len(content)  # the first accent may come late
    name = (
        encoding
        or chardet.detect(content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=most)["encoding"]
    )
    if name is None:
        raise InputError(
            "This is not a table that Fitboard reads. Save it as CSV, .xlsx, .ods, Parquet or .dta."
        )
    try:
        return content if is_ascii and name == "ascii" else content.decode(name).encode(
            errors="replace"
        ), name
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
    return archive.open(member).read(member.file_size)  # no more than it declared


def _read_within_limit(stream: gzip.GzipFile) -> bytes:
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
