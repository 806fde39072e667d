"""The first pass over a table in pieces: its parts, levels, ranges and gaps, and a sample."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, sample_of
from ..data.column import Column
from ..data.remarks import remarks
from ..data.table import Table
from ..design.derived import lineage, prepared
from ..design.gaps import Gaps, gaps_in, wants_complete_rows
from ..design.problem import used_rows
from ..design.roles import Roles, roles_in
from ..design.split import PARTS, Parts, hashed
from ..design.target import make_target, without_blank_words
from ..models.families.registry import outcome_of
from ..models.outcomes.classes import Classes
from ..models.rows.coded import sums_over_rows
from ..notes import InputError
from ..spec import Spec
from .hashed_parts import parts_in
from .piece_notes import PieceNotes
from .samples import Drawn, in_levels, merged_levels

MOST_LEVELS = 200_000


@dataclass(frozen=True, eq=False)
class PreparedPiece:
    """One piece, with the Spec's kinds, and its rows in their parts."""

    table: Table
    outcomes: Column  # the target's numbers, or its labels
    parts: Parts
    roles: Roles
    lost: Counter[str]
    gaps: Gaps

    @classmethod
    def of(
        cls, table: Table, spec: Spec, levels: Mapping[str, tuple[str, ...]], clusters: tuple[str, ...] = ()
    ) -> "PreparedPiece":
        """`levels` and `clusters` are the whole table's, once they are known."""
        table = without_blank_words(prepared(table, spec), spec)[0]
        table = table.with_columns(*(in_levels(table[name], order) for name, order in levels.items()))
        outcomes, roles = _outcomes(table[spec.target], spec), roles_in(table, spec)
        if spec.cluster and clusters:
            roles = replace(roles, groups=table[spec.cluster].as_levels().in_levels(clusters))
        elif spec.subject and not spec.cluster:
            roles = replace(roles, groups=hashed(table, spec.subject, 0, 2**31))
        part = parts_in(table, spec.split, ~outcomes.missing)
        used, lost = used_rows(table, spec, outcomes.numbers(), part)
        parts = Parts.of(part, used)
        gaps, complete = gaps_in(table, spec, parts.train)
        if gaps.rows and wants_complete_rows(spec):
            parts = replace(parts, train=parts.train[complete])
        return cls(table, outcomes, parts, roles, lost, gaps)

    def cases(self, rows: Ints) -> float:
        return len(rows) if (times := self.roles[rows].frequency) is None else float(times.sum())


def _outcomes(column: Column, spec: Spec) -> Column:
    if not isinstance(outcome_of(spec), Classes):
        return column
    if not spec.cuts or column.levels is not None:
        return column.as_levels()
    bands = make_target(column, spec)
    return Column(column.name, "ordinal", np.nan_to_num(bands.values, nan=-1).astype(int), bands.classes)


@dataclass(frozen=True, eq=False)
class Levels:
    """`counts` has a row for each level: the rows of each part, the training cases, and all the rows."""

    longest: tuple[str, ...]  # of the pieces' lists of levels
    counts: pd.DataFrame

    @classmethod
    def of(cls, column: Column, piece_rows: PreparedPiece) -> "Levels":
        levels, codes, train = column.levels or (), column.values + 1, piece_rows.parts.train
        counted = partial(np.bincount, minlength=len(levels) + 1)
        counts = {str(part): counted(codes[piece_rows.parts[part]]) for part in PARTS}
        counts |= {
            "cases": counted(codes[train], piece_rows.roles[train].frequency).astype(float),
            "all": counted(codes),
        }
        return cls(levels, pd.DataFrame(counts, index=["", *levels]))  # no level is empty

    def __add__(self, other: "Levels") -> "Levels":
        counts = self.counts.add(other.counts, fill_value=0)
        if len(counts) > MOST_LEVELS:
            raise InputError(f"A column has more than {MOST_LEVELS:,} levels, which is the limit.")
        return Levels(max(self.longest, other.longest, key=len), counts)

    def in_order(self, by_value: bool, first: tuple[str, ...]) -> tuple[str, ...]:
        return merged_levels(
            [self.longest, *((level,) for level in self.counts.index if level)], by_value, first
        )


@dataclass(frozen=True, eq=False)
class Range:
    """A quantity's range in the training rows, and its gaps in each part."""

    low: float
    high: float
    gaps: Ints
    cases: list[float]  # in training, that have a value, by piece

    @classmethod
    def of(cls, column: Column, piece_rows: PreparedPiece, cases: float) -> "Range":
        train, gaps = piece_rows.parts.train, np.zeros(len(PARTS), dtype=int)
        if column.has_gaps:
            gaps = np.array([np.count_nonzero(column.missing[piece_rows.parts[part]]) for part in PARTS])
            cases = piece_rows.cases(train := train[~column.missing[train]])
        x = column.numbers(train)
        return cls(float(x.min(initial=np.inf)), float(x.max(initial=-np.inf)), gaps, [cases])

    def __add__(self, other: "Range") -> "Range":
        return Range(
            min(self.low, other.low),
            max(self.high, other.high),
            self.gaps + other.gaps,
            self.cases + other.cases,
        )


@dataclass(frozen=True, eq=False)
class Survey:
    drawn: Drawn
    pieces: list[int]  # the positions of those that have rows
    lost: Counter[str]
    gaps: Gaps
    sizes: Ints  # of the parts
    cases: list[Floats]  # in each part, by piece
    totals: Floats  # for each part: its mass, and its weighted sums of y and of the exposure
    precision: float  # summed over the training rows
    levels: dict[str, Levels]
    ranges: dict[str, Range]
    outcomes: Levels | None
    clusters: Levels | None
    lowest: float  # of y, in any part
    notes: PieceNotes

    @classmethod
    def of(cls, table: Table, at: int, pieces: int, spec: Spec) -> "Survey":
        piece_rows = PreparedPiece.of(table, spec, {})
        parts, y = [piece_rows.parts[part] for part in PARTS], piece_rows.outcomes.numbers()
        columns = [
            piece_rows.table[name]
            for name in dict.fromkeys(
                [spec.target, *sorted(lineage(spec, [*spec.inputs, *spec.instruments]))]
            )
        ]
        outcomes = [y.take(rows) for rows in parts]
        cases = np.array([piece_rows.cases(rows) for rows in parts], dtype=float)
        trained = piece_rows.roles[parts[0]]
        return cls(
            Drawn.of(table, at, pieces),
            [at],
            piece_rows.lost,
            piece_rows.gaps,
            np.array([len(rows) for rows in parts]),
            [cases],
            np.array(
                [
                    _totals(values, piece_rows.roles[rows])
                    for values, rows in zip(outcomes, parts, strict=True)
                ]
            ),
            len(parts[0]) if trained.precision is None else float(trained.precision.sum()),
            {column.name: Levels.of(column, piece_rows) for column in columns if column.levels is not None},
            {column.name: Range.of(column, piece_rows, cases[0]) for column in columns if column.is_quantity},
            Levels.of(piece_rows.outcomes, piece_rows) if isinstance(outcome_of(spec), Classes) else None,
            Levels.of(piece_rows.table[spec.cluster].as_levels(), piece_rows) if spec.cluster else None,
            min(float(values.min(initial=np.inf)) for values in outcomes),
            PieceNotes.of(
                table.name,
                [*piece_rows.table.notes, *chain(*(remarks(column, table.lines) for column in columns))],
            ),
        )

    def __add__(self, other: "Survey") -> "Survey":
        summed = ("drawn", "pieces", "lost", "gaps", "sizes", "cases", "totals", "precision", "notes")
        return replace(
            self,
            **{name: getattr(self, name) + getattr(other, name) for name in summed},
            levels={name: found + other.levels[name] for name, found in self.levels.items()},
            ranges={name: found + other.ranges[name] for name, found in self.ranges.items()},
            outcomes=self.outcomes and other.outcomes and self.outcomes + other.outcomes,
            clusters=self.clusters and other.clusters and self.clusters + other.clusters,
            lowest=min(self.lowest, other.lowest),
        )

    def positions(self, cases: Sequence[float], most: int) -> "Share":
        """Locate the sample that a table in memory would take of these cases, which are given by piece."""
        starts = np.cumsum([0, *cases]).astype(int).tolist()
        return Share(dict(zip(self.pieces, starts, strict=False)), starts[-1], most)


@dataclass(frozen=True)
class Share:
    starts: dict[int, int]
    total: int
    most: int

    def within(self, at: int, cases: Floats) -> Ints:
        """The sample's rows in one piece, whose rows stand for these `cases`."""
        ends, chosen = self.starts[at] + np.cumsum(cases), sample_of(self.total, self.most)
        first, last = np.searchsorted(chosen, [self.starts[at], ends[-1] if len(ends) else 0])
        return np.asarray(np.searchsorted(ends, chosen[first:last], side="right"))


def _totals(y: Floats, roles: Roles) -> Floats:
    weights = roles.weights

    def total(values: Floats) -> float:
        return float(values.sum() if weights is None else sums_over_rows(weights, values))

    mass = len(y) if weights is None else weights.sum()
    return np.array([mass, total(y), mass if roles.exposure is None else total(roles.exposure)])
