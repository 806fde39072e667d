"""From a file's bytes to a typed table: unpack, decode, find the layout, cut into cells, give kinds."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...notes import InputError, Note
from ...spec import Reading
from ...words import names, quoted
from ..table import Column, Source, Table
from . import totals, unpack
from .cells import Grid, clean, distinct_names
from .columns import Form, Habits, Typed, type_column
from .grid import read_grid
from .layout import find_layout
from .numbers import Mark, decimal_votes
from .separators import as_delimited, choose_separator

# Cut at its commas, such a file would pass for a table. Many an exported .xls is really a web page.
_MARKUP = r'(?i)\ufeff?\s*(?:(?:\[\s*)?\{\s*"[^"\n]*"\s*:|<(?:\?xml|!doctype|html|table)\b)'


@dataclass(frozen=True)
class Precedent:
    """How the table that a model was trained on was read."""

    forms: dict[str, Form]
    decimal: Mark | None
    day_first: bool | None


def precedent_of(table: Table) -> Precedent:
    forms = {name: _form(column) for name, column in table.columns.items()}
    return Precedent(forms, table.reading.decimal, table.reading.day_first)


def read_source(source: Source, reading: Reading, like: Precedent | None = None) -> Table:
    """With `like`, these are new rows: columns of the same name are read as they were in
    training, and a row of empty cells keeps its place so that predictions line up with the sheet.
    """
    unpack.require_upload_size(len(source.content))
    grid, used, sheets = _cells(unpack.uncompress(source.content), reading, keep_blank_rows=like is not None)
    habits = _habits(grid, reading, used, like)
    notes = grid.notes

    if reading.skip_footer is None:
        labelled, said = totals.closing_totals(grid)
        grid, notes = _without_last(grid, labelled), notes + said
    typed = _typed(grid, habits, like)
    if reading.skip_footer is None and like is None and totals.ends_with_sums([t.column for t in typed]):
        notes += (totals.sums_note(grid),)
        grid = _without_last(grid, 1)
        typed = _typed(grid, habits, like)

    columns = [
        replace(t.column, unit=t.column.unit or unit) for t, unit in zip(typed, grid.units, strict=True)
    ]
    notes += tuple(note for t in typed for note in t.notes) + totals.inner_totals(columns, grid)
    notes += totals.unlabelled_subtotals(columns, grid)
    day_first = next((t.day_first for t in typed if t.day_first is not None), None)
    used = replace(used, decimal=habits.decimal, day_first=day_first)
    return Table({column.name: column for column in columns}, source.name, source.digest, used, sheets, notes)


def match_name(name: str) -> str:
    """What two column names must share to be the same column."""
    return clean(name).casefold()


def _cells(content: bytes, reading: Reading, keep_blank_rows: bool) -> tuple[Grid, Reading, tuple[str, ...]]:
    if not content.strip():
        raise InputError("The file is empty.")
    if content.startswith(unpack.PARQUET) and content.endswith(unpack.PARQUET):
        headings, columns = unpack.read_parquet(content)
        if not columns or not len(columns[0]):
            raise InputError("The file has no rows of data.")
        lines = np.arange(1, len(columns[0]) + 1)
        grid = Grid(distinct_names([clean(name) for name in headings]), [""] * len(columns), columns, lines)
        return (
            _without_last(grid, min(reading.skip_footer or 0, len(lines) - 1)),
            replace(reading, encoding=None),
            (),
        )
    if unpack.is_workbook(content):
        sheet = unpack.read_sheet(content, reading.sheet)
        grid, used = _cells_of_text(
            sheet.text, replace(reading, separator=",", encoding=None, sheet=sheet.name), keep_blank_rows
        )
        if len(sheet.all_names) > 1 and reading.sheet is None:
            message = f"Of the sheets {names(sheet.all_names)}, the largest is read: {quoted(sheet.name)}."
            grid = replace(grid, notes=(Note(message), *grid.notes))
        return grid, replace(used, separator=None), sheet.all_names
    text, encoding = unpack.decode(content, reading.encoding)
    if re.match(_MARKUP, text):
        raise InputError("This is JSON, XML or a web page, not a table. Save it as CSV or .xlsx.")
    grid, used = _cells_of_text(text, replace(reading, encoding=encoding), keep_blank_rows)
    guessed = () if reading.encoding else _code_page_note(text, encoding)
    return replace(grid, notes=(*guessed, *grid.notes)), used, ()


def _code_page_note(text: str, encoding: str) -> tuple[Note, ...]:
    """A file does not name its code page, and a few accents fit several, so show what was made of them."""
    if text.isascii() or encoding.lower().startswith("utf"):
        return ()
    at = next(re.finditer(r"[^\0-\x7f]", text)).start()
    word = re.findall(r"\w*[^\0-\x7f]\w*", text[max(0, at - 20) : at + 20])[0]
    return (Note(f"The encoding is taken to be {encoding}. If {quoted(word)} is misspelt, choose another."),)


def _cells_of_text(text: str, reading: Reading, keep_blank_rows: bool) -> tuple[Grid, Reading]:
    text = text.removeprefix("\ufeff").rstrip("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    separator = reading.separator or choose_separator(text)
    text, delimiter = as_delimited(text, separator)
    layout = find_layout(text, delimiter, reading)
    grid = read_grid(text, delimiter, layout, reading.skip_footer, keep_blank_rows)
    skipped = min(layout.above[-1].end, 200) if layout.above else 0
    header_rows = len(layout.header) + bool(layout.units)
    return grid, replace(reading, separator=separator, skip_rows=skipped, header_rows=header_rows)


def _habits(grid: Grid, told: Reading, used: Reading, like: Precedent | None) -> Habits:
    sample = [cell or "" for column in grid.columns[:200] for cell in column[:200].to_pylist()]
    votes = decimal_votes(pd.Series(sample, dtype="str").str.strip())
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    continental = used.separator == ";" and len(grid.columns) > 1
    usual: Mark = (like and like.decimal) or ("," if continental else ".")
    decimal: Mark = told.decimal or (usual if votes["."] == votes[","] else max(votes, key=votes.__getitem__))
    day_first = like.day_first if like else None
    day_first = (continental or decimal == ",") if day_first is None else day_first
    return Habits(told, decimal, day_first, typed_cells=used.encoding is None)


def _typed(grid: Grid, habits: Habits, like: Precedent | None) -> list[Typed]:
    known = like.forms if like else {}
    loosely = {match_name(name): form for name, form in known.items()}

    def one(name: str, cells: object) -> Typed:
        return type_column(name, cells, grid.lines, habits, known.get(name) or loosely.get(match_name(name)))

    with ThreadPoolExecutor(2) as pool:  # pyarrow releases the GIL
        return list(pool.map(one, grid.names, grid.columns))


def _form(column: Column) -> Form:
    return "text" if column.levels is not None else "date" if column.kind == "date" else "number"


def _without_last(grid: Grid, rows: int) -> Grid:
    end = len(grid.lines) - rows
    return replace(grid, columns=[column[:end] for column in grid.columns], lines=grid.lines[:end])
