"""Models of the log of the mean: Poisson, the negative binomial and gamma."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import betaln, digamma, gammaln, xlog1py, xlogy

from ...arrays import Floats
from ..links import LogOfMean
from ..rows import Block, Rows
from .fit import Fit
from .losses import Loss, count_loss, gamma_loss
from .newton import Maximum, criteria, maximise, with_runaways

# Below this, the negative binomial is Poisson's to every digit that float64 can tell.
LEAST_DISPERSION, MOST_DISPERSION = 1e-8, 1e6
MOST_ROUNDS = 100


def poisson(rows: Rows, intercept: bool) -> Fit:
    found = _maximum(rows, partial(count_loss, 0.0), intercept)
    return _counted(found, found.as_fit(LogOfMean()), 0.0, found.likelihood.basis.width)


def negative_binomial(rows: Rows, intercept: bool) -> Fit:
    """Var = μ + dispersion μ². It and the weights barely depend on each other, so they are found in turn."""
    found, dispersion = _maximum(rows, partial(count_loss, 0.0), intercept), 0.0
    for _ in range(MOST_ROUNDS):
        last, dispersion = dispersion, _likeliest_dispersion(rows, found.estimate(LogOfMean()))
        if abs(dispersion - last) <= 1e-9 * dispersion:
            break
        found = found.under(partial(count_loss, dispersion, expected=False))
    else:
        found = replace(found, converged=False)
    fit = found.as_fit(LogOfMean(), informed_by=partial(count_loss, dispersion))
    fit = _counted(found, fit, dispersion, found.likelihood.basis.width + 1)
    return replace(fit, statistics={"dispersion": dispersion, **fit.statistics})


def gamma(rows: Rows, intercept: bool) -> Fit:
    """The dispersion is Pearson's, and tests are t tests, as in R."""
    found = _maximum(rows, partial(gamma_loss, expected=False), intercept)
    fit = found.as_fit(LogOfMean("mean"), informed_by=gamma_loss)
    df = rows.count - found.likelihood.basis.width
    dispersion = rows.total(lambda block: (block.y / _means(fit, block) - 1) ** 2) / df if df > 0 else np.nan
    statistics = {"deviance": -2 * found.point.log_likelihood, "dispersion": dispersion, "residual_df": df}
    covariance = fit.covariance and replace(fit.covariance, scale=np.sqrt(np.array(dispersion)))
    return replace(fit, covariance=covariance, residual_df=df, statistics=statistics)


def _maximum(rows: Rows, loss: Loss, intercept: bool) -> Maximum:
    return maximise(rows, loss, intercept, guess=rough_log)


def rough_log(y: Floats) -> Floats:
    return np.asarray(np.log(y + 0.1 * (y.min() == 0) * (y.mean() or 1)))


def _means(fit: Fit, block: Block) -> Floats:
    return np.asarray(fit.link.inverse(fit.linear_predictor(block.design, block.offset)))


def _counted(found: Maximum, fit: Fit, dispersion: float, estimated: int) -> Fit:
    rows, basis = found.likelihood.rows, found.likelihood.basis
    partial_likelihood = found.point.log_likelihood
    constant = rows.total(lambda block: _constant(block.y, dispersion))
    statistics = {
        "deviance": max(rows.total(lambda block: _deviances(block.y, _means(fit, block), dispersion)), 0.0),
        **criteria(partial_likelihood + constant, estimated, rows.count),
        "residual_df": rows.count - basis.width,
    }
    history = tuple(step + constant for step in fit.log_likelihoods)
    fit = replace(fit, statistics=statistics, log_likelihoods=history)
    return fit if found.settled else with_runaways(fit, found.point.step[0], basis, rows)


def _deviances(y: Floats, mean: Floats, dispersion: float) -> Floats:
    """In ratios near 1, so that huge counts keep their digits."""
    mean = np.maximum(mean, 1e-300)
    if not dispersion:
        return np.asarray(2 * (xlogy(y, y / mean) - (y - mean)))
    size = 1 / dispersion
    return np.asarray(
        2 * (xlog1py(y, size * (y - mean) / mean / (y + size)) - size * np.log((y + size) / (mean + size)))
    )


def _constant(y: Floats, dispersion: float) -> Floats:
    """What `count_loss` leaves out."""
    if not dispersion:
        return np.asarray(-gammaln(y + 1))
    return np.asarray(y * np.log(dispersion) - betaln(1 / dispersion, y + 1) - np.log(y + 1 / dispersion))


def _likeliest_dispersion(rows: Rows, fit: Fit) -> float:
    from scipy.optimize import brentq

    # With the means in place of X, the many sums that follow are quick.
    rows = rows.changed(lambda some: replace(some.without_X(), offset=some.gather(partial(_means, fit))))

    def slope(log_dispersion: float) -> float:
        return rows.total(lambda block: _by_size(np.exp(-log_dispersion), block.y, np.asarray(block.offset)))

    excess = rows.total(lambda block: (block.y - np.asarray(block.offset)) ** 2 - block.y)
    if excess <= 0:
        return 0.0
    # The moment estimate starts the bracket, since near 0 the slope is lost in rounding.
    low = high = np.log(
        max(excess / rows.total(lambda block: np.asarray(block.offset) ** 2), LEAST_DISPERSION)
    )
    while slope(low) > 0:
        if (low := low - 1) < np.log(LEAST_DISPERSION):
            return 0.0
    while slope(high) <= 0:
        if (high := high + 1) > np.log(MOST_DISPERSION):
            return MOST_DISPERSION
    return float(np.exp(brentq(slope, low, high, xtol=1e-12)))


def _by_size(size: float, y: Floats, mean: Floats) -> Floats:
    """Each row's derivative of the log-likelihood by 1 / dispersion."""
    return np.asarray(digamma(y + size) - digamma(size) - np.log1p(mean / size) + (mean - y) / (size + mean))
