"""Where a model is wrong: its scores for each level or band of a column."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...data.column import Column
from ...data.days import as_dates
from ...design.encoders import MISSING_LEVEL
from ...models.families.registry import outcome_of
from ...notes import InputError
from ...progress import checkpoint
from ...spec import Spec
from ...words import quoted
from ..analysis import Analysis
from .held_out import HeldOut
from .ratio_study import ratio_study

ALL_ROWS = "(all)"
MOST_VALUES, BANDS, MOST_MONTHS = 12, 5, 40
FEWEST_ROWS = 5  # for an interval


def metrics_by_group(
    held: HeldOut, groups: Mapping[str, Ints], with_ratios: bool = False, trim: float | None = None
) -> pd.DataFrame:
    """Measure all the rows, and then each group. `groups` has positions among them."""
    if with_ratios and not has_ratios(held):
        raise InputError(
            "A ratio study needs a quantity that is always above zero, "
            f"and {quoted(held.spec.target)} is not."
        )
    table, classes = [], held.problem.target.classes
    for name, at in {ALL_ROWS: np.arange(len(held.rows)), **groups}.items():
        checkpoint()
        some = held[at]
        found = some.metrics()
        found["loss_lower"], found["loss_upper"] = _loss_interval(some)
        found |= {} if classes else {"bias": some.truth.mean(some.predicted - some.truth.actual)}
        found |= _rates(some) if len(classes) == 2 else {}
        found |= ratio_study(some.truth, some.predicted, trim) if with_ratios else {}
        table.append({"group": name, "rows": len(at), **found})
    return pd.DataFrame(table)


def _rates(held: HeldOut) -> dict[str, float]:
    truth, called, chances = held.truth, held.predicted, held.link.probabilities(held.eta)
    return {
        "selection_rate": truth.mean(called),
        "false_positive_rate": truth.total(called * (1 - truth.actual))
        / (truth.total(1 - truth.actual) or np.nan),
        "predicted_rate": np.nan if chances is None else truth.mean(chances[:, 1]),
        "observed_rate": truth.mean(truth.actual),
    }


def deciles(held: HeldOut) -> pd.DataFrame:
    """Cut a two-class model's rows into tenths, from the likeliest down. Rows that tie stay together."""
    truth, order = held.truth, np.argsort(-held.eta, kind="stable")
    before = np.r_[0, np.cumsum(np.ones(len(order)) if truth.weights is None else truth.weights[order])]
    tenth = (10 * before[np.searchsorted(-held.eta[order], -held.eta)] / truth.mass + 1e-9).astype(int)
    groups = {str(k + 1): np.flatnonzero(tenth == k) for k in np.unique(tenth)}
    table = metrics_by_group(held, groups)[1:]
    positives = np.cumsum([truth[at].total(truth.actual[at]) for at in groups.values()])
    rate = truth.mean(truth.actual) or np.nan
    return table.assign(lift=table["observed_rate"] / rate, found=positives / truth.mass / rate)


def grouping_columns(analysis: Analysis) -> list[str]:
    """The model's own categories first, the one with most levels leading."""
    columns = [column for column in analysis.table.columns.values() if column.kind != "identifier"]
    columns.sort(key=lambda column: (column.name not in analysis.spec.inputs, -len(column.levels or ())))
    return [column.name for column in columns]


def _loss_interval(held: HeldOut) -> tuple[float, float]:
    """Return a 95% interval for the loss that Compare uses."""
    truth, outcome, rows = held.truth, outcome_of(held.spec), held.rows
    frequency = held.problem.roles[rows].frequency
    cases = np.ones(len(rows)) if frequency is None else frequency
    weights = cases if truth.weights is None else truth.weights
    size = weights.sum() ** 2 / ((weights**2 / cases).sum() or 1)
    if cases.sum() < FEWEST_ROWS or size < 2:
        return np.nan, np.nan
    losses = replace(
        truth,
        actual=outcome.row_losses(truth.actual, outcome.scored(held.eta, held.link, held.spec), held.spec),
    )
    lower, upper = map(outcome.on_its_scale, np.maximum(outcome.loss_interval(losses, size), 0).tolist())
    return lower, upper


def worst_first(spec: Spec, metrics: pd.DataFrame) -> pd.DataFrame:
    """The groups alone. Those with too few rows to judge come last."""
    groups = metrics.iloc[1:].assign(too_few=lambda groups: groups["loss_lower"].isna())
    return groups.sort_values(["too_few", outcome_of(spec).compared_by.key], ascending=[True, False])


def has_ratios(held: HeldOut) -> bool:
    return not held.problem.target.classes and bool((held.truth.actual > 0).all())


def by_period(column: Column, rows: Ints) -> dict[str, Ints]:
    """Group dates by their month or, over many years, by their year."""
    dates = as_dates(column.values[rows])
    periods = (dates.astype(f"datetime64[{unit}]").astype(str) for unit in "MY")
    keys = next((keys for keys in periods if len(np.unique(keys)) <= MOST_MONTHS), None)
    if keys is None:
        return members(column, rows)
    return {
        key.replace("NaT", MISSING_LEVEL): at
        for key, at in sorted(pd.Series(keys).groupby(keys).indices.items())
    }


def members(column: Column, rows: Ints) -> dict[str, Ints]:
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
