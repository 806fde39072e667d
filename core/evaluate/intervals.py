"""Prediction intervals for regression: split-conformal, or the classical t interval."""

import math
import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..analysis import Analysis
from ..arrays import Floats, Ints, equal_bins
from ..data.table import Table
from ..models.least_squares import LeastSquaresFit
from ..words import count, percent
from .cross_check import standardise

ROWS_PER_WIDTH = 150
MOST_WIDTHS = 12


@dataclass(frozen=True, eq=False)
class Intervals:
    """A conformal half-width is interpolated between `widths`, which are set at the scores `at`."""

    method: Literal["conformal", "classical", "none"]
    explanation: str
    at: Floats | None = None
    widths: Floats | None = None

    def around(self, analysis: Analysis, table: Table, rows: Ints, scores: Floats) -> tuple[Floats, Floats]:
        """The lower and upper ends, in the target's units."""
        fit = analysis.model.fit
        half = np.full(len(rows), np.nan)
        if self.at is not None and self.widths is not None:
            half = np.interp(scores, self.at, self.widths)
        elif self.method == "classical" and isinstance(fit, LeastSquaresFit):
            leverage = fit.factor.leverage(analysis.model.encoding.matrix(table, rows))
            reach = stdtrit(fit.residual_df, (1 + analysis.spec.view.level) / 2)
            half = reach * np.sqrt(fit.rss / fit.residual_df * (1 + leverage))
        return analysis.model.back(scores - half), analysis.model.back(scores + half)


def calibrate(analysis: Analysis) -> Intervals:
    view, fit, held = analysis.spec.view, analysis.model.fit, len(analysis.rows("validation"))
    has_classical = isinstance(fit, LeastSquaresFit) and fit.residual_df > 0
    classical = "This is the classical t interval, which assumes normal errors of equal variance."
    if view.interval == "classical" and has_classical:
        return Intervals("classical", classical)
    rank = math.ceil(round((held + 1) * view.level, 9))
    if rank > held:
        needed = math.ceil(round(view.level / (1 - view.level), 9))
        few = (
            f"A conformal {percent(view.level)} interval needs {needed} validation rows, "
            f"and there are {held}."
        )
        return (
            Intervals("classical", f"{few} {classical}")
            if has_classical
            else Intervals("none", f"{few} So there is none.")
        )

    at, typical = _typical_miss(analysis.scores("train"), np.abs(analysis.residuals("train")), view.level)
    misses = np.abs(analysis.residuals("validation")) / np.interp(analysis.scores("validation"), at, typical)
    said = (
        "This is a conformal interval: "
        f"as wide as it had to be to hold {percent(view.level)} of {count(held, 'validation row')}."
    )
    return Intervals("conformal", said, at, typical * np.sort(misses)[rank - 1])


def _typical_miss(scores: Floats, misses: Floats, level: float) -> tuple[Floats, Floats]:
    """How the size of a miss changes with the prediction.

    Learnt on training rows, so calibration stays valid.
    """
    bins = equal_bins(scores, min(len(scores) // ROWS_PER_WIDTH, MOST_WIDTHS))
    typical = np.array([np.quantile(misses[rows], level) for rows in bins])
    return np.array([np.median(scores[rows]) for rows in bins]), np.maximum(
        typical, 0.05 * typical.max() or 1.0
    )


def coverage(analysis: Analysis) -> pd.DataFrame:
    """The share of test rows inside their interval: all of them, then by fifth of the prediction."""
    scores, actual = analysis.scores("test"), analysis.actual("test")
    lower, upper = calibrate(analysis).around(analysis, analysis.table, analysis.rows("test"), scores)
    inside = (lower <= actual) & (actual <= upper)
    groups: dict[str, Ints] = {"All": np.arange(len(scores))}
    if len(scores) >= 25:
        groups |= dict(
            zip(("Lowest fifth", "2nd", "3rd", "4th", "Highest fifth"), equal_bins(scores, 5), strict=True)
        )
    return pd.DataFrame(
        [{"group": name, "rows": len(rows), "covered": inside[rows].mean()} for name, rows in groups.items()]
    )


def statsmodels_interval(analysis: Analysis, table: Table, rows: Ints) -> tuple[Floats, Floats]:
    """The classical interval for `rows`, as statsmodels computes it."""
    from statsmodels.regression.linear_model import OLS

    model, (X, y) = analysis.model, analysis.training_data()
    kept = ~np.isnan(model.fit.weights)
    design = standardise(X[:, kept], analysis.spec.intercept)
    new = np.column_stack([np.ones(len(rows)), model.encoding.matrix(table, rows)[:, kept]])
    with warnings.catch_warnings(action="ignore"):
        prediction = OLS(y, design.Z).fit().get_prediction(new[:, -len(design.to_units) :] @ design.to_units)
    ends = prediction.conf_int(obs=True, alpha=1 - analysis.spec.view.level)
    return model.back(ends[:, 0]), model.back(ends[:, 1])
