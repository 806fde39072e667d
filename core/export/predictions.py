"""The predictions for the table's own rows."""

from itertools import compress, product

import numpy as np

from ..data.catalog import load
from ..data.combined.sources import is_combined
from ..data.files.cells import Written
from ..data.reader import read_with_cells
from ..data.table import Source
from ..design.split import PARTS
from ..results.analysis import Analysis
from ..results.predict.predictor import Predictions, beside
from ..words import listed
from .spreadsheet import to_csv, to_xlsx


def predict_open_parts(analysis: Analysis, source: Source) -> Predictions:
    """Every row in the table's order, but for sealed test rows. A row that no target used is "left out"."""
    if is_combined(source):  # its files may each be written in another way
        cells, grid = load(source, analysis.spec.reading).to_frame(), None
    else:
        table, grid = read_with_cells(source, analysis.spec.reading)
        cells = grid.as_typed()
    inside = np.zeros((len(cells), len(PARTS)), dtype=bool)
    for target in analysis.every_target:
        for at, name in enumerate(PARTS):
            inside[target.table.origins(target.rows(name)), at] = True
    is_sealed = (inside == [False, False, True]).all(axis=1) & (not analysis.spec.view.reveal_test)
    rows = np.flatnonzero(~is_sealed)
    # The cases of one row can be in several parts.
    labels = [
        listed(compress(PARTS, flags)) or "left out" for flags in product([False, True], repeat=len(PARTS))
    ]
    part = np.array(labels, dtype=object)[inside[rows] @ [4, 2, 1]]
    answers = analysis.predictor.columns(analysis.table, rows)
    cautions = analysis.predictor.cautions(analysis.table, rows, answers)
    frame = beside(cells.iloc[rows], answers.assign(caution=cautions, part=part))
    return Predictions(frame, (), Written.of(grid.only(~is_sealed), table.reading) if grid else Written())


def as_file(found: Predictions, name: str, keep_format: bool = True) -> bytes:
    if name.lower().endswith(".xlsx"):
        return to_xlsx(found.frame, found.written)
    return to_csv(found.frame, found.written if keep_format else found.written.for_programs())


def file_name(is_workbook: bool) -> str:
    return "predictions.xlsx" if is_workbook else "predictions.csv"
