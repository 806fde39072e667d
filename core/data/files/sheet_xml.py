"""What calamine does not tell about a workbook: how large it will be, and which cells are percentages."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.compute as pc

from ...settings import MEGABYTE, settings
from .unpack import ZIP, read_member, require_unpacked_size

Place = tuple[int, int]  # row and column, from 0
# A cell costs about this much once it is loaded, and an empty cell costs the same.
BYTES_PER_CELL = 32
MOST_STRAYS, FAR = 5, 10_000  # rows
_REFERENCE = rb"""\br\s*=\s*["']"""
_BUILT_IN_PERCENTS = ("9", "10")


def without_far_rows(content: bytes) -> tuple[bytes, list[int]]:
    """Cuts off a few rows far below the rest, as a slip of Ctrl+Down leaves them. Also their numbers."""
    archive, cut, strays = zipfile.ZipFile(io.BytesIO(content)), {}, []
    require_unpacked_size(sum(member.file_size for member in archive.infolist()))
    for name in (member for member in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+", member)):
        if re.search(rb'<dimension ref="[^"]*\d{5}"', archive.open(name).read(2000)):
            xml = read_member(archive, name)
            end = xml.rfind(b"</sheetData>")
            rows = list(re.finditer(rb'<row r="(\d+)"', xml[:end][-100_000:]))[-MOST_STRAYS - 1 :]
            far = [later for row, later in pairwise(rows) if int(later[1]) - int(row[1]) > FAR]
            if far:
                cut[name] = xml[: xml.rfind(far[0][0])] + xml[end:]
                strays += [int(row[1]) for row in rows[rows.index(far[0]) :]]
    if not cut:
        return content, []
    with zipfile.ZipFile(shorter := io.BytesIO(), "w") as out:
        for name in archive.namelist():
            out.writestr(name, cut.get(name) or read_member(archive, name))
    return shorter.getvalue(), strays


def require_small_workbook(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell in a far corner can cost gigabytes."""
    require_unpacked_size(sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        xml = read_member(archive, name)
        if name == "content.xml":
            ends = [(rows.stop, columns.stop) for _, rows, columns, _ in _open_document_values(xml)]
            height, width = map(max, zip((0, 0), *ends, strict=True))
        elif _stays_in_its_small_box(xml):
            continue
        else:
            letters = set(re.findall(_REFERENCE + rb"([A-Za-z]{1,9})\d", xml))
            rows = (int(cell[1]) for cell in re.finditer(_REFERENCE + rb"[A-Za-z]{1,9}(\d{1,12})", xml))
            height = max(rows, default=0)
            width = max((_column_number(letter.upper()) for letter in letters), default=0)
        require_unpacked_size(height * width * BYTES_PER_CELL)


def _stays_in_its_small_box(xml: bytes) -> bool:
    """The quick proof: one search for a cell beyond the size that the sheet declares, rounded up."""
    box = re.search(rb'<dimension ref="[A-Z\d]+:([A-Z]{1,3})([1-9]\d{0,6})"', xml[:2000])
    letters, digits = (box[1].decode(), box[2].decode()) if box else ("A", "1")
    more_letters, more_digits = len(letters) - 1, len(digits) - 1
    width = _column_number((letters[0] + "Z" * more_letters).encode())
    height = (int(digits[0]) + 1) * 10**more_digits
    beyond = (
        rf"[A-Za-z]{{{more_letters + 2}}}|[^A-{letters[0]}\W\d][A-Za-z]{{{more_letters}}}\d"
        rf"|[A-Za-z]+(?:\d{{{more_digits + 2}}}|[^\D0-{digits[0]}]\d{{{more_digits}}})"
    )
    is_small = height * width * BYTES_PER_CELL <= settings().max_unpacked_mb * MEGABYTE
    whole = pa.array([xml], pa.large_binary())
    return is_small and not pc.match_substring_regex(whole, f"{_REFERENCE.decode()}(?:{beyond})")[0].as_py()


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * int(26**at) for at, letter in enumerate(reversed(letters)))


def _open_document_values(xml: bytes) -> Iterator[tuple[int, range, range, bytes]]:
    """Each value's sheet, rows, columns and attributes. A run of equal cells or rows is written once."""
    sheet, rows, columns = -1, range(0), range(0)
    for tag in re.finditer(rb"<table:(table-row|(?:covered-)?table-cell|table)(\s[^<>]*)?>", xml):
        attributes = tag[2] or b""
        repeated = re.search(rb"""-repeated=["'](\d{1,12})""", attributes)
        run = int(repeated[1]) if repeated else 1
        if tag[1] == b"table":
            sheet, rows = sheet + 1, range(0)
        elif tag[1] == b"table-row":
            rows, columns = range(rows.stop, rows.stop + run), range(0)
        else:
            columns = range(columns.stop, columns.stop + run)
            if b"value" in attributes:
                yield sheet, rows, columns, attributes


def percent_cells(content: bytes, sheet: int, name: str) -> list[Place]:
    if not content.startswith(ZIP):
        return _xls_percents(content, name)  # xlrd does not count the sheets that are charts
    archive = zipfile.ZipFile(io.BytesIO(content))
    if "content.xml" not in archive.namelist():
        return _xlsx_percents(archive, sheet)
    values = _open_document_values(read_member(archive, "content.xml"))
    runs = ((rows, columns) for at, rows, columns, tag in values if at == sheet and b'"percentage"' in tag)
    return [(row, column) for rows, columns in runs for row in rows for column in columns]


def _multiplies(number_format: str) -> bool:
    """A quoted or escaped % is only shown."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def _xlsx_percents(archive: zipfile.ZipFile, sheet: int) -> list[Place]:
    def found(name: str, path: str) -> list[dict[str, str]]:
        root = ElementTree.fromstring(
            read_member(archive, name) if name in archive.namelist() else b"<none/>"
        )
        return [element.attrib for element in root.iterfind(path)]

    custom = [
        element["numFmtId"]
        for element in found("xl/styles.xml", "{*}numFmts/*")
        if _multiplies(element["formatCode"])
    ]
    formats = [style.get("numFmtId") for style in found("xl/styles.xml", "{*}cellXfs/*")]
    if not (
        styles := [str(at) for at, style in enumerate(formats) if style in (*_BUILT_IN_PERCENTS, *custom)]
    ):
        return []
    link = next(
        value for key, value in found("xl/workbook.xml", "{*}sheets/*")[sheet].items() if key.endswith("}id")
    )
    target = next(
        element["Target"] for element in found("xl/_rels/workbook.xml.rels", "*") if element["Id"] == link
    )
    xml = read_member(archive, posixpath.join("xl", target).lstrip("/"))
    cells = re.findall(rf'c r="([A-Z]+)(\d+)"[^<>]*? s="(?:{"|".join(styles)})"'.encode(), xml)
    columns = {letters: _column_number(letters) - 1 for letters in {letters for letters, _ in cells}}
    return [(int(row) - 1, columns[letters]) for letters, row in cells]


def _xls_percents(content: bytes, sheet: str) -> list[Place]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    formats = {key for key, style in book.format_map.items() if _multiplies(style.format_str or "")}
    if not (styles := {at for at, style in enumerate(book.xf_list) if style.format_key in formats}):
        return []
    cells = book.sheet_by_name(sheet)
    places = ((row, column) for row in range(cells.nrows) for column in range(cells.ncols))
    return [place for place in places if cells.cell_xf_index(*place) in styles]
