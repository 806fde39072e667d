"""What a classifier's mistakes cost at each threshold, and how much a ranking by it gains."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...design.split import Part
from ...models.families.registry import takes
from ...words import count, exact, number, percent
from ..analysis import Analysis

_TAIL = np.arange(1, 10) / 1000
THRESHOLDS = np.r_[_TAIL, np.arange(1, 100) / 100, (1 - _TAIL[::-1]).round(3)]
USUAL = 0.5


def has_threshold(analysis: Analysis) -> bool:
    return takes(analysis.spec, "threshold") and len(analysis.classes) == 2


@dataclass(frozen=True, eq=False)
class Ranked:
    """A part's rows from the lowest score up, and the weight of each class among the first so many."""

    eta: Floats
    positives: Floats
    negatives: Floats

    @classmethod
    def of(cls, analysis: Analysis, part: Part) -> "Ranked":
        truth, (distinct, at) = (
            analysis.part(part).truth,
            np.unique(analysis.part(part).eta, return_inverse=True),
        )
        weights = np.ones(len(at)) if truth.weights is None else truth.weights
        sums = (np.r_[0, np.cumsum(np.bincount(at, weights * (truth.actual == k)))] for k in (1, 0))
        return cls(distinct, *sums)

    def gains(self) -> tuple[Floats, Floats]:
        """Going down from the highest score: the share of rows that are taken, and of positives found."""
        rows = (self.positives + self.negatives)[::-1]
        with np.errstate(invalid="ignore"):
            return 1 - rows / rows[0], 1 - self.positives[::-1] / self.positives[-1]


def cost_per_row(analysis: Analysis, part: Part, thresholds: Floats) -> Floats:
    ranked, view = Ranked.of(analysis, part), analysis.spec.view
    passed = np.searchsorted(
        ranked.eta, [analysis.model.link.cut(threshold) for threshold in thresholds], side="right"
    )
    misses, alarms = ranked.positives[passed], ranked.negatives[-1] - ranked.negatives[passed]
    return np.asarray(
        (view.miss_cost * misses + view.alarm_cost * alarms) / (ranked.positives[-1] + ranked.negatives[-1])
    )


@dataclass(frozen=True)
class Decision:
    """The costs are for each row of the part that may guide a choice."""

    threshold: float
    cost: float
    usual_cost: float
    in_theory: float

    @property
    def saving(self) -> float:
        return 1 - self.cost / self.usual_cost if self.usual_cost else 0.0


def decide(analysis: Analysis) -> Decision:
    """Of thresholds that cost the same, the one nearest to what true probabilities would call for."""
    view, costs = analysis.spec.view, cost_per_row(analysis, analysis.judged_on, THRESHOLDS)
    in_theory = view.alarm_cost / (view.alarm_cost + view.miss_cost)
    best = np.where(costs <= costs.min() * (1 + 1e-12), np.abs(THRESHOLDS - in_theory), np.inf).argmin()
    return Decision(
        float(THRESHOLDS[best]), float(costs[best]), float(costs[THRESHOLDS == USUAL][0]), in_theory
    )


def decision_in_words(analysis: Analysis, found: Decision) -> str:
    view, part = analysis.spec.view, analysis.judged_on
    rows = count(
        analysis.size(part) if analysis.share_at_hand == 1 else len(analysis.rows(part)),
        "training row" if part == "train" else f"{part} row",
    )
    costs = f"If a miss costs {exact(view.miss_cost)} and a false alarm {exact(view.alarm_cost)}"
    if not found.saving > 0:
        return f"{costs}, no threshold does better than {USUAL} on the {rows}."
    return (
        f"{costs}, a threshold of {exact(found.threshold)} costs {percent(found.saving)} less than {USUAL} "
        f"on the {rows}. "
        "It was picked on those rows, so expect to save a little less. "
        f"For exact probabilities the best would be {number(found.in_theory, 2)}."
    )


def net_benefit(analysis: Analysis, thresholds: Floats) -> tuple[Floats, Floats]:
    """Return that of acting where the model says so, and that of acting on every row."""
    ranked, odds = Ranked.of(analysis, analysis.judged_on), thresholds / (1 - thresholds)
    passed = np.searchsorted(ranked.eta, list(map(analysis.model.link.cut, thresholds)), side="right")
    hits, alarms = (sums[-1] - sums for sums in (ranked.positives, ranked.negatives))
    mass = hits[0] + alarms[0]
    return (hits[passed] - odds * alarms[passed]) / mass, (hits[0] - odds * alarms[0]) / mass
