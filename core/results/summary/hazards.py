"""A Cox model's hazard ratios, in sentences."""

import numpy as np
import pandas as pd

from ...design.encoders import Category, Quantity
from ...words import listed, number
from ..analysis import Analysis
from ..inference.margins import holm

ABOUT_HAZARDS = (
    "The hazard is the chance that the event comes next, for those still waiting. Each ratio holds the other "
    "features fixed, and need not be a cause. Brackets and bars are 95% intervals."
)


def hazard_ratios(analysis: Analysis) -> pd.DataFrame:
    """Give the ratio for each level, and for a round step of each straight feature, the largest first.

    A feature with a curve or in a product has no one ratio, and is left out.
    """
    encoding, terms, found = analysis.inference.reporting.encoding, analysis.terms, []
    crossed = {name for pair in analysis.spec.products for name in pair}
    for encoder, group in zip(encoding.encoders, encoding.groups, strict=True):
        if isinstance(encoder, Category) and encoder.name not in crossed:
            changes = [
                (f"{encoder.name} {level}, against {encoder.labels[0]},", 1.0) for level in encoder.labels[1:]
            ]
        elif isinstance(encoder, Quantity) and encoder.name not in crossed and encoder.width == 1:
            changes = [_step(analysis, encoder, analysis.inference.spread.sd[group[0]])]
        else:
            continue
        for (change, step), at in zip(changes, group, strict=True):
            logs = terms.iloc[at][["estimate", "lower", "upper"]].to_numpy(float) * step
            found.append((change, *np.exp(np.clip(logs, -700, 700)), terms["p_value"].iloc[at]))
    table = pd.DataFrame(found, columns=["change", "ratio", "lower", "upper", "p_value"]).dropna(
        subset="ratio"
    )
    table["is_unclear"] = (holm(table["p_value"].fillna(1).to_numpy(float)) >= 0.05) & table[
        "p_value"
    ].notna()
    return table.iloc[np.lexsort((-np.abs(np.log(table["ratio"].to_numpy(float))), table["is_unclear"]))]


def _step(analysis: Analysis, encoder: Quantity, sd: float) -> tuple[str, float]:
    column = analysis.table[encoder.name]
    if encoder.offset is not None:
        return f"Twice the {encoder.name}" + " plus one" * encoder.offset, float(np.log(2))
    if column.levels or encoder.high - encoder.low == 1:
        return f"{encoder.name} higher by {'one level' if column.levels else 1}", 1.0
    step = 10.0 ** np.floor(np.log10(sd or 1) + 0.5)
    return f"{encoder.name} higher by {number(step)}" + " days" * (column.kind == "date"), float(step)


def hazard_sentences(ratios: pd.DataFrame, most: int) -> list[str]:
    said = [
        f"{row.change} goes with {number(row.ratio, 3)} times the hazard"
        + ("." if np.isnan(row.lower) else f" ({number(row.lower, 3)} to {number(row.upper, 3)}).")
        for row in ratios[~ratios["is_unclear"]][:most].itertuples()
    ]
    if unclear := [
        change.partition(", against")[0].partition(" higher by")[0]
        for change in ratios["change"][ratios["is_unclear"]]
    ]:
        said.append(
            f"The effect{'s' * (len(unclear) > 1)} of {listed(unclear, 3)} cannot be told from chance."
        )
    return said
