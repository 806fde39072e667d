"""Firth's logistic regression: maximise the log-likelihood plus half the log determinant of the information.

The estimates are finite even where the classes are separated.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from ...arrays import Floats
from ..links import Logit
from ..rows import Block, Rows
from .covariance import root_of
from .factor import independent_columns
from .fit import Fit
from .logistic import class_statistics
from .losses import log_loss
from .newton import Likelihood, Maximum, Point, climb

# The information stands in for the true curvature, so each step gains a fixed share, and more are needed.
MOST_ITERATIONS = 500
SMALLEST_GAIN = 1e-21


def firth(rows: Rows, intercept: bool) -> Fit:
    basis, redundant = independent_columns(rows, intercept)
    plain = Likelihood(rows, log_loss, basis, np.zeros((basis.width, basis.width)))
    start = np.zeros((1, basis.width))
    point, history, converged = climb(
        partial(_point, plain), start, SMALLEST_GAIN * plain.mass, MOST_ITERATIONS
    )
    found = Maximum(plain, point, history, converged, settled=True, redundant=redundant)
    fit = found.as_fit(Logit(), informed_by=log_loss)
    return replace(fit, statistics=class_statistics(rows, 2, fit))


def _point(plain: Likelihood, theta: Floats) -> Point:
    """The penalty acts as if each row's leverage were further cases, half in each class."""
    point = plain.at(theta)
    root = root_of(point.hessian, inverse=True)

    def sums(block: Block) -> tuple[Floats, Floats]:
        A = plain.basis.express(block.X)
        chance = expit(A @ theta[0])
        variance = chance * (1 - chance)
        leverage = block.weighted(variance * ((A @ root) ** 2).sum(axis=1))
        return (leverage * (0.5 - chance)) @ A, (A.T * (leverage * variance)) @ A

    gradient, hessian = plain.rows.reduce(sums)
    objective = point.objective - np.linalg.slogdet(point.hessian)[1] / 2
    return Point(theta, point.log_likelihood, objective, point.gradient + gradient, point.hessian + hessian)
