"""How a family is checked by statsmodels.

statsmodels gets standardised, estimable columns, our own column of ones and a centred target. Given raw
columns it is wrong on timestamps, and given redundant ones it picks another of the equally good solutions.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ...arrays import Floats, Ints
from ...notes import InputError
from ...spec import Errors, Spec
from ..solvers.fit import Fit

DIGITS_TO_AGREE = 6


@dataclass(frozen=True, eq=False)
class Inputs:
    """`ours` is (terms, scores), and `alphas` has each term's penalty: a scalar hits the intercept.

    For a fit, a row with a frequency comes that many times. For a gradient, it comes once with `frequency`.
    """

    Z: Floats
    y: Floats
    precision: Floats | None
    frequency: Floats | None
    offset: Floats | None
    groups: Ints | None
    ours: Floats
    alphas: Floats
    l1_ratio: float
    fit: Fit
    spec: Spec
    errors: Errors | Literal["clustered"]
    clusterings: list[tuple[int, Ints]]

    @property
    def weights(self) -> Floats:
        ones = np.ones(len(self.y))
        return (ones if self.precision is None else self.precision) * (
            ones if self.frequency is None else self.frequency
        )

    @property
    def sharpness(self) -> Floats:
        """Rows times this have equal precision."""
        return np.ones(len(self.y)) if self.precision is None else np.sqrt(self.precision)

    def require_no_precisions(self, model: str) -> None:
        if self.precision is not None:
            raise InputError(f"statsmodels' {model} takes no weights.")


@dataclass(frozen=True, eq=False)
class Answer:
    """`params` is (terms, scores).

    `covariance` is that of its columns laid end to end, and then any `cuts`.
    """

    method: str
    params: Floats
    predictions: Floats
    covariance: Floats | None = None
    statistics: Mapping[str, float] = field(default_factory=dict)  # under our keys
    result: Any = None
    settled: bool = True
    cuts: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Reference:
    fit: Callable[[Inputs], Answer] | None  # None if statsmodels has the loss, but not the penalty
    gradient: Callable[[Inputs], Floats]  # statsmodels' own score function at our answer, shaped like it
    centres_target: bool  # if the intercept takes up any shift of the target
    call: Callable[[Fit, Spec], str] | None  # the model in a script that has sm, X, y and w
    options: str = ""  # for its `fit` in that script
    by_blocks: bool = True  # if the gradient is a sum over rows
    digits: int = DIGITS_TO_AGREE
    has_robust_errors: bool = False  # else statsmodels takes HC1 and HC3 to mean HC0
    slowness: int = 1  # how many times as long its fit takes as a plain likelihood's
    flat: bool = False  # if several fits can be equally good


def chosen_covariance(
    given: Inputs, classical: Floats, gradients: Callable[[], Floats], hat: Callable[[], Floats] | None = None
) -> Floats:
    """statsmodels' sandwich, from a model's own row `scores`.

    Its `cov_type` would make HC0 of HC1 and HC3.
    """
    from statsmodels.stats.sandwich_covariance import cov_white_simple

    if (errors := given.errors) == "classical":
        return classical
    adjusted = gradients() / (1 - hat()[:, None] if errors == "HC3" and hat else 1)
    if errors == "clustered":
        return clustered_covariance(adjusted, classical, given.clusterings, len(classical))
    return np.asarray(cov_white_simple((adjusted, classical), use_correction=errors == "HC1"))


def clustered_covariance(
    gradients: Floats, bread: Floats, clusterings: list[tuple[int, Ints]], k: int
) -> Floats:
    """Add up statsmodels' sandwich for each clustering, with the factor of the one that has fewest."""
    from statsmodels.stats.sandwich_covariance import cov_cluster

    numbered = [(sign, np.unique(codes, return_inverse=True)[1]) for sign, codes in clusterings]
    total = sum(
        sign * cov_cluster((gradients, bread), codes, use_correction=False) for sign, codes in numbered
    )
    if numbered[1:] and np.linalg.eigvalsh(total)[0] < -1e-12 * np.trace(total):
        raise InputError(
            "the two-way covariance had negative variances, which Fitboard sets to 0 and it does not."
        )
    n, clusters = len(gradients), min(codes.max() + 1 for _, codes in numbered)
    return np.asarray(total * clusters / (clusters - 1) * (n - 1) / (n - k))


def glm(given: Inputs, family: Any) -> Any:
    from statsmodels.genmod.generalized_linear_model import GLM

    return GLM(given.y, given.Z, family, offset=given.offset, var_weights=given.weights, hasconst=False)


def glm_gradient(given: Inputs, family: Any) -> Floats:
    """Its model gets the scores as its one column, and gives each row's slope by its score."""
    slopes = glm(replace(given, Z=given.Z @ given.ours), family).score_factor(np.ones(1), scale=1.0)
    return np.asarray(slopes @ given.Z)[:, None]


def glm_fit(model: Any, start: Floats | None = None) -> Any:
    return model.fit(start, maxiter=300, tol=1e-11, rtol=1e-11, tol_criterion="params", wls_method="qr")


def glm_answer(given: Inputs, family: Any, method: str, observed: bool = False) -> Answer:
    """`observed` takes the covariance from the observed information, and not the expected."""
    model = glm(given, family)
    result = glm_fit(model)
    params, scale = result.params, result.scale
    covariance = chosen_covariance(
        given,
        np.linalg.inv(-model.hessian(params, scale)) if observed else result.cov_params(),
        lambda: model.score_obs(params, scale),
        lambda: result.get_hat_matrix_diag(observed=observed),
    )
    found = {"deviance": result.deviance}
    return Answer(method, params[:, None], result.mu, covariance, found, result, result.converged)


def glm_call(family: str, spec: Spec) -> str:
    more = ", offset=offset" * bool(spec.exposure) + ", var_weights=w" * bool(spec.weights)
    return f"sm.GLM(y, X, sm.families.{family}{more})"
