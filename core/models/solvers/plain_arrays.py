"""The solvers for plain arrays: X is (n, p), and y has a value for each row."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ...arrays import Floats, as_matrix
from ...notes import InputError
from ..rows import Rows
from .fit import NOT_FINITE, Fit
from .least_squares import least_squares
from .logistic import logistic
from .perceptron import Rule, perceptron


@dataclass(frozen=True, eq=False, kw_only=True)
class ArrayFit(Fit):
    classes: NDArray[Any] | None = None

    @classmethod
    def of(cls, fit: Fit, **changes: Any) -> "ArrayFit":
        return cls(**{field.name: getattr(fit, field.name) for field in fields(fit)} | changes)

    @property
    def weights(self) -> Floats:
        return self.coefficients

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        predicted = self.link.predict(self.decision_function(X))
        return predicted if self.classes is None else np.asarray(self.classes[predicted.astype(int)])

    def predict_proba(self, X: ArrayLike) -> Floats:
        if (chances := self.link.probabilities(self.decision_function(X))) is None:
            raise InputError("This model gives no probabilities.")
        return chances


def fit_least_squares(X: ArrayLike, y: ArrayLike, intercept: bool = True) -> ArrayFit:
    """y may be (n, k), for k targets. A column that repeats earlier ones gets a weight of NaN."""
    y = np.asarray(y, dtype=np.float64)
    fits = least_squares(_rows(X, y), intercept)
    if y.ndim == 1:
        return ArrayFit.of(fits[0])
    coefficients = np.hstack([fit.params for fit in fits])
    scales = np.array([fit.covariance.scale for fit in fits if fit.covariance])
    covariance = fits[0].covariance and replace(fits[0].covariance, scale=scales)
    return ArrayFit.of(
        fits[0],
        coefficients=coefficients[1:],
        intercept=coefficients[0],
        covariance=covariance,
        statistics={},
    )


def fit_logistic(
    X: ArrayLike, y: ArrayLike, alpha: float = 0.0, *, intercept: bool = True, scales: Floats | None = None
) -> ArrayFit:
    """The first class in sorted order is the reference. `scales` default to the columns' population SDs."""
    rows, classes = _class_rows(X, y)
    if len(classes) < 2 or not alpha >= 0:
        raise InputError("Logistic regression needs two or more classes, and alpha ≥ 0.")
    fit = logistic(rows, len(classes), intercept, alpha, scales)
    return ArrayFit.of(fit, classes=classes)


def fit_perceptron(
    X: ArrayLike,
    y: ArrayLike,
    max_epochs: int = 10,
    intercept: bool = False,
    shuffle: bool = False,
    average: bool = False,
    *,
    standardise: bool = False,
    tau: float = 0.0,
    seed: int = 0,
) -> ArrayFit:
    """The defaults are the textbook rule, without its optional bias. Weights come back in the units of X."""
    rows, classes = _class_rows(X, y)
    if len(classes) == 1 and classes[0] in (-1, 1):
        rows, classes = replace(rows, y=rows.y + (classes[0] == 1)), np.array([-1, 1])
    if len(classes) < 2 or max_epochs < 1:
        raise InputError("The perceptron needs two or more classes, and at least one epoch.")
    rule = Rule(standardise, intercept, shuffle, average, max_epochs, tau)
    fit = perceptron(rows, len(classes), rule, seed)
    return ArrayFit.of(fit, classes=classes)


def _class_rows(X: ArrayLike, y: ArrayLike) -> tuple[Rows, NDArray[Any]]:
    """Return the sorted classes, and rows whose y is a position among them."""
    rows = _rows(X, y := np.asarray(y))
    if y.ndim != 1:
        raise InputError(f"y must be one column of classes, but its shape is {y.shape}.")
    codes, classes = pd.factorize(y, sort=True, size_hint=16)  # or it makes room for a class a row
    if codes.min() < 0:
        raise InputError(NOT_FINITE)
    return replace(rows, y=codes.astype(np.min_scalar_type(len(classes)))), np.asarray(classes, y.dtype)


def _rows(X: ArrayLike, y: NDArray[Any]) -> Rows:
    X = as_matrix(X)
    if X.ndim != 2 or y.ndim == 0 or len(X) != len(y) or len(X) == 0:
        raise InputError(
            f"X must be a table with a row for each value of y, but the shapes are {X.shape} and {y.shape}."
        )
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        raise InputError(NOT_FINITE)
    return Rows.of(X, y)
