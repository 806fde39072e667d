"""Where a model is wrong: its scores for each level or band of a column, and the assessors' ratio study."""

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..arrays import Floats, Ints, weighted_quantile
from ..design.encoders import MISSING_LEVEL
from ..families.scores import Truth
from ..notes import InputError
from ..progress import checkpoint
from ..reading.column import Column
from ..words import quoted

ALL_ROWS = "(all)"
MOST_VALUES, BANDS = 12, 5


def group_scores(analysis: Analysis, by: str | None, with_ratios: bool) -> pd.DataFrame:
    """On the rows that may guide a choice: all of them, and then each group."""
    part, spec = analysis.judged_on, analysis.spec
    rows, scores = analysis.rows(part), analysis.scores(part)
    if with_ratios and not has_ratios(analysis):
        raise InputError(
            f"A ratio study needs a quantity that is always above zero, and {quoted(spec.target)} is not."
        )
    groups = {ALL_ROWS: np.arange(len(rows))} | (_members(analysis.table[by], rows) if by else {})
    table = []
    for name, at in groups.items():
        checkpoint()
        truth = analysis.problem.truth(rows[at])
        found = spec.family.scoring.measure(truth, scores[at], analysis.model.link, spec)
        ratios = ratio_study(truth, analysis.model.link.predict(scores[at])) if with_ratios else {}
        table.append({"group": name, "rows": len(at), **found, **ratios})
    return pd.DataFrame(table)


def has_ratios(analysis: Analysis) -> bool:
    return not analysis.spec.classifies and bool((analysis.actual(analysis.judged_on) > 0).all())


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
