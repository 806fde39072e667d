import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Perceptron, SGDClassifier

from core.models.solvers.perceptron import MOST_RECORDED_UPDATES
from core.models.solvers.plain_arrays import fit_perceptron


def overlapping(seed, rows=200):
    random = np.random.RandomState(seed)
    X = random.normal(size=(rows, 4))
    return X, np.where(X @ [1, -2, 0.5, 0] + random.normal(0.5, 1, rows) > 0, 1, -1)


@pytest.mark.parametrize("seed", range(5))
def test_the_textbook_rule_equals_a_naive_loop(seed):
    X, y = overlapping(seed)
    w, history = np.zeros(4), []
    for _ in range(7):
        for x, label in zip(X, y, strict=True):
            if label * sum(w * x) <= 0:
                history.append(w := w + label * x)
    fit = fit_perceptron(X, y, max_epochs=7)
    assert_array_equal(fit.coefficients, w)
    assert sum(fit.runs[0].mistakes) == len(history)
    assert_array_equal(fit.runs[0].coefficients[:, :4], history[:MOST_RECORDED_UPDATES])


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
def test_equals_scikit_learn(intercept, classes):
    X, y = overlapping(0)
    y = y if classes == 2 else np.where(X[:, 3] > 1, 2, y)
    theirs = Perceptron(fit_intercept=intercept, shuffle=False, max_iter=10, tol=None).fit(X, y)
    fit = fit_perceptron(X, y, intercept=intercept)
    assert_array_equal(fit.coefficients.reshape(4, -1).T, theirs.coef_)
    assert_array_equal(fit.predict(X), theirs.predict(X))


def test_averaging_equals_scikit_learn():
    X, y = overlapping(1)
    settings = {"learning_rate": "constant", "eta0": 1, "penalty": None, "shuffle": False, "tol": None}
    theirs = SGDClassifier("perceptron", average=True, max_iter=10, **settings).fit(X, y)
    fit = fit_perceptron(X, y, intercept=True, average=True)
    assert_allclose(np.r_[fit.coefficients, fit.intercept], np.r_[theirs.coef_[0], theirs.intercept_])


@pytest.mark.parametrize("seed", range(10))
def test_novikoffs_bound(seed):
    random = np.random.RandomState(seed)
    X, direction = random.normal(size=(300, 3)), random.normal(size=3)
    margins = X @ direction / np.linalg.norm(direction)
    X, margins = X[np.abs(margins) > 0.2], margins[np.abs(margins) > 0.2]
    fit = fit_perceptron(X, np.sign(margins), max_epochs=1000, shuffle=True, average=True)
    assert fit.runs[0].converged
    assert sum(fit.runs[0].mistakes) <= (X**2).sum(axis=1).max() / np.abs(margins).min() ** 2
    assert_array_equal(fit.predict(X), np.sign(margins))


def test_a_score_equal_to_tau_is_negative():
    fit = fit_perceptron([[1.0], [-1.0]], [1, -1], tau=2.0)
    assert fit.predict([[2.0], [2.5]]).tolist() == [-1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_ties_among_typed_decimals_fall_as_in_whole_numbers(seed):
    random = np.random.RandomState(seed)
    tenths, y = random.randint(-2, 3, (300, 20)), random.choice([-1, 1], 300)
    w = np.zeros(20, dtype=int)
    for x, label in zip(tenths, y, strict=True):
        w = w + label * x * (label * (w @ x) <= 0)
    assert_array_equal(fit_perceptron(tenths / 10, y, max_epochs=1).weights, w / 10)
