"""Looking up a second table's columns by a key. It never changes the number of rows."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from ...arrays import Ints, sample_of
from ...notes import InputError, Note
from ...progress import checkpoint
from ...words import count, listed, names, quoted
from ..column import Column, is_named_as_id
from ..files.cells import distinct_names
from ..table import Table
from .append import about_file
from .matching import named_alike, row_codes, shared_codes, taken

Keys = tuple[tuple[str, str], ...]  # each is a column of the table, and one of the other
Summary = Literal["first", "last", "mean", "sum"]
SUMMARIES: tuple[Summary, ...] = get_args(Summary)
SAMPLE, MOST_KEYS_TRIED = 2000, 5


class RepeatedKeysError(InputError):
    """A row would match several of the other table."""


def joined(table: Table, other: Table, keys: Keys, summary: Summary | None, must_match: bool = True) -> Table:
    ours, theirs = _codes(table, other, keys)
    sizes = np.bincount(theirs + 1, minlength=ours.max(initial=0) + 2)[1:]
    matches = np.r_[sizes, 0][ours]
    if summary is None and (several := np.flatnonzero(matches > 1)).size:
        raise RepeatedKeysError(
            f"{quoted(other.name)} has several rows for the key of {count(len(several), 'row')}, such as "
            f"{_key_text(table, keys, several[0])}. Add a key, "
            "or take the first, the last, the mean or the sum."
        )
    if must_match and not matches.any():
        raise InputError(
            f"No row matches: the keys look like {_key_text(table, keys, 0)} here, "
            f"and {_key_text(other, tuple(pair[::-1] for pair in keys), 0)} in {quoted(other.name)}."
        )
    rows = _one_for_each_key(theirs, len(sizes), summary == "last")[ours]
    wanted = [column for name, column in other.columns.items() if name not in dict(keys).values()]
    wanted = [_summarised(column, theirs, summary) for column in wanted]
    headings = distinct_names([*table.columns, *(column.name for column in wanted)])[len(table.columns) :]
    added = {
        name: replace(taken(column, rows), name=name) for name, column in zip(headings, wanted, strict=True)
    }
    notes = (*table.notes, *about_file(other), _note(table, other, keys, matches, summary))
    return replace(table, columns={**table.columns, **added}, notes=notes, as_read=None)


def _codes(table: Table, other: Table, keys: Keys) -> tuple[Ints, Ints]:
    return row_codes([(table[ours], other[theirs]) for ours, theirs in keys], gaps_match=False)


def _one_for_each_key(codes: Ints, keys: int, is_last: bool) -> Ints:
    """Return a row for each code, and then −1 for a row that has none."""
    rows, order = np.full(keys + 1, -1), np.arange(len(codes))[:: 1 if is_last else -1]
    rows[codes[order]] = order
    rows[-1] = -1
    return rows


def _summarised(column: Column, codes: Ints, summary: Summary | None) -> Column:
    """What is no number has no mean or sum, so it stays as the first row has it."""
    if summary not in ("mean", "sum") or column.kind != "numeric":
        return column
    groups = pd.Series(column.values).groupby(codes)
    values = groups.transform(summary).where(groups.transform("count") > 0)
    return replace(column, values=values.to_numpy(), odd=None)


def _key_text(table: Table, keys: Keys, row: int) -> str:
    columns = (table[name] for name, _ in keys)
    return quoted(", ".join("" if c.missing[row] else c.text(c.values[row]) for c in columns))


def _note(table: Table, other: Table, keys: Keys, matches: Ints, summary: Summary | None) -> Note:
    lost = np.flatnonzero(matches == 0)
    said = (
        f"{len(table) - len(lost):,} of {count(len(table), 'row')} matched {quoted(other.name)} "
        f"by {names(name for name, _ in keys)}."
    )
    if len(lost):
        examples = dict.fromkeys(_key_text(table, keys, row) for row in lost[:5])
        said += f" The others, such as {listed(examples)}, are blank in its columns."
    if several := int((matches > 1).sum()):
        said += f" {several:,} matched several rows, and took the {summary}."
    return Note("joined", said, warning=bool(len(lost)))


def likely_keys(table: Table, other: Table) -> Keys:
    """Pick the pair of columns in which most distinct values match, and add namesakes until it is unique."""
    namesakes = list(named_alike(table.columns, other).items())
    pairs = namesakes + [(a, b) for a in _most_distinct(table) for b in _most_distinct(other)]
    some = sample_of(len(table), SAMPLE)

    def appeal(pair: tuple[str, str]) -> float:
        checkpoint()
        codes = shared_codes(taken(table[pair[0]], some), other[pair[1]])[0]
        is_named = 1 + 3 * (pair in namesakes) + is_named_as_id(pair[1])
        return float((codes >= 0).mean() * len(np.unique(codes[codes >= 0])) * is_named)

    ranked: list[Keys] = [(pair,) for pair in sorted(dict.fromkeys(pairs), key=appeal, reverse=True)]
    keys, *rest = ranked
    for further in (pair for pair in rest if pair[0] in namesakes):
        codes = _codes(table, other, keys)[1]
        if pd.Index(codes[codes >= 0]).is_unique:
            break
        keys += further
    return keys


def _most_distinct(table: Table) -> list[str]:
    some = sample_of(len(table), SAMPLE)
    sizes = {name: len(pd.unique(column.values[some])) for name, column in table.columns.items()}
    return sorted(sizes, key=lambda name: (not is_named_as_id(name), -sizes[name]))[:MOST_KEYS_TRIED]
