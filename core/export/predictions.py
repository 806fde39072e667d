"""The predictions for the table's own rows."""

from itertools import compress, product

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..design.split import PARTS
from ..predict.predictor import beside
from ..reading.files.reader import read_with_cells
from ..reading.table import Source
from ..words import listed


def predict_open_parts(analysis: Analysis, source: Source) -> pd.DataFrame:
    """Every row in the table's order, but for sealed test rows. A row that no target used is "left out"."""
    _, grid = read_with_cells(source, analysis.spec.reading)
    cells = grid.as_typed()
    inside = np.zeros((len(cells), len(PARTS)), dtype=bool)
    for own in analysis.every_target:
        for at, name in enumerate(PARTS):
            inside[own.table.origins(own.rows(name)), at] = True
    is_sealed = (inside == [False, False, True]).all(axis=1) & (not analysis.spec.view.reveal_test)
    rows = np.flatnonzero(~is_sealed)
    # The cases of one row can be in several parts.
    labels = [listed(compress(PARTS, own)) or "left out" for own in product([False, True], repeat=len(PARTS))]
    part = np.array(labels, dtype=object)[inside[rows] @ [4, 2, 1]]
    answers = analysis.predictor.columns(analysis.table, rows)
    cautions = analysis.predictor.cautions(analysis.table, rows, answers)
    return beside(cells.iloc[rows], answers.assign(caution=cautions, part=part))
