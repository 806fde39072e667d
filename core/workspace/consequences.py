"""What followed from a change, though nobody asked for it."""

from contextlib import suppress

import numpy as np

from ..models.families.registry import outcome_of
from ..notes import InputError
from ..results.summary.headline import shown
from ..spec import Spec
from .results import Results


def score_change(results: Results, old: Spec, new: Spec) -> str:
    with suppress(InputError):  # one of them cannot be fitted
        before, after = results.fit(old), results.fit(results.checked(new))
        part, cards = after.judged_on, outcome_of(new).cards
        card = next((card for card in cards if card.key == "auc"), cards[0])
        scores = [analysis.metrics(part)[card.key] for analysis in (before, after)]
        texts = [shown(card.key, score, after.unit) for score in scores]
        said = (
            f"{'Training' if part == 'train' else 'Validation'} "
            f"{card.title} went from {texts[0]} to {texts[1]}"
        )
        is_worse = card.is_worse(scores[1], scores[0]) and texts[0] != texts[1]
        return said + (", which is worse. Undo goes back." if is_worse else ".")
    return ""


def split_change(results: Results, old: Spec, new: Spec) -> str:
    """A random split keeps each class's share in every part, so other classes give other parts."""
    is_same_question = (old.target, old.split, old.filters, old.reading) == (
        new.target,
        new.split,
        new.filters,
        new.reading,
    )
    if is_same_question and (old.positive, old.cuts) != (new.positive, new.cuts):
        with suppress(InputError):
            before, after = (results.problem(spec).parts for spec in (old, new))
            if len(np.intersect1d(before.train, np.r_[after.validation, after.test])):
                return "The rows were split anew, so that every part has its share of each class."
    return ""
