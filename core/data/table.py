"""A file as it was given, and the typed table that is made of it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..arrays import Bits, Floats, Ints
from ..lazy import lazy
from ..notes import InputError, Note
from ..spec import ColumnKind, Reading
from ..words import names, quoted
from .column import Column
from .files.conventions import Conventions
from .kinds import as_kind
from .remarks import remarks


@dataclass(frozen=True, eq=False)
class Source:
    """A file as it was given. `bundled` is its name in the catalogue, if it comes from there."""

    name: str
    content: bytes = field(repr=False)
    bundled: str | None = None

    @lazy
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


@dataclass(frozen=True)
class Line:
    """One of a file's first or last lines, and what the reader took it for."""

    number: int
    role: str
    text: str


@dataclass(frozen=True, eq=False)
class Portions:
    """Each row of a divided table is this `share` of the file's row at `origin`.

    The file's rows come first, in their places. If `together`, no fold may part the portions of a row.
    """

    origin: Ints
    share: Floats
    together: bool


@dataclass(frozen=True, eq=False)
class Table:
    """`reading` is what the reader used, whether it was told or worked it out. `lines` has each row's."""

    columns: Mapping[str, Column]
    name: str = "data"
    digest: str = ""
    reading: Reading = field(default_factory=Reading)
    sheets: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    credit: str = ""
    conventions: Conventions = field(default_factory=Conventions)
    lines: Ints | None = None
    ends: tuple[Line, ...] = ()
    as_read: Mapping[str, Column] | None = None  # the columns before any was changed or added
    portions: Portions | None = None
    fingerprints: Bits | None = None  # of a sample's rows as read, so that they are split as in their files

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())).values)

    @property
    def rows_in_all(self) -> int:
        """More than its own, if it is a sample of a larger table."""
        return len(self)

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            raise InputError(f"There is no column {quoted(name)}. The columns are {names(self.columns, 30)}.")
        return self.columns[name]

    def to_frame(self, rows: Ints | slice = slice(None)) -> pd.DataFrame:
        """The index counts the table's rows from 1."""
        index = pd.Index(self.origins(np.arange(len(self))[rows]) + 1, name="row")
        return pd.DataFrame({name: column.shown(rows) for name, column in self.columns.items()}, index=index)

    def origins(self, rows: Ints) -> Ints:
        """The positions of these rows in the file."""
        return rows if self.portions is None else self.portions.origin[rows]

    def divided(self, portions: Portions) -> "Table":
        columns = {
            name: replace(column, values=column.values[portions.origin], odd=None)
            for name, column in self.columns.items()
        }
        return replace(self, columns=columns, as_read=None, portions=portions, fingerprints=None)

    def with_columns(self, *columns: Column) -> "Table":
        changed = {**self.columns, **{column.name: column for column in columns}}
        return replace(self, columns=changed, as_read=self.as_read or self.columns)

    def with_kinds(self, kinds: tuple[ColumnKind, ...]) -> "Table":
        """What was remarked on a column is said anew, so that no note outlives its cause."""
        changed = [as_kind(self[wanted.column], wanted, self.conventions) for wanted in kinds]
        stale = {note.message for column in changed for note in remarks(self[column.name], self.lines)}
        notes = [note for note in self.notes if note.message not in stale]
        notes += [note for column in changed for note in remarks(column, self.lines)]
        return replace(self.with_columns(*changed), notes=tuple(notes))
