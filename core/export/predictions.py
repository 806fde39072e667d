"""The predictions for the table's own rows."""

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..design.split import PARTS
from ..predict.predictor import beside
from ..reading.files.reader import read_with_cells
from ..reading.table import Source


def predict_open_parts(analysis: Analysis, source: Source) -> pd.DataFrame:
    """Every row in the table's order, but for sealed test rows. A row that no target used is "left out"."""
    part = np.full(len(analysis.table), "left out", dtype=object)
    for own in analysis.every_target:
        for name in PARTS:
            part[own.rows(name)] = name
    rows = np.flatnonzero((part != "test") | analysis.spec.view.reveal_test)
    _, grid = read_with_cells(source, analysis.spec.reading)
    answers = analysis.predictor.columns(analysis.table, rows)
    cautions = analysis.predictor.cautions(analysis.table, rows, answers)
    return beside(grid.as_typed().iloc[rows], answers.assign(caution=cautions, part=part[rows]))
