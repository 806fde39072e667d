"""Quick ways must give what the plain ways give, and slow checks must wait to be asked for."""

import subprocess
import sys
import traceback

import pandas as pd
import pytest

from core.notes import InputError
from core.progress import watching
from core.results.checks.cross_check import cross_check
from core.results.inference import effects
from core.workspace.jobs import StoppedError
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
def test_a_slow_second_fit_gets_a_small_sample_or_waits_to_be_asked_for(model):
    assert not cross_check(fitted(streets(600, 3), model=model)).sampled
    long, wide = (
        cross_check(fitted(streets(rows, levels), model=model)) for rows, levels in [(20_000, 3), (2500, 130)]
    )
    assert long.sampled and long.verdict != "differs" and "coefficients" in long.digits
    assert (wide.verdict, wide.sampled, list(wide.digits)) == ("agrees", True, ["optimality"])


def test_a_wrong_fit_is_caught_without_a_second_fit():
    analysis = fitted(streets(2500, 130), model="quantile")
    analysis.model.fit.coefficients[0] *= 1.01
    assert cross_check(analysis).verdict == "differs"


def test_a_cross_check_on_every_row_can_be_stopped_inside_statsmodels():
    def stop_there(_stage):
        if any("quantile_regression" in frame.filename for frame in traceback.extract_stack()):
            raise StoppedError

    analysis = fitted(houses(), model="quantile")
    with pytest.raises(StoppedError), watching(stop_there):
        cross_check(analysis, every_row=True)
    assert sys.getprofile() is None


def test_a_small_lasso_compiles_nothing():
    script = (
        "import sys; from tests.helpers import fitted, houses\n"
        "fitted(houses(), model='lasso'); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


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
