"""What it would take: how one case's prediction moves with each feature, and the least change to a goal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...data.table import Table
from ...words import amount, listed, percent
from ..analysis import Analysis
from ..predict.new_rows import asked_for, known_values
from .what_if import value_text, what_if_table

MOST_STEPS, MOST_KEPT, ROUNDS = 200, 1200, 3


@dataclass(frozen=True, eq=False)
class Levers:
    """A case whose features can be set. It predicts the target or, for classes, the chance of `focus`."""

    analysis: Analysis
    case: Table
    focus: int = 1

    def now(self, name: str) -> float:
        return float(self.case[name].numbers()[0])

    def predicted(self, changed: Mapping[str, Floats]) -> Floats:
        """Predict copies of the case, in which some columns take these values."""
        model, start = (
            self.analysis.model,
            {known.name: self.case[known.name].values[0] for known in asked_for(self.analysis.inputs)},
        )
        varied = {
            name: values if self.case[name].levels is None else np.nan_to_num(values, nan=-1)
            for name, values in changed.items()
        }
        table = what_if_table(self.analysis, start, varied)
        eta = model.linear_predictor(table, np.arange(len(table)))
        return np.asarray(model.link.expected(eta)[0][:, self.focus if model.classes else 0])

    def settings(self, name: str) -> Floats:
        """Return what a feature could be set to: its levels, or round values in its training range."""
        column = self.analysis.table[name]
        values = known_values(column, self.analysis.rows("train"))
        if len(distinct := np.unique(values)) <= 2 or column.levels is not None:
            return distinct
        step = 10 ** np.ceil(np.log10(np.ptp(values) / MOST_STEPS) - 0.5)
        step = step if (values % 1).any() else max(step, 1)
        inside = np.arange(np.ceil(distinct[0] / step), np.floor(distinct[-1] / step) + 1) * step
        return np.union1d(np.clip(inside.round(12), *distinct[[0, -1]]), distinct[[0, -1]])

    def effort(self, name: str, values: Floats) -> Floats:
        """Return the squared change in standard deviations. Another level counts as one."""
        column, now = self.analysis.table[name], self.now(name)
        if not column.is_quantity or np.isnan(now):
            return np.asarray((values != now) & ~np.isnan(values), float)
        return np.asarray(
            ((values - now) / (known_values(column, self.analysis.rows("train")).std() or 1)) ** 2
        )


@dataclass(frozen=True, eq=False)
class Way:
    """If the goal is not reached, this is the nearest that was found."""

    changes: dict[str, float]
    prediction: float
    is_reached: bool


def smallest_change(levers: Levers, controls: Sequence[str], goal: float) -> Way:
    """Each round adds up the features' single effects, and has the model itself judge the best sums.

    Without products or derived columns the effects do add up, so the first round finds the answer.
    """
    options = {name: np.r_[levers.now(name), levers.settings(name)] for name in controls}
    side = np.sign(goal - levers.predicted({})[0])
    best = np.array([levers.now(name) for name in controls])
    for _ in range(ROUNDS):
        tried = np.vstack([best, _promising(levers, options, best, side)])
        settings = dict(zip(controls, tried.T, strict=True))
        predicted = levers.predicted(settings)
        effort = np.sum([levers.effort(name, values) for name, values in settings.items()], axis=0)
        short = np.maximum(side * (goal - predicted) - 1e-9 * abs(goal), 0)
        winner = np.lexsort((effort, short))[0]
        best = tried[winner]
    moved = {
        name: float(x) for name, x in zip(controls, best, strict=True) if levers.effort(name, np.array(x))
    }
    return Way(moved, float(predicted[winner]), not short[winner])


def _promising(levers: Levers, options: Mapping[str, Floats], about: Floats, side: float) -> Floats:
    """Return the combinations that no other beats in both effort and gain, as judged near `about`."""
    link, chosen, efforts, gains = levers.analysis.model.link, np.zeros((1, 0)), np.zeros(1), np.zeros(1)
    for name, values in options.items():
        held = {other: np.full(len(values), at) for other, at in zip(options, about, strict=True)}
        predicted = levers.predicted(held | {name: values})
        inside = np.clip(predicted, 1e-12, 1 - 1e-12) if levers.analysis.classes else predicted
        gains = np.add.outer(gains, side * link.link(inside)).ravel()
        efforts = np.add.outer(efforts, levers.effort(name, values)).ravel()
        kept = _unbeaten(efforts, gains)
        chosen = np.column_stack([chosen[kept // len(values)], values[kept % len(values)]])
        efforts, gains = efforts[kept], gains[kept]
    return chosen


def _unbeaten(efforts: Floats, gains: Floats) -> Ints:
    order = np.lexsort((-gains, efforts))
    front = order[gains[order] > np.maximum.accumulate(np.r_[-np.inf, gains[order][:-1]])]
    return np.asarray(front[np.unique(np.linspace(0, len(front) - 1, MOST_KEPT).astype(int))])


def way_in_words(levers: Levers, way: Way) -> str:
    analysis = levers.analysis
    result = percent(way.prediction, 1) if analysis.classes else amount(way.prediction, analysis.unit)
    steps = listed(
        (
            f"{name} from "
            f"{'blank' if np.isnan(now := levers.now(name)) else value_text(levers.case[name], now)} "
            f"to {value_text(analysis.table[name], value)}"
            for name, value in way.changes.items()
        ),
        20,
    )
    if way.is_reached:
        return (
            f"Change {steps}. The model then predicts {result}."
            if steps
            else "This case is at the goal already."
        )
    nearest = f"The nearest is {result}, with {steps}." if steps else "No change to them comes any nearer."
    return f"These features cannot reach the goal within the training data. {nearest}"
