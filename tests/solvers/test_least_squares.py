from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from core.models.rows import Rows
from core.models.solvers import least_squares
from core.models.solvers.compensated import matrix_times_vector
from core.models.solvers.plain_arrays import fit_least_squares
from core.results.inference.sandwich import with_errors


def exact_solution(X, y, intercept=True):
    """The normal equations in rational arithmetic, by Gauss-Jordan elimination."""
    rows = [[Fraction(1)] * intercept + [Fraction(v) for v in (*x, t)] for x, t in zip(X, y, strict=True)]
    width = len(rows[0]) - 1
    system = [[sum(row[i] * row[j] for row in rows) for j in range(width + 1)] for i in range(width)]
    for i in range(width):
        system[i] = [value / system[i][i] for value in system[i]]
        for k in set(range(width)) - {i}:
            system[k] = [a - system[k][i] * b for a, b in zip(system[k], system[i], strict=True)]
    return np.array([float(row[-1]) for row in system])


def coefficients(fit):
    return np.r_[fit.intercept, fit.coefficients]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("degree", "noise"), [(1, 1), (5, 0), (5, 1e6), (8, 1)])
def test_polynomials_reach_the_limit_of_float64(seed, degree, noise):
    random = np.random.RandomState(seed)
    X = random.uniform(3, 9, (40, 1)) ** np.arange(1, degree + 1)
    y = 1 + X.sum(axis=1) + noise * random.normal(size=40)
    assert_allclose(coefficients(fit_least_squares(X, y)), exact_solution(X, y), rtol=1e-14)


@pytest.mark.parametrize(("rows", "tolerance"), [(50, 1e-14), (1500, 1e-11)])
def test_a_microsecond_timestamp_beside_a_room_count(rows, tolerance):
    random = np.random.RandomState(1)
    X = np.column_stack([1.7e15 + random.randint(0, 10**9, rows), random.randint(1, 7, rows)])
    y = 3e-8 * (X[:, 0] - 1.7e15) + 5 * X[:, 1] + random.normal(size=rows)
    assert_allclose(coefficients(fit_least_squares(X, y)), exact_solution(X, y), rtol=tolerance)


def test_without_an_intercept():
    X, y = np.random.RandomState(0).uniform(50, 60, (2, 20, 2))
    fit = fit_least_squares(X, y[:, 0], intercept=False)
    assert fit.intercept == 0
    assert_allclose(fit.coefficients, exact_solution(X, y[:, 0], intercept=False), rtol=1e-14)


@pytest.mark.parametrize("rows", [30, 2000])
def test_several_targets_with_standard_errors(rows):
    random = np.random.RandomState(2)
    X, Y = random.normal(5, 1, (rows, 3)), random.normal(size=(rows, 2))
    fit = fit_least_squares(X, Y)
    for k in range(2):
        theirs = sm.OLS(Y[:, k], sm.add_constant(X)).fit()
        assert_allclose(np.r_[fit.intercept[k], fit.coefficients[:, k]], theirs.params, rtol=1e-9)
        assert_allclose(np.r_[fit.intercept_std_error[k], fit.std_errors[:, k]], theirs.bse, rtol=1e-10)


def test_long_tables_take_the_fast_path_only_when_it_is_safe():
    random = np.random.RandomState(3)
    X, y = random.normal(size=(2000, 3)), random.normal(size=(2000, 1))

    def by_gram(X, y):
        return least_squares._by_gram(Rows.of(X, y), True)

    assert by_gram(X, y) is not None
    assert by_gram(np.c_[X, X[:, 0] + 1e-5 * random.normal(size=2000)], y) is None
    assert by_gram(X, X[:, :1] + 1e-9 * y) is None


@pytest.mark.parametrize("rows", [25, 3000])
def test_the_later_of_redundant_columns_gives_way(rows):
    random = np.random.RandomState(4)
    a, b, c, y = random.uniform(10, 90, (4, rows)).round(1)
    fit = fit_least_squares(np.column_stack([a, np.full(rows, 0.1), b, (a + b).round(1), c]), y)
    theirs = sm.OLS(y, sm.add_constant(np.column_stack([a, b, c]))).fit()
    assert fit.redundant == {1: (), 3: (0, 2)}
    assert np.isnan(fit.coefficients[[1, 3]]).all()
    assert fit.residual_df == rows - 4
    assert_allclose(fit.std_errors[[0, 2, 4]], theirs.bse[1:])


def test_a_duration_between_two_timestamps_is_redundant():
    random = np.random.RandomState(5)
    start, duration = 1.7e9 + random.uniform(0, 1e3, 50), random.uniform(0, 1, 50)
    fit = fit_least_squares(np.column_stack([start, start + duration, duration]), random.normal(size=50))
    assert list(fit.redundant) == [2]


def robust_errors(X, y, **more):
    (fit,) = least_squares.least_squares(rows := Rows.of(X, y, **more), True)
    return with_errors(fit, rows, "HC3").errors[:, 0]


@pytest.mark.parametrize("rows", [60, 3000])
def test_precisions_and_an_offset_match_statsmodels(rows):
    random = np.random.RandomState(7)
    X, (y, offset), precision = (
        random.normal(5, 1, (rows, 2)),
        random.normal(size=(2, rows)),
        random.uniform(0.1, 9, rows),
    )
    (fit,) = least_squares.least_squares(Rows.of(X, y, precision=precision, offset=offset), True)
    model = sm.WLS(y - offset, sm.add_constant(X), precision)
    theirs = model.fit()
    assert_allclose(coefficients(fit), theirs.params)
    assert_allclose(fit.covariance.matrix(), theirs.cov_params())
    whole = [
        theirs.rsquared_adj,
        theirs.fvalue,
        theirs.f_pvalue,
        theirs.llf,
        theirs.aic,
        theirs.bic,
        theirs.df_resid,
    ]
    assert_allclose(list(fit.statistics.values()), whole, rtol=1e-7)
    assert_allclose(robust_errors(X, y, precision=precision, offset=offset), model.fit(cov_type="HC3").bse)


def test_hc3_matches_statsmodels_and_is_undefined_at_leverage_one():
    random = np.random.RandomState(6)
    X = random.uniform(1, 5, (60, 2))
    y = X[:, 0] * random.normal(size=60)
    theirs = sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC3")
    assert_allclose(robust_errors(X, y), theirs.bse)
    X = np.column_stack([X, np.arange(60) == 0])
    assert np.isnan(robust_errors(X, y)[1:]).tolist() == [False, False, True]


def test_compensated_products_survive_cancellation():
    high, low = matrix_times_vector(np.array([[1e17, 0.1, -1e17]]), np.array([1.0, 3.0, 1.0]))
    assert abs(Fraction(high[0]) + Fraction(low[0]) - 3 * Fraction(0.1)) < 1e-16
