"""The scores of groups, for people."""

import pandas as pd

from ..models.families.registry import outcome_of
from ..results.analysis import Analysis
from ..results.checks.group_metrics import STANDARD, off_standard, worst_first
from ..results.summary.headline import shown, shown_interval
from ..words import amount, count, listed, number, quoted

RATIOS = {
    "median_ratio": ("Median ratio", "Predicted over actual, for the middle row."),
    "cod": ("COD", "How far ratios lie from their median, on average and in percent."),
    "prd": ("PRD", "Above 1, cheap cases are valued higher than dear ones, for what they sold for."),
    "prb": ("PRB", "How the ratio changes when the value doubles."),
}


def ratio_text(key: str, value: float) -> str:
    return number(value) if pd.isna(value) else f"{value:z.{1 if key == 'cod' else 3}f}".replace("-", "−")


def standard_text(key: str) -> str:
    return " to ".join(map(number, STANDARD[key]))


def readable_groups(analysis: Analysis, metrics: pd.DataFrame) -> pd.DataFrame:
    """All rows, and then each group from the worst."""
    metrics = pd.concat([metrics.iloc[:1], worst_first(analysis, metrics)])
    metric = outcome_of(analysis.spec).compared_by

    def loss(value: float) -> str:
        return shown(metric.key, value, analysis.unit)

    ends = zip(metrics["loss_lower"], metrics["loss_upper"], strict=True)
    table = pd.DataFrame(
        {"Group": metrics["group"], "Rows": metrics["rows"], metric.title: metrics[metric.key].map(loss)}
    )
    table["95% interval"] = [
        "" if pd.isna(low) else shown_interval(metric.key, low, high, analysis.unit) for low, high in ends
    ]
    if "bias" in metrics:
        table["Too high by"] = [amount(bias, analysis.unit) for bias in metrics["bias"]]
    if "cod" in metrics:
        table = table.assign(
            **{
                title: [ratio_text(key, value) for value in metrics[key]]
                for key, (title, _) in RATIOS.items()
            }
        )
        outside = off_standard(metrics).rename(columns={key: title for key, (title, _) in RATIOS.items()})
        table["Outside the standard"] = [", ".join(outside.columns[flags]) for flags in outside.to_numpy()]
    return table


def groups_sentence(analysis: Analysis, metrics: pd.DataFrame, by: str) -> str:
    key, groups = outcome_of(analysis.spec).compared_by.key, worst_first(analysis, metrics)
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
        return "Every group is within the standard's ranges."
    return (
        f"Of {count(len(metrics) - 1, 'group')}, the standard is missed by {counts}. "
        "A group of few rows can be so by chance."
    )
