"""All that is said of a fit: what was decided for the user, and what to beware of."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...design.derived import lineage
from ...design.follow_up import event_notes
from ...design.gaps import gap_decision
from ...design.panels import idle_notes
from ...design.subjects import subject_decision
from ...design.timeline import is_series
from ...models.families.errors import is_binomial
from ...models.families.registry import outcome_of
from ...notes import Fix, Note
from ...words import count
from ..outputs import summary_of
from .counts import count_notes
from .inference import Inference
from .instruments import instrument_notes
from .remarks import FEW_CLUSTERS, fit_notes

EVENTS_PER_TERM = 10


def notes_of(inference: Inference) -> Iterator[Note]:
    fitted = inference.of
    spec, fit, train = fitted.spec, fitted.model.fit, fitted.train
    yield from gap_decision(fitted.problem.gaps, fitted.size("train"))
    if spec.survival:
        yield from event_notes(fitted.table, spec, np.asarray(fitted.problem.roles[train.rows].follow_up))
    yield from _few_events(inference)
    yield from idle_notes(fitted.problem.idle)
    yield from subject_decision(spec)
    used = lineage(spec, spec.columns) | {None}
    yield from (note if note.column in used else replace(note, decision=False) for note in fitted.table.notes)
    yield from fitted.problem.notes
    if filled := fitted.open_parts[bool(fit.imputed) :]:  # imputed training rows get no median
        yield from fitted.population.filling_notes(fitted.model, filled)
    said = fit_notes(inference.fit if inference.is_clustered else fit, inference.reporting.encoding, spec)
    if inference.errors == "serial":
        said = (note for note in said if note.kind != "robust errors")
        message = "The misses of nearby periods go together, so the standard errors allow for that."
        yield Note("serial errors", message, fix=Fix("errors", ("classical",), on_trial=False), decision=True)
    yield from said
    yield from instrument_notes(inference.statistics) if fit.first_stages else ()
    if inference.is_clustered and "bootstrap_p_value" in inference.terms:
        clusters = count(int(inference.statistics["clusters"]), "cluster")
        message = f"With only {clusters}, go by the wild cluster bootstrap's p-values, under Coefficients."
        yield Note("bootstrap", message, warning=inference.statistics["clusters"] < FEW_CLUSTERS)
    if (fit.partialled or fit.imputed) and is_series(spec) and not inference.is_clustered:
        message = (
            "The rows follow one another in time, "
            "and these standard errors do not allow for that." + " Cluster them." * (not fit.imputed)
        )
        yield Note("serial errors", message, warning=True)
    if fit.runs:
        yield inference.ending
    if not fitted.classes and (train.actual.min() <= 1 or outcome_of(spec).noise == "count"):
        yield from count_notes(
            fit, spec, summary_of(fitted), train.truth, train.predicted, fitted.share_at_hand
        )


def _few_events(inference: Inference) -> Iterator[Note]:
    fitted, fit = inference.of, inference.of.model.fit
    if len(fitted.classes) != 2 or not fit.covariance or fit.separation or is_binomial(fitted.spec):
        return
    rows, terms = fitted.summed_task().rows.without_X(), len(fit.covariance.basis.kept)
    sizes = rows.reduce(lambda block: np.bincount(block.y.astype(int), block.frequency, 2))
    if (events := int(fit.statistics.get("events", sizes.min()))) < EVENTS_PER_TERM * terms:
        what = count(events, "event") if fit.baselines else f"{count(events, 'row')} of the rarer class"
        said = (
            f"Training has {what} for {count(terms, 'term')}. "
            f"With under {EVENTS_PER_TERM} for each, the risks tend to be too extreme."
        )
        yield Note("few events", said, warning=True, fix=Fix("penalise"))
