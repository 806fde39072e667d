"""The answer first: the cards, the sentence that says what they mean, and the equation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..design.split import Part
from ..families.scores import Metric
from ..inference.terms import INTERCEPT
from ..spec import Spec, View
from ..words import amount, count, number, percent, quoted

SHARES = ("accuracy", "zero_one_loss", "precision", "recall")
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
    scores = {part: analysis.metrics(part) for part in analysis.open_parts}
    judged, baseline = scores[analysis.lead], analysis.baseline(analysis.lead)
    cards = tuple(
        Card(
            metric,
            {part: shown(metric.key, found[metric.key], analysis.unit) for part, found in scores.items()},
            shown(metric.key, baseline[metric.key], analysis.unit),
            metric.undefined_because
            if any(np.isnan(found[metric.key]) for found in [*scores.values(), baseline])
            else "",
        )
        for metric in analysis.spec.family.scoring.cards
    )
    return Headline(cards, _sentence(analysis, judged, baseline))


def shown(key: str, value: float, unit: str) -> str:
    if key in SHARES:
        return percent(value, 1)
    if key in ("rmse", "mae", "mse"):
        return amount(value, "" if key == "mse" else unit)
    return f"{round(value, 3) + 0.0:,.3f}".replace("-", "−") if abs(value) < 1000 else number(value)


def _sentence(analysis: Analysis, scores: dict[str, float], baseline: dict[str, float]) -> str:
    rows = len(analysis.rows(analysis.lead))
    where = (
        f"On its own {count(rows, 'training row')}"
        if analysis.lead == "train"
        else f"On {count(rows, f'{analysis.lead} row')} it never saw"
    )
    target = quoted(analysis.spec.target)
    if analysis.spec.classifies:
        better = scores["accuracy"] > baseline["accuracy"]
        text = (
            f"{where}, the model gets {target} right {percent(scores['accuracy'], 1)} of the time. "
            f"Always saying the commonest class gets {percent(baseline['accuracy'], 1)}"
        )
    else:
        better = scores["mae"] < baseline["mae"] or scores["rmse"] < baseline["rmse"]
        text = (
            f"{where}, the model misses {target} by {amount(scores['mae'], analysis.unit)} on average. "
            f"Always guessing the mean misses by {amount(baseline['mae'], analysis.unit)}"
        )
    text += "." if better else ", so this model is no better than that."
    logged = f" The model is fitted to the log of {target}, and its predictions are turned back for scoring."
    return text + logged * analysis.spec.log_target


def title(spec: Spec) -> str:
    return f"Predicting {spec.target}" + ", through its log" * spec.log_target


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
    terms, lines = analysis.terms, []
    for label, rows in terms.groupby("class", sort=False) if "class" in terms else [(None, terms)]:
        used = rows[rows["estimate"].fillna(0) != 0]
        pieces = [
            f"{'−' if weight < 0 else '+'} "
            f"{number(abs(weight), 6)}{'' if term == INTERCEPT else f' · {term}'}"
            for term, weight in zip(used["term"][:most], used["estimate"], strict=False)
        ]
        more = f" + {count(len(used) - most, 'more term')}" if len(used) > most else ""
        right = " ".join(pieces) or "+ 0"
        lines.append(f"{_left_side(analysis, label)} = {right[0].strip('+')}{right[2:]}{more}")
    return "\n".join(lines)


def _left_side(analysis: Analysis, label: str | None) -> str:
    classes = analysis.model.classes
    scored, against = (label or classes[1], classes[0]) if classes else (analysis.spec.target, "")
    return analysis.model.link.left_side(scored, against)


def side_by_side(analysis: Analysis) -> pd.DataFrame:
    """A row of cards for each target."""
    return pd.DataFrame(
        {
            "Target": own.spec.target,
            "Scored on": count(len(own.rows(own.lead)), f"{own.lead} row"),
            **{card.metric.title: card.values[own.lead] for card in headline(own).cards},
        }
        for own in analysis.every_target
    )
