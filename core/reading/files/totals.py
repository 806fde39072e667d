"""Finds rows that sum up other rows. Left in, one of them would dominate a fit."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ...notes import Note
from ...words import names, quoted
from ..column import Column
from .cells import Grid, at_lines
from .numbers import is_missing_mark, looks_numeric

_LABEL = (
    r"(?i)^\W*(?:(?:grand |sub-? ?)?total[es]?|sum|summe|gesamt\w*|insgesamt|totaal|somme|suma"
    r"|итого|合计|合計|总计|average|avg|mean|median)(?: (?:général|general|result|all))?\W*$"
)
# These are also names and codes, so they count only in a block with one of the labels above.
_STATISTIC = r"(?i)^\W*(?:min(?:imum)?|max(?:imum)?|count|n|s\.?d|st(?:d|andard)?\W*(?:dev\w*)?)\W*$"
_SUBTOTAL = (
    r"(?i)^(?:grand |sub-? ?)?totals?\b|\b(?:sub)?total$|^sum(?:me|a)?$|^(?:ins)?gesamt|^итого|^[合总][计計]"
)
LAST_ROWS = 8


def closing_totals(grid: Grid) -> tuple[int, tuple[Note, ...]]:
    """How many of the last rows are labelled as totals and say nothing else in words."""
    rows = len(grid.lines)
    block: list[str] = []
    while len(block) < min(LAST_ROWS, rows - 2) and (label := _summary_label(grid, rows - 1 - len(block))):
        block.append(label)
    if len(block) > 1 and re.match(r"(?i)max$|n$", block[-1]):
        block.pop()  # a summary does not open with these, so this is the last row of data
    found = len(block) if any(re.match(_LABEL, label) for label in block) else 0
    return found, (_skipped(grid.lines[rows - found :], f" ({names(block[::-1])})"),) if found else ()


def _summary_label(grid: Grid, row: int) -> str | None:
    cells = pd.Series(
        [(column[row].cast("string").as_py() or "").strip() for column in grid.columns], dtype="str"
    )
    words = [at for at in np.flatnonzero(~looks_numeric(cells)) if not is_missing_mark(cells[at])]
    if not words or not all(re.match(_LABEL, cells[at]) or re.match(_STATISTIC, cells[at]) for at in words):
        return None
    # "Average" is also a rating, so a label counts only if no other row has it.
    earlier = grid.columns[words[0]][:row].cast("string")
    label: str = cells[words[0]]
    return None if pc.any(pc.equal(pc.utf8_trim_whitespace(earlier), label)).as_py() else label


def ends_with_sums(columns: list[Column]) -> bool:
    """An unlabelled last row in which two or more numbers, and most of them, are their column's sum."""
    numeric = [c for c in columns if c.kind == "numeric" and not np.isnan(c.values[-1]) and c.values[-1]]
    if not numeric or len(numeric[0].values) < (6 if len(numeric) == 1 else 5):
        return False
    # A sum stands out from the first values in some column, though not where signs cancel.
    if not any(abs(c.values[-1]) > np.abs(np.nan_to_num(c.values[:-1][:2000])).max() for c in numeric):
        return False
    sums = sum(
        bool(
            np.isclose((np.nansum if c.has_gaps else np.sum)(c.values[:-1]), c.values[-1], rtol=1e-4, atol=0)
        )
        for c in numeric
    )
    return bool(sums >= min(2, len(numeric)) and 2 * sums > len(numeric))


def sums_note(grid: Grid) -> Note:
    return _skipped(grid.lines[-1:])


def _skipped(lines: Any, labels: str = "") -> Note:
    message = (
        f"Skipped as totals of the other rows: {at_lines(lines)}{labels}. To keep them, "
        "set the rows skipped at the end to 0."
    )
    return Note(message, warning=True)


def inner_totals(columns: list[Column], grid: Grid) -> tuple[Note, ...]:
    """Subtotals may be anywhere, and "Total" may be a real name, so these are only pointed out."""
    notes = []
    for at, column in enumerate(columns):
        if at >= 3 and column.kind != "nominal":
            continue  # labels stand on the left, and searching every identifier is slow
        levels = pd.Series(column.levels or (), dtype="str")
        suspects = np.flatnonzero(levels.str.contains(_SUBTOTAL))
        rows = np.flatnonzero(np.isin(column.values, suspects))
        if not len(rows) and _ends_with_label(column):
            rows, suspects = np.array([len(column.values) - 1]), column.values[-1:]
        if len(rows):
            message = (
                f"{quoted(column.name)} has {quoted(levels[suspects[0]])} on {at_lines(grid.lines[rows])}. "
                "If those rows sum up others, leave them out with a filter."
            )
            notes.append(Note(message, column.name, warning=True))
    return tuple(notes)


def _ends_with_label(column: Column) -> bool:
    """Such as "Average", on the last row and no other."""
    last = column.values[-1]
    if not column.levels or last < 0 or not re.match(_LABEL, column.levels[last]):
        return False
    return bool((column.values == last).sum() == 1)


def unlabelled_subtotals(columns: list[Column], grid: Grid) -> tuple[Note, ...]:
    """Rows without any text, whose numbers add up the rows since the last such row."""
    texts = [column.missing for column in columns if column.levels]
    numbers = [column.values for column in columns if column.kind == "numeric"]
    wordless: list[int] = np.flatnonzero(np.all(texts, axis=0))[:1000].tolist() if texts else []
    found = []
    for start, row in zip([-1, *wordless], wordless, strict=False):
        pairs = [
            (np.nansum(values[start + 1 : row]), values[row]) for values in numbers if abs(values[row]) > 0
        ]
        if (
            row - start > 2
            and pairs
            and 2 * sum(math.isclose(a, b, rel_tol=1e-4) for a, b in pairs) > len(pairs)
        ):
            found.append(row)
    message = "hold the sums of the rows just above. If so, leave them out with a filter, or in the file."
    return (
        (Note(f"The numbers on {at_lines(grid.lines[found])} seem to {message}", warning=True),)
        if found
        else ()
    )
