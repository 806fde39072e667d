"""From a score, the linear part of a model, to a prediction. Every prediction goes through one of these.

Scores are (n,), or (n, K) for three or more classes. A predicted class is its position.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.special import expit, log_expit, softmax

from ..arrays import Floats


class _Link:
    has_probabilities = False
    is_log = False

    @property
    def ratio(self) -> str:
        """What exp(weight) is a ratio of, if anything."""
        return ""

    @property
    def cuts(self) -> tuple[float, ...]:
        """Between ordered classes, measured from the first."""
        return ()

    def completed(self, scores: Floats) -> Floats:
        """Adds any score that has no coefficients of its own."""
        return scores

    def back(self, values: Floats) -> Floats:
        """Undoes the scale alone, which is right for the ends of an interval."""
        return np.exp(np.minimum(values, 300)) if self.is_log else values

    def moved(self, actual: Floats, shift: Floats) -> Floats:
        """Where rows would lie if their scores were higher by `shift`, and their misses the same."""
        return actual * self.back(shift) if self.is_log else actual + shift

    def predict(self, scores: Floats, threshold: float = 0.5) -> Floats:
        return self.back(scores)

    def probabilities(self, scores: Floats) -> Floats | None:
        return None

    def expected(self, own: Floats) -> tuple[Floats, Floats]:
        """For scores that are not completed: the prediction or each class's probability, (n, outcomes),
        and its slopes by each score and then each later cut, (n, outcomes, scores + cuts).
        """
        mean = self.predict(own)[:, None]
        return mean, (mean if self.is_log else np.ones_like(mean))[:, :, None]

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
    """For a fit to the target's log. `smearing`, the mean of exp(residual), undoes the bias of exp."""

    smearing: float = 1.0
    name: Literal["log"] = "log"
    is_log = True

    def predict(self, scores: Floats, threshold: float = 0.5) -> Floats:
        return self.back(scores) * self.smearing

    def left_side(self, target: str, _against: str) -> str:
        return f"log({target})"


@dataclass(frozen=True)
class LogOfMean(_Link):
    of: Literal["rate", "mean"] = "rate"
    name: Literal["log of mean"] = "log of mean"
    is_log = True

    @property
    def ratio(self) -> str:
        return self.of

    def left_side(self, target: str, _against: str) -> str:
        return f"log(mean of {target})"


class _Classes(_Link):
    def predict(self, scores: Floats, threshold: float = 0.5) -> Floats:
        return np.asarray(scores > self.cut(threshold) if scores.ndim == 1 else scores.argmax(axis=1), float)


class _Chances(_Classes):
    has_probabilities = True

    @property
    def ratio(self) -> str:
        return "odds"

    def probabilities(self, scores: Floats) -> Floats:
        """A column for each class."""
        two = scores.ndim == 1
        return np.asarray(expit(np.column_stack([-scores, scores])) if two else softmax(scores, axis=1))

    def cut(self, threshold: float) -> float:
        return float(np.log(threshold / (1 - threshold)))


@dataclass(frozen=True)
class Logit(_Chances):
    """The first class scores 0."""

    name: Literal["logit"] = "logit"

    def completed(self, scores: Floats) -> Floats:
        return scores if scores.ndim == 1 else np.column_stack([np.zeros(len(scores)), scores])

    def expected(self, own: Floats) -> tuple[Floats, Floats]:
        chances = self.probabilities(self.completed(own))
        return chances, chances[:, :, None] * (np.eye(chances.shape[1])[:, 1:] - chances[:, None, 1:])

    def left_side(self, target: str, against: str) -> str:
        return f"log(P({target}) / P({against}))"


@dataclass(frozen=True)
class Cumulative(_Chances):
    """P(class ≤ k) = σ(cut k − score). The first cut is 0, since the intercept stands in for it."""

    later_cuts: tuple[float, ...] = ()
    name: Literal["cumulative"] = "cumulative"

    @property
    def cuts(self) -> tuple[float, ...]:
        return (0.0, *self.later_cuts)

    @property
    def edges(self) -> Floats:
        return np.array([-np.inf, *self.cuts, np.inf])

    def completed(self, scores: Floats) -> Floats:
        """Of three or more classes, each one's log probability."""
        if not self.later_cuts:
            return scores
        return log_chance_between(self.edges[:-1] - scores[:, None], self.edges[1:] - scores[:, None])

    def expected(self, own: Floats) -> tuple[Floats, Floats]:
        below, classes = expit(self.edges - own[:, None]), len(self.cuts) + 1
        density = (below * (1 - below))[:, None, 1:-1]
        by_cut = density * (np.eye(classes, classes - 1) - np.eye(classes, classes - 1, -1))
        return np.diff(below), np.concatenate([-by_cut.sum(axis=2, keepdims=True), by_cut[:, :, 1:]], axis=2)

    def left_side(self, _target: str, _against: str) -> str:
        return "score"


def log_chance_between(low: Floats, high: Floats) -> Floats:
    """log(σ(high) − σ(low)), without the subtraction that would lose a far tail."""
    return np.asarray(log_expit(high) + log_expit(-low) + np.log(-np.expm1(low - high)))


@dataclass(frozen=True)
class Sign(_Classes):
    tau: float = 0.0
    name: Literal["sign"] = "sign"

    def cut(self, threshold: float) -> float:
        return self.tau

    def left_side(self, target: str, _against: str) -> str:
        return f"score of {target}"


Link = Annotated[Identity | Log | LogOfMean | Logit | Cumulative | Sign, Field(discriminator="name")]
