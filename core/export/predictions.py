"""The predictions for the table's own rows."""

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..design.split import PARTS
from ..predict.predictor import beside


def predict_open_parts(analysis: Analysis) -> pd.DataFrame:
    """Every row in the table's order, but for sealed test rows. A row that no target used is "left out"."""
    part = np.full(len(analysis.table), "left out", dtype=object)
    for own in analysis.every_target:
        for name in PARTS:
            part[own.rows(name)] = name
    rows = np.flatnonzero((part != "test") | analysis.spec.view.reveal_test)
    return beside(
        analysis.table, rows, analysis.predictor.columns(analysis.table, rows).assign(part=part[rows])
    )
