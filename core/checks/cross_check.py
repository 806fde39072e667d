"""Holds our fit against statsmodels' fit of the same model, and counts the digits that agree."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..arrays import Floats, sample_of
from ..families.reference import Answer, Inputs, Reference
from ..notes import InputError
from ..progress import report
from ..training import train
from .optimality import optimality_digits
from .standardised import DIGITS_TO_AGREE, Standardised, digits

Verdict = Literal["agrees", "differs", "not comparable"]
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


def cross_check(analysis: Analysis, every_row: bool = False) -> CrossCheck:
    family, rows = analysis.spec.family, len(analysis.rows("train"))
    if family.reference is None:
        return CrossCheck("not comparable", f"statsmodels has no {family.title.lower()}.")
    report("Fitting the same model with statsmodels")
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        design = Standardised.of(analysis, family.reference.centres_target)
        optimal = optimality_digits(design, analysis.task().rows, family.reference)
        sampled = not every_row and rows > SAMPLE_ROWS
        check = _second_fit(analysis, family.reference, sampled)
    check = replace(check, digits=check.digits | {"optimality": optimal}, sampled=sampled)
    held = f"On all {rows:,} training rows, the fit shown meets statsmodels' optimality condition to"
    if optimal < DIGITS_TO_AGREE and not analysis.model.fit.separation:
        return replace(
            check, verdict="differs", explanation=f"{held} only {optimal} digits. Do not rely on this fit."
        )
    if not sampled:
        return check
    both = f"Both were fitted on the same sample of {SAMPLE_ROWS:,} training rows."
    only = " Standard errors were compared on the sample only." * ("standard errors" in check.digits)
    return replace(check, explanation=f"{check.explanation} {both} {held} {optimal} digits.{only}")


def _second_fit(analysis: Analysis, reference: Reference, sampled: bool) -> CrossCheck:
    try:
        return _compare(_on_a_sample(analysis) if sampled else analysis, reference)
    except (np.linalg.LinAlgError, InputError) as error:
        return CrossCheck("not comparable", f"The second fit could not be made: {error}")


def _on_a_sample(analysis: Analysis) -> Analysis:
    rows = analysis.rows("train")[sample_of(len(analysis.rows("train")), SAMPLE_ROWS)]
    problem = replace(analysis.problem, parts=replace(analysis.problem.parts, train=rows))
    spec = analysis.spec.but(alpha=analysis.alpha)
    return replace(analysis, spec=spec, problem=problem, model=train(problem, spec, rows))


def _compare(analysis: Analysis, reference: Reference) -> CrossCheck:
    if analysis.model.fit.separation:
        return CrossCheck(
            "not comparable", "The classes are separated, so there is no finite estimate to compare."
        )
    design, (X, y) = Standardised.of(analysis, reference.centres_target), analysis.training_data()
    terms = analysis.terms.dropna(subset="estimate")
    robust = analysis.spec.view.robust and bool(terms["std_error"].notna().all())
    given = Inputs(
        design.columns(X), y - design.level, design.ours, design.alphas, design.penalty.l1_ratio, robust
    )
    theirs = reference.fit(given)
    if not theirs.settled:
        return CrossCheck("not comparable", "statsmodels did not converge.")
    same_errors = robust == analysis.spec.view.robust
    table, found = _side_by_side(
        analysis, terms, design, theirs if same_errors else replace(theirs, covariance=None), y
    )
    names = terms["term"].tolist()[: given.Z.shape[1]]
    has_summary = theirs.result is not None and theirs.covariance is not None
    summary = str(theirs.result.summary(yname=analysis.spec.modelled, xname=names)) if has_summary else ""
    return CrossCheck(*_verdict(found, given, theirs.method), found, table, summary)


def _verdict(found: dict[str, int], given: Inputs, method: str) -> tuple[Verdict, str]:
    least, both = min(found.values()), f"Our fit and statsmodels' ({method}) agree to"
    if least >= DIGITS_TO_AGREE:
        return "agrees", f"{both} {least} digits."
    has_twins = given.l1_ratio == 1 and np.linalg.matrix_rank(given.Z) < given.Z.shape[1]
    if has_twins and found["predictions"] >= DIGITS_TO_AGREE:
        many = "But some terms say the same, so many sets of lasso weights are equally good."
        return "not comparable", f"The predictions agree. {many}"
    if _condition(given, found) > WORST_CONDITION:
        few = f"The columns are so nearly dependent that statsmodels keeps few digits; {least} agree."
        return "not comparable", few
    return "differs", f"{both} only {least} digits. Do not rely on this fit."


def _condition(given: Inputs, found: dict[str, int]) -> float:
    """How much rounding grows in statsmodels: more in robust errors, and most in penalised fits."""
    ridge = np.diag(np.sqrt(len(given.Z) * given.alphas * (1 - given.l1_ratio)))
    only_robust_errors = given.robust and found["coefficients"] >= DIGITS_TO_AGREE
    power = 2 if given.alphas.any() else 1.5 if only_robust_errors else 1
    return float(np.linalg.cond(np.vstack([given.Z, ridge])) ** power)


def _side_by_side(
    analysis: Analysis, terms: pd.DataFrame, design: Standardised, theirs: Answer, y: Floats
) -> tuple[pd.DataFrame, dict[str, int]]:
    to_units = np.kron(np.eye(theirs.params.shape[1]), design.to_units)
    # A number near zero has no digits to lose, so each is judged against a floor set by the data's scale.
    floor = np.abs(to_units).sum(axis=1) * design.size * 1e-3
    estimates = to_units @ theirs.params.T.ravel()
    estimates[0] += design.level
    table = terms.filter(["class", "term", "estimate"]).assign(their_estimate=estimates)
    found = {"coefficients": _agreeing(table["estimate"], estimates, floor)}
    if theirs.covariance is not None:
        errors = np.sqrt(np.diag(to_units @ theirs.covariance @ to_units.T))
        table = table.assign(std_error=terms["std_error"], their_std_error=errors)
        # Robust errors are made of single residuals, which a target far from zero rounds.
        rounded = (
            np.abs(to_units).sum(axis=1) * design.rounding * 10**DIGITS_TO_AGREE * analysis.spec.view.robust
        )
        found["standard errors"] = _agreeing(table["std_error"], errors, np.maximum(floor, rounded))

    more = []
    if theirs.score is not None:
        name, score = _our_score(analysis, y)
        found[name] = _agreeing(
            score, theirs.score, max(1e-3, design.rounding / design.size * 10**DIGITS_TO_AGREE)
        )
        more.append((name, score, theirs.score))
    ours = scores = analysis.scores("train")
    if (chances := analysis.model.link.probabilities(scores)) is not None:
        ours = chances[:, 1] if scores.ndim == 1 else chances
    predictions = theirs.predictions + design.level
    found["predictions"] = digits(ours - predictions, design.score_size)
    more.append(("first prediction", np.ravel(ours)[0], np.ravel(predictions)[0]))
    extra = pd.DataFrame(more, columns=["term", "estimate", "their_estimate"])
    return pd.concat([table, extra], ignore_index=True), found


def _our_score(analysis: Analysis, y: Floats) -> tuple[str, float]:
    if "deviance" in analysis.statistics:
        return "log-likelihood", analysis.statistics["deviance"] / -2
    return "R²", float(1 - np.mean((y - analysis.scores("train")) ** 2) / y.var())


def _agreeing(ours: Floats | float, theirs: Floats | float, floor: Floats | float) -> int:
    return digits(np.asarray(ours) - theirs, np.maximum(np.abs(theirs), floor))
