"""What a user should know about a fit before trusting it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...design.cases import divides_cases
from ...design.encoding import Encoding
from ...models.families.errors import clustered_by, errors_of, is_binomial, trials_of
from ...models.families.registry import outcome_of
from ...models.solvers.fit import Fit, Separation
from ...notes import Fix, Note, leave_out, use
from ...spec import Spec
from ...words import count, names, number, quoted
from .sandwich import has_leverage
from .terms import why_redundant

FEW_CLUSTERS = 20


def fit_notes(fit: Fit, encoding: Encoding, spec: Spec) -> Iterator[Note]:
    """`fit` has the chosen errors."""
    yield from _redundancy(fit, encoding, spec)
    if fit.separation:
        yield _separation(encoding, fit, fit.separation)
    elif not fit.converged:
        yield Note(
            "not converged",
            "The solver stopped before it converged. Use a stronger penalty or fewer terms.",
            warning=True,
        )
    if fit.residual_df == 0 and errors_of(spec) != "clustered":
        yield Note(
            "exact fit",
            "With as many terms as rows the fit is exact, and standard errors are undefined.",
            warning=True,
        )
    if fit.path:
        yield Note(
            "tuned penalty",
            f"The penalty α = {number(fit.path.best)} was chosen by cross-validation on the training rows.",
        )
    if spec.log_target and outcome_of(spec).centre != "quantile":
        yield Note(
            "smearing",
            f"The model predicts {spec.modelled}. Scores are in the target's own units: exp of the "
            f"prediction, times {number(float(fit.link.predict(np.zeros(()))))} to undo the bias of exp "
            "(smearing).",
        )
    yield from _robust_by_default(fit, spec)
    if (cluster := clustered_by(spec)) and fit.covariance and fit.residual_df + 1 < FEW_CLUSTERS:
        which = (
            f"The coarser of {names([cluster, spec.second_cluster])}"
            if spec.second_cluster
            else quoted(cluster)
        )
        few = f"{which} has only {count(int(fit.residual_df) + 1, 'cluster')} in training."
        yield Note(
            "few clusters",
            f"{few} With fewer than {FEW_CLUSTERS}, clustered errors are often too small.",
            cluster,
            warning=True,
        )
    if is_binomial(spec):
        yield Note(
            "binomial",
            f"{quoted(spec.target)} is taken as the share of {quoted(trials_of(spec))} trials that were a "
            "success, and fitted as a binomial.",
            fix=Fix("cut at half", on_trial=False),
            decision=True,
        )
    elif spec.frequency and spec.split.train < 100 and not divides_cases(spec):
        can_divide = divides_cases(spec.with_split(divide_cases=True))
        yield Note(
            "whole rows",
            f"All the cases that a row stands for in {quoted(spec.frequency)} go to the same part.",
            warning=can_divide or spec.split.is_by_chance,
            fix=Fix("divide cases") if can_divide else None,
        )
    if spec.searched and fit.covariance:
        yield Note(
            "searched",
            "A search chose these features on the same rows, so p-values look better than they are.",
        )


def _robust_by_default(fit: Fit, spec: Spec) -> Iterator[Note]:
    if (
        not fit.covariance
        or spec.view.errors != "auto"
        or clustered_by(spec)
        or errors_of(spec) == "classical"
    ):
        return
    if is_binomial(spec):
        why = "hold even if the shares vary more than a binomial's"
    elif spec.weights:
        why = "do not depend on the scale of the weights"
    else:
        why = "hold even if the counts vary more than Poisson's"
    classical = Fix("errors", ("classical",), on_trial=False)
    yield Note(
        "robust errors", f"The standard errors are robust, so they {why}.", fix=classical, decision=True
    )


def _redundancy(fit: Fit, encoding: Encoding, spec: Spec) -> Iterator[Note]:
    redundant = fit.redundant
    for encoder, group in zip(encoding.encoders, encoding.groups, strict=True):
        lost = [term for term in group if term in redundant]
        removable = (
            leave_out(encoder.name) if encoder.name in spec.chosen and len(lost) == len(group) else None
        )
        if not len(group):
            yield Note(
                "constant feature",
                f"{quoted(encoder.name)} does not vary in the training rows, so it adds nothing.",
                fix=removable,
            )
        elif lost:
            others = (
                f" So is {count(len(lost) - 1, 'other term')} of {quoted(encoder.name)}." if lost[1:] else ""
            )
            message = (
                f"{quoted(encoding.terms[lost[0]].name)} is not estimable: "
                f"{why_redundant(encoding.names, fit, lost[0])}."
            )
            yield Note(
                "not estimable", message + others, encoder.name, warning=removable is not None, fix=removable
            )


def _separation(encoding: Encoding, fit: Fit, separation: Separation) -> Note:
    terms = names((encoding.terms[term].name for term in separation.columns), 4)
    if fit.baselines:
        said = (
            f"The rows that {terms} picks out have no events, "
            "or always the first, so it has no finite hazard ratio."
        )
        return Note("separation", said, warning=True, fix=Fix("penalise", on_trial=False))
    if fit.link.is_log:
        return Note(
            "separation",
            f"The count is 0 in every row that {terms} picks out. Its rate ratio is 0, so it has no finite "
            "estimate, standard error or p-value. Pool that level with another, or leave it out.",
            warning=True,
        )
    has_firth, penalty = has_leverage(fit), Fix("penalise", on_trial=False)
    how = "Complete separation: every" if separation.complete else "Quasi separation: for some rows, the"
    what = "training row's class" if separation.complete else "class"
    return Note(
        "separation",
        f"{how} {what} follows without error from {terms}. The estimates grow without end, so they have no "
        "standard errors or p-values. "
        + ("Firth's method or a small penalty" if has_firth else "A small penalty")
        + " keeps them finite.",
        warning=True,
        fix=replace(use("firth"), on_trial=False) if has_firth else penalty,
        other_fix=penalty if has_firth else None,
    )
