"""Logistic regression: minimise mean log loss + α ‖w‖² / 2.

y holds class numbers. Class 0 scores 0, and each other class has a column of weights. The penalty
applies to weights times `scales`, and never to the intercept. With three or more classes it measures
each class's weights from their mean over the classes, so that renaming a class cannot change the fit.
"""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from ...arrays import Floats
from ..links import Link, Logit
from ..rows import Rows
from .fit import Fit, Penalty
from .losses import log_loss
from .moments import spread_of
from .newton import Maximum, criteria, maximise
from .separation import find_separation


def logistic(
    rows: Rows, classes: int, intercept: bool, alpha: float = 0.0, scales: Floats | None = None
) -> Fit:
    """`scales` default to the columns' population SDs."""
    if alpha:
        strengths = alpha * (spread_of(rows).scale if scales is None else scales) ** 2
        penalty = np.kron(between_classes(classes), np.diag(np.r_[[0.0] * intercept, strengths]))
        found = maximise(rows, log_loss, intercept, classes - 1, penalty)
    else:
        found = maximise(rows, log_loss, intercept, classes - 1)
    return classifier(found, Logit(), Penalty(alpha) if alpha else None)


def classifier(found: Maximum, link: Link, penalty: Penalty | None = None) -> Fit:
    """Return the fit at the maximum of a likelihood of classes, with any separation marked."""
    rows, theta, fit = found.likelihood.rows, found.point.theta, found.as_fit(link, penalty)
    fit = replace(fit, statistics=class_statistics(rows, len(theta) + 1, fit))
    separation = None if found.settled else find_separation(rows, found.likelihood.basis, theta, link)
    if separation is None or fit.covariance is None:
        return fit
    undefined = tuple(np.flatnonzero(separation.unbounded.T).tolist())
    return replace(fit, separation=separation, covariance=replace(fit.covariance, undefined=undefined))


def between_classes(classes: int) -> Floats:
    """How the penalty ties the scores together."""
    return np.eye(classes - 1) - (1 / classes if classes > 2 else 0)


def class_statistics(rows: Rows, classes: int, fit: Fit) -> dict[str, float]:
    count, sizes = rows.without_X().reduce(
        lambda b: (b.count, np.bincount(b.y.astype(int), b.weights, classes))
    )
    deviance = -2 * fit.log_likelihoods[-1]
    null_deviance = -2 * float(xlogy(sizes, sizes / sizes.sum()).sum())
    found = {
        "deviance": deviance,
        "null_deviance": null_deviance,
        "mcfadden_r2": 1 - deviance / null_deviance,
    }
    if fit.penalty:  # the criteria count parameters, and a penalised weight is less than one
        return found
    estimated = int((~np.isnan(fit.coefficients)).sum()) + fit.has_intercept * (classes - 1)
    return found | criteria(deviance / -2, estimated, count)
