"""The score of a small table. Its few validation rows would give a score that depends on the seed."""

from contextlib import suppress

import numpy as np

from ..design.split import PARTS, make_folds
from ..models.families.registry import outcome_of
from ..models.links import Identity
from ..models.outcomes.outcome import Context
from ..notes import InputError
from ..progress import stage
from ..results.analysis import Analysis
from ..results.checks.metric_intervals import HeldOut, intervals_about
from ..results.summary.headline import CROSS_VALIDATED, Judgement, judgement_of
from ..results.training import train_on_fold
from ..words import count
from .first_features import certain_leaks, opening_features

SMALL_TABLE, FEWEST_ROWS = 500, 20
FOLDS, REPEATS = 5, 5
MOST_TERMS = 200


def best_judgement(analysis: Analysis) -> Judgement:
    """Use repeated cross-validation where it is both needed and honest, and otherwise the leading part."""
    with suppress(InputError):  # a fold could not be fitted
        if _suits(analysis):
            return _cross_validated(analysis)
    return judgement_of(analysis)


def _suits(analysis: Analysis) -> bool:
    """A search that is not repeated in each fold would flatter the score."""
    spec, rows = analysis.spec, sum(analysis.size(part) for part in PARTS)
    is_repeatable = not spec.searched or "features" in spec.decided
    is_small = FEWEST_ROWS <= rows <= SMALL_TABLE and len(analysis.model.encoding.terms) <= MOST_TERMS
    is_by_chance = spec.split.method in ("random", "hash", "group")
    return analysis.lead == "validation" and is_small and is_repeatable and is_by_chance


def _cross_validated(analysis: Analysis) -> Judgement:
    spec, problem, outcome = analysis.spec, analysis.problem.for_any_features(), outcome_of(analysis.spec)
    rows = np.union1d(problem.parts.train, problem.parts.validation)
    folds = [fold for at in range(REPEATS) for fold in make_folds(problem.table, rows, spec.split, FOLDS, at)]
    leaks, predictions = certain_leaks(problem, spec) if spec.searched else (), []
    for done, (fitting, held) in enumerate(folds):
        with stage("Cross-validating", done / len(folds)):
            features = (
                opening_features(problem.on_rows(rows[fitting]), spec, leaks)
                if spec.searched
                else spec.chosen
            )
            model = train_on_fold(problem, spec.with_features(features), rows[fitting])
        eta = model.decision_function(problem.table, rows[held])
        predictions.append(eta if analysis.classes else model.link.predict(eta))
    link = analysis.model.link if analysis.classes else Identity()
    held_out = np.concatenate([rows[held] for _, held in folds])
    found = HeldOut(problem, spec, link, held_out, np.concatenate(predictions))
    truth = problem.truth(held_out)
    tally = outcome.tally(truth, found.eta, link, spec, Context(truth, truth))
    where = f"Cross-validated on {count(problem.size(rows), 'row')}"
    metrics = tally.metrics()
    return Judgement(
        CROSS_VALIDATED, found, metrics, tally.baseline(tally), intervals_about(metrics, found), where
    )
