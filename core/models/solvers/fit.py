"""What every solver returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from scipy import sparse

from ...arrays import Bools, Floats, Ints, StoredFloats, as_matrix
from ...notes import InputError
from ..links import StoredLink
from ..rows import Block, Rows
from ..rows.coded import Coded, Matrix
from .covariance import Covariance
from .losses import Loss, Slopes

NOT_FINITE = "X and y must hold finite numbers: fill or drop the missing values first."


@dataclass(frozen=True, eq=False)
class Linear:
    """All that predicting needs. `coefficients` is (p,) or (p, m), and NaN where not estimable."""

    coefficients: Annotated[StoredFloats, Field(alias="weights")]
    intercept: StoredFloats
    link: StoredLink

    def linear_predictor(self, X: ArrayLike | Coded, offset: Floats | None = None) -> Floats:
        eta = (X if isinstance(X, Coded) else as_matrix(X)) @ np.nan_to_num(
            self.coefficients
        ) + self.intercept
        return eta if offset is None else (eta.T + offset).T

    def decision_function(self, X: ArrayLike) -> Floats:
        return self.link.completed(self.linear_predictor(X))

    @property
    def params(self) -> Floats:
        """(1 + p, m), with the intercept first."""
        return np.vstack(
            [np.atleast_1d(self.intercept), self.coefficients.reshape(len(self.coefficients), -1)]
        )


@dataclass(frozen=True)
class Penalty:
    """α (ρ ‖w‖₁ + (1 − ρ) ‖w‖² / 2), where ρ is `l1_ratio`."""

    alpha: float
    l1_ratio: float = 0.0


@dataclass(frozen=True, eq=False)
class PenaltyPath:
    """The scaled coefficients and each fold's held-out MSE, from the strongest penalty down."""

    alphas: Floats
    coefficients: Floats
    errors: Floats

    @property
    def best(self) -> float:
        return float(self.alphas[self.errors.mean(axis=0).argmin()])


@dataclass(frozen=True, eq=False)
class Separation:
    complete: bool
    columns: tuple[int, ...]  # the columns of X that do the separating
    unbounded: Bools  # a row per coefficient of the basis, a column per class after the first


@dataclass(frozen=True, eq=False)
class Run:
    """One perceptron's history: the first updates, each a row and the weights after it (bias last)."""

    mistakes: tuple[int, ...]
    rows: Ints
    coefficients: Floats

    @property
    def converged(self) -> bool:
        return self.mistakes[-1] == 0


@dataclass(frozen=True, eq=False)
class Smoothed:
    """What a fit with a penalty for each group of terms has learnt.

    The first two are by the groups' labels.
    """

    strengths: Mapping[str, float]
    decided: Mapping[str, float]  # how many of its weights the data decide
    penalty: sparse.csr_array  # its Hessian
    held: Floats  # the gradient with which forced directions hold the weights
    bend: float  # Huber's, in the units of y
    covariances: Floats  # of the coefficients: one matrix, or one for each of three or more classes


@dataclass(frozen=True, eq=False)
class Baseline:
    """The cumulative `hazard` after each of the `times`.

    In a fit, it is a multiple of that at the horizon.
    """

    times: Floats
    hazard: Floats
    knots: Floats  # from 0 to the longest time
    rates: Floats  # a steadier hazard, which is constant between the knots

    def steadily_at(self, times: Floats) -> Floats:
        """Past the longest time, the last rate goes on."""
        reached = np.append(0, np.cumsum(self.rates * np.diff(self.knots)))
        return np.asarray(
            np.interp(times, self.knots, reached) + self.rates[-1] * np.maximum(times - self.knots[-1], 0)
        )

    def at(self, times: Floats) -> Floats:
        return np.asarray(np.append(0, self.hazard)[np.searchsorted(self.times, times, side="right")])


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(Linear):
    """What a method lacks is None or empty, so callers ask what a fit has and never what made it."""

    has_intercept: bool
    loss: Loss | None
    covariance: Covariance | None = field(repr=False)
    residual_df: float = np.inf  # tests are t tests where it is finite
    statistics: Mapping[str, float] = field(default_factory=dict)
    redundant: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # each with what it is made of
    converged: bool = True
    penalty: Penalty | None = None
    path: PenaltyPath | None = field(default=None, repr=False)  # if cross-validation chose the penalty
    separation: Separation | None = None
    log_likelihoods: tuple[float, ...] = field(default=(), repr=False)  # by iteration
    runs: tuple[Run, ...] = field(default=(), repr=False)
    group_effects: Floats | None = field(default=None, repr=False)  # by the groups' codes
    smoothed: Smoothed | None = field(default=None, repr=False)
    level_effects: tuple[Floats, ...] = field(default=(), repr=False)  # of each absorbed category, by code
    first_stages: tuple["Fit", ...] = field(default=(), repr=False)
    first_stage_rows: Rows | None = field(default=None, repr=False)  # with a column of y for each
    baselines: Mapping[int, Baseline] = field(default_factory=dict, repr=False)  # by the code of the stratum
    gradients: Rows | None = field(default=None, repr=False)  # as X, where a row's depends on other rows
    imputed: tuple["Fit", ...] = field(default=(), repr=False)  # the fits that this one pools
    partialled: Rows | None = field(
        default=None, repr=False
    )  # the rows that the covariance is of, if not X's

    @property
    def is_direct(self) -> bool:
        """Tell whether it maximises a likelihood of the rows as they are, which gives each a leverage."""
        return self.loss is not None and self.partialled is None and not self.imputed

    @property
    def errors(self) -> Floats:
        """Return the standard errors, shaped like `params`."""
        return self.covariance.errors() if self.covariance else np.full(self.params.shape, np.nan)

    @property
    def std_errors(self) -> Floats:
        return self.errors[1:].reshape(self.coefficients.shape)

    @property
    def intercept_std_error(self) -> Floats:
        errors: Floats = self.errors[0].reshape(np.shape(self.intercept))[()]
        return errors

    def without_errors(self) -> "Fit":
        """Return the same fit with no standard errors or tests."""
        statistics = {key: value for key, value in self.statistics.items() if key not in ("f", "f_p_value")}
        return replace(self, covariance=None, statistics=statistics)

    def linear_predictor_in(self, block: Block) -> Floats:
        """Its own scores for training rows, with their offsets and their groups' effects."""
        eta = self.linear_predictor(block.design, block.offset)
        for at, effects in enumerate(self.level_effects):  # a level that it never saw adds nothing
            eta = eta + np.append(effects, 0).take(np.asarray(block.absorbed)[:, at], mode="clip")
        return eta if self.group_effects is None else eta + self.group_effects[block.groups]

    def slopes(self, block: Block) -> Slopes:
        if self.loss is None:
            raise InputError("This model has no likelihood.")
        return self.loss(np.atleast_2d(self.linear_predictor(block.design, block.offset).T), block.y)

    def row_gradients(self, block: Block, A: Matrix) -> Any:
        """Each row's gradient: by the coefficients of the columns A, score after score, then by any cuts.

        For coded columns it is a sparse matrix.
        """
        slopes, precision = self.slopes(block), 1.0 if block.precision is None else block.precision
        residuals = slopes.residuals * precision
        if isinstance(A, Coded):
            return sparse.hstack([sparse.diags_array(row) @ A.sparse() for row in residuals], format="csr")
        found = (residuals.T[:, :, None] * A[:, None, :]).reshape(len(A), -1)
        return found if slopes.by_cuts is None else np.hstack([found, (slopes.by_cuts * precision).T])
