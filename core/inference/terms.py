"""The table with a row per term."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from ..arrays import Floats
from ..solvers.fit import Fit
from ..words import listed

INTERCEPT = "(intercept)"
CONFIDENCE = 0.95


def term_table(fit: Fit, terms: Sequence[str], classes: Sequence[str], spreads: Floats) -> pd.DataFrame:
    """Columns: class (of three or more), term, estimate, std_error, statistic, p_value, lower, upper,
    standardised, status, and where scores are log odds the odds ratio with its interval.

    An estimate times its term's entry in `spreads` is the standardised effect.
    """
    estimates, errors, status = fit.coefficients, fit.errors, _status(fit, terms)
    tables = [
        pd.DataFrame({"term": [INTERCEPT, *terms], **_inference(estimates[:, k], errors[:, k], fit)}).assign(
            standardised=estimates[:, k] * np.r_[np.nan, spreads], status=status[:, k]
        )[0 if fit.has_intercept else 1 :]
        for k in range(estimates.shape[1])
    ]
    if len(tables) == 1:
        return tables[0].reset_index(drop=True)
    labels = classes[-len(tables) :]
    return pd.concat(tables, keys=labels, names=["class"]).reset_index(level=0).reset_index(drop=True)


def _inference(estimate: Floats, error: Floats, fit: Fit) -> dict[str, Floats]:
    statistic, df = estimate / np.where(error > 0, error, np.nan), fit.residual_df
    p_value, reach = 2 * special.stdtr(df, -np.abs(statistic)), special.stdtrit(df, (1 + CONFIDENCE) / 2)
    lower, upper = estimate - reach * error, estimate + reach * error
    columns = {"estimate": estimate, "std_error": error, "statistic": statistic, "p_value": p_value}
    columns |= {"lower": lower, "upper": upper}
    if fit.link.has_probabilities:
        odds = np.exp(np.where(np.abs([estimate, lower, upper]) < 700, [estimate, lower, upper], np.nan))
        columns |= {"odds_ratio": odds[0], "odds_lower": odds[1], "odds_upper": odds[2]}
    return columns


def why_redundant(terms: Sequence[str], parts: tuple[int, ...]) -> str:
    made_of = listed(terms[part] for part in parts)
    return f"it depends on {made_of}" if parts else "it is constant in the training rows"


def _status(fit: Fit, terms: Sequence[str]) -> np.ndarray:
    status = np.full(fit.coefficients.shape, "", dtype=object)
    if fit.separation:
        status[np.isnan(fit.errors)] = "separated: no finite estimate"
    for term, parts in fit.redundant.items():
        status[term + 1] = f"not estimable: {why_redundant(terms, parts)}"
    return status
