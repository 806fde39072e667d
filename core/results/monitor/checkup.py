"""A model held against new rows, down to one verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...arrays import Bools
from ...data.table import Table
from ...design.problem import Problem
from ...models.outcomes.outcome import Metrics
from ...notes import InputError, Note
from ...words import amount, count, listed, names, number, percent, quoted
from ..checks.held_out import HeldOut
from ..predict.predictor import Output, Predictor
from ..predict.profile import Gauge, Profile
from .batch import Batch, Counts
from .drift import Drift, drifts_of
from .gauges import gauges_of

FEWEST_ROWS = 20
BEYOND_CHANCE = 2.8  # standard errors
# Large enough to act on: a rise of the error, a bias as a share of it, and changes of ratio and coverage.
WORSE, BIASED, SLID, UNCOVERED = 1.1, 0.15, 0.02, 0.04

Verdict = Literal["keep", "refit", "watch", "unjudged"]


@dataclass(frozen=True, eq=False)
class Checkup:
    """`held` and `covered` are of the rows that have a target."""

    rows: int
    held: HeldOut | None
    metrics: Metrics
    covered: Bools | None
    gauges: dict[str, Gauge]
    drifts: list[Drift]
    notes: list[Note]
    verdict: Verdict
    reason: str


def check_up(
    predictor: Predictor, profile: Profile, given: Table, learnt_from: Problem | None = None
) -> Checkup:
    """Rows that the model was `learnt_from`, if that is known, are not new."""
    batch = Batch.of(predictor, profile, given, learnt_from)
    return judged(predictor, profile, batch, batch.held.metrics() if batch.held else {})


def judged(predictor: Predictor, profile: Profile, batch: Batch, metrics: Metrics) -> Checkup:
    """The batch's rows may be a sample of those that it counts."""
    output, held, rows = predictor.outputs[0], batch.held, batch.counts.rows
    _require_rows(batch)
    covered, gauges = None, {}
    if held:
        if output.interval and output.interval.method != "none":
            ends = output.columns(batch.table, held.rows)
            covered = (ends["lower"] <= held.truth.actual) & (held.truth.actual <= ends["upper"])
        gauges = gauges_of(held, covered)
    scored, drifts = held.problem.size(held.rows) if held else 0, drifts_of(predictor, profile, batch)
    faults = list(_faults(output, profile, gauges, scored)) if scored >= FEWEST_ROWS else None
    verdict = _verdict(output, rows, faults, [drift.bins.column for drift in drifts if drift.has_drifted])
    notes = [*batch.notes, *_left_out(batch.counts)]
    return Checkup(rows, held, metrics, covered, gauges, drifts, notes, *verdict)


def _require_rows(batch: Batch) -> None:
    if batch.counts.old and not len(batch.rows):
        raise InputError("None of these rows is new: the model was built with all of them.")
    if not len(batch.rows):
        raise InputError("The model's filters leave out every one of these rows.")


def _left_out(counts: Counts) -> Iterator[Note]:
    kind = "rows left out"
    if counts.filtered:
        yield Note(kind, f"{count(counts.filtered, 'row')} that the model's filters leave out took no part.")
    if counts.old:
        yield Note(
            kind, f"{count(counts.old, 'row')} that the model was built with took no part.", decision=True
        )
    if 0 < counts.scored < counts.rows:
        unscored = count(counts.rows - counts.scored, "row")
        yield Note(kind, f"{unscored} with no usable target took no part in the scores.")


def _verdict(output: Output, rows: int, faults: list[str] | None, drifted: list[str]) -> tuple[Verdict, str]:
    moved = f"{names(drifted, 3)} {'has' if len(drifted) == 1 else 'have'} drifted"
    if faults:
        return "refit", f"Refit the model: {listed(faults)}."
    if faults is not None:
        return (
            "keep",
            "Keep the model. It does not do clearly worse on these rows"
            + f", though {moved}" * bool(drifted)
            + ".",
        )
    if rows < FEWEST_ROWS:
        return "unjudged", f"It takes {FEWEST_ROWS} rows to tell whether the model still holds."
    needs = (
        f"Its errors were not judged, since that takes {FEWEST_ROWS} rows "
        f"with a value in a column called {quoted(output.target)}."
    )
    if drifted:
        return "watch", f"Do not rely on the model for these rows yet: {moved}. {needs}"
    return "unjudged", f"No feature has clearly drifted. {needs}"


def _faults(output: Output, profile: Profile, now: Mapping[str, Gauge], rows: int) -> Iterator[str]:
    """Each must be both large and beyond chance."""
    then, classes = _expected(output, profile), output.model.classes

    def rise(key: str) -> float:
        if key not in now or key not in then:
            return 0.0
        change = now[key].value - then[key].value
        # A few validation rows may have had no large miss, and would then understate their own spread.
        earlier = max(then[key].error, now[key].error * np.sqrt(rows / profile.scored_rows))
        return change * bool(abs(change) > BEYOND_CHANCE * np.hypot(now[key].error, earlier))

    if rise("error") > (WORSE - 1) * then["error"].value:
        what = "log loss" if output.model.has_probabilities else "error rate" if classes else "average miss"
        yield (
            f"its {what} has risen from {number(profile.gauges['error'].value, 3)} "
            f"to {number(now['error'].value, 3)}"
        )
    if abs(rise("ratio")) > SLID:
        yield (
            "the median ratio of predicted to actual has moved from "
            f"{then['ratio'].value:.2f} to {now['ratio'].value:.2f}"
        )
    elif abs(rise("bias")) > (SLID if classes else BIASED * then["error"].value) and abs(
        now["bias"].value
    ) > abs(then["bias"].value):
        bias = now["bias"].value
        size = f"{number(100 * abs(bias), 2)} points" if classes else amount(abs(bias), output.unit)
        yield f"it predicts {size} too {'high' if bias > 0 else 'low'} on average"
    if rise("coverage") < -UNCOVERED:
        yield f"its {percent(output.level)} intervals hold only {percent(now['coverage'].value)} of the rows"


def _expected(output: Output, profile: Profile) -> dict[str, Gauge]:
    """Allow for training rows' flattery, and for an interval's resting on only so many rows."""
    then, trained = dict(profile.gauges), int(profile.bins[0].sizes.sum())
    if profile.scored_on == "train":
        flattery = 1 / max(1 - output.model.fit.params.size / trained, 0.1)
        then["error"] = Gauge(then["error"].value * flattery, then["error"].error * flattery)
    return then | {
        "coverage": Gauge(
            output.level, float(np.sqrt(output.level * (1 - output.level) / profile.scored_rows))
        )
    }
