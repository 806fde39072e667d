"""Finds rows that sum up other rows. Left in, one of them would dominate a fit."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ...arrays import Bools, Floats, Ints
from ...notes import Fix, Note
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
LAST_ROWS, MOST_TOTALS = 8, 20_000
NESTED = 30  # subtotals that a total may span


def closing_totals(grid: Grid) -> tuple[int, tuple[Note, ...]]:
    """How many of the last rows are labelled as totals and say nothing else in words."""
    rows = len(grid.lines)
    block: list[str] = []
    while len(block) < min(LAST_ROWS, rows - 2) and (label := _summary_label(grid, rows - 1 - len(block))):
        block.append(label)
    if len(block) > 1 and re.match(r"(?i)max$|n$", block[-1]):
        block.pop()  # a summary does not open with these, so this is the last row of data
    found = len(block) if any(re.match(_LABEL, label) for label in block) else 0
    return found, (skipped_note(grid.lines[rows - found :], f" ({names(block[::-1])})"),) if found else ()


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


def skipped_note(lines: Any, labels: str = "") -> Note:
    fix = Fix("keep totals", on_trial=False)
    return Note(
        "totals", f"Skipped as totals of the other rows: {at_lines(lines)}{labels}.", fix=fix, decision=True
    )


def inner_totals(columns: list[Column], grid: Grid) -> tuple[list[int], tuple[Note, ...]]:
    """The rows that are called a total and are one. The name alone, or the sums alone, get a warning."""
    called = _called_totals(columns)
    texts = [column.missing for column in columns if column.levels]
    wordless = np.flatnonzero(np.all(texts, axis=0))[:MOST_TOTALS].tolist() if texts else []
    if not called and not wordless:
        return [], ()
    X = np.column_stack(
        [column.values for column in columns if column.kind == "numeric"] or [np.zeros(len(grid.lines))]
    )
    sums = _Sums(X, sorted(called or wordless))
    if not called:
        rows = [
            row for row in wordless if 2 * sums.matching(row, above_only=True) > np.count_nonzero(X[row] > 0)
        ]
        said = f"The numbers on {at_lines(grid.lines[rows])} seem to hold the sums of the rows just above."
        return [], (
            Note(
                "likely totals", f"{said} If so, leave them out with a filter, or in the file.", warning=True
            ),
        ) * bool(rows)
    found = [row for row in sorted(called) if sums.matching(row, _namesakes(*called[row]))]
    notes = (
        skipped_note(grid.lines[found], f" ({names(dict.fromkeys(called[row][1] for row in found))})"),
    ) * bool(found)
    if doubtful := sorted(called.keys() - found):
        column, label = called[doubtful[0]]
        said = f"{quoted(column.name)} has {quoted(label)} on {at_lines(grid.lines[doubtful])}."
        notes += (
            Note(
                "unproven totals",
                f"{said} If those rows sum up others, leave them out with a filter.",
                column.name,
                True,
            ),
        )
    return found, notes


def _called_totals(columns: list[Column]) -> dict[int, tuple[Column, str]]:
    """Labels stand on the left or in a category, and searching every identifier would be slow."""
    called: dict[int, tuple[Column, str]] = {}
    for column in (column for at, column in enumerate(columns) if at < 3 or column.kind == "nominal"):
        odd = column.odd
        texts = pd.Series(odd.texts.index if odd else column.levels or (), dtype="str")
        codes, rows = (odd.codes, odd.rows) if odd else (column.values, None)
        suspects: Ints = np.flatnonzero(texts.str.contains(_SUBTOTAL) if len(texts) else ())
        if not len(suspects) and _ends_with_label(column):
            suspects = codes[-1:]
        for at in np.flatnonzero(np.isin(codes, suspects))[:MOST_TOTALS].tolist() if len(suspects) else ():
            called.setdefault(at if rows is None else int(rows[at]), (column, texts[int(codes[at])]))
    return called


def _ends_with_label(column: Column) -> bool:
    """Such as "Average", on the last row and no other."""
    last = column.values[-1]
    if not column.levels or last < 0 or not re.match(_LABEL, column.levels[last]):
        return False
    return bool((column.values == last).sum() == 1)


def _namesakes(column: Column, label: str) -> Bools | None:
    """The rows that "North Total" would sum, wherever they stand."""
    name = re.sub(_SUBTOTAL, "", label).strip(" :-–")
    return column.in_levels((name,)) == 0 if name and name in (column.levels or ()) else None


class _Sums:
    """The running sums of the rows that are not suspected of being totals."""

    def __init__(self, X: Floats, suspects: list[int]) -> None:
        is_case = ~np.isin(np.arange(len(X)), suspects)
        self._X, self._ends = X, np.array([-1, *suspects, len(X)])
        self._cases = np.c_[is_case, np.nan_to_num(X) * is_case[:, None]]  # the first column counts them
        self._running = np.r_[np.zeros((1, X.shape[1] + 1)), np.cumsum(self._cases, axis=0)]

    def matching(self, row: int, namesakes: Bools | None = None, above_only: bool = False) -> int:
        """How many of its numbers are the sums of a run of rows next to it, or of all the rows."""
        at, reach = int(np.searchsorted(self._ends, row)), 1 if above_only else NESTED
        above, below = self._ends[max(at - reach, 0) : at] + 1, self._ends[at + 1 : at + 1 + reach]
        runs = [*(self._running[row] - self._running[above])]
        if not above_only:
            runs += [*(self._running[below] - self._running[row]), self._running[-1]]
            runs += [] if namesakes is None else [self._cases[namesakes].sum(axis=0)]
        sums, values = np.array(runs), self._X[row]
        equal = (np.isclose(sums[:, 1:], values, rtol=1e-4, atol=0) & (values != 0)).sum(axis=1)
        # One row's total is a copy of it, so then every number must match.
        is_telling = (sums[:, 0] > 1) | (
            (equal == np.count_nonzero(np.nan_to_num(values))) & (not above_only)
        )
        return int((equal * is_telling).max())
