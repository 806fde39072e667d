"""How much each training row pulls on the fit, and how much the features repeat one another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from ..analysis import Analysis
from ..arrays import Floats, Ints
from ..models.least_squares import FULL_LEVERAGE, LeastSquaresFit
from ..progress import checkpoint
from ..training import l1_share


@dataclass(frozen=True, eq=False)
class Influence:
    """A value for each training row. Where leverage is 1, the other two are 0 / 0 and so NaN."""

    leverage: Floats
    studentised: Floats
    cooks: Floats


def has_influence(analysis: Analysis) -> bool:
    return not analysis.spec.classifies or (
        analysis.model.has_probabilities and len(analysis.model.classes) == 2
    )


def influence(analysis: Analysis) -> Influence:
    """Under a penalty, the hat matrix is the ridge one over the weights that are not zero."""
    (X, y), fit, scores = analysis.training_data(), analysis.model.fit, analysis.scores("train")
    if analysis.spec.classifies:
        variance = np.maximum(expit(scores) * expit(-scores), 1e-300)
        leverage, residuals = _leverage(analysis, X, variance), (y - expit(scores)) / np.sqrt(variance)
    else:
        leverage = (
            fit.factor.leverage(X)
            if isinstance(fit, LeastSquaresFit)
            else _leverage(analysis, X, np.ones(len(X)))
        )
        rss, df = float((y - scores) @ (y - scores)), len(y) - leverage.sum()
        exact = df < 0.5 or rss <= 1e-24 * float(y @ y)
        residuals = np.full(len(y), np.nan) if exact else (y - scores) / np.sqrt(rss / df)
    free = np.where(leverage > FULL_LEVERAGE, np.nan, 1 - leverage)
    studentised = residuals / np.sqrt(free)
    return Influence(np.minimum(leverage, 1), studentised, studentised**2 * leverage / free / leverage.sum())


def _leverage(analysis: Analysis, X: Floats, weights: Floats) -> Floats:
    spec = analysis.spec
    active = np.nan_to_num(analysis.model.fit.weights) != 0
    Z = ((X - X.mean(axis=0) * spec.intercept) / analysis.model.encoding.scales(X))[:, active]
    ridge = np.full(Z.shape[1], len(X) * (analysis.alpha or 0) * (1 - l1_share(spec)))
    if spec.intercept:
        Z, ridge = np.column_stack([np.ones(len(Z)), Z]), np.r_[0, ridge]
    Z = Z * np.sqrt(weights)[:, None]
    return np.asarray(((Z @ np.linalg.pinv(Z.T @ Z + np.diag(ridge), hermitian=True)) * Z).sum(axis=1))


def variance_inflation(covariance: Floats, group: Ints, others: Ints) -> float:
    """The VIF of a group of standardised columns.

    For d columns it is the d-th root of the generalised VIF.
    """

    def log_determinant(columns: Ints) -> float:
        return float(
            np.linalg.slogdet(covariance[np.ix_(columns, columns)] + 1e-10 * np.eye(len(columns)))[1]
        )

    checkpoint()
    logs = log_determinant(group) + log_determinant(others) - log_determinant(np.r_[group, others])
    inflation = float(np.exp(logs / len(group)))
    return inflation if inflation < 1e8 else np.inf


def worst_predicted(analysis: Analysis, how_many: int = 20) -> Ints:
    """Among the rows that may be shown: the largest misses, or the most confident mistakes."""
    rows, badness = [], []
    for part in analysis.open_parts:
        actual, scores = analysis.actual(part), analysis.scores(part)
        rows.append(analysis.rows(part))
        if not analysis.spec.classifies:
            badness.append(np.abs(actual - analysis.predicted(part)))
        elif scores.ndim == 1:
            badness.append(np.where(actual == 1, -scores, scores))
        else:
            own = np.eye(scores.shape[1], dtype=bool)[actual.astype(int)]
            badness.append(np.where(own, -np.inf, scores).max(axis=1) - scores[own])
    return np.asarray(np.concatenate(rows)[np.argsort(-np.concatenate(badness), kind="stable")[:how_many]])


def describe_rows(analysis: Analysis, rows: Ints) -> pd.DataFrame:
    """Rows as the user knows them, with their part and prediction in front."""
    model, scores = analysis.model, analysis.model.scores(analysis.table, rows)
    part = np.full(len(rows), "left out", dtype=object)
    for name in analysis.open_parts:
        part[np.isin(rows, analysis.rows(name))] = name
    if model.classes:
        predicted = np.array(model.classes, dtype=object)[model.decide(scores, analysis.spec.view.threshold)]
    else:
        predicted = np.array([float(f"{value:.6g}") for value in model.in_units(scores)])
    first = list(dict.fromkeys([analysis.spec.target, *analysis.spec.inputs, *analysis.table.columns]))
    frame = analysis.table.to_frame(rows)[first]
    return pd.concat(
        [pd.DataFrame({"(part)": part, "(predicted)": predicted}, index=frame.index), frame], axis=1
    )
