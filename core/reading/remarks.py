"""What a user should know about one column as it now stands, each with its fix."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Ints
from ..notes import Fix, Note
from ..spec import Kind
from ..words import count, exact, listed, names, quoted, words_in
from .column import Column, is_named_as_id
from .kinds import alike_levels, are_serials

_CODES = [sign * (10**digits - less) for sign in (1, -1) for digits in range(2, 9) for less in (1, 2, 3)]
_CODES += [-9, -8, -7, 777, 888, 7777, 8888]
_DATE_WORDS = {"date", "datum", "fecha", "dob", "timestamp", "dt", "day", "sold", "born", "opened", "closed"}
MOST_COMPARED_LEVELS = 2000
MOST_SHOWN = 10


def remarks(column: Column, lines: Ints | None) -> Iterator[Note]:
    yield from _odd_notes(column, lines)
    if column.kind != "identifier" and is_named_as_id(column.name):
        yield Note(
            f"{quoted(column.name)} is named like an ID, so it is a feature only if you choose it.",
            column.name,
        )
    if column.kind == "numeric" and column.varies:
        yield from _likely_codes(column)
        if _DATE_WORDS & set(words_in(column.name)) and are_serials(column):
            message = f"{quoted(column.name)} may hold dates, written as a spreadsheet's day numbers."
            yield Note(
                message, column.name, warning=True, fix=make_it(column.name, "date", "Make them dates")
            )
    if column.kind in ("nominal", "ordinal") and len(column.levels or ()) <= MOST_COMPARED_LEVELS:
        yield from _alike(column)


def make_it(name: str, kind: Kind, label: str) -> Fix:
    return Fix(label, lambda spec: spec.with_kind(name, kind))


def _odd_notes(column: Column, lines: Ints | None) -> Iterator[Note]:
    if (odd := column.odd) is None:
        return
    name, texts, means, mark = (
        column.name,
        odd.texts.index,
        odd.texts["means"].to_numpy(),
        odd.texts["mark"].to_numpy(),
    )
    for meaning, among, outcome in (
        ("missing", mark, "means missing"),
        ("zero", True, "means zero"),
        ("number", True, "is read as the number in it"),
    ):
        if (these := (means == meaning) & among).any():
            cells = count(int(odd.counts[these].sum()), "cell")
            yield Note(
                f"In {quoted(name)}, {names(texts[these])} {outcome} ({cells}).", name, meaning == "number"
            )
    if len(strays := np.flatnonzero(((means == "missing") & ~mark)[odd.codes])):
        rows, first = odd.rows[strays[:MOST_SHOWN]], texts[odd.codes[strays[:MOST_SHOWN]]]
        where = [f"row {row + 1:,}" if lines is None else f"line {lines[row]:,}" for row in rows]
        shown = ", ".join(f"{quoted(text)} on {place}" for text, place in zip(first, where, strict=True))
        more = f", and {len(strays) - MOST_SHOWN:,} more" * (len(strays) > MOST_SHOWN)
        noun = "date" if column.kind == "date" else "number"
        yield Note(f"In {quoted(name)}, what is not a {noun} is read as missing: {shown}{more}.", name, True)


def _likely_codes(column: Column) -> Iterator[Note]:
    """Such as 999: further from the other values than they are wide, or negative where none of them is."""
    x = column.values
    if not set(column.ends) & set(_CODES):
        return
    coded = np.isin(x, _CODES)
    if len(rest := x[~coded & ~column.missing]) < 5:
        return
    low, high, width = rest.min(), rest.max(), np.ptp(rest)
    far = coded & ((x > high + width) | (x < low - width) | (x < 0) & (low >= 0))
    if width and far.any():
        codes = [exact(code) for code in np.unique(x[far])]
        message = (
            f"In {quoted(column.name)}, {listed(codes)} ({count(int(far.sum()), 'row')}) may be a code for "
            f"no answer: the other values run from {exact(low)} to {exact(high)}."
        )
        fix = Fix(
            "Mark it as missing",
            lambda spec: spec.with_meanings(column.name, "numeric", dict.fromkeys(codes, "missing")),
        )
        yield Note(message, column.name, warning=True, fix=fix)


def _alike(column: Column) -> Iterator[Note]:
    used = (column.text(int(code)) for code in np.flatnonzero(np.bincount(column.values[~column.missing])))
    groups = [group for group in alike_levels(used) if len(set(map(str.casefold, group))) > 1]
    if groups:
        pairs = listed(" / ".join(map(quoted, group)) for group in groups)
        message = f"In {quoted(column.name)}, {pairs} differ only in punctuation, spaces or letter width."
        fix = Fix("Merge them", lambda spec: spec.with_kind(column.name, column.kind, merged=True))
        yield Note(message, column.name, warning=True, fix=fix)
