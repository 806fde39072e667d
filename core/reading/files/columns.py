"""Gives a column of text its kind and its values."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Bools, Floats, Ints
from ...notes import Note
from ...spec import Kind, Reading
from ...words import count, exact, listed, names, quoted, words_in
from ..table import Column
from .cells import ROW_NAMES, clean
from .dates import looks_like_date, parse_dates
from .numbers import Mark, Numbers, looks_missing, looks_numeric, parse_numbers, plain_forms

Form = Literal["number", "date", "text"]
_IDENTIFIER_WORDS = {"id", "pid", "uuid", "guid", "index", "idx", "row", "serial", "key"}
_COUNTER_WORDS = {"no", "nr", "number", "order", "obs", "case", "unnamed"}


@dataclass(frozen=True)
class Habits:
    """How the file as a whole is written, which settles what a column's own values leave open."""

    reading: Reading
    decimal: Mark
    day_first: bool
    typed_cells: bool  # a workbook or Parquet, whose numbers were never text


@dataclass(frozen=True, eq=False)
class Typed:
    column: Column
    notes: tuple[Note, ...] = ()
    day_first: bool | None = None


@dataclass(frozen=True, eq=False)
class _Texts:
    """A column's distinct texts. Parsing only these keeps the cost of a messy column low."""

    name: str
    texts: pd.Series
    codes: Ints
    counts: Floats
    marks: Bools  # the texts that mean "missing" among numbers
    lines: Ints


def type_column(name: str, cells: Any, lines: Ints, habits: Habits, form: Form | None = None) -> Typed:
    """`form` is given for new rows, which must be read as the training rows were."""
    if form in (None, "number") and (values := _plain_numbers(cells, habits)) is not None:
        infinite = np.isinf(values)
        notes = _missing_note(name, int(infinite.sum()), ["infinity"])
        values = np.where(infinite, np.nan, values) if notes else values
        return Typed(Column(name, _number_kind(name, values), values), notes)
    distinct = _distinct(name, cells, lines)
    typed = None
    if form is None and not _mostly(distinct, plain_forms(distinct.texts).str.contains(r"\d").to_numpy()):
        return _as_text(distinct, habits.reading.keep_case)
    if form in (None, "date"):
        typed = _as_dates(distinct, habits, forced=form is not None)
    if typed is None and form in (None, "number"):
        typed = _as_numbers(distinct, habits, forced=form is not None)
    return typed or _as_text(distinct, habits.reading.keep_case or form is not None)


def _plain_numbers(cells: Any, habits: Habits) -> Floats | None:
    """The quick way, for a column that is nothing but clean numbers and empty cells."""
    if pa.types.is_dictionary(cells.type):
        return None
    try:
        cells[:50].filter(pc.not_equal(cells[:50], "")).cast(pa.float64())
        empty = pc.equal(cells, "")
        values = np.asarray(
            (pc.if_else(empty, None, cells) if pc.any(empty).as_py() else cells).cast(pa.float64())
        )
    except pa.ArrowInvalid:
        return None
    if habits.decimal == "," and not habits.typed_cells and pc.any(pc.match_substring(cells, ".")).as_py():
        return None  # 1.234 may be a thousand here
    padded = np.asarray(pc.starts_with(cells, "0")) & (values >= 1)
    return None if padded.any() else values


def _distinct(name: str, cells: Any, lines: Ints) -> _Texts:
    coded = cells if pa.types.is_dictionary(cells.type) else pc.dictionary_encode(cells)
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    raw = pd.Series(pa.concat_arrays([coded.dictionary, pa.array([""])]), dtype="str")
    untidy = raw.str.contains(r"[^!-~ ]|^ | $|  ")
    raw[untidy] = [clean(text) for text in raw[untidy]]
    merged, texts = pd.factorize(raw)
    codes = merged[np.asarray(coded.indices.cast(pa.int64()).fill_null(len(raw) - 1))]
    texts = pd.Series(texts, dtype="str")
    counts = np.bincount(codes, minlength=len(texts)).astype(float)
    return _Texts(name, texts, codes, counts, looks_missing(texts), lines)


def _mostly(distinct: _Texts, good: Bools) -> bool:
    """A few stray words do not change a column's kind. A word that recurs among a few values is a level."""
    strays = ~good & ~distinct.marks
    filled, stray_rows = distinct.counts[~distinct.marks].sum(), distinct.counts[strays].sum()
    is_level = (~distinct.marks).sum() <= 12 and distinct.counts[strays].max(initial=0) >= max(5, filled / 50)
    return bool(good.any() and not is_level and stray_rows <= max(filled / 10, min(3, filled / 4)))


def _are_seasons(texts: pd.Series) -> bool:
    """2010-11 and 2011-12 are years that follow each other, not months."""
    first = texts[:50].tolist()
    found = [re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", text) for text in first]
    return all(season and (int(season[1]) + 1) % 100 == int(season[2]) for season in found)


def _as_dates(distinct: _Texts, habits: Habits, forced: bool) -> Typed | None:
    texts = plain_forms(distinct.texts)
    if not forced and (not _mostly(distinct, looks_like_date(texts)) or _are_seasons(texts[~distinct.marks])):
        return None
    dates = parse_dates(texts, habits.reading.day_first, habits.day_first)
    if not forced and not _mostly(distinct, ~np.isnan(dates.days)):
        return None
    notes = _unread_notes(distinct, dates.days, "date")
    if dates.doubt:
        order = "day/month/year" if dates.day_first else "month/day/year"
        message = f"The dates in {quoted(distinct.name)}, such as {dates.doubt}, could be day or month first."
        notes += (Note(f"{message} They are read as {order}.", distinct.name, warning=True),)
    notes += _short_year_note(distinct, texts, dates.days)
    return Typed(Column(distinct.name, "date", dates.days[distinct.codes]), notes, dates.day_first)


def _short_year_note(distinct: _Texts, texts: pd.Series, days: Floats) -> tuple[Note, ...]:
    """Two digits leave open both the century and which part is the year."""
    short = np.flatnonzero(~texts.str.contains(r"\d{4}").to_numpy() & ~np.isnan(days))
    if not len(short):
        return ()
    message = (
        f"In {quoted(distinct.name)}, years of two digits are read as 1950 to 2049: "
        f"{texts.iloc[short[0]]} is {np.datetime64(int(days[short[0]] // 1), 'D')}."
    )
    return (Note(message, distinct.name),)


def _as_numbers(distinct: _Texts, habits: Habits, forced: bool) -> Typed | None:
    name, texts = distinct.name, distinct.texts
    if not forced and (not _mostly(distinct, looks_numeric(texts)) or _are_codes(texts[~distinct.marks])):
        return None
    numbers = parse_numbers(texts, distinct.counts, habits.reading.decimal, habits.decimal)
    if not forced and not _mostly(distinct, ~np.isnan(numbers.values)):
        return None
    values = numbers.values[distinct.codes]
    notes = _unread_notes(distinct, numbers.values, "number") + _number_notes(distinct, numbers)
    return Typed(Column(name, _number_kind(name, values), values, unit=numbers.unit), notes)


def _are_codes(texts: pd.Series) -> bool:
    return bool(texts.str.fullmatch(r"0\d+").any() and texts.str.fullmatch(r"\d+").mean() > 0.9)


def _number_notes(distinct: _Texts, numbers: Numbers) -> tuple[Note, ...]:
    column, doubts = quoted(distinct.name), []
    if numbers.doubt and ("," in numbers.doubt or numbers.decimal == ","):
        value = numbers.values[(distinct.texts == numbers.doubt).to_numpy()][0]
        doubts.append(
            f"In {column}, the mark in {numbers.doubt} could be a decimal mark or a thousands mark. "
            f"It is read as {exact(value)}; set the decimal mark if that is wrong."
        )
    if numbers.mixed_marks:
        doubts.append(f"{column} has both decimal points and decimal commas. Each is read as a decimal mark.")
    if numbers.bare_among_percents:
        doubts.append(f"Only some values in {column} have a % sign. All are read as percentages.")
    notes = [Note(message, distinct.name, warning=True) for message in doubts]
    if numbers.scaled:
        notes.append(
            Note(f"In {column}, K, M and B are read as thousands, millions and billions.", distinct.name)
        )
    return tuple(notes)


def _unread_notes(distinct: _Texts, values: Floats, noun: str) -> tuple[Note, ...]:
    marked = distinct.marks & (distinct.texts != "").to_numpy()
    notes = _missing_note(distinct.name, int(distinct.counts[marked].sum()), list(distinct.texts[marked]))
    rows = np.flatnonzero((np.isnan(values) & ~distinct.marks)[distinct.codes])
    if not len(rows):
        return notes
    shown = [
        f"{quoted(distinct.texts[distinct.codes[row]])} on line {distinct.lines[row]:,}" for row in rows[:10]
    ]
    more = f", and {len(rows) - 10:,} more" if len(rows) > 10 else ""
    message = (
        f"In {quoted(distinct.name)}, what is not a {noun} is read as missing: {', '.join(shown)}{more}."
    )
    return (*notes, Note(message, distinct.name, warning=True))


def _missing_note(name: str, cells: int, marks: list[str]) -> tuple[Note, ...]:
    return (
        (Note(f"In {quoted(name)}, {names(marks)} means missing ({count(cells, 'cell')}).", name),)
        if cells
        else ()
    )


def _number_kind(name: str, values: Floats) -> Kind:
    words = words_in(name)
    named = bool(words) and (words[-1] in _IDENTIFIER_WORDS - {"index", "key", "row"} or words[0] == "id")
    # A name with no words may be a year or a date, whose column is no counter.
    counter = set(words) <= _IDENTIFIER_WORDS | _COUNTER_WORDS and not re.match(r"\d", name)
    may_count = named or counter or name in (ROW_NAMES, "column 1")
    if not may_count or len(values) < 3 or (values % 1 != 0).any():
        return "numeric"
    in_order = values[0] in (0, 1) and (np.diff(values) > 0).all() and values[-1] < 2 * len(values)
    mostly_distinct = (named or name == ROW_NAMES) and len(pd.unique(values)) > 0.9 * len(values)
    return "identifier" if in_order or mostly_distinct else "numeric"


def tells_rows_apart(levels: int, rows: float) -> bool:
    return bool((levels > 20 and levels > rows / 2) or (levels == rows and rows >= 8))


def _as_text(distinct: _Texts, keep_case: bool) -> Typed:
    texts, notes = distinct.texts, ()
    used = (distinct.counts > 0) & (texts != "").to_numpy()
    rows, levels = distinct.counts[used].sum(), used.sum()
    is_identifier = tells_rows_apart(levels, rows)
    if not keep_case and not is_identifier:
        texts, notes = _one_case(distinct)
    codes, labels = pd.factorize(texts.where(used), sort=True)
    kind: Kind = "identifier" if is_identifier or distinct.name == ROW_NAMES else "nominal"
    column = Column(distinct.name, kind, codes.astype(np.int32)[distinct.codes], tuple(labels.tolist()))
    return Typed(column, notes)


def _one_case(distinct: _Texts) -> tuple[pd.Series, Any]:
    """North and north take the commoner spelling. Short codes stay apart: AA and Aa are genotypes."""
    spellings = defaultdict(list)
    for text in distinct.texts.iloc[np.argsort(-distinct.counts, kind="stable")].tolist():
        spellings[text.casefold()].append(text)
    merged = [
        group for key, group in spellings.items() if len(group) > 1 and re.search(r"...|^no$|^[yn]$", key)
    ]
    apart = [group for group in spellings.values() if len(group) > 1 and group not in merged]
    notes = [
        Note(
            f"In {quoted(distinct.name)}, "
            f"{listed('/'.join(group) for group in groups)} differ only in letter case. "
            f"They are {outcome}.",
            distinct.name,
            warning=True,
        )
        for groups, outcome in ((merged, "read as one level"), (apart, "kept apart"))
        if groups
    ]
    usual = {text: group[0] for group in merged for text in group[1:]}
    return distinct.texts.map(usual).fillna(distinct.texts) if usual else distinct.texts, tuple(notes)
