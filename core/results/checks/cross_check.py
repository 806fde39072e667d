"""Holds our fit against statsmodels' fit of the same model, and counts the digits that agree."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from ...arrays import sample_of, unrolled
from ...models.families.errors import errors_of
from ...models.families.reference import DIGITS_TO_AGREE, Inputs, Reference
from ...models.families.registry import family_of
from ...notes import InputError
from ...progress import report
from ..analysis import Analysis
from ..population import InMemory
from ..training import finished, task_for, train
from .optimality import optimality_digits
from .partialled import method_of, partialled_side_by_side
from .quotable import summary_in_units
from .side_by_side import STATISTICS, side_by_side
from .standardised import MOST_CASES, Standardised
from .stopping import stoppable_fits
from .survival import cox_side_by_side

Verdict = Literal["agrees", "differs", "not comparable"]
QUICK_WORK = 300_000_000  # rows × terms²
COX_ROWS = 3000
SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 10_000_000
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
    if analysis.inference.errors == "serial":
        check = cross_check(analysis.viewed(replace(analysis.spec.view, errors="classical")), every_row)
        lacking = "statsmodels has no such errors for autocorrelation, so the classical ones were compared."
        return replace(check, explanation=f"{check.explanation} {lacking}", summary="")
    if analysis.model.imputations:
        check = cross_check(_on_first_imputation(analysis), every_row)
        only = (
            "That is the fit to the first imputed table. The random draws and the pooling are not compared."
        )
        return replace(check, explanation=f"{check.explanation} {only}", summary="")
    family, rows, task = family_of(analysis.spec), analysis.size("train"), analysis.summed_task()
    if analysis.model.fit.baselines:
        return _of_cox(analysis, every_row)
    if family.reference is None:
        return CrossCheck("not comparable", f"statsmodels has no {family.title.lower()}.")
    report("Fitting the same model with statsmodels")
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if analysis.model.fit.partialled:
            return _of_partialled(analysis)
        design = Standardised.of(analysis, family.reference.centres_target, keep_dummies=True)
        optimal = optimality_digits(design, task, family.reference)
        most = max(rows, MOST_CASES) if every_row and task.rows.is_at_hand else _sample_size(analysis)
        sampled = task.rows.count > most and family.reference.fit is not None
        is_fitted_again = family.reference.fit is not None and most > 0
        with stoppable_fits() if every_row or not is_quick_to_check(analysis) else nullcontext():
            check = (
                _second_fit(analysis, family.reference, sampled)
                if is_fitted_again
                else _no_second_fit(family.reference)
            )
    check = replace(check, digits=check.digits | {"optimality": optimal}, sampled=sampled)
    held = f"On all {rows:,} training rows, the fit shown meets statsmodels' optimality condition to"
    if optimal < DIGITS_TO_AGREE and not analysis.model.fit.separation:
        return replace(
            check, verdict="differs", explanation=f"{held} only {optimal} digits. Do not rely on this fit."
        )
    if not is_fitted_again:
        return replace(check, verdict="agrees", explanation=f"{held} {optimal} digits. {check.explanation}")
    if not sampled:
        return check
    both = f"Both were fitted on the same sample of {most:,} training rows."
    only = " Standard errors were compared on the sample only." * ("standard errors" in check.digits)
    return replace(check, explanation=f"{check.explanation} {both} {held} {optimal} digits.{only}")


def _on_first_imputation(analysis: Analysis) -> Analysis:
    model, spec, rows = analysis.model, analysis.spec.but(impute=False), analysis.rows("train")
    problem = analysis.problem.imputed(model.imputations[0])
    first = finished(
        model.fit.imputed[0], task_for(problem, spec, rows, model.encoding), problem, model.encoding, rows
    )
    return Analysis(spec, problem, first, InMemory(problem), training_format=analysis.training_format)


def _of_partialled(analysis: Analysis) -> CrossCheck:
    if analysis.share_at_hand == 1:
        return _judged(partialled_side_by_side, analysis, method_of(analysis))
    most = _sample_size(analysis)
    check = _judged(
        lambda whole: partialled_side_by_side(_on_a_sample(whole, most)), analysis, method_of(analysis)
    )
    only = (
        f" Both were fitted on the same sample of {most:,} training rows, and only those fits were compared."
    )
    return replace(check, explanation=check.explanation + only * bool(check.digits), sampled=True)


def _of_cox(analysis: Analysis, every_row: bool) -> CrossCheck:
    """PHReg is slow, and its robust errors do not follow Efron's rule for ties."""
    report("Fitting the same model with statsmodels")
    rows, spec = analysis.rows("train"), analysis.spec.with_errors("classical")
    plain, sampled = replace(analysis, spec=spec), len(rows) > COX_ROWS and not every_row
    try:
        plain = _on_a_sample(plain, COX_ROWS) if sampled else plain
    except InputError as error:
        return CrossCheck("not comparable", f"The second fit could not be made: {error}")
    with warnings.catch_warnings(action="ignore"), stoppable_fits() if every_row else nullcontext():
        check = _judged(cox_side_by_side, plain, "a Newton step on PHReg's score" if spec.alpha else "PHReg")
    more = f" Both were fitted on the same sample of {COX_ROWS:,} training rows." * sampled
    more += " The classical errors were compared, and not those shown." * (
        errors_of(analysis.spec) != "classical"
    )
    return replace(check, explanation=check.explanation + more * bool(check.digits), sampled=sampled)


def _judged(
    second_fit: Callable[[Analysis], tuple[pd.DataFrame, dict[str, int]]], analysis: Analysis, method: str
) -> CrossCheck:
    try:
        table, found = second_fit(analysis)
    except ValueError as error:
        return CrossCheck("not comparable", f"The second fit could not be made: {error}")
    both, least = f"Our fit and statsmodels' ({method}) agree to", min(found.values())
    if least < DIGITS_TO_AGREE:
        return CrossCheck("differs", f"{both} only {least} digits. Do not rely on this fit.", found, table)
    return CrossCheck("agrees", f"{both} {least} digits.", found, table)


def is_quick_to_check(analysis: Analysis) -> bool:
    """Can it be run unasked?"""
    terms = len(analysis.model.encoding.terms) * max(len(analysis.classes) - 1, 1)
    reference = family_of(analysis.spec).reference
    if analysis.model.fit.baselines:
        return terms <= 40
    if analysis.model.fit.partialled:  # it is checked on every row
        return analysis.size("train") * (terms + 20) ** 2 <= QUICK_WORK / 10
    work = _sample_size(analysis) * terms**2 if reference and reference.fit else 0
    return analysis.share_at_hand == 1 and work <= QUICK_WORK


def _sample_size(analysis: Analysis) -> int:
    """statsmodels writes every dummy out, so a wide model gets fewer rows.

    A model that it fits slowly gets only as many as are quick, or none if those would be too few.
    """
    terms, frequency = len(analysis.model.encoding.terms), analysis.problem.roles.frequency
    held = len(analysis.rows("train")) if frequency is None else frequency[analysis.rows("train")].sum()
    reference, fewest = family_of(analysis.spec).reference, min(4 * terms, held)
    if reference and (slowness := reference.slowness) > 1:
        quick = QUICK_WORK // (slowness * (terms**2 + 10 * slowness))
        return int(min(quick, held)) if quick >= fewest else 0
    return int(min(SAMPLE_ROWS, max(SAMPLE_CELLS // terms, fewest), held))


def _no_second_fit(reference: Reference) -> CrossCheck:
    if reference.fit:
        why = "Only the best fit does. With so many terms its own fit is slow, so that was not made."
    else:
        why = (
            "It has no such model to fit, so the slope of its loss was held against our penalty's. "
            "Only the best fit balances the two. How strong each penalty should be is not checked."
        )
    return CrossCheck("not comparable", why)


def _second_fit(analysis: Analysis, reference: Reference, sampled: bool) -> CrossCheck:
    try:
        return _compare(_on_a_sample(analysis, _sample_size(analysis)) if sampled else analysis, reference)
    except ValueError as error:  # our refusals, a singular matrix, and statsmodels running off to infinity
        return CrossCheck("not comparable", f"The second fit could not be made: {error}")


def _on_a_sample(analysis: Analysis, most: int) -> Analysis:
    rows, roles = analysis.rows("train"), analysis.problem.roles
    if roles.frequency is None:
        rows = rows[sample_of(len(rows), most)]
    else:
        frequency = np.bincount(rows[unrolled(roles.frequency[rows], most)], minlength=len(analysis.table))
        rows, roles = np.flatnonzero(frequency), replace(roles, frequency=frequency.astype(float))
    problem = replace(analysis.problem.on_rows(rows), roles=roles)
    spec = analysis.spec.but(alpha=analysis.alpha)
    return Analysis(
        spec, problem, train(problem, spec, rows), InMemory(problem), training_format=analysis.training_format
    )


def _compare(analysis: Analysis, reference: Reference) -> CrossCheck:
    if analysis.model.fit.separation:
        why = "The classes are separated" if analysis.classes else "A level has only zeros"
        return CrossCheck("not comparable", f"{why}, so there is no finite estimate to compare.")
    design, spec = Standardised.of(analysis, reference.centres_target), analysis.spec
    has_errors = bool(analysis.terms.dropna(subset="estimate")["std_error"].notna().all())
    given, cases = design.case_by_case(
        analysis.task().rows, spec if has_errors else spec.with_errors("classical")
    )
    assert reference.fit is not None
    theirs = reference.fit(given)
    if not theirs.settled:
        return CrossCheck("not comparable", "statsmodels did not converge.")
    table, found = side_by_side(
        analysis, design, theirs if has_errors else replace(theirs, covariance=None), cases
    )
    return CrossCheck(
        *_verdict(found, given, theirs.method, reference),
        found,
        table,
        summary_in_units(analysis, theirs, table),
    )


def _verdict(found: dict[str, int], given: Inputs, method: str, reference: Reference) -> tuple[Verdict, str]:
    least, both = min(found.values()), f"Our fit and statsmodels' ({method}) agree to"
    if least >= reference.digits:
        return "agrees", f"{both} {least} digits."
    has_twins = given.l1_ratio == 1 and np.linalg.matrix_rank(given.Z) < given.Z.shape[1]
    if has_twins and found["predictions"] >= DIGITS_TO_AGREE:
        many = "But some terms say the same, so many sets of lasso weights are equally good."
        return "not comparable", f"The predictions agree. {many}"
    if reference.flat and found[STATISTICS["pinball"]] >= DIGITS_TO_AGREE:
        return (
            "not comparable",
            "The losses agree, but several lines are equally good, and statsmodels has another.",
        )
    if _condition(given, found) > WORST_CONDITION:
        few = f"The columns are so nearly dependent that statsmodels keeps few digits; {least} agree."
        return "not comparable", few
    return "differs", f"{both} only {least} digits. Do not rely on this fit."


def _condition(given: Inputs, found: dict[str, int]) -> float:
    """How much rounding grows in statsmodels: more in robust errors, and most in penalised fits."""
    ridge = np.diag(np.sqrt(len(given.Z) * given.alphas * (1 - given.l1_ratio)))
    only_robust_errors = errors_of(given.spec) != "classical" and found["coefficients"] >= DIGITS_TO_AGREE
    power = 2 if given.alphas.any() else 1.5 if only_robust_errors else 1
    return float(np.linalg.cond(np.vstack([given.Z * given.sharpness[:, None], ridge])) ** power)
