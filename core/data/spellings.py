"""The ways in which one level can be written. The reader, new rows and every export follow these rules."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..notes import Note
from ..words import listed, quoted

TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}
BY_VALUE = r"^0*(\d+?)(?:\.0+)?$"
NO_ANSWER = (
    r"(?i)\W*(?:refus\w*|declined|do(?:n.?t| not) know|dk|rf|unknown|missing|no (?:answer|response)|n/?a|niu"
    r"|iap|inapplicable|not (?:answered|applicable|ascertained|asked|available|known|stated|in universe)"
    r"|prefer not.*|skipped)(?:\W.*)?"
)


def usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """For each text that is another's level, the spelling that comes first.

    North and north are one level. Short codes stay apart, since AA and Aa are genotypes. Where there are no
    other answers, true, yes and 1 are one.
    """
    texts = [text for text in texts if text]
    is_two_valued = {TRUTHS.get(text.casefold()) for text in texts} == {True, False}
    first: dict[str | bool, str] = {}
    for text in texts:
        first.setdefault(_key(text, is_two_valued), text)
    return {text: usual for text in texts if (usual := first[_key(text, is_two_valued)]) != text}


def _key(text: str, is_two_valued: bool) -> str | bool:
    folded = text.casefold()
    return (
        TRUTHS[folded] if is_two_valued else folded if len(text) > 2 or folded in ("no", "y", "n") else text
    )


def spelling_notes(name: str, texts: Iterable[str], usual: Mapping[str, str]) -> tuple[Note, ...]:
    merged, apart = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for text in texts:
        merged[usual.get(text, text)].append(text)
        apart[text.casefold()] += [text] * (text not in usual)
    return tuple(
        Note(
            "spellings", f"In {quoted(name)}, {listed(map('/'.join, groups))} {outcome}.", name, warning=True
        )
        for found, outcome in (
            (merged, "are spellings of one answer. They are read as one level"),
            (apart, "differ only in letter case. They are kept apart"),
        )
        if (groups := [group for group in found.values() if len(group) > 1])
    )


def alike_levels(levels: Iterable[str]) -> list[list[str]]:
    """Groups that differ only by punctuation, spaces or letter width. A+ and A-, or 1.5 and 15, do not."""
    groups = defaultdict(list)
    for level in levels:
        groups[plain_spelling(level)].append(level)
    return [group for key, group in groups.items() if key and len(group) > 1]


def plain_spelling(level: str) -> str:
    text = unicodedata.normalize("NFKC", level)
    text = text.casefold() if len(text) > 2 else text
    return re.sub(r"(?<!\d)[\s.,_/]|[\s.,_/](?!\d)|['’‘\"“”]|(?<=[^\W\d])[-‐–—](?=[^\W\d])", "", text)


def by_value(level: str) -> str:
    """A spreadsheet makes 2139 of 02139, and pandas 1.0 of 1."""
    return re.sub(BY_VALUE, r"\1", level)
