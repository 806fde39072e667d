"""Tables that a spreadsheet opens without running anything, in the form that the user's own file had."""

import io
import re
from codecs import BOM_UTF8
from contextlib import suppress
from datetime import datetime
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.files.cells import Written
from ..notes import InputError

# A sign before a number, an amount or a telephone number runs nothing.
_HARMLESS = (
    r"(?:\+[\d\s()./-]*|[-+](?!\s*[^\W\d_])[\d\s.,'’%$£€¥₹]*(?:[eE][-+]?\d+)?(?:[^\W\d_]|/(?=[^\W\d])){0,15}[²³]?|-+)"
    r"\s*(?:$|[;,])"
)
FORMULA = re.compile(rf"(?:^|(?<=[;,]))(?=\s*[=@＝＋－＠]|\s*(?!{_HARMLESS})[-+])|^(?=[\t\r\n])")
_SUSPECT = r"(^|[;,])[^\pL\pN]*[-+=@＝＋－＠]|^[\t\r\n]"  # a quick test that every such cell meets
MOST_SHEET_ROWS = 1_048_576
PLAIN = Written()


def to_csv(frame: pd.DataFrame, written: Written = PLAIN, header: bool = True) -> bytes:
    """Write CSV. Non-ASCII text gets a byte-order mark, which Excel needs to read it as UTF-8."""
    columns = [_as_text(frame.iloc[:, at], written.decimal) for at in range(frame.shape[1])]
    for at, typed in enumerate(() if written.typed is None else written.typed):
        # The reader pads a workbook's 1.234, so that it cannot pass for 1234.
        columns[at] = pc.if_else(
            typed, pc.replace_substring_regex(columns[at], r"(\.\d{3})0(%?)$", r"\1\2"), columns[at]
        )
    top = [_inert(pa.array(cells, pa.string())) for cells in zip(*_header(frame, written), strict=True)]
    text = _lines(top, written.separator) * header + _lines(columns, written.separator)
    return text if text.isascii() else BOM_UTF8 + text


def _as_text(column: pd.Series, decimal: str) -> Any:
    if pd.api.types.is_float_dtype(column):
        texts = pa.array(column, pa.float64(), from_pandas=True).cast(pa.string())
        texts = texts if decimal == "." else pc.replace_substring(texts, ".", decimal)
    else:
        texts = pa.array(column.astype("str"), from_pandas=True).cast(pa.string())
    texts = (
        pa.chunked_array(texts if isinstance(texts, pa.ChunkedArray) else [texts])
        .combine_chunks()
        .fill_null("")
    )
    return texts if pd.api.types.is_numeric_dtype(column) else _inert(texts)


def _has_any(texts: Any, signs: str) -> bool:
    """Look at all the cells' bytes at once, which spares most columns any further work."""
    content = texts.buffers()[2]
    content = b"" if content is None else content.to_pybytes()
    return any(sign.encode() in content for sign in signs)


def _lines(columns: list[Any], separator: str) -> bytes:
    quoted = [_quoted(texts, separator + '"\r\n') for texts in columns]
    quoted[-1] = pc.binary_join_element_wise(quoted[-1], "\n", "")
    lines = pc.binary_join_element_wise(
        *(q.cast(pa.large_string()) for q in quoted), pa.scalar(separator, pa.large_string())
    )
    return bytes(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]) if len(lines) else b""


def _quoted(texts: Any, signs: str) -> Any:
    if not _has_any(texts, signs):
        return texts
    wrapped = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f"[{signs}]"), wrapped, texts)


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


def _inert(texts: Any) -> Any:
    """An apostrophe makes a spreadsheet take a cell for text.

    A spreadsheet that expects another separator than the file's starts a cell after each of its own.
    """
    if not _has_any(texts, "=@+-＝＋－＠\t\r\n"):
        return texts
    with suppress(pa.ArrowInvalid):
        if not _has_any(texts, "iInN"):  # as in -inf
            pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.float64())
            return texts
    suspect = pc.match_substring_regex(texts, _SUSPECT)
    safe = [FORMULA.sub("'", cell) for cell in texts.filter(suspect).to_pylist()]
    return pc.replace_with_mask(texts, suspect, pa.array(safe, pa.string()))
