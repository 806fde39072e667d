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
from ..results.checks.held_out import HeldOut
from ..results.checks.metric_intervals import intervals_about
from ..results.summary.headline import CROSS_VALIDATED, Judgement, judgement_of
from ..results.training import train_on_fold
from ..spec import Split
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


def out_of_fold(analysis: Analysis, repeats: int = 1) -> HeldOut:
    """Predict each row that is not sealed with a model that did not learn from it.

    Features that Fitboard guessed are guessed again in each fold.
    """
    spec, problem = analysis.spec, analysis.problem.for_any_features()
    rows = np.sort(np.concatenate([problem.parts[part] for part in analysis.open_parts]))
    split = (
        spec.split if spec.split.method != "time" else Split(seed=spec.split.seed)
    )  # or the first had none
    folds = [fold for at in range(repeats) for fold in make_folds(problem.table, rows, split, FOLDS, at)]
    is_guessed = spec.searched and "features" in spec.decided
    leaks, predictions = certain_leaks(problem, spec) if is_guessed else (), []
    for done, (fitting, held) in enumerate(folds):
        with stage("Cross-validating", done / len(folds)):
            features = (
                opening_features(problem.on_rows(rows[fitting]), spec, leaks) if is_guessed else spec.chosen
            )
            model = train_on_fold(problem, spec.with_features(features), rows[fitting])
        eta = model.decision_function(problem.table, rows[held])
        predictions.append(eta if analysis.classes else model.link.predict(eta))
    link = analysis.model.link if analysis.classes else Identity()
    return HeldOut(
        problem, spec, link, np.concatenate([rows[held] for _, held in folds]), np.concatenate(predictions)
    )


def _cross_validated(analysis: Analysis) -> Judgement:
    held = out_of_fold(analysis, REPEATS)
    truth, where = held.truth, f"Cross-validated on {count(held.problem.size(np.unique(held.rows)), 'row')}"
    tally = outcome_of(held.spec).tally(truth, held.eta, held.link, held.spec, Context(truth, truth))
    metrics = tally.metrics()
    return Judgement(
        CROSS_VALIDATED, held, metrics, tally.baseline(tally), intervals_about(metrics, held), where
    )
