"""A model held against new rows in pieces. Counts and scores are summed, and the rest rests on a sample."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..data.table import Table
from ..design.problem import Problem
from ..models.families.registry import outcome_of
from ..models.outcomes.outcome import Context, Metrics, Tally
from ..notes import InputError, Note
from ..results.checks.held_out import HeldOut
from ..results.monitor.batch import Batch, Counts
from ..results.monitor.checkup import Checkup, judged
from ..results.predict.predictor import Predictor
from ..results.predict.profile import Profile
from .piece_notes import PieceNotes
from .population import as_one_row, ranking_step
from .samples import Drawn
from .whole import PartOfWhole, Whole


def check_up_whole(
    predictor: Predictor,
    profile: Profile,
    first: PartOfWhole,
    completed: Callable[[Table], Table],
    learnt_from: Problem | None,
) -> Checkup:
    """`completed` adds the columns that are looked up or set."""
    if profile.question.survival:
        raise InputError("A survival model is scored against all the rows at once, which Dask does not have.")
    whole, pieces = first.whole, len(first.whole.pieces)

    def batch_of(table: Table) -> Batch:
        return Batch.of(predictor, profile, completed(table), learnt_from)

    def count(table: Table, at: int) -> tuple[Drawn, Counts, Floats, PieceNotes]:
        batch = batch_of(table)
        return (
            Drawn.of(table, at, pieces),
            batch.counts,
            _totals(batch.held),
            PieceNotes.of(table.name, batch.notes),
        )

    drawn, counts, totals, remarked = whole.reduce("Counting the rows", count)
    sample = batch_of(first.with_rows(drawn))
    notes, metrics = [*whole.notes, *remarked.said()], sample.held.metrics() if sample.held else {}
    if len(sample.rows) < counts.rows:
        said = (
            f"The scores and the drift use all {counts.rows:,} rows. The verdict, the bias, the ratio, the "
            f"coverage and each drift's effect use a random sample of {len(sample.rows):,}."
        )
        notes.append(Note("sample", said))
        if sample.held:
            mean = as_one_row(*totals)
            metrics = _metrics(
                whole, batch_of, Context(mean, mean, ranking_step(counts.scored, sample.held.eta))
            )
    return judged(predictor, profile, replace(sample, counts=counts, notes=tuple(notes)), metrics)


def _totals(held: HeldOut | None) -> Floats:
    """Sum the weights, the target and the exposure."""
    if held is None:
        return np.zeros(3)
    truth = held.truth
    exposure = truth.mass if truth.exposure is None else truth.total(truth.exposure)
    return np.array([truth.mass, truth.total(truth.actual), exposure])


def _metrics(whole: Whole, batch_of: Callable[[Table], Batch], context: Context) -> Metrics:
    def tally(table: Table, _at: int) -> Tally | None:
        if (held := batch_of(table).held) is None:
            return None
        return outcome_of(held.spec).tally(held.truth, held.eta, held.link, held.spec, context)

    return whole.reduce("Scoring", tally).metrics()
