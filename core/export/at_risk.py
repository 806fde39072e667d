"""Who is most likely to have the event next, and why."""

import numpy as np
import pandas as pd

from ..design.follow_up import horizon_in_words
from ..results.analysis import Analysis
from ..results.explain.case import identifiers
from ..results.explain.one_case import effects_beyond_average
from ..results.explain.survival import next_risks
from ..results.explain.what_if import value_text
from ..results.predict.predictor import beside
from ..words import number

REASONS, LEAST_RATIO = 3, 1.05


def most_at_risk(analysis: Analysis) -> pd.DataFrame:
    """List the rows that are still waiting, the highest risk first.

    Their names lead, and their cells follow.
    """
    rows, lasted, risks, is_beyond = next_risks(analysis)
    order = np.argsort(-risks, kind="stable")
    rows, table = rows[order], analysis.table
    ours = pd.DataFrame(
        {f"risk in the next {horizon_in_words(analysis.spec)}": risks[order], "time so far": lasted[order]}
    )
    effects = effects_beyond_average(analysis, table, rows, None)
    effects = {name: effect for name, effect in effects.items() if name not in analysis.spec.absorb}
    ratios, names = np.exp(np.minimum(np.column_stack(list(effects.values())), 300)), list(effects)
    for rank, at in enumerate(np.argsort(-ratios, axis=1, kind="stable").T[:REASONS], start=1):
        ours[f"reason {rank}"] = [
            f"{_setting(analysis, names[k], row)}: {number(ratio, 3)} times the average case's hazard"
            if ratio >= LEAST_RATIO
            else ""
            for k, row, ratio in zip(at, rows, ratios[np.arange(len(rows)), at], strict=True)
        ]
    ours["caution"] = np.select(
        [np.isnan(risks[order]), is_beyond[order]],
        ["its stratum is unseen", "runs past the longest time seen"],
        "",
    )
    given = table.to_frame().iloc[rows]
    whole, leading = beside(given, ours), [list(given).index(name) for name in identifiers(table)[:1]]
    rest = [at for at in range(given.shape[1]) if at not in leading]
    return whole.iloc[:, [*leading, *range(given.shape[1], whole.shape[1]), *rest]]


def _setting(analysis: Analysis, name: str, row: int) -> str:
    column = analysis.table.columns.get(name)
    return (
        name if column is None or column.missing[row] else f"{name} {value_text(column, column.values[row])}"
    )
