"""A time to an event, judged by whether the event comes by a horizon.

Rows that are lost before the horizon count for nothing, and the others count for more in their place. With
those weights, whatever scores a classifier scores this too. Concordance uses the times themselves.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Ints
from ...spec import Spec
from ..links import Link
from .classes import CLASSES, Classes, ConfusionSums
from .outcome import Context, Metric, Metrics, Truth
from .quantities import QUANTITY

CONCORDANCE = Metric(
    "concordance",
    "Concordance",
    "Of two rows, how often the one with the earlier event has the higher risk. Guessing gets 0.5.",
    "no event came before another row's end",
)
BRIER = Metric(
    "brier",
    "Brier score",
    "The mean squared miss of the risk by the horizon. Lower is better.",
    "no row was followed that long",
)


def product_limit(
    time: Floats, ended: Floats, weights: Floats, gone_first: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Return the distinct times, and the share left after each.

    Rows `gone_first` are not at risk at theirs.
    """
    times, at = np.unique(time, return_inverse=True)
    at_risk = np.cumsum(np.bincount(at, weights)[::-1])[::-1] - np.bincount(at, weights * gone_first)
    return times, np.cumprod(
        1 - np.minimum(np.bincount(at, weights * ended) / np.maximum(at_risk, 1e-300), 1)
    )


def censoring_weights(follow_up: Floats, horizon: float, weights: Floats | None) -> Floats:
    """Return 1 over the chance of having been followed so long, or 0 for a row whose outcome is unknown."""
    (time, event), own = follow_up.T, np.ones(len(follow_up)) if weights is None else weights
    if not len(time):
        return own
    times, followed = product_limit(time, 1 - event, own, gone_first=event)
    chance = np.r_[1, followed][np.searchsorted(times, np.minimum(time, horizon))]
    return np.asarray(own * ((event > 0) | (time >= horizon)) / np.maximum(chance, 1e-12))


def concordance(follow_up: Floats, risk: Floats, weights: Floats) -> float:
    """Return Harrell's C. A row that is lost at the time of an event counts as having outlasted it."""
    rank = 2 * np.unique(follow_up[:, 0], return_inverse=True)[1] + (follow_up[:, 1] == 0)
    order = np.argsort(-rank)
    weights, events = weights[order], np.flatnonzero(follow_up[order, 1])
    outlasting = np.searchsorted(-rank[order], -rank[order][events])
    lower, equal = _below_and_equal(
        np.unique(risk, return_inverse=True)[1][order], weights, events, outlasting
    )
    pairs = weights[events] @ np.r_[0, np.cumsum(weights)][outlasting]
    return float(weights[events] @ (lower + equal / 2) / pairs) if pairs else np.nan


def _below_and_equal(ranks: Ints, weights: Floats, asking: Ints, ends: Ints) -> tuple[Floats, Floats]:
    """Weigh the rows before each of the `ends` whose rank is below, or equal to, that of the row `asking`.

    The rows are parted by one bit of their ranks at a time, as in a wavelet matrix, which takes n log n.
    """
    own, starts, below = ranks[asking], np.zeros_like(ends), np.zeros(len(ends))
    for bit in reversed(range(int(ranks.max(initial=0)).bit_length())):
        is_low, goes_high = (ranks >> bit) & 1 == 0, (own >> bit) & 1 == 1
        lows, mass = np.append(0, np.cumsum(is_low)), np.append(0, np.cumsum(weights * is_low))
        below += goes_high * (mass[ends] - mass[starts])
        starts, ends = (np.where(goes_high, lows[-1] + at - lows[at], lows[at]) for at in (starts, ends))
        ranks, weights = (np.concatenate([values[is_low], values[~is_low]]) for values in (ranks, weights))
    mass = np.append(0, np.cumsum(weights))
    return below, mass[ends] - mass[starts]


@dataclass(frozen=True, eq=False)
class Followed:
    """Concordance is of pairs, and no sum over blocks, so this tally keeps its rows."""

    truth: Truth
    eta: Floats
    link: Link
    threshold: float

    def __add__(self, other: "Followed") -> "Followed":
        raise TypeError("times to an event are scored all at once")

    def metrics(self) -> Metrics:
        assert self.truth.follow_up is not None
        rows = self.truth.follow_up
        return {"concordance": concordance(rows[:, :2], self.eta, rows[:, 2]), **self._at_horizon(self.eta)}

    def baseline(self, trained: "Followed") -> Metrics:
        share = np.clip(trained.truth.mean(trained.truth.actual), 1e-12, 1 - 1e-12)
        return {"concordance": 0.5, **self._at_horizon(np.full(len(self.eta), self.link.link(share)))}

    def _at_horizon(self, eta: Floats) -> Metrics:
        truth, chances = self.truth, np.asarray(self.link.probabilities(eta))
        if not truth.mass:
            return dict.fromkeys(["brier", *(card.key for card in CLASSES.cards)], np.nan)
        found = ConfusionSums.of(truth, self.link.predict(eta, self.threshold), eta, chances).metrics()
        return {"brier": truth.mean((chances[:, 1] - truth.actual) ** 2), **found}


@dataclass(frozen=True, kw_only=True)
class Survival(Classes):
    usual_model: str = "cox"
    automatic_model: str = ""

    def tally(self, truth: Truth, eta: Floats, link: Link, spec: Spec, context: Context) -> Followed:
        return Followed(truth, eta, link, spec.view.threshold)

    def scored(self, eta: Floats, link: Link, spec: Spec) -> Floats:
        return np.asarray(link.inverse(eta))

    def row_losses(self, actual: Floats, predicted: Floats, spec: Spec) -> Floats:
        return np.asarray((predicted - actual) ** 2)

    def usual(self, truth: Truth, trained: Truth, spec: Spec) -> Floats:
        return np.full(len(truth.actual), trained.mean(trained.actual))

    def loss_interval(self, losses: Truth, size: float) -> Floats:
        return QUANTITY.loss_interval(losses, size)


_AUC = replace(CLASSES.cards[2], help="How often a row with the event by the horizon outscores one without.")
SURVIVAL = Survival(
    cards=(CONCORDANCE, BRIER, _AUC), lesser=("auc",), compared_by=BRIER, selected_by="log_loss"
)
