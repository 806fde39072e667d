"""The scores of groups, for people."""

from functools import partial

import pandas as pd

from ..models.families.registry import outcome_of
from ..results.analysis import Analysis
from ..results.checks.group_metrics import worst_first
from ..results.checks.ratio_study import STANDARD, off_standard
from ..results.summary.headline import shown, shown_interval
from ..spec import Spec
from ..words import amount, count, listed, number, percent, quoted

RATIOS = {
    "median_ratio": ("Median ratio", "Predicted over actual, for the middle row."),
    "cod": ("COD", "How far ratios lie from their median, on average and in percent."),
    "prd": ("PRD", "Above 1, cheap cases are valued higher than dear ones, for what they sold for."),
    "prb": ("PRB", "How the ratio changes when the value doubles."),
}


_SHARES = {
    "selection_rate": "Called positive",
    "recall": "Recall",
    "false_positive_rate": "False-positive rate",
    "predicted_rate": "Predicted rate",
    "observed_rate": "Observed rate",
    "coverage": "In the interval",
}


def ratio_text(key: str, value: float) -> str:
    return number(value) if pd.isna(value) else f"{value:z.{1 if key == 'cod' else 3}f}".replace("-", "−")


def standard_text(key: str) -> str:
    return " to ".join(map(number, STANDARD[key]))


def ratio_interval(key: str, metrics: pd.Series) -> str:
    ends = metrics[[f"{key}_lower", f"{key}_upper"]]
    return "" if ends.isna().any() else " to ".join(ratio_text(key, end) for end in ends)


def readable_deciles(table: pd.DataFrame) -> pd.DataFrame:
    shares = {"predicted_rate": "Predicted", "observed_rate": "Observed", "found": "Positives found so far"}
    found = {
        title: table[key].map(partial(percent, decimals=1))
        for key, title in shares.items()
        if table[key].notna().any()
    }
    return pd.DataFrame(
        {
            "Tenth": table["group"],
            "Rows": table["rows"],
            **found,
            "Lift": table["lift"].map(partial(number, digits=3)),
        }
    )


def readable_groups(spec: Spec, unit: str, metrics: pd.DataFrame, in_order: bool = False) -> pd.DataFrame:
    """All rows, and then each group: from the worst, unless they are `in_order`."""
    metrics = metrics if in_order else pd.concat([metrics.iloc[:1], worst_first(spec, metrics)])
    metric = outcome_of(spec).compared_by

    def loss(value: float) -> str:
        return shown(metric.key, value, unit)

    ends = zip(metrics["loss_lower"], metrics["loss_upper"], strict=True)
    table = pd.DataFrame(
        {"Group": metrics["group"], "Rows": metrics["rows"], metric.title: metrics[metric.key].map(loss)}
    )
    table["95% interval"] = [
        "" if pd.isna(low) else shown_interval(metric.key, low, high, unit) for low, high in ends
    ]
    if "bias" in metrics:
        table["Predicted − actual"] = [amount(bias, unit) for bias in metrics["bias"]]
    for key, title in _SHARES.items():
        if key in metrics and metrics[key].notna().any() and (key != "recall" or "selection_rate" in metrics):
            table[title] = [percent(share, 1) for share in metrics[key]]
    if "trimmed" in metrics:
        table["Trimmed"] = metrics["trimmed"].astype(int)
    if "cod" in metrics:
        for key, (title, _) in RATIOS.items():
            cells = ((ratio_text(key, row[key]), ratio_interval(key, row)) for _, row in metrics.iterrows())
            table[title] = [value + f" ({ends})" * bool(ends) for value, ends in cells]
        outside = off_standard(metrics).rename(columns={key: title for key, (title, _) in RATIOS.items()})
        table["Outside the standard"] = [", ".join(outside.columns[flags]) for flags in outside.to_numpy()]
    return table


def groups_sentence(analysis: Analysis, metrics: pd.DataFrame, by: str) -> str:
    key, groups = outcome_of(analysis.spec).compared_by.key, worst_first(analysis.spec, metrics)
    worse = groups["group"][groups["loss_lower"] > metrics[key].iloc[0]]
    of = f"{count(len(groups), 'group')} of {quoted(by)}"
    if not len(worse):
        return f"None of the {of} is clearly worse than all the rows together."
    return (
        f"Of the {of}, the model is clearly worse than overall in {len(worse)}: "
        f"{listed(map(quoted, worse), 4)}."
    )


def ratios_sentence(metrics: pd.DataFrame) -> str:
    outside = off_standard(metrics.iloc[1:]).sum()
    counts = listed(
        f"{outside[key]} on {title.replace('Median', 'the median')}"
        for key, (title, _) in RATIOS.items()
        if outside[key]
    )
    if not counts:
        return "No group's interval lies wholly outside the standard's ranges."
    return f"Of {count(len(metrics) - 1, 'group')}, the whole 95% interval misses the standard for {counts}."
