"""Real rows, as the user knows them."""

import numpy as np
import pandas as pd

from ...arrays import Ints
from ..analysis import Analysis


def worst_predicted(analysis: Analysis, how_many: int = 20) -> Ints:
    """Find the largest residuals or the most confident mistakes, among the rows that may be shown."""
    rows, badness = [], []
    for part in analysis.open_parts:
        actual, eta = analysis.part(part).actual, analysis.part(part).eta
        rows.append(analysis.rows(part))
        if not analysis.classes:
            badness.append(np.abs(actual - analysis.part(part).predicted))
        elif eta.ndim == 1:
            badness.append(np.where(actual == 1, -eta, eta))
        else:
            is_actual = np.eye(eta.shape[1], dtype=bool)[actual.astype(int)]
            badness.append(np.where(is_actual, -np.inf, eta).max(axis=1) - eta[is_actual])
    ranked = np.concatenate(rows)[np.argsort(-np.concatenate(badness), kind="stable")]
    return np.asarray(ranked[~pd.Index(analysis.table.origins(ranked)).duplicated()][:how_many])


def describe_rows(analysis: Analysis, rows: Ints) -> pd.DataFrame:
    """Rows as the user knows them, with their part and prediction in front."""
    model, eta = analysis.model, analysis.model.decision_function(analysis.table, rows)
    part = np.full(len(rows), "left out", dtype=object)
    for name in analysis.open_parts:
        part[np.isin(rows, analysis.rows(name))] = name
    predicted = model.as_labels(model.link.predict(eta, analysis.spec.view.threshold))
    if not model.classes:
        predicted = np.array([float(f"{value:.6g}") for value in predicted])
    first = list(dict.fromkeys([analysis.spec.target, *analysis.spec.inputs, *analysis.table.columns]))
    frame = analysis.table.to_frame(rows)[first]
    return pd.concat(
        [pd.DataFrame({"(part)": part, "(predicted)": predicted}, index=frame.index), frame], axis=1
    )
