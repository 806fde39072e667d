"""Results as text tables, for people."""

import math

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..words import number, ratio


def term_titles(analysis: Analysis) -> dict[str, str]:
    """The columns of the term table that say something for this model, with their headings."""
    titles = {
        "class": "Class",
        "term": "Term",
        "estimate": "Estimate",
        "std_error": "Std. error",
        "statistic": "t" if math.isfinite(analysis.model.fit.residual_df) else "z",
        "p_value": "p",
        "lower": "95% from",
        "upper": "95% to",
        "odds_ratio": "Odds ratio",
        "odds_lower": "Odds from",
        "odds_upper": "Odds to",
        "standardised": "Standardised",
        "status": "Status",
    }
    terms = analysis.terms.replace("", np.nan).dropna(axis=1, how="all")
    return {key: title for key, title in titles.items() if key in terms}


def as_text(frame: pd.DataFrame, digits: int = 4) -> pd.DataFrame:
    """Each number rounded for reading, and a blank where there is none."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return "" if math.isnan(value) else number(value, digits)
        return "" if value is None else value

    return frame.astype(object).map(cell)


def readable_terms(analysis: Analysis) -> pd.DataFrame:
    titles = term_titles(analysis)
    terms = analysis.terms[list(titles)]
    if "p_value" in terms:
        terms = terms.assign(
            p_value=["<0.0001" if p < 1e-4 else float(np.round(p, 4)) for p in terms["p_value"]]
        )
    if "odds_ratio" in terms:
        terms = _with_readable_odds(analysis, terms)
    return as_text(terms).rename(columns=titles | {"step": "Odds per"})


def _with_readable_odds(analysis: Analysis, terms: pd.DataFrame) -> pd.DataFrame:
    """One dollar more changes no odds visibly, so each ratio is for a round step near the term's SD."""
    spread = (analysis.terms["standardised"] / analysis.terms["estimate"]).to_numpy()
    is_dummy = terms["term"].isin([term.name for term in analysis.model.encoding.terms if term.unit_scale])
    with np.errstate(all="ignore"):
        step = np.where(is_dummy | ~(spread > 0), 1.0, 10 ** np.floor(np.log10(spread) + 0.5))
    odds = {key: terms[key] ** step for key in ("odds_ratio", "odds_lower", "odds_upper") if key in terms}
    terms = terms.assign(**{key: [ratio(value) for value in column] for key, column in odds.items()})
    if (step != 1).any():
        steps = np.where(np.isnan(spread), "", [f"+{number(size)}" for size in step])
        terms.insert(terms.columns.get_loc("odds_ratio"), "step", steps)
    return terms


def every_term(analysis: Analysis) -> pd.DataFrame:
    """At full precision. With several targets, a first column names each."""
    if not analysis.also:
        return analysis.terms
    tables = {own.spec.target: own.terms for own in analysis.every_target}
    return pd.concat(tables, names=["target"]).reset_index(level=0).reset_index(drop=True)
