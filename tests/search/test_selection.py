from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from core.notes import InputError
from core.search.candidates import candidate_names, gather, rank_features
from core.search.selection import CRITERIA, METHODS, select
from tests.helpers import fitted, houses


def wide(seed):
    random = np.random.RandomState(seed)
    X = random.normal(size=(150, 8)) + random.normal(size=(150, 1))
    return fitted(
        pd.DataFrame(X).add_prefix("x").assign(price=X @ random.normal(size=8) + random.normal(0, 2, 150))
    )


def candidates(analysis):
    return gather(analysis.problem, analysis.spec, candidate_names(analysis.problem, analysis.spec))


def cv_error(X, y, folds):
    return -cross_val_score(LinearRegression(), X, y, cv=folds, scoring="neg_mean_squared_error").mean()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_stepwise_equals_scikit_learn(seed, direction):
    analysis = wide(seed)
    found, (X, y) = candidates(analysis), analysis.training_data()
    theirs = SequentialFeatureSelector(
        LinearRegression(),
        n_features_to_select=4,
        direction=direction,
        cv=found.folds,
        scoring="neg_mean_squared_error",
    ).fit(X, y)
    step = select(found, direction, "cross-validation").steps[3]
    assert set(step.features) == set(theirs.get_feature_names_out())
    assert step.score == pytest.approx(cv_error(theirs.transform(X), y, found.folds))


@pytest.mark.parametrize("seed", range(4))
def test_best_subset_equals_trying_them_all(seed):
    analysis = wide(seed)
    X, y = analysis.training_data()
    steps = select(candidates(analysis), "best subset", "BIC").steps
    assert len(steps) == 8
    for size, step in enumerate(steps, start=1):
        least = min(
            sm.OLS(y, sm.add_constant(X[:, list(subset)])).fit().bic
            for subset in combinations(range(8), size)
        )
        assert step.score + len(y) * (np.log(2 * np.pi) + 1) == pytest.approx(least)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_finds_the_true_features_with_a_category_as_one(method, criterion):
    found = select(candidates(fitted(houses(600))), method, criterion)
    assert set(found.simplest_as_good.features) == {"area", "age", "district"}


def test_the_ranking_equals_refitting():
    analysis = fitted(houses(), features=("area", "district"))
    ranked = rank_features(analysis.problem, analysis.spec).set_index("feature")
    folds, rows = candidates(analysis).folds, houses().iloc[analysis.rows("train")]

    def error(*names):
        X = pd.get_dummies(rows[list(names)], drop_first=True) if names else np.zeros((len(rows), 1))
        return cv_error(X, rows["price"], folds)

    assert ranked["alone"]["age"] == pytest.approx(1 - error("age") / error())
    assert ranked["adds"]["district"] == pytest.approx((error("area") - error("area", "district")) / error())
    assert ranked["adds"]["age"] == pytest.approx(
        (error("area", "district") - error("area", "district", "age")) / error()
    )


def test_a_search_is_bounded_in_its_steps(monkeypatch):
    monkeypatch.setattr("core.search.selection.MOST_STEPS", 3)
    assert len(select(candidates(wide(0)), "lasso path", "BIC").steps) == 3
    with pytest.raises(InputError, match="up to 3 candidates"):
        select(candidates(wide(0)), "backward", "BIC")
