"""The models that “Build the best model” is held against. Each predicts every row of the table."""

from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from core.arrays import Floats
from core.design.problem import default_features
from core.results.analysis import Analysis


def boosting(analysis: Analysis, y: Floats | None = None) -> Floats:
    booster = HistGradientBoostingClassifier if analysis.classes else HistGradientBoostingRegressor
    X, categorical = _columns(analysis)
    model = booster(max_iter=2000, early_stopping=True, categorical_features=categorical, random_state=0)
    return _predicted(model, X, analysis, y)


def catboost(analysis: Analysis) -> Floats:
    """Its default settings."""
    X, categorical = _columns(analysis)
    codes = np.flatnonzero(categorical).tolist()
    frame = pd.DataFrame(X).fillna(dict.fromkeys(codes, -1)).astype(dict.fromkeys(codes, int))
    booster = CatBoostClassifier if analysis.classes else CatBoostRegressor
    return _predicted(booster(cat_features=codes, verbose=False, allow_writing_files=False), frame, analysis)


def ebm(analysis: Analysis) -> Floats:
    """InterpretML's Explainable Boosting Machine, with four bags on every core.

    It gets ten pairs, since its default of three or five for each feature takes several times as long.
    """
    X, categorical = _columns(analysis)
    machine = ExplainableBoostingClassifier if analysis.classes else ExplainableBoostingRegressor
    kinds = ["nominal" if is_category else "continuous" for is_category in categorical]
    return _predicted(machine(feature_types=kinds, outer_bags=4, interactions=10, n_jobs=-1), X, analysis)


def _columns(analysis: Analysis) -> tuple[Floats, list[bool]]:
    """Every usable column, whether ours kept it or not, and which of them are categories."""
    columns = [analysis.table[name] for name in default_features(analysis.table, analysis.spec)]
    return np.column_stack([one.numbers() for one in columns]), [not one.is_quantity for one in columns]


def _predicted(model: Any, X: Any, analysis: Analysis, y: Floats | None = None) -> Floats:
    model.fit(X.take(analysis.rows("train"), axis=0), analysis.train.actual if y is None else y)
    return np.asarray((model.predict_proba if analysis.classes else model.predict)(X))
