"""The typed table, and changing the kind of a column."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..lazy import lazy
from ..notes import InputError, Note
from ..spec import ColumnKind, Kind, Reading
from ..words import exact, names, quoted
from .days import as_dates
from .files.dates import parse_dates
from .files.numbers import parse_numbers


@dataclass(frozen=True, eq=False)
class Source:
    """A file as it was given. `bundled` is its name in the catalogue, if it comes from there."""

    name: str
    content: bytes = field(repr=False)
    bundled: str | None = None

    @lazy
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are floats (days since 1970 for a date; NaN if missing) or, where there are `levels`,
    positions in them (−1 if missing)."""

    name: str
    kind: Kind
    values: np.ndarray[Any, Any]
    levels: tuple[str, ...] | None = None
    unit: str = ""
    about: str = ""

    @property
    def is_quantity(self) -> bool:
        return self.kind in ("numeric", "date", "ordinal")

    @lazy
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.values) if self.levels is None else self.values < 0)

    @lazy
    def has_gaps(self) -> bool:
        return bool(self.missing.any())

    @lazy
    def varies(self) -> bool:
        present = self.values[~self.missing] if self.has_gaps else self.values
        return bool(len(present) and present.min() < present.max())

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit and self.unit not in self.name else self.name

    def numbers(self, rows: Ints | slice = slice(None)) -> Floats:
        """An ordinal counts as its rank: 0, 1, 2…"""
        values = self.values[rows] if isinstance(rows, slice) else self.values.take(rows)
        return values if self.levels is None else np.where(values < 0, np.nan, values)

    def shown(self, rows: Ints | slice = slice(None)) -> Any:
        """The values as a person would see them."""
        values = self.values[rows]
        if self.levels is not None:
            return np.array([*self.levels, None], dtype=object)[values]
        return as_dates(values) if self.kind == "date" else values

    def text(self, value: float) -> str:
        if self.levels is not None:
            return self.levels[int(value)]
        if self.kind == "date":
            return str(as_dates(np.array([value]))[0].astype("datetime64[s]")).removesuffix("T00:00:00")
        return exact(value)

    def as_levels(self) -> "Column":
        """Numbers and dates become labels, in order of size."""
        if self.levels is not None:
            return self
        codes, distinct = pd.factorize(self.values, sort=True)
        relabel, labels = pd.factorize(np.array([self.text(value) for value in distinct], dtype=object))
        return replace(self, kind="nominal", values=np.r_[relabel, -1][codes], levels=tuple(labels))

    def in_levels(self, levels: tuple[str, ...]) -> Ints:
        """Each row's position in other `levels`; −1 if it is missing or not among them."""
        position = {level: at for at, level in enumerate(levels)}
        return np.take([*(position.get(level, -1) for level in self.levels or ()), -1], self.values)


@dataclass(frozen=True, eq=False)
class Table:
    """`reading` is what the reader used, whether it was told or worked it out."""

    columns: Mapping[str, Column]
    name: str = "data"
    digest: str = ""
    reading: Reading = field(default_factory=Reading)
    sheets: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    credit: str = ""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())).values)

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            raise InputError(f"There is no column {quoted(name)}. The columns are {names(self.columns, 30)}.")
        return self.columns[name]

    def to_frame(self, rows: Ints | slice = slice(None)) -> pd.DataFrame:
        """The index counts the table's rows from 1."""
        index = pd.Index(np.arange(1, len(self) + 1)[rows], name="row")
        return pd.DataFrame({name: column.shown(rows) for name, column in self.columns.items()}, index=index)

    def with_columns(self, *columns: Column) -> "Table":
        return replace(self, columns={**self.columns, **{column.name: column for column in columns}})

    def with_kinds(self, kinds: tuple[ColumnKind, ...]) -> "Table":
        return self.with_columns(*(as_kind(self[wanted.column], wanted) for wanted in kinds))


def as_kind(column: Column, wanted: ColumnKind) -> Column:
    if wanted.kind in ("numeric", "date"):
        return _as_quantity(column, wanted.kind)
    if wanted.kind == "identifier":
        return replace(column.as_levels() if column.kind == "date" else column, kind="identifier")
    labelled = column.as_levels()
    # Levels that the order leaves out follow it; ones that this table lacks keep their place.
    levels = tuple(dict.fromkeys((*wanted.order, *(labelled.levels or ()))))
    return replace(labelled, kind=wanted.kind, values=labelled.in_levels(levels), levels=levels, unit="")


def _as_quantity(column: Column, kind: Kind) -> Column:
    if column.levels is None and (kind == "numeric" or column.kind == "date"):
        return replace(column, kind=kind)
    labelled = column.as_levels()
    texts = pd.Series(labelled.levels, dtype="str")
    if kind == "numeric":
        parsed = parse_numbers(texts, np.ones(len(texts)), None, ".").values
    else:
        parsed = parse_dates(texts, None, day_first_by_habit=False, digits_only=True).days
    if len(texts) and np.isnan(parsed).all():
        raise InputError(f"{quoted(column.name)} cannot be {kind}: it holds {names(texts[:3])}.")
    return replace(column, kind=kind, values=np.r_[parsed, np.nan][labelled.values], levels=None)
