"""Models side by side, as a paper prints them: estimates, errors in brackets, and statistics below."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..design.roles import NOUNS
from ..models.families.errors import is_binomial
from ..models.families.registry import outcome_of, takes
from ..results.analysis import Analysis
from ..results.inference.inference import fitted_r2
from ..results.summary.description import errors_in_words, model_title
from ..results.summary.equation import statistics_in_words
from ..results.summary.methods import method_notes
from ..results.summary.splines import splines_of
from ..spec import ROLES
from ..words import exact, listed, number, p_value

STARS = {"***": 0.001, "**": 0.01, "*": 0.05}
_BOOTSTRAPPED = "In braces are p-values from a wild cluster bootstrap, which any stars follow."
Row = tuple[str, ...]


@dataclass(frozen=True)
class ModelTable:
    """Every cell is plain text, and the first of each row is its label."""

    header: Row
    terms: tuple[Row, ...]
    statistics: tuple[Row, ...]
    note: str

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([*self.terms, *self.statistics], columns=self.header)


def numbered(models: Iterable[Analysis]) -> dict[str, Analysis]:
    every = (target for analysis in models for target in analysis.every_target)
    return {f"({at})": model for at, model in enumerate(every, start=1)}


def model_table(models: Mapping[str, Analysis], stars: bool) -> ModelTable:
    estimates = [_estimates(analysis, stars) for analysis in models.values()]
    labels = {term: label for analysis in models.values() for term, label in analysis.spec.view.labels}
    statistics = list(map(_statistics, models.values()))
    terms = [
        (
            labels.get(term[0], term[0]) * (line == 0),
            *(column.get(term, ("", "", ""))[line] for column in estimates),
        )
        for term in dict.fromkeys(term for column in estimates for term in column)
        for line in (0, 1, 2)
    ]
    below = [
        (name, *(column.get(name, "") for column in statistics))
        for name in dict.fromkeys(name for column in statistics for name in column)
    ]
    note = " ".join(
        ["Standard errors in brackets. All figures are from the training rows.", *_methods(models)]
    )
    note += "".join(f" {mark} p < {limit}." for mark, limit in reversed(STARS.items())) * stars
    return ModelTable(
        ("", *models),
        tuple(row for row in terms if any(row)),
        tuple(row for row in below if any(row[1:])),
        note,
    )


def term_names(models: Iterable[Analysis]) -> list[str]:
    return list(dict.fromkeys(name for analysis in models for name, _ in _estimates(analysis, False)))


def _methods(models: Mapping[str, Analysis]) -> Iterator[str]:
    """Each sentence once. One that does not hold for every model names those that it is about."""
    about: dict[str, list[str]] = {}
    for name, analysis in models.items():
        wild = [_BOOTSTRAPPED] * ("bootstrap_p_value" in analysis.terms)
        for sentence in method_notes(analysis) + wild:
            about.setdefault(sentence, []).append(name)
    for sentence, numbers in about.items():
        yield sentence if len(numbers) == len(models) else f"{listed(numbers, len(numbers))}: {sentence}"


def _estimates(analysis: Analysis, stars: bool) -> dict[tuple[str, int], Row]:
    """Two terms can have the same name, so each also has a number among its namesakes."""
    terms = analysis.terms
    labels = terms["class"] + ": " + terms["term"] if "class" in terms else terms["term"]
    found: dict[tuple[str, int], Row] = {}
    for key, term in zip(
        zip(labels, labels.groupby(labels).cumcount(), strict=True), terms.itertuples(), strict=True
    ):
        wild = getattr(term, "bootstrap_p_value", np.nan)
        p = term.p_value if np.isnan(wild) else wild
        marks = next((mark for mark, limit in STARS.items() if stars and p < limit), "")
        error = "" if np.isnan(term.std_error) else f"({_aligned(term.std_error)})"
        found[key] = (
            term.status.partition(":")[0] or _aligned(term.estimate) + marks,
            error,
            "" if np.isnan(wild) else f"{{{p_value(wild)}}}",
        )
    keys = list(found)
    for spline in splines_of(analysis):
        test = "" if np.isnan(spline.p_value) else f"(p: {p_value(spline.p_value)})"
        found = {key: cells for key, cells in found.items() if key not in [keys[row] for row in spline.rows]}
        found[f"{spline.name} (spline)", 0] = (spline.test, test, "")
    return found


def _aligned(value: float) -> str:
    """Three decimals, or three significant digits if that takes more."""
    if not value or not 1e-4 <= abs(value) < 1000:
        return number(value, 3)
    return f"{value:.{max(3, 2 - int(np.floor(np.log10(abs(value)))))}f}".replace("-", "−")


def _statistics(analysis: Analysis) -> dict[str, str]:
    spec, found = analysis.spec, statistics_in_words(analysis)
    about = {
        "Target": spec.modelled,
        "Model": model_title(spec) + f" ({exact(spec.quantile)})" * takes(spec, "quantile"),
        "Errors": errors_in_words(analysis) if analysis.model.fit.covariance else "none",
        **{NOUNS[role].capitalize(): spec.roles.get(role, "") for role in ROLES if role != "cluster"},
        **{f"{name} {'strata' if spec.survival else 'effects'}": "Yes" for name in spec.absorb},
        "N": f"{analysis.size('train') if is_binomial(spec) else analysis.summed_task().rows.count:,.0f}",
    }
    if outcome_of(spec).selected_by == "mse" and not (
        spec.group or spec.instruments or analysis.model.imputations
    ):
        about["R²"] = number(fitted_r2(analysis), 3)
    about |= {"Penalty α": number(analysis.alpha)} if analysis.alpha else {}
    return about | {
        name: value for name, value in found.items() if name not in ("Null deviance", "Residual df")
    }
