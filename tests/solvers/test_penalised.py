from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score

from core.models.rows import Rows
from core.models.solvers.fit import Penalty
from core.models.solvers.penalised import penalised_least_squares, tuned_least_squares


def correlated(seed, rows, columns=12):
    random = np.random.RandomState(seed)
    X = random.normal(size=(rows, columns)) + 3 * random.normal(size=(rows, 1))
    return X * random.uniform(0.1, 50, columns) + 7, X[:, :4] @ [3, -2, 1, 0.5] + random.normal(size=rows)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rows", [8, 120])
@pytest.mark.parametrize("l1_ratio", [0, 0.4, 1])
@pytest.mark.parametrize("alpha", [0.001, 0.3])
def test_optimality_conditions(seed, rows, l1_ratio, alpha):
    X, y = correlated(seed, rows)
    fit = penalised_least_squares(Rows.of(X, y), Penalty(alpha, l1_ratio), True, X.std(axis=0))
    residuals, w = y - fit.linear_predictor(X), fit.coefficients * X.std(axis=0)
    slope = (X / X.std(axis=0)).T @ residuals / rows - alpha * (1 - l1_ratio) * w
    assert fit.converged
    assert abs(residuals.mean()) < 1e-9
    assert_allclose(slope[w != 0], alpha * l1_ratio * np.sign(w[w != 0]), atol=1e-8)
    assert (np.abs(slope[w == 0]) <= alpha * l1_ratio + 1e-8).all()


@pytest.mark.parametrize("splitter", [KFold(4), TimeSeriesSplit(3)])
@pytest.mark.parametrize("l1_ratio", [0, 0.5])
def test_cross_validation_from_moments_equals_refitting(splitter, l1_ratio):
    X, y = correlated(0, 120, 5)
    folds, scales = list(splitter.split(X)), X.std(axis=0)
    path = tuned_least_squares(Rows.of(X, y), l1_ratio, folds, True, scales).path
    alpha, fold = path.alphas[15], folds[0]
    model = (
        ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-12, max_iter=10**5)
        if l1_ratio
        else Ridge(alpha * len(fold[0]))
    )
    theirs = -cross_val_score(model, X / scales, y, cv=[fold], scoring="neg_mean_squared_error")
    assert_allclose(path.errors[0, 15], theirs[0], rtol=1e-3)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("origin", [1.7e9, 1.7e12])
@pytest.mark.parametrize("far_columns", [1, 2])
def test_without_an_intercept_columns_far_from_zero_spoil_nothing(l1_ratio, origin, far_columns):
    """With the signs that we found, the optimum solves linear equations, here in rational arithmetic."""
    random = np.random.RandomState(0)
    X = random.normal(size=(80, 1 + far_columns)) * 10 + np.r_[0, [origin] * far_columns]
    y = X[:, 0] + (X[:, 1] - origin) + 5 + random.normal(size=80)
    scales, alpha = X.std(axis=0), 0.1
    fit = penalised_least_squares(Rows.of(X, y), Penalty(alpha, l1_ratio), False, scales)
    exact = np.vectorize(Fraction, otypes=[object])
    A, ridge = exact(X), exact(80 * alpha * (1 - l1_ratio) * scales**2)
    system = np.c_[
        A.T @ A + np.diag(ridge),
        A.T @ exact(y) - exact(80 * alpha * l1_ratio * scales * np.sign(fit.coefficients)),
    ]
    for i in range(len(system)):
        system[i] /= system[i, i]
        for k in set(range(len(system))) - {i}:
            system[k] -= system[k, i] * system[i]
    assert fit.converged
    assert_allclose(fit.coefficients, system[:, -1].astype(float), rtol=1e-5)
