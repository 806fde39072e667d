import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from core.models.rows import Rows
from core.models.solvers import newton
from core.models.solvers.logistic import logistic
from core.models.solvers.plain_arrays import fit_logistic


def sample(classes, rows=400, seed=0):
    random = np.random.RandomState(seed)
    X = random.normal(size=(rows, 3))
    y = (X @ random.normal(size=(3, classes)) + random.gumbel(size=(rows, classes))).argmax(axis=1)
    return X * [1, 100, 0.01] + [0, 2000, 1], y


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_matches_statsmodels(classes):
    X, y = sample(classes)
    fit, theirs = fit_logistic(X, y), sm.MNLogit(y, sm.add_constant(X)).fit(disp=False)
    assert_allclose(fit.coefficients.reshape(3, -1), theirs.params[1:], rtol=1e-8)
    assert_allclose(fit.std_errors.reshape(3, -1), theirs.bse[1:], rtol=1e-6)
    assert_allclose(fit.log_likelihoods[-1], theirs.llf)
    assert (np.diff(fit.log_likelihoods) > -1e-9).all()
    assert fit.separation is None


@pytest.mark.parametrize("classes", [2, 3])
def test_the_penalty_matches_scikit_learn(classes):
    X, y = sample(classes)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    theirs = LogisticRegression(C=1 / (0.05 * len(X)), tol=1e-12, max_iter=1000).fit(Z, y)
    fit = fit_logistic(X, y, alpha=0.05)
    assert_allclose(fit.predict_proba(X), theirs.predict_proba(Z), atol=1e-6)
    assert np.isnan(fit.std_errors).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_a_start_from_a_sample_ends_at_the_same_fit(monkeypatch, classes):
    X, y = sample(classes, rows=6000)
    monkeypatch.setattr(newton, "WARM_START_ROWS", 1000)
    fit, theirs = fit_logistic(X, y), sm.MNLogit(y, sm.add_constant(X)).fit(disp=False)
    assert_allclose(fit.coefficients.reshape(3, -1), theirs.params[1:], rtol=1e-8)
    assert_allclose(fit.std_errors.reshape(3, -1), theirs.bse[1:], rtol=1e-6)


def test_an_extreme_score_is_not_mistaken_for_separation():
    X, y = sample(2)
    slope = fit_logistic(X, y).weights[0]
    X[0, 0], y[0] = 1e5 * np.sign(slope), 1
    with np.errstate(over="raise", invalid="raise"):
        fit = fit_logistic(X, y)
    assert fit.separation is None
    assert_allclose(fit.coefficients, fit_logistic(X[1:], y[1:]).weights, rtol=1e-6)


def test_complete_separation_by_a_combination_names_only_its_columns():
    X = np.random.RandomState(0).normal(size=(300, 3))
    X = X[np.abs(X[:, 0] - X[:, 2]) > 0.5]
    fit = fit_logistic(X, X[:, 0] > X[:, 2])
    assert fit.separation.complete
    assert {0, 2} <= set(fit.separation.columns)
    assert np.isnan(fit.std_errors).all()
    assert fit_logistic(X, X[:, 0] > X[:, 2], alpha=0.01).separation is None


def test_quasi_separation_spares_the_other_columns():
    X, y = sample(2)
    flag = (np.arange(len(X)) < 60) & (y == 1)
    fit = fit_logistic(np.column_stack([X, flag]), y)
    overlap = sm.Logit(y[~flag], sm.add_constant(X[~flag])).fit(disp=False)
    assert (fit.separation.complete, fit.separation.columns) == (False, (3,))
    assert np.isnan(fit.std_errors[3])
    assert_allclose(fit.std_errors[:3], overlap.bse[1:], rtol=1e-5)


def test_quasi_separation_by_a_combination():
    random = np.random.RandomState(1)
    X = random.randint(0, 5, (300, 2)).astype(float)
    y = np.where(X[:, 0] == X[:, 1], random.randint(0, 2, 300), X[:, 0] > X[:, 1])
    separation = fit_logistic(np.column_stack([X, random.normal(size=300)]), y).separation
    assert (separation.complete, separation.columns) == (False, (0, 1))


def test_weights_and_an_offset_match_statsmodels():
    (X, y), random = sample(2), np.random.RandomState(1)
    precision, offset = random.uniform(0.5, 3, len(y)), random.normal(size=len(y))
    fit = logistic(rows := Rows.of(X, y, precision=precision, offset=offset), 2, True)
    theirs = sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), offset, var_weights=precision).fit(
        tol=1e-12
    )
    assert_allclose(fit.params[:, 0], theirs.params, rtol=1e-7)
    assert_allclose(fit.covariance.matrix(), theirs.cov_params(), rtol=1e-5)
    scores = fit.row_gradients(rows.whole(), sm.add_constant(X))
    assert_allclose(scores, theirs.model.score_obs(theirs.params), rtol=1e-5)
