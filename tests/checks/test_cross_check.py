from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from core.results.analysis import analyse
from core.results.checks import cross_check as module
from core.results.checks.cross_check import cross_check
from core.spec import Spec
from tests.helpers import bundled, fitted, houses, with_fit


def test_wrong_standard_errors_alone_differ():
    analysis = fitted(houses())
    covariance = analysis.model.fit.covariance
    check = cross_check(with_fit(analysis, covariance=replace(covariance, scale=covariance.scale * 1.001)))
    assert check.verdict == "differs"
    assert check.digits["standard errors"] <= 3 < check.digits["coefficients"]


@pytest.mark.parametrize("model", ["least-squares", "ridge", "lasso"])
@pytest.mark.parametrize(("origin", "unit"), [(1e9, 1), (1e9, 1e-3), (1e12, 1), (0, 1e-120)])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_target_far_from_zero_raises_no_false_alarm(model, origin, unit, intercept):
    frame = houses().assign(price=lambda rows: origin + unit * rows["price"])
    assert (
        cross_check(analyse(frame, Spec(target="price", model=model, intercept=intercept))).verdict
        == "agrees"
    )


@pytest.mark.parametrize(
    "change",
    [
        {"stamp": lambda rows: 1.7e15 + np.random.RandomState(0).randint(0, 10**9, len(rows))},
        {"twice": lambda rows: 2 * rows["area"]},
        {"price": lambda rows: 3 * rows["area"] + 1},
    ],
    ids=["timestamp", "redundant", "exact fit"],
)
def test_raises_no_false_alarm(change):
    assert cross_check(fitted(houses().assign(**change))).verdict == "agrees"


def test_what_cannot_be_compared_says_why():
    assert "perceptron" in cross_check(fitted(houses(), model="perceptron")).explanation
    separated = cross_check(bundled("ames", model="logistic", features=("Gr_Liv_Area", "Neighborhood")))
    assert separated.verdict == "not comparable"
    assert "separated" in separated.explanation


def test_a_long_table_is_checked_on_a_sample_and_says_so(monkeypatch):
    monkeypatch.setattr(module, "SAMPLE_ROWS", 100)
    sampled, full = (cross_check(fitted(houses()), every_row) for every_row in (False, True))
    assert (sampled.verdict, sampled.sampled, full.sampled) == ("agrees", True, False)
    assert "sample of 100" in sampled.explanation
    assert "Standard errors were compared on the sample only" in sampled.explanation
    assert "No. Observations: 180" in " ".join(full.summary.split())


@pytest.mark.parametrize(
    ("change", "choices"),
    [
        ({"twin": lambda rows: (rows["noise"] * 18 / 7 + 32).round(7)}, {"model": "ridge", "alpha": 1e-6}),
        ({"price": lambda rows: 1.7e9 + rows["price"] / 50}, {"model": "ridge"}),
        ({"fixed": 0.1}, {"model": "lasso", "features": ("fixed",)}),
        ({"code": lambda rows: rows["district"] + "!"}, {"model": "lasso"}),
    ],
    ids=["near twins", "far target", "constant", "twin categories"],
)
def test_penalised_fits_raise_no_false_alarm(change, choices):
    verdicts = {
        cross_check(fitted(houses(seed=seed).assign(**change), **choices)).verdict for seed in range(4)
    }
    assert "agrees" in verdicts and "differs" not in verdicts


def test_the_summary_has_the_null_likelihood_without_fitting_it(monkeypatch):
    analysis, fits = fitted(houses(), "district", model="logistic"), []
    fit = sm.MNLogit.fit
    monkeypatch.setattr(sm.MNLogit, "fit", lambda *given, **more: fits.append(1) or fit(*given, **more))
    assert f"{analysis.statistics['null_deviance'] / -2:.2f}" in cross_check(analysis).summary
    assert len(fits) == 1


def test_robust_errors_far_from_zero_raise_no_false_alarm():
    x, z, noise = np.random.RandomState(0).normal(size=(3, 200))
    frame = pd.DataFrame({"x": x, "z": z, "y": 1.7e9 + 0.01 * (x + z / 2 + noise)})
    assert cross_check(analyse(frame, Spec(target="y").with_view(errors="HC3"))).verdict == "agrees"
