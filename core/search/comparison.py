"""Models side by side on the same folds, with an interval on each difference."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..arrays import Floats, Ints
from ..data.column import Column
from ..data.table import Table
from ..design.cases import divides_cases
from ..design.derived import lineage
from ..design.problem import Problem, cache_key, prepare_problem, require_rows_to_hold_out
from ..design.split import make_folds
from ..models.families.errors import is_binomial
from ..models.families.registry import outcome_of, with_usual_model
from ..models.outcomes.outcome import Metric
from ..models.rows import Folds
from ..notes import InputError
from ..progress import checkpoint, report
from ..results.training import train_on_fold
from ..spec import DESIGN_CHOICES, ROLES, Spec

REPEATS = 3
BASELINE, BOOSTING = "Baseline", "Gradient boosting"
Learner = Callable[[Ints, Ints], Floats]  # learns on the first rows, predicts the second


@dataclass(frozen=True, eq=False)
class Comparison:
    """`board` is best first: model, error, difference from the best with its interval, and a verdict."""

    board: pd.DataFrame
    folds: int
    measure: Metric
    rows: int
    refused: dict[str, str]  # why a model is not on the board


def deciding_columns(spec: Spec) -> set[str]:
    """The columns that decide which rows take part, and in which part."""
    return lineage(
        spec, [spec.target, *spec.event_columns, spec.split.column, *(rule.column for rule in spec.filters)]
    )


def common_ground(spec: Spec) -> Hashable:
    """Models are comparable if this is equal: the same target, classes, filters and split."""
    return cache_key(_without_features(spec).but(also=()))


def _without_features(spec: Spec) -> Spec:
    kinds = tuple(kind for kind in spec.kinds if kind.column in deciding_columns(spec))
    derived = tuple(column for column in spec.derived if column.name in deciding_columns(spec))
    plain = spec.but(features=(), location=None, left_out=(), kinds=kinds, derived=derived, subject=None)
    making_rows = (
        ("frequency", "weights")
        if is_binomial(spec)
        else ("frequency",) * divides_cases(spec, for_folds=True)
    )
    return plain.unset([*DESIGN_CHOICES, *(role for role in ROLES if role not in making_rows)])


def _judge(specs: Collection[Spec]) -> Spec:
    """Whose loss and weights score every model: their own where they all have the same, or else the usual."""
    first = next(iter(specs))
    unshared = [role for role in ROLES if len({spec.roles.get(role) for spec in specs}) > 1]
    judge = first.but(features=(), location=None, left_out=()).unset([*unshared, *DESIGN_CHOICES])
    losses = {(outcome_of(spec).compared_by, outcome_of(spec).noise, spec.quantile) for spec in specs}
    return judge if len(losses) == 1 else with_usual_model(judge)


def compare(table: Table, specs: Mapping[str, Spec], boosting: bool) -> Comparison:
    """Every fold learns the encoding, any tuned penalty and the model afresh, within the training rows.

    Where rows with a missing feature are dropped, only the rows that every model can use take part.
    """
    first = next(iter(specs.values()))
    if any(common_ground(spec) != common_ground(first) for spec in specs.values()):
        raise ValueError("Only models of the same target, rows and split can be compared.")
    judge = _judge(specs.values())
    problem, refused, columns = prepare_problem(table, judge, for_folds=True), {}, dict[str, Column]()
    require_rows_to_hold_out(problem)
    rows = problem.parts.train
    learners: dict[str, Learner] = {}
    for name, spec in specs.items():
        try:
            prepared_problem = prepare_problem(table, spec.but(left_out=()), for_folds=True)
            learners[name], rows = (
                partial(_ours, prepared_problem, spec),
                np.intersect1d(rows, prepared_problem.parts.train),
            )
            columns |= {name: prepared_problem.table[name] for name in spec.inputs}
        except InputError as error:
            refused[name] = str(error)
    learners[BASELINE] = partial(_baseline, problem, judge)
    if boosting:
        learners[BOOSTING] = partial(_boosted, problem, judge, list(columns.values()))

    repeats = range(1 if first.split.method == "time" else REPEATS)  # time has only one order
    folds = [fold for at in repeats for fold in make_folds(problem.table, rows, first.split, first.folds, at)]
    errors: dict[str, list[float]] = {}
    for done, ((name, learner), (fit, held)) in enumerate(product(learners.items(), folds)):
        report(f"Scoring each model on {len(folds)} folds", done / len(folds) / len(learners))
        try:
            if name not in refused:
                error_here = outcome_of(judge).error(
                    problem.truth(rows[held]), learner(rows[fit], rows[held]), judge
                )
                errors.setdefault(name, []).append(error_here)
        except InputError as error:
            refused[name] = str(error)
            errors.pop(name, None)
    return Comparison(
        _board(pd.DataFrame(errors), folds),
        len(folds),
        outcome_of(judge).compared_by,
        problem.size(rows),
        refused,
    )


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
    model = train_on_fold(problem, spec, fit)
    return outcome_of(spec).scored(model.decision_function(problem.table, held), model.link, spec)


def _baseline(problem: Problem, judge: Spec, fit: Ints, held: Ints) -> Floats:
    return outcome_of(judge).usual(problem.truth(held), problem.truth(fit), judge)


def _boosted(problem: Problem, judge: Spec, columns: list[Column], fit: Ints, held: Ints) -> Floats:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    if judge.survival:
        raise InputError("It cannot allow for rows that are still waiting.")
    columns = [column for column in columns if not column.missing[fit].all()]
    if not columns:
        return _baseline(problem, judge, fit, held)
    categorical = [not column.is_quantity and len(column.levels or ()) < 255 for column in columns]
    booster = HistGradientBoostingClassifier if problem.target.classes else HistGradientBoostingRegressor
    stops_early = len(fit) >= 1000  # fewer rows cannot spare a tenth
    model = booster(
        early_stopping=stops_early, categorical_features=categorical, random_state=0, warm_start=True
    )
    X_fit, X_held = (np.column_stack([column.numbers(rows) for column in columns]) for rows in (fit, held))
    truth, outcome = problem.truth(fit), outcome_of(judge)
    if outcome.centre == "quantile":
        model.set_params(loss="quantile", quantile=judge.quantile)
    elif outcome.noise != "even" or outcome.centre != "mean":
        model.set_params(loss={"count": "poisson", "gamma": "gamma", "even": "absolute_error"}[outcome.noise])
    # It is grown in stretches, so that it can be stopped between them.
    most = 1000 if stops_early else 100
    stretch = int(np.clip(3e7 / (X_fit.size + 200_000) / max(len(problem.target.classes) - 1, 1), 5, 100))
    for rounds in (*range(stretch, most, stretch), most):
        checkpoint()
        if model.set_params(max_iter=rounds).fit(X_fit, truth.actual, truth.weights).n_iter_ < rounds:
            break
    return np.asarray(model.predict(X_held))
