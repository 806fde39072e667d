"""What makes a kind of model. The rest of Fitboard asks a family what it can do, and never which it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ...arrays import Bools, Floats
from ...lazy import lazy
from ...notes import Fix, InputError
from ...spec import Spec
from ..outcomes.outcome import Outcome
from ..rows import Folds, Rows
from ..solvers.fit import Fit
from ..solvers.log_linear import rough_log
from ..solvers.moments import Spread, spread_of
from ..solvers.newton import maximise
from ..solvers.prior import Prior
from .reference import Reference

# The choices that only some families take.
Option = Literal[
    "intercept", "log_target", "alpha", "l1_ratio", "positive", "cuts", "perceptron",
    "weights", "frequency", "exposure", "group", "cluster", "quantile",
    "second_cluster", "absorb", "endogenous", "instruments", "impute", "survival",
    "surfaces", "directions", "knots", "strengths",
    "threshold", "errors", "joint", "interval", "level", "mean_interval",
]  # fmt: skip
WEIGHTED: frozenset[Option] = frozenset({"weights", "frequency"})
SANDWICH: frozenset[Option] = frozenset({"errors", "cluster", "second_cluster"})
SMOOTHING: frozenset[Option] = frozenset({"surfaces", "directions", "knots", "strengths"})
FOR_QUANTITIES: frozenset[Option] = WEIGHTED | {"intercept", "log_target", "level"}
FOR_CLASSES: frozenset[Option] = frozenset({"positive", "cuts", "frequency"})
TESTED_QUANTITY: frozenset[Option] = FOR_QUANTITIES | {"joint", "mean_interval"}
# What Diagnose holds a model to, besides the checks that all models get.
Assumption = Literal[
    "any value", "equal variance", "normal errors", "count variance", "zeros", "share below",
    "parallel lines", "many groups",
]  # fmt: skip
PLAIN_ERRORS: frozenset[Assumption] = frozenset({"any value", "equal variance", "normal errors"})
AS_RIDGE = {"model": "ridge"}
AS_PENALISED_LOGISTIC = {"model": "logistic", "alpha": 0.001}
Suit = Literal["usual", "possible", "no"]


@dataclass(frozen=True)
class TargetSummary:
    """What is known of a target before a model is chosen. `lowest` and `whole` are about numbers."""

    name: str
    is_number: bool
    is_ordered: bool
    distinct: int
    lowest: float
    median: float
    whole: bool

    @property
    def is_count(self) -> bool:
        """A price is whole too, but it is never near zero."""
        return (
            self.is_number
            and self.whole
            and 0 <= self.lowest <= 1
            and self.distinct > 2
            and self.median < 1000
        )

    @property
    def is_quantity(self) -> bool:
        return self.is_number or self.is_ordered


def usual_if(usual: bool, possible: bool = True) -> Suit:
    return "no" if not possible else "usual" if usual else "possible"


def for_any_quantity(summary: TargetSummary) -> Suit:
    return usual_if(False, summary.is_quantity)


@dataclass(frozen=True, eq=False)
class Task:
    """What a family is asked to fit. `classes` is 0 for a quantity."""

    rows: Rows
    spec: Spec
    classes: int
    unit_scale: Bools  # the terms that run from 0 to 1
    folds: Callable[[], Folds]
    prior: Callable[[], Prior]
    endogenous: Bools  # the terms that the rows' instruments stand in for

    @lazy
    def scales(self) -> Floats:
        return penalty_scales(spread_of(self.rows), self.unit_scale)

    def require_more_rows_than_terms(
        self,
    ) -> None:
        terms = self.rows.width + self.spec.intercept
        if terms > len(self.rows):
            raise InputError(
                f"There are more terms ({terms:,}) than training rows ({len(self.rows):,}), so no one fit is "
                f"best. Use fewer features, or a penalty, as in ridge regression, which copes with that.",
                Fix("penalise"),
            )


@dataclass(frozen=True)
class InR:
    """`call` has {} for the formula and the data. `covariance` is given where R's own is another."""

    call: str
    covariance: str = ""


def r_glm(family: str) -> str:
    return f"glm({{}}, family = {family}, control = glm.control(1e-13, 200))"


@dataclass(frozen=True, kw_only=True)
class Family:
    """The defaults are those of an unpenalised model with classical standard errors, and no more."""

    name: str
    title: str
    use_when: str  # one line, for the picker
    suits: Callable[[TargetSummary], Suit]
    outcome: Outcome
    options: Callable[[Spec], frozenset[Option]]
    fit: Callable[[Task], Fit]
    reference: Reference | None  # None if statsmodels has no such model
    penalised_form: Mapping[str, Any]  # the choices that give the nearest model with a penalty
    in_r: InR | None = None
    robust_form: str = ""  # the model to offer for outliers
    require: Callable[[TargetSummary, Spec, int], None] | None = None  # raises if so many classes will not do
    assumes: frozenset[Assumption] = frozenset()
    # It gives None if the model reports no errors.
    default_errors: Callable[[Spec], Literal["classical", "HC1"] | None] = lambda _spec: "classical"
    has_intercept: Callable[[Spec], bool] = lambda spec: spec.intercept
    penalised: Callable[[Spec], bool] = lambda _spec: False
    learns_curves: bool = False  # for every feature, unasked
    fits_shares: bool = False  # with their trials, as a binomial
    by_sums: bool = False  # if it only sums over blocks: then dummies can stay coded, and rows on Dask
    fit_together: Callable[[Task], list[Fit]] | None = None  # for a y of several columns
    tune: Callable[[Task], Fit] | None = None  # with the penalty that cross-validation chooses
    # The greatest log-likelihood of some rows, at the fit's dispersion. Without it, tests are F or Wald.
    likelihood: Callable[[Fit, Rows], float] | None = None


def robust_if_weighted(spec: Spec) -> Literal["classical", "HC1"]:
    """A likelihood takes a weight of 1,000 for that many cases. A sandwich does not depend on its scale."""
    return "HC1" if spec.weights else "classical"


def penalty_scales(spread: Spread, unit_scale: Bools) -> Floats:
    """What a penalty divides each column by: its population SD, or 1 for a dummy or a constant."""
    return np.where(unit_scale, 1.0, spread.scale)


def refitted_likelihood(fit: Fit, rows: Rows) -> float:
    """Return the greatest log-likelihood of these rows under the fit's own loss."""
    assert fit.loss is not None and fit.covariance is not None
    loss, n_etas = fit.loss, fit.params.shape[1]
    if not rows.width + fit.has_intercept:
        zero = np.zeros((n_etas, 1))
        found = rows.total(
            lambda b: loss(zero + (0 * b.y if b.offset is None else b.offset), b.y).log_likelihood
        )
    else:
        found = maximise(
            rows, loss, fit.has_intercept, n_etas, guess=rough_log if fit.link.is_log else None
        ).point.log_likelihood
    return found / float(fit.covariance.scale) ** 2
