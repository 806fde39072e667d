"""From a file's bytes to a typed table: unpack, decode, find the layout, cut into cells, give kinds."""

import codecs
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pandas as pd

from ...notes import InputError, NoRowsError, Note
from ...spec import Reading
from ...words import names, quoted
from ..column import Column
from ..remarks import remarks
from ..table import Line, Source, Table
from . import totals, unpack
from .cells import Grid, clean, is_text, texts_of
from .columns import Form, Typed, type_column
from .grid import grid_of_sheet, grid_of_text
from .habits import Habits
from .layout import Layout
from .numbers import Mark, decimal_votes
from .sample import opening
from .separators import as_delimited, choose_separator
from .typed import own_type, read_typed, typed_format
from .workbook import read_sheet

# Cut at its commas, such a file would pass for a table. Many an exported .xls is really a web page.
_MARKUP = r'(?i)\ufeff?\s*(?:(?:\[\s*)?\{\s*"[^"\n]*"\s*:|<(?:\?xml|!doctype|html|table)\b)'


@dataclass(frozen=True)
class Precedent:
    """How the table that a model was trained on was read."""

    forms: dict[str, Form]
    decimal: Mark | None
    day_first: bool | None
    header_rows: int


def precedent_of(table: Table) -> Precedent:
    forms = {name: _form(column) for name, column in table.columns.items()}
    return Precedent(forms, table.reading.decimal, table.reading.day_first, table.reading.header_rows or 1)


def precedent_from_cells(grid: Grid, told: Reading, used: Reading, like: Precedent | None) -> Precedent:
    """How one text file of these cells would be read."""
    habits = _habits(grid, told, used, like)
    typed = _typed(grid, habits, like)
    forms = {t.column.name: _form(t.column) for t in typed} | (like.forms if like else {})
    day_first = _day_first(typed, like.day_first if like else told.day_first)
    return Precedent(forms, habits.decimal, day_first, like.header_rows if like else used.header_rows or 1)


def read_source(source: Source, reading: Reading) -> Table:
    return read_with_cells(source, reading, as_typed=False)[0]


def read_with_cells(
    source: Source, reading: Reading, like: Precedent | None = None, as_typed: bool = True
) -> tuple[Table, Grid]:
    """With `like`, these are new rows: columns of the same name are read as they were in
    training, and a row of empty cells keeps its place so that predictions line up with the sheet.

    Without `as_typed` it is quicker, but the grid may have numbers in place of their text.
    """
    unpack.require_upload_size(len(source.content))
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(lambda: source.digest)  # on another core, while the layout is found
        content = unpack.uncompress(source.content)
        grid, used, sheets = cells_of(content, reading, like.header_rows if like else None, as_typed)
    habits = _habits(grid, reading, used, like)
    notes = grid.notes

    if reading.skip_footer is None and (used.encoding or all(map(is_text, grid.columns))):
        labelled, said = totals.closing_totals(grid)
        grid, notes = _without_last(grid, labelled), notes + said
    typed = _typed(grid, habits, like)
    if reading.skip_footer is None and like is None and totals.ends_with_sums([t.column for t in typed]):
        notes += (totals.sums_note(grid),)
        grid = _without_last(grid, 1)
        typed = _typed(grid, habits, like)

    columns = [
        t.column.but(unit=t.column.unit or unit, about=about)
        for t, unit, about in zip(typed, grid.units, grid.abouts, strict=True)
    ]
    notes += tuple(note for t in typed for note in (*t.notes, *remarks(t.column, grid.lines)))
    notes += totals.inner_totals(columns, grid) + totals.unlabelled_subtotals(columns, grid)
    day_first = _day_first(typed, reading.day_first)
    used = replace(used, decimal=habits.decimal, day_first=day_first)
    habits = habits if day_first is None else replace(habits, day_first=day_first)
    by_name = {column.name: column for column in columns}
    table = Table(by_name, source.name, digest.result(), used, sheets, notes)
    return replace(table, habits=habits, lines=grid.lines, ends=_ends(grid)), grid


def bare_table(grid: Grid, reading: Reading, like: Precedent | None) -> Table:
    """The typed columns of a source that declares its types, with nothing remarked on them."""
    habits = Habits(reading, reading.decimal or ".", bool(reading.day_first), typed_cells=True)
    return Table({typed.column.name: typed.column for typed in _typed(grid, habits, like)}, habits=habits)


def _ends(grid: Grid) -> tuple[Line, ...]:
    last = grid.lines[-1]
    below = [(record, "data" if record.end <= last and record.filled else "skipped") for record in grid.ends]
    roles = {record.end: (record, role) for record, role in [*reversed(below), *grid.above]}
    return tuple(
        Line(at, role, " | ".join(record.cells)[:300]) for at, (record, role) in sorted(roles.items())
    )


def match_name(name: str) -> str:
    """What two column names must share to be the same column."""
    return clean(name).casefold()


def cells_of(
    content: bytes, reading: Reading, header_rows: int | None, as_typed: bool
) -> tuple[Grid, Reading, tuple[str, ...]]:
    """Also the reading that was used, and a workbook's sheets."""
    if not content or content.isspace():
        raise NoRowsError("The file is empty.")
    if form := typed_format(content):
        grid = read_typed(content, form, reading.first_rules)
        return (
            _without_last(grid, min(reading.skip_footer or 0, len(grid.lines) - 1)),
            replace(reading, encoding=None),
            (),
        )
    if unpack.is_workbook(content):
        sheet = read_sheet(content, reading)
        grid, layout = grid_of_sheet(sheet, reading, header_rows)
        if len(sheet.all_names) > 1 and reading.sheet is None:
            message = f"Of {names(sheet.all_names)}, the largest visible sheet is read: {quoted(sheet.name)}."
            grid = replace(grid, notes=(Note(message), *grid.notes))
        return (
            grid,
            _with_layout(replace(reading, separator=None, encoding=None, sheet=sheet.name), layout),
            sheet.all_names,
        )
    text, encoding = unpack.as_utf8(content, reading.encoding)
    if re.match(_MARKUP, opening(text)):
        raise InputError("This is JSON, XML or a web page, not a table. Save it as CSV or .xlsx.")
    grid, used = _cells_of_text(text, replace(reading, encoding=encoding), header_rows, as_typed)
    guessed = () if reading.encoding else _code_page_note(text, encoding)
    return replace(grid, notes=(*guessed, *grid.notes)), used, ()


def _code_page_note(utf8: bytes, encoding: str) -> tuple[Note, ...]:
    """A file does not name its code page, and a few accents fit several, so show what was made of them."""
    if encoding.lower().startswith(("utf", "ascii")) or (text := utf8.decode()).isascii():
        return ()
    at = next(re.finditer(r"[^\0-\x7f]", text)).start()
    word = re.findall(r"\w*[^\0-\x7f]\w*", text[max(0, at - 20) : at + 20])[0]
    return (Note(f"The encoding is taken to be {encoding}. If {quoted(word)} is misspelt, choose another."),)


def _cells_of_text(
    text: bytes, reading: Reading, header_rows: int | None, as_typed: bool
) -> tuple[Grid, Reading]:
    text = text.removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator = reading.separator or choose_separator(opening(text))
    text, delimiter = as_delimited(text, separator)
    grid, layout = grid_of_text(text, delimiter, reading, header_rows, as_typed)
    return grid, _with_layout(replace(reading, separator=separator), layout)


def _with_layout(reading: Reading, layout: Layout) -> Reading:
    skipped = min(layout.above[-1].end, 200) if layout.above else 0
    return replace(reading, skip_rows=skipped, header_rows=len(layout.header) + bool(layout.units))


def _habits(grid: Grid, told: Reading, used: Reading, like: Precedent | None) -> Habits:
    written = (column for column in grid.columns[:200] if used.encoding or is_text(column))
    sample = [cell for column in written for cell in texts_of(column[:200])]
    votes = decimal_votes(pd.Series(sample, dtype="str").str.strip())
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    continental = used.separator == ";" and len(grid.columns) > 1
    usual: Mark = (like and like.decimal) or ("," if continental else ".")
    decimal: Mark = told.decimal or (usual if votes["."] == votes[","] else max(votes, key=votes.__getitem__))
    day_first = like.day_first if like else None
    day_first = (continental or decimal == ",") if day_first is None else day_first
    return Habits(
        told,
        decimal,
        day_first,
        typed_cells=used.encoding is None,
        workbook=used.encoding is None and used.header_rows is not None,
    )


def _typed(grid: Grid, habits: Habits, like: Precedent | None) -> list[Typed]:
    known = like.forms if like else {}
    loosely = {match_name(name): form for name, form in known.items()}

    def one(name: str, cells: object, stored_as_text: bool) -> Typed:
        form = known.get(name) or loosely.get(match_name(name))
        return own_type(name, cells, habits) or type_column(name, cells, habits, form, stored_as_text)

    with ThreadPoolExecutor(2) as pool:  # pyarrow releases the GIL
        return list(pool.map(one, grid.names, grid.columns, grid.stored_as_text))


def _day_first(typed: list[Typed], otherwise: bool | None) -> bool | None:
    return next((t.day_first for t in typed if t.day_first is not None), otherwise)


def _form(column: Column) -> Form:
    return "text" if column.levels is not None else "date" if column.kind == "date" else "number"


def _without_last(grid: Grid, rows: int) -> Grid:
    end = len(grid.lines) - rows
    return replace(grid, columns=[column[:end] for column in grid.columns], lines=grid.lines[:end])
