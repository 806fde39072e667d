"""From a score, the linear part of a model, to a prediction. Every prediction goes through one of these.

Scores are (n,), or (n, K) for three or more classes. A predicted class is its position.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.special import expit, softmax

from ..arrays import Floats


class _Link:
    has_probabilities = False

    def completed(self, scores: Floats) -> Floats:
        """Adds any score that has no coefficients of its own."""
        return scores

    def back(self, values: Floats) -> Floats:
        """Undoes the scale alone, which is right for the ends of an interval."""
        return values

    def predict(self, scores: Floats, threshold: float = 0.5) -> Floats:
        return self.back(scores)

    def probabilities(self, scores: Floats) -> Floats | None:
        return None

    def cut(self, threshold: float) -> float:
        """Of two classes, the score above which a row is positive."""
        return 0.0


@dataclass(frozen=True)
class Identity(_Link):
    name: Literal["identity"] = "identity"

    def left_side(self, target: str, _against: str) -> str:
        return target


@dataclass(frozen=True)
class Log(_Link):
    """`smearing` is the mean of exp(residual), which undoes the downward bias of exp."""

    smearing: float = 1.0
    name: Literal["log"] = "log"

    def back(self, values: Floats) -> Floats:
        return np.exp(np.minimum(values, 300))

    def predict(self, scores: Floats, threshold: float = 0.5) -> Floats:
        return self.back(scores) * self.smearing

    def left_side(self, target: str, _against: str) -> str:
        return f"log({target})"


class _Classes(_Link):
    def predict(self, scores: Floats, threshold: float = 0.5) -> Floats:
        return np.asarray(scores > self.cut(threshold) if scores.ndim == 1 else scores.argmax(axis=1), float)


@dataclass(frozen=True)
class Logit(_Classes):
    """The first class scores 0."""

    name: Literal["logit"] = "logit"
    has_probabilities = True

    def completed(self, scores: Floats) -> Floats:
        return scores if scores.ndim == 1 else np.column_stack([np.zeros(len(scores)), scores])

    def probabilities(self, scores: Floats) -> Floats:
        """A column for each class."""
        two = scores.ndim == 1
        return np.asarray(expit(np.column_stack([-scores, scores])) if two else softmax(scores, axis=1))

    def cut(self, threshold: float) -> float:
        return float(np.log(threshold / (1 - threshold)))

    def left_side(self, target: str, against: str) -> str:
        return f"log(P({target}) / P({against}))"


@dataclass(frozen=True)
class Sign(_Classes):
    tau: float = 0.0
    name: Literal["sign"] = "sign"

    def cut(self, threshold: float) -> float:
        return self.tau

    def left_side(self, target: str, _against: str) -> str:
        return f"score of {target}"


Link = Annotated[Identity | Log | Logit | Sign, Field(discriminator="name")]
