"""Models side by side on the same folds, with an interval on each difference."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..arrays import Floats, Ints
from ..data.problem import Problem, pose, question
from ..data.split import Folds, make_folds
from ..data.table import Table
from ..spec import Spec
from ..training import Model, train

REPEATS = 3
BASELINE, BOOSTING = "Baseline", "Gradient boosting"
Progress = Callable[[float, str], object]
Predictor = Callable[[Ints, Ints], Floats]  # learns on the first rows, predicts the second


def quietly(_share: float, _doing: str) -> None:
    """For callers that show no progress."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """`board` is best first: model, error, difference from the best with its interval, and a verdict."""

    board: pd.DataFrame
    folds: int
    measure: str


def common_ground(spec: Spec) -> Spec:
    """Models are comparable if this is equal: the same target, classes, rows and split."""
    asked = question(spec)
    deciding = {spec.target, spec.split.column, *(rule.column for rule in spec.filters)}
    return asked.but(left_out=(), kinds=tuple(kind for kind in spec.kinds if kind.column in deciding))


def measure_name(spec: Spec) -> str:
    return "Zero/one loss" if spec.classifies else "RMSE"


def error_of(actual: Floats, predicted: Floats, classifies: bool) -> float:
    return float(np.mean(actual != predicted) if classifies else np.sqrt(np.mean((actual - predicted) ** 2)))


def predictions_of(model: Model, scores: Floats, spec: Spec) -> Floats:
    return (
        model.decide(scores, spec.view.threshold).astype(float) if spec.classifies else model.in_units(scores)
    )


def compare(
    table: Table, specs: Mapping[str, Spec], boosting: bool, progress: Progress = quietly
) -> Comparison:
    """Every fold learns the encoding, any tuned penalty and the model afresh, within the training rows."""
    first = next(iter(specs.values()))
    if any(common_ground(spec) != common_ground(first) for spec in specs.values()):
        raise ValueError("Only models of the same target, rows and split can be compared.")
    problem = pose(table, first.but(left_out=()))
    rows, y = problem.parts.train, problem.target.values
    repeats = 1 if first.split.method == "time" else REPEATS  # time has only one order
    folds = [
        fold
        for repeat in range(repeats)
        for fold in make_folds(problem.table, rows, first.split, first.folds, repeat)
    ]

    predictors: dict[str, Predictor] = {
        name: partial(_ours, pose(table, spec), spec) for name, spec in specs.items()
    }
    predictors[BASELINE] = partial(_baseline, problem)
    if boosting:
        columns = list(dict.fromkeys(name for spec in specs.values() for name in spec.inputs))
        predictors[BOOSTING] = partial(_boosted, problem, columns)
    errors: dict[str, list[float]] = {name: [] for name in predictors}
    for done, (fit, held) in enumerate(folds):
        progress(done / len(folds), f"Fold {done + 1} of {len(folds)}")
        for name, predictor in predictors.items():
            errors[name].append(error_of(y[rows[held]], predictor(rows[fit], rows[held]), first.classifies))
    return Comparison(_board(pd.DataFrame(errors), folds), len(folds), measure_name(first))


def _board(errors: pd.DataFrame, folds: Folds) -> pd.DataFrame:
    """Folds share training rows, so the plain t interval is too narrow; Nadeau and Bengio's widens it."""
    errors = errors[errors.mean().sort_values(kind="stable").index]
    gaps = errors.sub(errors.iloc[:, 0], axis=0)
    overlap = np.mean([len(held) / len(fit) for fit, held in folds])
    reach = stdtrit(len(folds) - 1, 0.975) * np.sqrt(gaps.var() * (1 / len(folds) + overlap))
    board = pd.DataFrame({"error": errors.mean(), "difference": gaps.mean()})
    board = board.assign(lower=board["difference"] - reach, upper=board["difference"] + reach)
    verdicts = np.where(board["lower"] > 1e-9 * board["error"], "worse", "no real difference")
    return board.assign(verdict=["best", *verdicts[1:]]).rename_axis("model").reset_index()


def _ours(problem: Problem, spec: Spec, fit: Ints, held: Ints) -> Floats:
    model, _ = train(problem, spec, fit[~np.isin(fit, spec.left_out)])
    return predictions_of(model, model.scores(problem.table, held), spec)


def _baseline(problem: Problem, fit: Ints, held: Ints) -> Floats:
    y = problem.target.values[fit]
    return np.full(len(held), np.bincount(y.astype(int)).argmax() if problem.target.classes else y.mean())


def _boosted(problem: Problem, names: list[str], fit: Ints, held: Ints) -> Floats:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    columns = [problem.table[name] for name in names]
    columns = [column for column in columns if not column.missing[fit].all()]
    categorical = [not column.is_quantity and len(column.levels or ()) < 255 for column in columns]
    learner = HistGradientBoostingClassifier if problem.target.classes else HistGradientBoostingRegressor
    stops_early = len(fit) >= 1000  # fewer rows cannot spare a tenth
    model = learner(
        max_iter=1000 if stops_early else 100,
        early_stopping=stops_early,
        categorical_features=categorical,
        random_state=0,
    )
    X_fit, X_held = (np.column_stack([column.numbers(rows) for column in columns]) for rows in (fit, held))
    return np.asarray(model.fit(X_fit, problem.target.values[fit]).predict(X_held))
