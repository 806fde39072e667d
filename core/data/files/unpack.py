"""Opens the container, whatever the file is called: an archive, a workbook, Parquet or plain text."""

import bz2
import gzip
import io
import lzma
import math
import re
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import chardet
import numpy as np
import pyarrow as pa

from ...notes import InputError
from ...settings import MEGABYTE, settings
from ...words import exact, names, quoted

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
ARCHIVE_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_PACKED: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": partial(pa.CompressedInputStream, compression="zstd"),
    rb"\x04\x22\x4d\x18": partial(pa.CompressedInputStream, compression="lz4"),
}
# What spreadsheets save as: Unicode, and the code pages of Windows.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp874"]
ENCODINGS += [*(f"cp{page}" for page in range(1250, 1258)), "gb18030", "big5hkscs", "cp932", "cp949"]
EVIDENCE = 200_000  # bytes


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
    evidence = content if is_ascii or b"\0" in content[:EVIDENCE] else _words(content)  # UTF-16 has zeros
    name = encoding or chardet.detect(evidence, include_encodings=ENCODINGS)["encoding"]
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


def _words(content: bytes) -> bytes:
    """The first distinct words that have an accent or a sign. The others fit every encoding alike."""
    first = int((np.frombuffer(content, dtype=np.uint8) > 127).argmax())
    start = content.rfind(b"\n", 0, max(first - EVIDENCE // 2, 0)) + 1
    words = re.findall(rb"[^\t-\r -?]+", content[start : start + EVIDENCE])
    whole = dict.fromkeys(words if start + EVIDENCE >= len(content) else words[:-1])
    return b" ".join(word for word in whole if not word.isascii())


def uncompress(content: bytes) -> bytes:
    """The file inside an archive; anything else as it is."""
    try:
        if opener := next(
            (unpacker for start, unpacker in _PACKED.items() if re.match(start, content)), None
        ):
            return _read_within_limit(lambda: opener(io.BytesIO(content)))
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


def _read_within_limit(opened: Callable[[], Any]) -> bytes:
    """Counts first and keeps nothing, because an archive can lie about its size."""
    size, stream = 0, opened()
    while piece := stream.read(MEGABYTE):
        require_unpacked_size(size := size + len(piece))
    return bytes(opened().read(size))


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
