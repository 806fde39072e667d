"""What the public interface promises of every model."""

import dataclasses
import inspect

import numpy as np
import pytest

import fitboard

FITS = [fitboard.fit_least_squares, fitboard.fit_logistic, fitboard.fit_perceptron]
X = [[0.0, 1.0], [1.0, 0.0], [2.0, 2.0], [3.0, 1.0], [1.0, 3.0], [2.0, 0.5], [0.5, 2.0]]
Y = [-1, 1, -1, 1, 1, -1, -1]


def test_the_exported_names_and_their_arguments():
    assert set(fitboard.__all__) == {
        "InputError",
        "Spec",
        "analyse",
        "load",
        "read_table",
        "write_table",
        *(fit.__name__ for fit in FITS),
    }
    arguments = {fit.__name__: list(inspect.signature(fit).parameters) for fit in FITS}
    assert arguments["fit_least_squares"][:3] == ["X", "y", "intercept"]
    assert arguments["fit_logistic"][:3] == ["X", "y", "alpha"]
    assert arguments["fit_perceptron"][:6] == ["X", "y", "max_epochs", "intercept", "shuffle", "average"]


@pytest.mark.parametrize("fit_model", FITS)
def test_a_fit_is_frozen_and_leaves_its_input_alone(fit_model):
    given = np.array(X)
    fit = fit_model(given, Y)
    assert given.tolist() == X
    assert (fit.coefficients.shape, np.ndim(fit.intercept), fit.predict(X).shape) == ((2,), 0, (7,))
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.coefficients = None


@pytest.mark.parametrize("fit_model", FITS)
@pytest.mark.parametrize(
    ("x", "y"), [(X, Y[:-1]), ([[np.nan, 1.0], *X[1:]], Y), (X, [np.nan, *Y[1:]]), ([], [])]
)
def test_bad_arrays_are_refused(fit_model, x, y):
    with pytest.raises(fitboard.InputError):
        fit_model(x, y)
