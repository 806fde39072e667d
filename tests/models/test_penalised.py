import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score

from core.models.penalised import fit_penalised, penalty_path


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
    fit = fit_penalised(X, y, alpha, l1_ratio)
    residuals, w = y - fit.predict(X), fit.weights * X.std(axis=0)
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
    path = penalty_path(X, y, l1_ratio, folds, True, scales)
    alpha, fold = path.alphas[15], folds[0]
    model = (
        ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-12, max_iter=10**5)
        if l1_ratio
        else Ridge(alpha * len(fold[0]))
    )
    theirs = -cross_val_score(model, X / scales, y, cv=[fold], scoring="neg_mean_squared_error")
    assert_allclose(path.errors[0, 15], theirs[0], rtol=1e-3)
