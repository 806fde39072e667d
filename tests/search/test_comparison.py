import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from core.design.split import make_folds
from core.search import learning_curves
from core.search.comparison import common_ground, compare
from core.spec import Filter, Spec, Split
from tests.helpers import fitted, houses, table_of

GOOD = Spec(target="price", features=("area", "age", "district"))


def test_tells_a_real_difference_from_none():
    specs = {
        "good": GOOD,
        "with noise": GOOD.with_features([*GOOD.chosen, "noise"]),
        "poor": GOOD.with_features(["area"]),
    }
    board = compare(table_of(houses()), specs, boosting=True).board.set_index("model")
    assert set(board["verdict"][["good", "with noise"]]) == {"best", "no real difference"}
    assert set(board["verdict"][["poor", "Baseline", "Gradient boosting"]]) == {"worse"}


def test_errors_equal_scikit_learns_on_the_same_folds():
    analysis = fitted(houses(), features=GOOD.features)
    folds = [
        fold
        for repeat in range(3)
        for fold in make_folds(analysis.table, analysis.rows("train"), Split(), 5, repeat)
    ]
    theirs = -cross_val_score(
        LinearRegression(), *analysis.training_data(), cv=folds, scoring="neg_root_mean_squared_error"
    )
    assert compare(analysis.table, {"good": GOOD}, False).board["error"][0] == pytest.approx(theirs.mean())


def test_only_like_is_compared_with_like():
    assert common_ground(GOOD) == common_ground(GOOD.but(log_target=True, model="ridge", left_out=(3,)))
    for other in (
        GOOD.but(split=Split(seed=1)),
        GOOD.with_filter(Filter("age", high=9)),
        GOOD.but(model="logistic"),
    ):
        with pytest.raises(ValueError, match="same target"):
            compare(table_of(houses()), {"a": GOOD, "b": other}, False)


def test_leaving_a_row_out_does_not_excuse_it_from_being_scored():
    frame, row = houses(), int(fitted(houses()).rows("train")[0])
    frame.loc[row, "price"] = 5000
    assert compare(table_of(frame), {"trimmed": GOOD.but(left_out=(row,))}, False).board["error"][0] > 100


def test_curves():
    analysis = fitted(houses())
    learning = learning_curves.learning_curve(analysis)
    assert learning.iloc[-1].tolist() == pytest.approx(
        [180, *(analysis.metrics(part)["rmse"] for part in ("train", "validation"))]
    )
    assert (np.diff(learning_curves.degree_curve(analysis, "area")["train"]) <= 0).all()
    assert (np.diff(learning_curves.penalty_curve(analysis)["train"]) >= 0).all()


def test_boosting_with_no_features_is_the_baseline():
    found = compare(table_of(houses()), {"none": GOOD.with_features([])}, boosting=True)
    errors = found.board.set_index("model")["error"]
    assert "no usable feature" in found.refused["none"]
    assert errors["Gradient boosting"] == errors["Baseline"]


def test_further_targets_and_the_filling_of_gaps_leave_models_comparable():
    spec = Spec(target="price", features=("area",))
    assert common_ground(spec) == common_ground(spec.but(also=("age",), missing="fill", folds=3))
