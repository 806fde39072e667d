import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit
from statsmodels.stats.outliers_influence import variance_inflation_factor

from core.results.analysis import analyse
from core.results.checks.diagnostics import diagnose
from core.results.checks.influence import influence, variance_inflation
from core.results.explain.worst_rows import worst_predicted
from core.search.fixes import applied
from core.spec import Split
from tests.helpers import fitted, houses

RANDOM = np.random.RandomState


def faults(analysis):
    return {check.name: check for check in diagnose(analysis) if check.fault}


def sales(seed, rows=1500, shift=0.0):
    random = RANDOM(seed)
    x, z = random.normal(size=(2, rows))
    return pd.DataFrame(
        {"x": x, "z": z, "price": (random.uniform(size=rows) < expit(shift + 1.5 * x - z)).astype(int)}
    )


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("rows", [80, 1500])
def test_clean_data_raises_nothing(seed, rows):
    assert not faults(fitted(houses(rows, seed)))
    assert not faults(fitted(sales(seed, 3 * rows), model="logistic"))


def test_a_fault_too_small_to_matter_is_not_raised_however_sure():
    frame = houses(40_000).assign(price=lambda rows: rows["price"] + 0.001 * (rows["area"] - 120) ** 2)
    assert sm.OLS(frame["price"], np.vander(frame["area"], 3)).fit().pvalues.iloc[0] < 1e-6
    assert not faults(fitted(frame))


def outlier(rows):
    row = fitted(rows).rows("train")[0]
    return rows.assign(area=rows["area"].where(rows.index != row, 1500))


PLANTED = {
    "Curvature": lambda rows: rows.assign(price=rows["price"] + 0.01 * (rows["area"] - 120) ** 2),
    "Unequal variance": lambda rows: rows.assign(price=np.exp(rows["price"] / 120)),
    "Heavy tails": lambda rows: rows.assign(price=rows["price"] + 20 * RANDOM(1).standard_t(2, len(rows))),
    "Collinearity": lambda rows: rows.assign(feet=rows["area"] * 10.76 + RANDOM(1).normal(0, 20, len(rows))),
    "Influential rows": outlier,
    "Capped target": lambda rows: rows.assign(price=rows["price"].clip(upper=480)),
    "Overfitting": lambda rows: rows.join(
        pd.DataFrame(RANDOM(1).normal(size=(len(rows), 250))).add_prefix("x")
    ),
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_fault_is_found(name):
    assert name in faults(fitted(PLANTED[name](houses(800))))


@pytest.mark.parametrize("name", ["Curvature", "Unequal variance", "Collinearity", "Influential rows"])
def test_the_fix_mends_the_fault(name):
    analysis = fitted(PLANTED[name](houses(800)))
    assert name not in faults(analyse(analysis.table, applied(faults(analysis)[name].fix, analysis.spec)))


def test_planted_faults_of_a_classifier():
    assert "Class imbalance" in faults(fitted(sales(0, shift=-4), model="logistic"))
    assert "Calibration" in faults(fitted(sales(0), model="logistic", alpha=2.0))
    assert "Curvature" in faults(
        fitted(sales(0).assign(x=lambda rows: np.exp(3 * rows["x"])), model="logistic")
    )


def test_influence_matches_statsmodels():
    analysis = fitted(houses())
    X, y = analysis.training_data()
    ours, theirs = influence(analysis), sm.OLS(y, sm.add_constant(X)).fit().get_influence()
    assert_allclose(ours.leverage, theirs.hat_matrix_diag)
    assert_allclose(ours.studentised, theirs.resid_studentized_internal)
    assert_allclose(ours.cooks, theirs.cooks_distance[0])
    assert_allclose(influence(fitted(houses(), model="ridge", alpha=1e-10)).cooks, ours.cooks, rtol=1e-4)
    covariance = np.corrcoef(X.T)
    assert variance_inflation(covariance, np.array([3]), np.array([0, 1, 2, 4])) == pytest.approx(
        variance_inflation_factor(sm.add_constant(X), 4)
    )


def test_logistic_influence_matches_statsmodels():
    analysis = fitted(sales(0, 300), model="logistic")
    X, y = analysis.training_data()
    theirs = sm.GLM(y, sm.add_constant(X), sm.families.Binomial()).fit(tol=1e-13).get_influence()
    assert_allclose(influence(analysis).cooks, theirs.cooks_distance[0], rtol=1e-5)


def test_a_row_of_leverage_one_is_flagged():
    analysis = fitted(
        houses().assign(moat=lambda rows: (rows.index == 4).astype(int)), split=Split(100, 0, 0)
    )
    assert "Row 5 has leverage 1" in faults(analysis)["Influential rows"].verdict
    assert np.flatnonzero(np.isnan(influence(analysis).cooks)).tolist() == [4]


def test_the_worst_rows_are_never_sealed_ones():
    plain = fitted(houses())
    sealed, shown = plain.rows("test")[0], plain.rows("validation")[0]
    frame = houses()
    frame.loc[[sealed, shown], "price"] += [9000, 900]
    assert worst_predicted(fitted(frame))[0] == shown
