"""A table in pieces: what its columns are, and a pass over all of it."""

import secrets
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from ..arrays import sample_of
from ..data.column import Column, tells_rows_apart
from ..data.kinds import respelt
from ..data.likely import is_postcode
from ..data.reader import TrainingFormat, training_format_of
from ..data.spellings import usual_spellings
from ..data.table import Table
from ..models.rows import added
from ..notes import InputError, Note
from ..spec import Reading
from ..words import quoted
from .census import Census, take_census
from .pieces import Partition, Piece, naming, pieces_of, require_same_columns
from .samples import Drawn, in_levels, rows_of, stacked
from .workers import results

Result = TypeVar("Result")

FIRST_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Template:
    """How the first rows were read. Every piece is made to match."""

    source: str
    reading: Reading
    like: TrainingFormat
    columns: Mapping[str, Column]  # with no rows
    # By column, the spellings that others give way to. None where levels are taken as they are written.
    spellings: Mapping[str, tuple[str, ...]] | None
    token: str = field(default_factory=secrets.token_hex)  # tells this opening of the table from any other

    def read(self, piece: Piece, at: int) -> Table:
        table = self.matched(piece.read(self.reading, self.like)[0])
        return replace(table, name=piece.name, digest=f"{self.token} {at}")

    def matched(self, table: Table) -> Table:
        require_same_columns(table.columns, self.columns, self.source)
        columns = {name: self._matched(table[name]) for name in self.columns}
        relabelled = (
            Note(
                "relabelled",
                f"{quoted(name)} is {table[name].kind} here, but has levels in {self.source}. "
                "Each value is read as a level.",
                name,
                warning=True,
            )
            for name, column in columns.items()
            if column.levels and table[name].levels is None
        )
        notes = (*table.notes, *relabelled)
        return Table(
            columns, notes=notes, conventions=table.conventions, lines=table.lines, as_read=table.as_read
        )

    def _matched(self, column: Column) -> Column:
        model = self.columns[column.name]
        if model.levels is not None:
            column = replace(column.as_levels(), kind=model.kind)
            if self.spellings is None or model.kind != "nominal":
                return column
            usual = usual_spellings(
                dict.fromkeys([*self.spellings.get(column.name, ()), *(column.levels or ())])
            )
            return (
                in_levels(respelled := respelt(column, usual), tuple(sorted(respelled.levels or ())))
                if usual.keys() & set(column.levels or ())
                else column
            )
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
    notes: tuple[Note, ...]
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
            merge,
            (
                result
                for result in results(self.scheduler, self.pieces, of_piece, doing)
                if result is not None
            ),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class PartOfWhole(Table):
    """Some rows that stand for a table in pieces: its first, or a random sample."""

    whole: Whole

    @classmethod
    def of(cls, table: Table, whole: Whole) -> "PartOfWhole":
        return cls(**{field.name: getattr(table, field.name) for field in fields(Table)}, whole=whole)

    @property
    def rows_in_all(self) -> int:
        return self.whole.rows

    def reduce(
        self,
        doing: str,
        work: Callable[[Table, int], Result],
        first: int,
        merge: Callable[[Result, Result], Result] = added,
    ) -> Result:
        """A sample of every row saves reading the pieces again. It is then taken for the piece at `first`."""
        return work(self, first) if len(self) == self.whole.rows else self.whole.reduce(doing, work, merge)

    def spelt_as(self, more: Mapping[str, Iterable[str]]) -> "PartOfWhole":
        """Add these spellings after those of the first rows."""
        template = self.whole.template
        known = {
            name: (*spellings, *more.get(name, ())) for name, spellings in (template.spellings or {}).items()
        }
        return replace(self, whole=replace(self.whole, template=replace(template, spellings=known)))

    def with_codes(self, more: Mapping[str, tuple[float, ...]]) -> "PartOfWhole":
        """Take these codes for no answer too, in every piece."""
        template, known = self.whole.template, self.whole.template.like.missing_codes
        codes = known | {name: tuple(sorted({*known.get(name, ()), *found})) for name, found in more.items()}
        template = replace(template, like=replace(template.like, missing_codes=codes))
        return replace(self, whole=replace(self.whole, template=template))

    def sampled(self) -> "PartOfWhole":
        pieces = len(self.whole.pieces)
        return self.with_rows(
            self.whole.reduce("Drawing a sample", lambda table, at: Drawn.of(table, at, pieces))
        )

    def with_rows(self, drawn: Drawn) -> "PartOfWhole":
        drawn = drawn.trimmed()
        (sample,) = drawn.tables
        columns = {
            name: replace(column, unit=self[name].unit, about=self[name].about)
            for name, column in sample.columns.items()
        }
        whole = replace(self.whole, rows=drawn.rows)
        return replace(self, columns=columns, as_read=None, fingerprints=drawn.fingerprints, whole=whole)


def open_whole(
    data: Any, reading: Reading, scheduler: str = "", trained: TrainingFormat | None = None
) -> PartOfWhole:
    """The first rows decide the columns and their kinds, as far as the census has not.

    New rows are read as those that a model was `trained` on.
    """
    census = take_census(pieces_of(data), reading, scheduler, trained)
    first = _first_pieces(census, reading, scheduler)
    source, table = next(iter(first.items()))
    # A column that is empty in one piece says nothing of its kind.
    models = {
        name: next(
            (
                piece_table[name]
                for piece_table in first.values()
                if name in piece_table.columns and not piece_table[name].missing.all()
            ),
            table[name],
        )
        for name in table.columns
    }
    used = replace(table.reading, day_first=census.like.day_first) if census.like else table.reading
    like = training_format_of(Table(models, reading=used, as_read=_numbers_as_read(models)))
    bare = {
        name: replace(model, values=model.values[:0], levels=model.levels and (), odd=None)
        for name, model in models.items()
    }
    template, matched = Template(source.name, reading, like, bare, None), []
    for piece, found in first.items():
        with naming(piece.name):
            matched.append(template.matched(found))
    columns = {name: _with_kind(column) for name, column in stacked(matched).columns.items()}
    template = replace(
        template, columns={name: replace(column, kind=columns[name].kind) for name, column in bare.items()}
    )
    if not (reading.keep_case or isinstance(source, Partition)):
        template = replace(
            template,
            spellings={
                name: _commonest_first(column) for name, column in columns.items() if column.kind == "nominal"
            },
        )
        columns = dict(template.matched(Table(columns)).columns)
    head = Table(columns, "data", template.token, used, conventions=table.conventions)
    return PartOfWhole.of(head, Whole(census.pieces, scheduler, template, census.notes))


def _first_pieces(census: Census, reading: Reading, scheduler: str) -> dict[Piece, Table]:
    """Enough for the first rows, and then any that is the first to fill a column."""
    like, rest = census.like, deque(census.pieces)

    def start(piece: Piece, _at: int) -> Table:
        table = piece.read(reading, like)[0]
        firsts = [column.missing.argmin() for column in table.columns.values() if column.has_gaps]
        rows = np.union1d(sample_of(len(table), FIRST_ROWS), np.array(firsts, dtype=int))
        return replace(rows_of(table, rows), reading=table.reading)

    found: dict[Piece, Table] = {}
    while rest and sum(map(len, found.values())) < FIRST_ROWS:
        (table,) = results(scheduler, [piece := rest.popleft()], start, "Reading the first rows")
        found |= {piece: table} if len(table) else {}
    if not found:
        raise InputError("The table has no rows of data.")
    unseen = set.intersection(*map(_empty_columns, found.values()))
    later = zip(rest, results(scheduler, list(rest), start, "Looking for values"), strict=True)
    while unseen and (pair := next(later, None)):
        if unseen - (empty := _empty_columns(pair[1])):
            found[pair[0]], unseen = pair[1], unseen & empty
    return found


def _commonest_first(column: Column) -> tuple[str, ...]:
    counts = np.bincount(column.values[~column.missing], minlength=len(column.levels or ()))
    return tuple(column.text(code) for code in np.argsort(-counts, kind="stable"))


def _numbers_as_read(columns: Mapping[str, Column]) -> dict[str, Column]:
    """A postcode is read as a number first, in every piece as in memory, so that rows hash alike."""
    return {
        name: replace(column, levels=None) if column.levels and is_postcode(column) else column
        for name, column in columns.items()
    }


def _empty_columns(table: Table) -> set[str]:
    return {name for name, column in table.columns.items() if column.missing.all()}


def _with_kind(column: Column) -> Column:
    """Text that tells a small piece's rows apart may be a category among more rows."""
    if column.kind != "identifier" or column.levels is None:
        return column
    return (
        column
        if tells_rows_apart(len(column.levels), int((~column.missing).sum()))
        else replace(column, kind="nominal")
    )
