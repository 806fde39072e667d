"""Chooses the separator, and rewrites aligned columns as delimited text."""

import re
from collections import Counter
from typing import get_args

import pandas as pd

from ...arrays import Bools
from ...spec import Separator
from .dates import looks_like_date
from .numbers import looks_numeric
from .sample import SAMPLE_CHARACTERS, SAMPLE_RECORDS, Record, opening, sample_records

_SPACED = {"spaces": r'"[^"\n]*"|\S+', "wide-spaces": r'"[^"\n]*"|\S+(?: \S+)*'}


def choose_separator(text: str) -> Separator:
    """The one that cuts the most lines into the same number of cells."""
    sample = text[:SAMPLE_CHARACTERS]
    if stated := re.match(r'"?sep=([,;\t|])', sample):
        return stated[1]  # type: ignore[return-value]
    sample = "\n".join(sample.split("\n")[:SAMPLE_RECORDS])
    if looks_like_date(pd.Series(sample.split("\n"), dtype="str")).sum() > sample.count("\n") / 2:
        return "\t"  # one column of dates, whose spaces and commas are their own
    regularity = {separator: _regularity(sample, separator) for separator in get_args(Separator)}
    best: Separator = max(regularity, key=regularity.__getitem__)
    if regularity[best] >= 0.3:
        return best
    # One column. Its commas, if it has any, are then decimal commas.
    return ";" if "," in sample and ";" not in sample else ","


def _regularity(sample: str, separator: Separator) -> float:
    if not re.search(r'[^\S\n]|"' if separator in _SPACED else re.escape(separator), sample):
        return 0
    text, delimiter = as_delimited(sample.encode(), separator)
    records = [record for record in sample_records(text.decode(), delimiter) if record.filled]
    counts = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    if not counts:
        return 0
    width, lines = counts.most_common(1)[0]
    rows = [record for record in records if len(record.cells) == width][:20]
    numbers = looks_numeric(pd.Series([cell for row in rows for cell in row.cells], dtype="str"))
    if len(records[0].cells) == 1 and separator in (",", *_SPACED) and _cuts_values(rows, numbers, separator):
        return 0
    if separator == "spaces" and not numbers.any() and not re.search(r'  |" "', sample):
        return 0  # words that are neither aligned nor quoted: Ann Lee
    # Commas and spaces also occur inside values, so the other separators win a near tie.
    trust = {",": 0.9, "spaces": 0.6, "wide-spaces": 0.6}.get(separator, 1.0)
    return lines / len(records) * (trust + 0.6 * bool(numbers.any()))


def _cuts_values(rows: list[Record], numbers: Bools, separator: Separator) -> bool:
    """Under a single heading, are these pieces of values such as 1,5 or 12 High St or Paris, France?"""
    first = numbers[: len(rows[0].cells)]
    places = all(row.spaced for row in rows) and not numbers.any()
    addresses = separator == "spaces" and first.any() and not first.all()
    return bool(addresses or (len(first) == 2 and (first.any() or places)))


def as_delimited(text: bytes, separator: Separator) -> tuple[bytes, str]:
    """UTF-8 that a CSV parser can read, and its delimiter. Lines keep their numbers."""
    if separator in _SPACED:
        cell = re.compile(_SPACED[separator])
        return "\n".join("\t".join(cell.findall(line)) for line in text.decode().split("\n")).encode(), "\t"
    if f'{separator} "' in opening(text):
        # A quote counts only at the very start of a cell. The first branch steps over quoted cells.
        mark = re.escape(separator)
        padded = rf'((?<![^{mark}\n]) *"(?:[^"]|"")*+")'.encode()
        text = re.sub(padded, lambda found: found[1].lstrip(b" "), text)
    return text, separator
