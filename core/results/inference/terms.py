"""The table with a row per term."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from ...arrays import Floats
from ...models.solvers.fit import Fit
from ...models.solvers.pooling import pooled_df
from ...words import listed
from .reporting import Reporting

CONFIDENCE = 0.95


def term_table(fit: Fit, reporting: Reporting, classes: Sequence[str], spreads: Floats) -> pd.DataFrame:
    """Columns: class (of three or more), term, estimate, std_error, statistic, p_value, lower, upper,
    standardised, status, and where scores are logs the odds, rate or mean ratio with its interval.

    An estimate times its term's entry in `spreads` is the standardised effect.
    """
    tables = []
    every_error, each = reporting.errors(fit), np.array([reporting.estimates(own) for own in fit.imputed])
    dfs = (
        pooled_df(each, every_error, fit.imputed[0].residual_df)
        if fit.imputed
        else np.full(every_error.shape, fit.residual_df)
    )
    for estimates, errors, df in zip(reporting.estimates(fit).T, every_error.T, dfs.T, strict=True):
        table = pd.DataFrame({"term": reporting.names, **inference(estimates, errors, df)})
        tables.append(
            table.assign(
                **_ratios(table[: len(table) - len(reporting.cuts)], fit.link.ratio),
                standardised=estimates * reporting.placed(spreads, np.nan),
                status=_status(fit, reporting, errors),
            )
        )
    if len(tables) == 1:
        return tables[0]
    labels = classes[-len(tables) :]
    return pd.concat(tables, keys=labels, names=["class"]).reset_index(level=0).reset_index(drop=True)


def inference(estimate: Floats, error: Floats, df: Floats | float) -> dict[str, Floats]:
    statistic = estimate / np.where(error > 0, error, np.nan)
    p_value, reach = 2 * special.stdtr(df, -np.abs(statistic)), special.stdtrit(df, (1 + CONFIDENCE) / 2)
    columns = {"estimate": estimate, "std_error": error, "statistic": statistic, "p_value": p_value}
    return columns | {"lower": estimate - reach * error, "upper": estimate + reach * error}


def _ratios(table: pd.DataFrame, of: str) -> dict[str, pd.Series]:
    logs = {"ratio": table["estimate"], "lower": table["lower"], "upper": table["upper"]} if of else {}
    return {f"{of}_{name}": np.exp(log.where(log.abs() < 700)) for name, log in logs.items()}


def why_redundant(terms: Sequence[str], fit: Fit, term: int) -> str:
    parts = [terms[part] for part in fit.redundant[term]] + ["the absorbed effects"] * bool(fit.level_effects)
    return f"it depends on {listed(parts)}" if parts else "it is constant in the training rows"


def _status(fit: Fit, reporting: Reporting, errors: Floats) -> np.ndarray:
    terms = reporting.encoding.names
    lost = [
        f"not estimable: {why_redundant(terms, fit, at)}" if at in fit.redundant else ""
        for at in range(len(terms))
    ]
    status = reporting.placed(np.array(lost, dtype=object), "")
    runs_away = np.isnan(errors) & (status == "") & bool(fit.separation)
    return np.where(runs_away, "separated: no finite estimate", status)
