"""Results as plain data for --json, and as text tables for people."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..data.table import Column, Table
from ..evaluate.cross_check import CrossCheck
from ..notes import Note
from ..spec import MODEL_TITLES, Spec
from ..words import count, listed, number, ratio


def plain(value: Any) -> Any:
    """What JSON can hold: an undefined number becomes null."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def note_records(notes: Iterable[Note]) -> list[dict[str, Any]]:
    return [{"message": note.message, "column": note.column, "warning": note.warning} for note in notes]


def inspection(table: Table) -> dict[str, Any]:
    columns = [
        {
            "name": column.name,
            "kind": column.kind,
            "missing": int(column.missing.sum()),
            "mean": _mean(column),
        }
        for column in table.columns.values()
    ]
    return {"rows": len(table), "columns": columns, "notes": note_records(table.notes)}


def _mean(column: Column) -> float | None:
    has_mean = column.levels is None and column.kind != "date" and not column.missing.all()
    return float(np.nanmean(column.values)) if has_mean else None


def fit_results(analysis: Analysis, check: CrossCheck, notes: Iterable[Note]) -> dict[str, Any]:
    return {
        "model": analysis.spec.model,
        "target": analysis.spec.target,
        "classes": analysis.model.classes,
        "alpha": analysis.alpha,
        "rows": {part: len(analysis.rows(part)) for part in ("train", "validation", "test")},
        "terms": analysis.terms.to_dict("records"),
        "metrics": {part: analysis.metrics(part) for part in analysis.open_parts},
        "statistics": analysis.statistics,
        "cross_check": {"verdict": check.verdict, "explanation": check.explanation},
        "notes": note_records(notes),
    }


def term_titles(analysis: Analysis) -> dict[str, str]:
    """The columns of the term table that say something for this model, with their headings."""
    titles = {
        "class": "Class",
        "term": "Term",
        "estimate": "Estimate",
        "std_error": "Std. error",
        "statistic": "z" if analysis.spec.classifies else "t",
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


def nickname(spec: Spec) -> str:
    """A model in a few words."""
    shaped = sum(shape.column in spec.chosen for shape in spec.shapes)
    extras = [
        "log target" if spec.fits_log else "",
        f"{shaped} reshaped" if shaped else "",
        count(len(spec.products), "product") if spec.products else "",
        "location" if spec.location else "",
        f"α = {number(spec.alpha)}" if spec.penalised and spec.alpha else "",
        f"{count(len(spec.left_out), 'row')} out" if spec.left_out else "",
    ]
    return ", ".join([MODEL_TITLES[spec.model], count(len(spec.chosen), "feature"), *filter(None, extras)])


def _perceptron_rule(spec: Spec) -> str:
    rule = spec.perceptron
    switches = [
        f"{name} {'on' if getattr(rule, name) else 'off'}"
        for name in ("standardise", "bias", "shuffle", "average")
    ]
    return ", ".join([*switches, f"at most {count(rule.max_epochs, 'epoch')}", f"τ = {number(rule.tau)}"])


def choices(analysis: Analysis) -> dict[str, str]:
    """The Spec in words."""
    spec, split = analysis.spec, analysis.spec.split
    how = f"at random, seed {split.seed}" if split.column is None else f"by {split.method} ({split.column})"
    sizes = ", ".join(f"{len(analysis.rows(part)):,} {part}" for part in ("train", "validation", "test"))
    said = {
        "Model": MODEL_TITLES[spec.model] + (f", α = {number(analysis.alpha)}" if spec.penalised else ""),
        "Target": f"log({spec.target})" if analysis.model.smearing is not None else spec.target,
        "Classes": listed(analysis.model.classes, 20),
        "Features": listed((encoder.name for encoder in analysis.model.encoding.encoders), 200),
        "Rows": f"{sizes}; split {how}",
        "Filters on": listed(rule.column for rule in spec.filters),
        "Left out of training": listed((f"row {row + 1}" for row in spec.left_out), 50),
        "Missing features": "rows dropped" if spec.missing == "drop" else "filled from the training rows",
        "Threshold": str(spec.view.threshold)
        if analysis.model.has_probabilities and len(analysis.model.classes) == 2
        else "",
        "Perceptron": _perceptron_rule(spec) if spec.model == "perceptron" else "",
        "Intercept": "" if spec.intercept or spec.model == "perceptron" else "none",
        "Standard errors": "HC3 robust" if spec.view.robust and spec.model == "least-squares" else "",
    }
    return {name: text for name, text in said.items() if text}
