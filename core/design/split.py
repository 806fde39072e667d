"""Which rows train, validate and test, and the folds within the training rows.

A link must rebuild the same split for ever. So this uses `RandomState`, whose stream numpy has
frozen, and a golden test pins the result.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..data.column import Column
from ..data.table import Table
from ..models.rows import Folds
from ..notes import InputError
from ..spec import Spec, Split, SplitMethod
from ..words import names, quoted, words_in
from .hashing import drawn
from .subjects import subject_codes

Part = Literal["train", "validation", "test"]
PARTS: tuple[Part, ...] = ("train", "validation", "test")
NO_PART = -1
_TIME_WORDS = {"date", "time", "timestamp", "year", "yr", "quarter", "month", "week", "day", "sold", "sale"}
_PART_WORDS = {"train": 0, "training": 0, "validation": 1, "valid": 1, "val": 1, "test": 2, "testing": 2}


@dataclass(frozen=True, eq=False)
class Parts:
    """Positions in the table, in the table's order."""

    train: Ints
    validation: Ints
    test: Ints

    @classmethod
    def of(cls, part: Ints, used: Bools) -> "Parts":
        return cls(*(np.flatnonzero(used & (part == k)) for k in range(len(PARTS))))

    def __getitem__(self, part: Part) -> Ints:
        rows: Ints = getattr(self, part)
        return rows


def assign_parts(table: Table, split: Split, wanted: Bools, classes: Ints | None) -> Ints:
    """Each row's position in `PARTS`, or `NO_PART`. With `classes`, a random split is stratified."""
    if split.is_by_chance and split.train == 100:
        return np.zeros(len(table), dtype=np.int8)
    if split.method == "hash":
        return _by_hash(table, split)
    if split.column is None:
        return _at_random(len(table), split, classes)
    column = table[split.column]
    if split.method == "column":
        return _as_labelled(column)
    if split.method == "time":
        if not column.is_quantity:
            raise InputError(
                f"A split by time needs a date or a number, and {quoted(column.name)} is neither."
            )
        return _in_order(column.numbers(), split, wanted)
    return _in_order(_shuffled_groups(column, slice(None), split, split.seed), split)


def method_in_words(split: Split) -> str:
    how = {
        "random": "at random",
        "hash": "by a hash of each row",
        "time": "by time, on",
        "group": "by groups of",
        "column": "as given by",
    }
    if split.is_by_chance and split.column:
        return f"at random, keeping each {quoted(split.column)} together"
    return how[split.method] + f" {quoted(split.column)}" * bool(split.column)


def is_timely(column: Column) -> bool:
    """Does it say when a row happened? The year in which a house was built does not."""
    words = set(words_in(column.name))
    return column.kind == "date" or bool(words - {"sold", "sale"} and words <= _TIME_WORDS)


def time_columns(table: Table, spec: Spec) -> list[str]:
    """The features along which a prediction can be a forecast."""
    by_time = spec.split.column if spec.split.method == "time" else None
    return [
        name
        for name in spec.chosen
        if table[name].is_quantity and (name == by_time or is_timely(table[name]))
    ]


def may_be_time(column: Column) -> bool:
    """A date, a number that is named like a time, or one that only rises down the table."""
    named = set(words_in(column.name)) & {*_TIME_WORDS, "period", "season", "wave", "t"} - {"sold", "sale"}
    return column.is_quantity and bool(
        column.kind == "date" or named or (np.diff(column.numbers()) >= 0).all()
    )


def splitting_columns(table: Table, method: SplitMethod) -> list[str]:
    """The columns that a split can follow, the likeliest first."""
    columns = [
        column for column in table.columns.values() if column.varies and method not in ("random", "hash")
    ]
    if method == "time":
        columns = [column for column in columns if may_be_time(column)]
        columns.sort(key=lambda column: (column.kind != "date", not is_timely(column)))
    elif method == "group":
        columns.sort(key=lambda column: (column.kind != "nominal", -len(column.levels or ())))
    else:
        columns = [c for c in columns if c.levels and all(level.lower() in _PART_WORDS for level in c.levels)]
    return [column.name for column in columns]


def make_folds(table: Table, rows: Ints, split: Split, count: int, repeat: int = 0) -> Folds:
    """Pairs of (fitting, held-out) positions within `rows`, made the way the split was.

    Folds by group keep a group together. Folds by time hold out later rows than they fit on.
    """
    seed = (split.seed + 1 + repeat) % 2**32
    if split.method == "time" and split.column:
        block = _blocks(table[split.column].numbers(rows), count + 1)
        pairs = [(block < k, block == k) for k in range(1, count + 1)]
    elif split.method == "hash":
        block = hashed_folds(table, split, count, repeat)[rows]
        pairs = [(block != k, block == k) for k in range(count)]
    else:
        grouped = split.column and split.method in ("group", "random")
        order = (
            _shuffled_groups(table[str(split.column)], rows, split, seed)
            if grouped
            else _shuffled_rows(table, rows, seed)
        )
        block = _blocks(order, count)
        pairs = [(block != k, block == k) for k in range(count)]
    folds: Folds = [
        (np.flatnonzero(fit), np.flatnonzero(held)) for fit, held in pairs if fit.sum() > 1 and held.any()
    ]
    if len(folds) < 2:
        raise InputError("There are too few training rows, dates or groups for cross-validation.")
    return folds


def hashed_folds(table: Table, split: Split, count: int, repeat: int = 0) -> Ints:
    return hashed(table, split.column, split.seed + 1 + repeat, count)


def _by_hash(table: Table, split: Split) -> Ints:
    parts = np.repeat(np.arange(len(PARTS), dtype=np.int8), [split.train, split.validation, split.test])
    return parts[hashed(table, split.column, split.seed, 100)]


def hashed(table: Table, subject: str | None, seed: int, among: int) -> Ints:
    """One of `among` numbers for each row: the same for the rows of a subject, in whichever piece."""
    by_row = drawn(table, seed, among)
    if subject is None:
        return by_row
    return np.where(table[subject].missing, by_row, drawn(Table({subject: table[subject]}), seed, among))


def _sizes(rows: int, split: Split) -> tuple[int, int]:
    """Where the training rows end, and where the validation rows end."""
    return (rows * split.train + 50) // 100, (rows * (split.train + split.validation) + 50) // 100


def _at_random(rows: int, split: Split, classes: Ints | None) -> Ints:
    order = np.random.RandomState(split.seed).permutation(rows)
    strata = [order] if classes is None else [order[classes[order] == k] for k in np.unique(classes)]
    parts = np.full(rows, NO_PART, dtype=np.int8)
    for members in strata:
        for part, chosen in enumerate(np.split(members, _sizes(len(members), split))):
            parts[chosen] = part
    return parts


def _rank(keys: Floats, among: Floats) -> Ints:
    """How many are smaller. Equal keys share a rank, and so stay together."""
    return np.searchsorted(np.sort(among), keys)


def _in_order(keys: Floats, split: Split, wanted: Bools | bool = True) -> Ints:
    """The wanted rows set the cuts. The others fall between the same cuts, for a further target's sake."""
    known = ~np.isnan(keys)
    counted = keys[known & wanted]
    ends = np.array(_sizes(len(counted), split))
    if split.fill_parts and split.method != "group":
        ends = _sparing_each_part(ends, np.unique(_rank(counted, counted)), split)
    return np.where(known, np.searchsorted(ends, _rank(keys, counted), side="right"), NO_PART)


def _sparing_each_part(ends: Ints, starts: Ints, split: Split) -> Ints:
    """Equal keys make one block, and blocks begin at `starts`. Each part with a share gets one, if it can."""
    has_validation, has_test = int(split.validation > 0), int(split.test > 0)
    if len(starts) <= has_validation + has_test:
        return ends
    trained, validated = np.searchsorted(starts, ends)  # how many blocks lie before each end
    trained = np.clip(trained, 1, len(starts) - has_validation - has_test)
    validated = np.clip(validated, trained + 1, len(starts) - has_test) if has_validation else trained
    moved = np.array([trained, validated])
    return np.where(moved == np.searchsorted(starts, ends), ends, np.r_[starts, ends.max()][moved])


def _blocks(keys: Floats, count: int) -> Ints:
    return _rank(keys, keys) * count // len(keys)


def _shuffled_rows(table: Table, rows: Ints, seed: int) -> Floats:
    is_together = table.portions is not None and table.portions.together
    codes = pd.factorize(table.origins(rows))[0] if is_together else np.arange(len(rows))
    return np.asarray(np.random.RandomState(seed).permutation(codes.max(initial=-1) + 1)[codes], dtype=float)


def _shuffled_groups(column: Column, rows: Ints | slice, split: Split, seed: int) -> Floats:
    """A split by group has no place for a row with no group. A random one has."""
    by_group = split.method == "group"
    codes = pd.factorize(column.numbers(rows), sort=True)[0] if by_group else subject_codes(column, rows)
    return np.asarray(np.r_[np.random.RandomState(seed).permutation(codes.max() + 1), np.nan][codes])


def _as_labelled(column: Column) -> Ints:
    column = column.as_levels()
    levels = column.levels or ()
    if unknown := [level for level in levels if level.lower() not in _PART_WORDS]:
        raise InputError(
            f"{quoted(column.name)} must hold only train, validation or test, but it has {names(unknown, 3)}."
        )
    return np.take([*(_PART_WORDS[level.lower()] for level in levels), NO_PART], column.values)
