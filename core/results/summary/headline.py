"""The answer first: the cards, the sentence that says what they mean, and the equation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...design.split import Part
from ...models.families.errors import is_binomial
from ...models.families.registry import outcome_of, takes
from ...models.outcomes.outcome import Metric, Metrics
from ...spec import Spec, View
from ...words import amount, count, exact, listed, names, number, p_value, percent, quoted
from ..analysis import Analysis
from ..inference.reporting import INTERCEPT

IN_UNITS = ("rmse", "mae", "pinball")
SHARES = ("accuracy", "zero_one_loss", "precision", "recall", "below")
STATISTIC_TITLES = {
    "adjusted_r2": "Adjusted R²",
    "f": "F",
    "f_p_value": "p of F",
    "deviance": "Deviance",
    "null_deviance": "Null deviance",
    "mcfadden_r2": "McFadden's R²",
    "aic": "AIC",
    "bic": "BIC",
    "residual_df": "Residual df",
    "dispersion": "Dispersion",
    "scale": "Scale of a miss",
    "pinball": "Pinball loss",
    "group_sd": "SD between groups",
    "residual_sd": "SD within groups",
    "intraclass": "Share between groups",
    "clusters": "Clusters",
    "effective_terms": "Effective terms",
}


@dataclass(frozen=True)
class Card:
    metric: Metric
    values: dict[Part, str]
    baseline: str  # on the same rows as the last of the values
    why_undefined: str


@dataclass(frozen=True)
class Headline:
    cards: tuple[Card, ...]
    sentence: str


def headline(analysis: Analysis) -> Headline:
    metrics = {part: analysis.metrics(part) for part in analysis.open_parts}
    judged, baseline = metrics[analysis.lead], analysis.baseline(analysis.lead)
    cards = tuple(
        Card(
            metric,
            {part: shown(metric.key, found[metric.key], analysis.unit) for part, found in metrics.items()},
            shown(metric.key, baseline[metric.key], analysis.unit),
            metric.undefined_because
            if any(np.isnan(found[metric.key]) for found in [*metrics.values(), baseline])
            else "",
        )
        for metric in outcome_of(analysis.spec).cards
    )
    return Headline(cards, _sentence(analysis, judged, baseline))


def shown(key: str, value: float, unit: str) -> str:
    if key in SHARES:
        return percent(value, 1)
    if key in (*IN_UNITS, "mse"):
        return amount(value, "" if key == "mse" else unit)
    return f"{round(value, 3) + 0.0:,.3f}".replace("-", "−") if abs(value) < 1000 else number(value)


def _sentence(analysis: Analysis, metrics: Metrics, baseline: Metrics) -> str:
    spec, rows = analysis.spec, analysis.size(analysis.lead)
    where = (
        f"On its own {count(rows, 'training row')}"
        if analysis.lead == "train"
        else f"On {count(rows, f'{analysis.lead} row')} it never saw"
    )
    target = quoted(spec.target)
    verdict = (_of_a_classifier if analysis.classes else _of_a_quantity)(analysis, metrics, baseline)
    remarks = [
        f" The model is fitted to the log of {target}, and its predictions are turned back for scoring."
        * spec.log_target,
        f" Rows count by {names(counted)}."
        if (counted := list(filter(None, [spec.weights, spec.frequency])))
        else "",
        " It was fitted on all rows, so no held-out score is left."
        * (not len(analysis.rows("validation")) + len(analysis.rows("test"))),
    ]
    return f"{where}, {verdict}" + "".join(remarks)


def _judged(spec: Spec, metrics: Metrics, baseline: Metrics, is_better: bool) -> str:
    cards = outcome_of(spec).cards
    worse = [card.title for card in cards if card.is_worse(metrics[card.key], baseline[card.key])]
    if not is_better:
        return ", so this model is no better than that."
    return "." + f" But it is worse than that guess by {listed(worse)}." * bool(worse)


def _of_a_classifier(analysis: Analysis, metrics: Metrics, baseline: Metrics) -> str:
    """Accuracy says little where a class is rare or mistakes differ in cost, so it has no last word."""
    spec, target, classes = analysis.spec, quoted(analysis.spec.target), analysis.classes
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
    if len(classes) == 2 and spec.view.miss_cost != spec.view.alarm_cost and (saved := _saving(analysis)) > 0:
        return f"{said}. At your costs, its mistakes cost {percent(saved)} less than the best fixed answer."
    if metrics["accuracy"] <= baseline["accuracy"] and _ranks_beyond_chance(analysis, metrics["auc"]):
        return (
            f"{said}. But the model ranks the rows better than chance, with an AUC of {metrics['auc']:.2f}."
        )
    return said + _judged(spec, metrics, baseline, metrics["accuracy"] > baseline["accuracy"])


def _saving(analysis: Analysis) -> float:
    """Return the saving as a share of what always saying the cheaper class would cost."""
    view, truth = analysis.spec.view, analysis.part(analysis.lead).truth

    def cost(predicted: Floats | int) -> float:
        return truth.mean(
            view.miss_cost * (predicted < truth.actual) + view.alarm_cost * (predicted > truth.actual)
        )

    return 1 - cost(analysis.part(analysis.lead).predicted) / (min(cost(0), cost(1)) or np.nan)


def _ranks_beyond_chance(analysis: Analysis, auc: float) -> bool:
    """By the Mann–Whitney test, for the rarest class."""
    sizes = np.bincount(analysis.part(analysis.lead).actual.astype(int), minlength=len(analysis.classes))
    rows, rarest = int(sizes.sum()), int(sizes.min())
    return rarest > 0 and auc > 0.5 + 1.645 * ((rows + 1) / (12 * rarest * (rows - rarest))) ** 0.5


def _of_a_quantity(analysis: Analysis, metrics: Metrics, baseline: Metrics) -> str:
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


def statistics_in_words(analysis: Analysis) -> dict[str, str]:
    found, titles = analysis.statistics, STATISTIC_TITLES
    return {
        titles[key]: p_value(value) if key == "f_p_value" else number(value)
        for key, value in found.items()
        if key in titles
    }


def joint_sentence(analysis: Analysis) -> str:
    if (joint := analysis.inference.joint) is None:
        return ""
    tested, freedom = names(analysis.spec.view.joint), analysis.inference.fit.residual_df
    if np.isnan(joint.statistic):
        return (
            f"The joint test of {tested} is undefined: a term has no standard error, or clusters are too few."
        )
    df = f"{joint.df}, {freedom:,.0f}" if joint.test.endswith("F") else joint.df
    p = p_value(joint.p_value)
    return (
        f"Joint test of {tested}: {joint.test}({df}) = {number(joint.statistic)}, "
        f"p {p.replace('<', '< ') if '<' in p else '= ' + p}."
    )


def title(spec: Spec) -> str:
    if spec.positive is not None and not spec.cuts:
        return f"Predicting whether {spec.target} is {spec.positive}"
    which = f"the {exact(round(100 * spec.quantile, 6))}% quantile of " * takes(spec, "quantile")
    return f"Predicting {which}{spec.target}" + ", through its log" * spec.log_target


def is_fair(view: View) -> bool:
    return view.test_looks <= 1 and not view.test_rows_seen


def looks_verdict(analysis: Analysis) -> str:
    view, rows, said = analysis.spec.view, len(analysis.rows("test")), []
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


def equation(analysis: Analysis, most: int = 12) -> str:
    """One line for each score, with its first `most` terms."""
    spec, terms, lines = analysis.spec, analysis.terms, []
    terms, cuts = (
        terms[: len(terms) - (many := len(analysis.inference.reporting.cuts))],
        terms["estimate"][len(terms) - many :],
    )
    shifts = f" + log({spec.exposure})" * bool(spec.exposure) + f" + the effect of its {spec.group}" * bool(
        spec.group
    )
    for label, rows in terms.groupby("class", sort=False) if "class" in terms else [(None, terms)]:
        used = rows[rows["estimate"].fillna(0) != 0]
        pieces = [
            f"{'−' if weight < 0 else '+'} "
            f"{number(abs(weight), 6)}{'' if term == INTERCEPT else f' · {term}'}"
            for term, weight in zip(used["term"][:most], used["estimate"], strict=False)
        ]
        more = f" + {count(len(used) - most, 'more term')}" if len(used) > most else ""
        right = " ".join(pieces) or "+ 0"
        lines.append(f"{_left_side(analysis, label)} = {right[0].strip('+')}{right[2:]}{more}{shifts}")
    lines += [
        f"P({spec.target} ≤ {name}) = σ({number(cut, 6)} − score)"
        for name, cut in zip(analysis.classes, cuts, strict=False)
    ]
    return "\n".join(lines)


def _left_side(analysis: Analysis, label: str | None) -> str:
    classes = analysis.classes
    scored, against = (label or classes[1], classes[0]) if classes else (analysis.spec.target, "")
    return analysis.model.link.left_side(scored, against)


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
