"""Checks on the prediction intervals: how many test rows they hold, and what statsmodels makes of them."""

import warnings

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, equal_bins
from ...data.table import Table
from ..analysis import Analysis
from .standardised import MOST_CASES, Standardised


def coverage(analysis: Analysis) -> pd.DataFrame:
    """The share of test rows inside their interval: all of them, then by fifth of the prediction."""
    eta, actual = analysis.part("test").eta, analysis.part("test").actual
    ends = analysis.output.columns(analysis.table, analysis.rows("test"))
    inside = (ends["lower"] <= actual) & (actual <= ends["upper"])
    cases = analysis.problem.roles[analysis.rows("test")].frequency
    groups: dict[str, Ints] = {"All": np.arange(len(eta))}
    if len(eta) >= 25:
        groups |= dict(
            zip(("Lowest fifth", "2nd", "3rd", "4th", "Highest fifth"), equal_bins(eta, 5), strict=True)
        )
    return pd.DataFrame(
        [
            {
                "group": name,
                "rows": len(rows),
                "covered": np.average(inside[rows], weights=None if cases is None else cases[rows]),
            }
            for name, rows in groups.items()
        ]
    )


def statsmodels_interval(analysis: Analysis, table: Table, rows: Ints) -> tuple[Floats, Floats] | None:
    """The classical interval for `rows`, as statsmodels computes it. None if it would have too many cases."""
    from statsmodels.regression.linear_model import WLS

    model, design, trained = analysis.model, Standardised.of(analysis, True), analysis.task().rows
    if trained.count > max(len(trained), MOST_CASES):
        return None
    given, _ = design.case_by_case(trained, analysis.spec)
    typical = 1.0 if trained.precision is None else trained.precision.mean()
    with warnings.catch_warnings(action="ignore"):
        theirs = WLS(given.y, given.Z, given.weights).fit()
        prediction = theirs.get_prediction(
            design.columns(model.encoding.matrix(table, rows)), weights=typical
        )
    ends = prediction.conf_int(obs=True, alpha=1 - analysis.spec.view.level) + design.level
    return model.link.inverse(ends[:, 0]), model.link.inverse(ends[:, 1])
