"""What a user should know about one column as it now stands, each with its fix."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..arrays import Ints
from ..notes import Fix, Note
from ..spec import Meaning
from ..words import count, exact, listed, names, quoted, words_in
from .column import Column, is_named_as_id
from .kinds import are_serials
from .likely import far_codes, is_postcode
from .spellings import alike_levels

_DATE_WORDS = {"date", "datum", "fecha", "dob", "timestamp", "dt", "day", "sold", "born", "opened", "closed"}
MOST_COMPARED_LEVELS = 2000
MOST_SHOWN = 10


def remarks(column: Column, lines: Ints | None) -> Iterator[Note]:
    yield from _odd_notes(column, lines)
    if column.kind != "identifier" and is_named_as_id(column.name):
        yield Note(
            "named as id",
            f"{quoted(column.name)} is named like an ID, so it is a feature only if you choose it.",
            column.name,
        )
    if column.kind == "numeric" and column.varies:
        yield from _code_notes(column)
        if _DATE_WORDS & set(words_in(column.name)) and are_serials(column):
            message = f"{quoted(column.name)} may hold dates, written as a spreadsheet's day numbers."
            yield Note(
                "date serials", message, column.name, warning=True, fix=Fix("set kind", (column.name, "date"))
            )
    if column.kind == "nominal" and is_postcode(column):
        message = f"{quoted(column.name)} is taken as a category, since a larger postcode does not mean more."
        fix = Fix("set kind", (column.name, "numeric"), on_trial=False)
        yield Note("postcode", message, column.name, fix=fix, decision=True)
    if column.kind in ("nominal", "ordinal") and len(column.levels or ()) <= MOST_COMPARED_LEVELS:
        yield from _alike(column)


def _odd_notes(column: Column, lines: Ints | None) -> Iterator[Note]:
    if (odd := column.odd) is None:
        return
    name = column.name
    texts = odd.texts.index
    means = odd.texts["means"].to_numpy()
    mark = odd.texts["mark"].to_numpy()
    is_text = ~mark | odd.texts["number"].isna().to_numpy()  # a code has a note of its own
    for meaning, among, outcome in (
        ("missing", mark & is_text, "means missing"),
        ("zero", True, "means zero"),
        ("number", is_text, "is read as the number in it"),
    ):
        if (these := (means == meaning) & among).any():
            cells = count(int(odd.counts[these].sum()), "cell")
            yield Note(
                "odd cells",
                f"In {quoted(name)}, {names(texts[these])} {outcome} ({cells}).",
                name,
                meaning == "number",
            )
    if len(strays := np.flatnonzero(((means == "missing") & ~mark)[odd.codes])):
        rows, first = odd.rows[strays[:MOST_SHOWN]], texts[odd.codes[strays[:MOST_SHOWN]]]
        where = [f"row {row + 1:,}" if lines is None else f"line {lines[row]:,}" for row in rows]
        shown = ", ".join(f"{quoted(text)} on {place}" for text, place in zip(first, where, strict=True))
        more = f", and {len(strays) - MOST_SHOWN:,} more" * (len(strays) > MOST_SHOWN)
        noun = "date" if column.kind == "date" else "number"
        yield Note(
            "strays",
            f"In {quoted(name)}, what is not a {noun} is read as missing: {shown}{more}.",
            name,
            True,
        )


def _code_notes(column: Column) -> Iterator[Note]:
    name, labels = column.name, dict(column.labels)

    def meaning(codes: Iterable[float], means: Meaning) -> Fix:
        return Fix("set meaning", (name, "numeric", tuple(map(exact, codes)), means), on_trial=False)

    if codes := column.missing_codes:
        shown = listed(exact(code) + f" ({labels.get(code)})" * (code in labels) for code in codes)
        message = f"In {quoted(name)}, {shown} is taken as a code for no answer, and read as missing."
        yield Note("missing code", message, name, fix=meaning(codes, "number"), decision=True)
    elif not (column.odd and "number" in set(column.odd.texts["means"])) and (lone := far_codes(column)):
        message = f"In {quoted(name)}, {listed(map(exact, lone))} may be a code for no answer."
        yield Note("likely code", message, name, warning=True, fix=meaning(lone, "missing"))


def _alike(column: Column) -> Iterator[Note]:
    used = (column.text(int(code)) for code in np.flatnonzero(np.bincount(column.values[~column.missing])))
    groups = [group for group in alike_levels(used) if len(set(map(str.casefold, group))) > 1]
    if groups:
        pairs = listed(" / ".join(map(quoted, group)) for group in groups)
        message = f"In {quoted(column.name)}, {pairs} differ only in punctuation, spaces or letter width."
        fix = Fix("merge levels", (column.name, column.kind))
        yield Note("alike levels", message, column.name, warning=True, fix=fix)
