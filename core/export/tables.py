"""Results as text tables, for people."""

import math
from itertools import compress

import numpy as np
import pandas as pd

from ..results.analysis import Analysis
from ..results.summary.splines import splines_of
from ..words import listed, number, p_value, percent, ratio


def _titles(analysis: Analysis, terms: pd.DataFrame) -> dict[str, str]:
    """The columns of a table of terms that say something for this model, with their headings."""
    of = analysis.model.link.ratio
    titles = {
        "class": "Class",
        "endogenous": "Endogenous",
        "term": "Term",
        "estimate": "Estimate",
        "std_error": "Std. error",
        "statistic": "t" if math.isfinite(analysis.inference.fit.residual_df) else "z",
        "p_value": "p",
        "bootstrap_p_value": "Bootstrap p",
        "lower": "95% from",
        "upper": "95% to",
        f"{of}_ratio": f"{of.capitalize()} ratio",
        f"{of}_lower": "Ratio from",
        f"{of}_upper": "Ratio to",
        "complete_estimate": "Complete rows",
        "complete_std_error": "Their error",
        "standardised": "Standardised",
        "status": "Status",
    }
    terms = terms.replace("", np.nan).dropna(axis=1, how="all")
    return {key: title for key, title in titles.items() if key in terms}


def as_text(frame: pd.DataFrame, digits: int = 4) -> pd.DataFrame:
    """Each number rounded for reading, and a blank where there is none."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return "" if math.isnan(value) else number(value, digits)
        return "" if value is None else value

    return frame.astype(object).map(cell)


def readable_terms(analysis: Analysis) -> pd.DataFrame:
    titles, of = _titles(analysis, analysis.terms), analysis.model.link.ratio
    terms = _with_readable_p(analysis.terms[list(titles)])
    if f"{of}_ratio" in terms:
        terms = _with_readable_ratios(analysis, terms, of)
    terms = as_text(terms.assign(term=with_units(analysis, terms["term"])))
    for spline in splines_of(analysis):
        p = {} if np.isnan(spline.p_value) else {"p_value": p_value(spline.p_value)}
        line = {"term": f"{spline.name} (spline)", "estimate": spline.test, **p}
        terms.loc[spline.rows[0]] = [line.get(key, "") for key in terms]
        terms = terms.drop(index=spline.rows[1:])
    return terms.rename(columns=titles | {"step": "Ratio for a round step"})


def gap_patterns(analysis: Analysis) -> pd.DataFrame:
    """Count the training rows by which features they lack."""
    rows = analysis.rows("train")
    gaps = pd.DataFrame(
        {at: analysis.table[name].missing[rows] for at, name in enumerate(analysis.problem.gaps.columns)}
    )
    return pd.DataFrame(
        {
            "Lacking": listed(compress(analysis.problem.gaps.columns, lacks), 20) or "nothing",
            "Rows": size,
            "Share": percent(size / len(rows), 1),
        }
        for lacks, size in gaps.value_counts().items()
    )


def readable_effects(analysis: Analysis) -> pd.DataFrame:
    titles = {"term": "Term"} if analysis.effects.empty else _titles(analysis, analysis.effects)
    effects = _with_readable_p(analysis.effects[list(titles)])
    effects = effects.assign(term=with_units(analysis, effects["term"]))
    return as_text(effects).rename(columns=titles | {"estimate": "Effect"})


def with_units(analysis: Analysis, terms: pd.Series) -> pd.Series:
    """A date has no unit that could be guessed."""
    dates = (known.name for known in analysis.inputs if known.kind == "date")
    return terms.replace({name: f"{name} (per day)" for name in dates})


def readable_anova(analysis: Analysis) -> pd.DataFrame:
    anova = analysis.anova
    name = next((test[0].upper() + test[1:] for test in anova["test"]), "")
    return readable_tests(anova.drop(columns="test"), name)


def readable_tests(tests: pd.DataFrame, statistic: str) -> pd.DataFrame:
    return as_text(_with_readable_p(tests)).set_axis(["Feature", "df", statistic, "p"], axis=1)


def _with_readable_p(table: pd.DataFrame) -> pd.DataFrame:
    keys = [key for key in table if key.endswith("p_value")]
    return table.assign(**{key: ["" if np.isnan(p) else p_value(p) for p in table[key]] for key in keys})


def readable(analysis: Analysis, estimates: pd.DataFrame) -> pd.DataFrame:
    """Round any table of this fit's estimates, and give it headings."""
    titles = _titles(analysis, estimates)
    return as_text(_with_readable_p(estimates[list(titles)])).rename(columns=titles)


def _with_readable_ratios(analysis: Analysis, terms: pd.DataFrame, of: str) -> pd.DataFrame:
    """Ratios are for one unit. One dollar changes no odds visibly, so a round step near the SD follows."""
    spread = (analysis.terms["standardised"] / analysis.terms["estimate"]).to_numpy()
    dummies = [term.name for term in analysis.inference.reporting.encoding.terms if term.unit_scale]
    keys = [key for key in (f"{of}_ratio", f"{of}_lower", f"{of}_upper") if key in terms]
    with np.errstate(all="ignore"):
        is_unit = terms["term"].isin(dummies) | ~(spread > 0)
        steps = np.where(is_unit, 1.0, 10 ** np.floor(np.log10(spread) + 0.5))
        stepped = np.exp(terms["estimate"] * steps)
    terms = terms.assign(**{key: [ratio(value) for value in terms[key]] for key in keys})
    if (steps != 1).any():
        pairs = zip(stepped, steps, strict=True)
        texts = [f"{ratio(value)} per {number(step)}" * bool(step != 1) for value, step in pairs]
        terms.insert(terms.columns.get_loc(keys[-1]) + 1, "step", texts)
    return terms


def every_term(analysis: Analysis) -> pd.DataFrame:
    """List the terms at full precision. With several targets, a first column names each."""
    if not analysis.also:
        return analysis.terms
    tables = {target.spec.target: target.terms for target in analysis.every_target}
    return pd.concat(tables, names=["target"]).reset_index(level=0).reset_index(drop=True)
