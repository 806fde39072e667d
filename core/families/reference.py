"""How a family is checked by statsmodels.

statsmodels gets standardised, estimable columns, our own column of ones and a centred target. Given raw
columns it is wrong on timestamps, and given redundant ones it picks another of the equally good solutions.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..arrays import Floats


@dataclass(frozen=True, eq=False)
class Inputs:
    """`ours` is (terms, scores), and `alphas` has each term's penalty: a scalar hits the intercept."""

    Z: Floats
    y: Floats
    ours: Floats
    alphas: Floats
    l1_ratio: float
    robust: bool


@dataclass(frozen=True, eq=False)
class Answer:
    """`params` is (terms, scores); `covariance` is that of its columns laid end to end."""

    method: str
    params: Floats
    predictions: Floats
    covariance: Floats | None = None
    score: float | None = None  # R², or the log-likelihood
    result: Any = None
    settled: bool = True


@dataclass(frozen=True)
class Reference:
    fit: Callable[[Inputs], Answer]
    # statsmodels' own score function: the log-likelihood's gradient at (Z, y, params), shaped like params.
    gradient: Callable[[Floats, Floats, Floats], Floats]
    centres_target: bool  # if the intercept takes up any shift of the target
    class_name: Callable[[int], str]  # in statsmodels.api, for a fit with this many scores
