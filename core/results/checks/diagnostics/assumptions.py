"""Checks on what only some families assume."""

import numpy as np
from scipy.special import chdtrc

from ....arrays import equal_bins
from ....models.families.errors import errors_of
from ....models.solvers.logistic import logistic
from ....models.solvers.ordinal import ordinal
from ....notes import Fix, use
from ....words import listed, number, percent
from ...analysis import Analysis
from ...inference.counts import NEGATIVE_BINOMIAL, variance_ratio
from .check import FEWEST_ROWS, Check, unknown
from .residuals import robust_fix

EXCESS_ZEROS = 0.05
OFF_THE_QUANTILE = 0.05
NOT_PARALLEL = 0.01  # of the deviance
FEW_GROUPS = 5
MOST_ROWS, MOST_WEIGHTS = 10_000, 300


def overdispersion(analysis: Analysis) -> Check:
    fit, spec = analysis.model.fit, analysis.spec
    ratio, too_large = variance_ratio(
        fit, analysis.train.truth, analysis.train.predicted, analysis.share_at_hand
    )
    if np.isnan(ratio):
        return unknown("Overdispersion")
    said = f"The counts vary {number(ratio, 2)} times as much as the model assumes."
    if not too_large:
        return Check(
            "Overdispersion", f"{number(ratio, 2)}×", f"{said} That is small, or within chance.", False
        )
    robust = robust_fix(analysis) if errors_of(spec) == "classical" else None
    fix = None if "dispersion" in fit.statistics else NEGATIVE_BINOMIAL
    return Check(
        "Overdispersion",
        f"{number(ratio, 2)}×",
        said
        + (" Classical standard errors are too small." if robust else " The standard errors allow for that."),
        True,
        fix,
        robust,
    )


def excess_zeros(analysis: Analysis) -> Check:
    truth, means = analysis.train.truth, analysis.train.predicted
    dispersion = analysis.model.fit.statistics.get("dispersion")
    chances = np.exp(-np.log1p(dispersion * means) / dispersion if dispersion else -means)
    seen, expected = truth.mean(truth.actual == 0), truth.mean(chances)
    said = f"{percent(seen, 1)} of the counts are 0, and the model expects {percent(expected, 1)}."
    fault = seen - expected > max(EXCESS_ZEROS, 3 * np.sqrt(truth.mean(chances * (1 - chances)) / len(means)))
    fix = NEGATIVE_BINOMIAL if fault and dispersion is None else None
    return Check(
        "Excess zeros",
        percent(seen, 1),
        said + " Some rows may never have an event." * bool(fault),
        bool(fault),
        fix,
    )


def share_below(analysis: Analysis) -> Check:
    """With ties, any share from those below the line to those on it is right."""
    part, wanted = analysis.judged_on, analysis.spec.quantile
    residuals = analysis.part(part).actual - analysis.part(part).predicted
    if len(residuals) < FEWEST_ROWS:
        return unknown("Share below")
    thirds, tie = equal_bins(analysis.part(part).eta, 3), 1e-9 * np.abs(analysis.part(part).actual).mean()
    shares = [
        np.clip(wanted, (residuals[rows] < -tie).mean(), (residuals[rows] <= tie).mean()) for rows in thirds
    ]
    worst = float(max(shares, key=lambda share: abs(share - wanted)))
    fault = abs(worst - wanted) > max(OFF_THE_QUANTILE, 3 * np.sqrt(wanted * (1 - wanted) / len(thirds[0])))
    said = (
        f"For low, middle and high predictions, {listed(map(percent, shares))} of the {part} rows lie below "
        f"the line. Each should be near {percent(wanted)}."
    )
    return Check("Share below", percent(worst), said + " A curve may be missing." * bool(fault), bool(fault))


def parallel_lines(analysis: Analysis) -> Check:
    """Holds the fit against one in which each class has its own weights."""
    rows, classes = analysis.task().rows.sample(MOST_ROWS), len(analysis.classes)
    if (
        classes < 3
        or rows.count < FEWEST_ROWS
        or rows.width * classes > MOST_WEIGHTS
        or len(np.unique(rows.y)) < classes
    ):
        return unknown("Parallel lines", "There are too few rows or classes, or too many terms, to tell.")
    shared, separate = (
        fit.statistics["deviance"] for fit in (ordinal(rows, classes), logistic(rows, classes, True))
    )
    gain, figure = shared - separate, percent(max(1 - separate / shared, 0) if shared > 1e-6 else 0, 1)
    if gain < NOT_PARALLEL * shared or not chdtrc(rows.width * (classes - 2), gain) < 0.01:
        return Check(
            "Parallel lines", figure, "Weights of its own for each class would fit little better.", False
        )
    said = f"Weights of its own for each class would cut the deviance by {figure}."
    return Check("Parallel lines", figure, said, True, use("logistic"))


def many_groups(analysis: Analysis) -> Check:
    groups, name = len(np.unique(np.asarray(analysis.task().rows.groups))), str(analysis.spec.group)
    as_feature = Fix("group as feature", (name,))
    if groups < FEW_GROUPS:
        return Check(
            "Groups", f"{groups:,}", "So few groups say little about how groups vary.", True, as_feature
        )
    share = analysis.model.fit.statistics["intraclass"]
    if share < 1e-6:
        said = "The groups differ no more than chance would make them, so this is least squares."
        return Check("Groups", f"{groups:,}", said, True, use("least-squares"))
    return Check(
        "Groups", f"{groups:,}", f"{percent(share)} of the unexplained variance lies between groups.", False
    )
