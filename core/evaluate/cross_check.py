"""Holds our fit against statsmodels' fit of the same model, and counts the digits that agree."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..arrays import Floats, sample_of
from ..models.linear import centres
from ..models.logistic import LogisticFit
from ..models.perceptron import PerceptronFit
from ..notes import InputError
from ..training import l1_share, train
from . import reference
from .reference import Reference

Verdict = Literal["agrees", "differs", "not comparable"]
DIGITS_TO_AGREE = 6
MOST_DIGITS = 15
SAMPLE_ROWS = 50_000
# Past this condition number statsmodels' own answer has fewer digits than we ask for.
WORST_CONDITION = 1e7


@dataclass(frozen=True, eq=False)
class CrossCheck:
    verdict: Verdict
    explanation: str
    digits: dict[str, int] = field(default_factory=dict)
    side_by_side: pd.DataFrame | None = None
    summary: str = ""
    sampled: bool = False


@dataclass(frozen=True, eq=False)
class Standardised:
    """The matrix that statsmodels gets, and the way from its coefficients back to the user's units."""

    Z: Floats
    to_units: Floats


def standardise(X: Floats, intercept: bool, scales: Floats | None = None) -> Standardised:
    centre = centres(X) * intercept
    scales = np.sqrt(((X - centre) ** 2).mean(axis=0)) if scales is None else scales
    to_units = np.diag(np.r_[1, 1 / scales])
    to_units[0, 1:] = -centre / scales
    start = 0 if intercept else 1
    return Standardised(
        np.column_stack([np.ones(len(X)), (X - centre) / scales])[:, start:], to_units[start:, start:]
    )


def cross_check(analysis: Analysis, every_row: bool = False) -> CrossCheck:
    if isinstance(analysis.model.fit, PerceptronFit):
        return CrossCheck("not comparable", "statsmodels has no perceptron.")
    sampled = not every_row and len(analysis.rows("train")) > SAMPLE_ROWS
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            check = _compare(_on_a_sample(analysis) if sampled else analysis)
    except (np.linalg.LinAlgError, InputError) as error:
        check = CrossCheck("not comparable", f"The second fit could not be made: {error}")
    if not sampled:
        return check
    said = f"{check.explanation} Both were fitted on the same sample of {SAMPLE_ROWS:,} training rows."
    return replace(check, explanation=said, sampled=True)


def _on_a_sample(analysis: Analysis) -> Analysis:
    rows = analysis.rows("train")[sample_of(len(analysis.rows("train")), SAMPLE_ROWS)]
    problem = replace(analysis.problem, parts=replace(analysis.problem.parts, train=rows))
    spec = analysis.spec.but(alpha=analysis.alpha)
    model, scores = train(problem, spec, rows)
    return Analysis(spec, problem, model, {"train": scores})


def _compare(analysis: Analysis) -> CrossCheck:
    spec, fit = analysis.spec, analysis.model.fit
    if isinstance(fit, LogisticFit) and fit.separation:
        return CrossCheck(
            "not comparable", "The classes are separated, so there is no finite estimate to compare."
        )
    X, y = analysis.training_data()
    scales = analysis.model.encoding.scales(X) if spec.penalised else None
    design = standardise(X[:, ~np.isnan(fit.weights.reshape(X.shape[1], -1)[:, 0])], spec.intercept, scales)
    terms = analysis.terms.dropna(subset="estimate")
    theirs = _reference(analysis, design, y, terms)
    if not theirs.settled:
        return CrossCheck("not comparable", "statsmodels did not converge.")

    table, digits = _side_by_side(analysis, terms, design, theirs, y)
    least = min(digits.values())
    summary = _summary(
        theirs, terms, f"log({spec.target})" if spec.fits_log else spec.target, design.Z.shape[1]
    )
    if least >= DIGITS_TO_AGREE:
        said = f"Our fit and statsmodels' ({theirs.method}) agree to {least} digits."
        return CrossCheck("agrees", said, digits, table, summary)
    if spec.model == "lasso" and digits["predictions"] >= DIGITS_TO_AGREE and _has_twins(design.Z):
        said = (
            "The predictions agree. But some terms say the same, "
            "so many sets of lasso weights are equally good."
        )
        return CrossCheck("not comparable", said, digits, table, summary)
    # statsmodels' robust errors lose more digits than its coefficients do.
    only_robust_errors = spec.view.robust and digits["coefficients"] >= DIGITS_TO_AGREE
    if (
        not spec.penalised
        and np.linalg.cond(design.Z) ** (1.5 if only_robust_errors else 1) > WORST_CONDITION
    ):
        said = f"The columns are so nearly dependent that statsmodels keeps few digits; {least} agree."
        return CrossCheck("not comparable", said, digits, table, summary)
    said = (
        f"Our fit and statsmodels' ({theirs.method}) agree to only {least} digits. Do not rely on this fit."
    )
    return CrossCheck("differs", said, digits, table, summary)


def _has_twins(Z: Floats) -> bool:
    return bool(np.linalg.matrix_rank(Z) < Z.shape[1])


def _reference(analysis: Analysis, design: Standardised, y: Floats, terms: pd.DataFrame) -> Reference:
    spec = analysis.spec
    alphas = np.full(design.Z.shape[1], analysis.alpha if spec.penalised else 0.0)
    alphas[: int(spec.intercept)] = 0
    if spec.classifies:
        return reference.logistic(design.Z, y, alphas)
    if spec.penalised:
        ours = np.linalg.solve(design.to_units, terms["estimate"].to_numpy())
        # A target far from zero would cost statsmodels digits, so its mean is taken off and put back.
        level = np.eye(len(ours))[0] * y.mean() * spec.intercept
        found = reference.penalised(design.Z, y - level[0], alphas, l1_share(spec), ours - level)
        return replace(found, params=found.params + level[:, None], predictions=found.predictions + level[0])
    return reference.least_squares(design.Z, y, _robust(analysis, terms))


def _robust(analysis: Analysis, terms: pd.DataFrame) -> bool:
    return analysis.spec.view.robust and bool(terms["std_error"].notna().all())


def _side_by_side(
    analysis: Analysis, terms: pd.DataFrame, design: Standardised, theirs: Reference, y: Floats
) -> tuple[pd.DataFrame, dict[str, int]]:
    classifies = analysis.spec.classifies
    to_units = np.kron(np.eye(theirs.params.shape[1]), design.to_units)
    # A number near zero has no digits to lose, so each is judged against a floor set by the data's scale.
    size = 1.0 if classifies else float(y.std())
    floor = np.abs(to_units).sum(axis=1) * size * 1e-3
    table = terms.filter(["class", "term", "estimate"]).assign(
        their_estimate=to_units @ theirs.params.T.ravel()
    )
    digits = {"coefficients": _digits(table["estimate"], table["their_estimate"], floor)}
    same_errors = classifies or _robust(analysis, terms) == analysis.spec.view.robust
    if theirs.covariance is not None and same_errors:
        errors = np.sqrt(np.diag(to_units @ theirs.covariance @ to_units.T))
        table = table.assign(std_error=terms["std_error"], their_std_error=errors)
        digits["standard errors"] = _digits(table["std_error"], errors, floor)

    ours = scores = analysis.scores("train")
    if (chances := analysis.model.probabilities(scores)) is not None:
        ours = chances[:, 1] if scores.ndim == 1 else chances
    if theirs.score is not None:
        name = "log-likelihood" if classifies else "R²"
        our_score = (
            analysis.statistics["deviance"] / -2 if classifies else 1 - np.mean((y - scores) ** 2) / y.var()
        )
        digits[name] = _digits(our_score, theirs.score, 1e-3)
        table = pd.concat(
            [table, pd.DataFrame([{"term": name, "estimate": our_score, "their_estimate": theirs.score}])]
        )
    digits["predictions"] = _digits(ours, theirs.predictions, size)
    first = {
        "term": "first prediction",
        "estimate": np.ravel(ours)[0],
        "their_estimate": np.ravel(theirs.predictions)[0],
    }
    return pd.concat([table, pd.DataFrame([first])], ignore_index=True), digits


def _digits(ours: Floats | float, theirs: Floats | float, floor: Floats | float) -> int:
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    worst = float(np.max(np.abs(ours - theirs) / np.maximum(np.abs(theirs), floor)))
    return (
        int(np.clip(-np.log10(max(worst, 10.0**-MOST_DIGITS)), 0, MOST_DIGITS)) if np.isfinite(worst) else 0
    )


def _summary(theirs: Reference, terms: pd.DataFrame, target: str, width: int) -> str:
    if theirs.result is None or theirs.covariance is None:
        return ""
    return str(theirs.result.summary(yname=target, xname=terms["term"].tolist()[:width]))
