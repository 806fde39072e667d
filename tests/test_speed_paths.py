"""Quick ways must give what the plain ways give, and slow checks must wait to be asked for."""

import subprocess
import sys

import pandas as pd
import pytest

from core.notes import InputError
from core.results.checks.cross_check import is_quick_to_check
from core.results.inference import effects
from tests.helpers import ROOT, fitted, houses


def streets(rows, levels):
    frame = houses(rows)
    return frame.assign(street=[f"s{at % levels}" for at in range(rows)], price=frame["price"].round())


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"intercept": False, "features": ("street", "age")},
        {"model": "poisson"},
        {"model": "logistic", "cuts": (300.0, 400.0), "features": ("street", "age")},
        {"model": "ordinal", "cuts": (300.0, 400.0)},
    ],
)
def test_the_effects_of_many_levels_equal_those_taken_one_by_one(choices, monkeypatch):
    together = fitted(streets(1500, 20), **choices).effects
    monkeypatch.setattr(effects, "is_wide", lambda _encoder: False)
    pd.testing.assert_frame_equal(together, fitted(streets(1500, 20), **choices).effects, rtol=1e-7)


@pytest.mark.parametrize("model", ["quantile", "negative-binomial"])
def test_a_slow_cross_check_starts_unasked_only_on_a_small_table(model):
    assert is_quick_to_check(fitted(houses(), model=model))
    assert is_quick_to_check(fitted(streets(5000, 60))) and not is_quick_to_check(
        fitted(streets(5000, 60), model=model)
    )


def test_help_loads_no_numerical_library():
    script = (
        "import sys; from fitboard.__main__ import main\ntry: "
        "main(['--help'])\nfinally: print('numpy' in sys.modules)"
    )
    assert subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True
    ).stdout.endswith("False\n")


def test_the_perceptron_refuses_more_cases_than_it_could_hold():
    with pytest.raises(InputError, match="too many"):
        fitted(houses().assign(times=10**7), model="perceptron", frequency="times")
