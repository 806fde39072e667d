"""The answer first: the title, the cards, and the sentence that says what they mean."""

from dataclasses import dataclass
from typing import Final, Literal

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...data.column import Column
from ...design.split import Part
from ...design.target import cut_names, is_categorical
from ...models.families.errors import is_binomial
from ...models.families.registry import outcome_of, takes
from ...models.outcomes.outcome import Metric, Metrics
from ...spec import Spec, View
from ...words import amount, count, exact, from_to, listed, names, number, percent, quoted
from ..analysis import Analysis
from ..checks.held_out import HeldOut
from ..checks.metric_intervals import Intervals, intervals_about

IN_UNITS = ("rmse", "mae", "pinball")
SHARES = ("accuracy", "zero_one_loss", "precision", "recall", "below")


CROSS_VALIDATED: Final = "cross-validated"
ScoredOn = Part | Literal["cross-validated"]


@dataclass(frozen=True)
class Card:
    """The `baseline` and the `interval` are for the same rows as the last of the values."""

    metric: Metric
    values: dict[ScoredOn, str]
    baseline: str
    why_undefined: str
    interval: str = ""


@dataclass(frozen=True)
class Headline:
    cards: tuple[Card, ...]
    sentence: str
    lead: ScoredOn


@dataclass(frozen=True, eq=False)
class Judgement:
    """The scores that the cards lead with. `where` opens the sentence about them."""

    rows: ScoredOn
    held: HeldOut
    metrics: Metrics
    baseline: Metrics
    intervals: Intervals
    where: str


def judgement_of(analysis: Analysis) -> Judgement:
    """Judge by the most honest part that may be shown."""
    part, rows = analysis.lead, analysis.size(analysis.lead)
    held = HeldOut.of(analysis, part)
    metrics, baseline = analysis.metrics(part), analysis.baseline(part)
    if part == "train":
        return Judgement(part, held, metrics, baseline, {}, f"On its own {count(rows, 'training row')}")
    intervals = intervals_about(metrics, held, analysis.problem.size(held.rows) / rows)
    return Judgement(
        part, held, metrics, baseline, intervals, f"On {count(rows, f'{part} row')} it never saw"
    )


def headline(analysis: Analysis, judged: Judgement | None = None) -> Headline:
    judged = judged or judgement_of(analysis)
    metrics: dict[ScoredOn, Metrics] = {part: analysis.metrics(part) for part in analysis.open_parts}
    metrics[judged.rows] = judged.metrics
    cards = tuple(
        Card(
            metric,
            {part: shown(metric.key, found[metric.key], analysis.unit) for part, found in metrics.items()},
            shown(metric.key, judged.baseline[metric.key], analysis.unit),
            metric.undefined_because
            if any(np.isnan(found[metric.key]) for found in [*metrics.values(), judged.baseline])
            else "",
            shown_interval(metric.key, *judged.intervals[metric.key], analysis.unit)
            if metric.key in judged.intervals
            else "",
        )
        for metric in outcome_of(analysis.spec).cards
    )
    return Headline(cards, _sentence(analysis, judged), judged.rows)


def every_score(top: Headline) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "Score": card.metric.title,
            **{rows.capitalize(): value for rows, value in card.values.items()},
            "95% interval": card.interval,
            "Baseline": card.baseline,
        }
        for card in top.cards
    )
    return table.loc[:, (table != "").any()]


def shown_interval(key: str, lower: float, upper: float, unit: str) -> str:
    if key in SHARES:
        return " to ".join(percent(end, int(upper - lower < 0.05)) for end in (lower, upper))
    return from_to(lower, upper, unit * (key in IN_UNITS), (upper - lower) / 5)


def shown(key: str, value: float, unit: str) -> str:
    if key in SHARES:
        return percent(value, 1)
    if key in (*IN_UNITS, "mse"):
        return amount(value, "" if key == "mse" else unit)
    return f"{round(value, 3) + 0.0:,.3f}".replace("-", "−") if abs(value) < 1000 else number(value)


def _sentence(analysis: Analysis, judged: Judgement) -> str:
    spec, verdict = (
        analysis.spec,
        (_of_times if analysis.spec.survival else _of_a_classifier if analysis.classes else _of_a_quantity)(
            analysis, judged
        ),
    )
    remarks = [
        f" Rows count by {names(counted)}."
        if (counted := list(filter(None, [spec.weights, spec.frequency])))
        else "",
        " It was fitted on all rows, so no held-out score is left."
        * (not len(analysis.rows("validation")) + len(analysis.rows("test"))),
    ]
    return f"{judged.where}, {verdict}" + "".join(remarks)


def _judged(spec: Spec, metrics: Metrics, baseline: Metrics, is_better: bool) -> str:
    cards = outcome_of(spec).cards
    worse = [card.title for card in cards if card.is_worse(metrics[card.key], baseline[card.key])]
    if not is_better:
        return ", so this model is no better than that."
    return "." + f" But it is worse than that guess by {listed(worse)}." * bool(worse)


def _of_a_classifier(analysis: Analysis, judged: Judgement) -> str:
    """Accuracy says little where a class is rare or mistakes differ in cost, so it has no last word."""
    spec, target, classes = analysis.spec, quoted(analysis.spec.target), analysis.classes
    metrics, baseline = judged.metrics, judged.baseline
    claim = (
        f"is right about whether {target} is {quoted(spec.positive)}"
        if classes[0] == f"not {spec.positive}"
        else f"gets {'a trial of ' * is_binomial(spec)}{target} right"
    )
    is_moved = len(classes) == 2 and spec.view.threshold != View().threshold
    said = (
        f"the model {claim} {percent(metrics['accuracy'], 1)} of the time"
        f"{f', at a threshold of {exact(spec.view.threshold)}' * is_moved}. "
        f"Always saying the commonest class gets {percent(baseline['accuracy'], 1)}"
    )
    if (
        len(classes) == 2
        and spec.view.miss_cost != spec.view.alarm_cost
        and (saved := _saving(judged.held)) > 0
    ):
        return f"{said}. At your costs, its mistakes cost {percent(saved)} less than the best fixed answer."
    if metrics["accuracy"] <= baseline["accuracy"] and _ranks_beyond_chance(judged.held, metrics["auc"]):
        return (
            f"{said}. But the model ranks the rows better than chance, with an AUC of {metrics['auc']:.2f}."
        )
    return said + _judged(spec, metrics, baseline, metrics["accuracy"] > baseline["accuracy"])


def _of_times(analysis: Analysis, judged: Judgement) -> str:
    metrics, baseline = judged.metrics, judged.baseline
    return (
        "the model tells which of two has the event first "
        f"{percent(metrics['concordance'])} of the time, where "
        f"guessing gets 50%. For {analysis.classes[1]}, "
        f"its Brier score is {shown('brier', metrics['brier'], '')}, "
        f"and one risk for all has {shown('brier', baseline['brier'], '')}"
    ) + _judged(
        analysis.spec,
        metrics,
        baseline,
        not metrics["concordance"] <= 0.5 or metrics["brier"] < baseline["brier"],
    )


def _saving(held: HeldOut) -> float:
    """Return the saving as a share of what always saying the cheaper class would cost."""
    view, truth = held.spec.view, held.truth

    def cost(predicted: Floats | int) -> float:
        return truth.mean(
            view.miss_cost * (predicted < truth.actual) + view.alarm_cost * (predicted > truth.actual)
        )

    return 1 - cost(held.predicted) / (min(cost(0), cost(1)) or np.nan)


def _ranks_beyond_chance(held: HeldOut, auc: float) -> bool:
    """By the Mann–Whitney test, for the rarest class."""
    target = held.problem.target
    sizes = np.bincount(target.values[np.unique(held.rows)].astype(int), minlength=len(target.classes))
    rows, rarest = int(sizes.sum()), int(sizes.min())
    return rarest > 0 and auc > 0.5 + 1.645 * ((rows + 1) / (12 * rarest * (rows - rarest))) ** 0.5


def _of_a_quantity(analysis: Analysis, judged: Judgement) -> str:
    metrics, baseline = judged.metrics, judged.baseline
    spec, target, unit = analysis.spec, quoted(analysis.spec.target), analysis.unit
    if outcome_of(spec).centre == "quantile":
        return (
            f"{target} is at or below the prediction {percent(metrics['below'], 1)} of the time, and "
            f"{exact(round(100 * spec.quantile, 6))}% is the aim. "
            f"The pinball loss is {amount(metrics['pinball'], unit)}. "
            f"One fixed guess has {amount(baseline['pinball'], unit)}"
        ) + _judged(spec, metrics, baseline, metrics["pinball"] < baseline["pinball"])
    is_better = any(metrics[key] < baseline[key] for key in ("mae", "rmse", outcome_of(spec).selected_by))
    return (
        f"the model misses {target} by {amount(metrics['mae'], unit)} on average. "
        f"Always guessing the {'overall rate' if spec.exposure else 'mean'} "
        f"misses by {amount(baseline['mae'], unit)}"
    ) + _judged(spec, metrics, baseline, is_better)


def title(spec: Spec, target: Column, doing: str = "Predicting") -> str:
    if spec.survival and spec.survival.columns:
        return f"{doing} the time until {spec.survival.event or spec.target}"
    if positive := _positive_class(spec, target):
        return f"{doing} whether {spec.target} is {positive}"
    if spec.cuts and target.levels is None:
        return f"{doing} the band of {spec.target}, cut at {listed(cut_names(target, sorted(spec.cuts)), 3)}"
    which = f"the {exact(round(100 * spec.quantile, 6))}% quantile of " * takes(spec, "quantile")
    return f"{doing} {which}{spec.target}" + ", through its log" * spec.log_target


def _positive_class(spec: Spec, target: Column) -> str | None:
    if spec.cuts and target.levels is None:
        return f"above {cut_names(target, spec.cuts)[0]}" if len(spec.cuts) == 1 else None
    if spec.positive is None and takes(spec, "positive") and is_categorical(target):
        levels = target.as_levels().levels or ()
        return levels[1] if len(levels) == 2 else None
    return spec.positive


def is_fair(view: View) -> bool:
    return view.test_looks <= 1 and not view.test_rows_seen


def looks_verdict(view: View, rows: int) -> str:
    said = []
    if is_fair(view):
        return "This is the first model scored on these test rows, so its test score is a fair estimate."
    if view.test_looks > 1:
        said.append(f"{view.test_looks} different models have been scored on these test rows.")
    if view.test_rows_seen:
        said.append(
            f"{view.test_rows_seen:,} of these {rows:,} test rows have also been scored "
            "under another split or filter."
        )
    return (
        f"{' '.join(said)} Once test scores guide the choice of model, they are no longer a fair estimate: "
        "expect new data to score worse."
    )


def side_by_side(analysis: Analysis) -> pd.DataFrame:
    """A row of cards for each target."""
    return pd.DataFrame(
        {
            "Target": target.spec.target,
            "Scored on": count(target.size(target.lead), f"{target.lead} row"),
            **{card.metric.title: card.values[target.lead] for card in headline(target).cards},
        }
        for target in analysis.every_target
    )
