"""Names the columns, and says what was made of the lines above the data."""

from ...notes import Note
from ...words import names, quoted
from .cells import ROW_NAMES, at_lines, clean
from .layout import Layout
from .sample import Record


def column_headings(layout: Layout) -> list[str]:
    """The lines of the header, joined. A heading above the last line also covers the blanks to its right."""
    width, headings = layout.width, [""] * layout.width
    for record in layout.header:
        cells = list(record.padded(width))
        if _lacks_a_name(record, layout) and _first_cells_differ(layout):
            cells = [ROW_NAMES, *record.cells]  # R writes no heading over its row names
        if record is not layout.header[-1]:
            below = layout.header[-1].padded(width)
            for at in range(1, width):
                cells[at] = cells[at] or (cells[at - 1] if below[at] else "")
        headings = [clean(f"{upper} {cell}") for upper, cell in zip(headings, cells, strict=True)]
    return headings


def column_units(layout: Layout) -> list[str]:
    cells = layout.units.padded(layout.width) if layout.units else [""] * layout.width
    return [cell.strip("()[] ").removeprefix("-") for cell in cells]


def _lacks_a_name(record: Record, layout: Layout) -> bool:
    width = layout.width
    return len(record.cells) == width - 1 and any(row.padded(width)[-1] for row in layout.body)


def _first_cells_differ(layout: Layout) -> bool:
    """Row names never repeat."""
    first = [row.cells[0] for row in layout.body if row.filled and len(row.cells) == layout.width]
    return len(set(first)) == len(first)


def header_notes(layout: Layout) -> list[Note]:
    notes = []
    titles = [record for record in layout.above if record.filled and not record.cells[0].startswith("sep=")]
    if titles:
        first = quoted(" ".join(filter(None, titles[0].cells)))
        notes.append(
            Note(f"Skipped above the table: {at_lines([record.end for record in titles])} ({first}).")
        )
    if not layout.header:
        notes.append(Note("The first line is read as data, not as a header, so the columns are numbered."))
    if len(layout.header) > 1:
        notes.append(
            Note(f"The column names are joined from {at_lines([record.end for record in layout.header])}.")
        )
    if layout.header and _lacks_a_name(layout.header[-1], layout):
        row_names = _first_cells_differ(layout)
        outcome = "the first column is read as row names" if row_names else "the last column has no name"
        message = f"The header has one name fewer than the rows have cells, so {outcome}."
        starts = [row.cells[0] for row in layout.body if row.filled]
        # Numbers that do not count the rows may be values, cut in two by an unquoted decimal comma.
        doubtful = not row_names or (all(map(str.isdigit, starts)) and starts[:2] != ["1", "2"])
        notes.append(
            Note(message + " Check that no value has an unquoted separator." * doubtful, warning=doubtful)
        )
    if layout.units:
        units = names(filter(None, layout.units.cells), 4)
        notes.append(Note(f"Line {layout.units.end} is read as units ({units}), not as data."))
    return notes
