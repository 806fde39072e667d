"""New rows beside a model, and the counts of them that add up over the pieces of a large table."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Ints
from ...data.table import Table
from ...design.problem import Problem
from ...notes import Note
from ..checks.held_out import HeldOut
from ..predict.new_rows import conformed, known_values
from ..predict.predictor import Predictor
from ..predict.profile import Profile
from .outcomes import already_used, with_outcomes, within_filters


@dataclass(frozen=True, eq=False)
class Counts:
    """`rows` are those that are neither `filtered` out nor `old`. The `scored` ones have a target.

    For each of the profile's features, `sizes` has the rows in its bins, and `levels` those that occur.
    """

    rows: int
    filtered: int
    old: int
    scored: int
    sizes: tuple[Ints, ...]
    levels: tuple[frozenset[str], ...]

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.rows + other.rows,
            self.filtered + other.filtered,
            self.old + other.old,
            self.scored + other.scored,
            tuple(map(np.add, self.sizes, other.sizes)),
            tuple(map(frozenset.union, self.levels, other.levels)),
        )


@dataclass(frozen=True, eq=False)
class Batch:
    """`table` has the model's inputs. `held` is of those `rows` that have a target."""

    table: Table
    rows: Ints
    held: HeldOut | None
    counts: Counts
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, predictor: Predictor, profile: Profile, given: Table, learnt_from: Problem | None) -> "Batch":
        table, kept = conformed(given, predictor.inputs), within_filters(profile, given)
        old = kept & (already_used(learnt_from, given) if learnt_from else False)
        rows = np.flatnonzero(kept & ~old)
        held = with_outcomes(predictor.outputs[0], profile, given, table, rows)
        columns = [table[bins.column] for bins in profile.bins]
        counts = Counts(
            len(rows),
            int((~kept).sum()),
            int(old.sum()),
            held.problem.size(held.rows) if held else 0,
            tuple(bins.counted(table[bins.column], rows) for bins in profile.bins),
            tuple(
                frozenset(map(column.text, np.unique(known_values(column, rows)) if column.levels else ()))
                for column in columns
            ),
        )
        return cls(table, rows, held, counts, (*(note for note in given.notes if note.warning), *table.notes))
