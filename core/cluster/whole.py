"""A table in pieces: what its columns are, and a pass over all of it."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from ..arrays import sample_of
from ..notes import InputError
from ..reading.column import Column, tells_rows_apart
from ..reading.files.reader import Precedent, precedent_of
from ..reading.table import Table
from ..rows import added
from ..spec import Reading
from ..words import names, quoted
from .pieces import Piece, naming, pieces_of
from .samples import Drawn, rows_of, stacked
from .workers import results

Result = TypeVar("Result")

FIRST_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Template:
    """How the first rows were read. Every piece is made to match."""

    source: str
    reading: Reading
    like: Precedent
    columns: Mapping[str, Column]  # with no rows
    token: str = field(default_factory=secrets.token_hex)  # tells this opening of the table from any other

    def read(self, piece: Piece, at: int) -> Table:
        return replace(self.matched(piece.read(self.reading, self.like)[0]), digest=f"{self.token} {at}")

    def matched(self, table: Table) -> Table:
        if table.columns.keys() != self.columns.keys():
            lacks, has = (
                [name for name in a.columns if name not in b.columns]
                for a, b in ((self, table), (table, self))
            )
            what = " and ".join([f"lacks {names(lacks)}"] * bool(lacks) + [f"has {names(has)}"] * bool(has))
            raise InputError(f"Its columns are not those of {self.source}: it {what}.")
        return Table({name: self._matched(table[name]) for name in self.columns}, habits=table.habits)

    def _matched(self, column: Column) -> Column:
        model = self.columns[column.name]
        if model.levels is not None:
            return replace(column.as_levels(), kind=model.kind)
        if column.levels is None and (column.kind == "date") == (model.kind == "date"):
            return column.but(kind=model.kind)
        if column.missing.all():
            return replace(model, values=np.full(len(column.values), np.nan))
        raise InputError(f"{quoted(column.name)} is {column.kind} here, but {model.kind} in {self.source}.")


@dataclass(frozen=True, eq=False)
class Whole:
    pieces: tuple[Piece, ...]
    scheduler: str
    template: Template
    rows: int = 0  # once they have been counted

    def reduce(
        self,
        doing: str,
        work: Callable[[Table, int], Result | None],
        merge: Callable[[Result, Result], Result] = added,
    ) -> Result:
        """`work` gets each piece's rows and its position, and gives None if it has nothing to add."""
        template = self.template

        def of_piece(piece: Piece, at: int) -> Result | None:
            table = template.read(piece, at)
            return work(table, at) if len(table) else None

        return reduce(
            merge, (own for own in results(self.scheduler, self.pieces, of_piece, doing) if own is not None)
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class PartOfWhole(Table):
    """Some rows that stand for a table in pieces: its first, or a random sample."""

    whole: Whole

    @classmethod
    def of(cls, table: Table, whole: Whole) -> "PartOfWhole":
        return cls(**{own.name: getattr(table, own.name) for own in fields(Table)}, whole=whole)

    def sampled(self) -> "PartOfWhole":
        pieces = len(self.whole.pieces)
        return self.with_rows(
            self.whole.reduce("Drawing a sample", lambda table, at: Drawn.of(table, at, pieces))
        )

    def with_rows(self, drawn: Drawn) -> "PartOfWhole":
        (sample,) = drawn.trimmed().tables
        columns = {
            name: replace(own, unit=self[name].unit, about=self[name].about)
            for name, own in sample.columns.items()
        }
        return replace(self, columns=columns, as_read=None, whole=replace(self.whole, rows=drawn.rows))


def open_whole(data: Any, reading: Reading, scheduler: str = "") -> PartOfWhole:
    """Reads only the first rows. They decide the columns and their kinds."""
    pieces = pieces_of(data)
    first = _first_pieces(pieces, reading, scheduler)
    source, table = next(iter(first.items()))
    # A column that is empty in one piece says nothing of its kind.
    models = {
        name: next(
            (own[name] for own in first.values() if name in own.columns and not own[name].missing.all()),
            Column(name, "numeric", np.empty(0)),
        )
        for name in table.columns
    }
    like = precedent_of(
        replace(table, columns={name: own for name, own in models.items() if len(own.values)})
    )
    bare = {
        name: replace(own, values=own.values[:0], levels=own.levels and (), odd=None)
        for name, own in models.items()
    }
    template, matched = Template(source.name, reading, like, bare), []
    for piece, own in first.items():
        with naming(piece.name):
            matched.append(template.matched(own))
    columns = {name: _with_kind(own) for name, own in stacked(matched).columns.items()}
    template = replace(
        template, columns={name: replace(own, kind=columns[name].kind) for name, own in bare.items()}
    )
    head = Table(columns, "data", template.token, table.reading, habits=table.habits)
    return PartOfWhole.of(head, Whole(pieces, scheduler, template))


def _first_pieces(pieces: tuple[Piece, ...], reading: Reading, scheduler: str) -> dict[Piece, Table]:
    def start(piece: Piece, _at: int) -> Table:
        table = piece.read(reading, None)[0]
        return replace(rows_of(table, sample_of(len(table), FIRST_ROWS)), reading=table.reading)

    found: dict[Piece, Table] = {}
    for piece in pieces:
        (table,) = results(scheduler, [piece], start, "Reading the first rows")
        found |= {piece: table} if len(table) else {}
        if sum(map(len, found.values())) >= FIRST_ROWS:
            break
    if not found:
        raise InputError("The table has no rows of data.")
    return found


def _with_kind(column: Column) -> Column:
    """Text that tells a small piece's rows apart may be a category among more rows."""
    if column.kind != "identifier" or column.levels is None:
        return column
    return (
        column
        if tells_rows_apart(len(column.levels), int((~column.missing).sum()))
        else replace(column, kind="nominal")
    )
