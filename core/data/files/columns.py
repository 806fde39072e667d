"""Gives a column its kind and its values."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Bools, Floats, Ints, sample_of
from ...notes import Fix, Note
from ...spec import Kind
from ...words import exact, quoted, words_in
from ..column import Column, has_id_word, tells_rows_apart
from ..spellings import NO_ANSWER, TRUTHS, spelling_notes, usual_spellings
from .cells import ROW_NAMES, clean
from .conventions import Conventions
from .dates import looks_like_date, looks_like_duration, parse_dates, parse_durations
from .numbers import Numbers, looks_missing, looks_numeric, plain_forms
from .odd import looks_like_value, odd_cells, read_numbers, unqualified

Form = Literal["number", "date", "text"]
MOST_LABELS = 25  # among more numbers than this, or among fractions, a word that recurs is a gap
MANY_TEXTS = 10_000
_IDENTIFIER_WORDS = {"id", "pid", "uuid", "guid", "index", "idx", "row", "serial", "key"}
_COUNTER_WORDS = {"no", "nr", "number", "order", "obs", "case", "unnamed"}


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


def type_column(
    name: str, cells: Any, conventions: Conventions, form: Form | None, stored_as_text: bool
) -> Typed:
    """`form` is given for new rows, which must be read as the training rows were."""
    if form is None and stored_as_text:
        return _stored_text(_distinct(name, cells), conventions)
    if form in (None, "number") and (values := _plain_numbers(cells, conventions)) is not None:
        return numeric(name, values, conventions)
    distinct = _distinct(name, cells)
    typed = _as_quantity(distinct, conventions, form) if form != "text" else None
    return typed or _as_text(distinct, conventions.told.keep_case or form is not None)


def numeric(name: str, values: Floats, conventions: Conventions) -> Typed:
    column = Column(name, "numeric", values)
    if column.has_infinities:
        infinite = np.isinf(values)
        odd = odd_cells(pd.Series(["", "infinity"]), infinite.astype(int), np.array([False, True]))
        column = Column(name, "numeric", np.where(infinite, np.nan, values), odd=odd)
    return Typed(column.but(kind=_number_kind(name, column.values)))


def _as_quantity(distinct: _Texts, conventions: Conventions, form: Form | None) -> Typed | None:
    if form is None and _is_plainly_text(distinct):
        return None
    if form is None and not _mostly(distinct, plain_forms(distinct.texts).str.contains(r"\d").to_numpy()):
        return None
    if distinct.name in conventions.told.as_text or (form is None and _are_answers(distinct.texts)):
        return None
    typed = _as_dates(distinct, conventions, forced=form == "date") if form != "number" else None
    return typed or _as_durations(distinct) or _as_numbers(distinct, conventions, forced=form is not None)


def _is_plainly_text(distinct: _Texts) -> bool:
    """Of very many texts, such as IDs, a sample shows at little cost that hardly any holds a value."""
    if len(distinct.texts) <= MANY_TEXTS:
        return False
    filled = distinct.codes[~distinct.marks[distinct.codes]]
    return bool(
        looks_like_value(plain_forms(distinct.texts.iloc[filled[sample_of(len(filled), 500)]])).mean() < 0.2
    )


def _are_answers(texts: pd.Series) -> bool:
    """1 and 0 beside yes and no."""
    words = {text.casefold() for text in texts[:20]} - {""}
    return words <= TRUTHS.keys() and not all(word[0].isdigit() for word in words)


def _stored_text(distinct: _Texts, conventions: Conventions) -> Typed:
    """What its source calls text stays text. In a workbook, numbers and dates are often text by mishap."""
    could_be_codes = _mostly(distinct, distinct.texts.str.fullmatch(r"\d+[A-Za-z]|\d{16,}").to_numpy())
    quantity = _as_quantity(distinct, conventions, None)
    if quantity and conventions.workbook and not could_be_codes:
        return quantity
    typed = _as_text(distinct, conventions.told.keep_case)
    if quantity is None or quantity.column.kind == "identifier":
        return typed
    noun = "dates" if quantity.column.kind == "date" else "numbers"
    message = f"The file stores {quoted(distinct.name)} as text, though it looks like {noun}."
    fix = Fix("set kind", (distinct.name, quantity.column.kind))
    return replace(
        typed, notes=(*typed.notes, Note("stored as text", message, distinct.name, warning=True, fix=fix))
    )


def _plain_numbers(cells: Any, conventions: Conventions) -> Floats | None:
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
    if (
        conventions.decimal == ","
        and not conventions.typed_cells
        and pc.any(pc.match_substring(cells, ".")).as_py()
    ):
        return None  # 1.234 may be a thousand here
    padded = np.asarray(pc.starts_with(cells, "0")) & (values >= 1)
    return None if padded.any() else values


def _distinct(name: str, cells: Any) -> _Texts:
    coded = cells if pa.types.is_dictionary(cells.type) else pc.dictionary_encode(cells)
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    raw = pd.Series(pa.concat_arrays([coded.dictionary, pa.array([""])]), dtype="str")
    untidy = raw.str.contains(r"[^!-~ ]|^ | $|  ")
    merged, texts = np.arange(len(raw)), raw
    if untidy.any() or (raw == "").sum() > 1:
        raw[untidy] = [clean(text) for text in raw[untidy]]
        merged, texts = pd.factorize(raw)
    codes = merged[np.asarray(coded.indices.cast(pa.int64()).fill_null(len(raw) - 1))]
    texts = pd.Series(texts, dtype="str")
    counts = np.bincount(codes, minlength=len(texts)).astype(float)
    return _Texts(name, texts, codes, counts, looks_missing(texts))


def _mostly(distinct: _Texts, good: Bools) -> bool:
    filled = distinct.counts * ~distinct.marks
    return bool(2 * filled[good].sum() > filled.sum())


def _are_seasons(texts: pd.Series) -> bool:
    """2010-11 and 2011-12 are years that follow each other, not months."""
    first = texts[:50].tolist()
    found = [re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", text) for text in first]
    return all(season and (int(season[1]) + 1) % 100 == int(season[2]) for season in found)


def _as_dates(distinct: _Texts, conventions: Conventions, forced: bool) -> Typed | None:
    texts = plain_forms(distinct.texts)
    if not forced and (not _mostly(distinct, looks_like_date(texts)) or _are_seasons(texts[~distinct.marks])):
        return None
    dates = parse_dates(texts, conventions.told.day_first, conventions.day_first)
    if not forced and not _mostly(distinct, ~np.isnan(dates.days)):
        return None
    notes: tuple[Note, ...] = ()
    if dates.doubt:
        order = "day/month/year" if dates.day_first else "month/day/year"
        message = f"The dates in {quoted(distinct.name)}, such as {dates.doubt}, could be day or month first."
        notes += (
            Note("ambiguous dates", f"{message} They are read as {order}.", distinct.name, warning=True),
        )
    notes += _short_year_note(distinct, texts, dates.days)
    odd = odd_cells(distinct.texts, distinct.codes, np.isnan(dates.days))
    column = Column(distinct.name, "date", dates.days[distinct.codes], odd=odd, zone=dates.zone)
    return Typed(column, notes, dates.day_first)


def _short_year_note(distinct: _Texts, texts: pd.Series, days: Floats) -> tuple[Note, ...]:
    """Two digits leave open both the century and which part is the year."""
    short = np.flatnonzero(~texts.str.contains(r"\d{4}").to_numpy() & ~np.isnan(days))
    if not len(short):
        return ()
    message = (
        f"In {quoted(distinct.name)}, years of two digits are read as 1950 to 2049: "
        f"{texts.iloc[short[0]]} is {np.datetime64(int(days[short[0]] // 1), 'D')}."
    )
    return (Note("short years", message, distinct.name),)


def _as_durations(distinct: _Texts) -> Typed | None:
    name, texts = distinct.name, distinct.texts
    if not _mostly(distinct, timed := looks_like_duration(texts)):
        return None
    values, unit = parse_durations(texts), "s" * bool(texts[timed].str.contains(":.*:").any())
    column = Column(
        name, "numeric", values[distinct.codes], unit=unit, odd=odd_cells(texts, distinct.codes, ~timed)
    )
    example = f"{texts[timed].iloc[0]} is {exact(values[timed][0])} {unit}".strip()
    return Typed(
        column, (Note("durations", f"The times in {quoted(name)} are read as numbers: {example}.", name),)
    )


def _as_numbers(distinct: _Texts, conventions: Conventions, forced: bool) -> Typed | None:
    name, texts = distinct.name, distinct.texts
    if not forced and (not _mostly(distinct, looks_numeric(unqualified(texts))) or _are_codes(distinct)):
        return None
    numbers, odd = read_numbers(texts, distinct.codes, conventions)
    if not forced and (not _mostly(distinct, ~np.isnan(numbers.values)) or _are_labels(distinct, numbers)):
        return None
    values = numbers.values[distinct.codes]
    column = Column(name, _number_kind(name, values), values, unit=numbers.unit, odd=odd)
    return Typed(column, _number_notes(distinct, numbers))


def _are_codes(distinct: _Texts) -> bool:
    """Such as 02139."""
    texts = distinct.texts[~distinct.marks]
    return bool(texts.str.fullmatch(r"0\d+").any() and texts.str.fullmatch(r"\d+").mean() > 0.9)


def _are_labels(distinct: _Texts, numbers: Numbers) -> bool:
    """Would a label become a gap? Such as 2A beside 2, 5-10 beside <5, or "2. No" beside "1. Yes"."""
    texts, counts = distinct.texts, distinct.counts * ~distinct.marks
    lost = counts * np.isnan(numbers.values) * ~texts.str.fullmatch(NO_ANSWER).to_numpy()
    are_few = np.count_nonzero(counts) <= MOST_LABELS and not (numbers.values % 1 > 0).any()
    recurs = are_few and lost.max() >= max(2, counts.sum() / 50)
    numbered = lost[texts.str.match(r"\W*\d").to_numpy()].sum()
    return bool(
        recurs or numbered >= counts.sum() / 3 or (numbered and texts.str.match(r"\d+[.)] \D").sum() > 1)
    )


def _number_notes(distinct: _Texts, numbers: Numbers) -> tuple[Note, ...]:
    column, uncertainties = quoted(distinct.name), []
    if numbers.doubt and ("," in numbers.doubt or numbers.decimal == ","):
        value = numbers.values[numbers.doubt_at]
        uncertainties.append(
            f"In {column}, the mark in {numbers.doubt} could be a decimal mark or a thousands mark. "
            f"It is read as {exact(value)}; set the decimal mark if that is wrong."
        )
    if numbers.mixed_marks:
        uncertainties.append(
            f"{column} has both decimal points and decimal commas. Each is read as a decimal mark."
        )
    if numbers.bare_among_percents:
        uncertainties.append(f"Only some values in {column} have a % sign. All are read as percentages.")
    notes = [Note("ambiguous decimals", message, distinct.name, warning=True) for message in uncertainties]
    if numbers.scaled:
        notes.append(
            Note(
                "multiples",
                f"In {column}, K, M and B are read as thousands, millions and billions.",
                distinct.name,
            )
        )
    return tuple(notes)


def _number_kind(name: str, values: Floats) -> Kind:
    words = words_in(name)
    named = has_id_word(name) or words[-1:] in (["idx"], ["serial"])
    # A name with no words may be a year or a date, whose column is no counter.
    counter = set(words) <= _IDENTIFIER_WORDS | _COUNTER_WORDS and not re.match(r"\d", name)
    may_count = named or counter or name in (ROW_NAMES, "column 1")
    values = values[~np.isnan(values)] if may_count else values
    if not may_count or len(values) < 3 or (values % 1 != 0).any():
        return "numeric"
    in_order = values[0] in (0, 1) and (np.diff(values) > 0).all() and values[-1] < 2 * len(values)
    mostly_distinct = (named or name == ROW_NAMES) and len(pd.unique(values)) > 0.9 * len(values)
    return "identifier" if in_order or mostly_distinct else "numeric"


def _as_text(distinct: _Texts, keep_case: bool) -> Typed:
    texts, notes = distinct.texts, tuple[Note, ...]()
    used = (distinct.counts > 0) & (texts != "").to_numpy()
    rows, levels = distinct.counts[used].sum(), used.sum()
    is_identifier = tells_rows_apart(levels, rows)
    if not keep_case and not is_identifier:
        commonest_first = texts.iloc[np.argsort(-distinct.counts, kind="stable")].tolist()
        usual = usual_spellings(commonest_first)
        notes = spelling_notes(distinct.name, commonest_first, usual)
        texts = texts.map(usual).fillna(texts) if usual else texts
    codes, labels = _in_order(texts, used) if is_identifier else pd.factorize(texts.where(used), sort=True)
    kind: Kind = "identifier" if is_identifier or distinct.name == ROW_NAMES else "nominal"
    column = Column(
        distinct.name, kind, codes.astype(np.int32)[distinct.codes], tuple(labels.to_numpy().tolist())
    )
    return Typed(column, notes)


def _in_order(texts: pd.Series, used: Bools) -> tuple[Ints, pd.Series]:
    """Number the used texts in sorted order. They are all different, so nothing need be hashed."""
    order = np.asarray(pc.sort_indices(pa.array(texts)))
    order, codes = order[used[order]], np.full(len(texts), -1)
    codes[order] = np.arange(len(order))
    return codes, texts.iloc[order]
