"""Names the columns, and says what was made of the lines above the data."""

from ...notes import Note
from ...words import names, quoted
from .cells import ROW_NAMES, at_lines, clean
from .layout import Layout, are_short_names
from .sample import Record

_SURVEY_FILLERS = ("Response", "Open-Ended Response")


def header_lines(layout: Layout) -> list[list[str]]:
    """With the line of units, and a cell for each column."""
    return [
        ["", *record.cells]
        if _lacks_a_name(record, layout) and _first_cells_differ(layout)
        else list(record.padded(layout.width))
        for record in (*layout.header, *filter(None, [layout.units]))
        if record.filled
    ]


def column_headings(layout: Layout) -> tuple[list[str], list[str]]:
    """Each column's name, and its description."""
    lines = header_lines(layout)[: -1 if layout.units else None]
    if lines and _lacks_a_name(layout.header[-1], layout) and _first_cells_differ(layout):
        lines[-1][0] = ROW_NAMES
    if are_short_names(layout.header, layout.width):
        return _joined(lines[:1], layout.width), _joined(lines[1:2], layout.width)
    lines[1:] = [["" if cell in _SURVEY_FILLERS else cell for cell in cells] for cells in lines[1:]]
    lower = _joined(lines[1:], layout.width)
    needs_more = lines and any(
        name and not top and lower.count(name) > 1 for top, name in zip(lines[0], lower, strict=True)
    )
    if needs_more or any(map(_is_filler, layout.header[1:])):
        return spanning_names(lines, layout.width), [""] * layout.width
    return _joined(lines, layout.width), [""] * layout.width


def spanning_names(lines: list[list[str]], width: int) -> list[str]:
    """Join the lines, where a heading over a group also covers the blanks to its right."""
    for cells in lines[:-1]:
        for at in range(1, width):
            cells[at] = cells[at] or (cells[at - 1] if lines[-1][at] else "")
    return _joined(lines, width)


def _joined(lines: list[list[str]], width: int) -> list[str]:
    return [clean(" ".join(cells[at] for cells in lines)) for at in range(width)]


def _is_filler(record: Record) -> bool:
    return any(cell in _SURVEY_FILLERS for cell in record.cells)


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
        title = quoted(" ".join(filter(None, titles[0].cells)))
        notes.append(
            Note(
                "skipped above",
                f"Skipped above the table: {at_lines([record.end for record in titles])} ({title}).",
            )
        )
    if not layout.header:
        notes.append(
            Note("no header", "The first line is read as data, not as a header, so the columns are numbered.")
        )
    if are_short_names(layout.header, layout.width):
        first, second = (record.end for record in layout.header[:2])
        notes.append(
            Note(
                "short names",
                f"The column names are those of line {first}, and line {second} describes them.",
            )
        )
    elif len(layout.header) > 1:
        notes.append(
            Note(
                "joined header",
                f"The column names are joined from {at_lines([record.end for record in layout.header])}.",
            )
        )
    if layout.header and _lacks_a_name(layout.header[-1], layout):
        row_names = _first_cells_differ(layout)
        outcome = "the first column is read as row names" if row_names else "the last column has no name"
        message = f"The header has one name fewer than the rows have cells, so {outcome}."
        starts = [row.cells[0] for row in layout.body if row.filled]
        # Numbers that do not count the rows may be values, cut in two by an unquoted decimal comma.
        doubtful = not row_names or (all(map(str.isdigit, starts)) and starts[:2] != ["1", "2"])
        notes.append(
            Note(
                "row names",
                message + " Check that no value has an unquoted separator." * doubtful,
                warning=doubtful,
            )
        )
    if layout.units:
        units = names(filter(None, layout.units.cells), 4)
        notes.append(Note("units", f"Line {layout.units.end} is read as units ({units}), not as data."))
    return notes
