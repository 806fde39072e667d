"""One sheet of a workbook. Its layout is found as a text file's is, but its cells keep their types."""

import io
import re
import zipfile
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Bools
from ...notes import InputError, Note
from ...spec import Reading
from ...words import names, quoted
from .cells import at_lines
from .sample import SAMPLE_RECORDS, Record
from .sheet_xml import Place, percent_cells, require_small_workbook, without_far_rows
from .unpack import ZIP, require_columns, require_unpacked_size


@dataclass(frozen=True, eq=False)
class Sheet:
    """`cells` has each cell as text that reads back as the same value. `typed` says which were not text."""

    name: str
    all_names: tuple[str, ...]
    cells: Any
    typed: Bools
    merged: list[tuple[Place, Place]]
    percent_columns: frozenset[int]
    notes: tuple[Note, ...]

    def records(self, start: int = 0) -> list[Record]:
        rows = zip(*self.cells.slice(start, SAMPLE_RECORDS).to_pydict().values(), strict=True)
        return [Record(tuple(map(str.strip, row)), start + at + 1, False) for at, row in enumerate(rows)]

    def filled_down(self, first_row: int) -> Any:
        """The rows of data. A cell that is merged over several of them belongs to each."""
        sources: dict[int, Any] = {}
        for (top, left), (bottom, _) in self.merged:
            if top >= first_row and left < self.cells.num_columns:
                if left not in sources:
                    sources[left] = np.arange(len(self.cells))
                sources[left][top : bottom + 1] = top
        columns = [
            column.take(sources[at]) if at in sources else column
            for at, column in enumerate(self.cells.columns)
        ]
        return pa.table(columns, self.cells.column_names).slice(first_row)


def read_sheet(content: bytes, reading: Reading) -> Sheet:
    try:
        content, strays = without_far_rows(content) if content.startswith(ZIP) else (content, [])
        sheet, all_names = _open(content, reading.sheet)
        rows = sheet.to_python(skip_empty_area=False)
        percents = percent_cells(content, all_names.index(sheet.name), sheet.name)
        merged = sheet.merged_cell_ranges or []
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise InputError("The workbook is damaged, or it has a password.") from error
    if not rows:
        raise InputError("There are no rows to read: the sheet is empty.")
    percents = [
        (r, c) for r, c in percents if r < len(rows) and c < len(rows[r]) and type(rows[r][c]) in (int, float)
    ]
    for row, column in () if reading.ignore_formats else percents:
        rows[row][column] = _Percent(rows[row][column])
    columns, typed, size = [], [], 0
    for cells in np.array(rows, dtype=object).T:
        types = np.fromiter(map(type, cells), object, len(cells))
        is_text = types == np.array(str)
        require_unpacked_size(size := size + sum(map(len, cells[is_text])))
        columns.append(_as_text(cells, is_text, types == np.array(float)))
        typed.append(~is_text)
    table = pa.table(columns, [str(at) for at in range(len(columns))])
    notes = (Note("stray cells", f"Skipped, as far below the table: {at_lines(strays)}."),) * bool(strays)
    return Sheet(
        sheet.name, all_names, table, np.array(typed), merged, frozenset(at for _, at in percents), notes
    )


def _open(content: bytes, wanted: str | None) -> tuple[Any, tuple[str, ...]]:
    """Without a choice, the visible sheet with the most cells: covers and notes are small."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if content.startswith(ZIP):
        require_small_workbook(zipfile.ZipFile(io.BytesIO(content)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if wanted is not None and wanted not in book.sheet_names:
        raise InputError(f"There is no sheet {quoted(wanted)}. The sheets are {names(book.sheet_names)}.")
    tables = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [candidate.name for candidate in tables if candidate.visible == SheetVisibleEnum.Visible]
    sheets = map(
        book.get_sheet_by_name,
        (visible or [candidate.name for candidate in tables]) if wanted is None else [wanted],
    )
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    require_columns(sheet.width)
    return sheet, tuple(book.sheet_names)


class _Percent(float):
    def __str__(self) -> str:
        return re.sub(r"\.\d{3}$", r"\g<0>0", f"{100 * self:.15g}") + "%"


def _as_text(cells: Any, is_text: Bools, is_number: Bools) -> Any:
    others = np.where(is_number, "", cells)
    rare = ~is_text & ~is_number
    others[rare] = [_clock(cell) if isinstance(cell, timedelta) else str(cell) for cell in cells[rare]]
    texts = pa.array(others, pa.string())
    return pc.replace_with_mask(texts, pa.array(is_number), _numbers_as_text(cells[is_number].astype(float)))


def _numbers_as_text(values: Any) -> Any:
    """1.234 is written 1.2340, so that no one takes its point for a thousands mark."""
    whole = (values % 1 == 0) & (np.abs(values) < 9e18)
    texts = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
    fractions = pa.array(values[~whole]).cast(pa.string())
    three_places = pc.equal(pc.subtract(pc.binary_length(fractions), pc.find_substring(fractions, ".")), 4)
    padded = pc.and_(
        pc.and_(three_places, pc.match_substring(fractions, ".")),
        pc.invert(pc.match_substring(fractions, "e")),
    )
    fractions = pc.binary_join_element_wise(fractions, pc.if_else(padded, "0", ""), "")
    return pc.replace_with_mask(texts, pa.array(~whole), fractions)


def _clock(duration: timedelta) -> str:
    minutes, seconds = divmod(round(duration.total_seconds(), 3), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
