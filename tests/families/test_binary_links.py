"""Probit, and a family from outside `core`, against statsmodels and in the charts."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import ndtr

from core.charts import classification
from core.models.families.probit import Probit
from core.models.families.registry import FAMILIES
from core.spec import Split
from tests.families.cloglog import CLOGLOG
from tests.helpers import fitted, houses
from tests.pages.driver import PAGES, Dashboard

CDFS = {"probit": ndtr, "cloglog": lambda eta: -np.expm1(-np.exp(eta))}


@pytest.fixture(autouse=True)
def outsider(monkeypatch):
    monkeypatch.setitem(FAMILIES, "cloglog", CLOGLOG)


def sold(model, noise=60):
    frame = houses(400)
    frame["sold"] = (frame["price"] + np.random.RandomState(1).normal(0, noise, 400) > 360).astype(int)
    return fitted(frame, "sold", model=model, features=("area", "age"), split=Split(100, 0, 0))


def test_the_normal_distribution_in_plain_arithmetic_keeps_its_tails():
    x = np.linspace(-37, 9, 4001)
    assert_allclose(Probit().inverse(x), ndtr(x), rtol=1e-12)


def test_probit_has_statsmodels_estimates_errors_and_effects():
    analysis = sold("probit")
    X, y = analysis.training_data()
    theirs = sm.Probit(y, sm.add_constant(X)).fit(disp=False, tol=1e-12)
    assert_allclose(analysis.terms[["estimate", "std_error"]].T, [theirs.params, theirs.bse], rtol=1e-7)
    effects = theirs.get_margeff()
    assert_allclose(
        analysis.effects[["estimate", "std_error"]].T, [effects.margeff, effects.margeff_se], rtol=1e-5
    )
    assert analysis.statistics["aic"] == pytest.approx(theirs.aic)
    assert not [name for name in analysis.terms if "ratio" in name]


@pytest.mark.parametrize("model", CDFS)
def test_the_charts_follow_the_link(model):
    analysis = sold(model)
    curve = next(trace for trace in classification.sigmoid(analysis, None).data if trace["name"] == "model")
    assert_allclose(curve["y"], CDFS[model](np.asarray(curve["x"])), atol=1e-10)
    promised = classification.calibration(analysis).data[1]["x"]
    chances = np.sort(analysis.predict(houses(400))["probability 1"]).reshape(10, -1)
    assert_allclose(promised, chances.mean(axis=1), atol=1e-10)


@pytest.mark.parametrize("model", CDFS)
def test_separation_is_found(model):
    frame = houses().assign(sold=lambda rows: (rows["district"] == "north") | (rows["noise"] > 0))
    fit = fitted(frame, "sold", model=model, features=("area", "district")).model.fit
    assert fit.separation.columns == (1,) and np.isfinite(fit.std_errors).tolist() == [True, False, True]


@pytest.mark.parametrize("model", ["probit", pytest.param("cloglog", marks=pytest.mark.matrix)])
def test_every_tab_opens(model):
    board = Dashboard("sacramento", model=model)
    assert [tab for page in PAGES for tab in board.every_tab(page) if board.alerts("error")] == []
