"""From a file's bytes to a typed table: unpack, decode, find the layout, cut into cells, give kinds."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, repeat

import numpy as np
import pandas as pd

from ..notes import InputError, NoRowsError, Note
from ..spec import Reading
from ..words import names, quoted
from .column import Column
from .files import totals, unpack
from .files.cells import Grid, clean, is_text, texts_of
from .files.codebooks import Codebook, as_labelled
from .files.columns import Form, Typed, type_column
from .files.conventions import Conventions
from .files.grid import grid_of_sheet, grid_of_text
from .files.layout import Layout
from .files.numbers import Mark, decimal_votes
from .files.sample import opening
from .files.separators import as_delimited, choose_separator
from .files.typed import own_type, read_typed, typed_format
from .files.workbook import read_sheet
from .likely import as_meant
from .remarks import remarks
from .table import Line, Source, Table

# Cut at its commas, such a file would pass for a table. Many an exported .xls is really a web page.
_MARKUP = r'(?i)\ufeff?\s*(?:(?:\[\s*)?\{\s*"[^"\n]*"\s*:|<(?:\?xml|!doctype|html|table)\b)'


@dataclass(frozen=True)
class TrainingFormat:
    """How the table that a model was trained on was read."""

    forms: dict[str, Form]
    decimal: Mark | None
    day_first: bool | None
    header_rows: int
    missing_codes: dict[str, tuple[float, ...]] = field(default_factory=dict)


def training_format_of(table: Table) -> TrainingFormat:
    used, as_read = table.reading, table.as_read or table.columns
    forms = {name: _form(column) for name, column in as_read.items()}
    return TrainingFormat(
        forms, used.decimal, used.day_first, used.header_rows or 1, _codes(table.columns.values())
    )


def _codes(columns: Iterable[Column]) -> dict[str, tuple[float, ...]]:
    return {column.name: column.missing_codes for column in columns if column.missing_codes}


def precedent_from_cells(
    grid: Grid, told: Reading, used: Reading, like: TrainingFormat | None
) -> TrainingFormat:
    """How one text file of these cells would be read."""
    conventions = _conventions(grid, told, used, like)
    typed = _typed(grid, conventions, like)
    forms = {t.column.name: _form(t.column) for t in typed} | (like.forms if like else {})
    day_first = _day_first(typed, like.day_first if like else told.day_first)
    codes = like.missing_codes if like else _codes(as_meant(t.column, None) for t in typed)
    return TrainingFormat(
        forms, conventions.decimal, day_first, like.header_rows if like else used.header_rows or 1, codes
    )


def read_source(source: Source, reading: Reading) -> Table:
    return read_with_cells(source, reading, as_typed=False)[0]


def read_with_cells(
    source: Source,
    reading: Reading,
    like: TrainingFormat | None = None,
    as_typed: bool = True,
    constants: Mapping[str, str] | None = None,
    lines_skipped: int = 0,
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
    grid = replace(grid, names=list(reading.names)) if len(reading.names) == len(grid.names) else grid
    grid = replace(grid, lines=grid.lines + lines_skipped)
    grid = grid.with_constants(constants) if constants else grid
    conventions = _conventions(grid, reading, used, like)
    grid, typed = _without_totals(grid, reading, used, conventions, like)
    columns = [
        t.column.but(unit=t.column.unit or unit, about=about)
        for t, unit, about in zip(typed, grid.units, grid.abouts, strict=True)
    ]
    day_first = _day_first(typed, reading.day_first)
    used = replace(used, decimal=conventions.decimal, day_first=day_first)
    conventions = conventions if day_first is None else replace(conventions, day_first=day_first)
    table = _as_meant(
        Table({column.name: column for column in columns}, source.name, digest.result(), used, sheets), like
    )
    said = (note for t in typed for note in (*t.notes, *remarks(table[t.column.name], grid.lines)))
    return replace(
        table, notes=(*grid.notes, *said), conventions=conventions, lines=grid.lines, ends=_ends(grid)
    ), grid


def _without_totals(
    grid: Grid, told: Reading, used: Reading, conventions: Conventions, like: TrainingFormat | None
) -> tuple[Grid, list[Typed]]:
    """The label of a total can change what its column seems to hold, so the rest are typed anew."""

    def without(rows: Sequence[int], *notes: Note) -> Grid:
        kept = grid.only(~np.isin(np.arange(len(grid.lines)), rows)) if len(rows) else grid
        return replace(kept, notes=(*grid.notes, *notes))

    if told.keep_totals or told.skip_footer == 0:
        return grid, _typed(grid, conventions, like)
    if told.skip_footer is None and (used.encoding or all(map(is_text, grid.columns))):
        labelled, said = totals.closing_totals(grid)
        grid = without(range(len(grid.lines) - labelled, len(grid.lines)), *said)
    typed = _typed(grid, conventions, like)
    rows, said = totals.inner_totals([t.column for t in typed], grid)
    if (
        not rows
        and told.skip_footer is None
        and like is None
        and totals.ends_with_sums([t.column for t in typed])
    ):
        rows, said = [len(grid.lines) - 1], (totals.skipped_note(grid.lines[-1:]),)
    grid = without(rows, *said)
    return grid, _typed(grid, conventions, like) if rows else typed


def _as_meant(table: Table, like: TrainingFormat | None) -> Table:
    """`as_read` keeps the numbers themselves, by which rows are hashed."""
    if table.reading.keep_codes:
        return table
    known = {match_name(name): codes for name, codes in like.missing_codes.items()} if like else {}
    meant = [
        as_meant(column, known.get(match_name(column.name), ()) if like else None)
        for column in table.columns.values()
    ]
    return table.with_columns(*meant) if meant != list(table.columns.values()) else table


def bare_table(grid: Grid, reading: Reading, like: TrainingFormat | None) -> Table:
    """The typed columns of a source that declares its types, with nothing remarked on them."""
    conventions = Conventions(reading, reading.decimal or ".", bool(reading.day_first), typed_cells=True)
    columns = {typed.column.name: typed.column for typed in _typed(grid, conventions, like)}
    return _as_meant(Table(columns, conventions=conventions), like)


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
        grid = read_typed(content, form, reading)
        if reading.skip_footer:
            grid = grid.only(grid.lines <= max(len(grid.lines) - reading.skip_footer, 1))
        return grid, replace(reading, encoding=None), ()
    if unpack.is_workbook(content):
        sheet = read_sheet(content, reading)
        grid, layout = grid_of_sheet(sheet, reading, header_rows)
        if len(sheet.all_names) > 1 and reading.sheet is None:
            message = f"Of {names(sheet.all_names)}, the largest visible sheet is read: {quoted(sheet.name)}."
            grid = replace(grid, notes=(Note("sheet", message), *grid.notes))
        grid = replace(grid, notes=(*sheet.notes, *grid.notes))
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
    return (
        Note(
            "encoding",
            f"The encoding is taken to be {encoding}. If {quoted(word)} is misspelt, choose another.",
        ),
    )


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


def _conventions(grid: Grid, told: Reading, used: Reading, like: TrainingFormat | None) -> Conventions:
    written = (column for column in grid.columns[:200] if used.encoding or is_text(column))
    sample = [cell for column in written for cell in texts_of(column[:200])]
    votes = decimal_votes(pd.Series(sample, dtype="str").str.strip())
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    continental = used.separator == ";" and len(grid.columns) > 1
    usual: Mark = (like and like.decimal) or ("," if continental else ".")
    decimal: Mark = told.decimal or (usual if votes["."] == votes[","] else max(votes, key=votes.__getitem__))
    day_first = like.day_first if like else None
    day_first = (continental or decimal == ",") if day_first is None else day_first
    return Conventions(
        told,
        decimal,
        day_first,
        typed_cells=used.encoding is None,
        workbook=used.encoding is None and used.header_rows is not None,
    )


def _typed(grid: Grid, conventions: Conventions, like: TrainingFormat | None) -> list[Typed]:
    known = like.forms if like else {}
    loosely = {match_name(name): form for name, form in known.items()}

    def one(name: str, cells: object, stored_as_text: bool, book: Codebook) -> Typed:
        form = known.get(name) or loosely.get(match_name(name))
        if (typed := own_type(name, cells, conventions)) is None:
            return type_column(name, cells, conventions, form, stored_as_text)
        return Typed(as_labelled(typed.column, book, None if form is None else form == "text"))

    with ThreadPoolExecutor(2) as pool:  # pyarrow releases the GIL
        return list(
            pool.map(
                one, grid.names, grid.columns, grid.stored_as_text, chain(grid.codebooks, repeat(Codebook()))
            )
        )


def _day_first(typed: list[Typed], otherwise: bool | None) -> bool | None:
    return next((t.day_first for t in typed if t.day_first is not None), otherwise)


def _form(column: Column) -> Form:
    return "text" if column.levels is not None else "date" if column.kind == "date" else "number"
