"""Our numbers beside statsmodels', in the user's units, and the digits in which they agree."""

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...models.families.errors import errors_of
from ...models.families.reference import DIGITS_TO_AGREE, Answer
from ..analysis import Analysis
from ..inference.inference import fitted_r2
from ..inference.reporting import Reporting
from .standardised import Standardised, digits

STATISTICS = {
    "r2": "R²",
    "deviance": "deviance",
    "dispersion": "dispersion",
    "scale": "scale",
    "pinball": "pinball loss",
    "group_sd": "SD of groups",
    "residual_sd": "SD of rows",
}


def side_by_side(
    analysis: Analysis, design: Standardised, theirs: Answer, cases: Ints
) -> tuple[pd.DataFrame, dict[str, int]]:
    """`cases` are the positions, among the training rows, of the rows that statsmodels had."""
    table, found = _terms(analysis, design, theirs)
    more = []
    for key, their_value in theirs.statistics.items():
        value = fitted_r2(analysis) if key == "r2" else analysis.model.fit.statistics[key]
        if np.isnan(value):
            continue
        floor = max(1e-3, design.rounding / design.size * 10**DIGITS_TO_AGREE)
        found[STATISTICS[key]] = _agreeing(value, their_value, floor * (1 if key == "r2" else design.size))
        more.append((STATISTICS[key], value, their_value))

    link, predictions = analysis.model.link, theirs.predictions + design.level
    ours = eta = analysis.train.eta[cases]
    if (chances := link.probabilities(eta)) is not None:
        ours = chances[:, 1] if eta.ndim == 1 else chances
    elif link.ratio:
        ours = link.inverse(eta)
    found["predictions"] = digits(
        ours - predictions, design.eta_size * (ours if link.is_log and link.ratio else 1)
    )
    more.append(("first prediction", np.ravel(ours)[0], np.ravel(predictions)[0]))
    extra = pd.DataFrame(more, columns=["term", "estimate", "their_estimate"])
    return pd.concat([table, extra], ignore_index=True), found


def _terms(analysis: Analysis, design: Standardised, theirs: Answer) -> tuple[pd.DataFrame, dict[str, int]]:
    known = analysis.terms["estimate"].notna().to_numpy()
    terms, to_units = analysis.terms[known], _to_reported(analysis.inference.reporting, design, theirs)[known]
    params = np.r_[theirs.params.T.ravel(), theirs.cuts]
    params[0] += design.level
    # A number near zero has no digits to lose, so each is judged against a floor set by the data's scale.
    reach, estimates = np.abs(to_units).sum(axis=1), to_units @ params
    table = terms.filter(["class", "term", "estimate"]).assign(their_estimate=estimates)
    found = {"coefficients": _agreeing(table["estimate"], estimates, reach * design.size * 1e-3)}
    if theirs.covariance is not None:
        errors = np.sqrt(((to_units @ theirs.covariance) * to_units).sum(axis=1))
        table = table.assign(std_error=terms["std_error"], their_std_error=errors)
        # Robust errors are made of single residuals, which a target far from zero rounds.
        rounded = design.rounding * 10**DIGITS_TO_AGREE * (errors_of(analysis.spec) != "classical")
        found["standard errors"] = _agreeing(
            table["std_error"], errors, reach * max(design.size * 1e-3, rounded)
        )
    return table, found


def _to_reported(reporting: Reporting, design: Standardised, theirs: Answer) -> Floats:
    """From their coefficients, score after score and then the cuts, to the rows of the term table."""
    n_etas, size = theirs.params.shape[1], theirs.params.size
    by_score = np.pad(np.kron(np.eye(n_etas), design.to_units), ((0, 0), (0, len(theirs.cuts))))
    later_cuts = np.eye(len(theirs.cuts), by_score.shape[1], size)
    mixed = reporting.mixed(by_score.reshape(n_etas, -1, by_score.shape[1]).swapaxes(0, 1), later_cuts)
    return np.concatenate(mixed.swapaxes(0, 1))


def _agreeing(ours: Floats | float, theirs: Floats | float, floor: Floats | float) -> int:
    return digits(np.asarray(ours) - theirs, np.maximum(np.abs(theirs), floor))
