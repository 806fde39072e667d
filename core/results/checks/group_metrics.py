"""Where a model is wrong: its scores for each level or band of a column, and the assessors' ratio study."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, weighted_quantile
from ...data.column import Column
from ...design.encoders import MISSING_LEVEL
from ...models.families.registry import outcome_of
from ...models.outcomes.outcome import Truth
from ...notes import InputError
from ...progress import checkpoint
from ...words import quoted
from ..analysis import Analysis

ALL_ROWS = "(all)"
MOST_VALUES, BANDS = 12, 5
FEWEST_ROWS = 5  # for an interval
# The IAAO's Standard on Ratio Studies. Its range for COD is the one for ordinary houses.
STANDARD = {"median_ratio": (0.9, 1.1), "cod": (5.0, 15.0), "prd": (0.98, 1.03), "prb": (-0.05, 0.05)}


def metrics_by_group(analysis: Analysis, by: str | None, with_ratios: bool) -> pd.DataFrame:
    """Measure the rows that may guide a choice: all of them, and then each group."""
    part, spec = analysis.judged_on, analysis.spec
    rows, eta = analysis.rows(part), analysis.part(part).eta
    if with_ratios and not has_ratios(analysis):
        raise InputError(
            f"A ratio study needs a quantity that is always above zero, and {quoted(spec.target)} is not."
        )
    groups = {ALL_ROWS: np.arange(len(rows))} | (_members(analysis.table[by], rows) if by else {})
    table = []
    for name, at in groups.items():
        checkpoint()
        truth = analysis.problem.truth(rows[at])
        found = outcome_of(spec).measure(truth, eta[at], analysis.model.link, spec)
        predicted = analysis.model.link.predict(eta[at], spec.view.threshold)
        found["loss_lower"], found["loss_upper"] = _loss_interval(analysis, rows[at], predicted)
        found |= {} if analysis.classes else {"bias": truth.mean(predicted - truth.actual)}
        found |= ratio_study(truth, predicted) if with_ratios else {}
        table.append({"group": name, "rows": len(at), **found})
    return pd.DataFrame(table)


def grouping_columns(analysis: Analysis) -> list[str]:
    """The model's own categories first, the one with most levels leading."""
    columns = [column for column in analysis.table.columns.values() if column.kind != "identifier"]
    columns.sort(key=lambda column: (column.name not in analysis.spec.inputs, -len(column.levels or ())))
    return [column.name for column in columns]


def _loss_interval(analysis: Analysis, rows: Ints, predicted: Floats) -> tuple[float, float]:
    """Return a 95% interval for the loss that Compare uses."""
    truth, outcome = analysis.problem.truth(rows), outcome_of(analysis.spec)
    frequency = analysis.problem.roles[rows].frequency
    cases = np.ones(len(rows)) if frequency is None else frequency
    weights = cases if truth.weights is None else truth.weights
    size = weights.sum() ** 2 / (weights**2 / cases).sum()
    if cases.sum() < FEWEST_ROWS or size < 2:
        return np.nan, np.nan
    losses = replace(truth, actual=outcome.row_losses(truth.actual, predicted, analysis.spec))
    lower, upper = map(outcome.on_its_scale, np.maximum(outcome.loss_interval(losses, size), 0).tolist())
    return lower, upper


def worst_first(analysis: Analysis, metrics: pd.DataFrame) -> pd.DataFrame:
    """The groups alone. Those with too few rows to judge come last."""
    groups = metrics.iloc[1:].assign(too_few=lambda groups: groups["loss_lower"].isna())
    return groups.sort_values(["too_few", outcome_of(analysis.spec).compared_by.key], ascending=[True, False])


def off_standard(metrics: pd.DataFrame) -> pd.DataFrame:
    """Mark each group's measures of a ratio study that are known, and outside the standard's range."""
    return pd.DataFrame(
        {key: (metrics[key] < low) | (metrics[key] > high) for key, (low, high) in STANDARD.items()}
    )


def has_ratios(analysis: Analysis) -> bool:
    return not analysis.classes and bool((analysis.part(analysis.judged_on).actual > 0).all())


def _members(column: Column, rows: Ints) -> dict[str, Ints]:
    """A number with many values is cut into bands of about equal size."""
    values = column.numbers(rows)
    present = values[~np.isnan(values)]
    if column.levels is None and len(np.unique(present)) > MOST_VALUES:
        cuts = np.unique(np.quantile(present, np.arange(1, BANDS) / BANDS, method="lower"))
        keys = np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values))
    else:
        keys = values
    found = {}
    for _, at in sorted(pd.Series(keys).groupby(keys).indices.items()):
        found[" to ".join(dict.fromkeys(map(column.text, (values[at].min(), values[at].max()))))] = at
    return found | ({MISSING_LEVEL: np.flatnonzero(np.isnan(values))} if len(present) < len(values) else {})


def ratio_study(truth: Truth, predicted: Floats) -> dict[str, float]:
    """The IAAO's measures of predicted over actual: their median, its spread, and how it drifts
    with value.
    """
    ratios = predicted / truth.actual
    median = weighted_quantile(ratios, 0.5, truth.weights)
    with np.errstate(all="ignore"):
        gaps, doublings = ratios / median - 1, np.log2((predicted / median + truth.actual) / 2)
        doublings -= truth.mean(doublings)
        return {
            "median_ratio": median,
            "cod": 100 * truth.mean(np.abs(gaps)) if len(ratios) > 1 else np.nan,
            "prd": float(np.divide(truth.mean(ratios) * truth.mean(truth.actual), truth.mean(predicted)))
            if len(ratios) > 1
            else np.nan,
            "prb": float(np.divide(truth.mean(doublings * gaps), truth.mean(doublings**2))),
        }
