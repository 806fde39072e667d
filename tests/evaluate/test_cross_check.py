from dataclasses import replace

import numpy as np
import pytest

from core import training
from core.evaluate import cross_check as module
from core.evaluate.cross_check import cross_check
from core.spec import View
from tests.helpers import bundled, fitted, houses

MODELS = {
    "least squares": ("fit_least_squares", {}),
    "robust": ("fit_least_squares", {"view": View(robust=True)}),
    "log target, no intercept": ("fit_least_squares", {"log_target": True, "intercept": False}),
    "ridge": ("fit_penalised", {"model": "ridge"}),
    "lasso": ("fit_penalised", {"model": "lasso", "alpha": 1.0}),
    "elastic net": ("fit_penalised", {"model": "elastic-net", "alpha": 0.1}),
    "logistic": ("fit_logistic", {"model": "logistic", "features": ("area", "noise")}),
    "multinomial": ("fit_logistic", {"model": "logistic", "target": "district", "features": ("area", "age")}),
    "penalised logistic": ("fit_logistic", {"model": "logistic", "alpha": 0.01}),
    "penalised multinomial": ("fit_logistic", {"model": "logistic", "target": "district", "alpha": 0.01}),
}


@pytest.mark.parametrize("name", MODELS)
def test_agrees_and_a_perturbed_solver_differs(name, monkeypatch):
    solver, choices = MODELS[name]
    assert cross_check(fitted(houses(), **choices)).verdict == "agrees"
    right = getattr(training, solver)

    def perturbed(*args, **kwargs):
        fit = right(*args, **kwargs)
        return replace(fit, weights=fit.weights * (1 + 1e-4))

    monkeypatch.setattr(training, solver, perturbed)
    assert cross_check(fitted(houses(), **choices)).verdict == "differs"


def test_wrong_standard_errors_alone_differ():
    analysis = fitted(houses())
    fit = replace(analysis.model.fit, std_errors=analysis.model.fit.std_errors * 1.001)
    check = cross_check(replace(analysis, model=replace(analysis.model, fit=fit)))
    assert check.verdict == "differs"
    assert check.digits["standard errors"] <= 3 < check.digits["coefficients"]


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
