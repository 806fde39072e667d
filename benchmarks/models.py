"""The solvers on long tables, each beside its peers at equal accuracy."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Perceptron, PoissonRegressor, Ridge

from core.arrays import Floats
from core.models.rows import Rows
from core.models.solvers.log_linear import poisson
from core.models.solvers.plain_arrays import fit_least_squares, fit_logistic, fit_perceptron
from core.models.solvers.quantile import quantile

from .measure import Result, faster, peak_bytes, seconds

ROWS, COLUMNS = 1_000_000, 50


def run() -> Iterator[Result]:
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, COLUMNS))
    X += random.normal(size=(ROWS, 1))  # any two columns correlate by 0.5
    y = X @ random.normal(0, 0.2, COLUMNS) + random.logistic(size=ROWS)
    yield from _least_squares(X, y)
    yield _logistic("equal correlations", X, (y > 0).astype(float))
    yield _logistic("correlations of 0.7 to the distance", *_fading(random))
    yield from _perceptron(X, np.sign(y))
    yield _poisson(X, random.poisson(np.exp(X @ random.normal(0, 0.05, COLUMNS))).astype(float))
    yield _quantile(np.ascontiguousarray(X[:100_000, :20]), y[:100_000])
    fits: dict[str, tuple[Callable[..., Any], Floats]] = {
        "Least squares": (fit_least_squares, y),
        "Logistic regression": (fit_logistic, (y > 0).astype(float)),
        "Perceptron": (fit_perceptron, np.sign(y)),
    }
    for name, (fit, target) in fits.items():
        works = [partial(fit, X, target), partial(fit, X[: ROWS // 10], target[: ROWS // 10])]
        (long, short), (peak, short_peak) = seconds(*works, rounds=7), map(peak_bytes, works)
        yield Result(f"{name}: extra memory", f"{peak / X.nbytes:.0%} of X", "under 50%", peak < X.nbytes / 2)
        growth = f"{long / short:.1f}× the time, {peak / short_peak:.1f}× the memory"
        yield Result(
            f"{name}: ten times the rows", growth, "at most 12×", max(long / short, peak / short_peak) <= 12
        )


def _fading(random: np.random.Generator) -> tuple[Floats, Floats]:
    distance = np.abs(np.subtract.outer(np.arange(COLUMNS), np.arange(COLUMNS)))
    X = random.normal(size=(ROWS, COLUMNS)) @ np.linalg.cholesky(0.7**distance).T
    return X, (X @ random.normal(0, 0.2, COLUMNS) + random.logistic(size=ROWS) > 0).astype(float)


def _require_equal(ours: Floats, theirs: Floats, tolerance: float) -> None:
    if not np.abs(ours - theirs).max() <= tolerance:
        raise AssertionError(
            f"The answers differ by {np.abs(ours - theirs).max():.2g}, so the times are not comparable."
        )


def _least_squares(X: Floats, y: Floats) -> Iterator[Result]:
    with_ones = sm.add_constant(X)

    def statsmodels() -> Any:
        result = sm.OLS(y, with_ones).fit()
        return result.params[1:], result.bse[1:]

    # scikit-learn and glum are timed without standard errors, which favours them.
    peers: dict[str, tuple[Callable[[], Any], float]] = {
        "statsmodels OLS": (lambda: statsmodels()[0], 10),
        "scikit-learn's LinearRegression": (lambda: LinearRegression().fit(X, y).coef_, 4),
        "scikit-learn's Ridge(alpha=0)": (lambda: Ridge(alpha=0).fit(X, y).coef_, 1.2),
        "glum": (lambda: GeneralizedLinearRegressor(alpha=0).fit(X, y).coef_, 1.2),
    }
    fit = fit_least_squares(X, y)
    _require_equal(fit.std_errors, statsmodels()[1], 1e-12)
    for name, (peer, required) in peers.items():
        _require_equal(fit.coefficients, peer(), 1e-9)
        ours, theirs = seconds(lambda: fit_least_squares(X, y), peer)
        yield faster(f"Least squares with standard errors, 1M × 50, against {name}", ours, theirs, required)


def _tuned(peer: Callable[[float], Any], weights: Floats) -> Callable[[], Any]:
    """At the loosest tolerance at which it is within 1e-6."""
    return partial(
        peer, next(tol for tol in 10.0 ** -np.arange(3, 14) if np.abs(peer(tol) - weights).max() <= 1e-6)
    )


def _against_the_fastest(
    work: str, fit: Callable[[], Any], peers: dict[str, Callable[[float], Any]], required: float
) -> Result:
    weights = fit().weights
    ours, *theirs = seconds(fit, *(_tuned(peer, weights) for peer in peers.values()))
    least, name = min(zip(theirs, peers, strict=True))
    return faster(f"{work}, against the fastest peer ({name})", ours, least, required)


def _logistic(data: str, X: Floats, y: Floats) -> Result:
    def scikit_learn(solver: str, tol: float) -> Any:
        return LogisticRegression(C=np.inf, solver=solver, tol=tol, max_iter=1000).fit(X, y).coef_[0]

    peers: dict[str, Callable[[float], Any]] = {
        "glum": lambda tol: (
            GeneralizedLinearRegressor(family="binomial", alpha=0, gradient_tol=tol).fit(X, y).coef_
        ),
        **{
            f"scikit-learn, {solver}": partial(scikit_learn, solver)
            for solver in ("newton-cholesky", "lbfgs")
        },
    }
    return _against_the_fastest(f"Logistic regression, 1M × 50, {data}", lambda: fit_logistic(X, y), peers, 3)


def _poisson(X: Floats, y: Floats) -> Result:
    def scikit_learn(solver: str, tol: float) -> Any:
        return PoissonRegressor(alpha=0, solver=solver, tol=tol, max_iter=1000).fit(X, y).coef_

    peers: dict[str, Callable[[float], Any]] = {
        "glum": lambda tol: (
            GeneralizedLinearRegressor(family="poisson", alpha=0, gradient_tol=tol).fit(X, y).coef_
        ),
        **{
            f"scikit-learn, {solver}": partial(scikit_learn, solver)
            for solver in ("newton-cholesky", "lbfgs")
        },
    }
    return _against_the_fastest("Poisson regression, 1M × 50", lambda: poisson(Rows.of(X, y), True), peers, 2)


def _quantile(X: Floats, y: Floats) -> Result:
    """statsmodels only nears the answer, and is timed at its default tolerance all the same."""
    with_ones = sm.add_constant(X)
    works: list[Callable[[], Any]] = [
        lambda: quantile(Rows.of(X, y), True, 0.5).coefficients,
        lambda: sm.QuantReg(y, with_ones).fit(0.5).params[1:],
    ]
    _require_equal(works[0](), works[1](), 1e-3)
    ours, theirs = seconds(*works)
    return faster("Quantile regression, 100k × 20, against statsmodels", ours, theirs, 2)


def _perceptron(X: Floats, y: Floats) -> Iterator[Result]:
    def peer() -> Any:
        return Perceptron(fit_intercept=False, shuffle=False, max_iter=10, tol=None).fit(X, y).coef_[0]

    _require_equal(fit_perceptron(X, y).weights, peer(), 0)
    ours, theirs = seconds(lambda: fit_perceptron(X, y), peer)
    yield faster("Perceptron, 1M × 50, 10 epochs, against scikit-learn", ours, theirs, 2)
