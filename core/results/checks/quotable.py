"""statsmodels' summary of its own fit, with the coefficients in the user's units."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...models.families.errors import errors_of
from ...models.families.reference import Answer
from ..analysis import Analysis
from ..inference.terms import inference


def summary_in_units(analysis: Analysis, theirs: Answer, side_by_side: pd.DataFrame) -> str:
    """It was given standardised columns, so its table of terms is made again from its converted numbers."""
    from statsmodels.iolib.summary import summary_params

    if theirs.result is None or "their_std_error" not in side_by_side:
        return ""
    terms = side_by_side[: analysis.terms["estimate"].notna().sum()]
    df = analysis.inference.fit.residual_df
    found = inference(terms["their_estimate"].to_numpy(), terms["their_std_error"].to_numpy(), df)
    columns = [found[key] for key in ("estimate", "std_error", "statistic", "p_value")]
    labels = terms["class"] + ": " + terms["term"] if "class" in terms else terms["term"]
    table = summary_params(
        (None, *columns, np.column_stack([found["lower"], found["upper"]])),
        analysis.spec.modelled,
        list(labels),
        use_t=bool(np.isfinite(df)),
    )
    top, _, *below = theirs.result.summary(yname=analysis.spec.modelled).tables
    if isinstance(top, pd.DataFrame):
        return f"{top.to_string(header=False, index=False)}\n{table}"
    _set(
        top,
        "Covariance Type:",
        "Covariance Type:",
        errors_of(analysis.spec).replace("classical", "nonrobust"),
    )
    for diagnostics in below:
        _set(diagnostics, "Cond. No.", "", "")  # it describes the standardised columns
    return "\n".join(map(str, [top, table, *below]))


def _set(table: Any, label: str, new_label: str, value: str) -> None:
    for row in table:
        for cell, next_cell in pairwise(row):
            if str(cell.data).strip() == label:
                cell.data, next_cell.data = new_label, value
