"""The table with a row per term, and the figures that describe the fit as a whole."""

import numpy as np
import pandas as pd
from scipy import special

from ..arrays import Floats
from ..models.least_squares import LeastSquaresFit, hc3_errors
from ..models.logistic import LogisticFit
from ..training import Model
from ..words import listed

INTERCEPT = "(intercept)"
CONFIDENCE = 0.95


def term_table(model: Model, X: Floats, y: Floats, has_intercept: bool, robust: bool) -> pd.DataFrame:
    """Columns: class (of three or more), term, estimate, std_error, statistic, p_value, lower, upper,
    standardised, status, and for logistic regression the odds ratio with its interval."""
    fit = model.fit
    names = [INTERCEPT, *(term.name for term in model.encoding.terms)]
    estimates = _stacked(fit.intercept, fit.weights)
    errors = np.full_like(estimates, np.nan)
    if isinstance(fit, LeastSquaresFit) and robust:
        errors = _stacked(*hc3_errors(fit, X, y))
    elif isinstance(fit, LeastSquaresFit | LogisticFit):
        errors = _stacked(fit.intercept_std_error, fit.std_errors)
    # A standardised effect is per SD of the term, and for regression in SDs of the target.
    spread = np.r_[np.nan, X.std(axis=0)] / (1 if model.classes else y.std())
    status = _status(model)
    tables = [
        pd.DataFrame({"term": names, **_inference(estimates[:, k], errors[:, k], model)}).assign(
            standardised=estimates[:, k] * spread, status=status[:, k]
        )[0 if has_intercept else 1 :]
        for k in range(estimates.shape[1])
    ]
    if len(tables) == 1:
        return tables[0].reset_index(drop=True)
    labels = model.classes[-len(tables) :]
    return pd.concat(tables, keys=labels, names=["class"]).reset_index(level=0).reset_index(drop=True)


def _stacked(intercept: Floats, weights: Floats) -> Floats:
    return np.vstack([np.atleast_1d(intercept), weights.reshape(len(weights), -1)])


def _inference(estimate: Floats, error: Floats, model: Model) -> dict[str, Floats]:
    statistic = estimate / np.where(error > 0, error, np.nan)
    if isinstance(model.fit, LeastSquaresFit):
        df = model.fit.residual_df
        p_value, reach = 2 * special.stdtr(df, -np.abs(statistic)), special.stdtrit(df, (1 + CONFIDENCE) / 2)
    else:
        p_value, reach = 2 * special.ndtr(-np.abs(statistic)), special.ndtri((1 + CONFIDENCE) / 2)
    lower, upper = estimate - reach * error, estimate + reach * error
    columns = {"estimate": estimate, "std_error": error, "statistic": statistic, "p_value": p_value}
    columns |= {"lower": lower, "upper": upper}
    if model.has_probabilities:
        odds = np.exp(np.where(np.abs([estimate, lower, upper]) < 700, [estimate, lower, upper], np.nan))
        columns |= {"odds_ratio": odds[0], "odds_lower": odds[1], "odds_upper": odds[2]}
    return columns


def redundant_terms(model: Model) -> dict[int, tuple[int, ...]]:
    if isinstance(model.fit, LeastSquaresFit):
        return model.fit.factor.redundant
    return model.fit.redundant if isinstance(model.fit, LogisticFit) else {}


def why_redundant(model: Model, parts: tuple[int, ...]) -> str:
    made_of = listed(model.encoding.terms[part].name for part in parts)
    return f"it depends on {made_of}" if parts else "it is constant in the training rows"


def _status(model: Model) -> np.ndarray:
    fit = model.fit
    status = np.full(_stacked(fit.intercept, fit.weights).shape, "", dtype=object)
    if isinstance(fit, LogisticFit) and fit.separation:
        status[np.isnan(_stacked(fit.intercept_std_error, fit.std_errors))] = "separated: no finite estimate"
    for term, parts in redundant_terms(model).items():
        status[term + 1] = f"not estimable: {why_redundant(model, parts)}"
    return status


def fit_statistics(model: Model, y: Floats, has_intercept: bool) -> dict[str, float]:
    """Only for fits by maximum likelihood. With a log target they describe the log."""
    fit = model.fit
    if isinstance(fit, LeastSquaresFit):
        return _least_squares_statistics(fit, y, has_intercept)
    return _logistic_statistics(fit, y, has_intercept) if isinstance(fit, LogisticFit) else {}


def _least_squares_statistics(fit: LeastSquaresFit, y: Floats, has_intercept: bool) -> dict[str, float]:
    n, rank, df, rss = len(y), fit.factor.frame.width, fit.residual_df, float(fit.rss)
    variance = rss / df if df > 0 else np.nan
    tested, null_rss = rank - has_intercept, float(((y - y.mean() * has_intercept) ** 2).sum())
    f = (null_rss - rss) / tested / variance if tested and variance > 0 else np.nan
    deviance = n * (np.log(2 * np.pi * rss / n) + 1) if rss > 0 else np.nan
    return {
        "adjusted_r2": 1 - variance / float(y.var(ddof=1)),
        "f": f,
        "f_p_value": float(special.fdtrc(tested, df, f)),
        "aic": deviance + 2 * rank,
        "bic": deviance + np.log(n) * rank,
        "residual_df": df,
    }


def _logistic_statistics(fit: LogisticFit, y: Floats, has_intercept: bool) -> dict[str, float]:
    sizes = np.bincount(y.astype(int))
    deviance, null_deviance = -2 * fit.log_likelihoods[-1], -2 * float(sizes @ np.log(sizes / len(y)))
    estimated = int((~np.isnan(fit.weights)).sum()) + has_intercept * (len(sizes) - 1)
    return {
        "deviance": deviance,
        "null_deviance": null_deviance,
        "mcfadden_r2": 1 - deviance / null_deviance,
        "aic": deviance + 2 * estimated,
        "bic": deviance + np.log(len(y)) * estimated,
    }
