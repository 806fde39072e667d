"""Signs that a count needs another model."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Floats
from ...models.families.errors import errors_of
from ...models.families.family import TargetSummary
from ...models.families.registry import family_of
from ...models.outcomes.outcome import Truth
from ...models.solvers.fit import Fit
from ...notes import Note, use
from ...spec import Spec
from ...words import count, number, quoted

OVERDISPERSED = 1.5
NEGATIVE_BINOMIAL = use("negative-binomial")


def variance_ratio(fit: Fit, truth: Truth, means: Floats, share: float) -> tuple[float, bool]:
    """Pearson's χ² over its degrees of freedom, and whether that is too large to be chance or to ignore.

    These rows are this `share` of the training rows.
    """
    squares = (truth.actual - means) ** 2 / np.maximum(
        means + fit.statistics.get("dispersion", 0) * means**2, 1e-300
    )
    df = fit.statistics["residual_df"] * share
    if df <= 0:
        return np.nan, False
    ratio = float(squares.sum() if truth.weights is None else squares @ truth.weights) / df
    return ratio, ratio > max(OVERDISPERSED, 1 + 3 * np.sqrt(2 / df))


def count_notes(
    fit: Fit, spec: Spec, summary: TargetSummary, truth: Truth, predicted: Floats, share: float
) -> Iterator[Note]:
    """`truth` and `predicted` are those of this `share` of the training rows."""
    target = quoted(spec.target)
    if (
        "any value" in family_of(spec).assumes
        and summary.is_count
        and (below := int((predicted < -1e-6).sum()))
    ):
        rows = count(below, "training row") + " of the sample" * (share < 1)
        said = f"{target} is a count, but the model predicts less than zero for {rows}."
        yield Note(
            "negative counts", f"{said} Poisson regression never does.", spec.target, True, use("poisson")
        )
    if "count variance" not in family_of(spec).assumes:
        return
    if not summary.whole:
        said = f"{target} has fractions, so it is no count. The estimates still describe its mean"
        yield Note(
            "overdispersion",
            f"{said}, but only robust standard errors hold.",
            spec.target,
            errors_of(spec) == "classical",
        )
    ratio, too_large = variance_ratio(fit, truth, predicted, share)
    if too_large and "dispersion" not in fit.statistics and errors_of(spec) == "classical":
        said = f"{target} is overdispersed: it varies {number(ratio, 2)} times as much as Poisson allows"
        yield Note(
            "overdispersion",
            f"{said}, so the standard errors are too small.",
            spec.target,
            True,
            NEGATIVE_BINOMIAL,
        )
