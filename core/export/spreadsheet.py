"""Tables that a spreadsheet opens without running anything, in the form that the user's own file had."""

import io
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import pandas as pd

from ..data.files.cells import Written
from ..notes import InputError

# A sign before a number, an amount or a telephone number runs nothing.
_HARMLESS = (
    r"(?:\+[\d\s()./-]*|[-+](?!\s*[^\W\d_])[\d\s.,'’%$£€¥₹]*(?:[eE][-+]?\d+)?(?:[^\W\d_]|/(?=[^\W\d])){0,15}[²³]?|-+)"
    r"\s*(?:$|[;,])"
)
FORMULA = re.compile(rf"(?:^|(?<=[;,]))(?=\s*[=@＝＋－＠]|\s*(?!{_HARMLESS})[-+])|^(?=[\t\r\n])")
MOST_SHEET_ROWS = 1_048_576
PLAIN = Written()


def to_csv(frame: pd.DataFrame, written: Written = PLAIN, header: bool = True) -> bytes:
    """Write CSV. Non-ASCII text gets a byte-order mark, which Excel needs to read it as UTF-8."""
    safe = frame.copy()
    for at, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype) and not pd.api.types.is_datetime64_any_dtype(dtype):
            safe.isetitem(at, safe.iloc[:, at].map(_inert, na_action="ignore"))
    for at, typed in enumerate(() if written.typed is None else written.typed):
        cells = safe.iloc[:, at]  # the reader pads a workbook's 1.234, so that it cannot pass for 1234
        safe.isetitem(at, cells.mask(typed, cells.str.replace(r"(\.\d{3})0(%?)$", r"\1\2", regex=True)))

    def shortest(value: float) -> str:
        return repr(float(value)).removesuffix(".0").replace(".", written.decimal)

    options = {"index": False, "header": False, "sep": written.separator, "lineterminator": "\n"}
    top = pd.DataFrame(_header(frame, written)).map(_inert).to_csv(**options) if header else ""
    text: str = top + safe.to_csv(float_format=shortest, **options)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def to_xlsx(frame: pd.DataFrame, written: Written) -> bytes:
    """What was text stays text, so a long ID keeps its digits and nothing becomes a formula."""
    from xlsxwriter import Workbook

    header = _header(frame, written)
    if len(header) + len(frame) > MOST_SHEET_ROWS:
        raise InputError(f"A workbook holds {MOST_SHEET_ROWS:,} rows, and this has more. Write it as CSV.")
    with Workbook(content := io.BytesIO(), {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        styles = {form: book.add_format({"num_format": form}) for form in ("General", "0.0#%", "yyyy-mm-dd")}
        for row, cells in enumerate(header):
            for at, name in enumerate(cells):
                sheet.write_string(row, at, name)
        for at in range(frame.shape[1]):
            typed = written.typed[at] if written.typed is not None and at < len(written.typed) else None
            for row, cell in enumerate(frame.iloc[:, at].tolist()):
                value, style = _as_it_was(cell) if typed is not None and typed[row] else (cell, "General")
                if isinstance(value, str):
                    if value:
                        sheet.write_string(len(header) + row, at, value)
                elif not pd.isna(value) and value not in (float("inf"), float("-inf")):
                    is_day = hasattr(value, "year")
                    sheet.write(len(header) + row, at, value, styles["yyyy-mm-dd" if is_day else style])
        sheet.freeze_panes(len(header), 0)
    return content.getvalue()


def _as_it_was(text: str) -> tuple[Any, str]:
    """A workbook's cell that was no text, from the text that the reader made of it."""
    with suppress(ValueError):
        return (float(text[:-1]) / 100, "0.0#%") if text.endswith("%") else (float(text), "General")
    with suppress(ValueError):
        return datetime.fromisoformat(text), "General"
    return {"True": True, "False": False}.get(text, text), "General"


def _header(frame: pd.DataFrame, written: Written) -> list[list[str]]:
    """The file's own lines, with our names on the first. A name of theirs that is also ours gets a number."""
    names = list(map(str, frame.columns))
    if not written.header:
        return [names]
    first, *others = written.header
    ours = names[len(first) :]
    theirs = [name if typed in ours else typed for typed, name in zip(first, names, strict=False)]
    return [[*theirs, *ours], *([*cells, *[""] * len(ours)] for cells in others)]


def _inert(cell: object) -> object:
    """An apostrophe makes a spreadsheet take a cell for text.

    A spreadsheet that expects another separator than the file's starts a cell after each of its own.
    """
    return FORMULA.sub("'", cell) if isinstance(cell, str) else cell
