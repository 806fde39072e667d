"""From the linear predictor η to a prediction. A subclass of `Link` with a `name` can be stored and exported.

Arrays of η are (n,), or (n, K) for three or more classes. The methods that take a `Value`, or a list with
one for each class, also work on expression trees. A predicted class is its position.
"""

import math
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from ..arrays import Floats
from ..expressions.tree import Value, call, exp, total

LARGEST_LOG = 300.0  # so that a prediction can still be squared
LINKS: dict[str, type["Link"]] = {}


@dataclass(frozen=True)
class Link:
    """The identity, from which the others depart."""

    name: ClassVar[str]
    scale: ClassVar[str] = ""  # what η is in, if not the target's own units
    has_probabilities: ClassVar[bool] = False
    is_log: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            LINKS[cls.name] = cls

    def link(self, mean: Value) -> Value:
        return mean

    def inverse(self, eta: Value) -> Value:
        return eta

    def slope(self, eta: Floats) -> Floats:
        """Return the derivative of `inverse`."""
        return np.ones_like(eta)

    @property
    def ratio(self) -> str:
        """Say what exp(coefficient) is a ratio of, if anything."""
        return ""

    @property
    def cuts(self) -> tuple[float, ...]:
        """Return the cuts between ordered classes, measured from the first."""
        return ()

    def cut(self, threshold: float) -> float:
        """Return the η above which a row is in the second of two classes."""
        return float(self.link(threshold))

    def left_side(self, target: str, _against: str) -> str:
        return target

    def for_each_class(self, etas: list[Value]) -> list[Value]:
        """Add the η of any class that has no coefficients of its own."""
        return etas

    def prediction(self, etas: list[Value], threshold: float) -> Value:
        return self.inverse(etas[0])

    def chances(self, etas: list[Value]) -> list[Value]:
        return []

    def moved(self, actual: Value, shift: Value) -> Value:
        """Return where rows would lie if their η were higher by `shift`, and their residuals the same."""
        return actual * self.inverse(shift) if self.is_log else actual + shift

    def completed(self, eta: Floats) -> Floats:
        every = self.for_each_class(given := by_class(eta))
        return eta if every is given else np.column_stack(np.broadcast_arrays(*every))

    def predict(self, eta: Floats, threshold: float = 0.5) -> Floats:
        return np.asarray(self.prediction(by_class(eta), threshold))

    def probabilities(self, eta: Floats) -> Floats | None:
        return np.column_stack(self.chances(by_class(eta))) if self.has_probabilities else None

    def expected(self, eta: Floats) -> tuple[Floats, Floats]:
        """Return the prediction or each class's probability, (n, outcomes), for an η that is not completed.

        With it come its derivatives by each η and then each later cut, (n, outcomes, η + cuts).
        """
        mean = self.predict(eta)[:, None]
        return mean, (mean if self.is_log else self.slope(eta)[:, None])[:, :, None]


def by_class(eta: Floats) -> list[Value]:
    return list(eta.T) if eta.ndim == 2 else [eta]


class Identity(Link):
    name = "identity"


class _Logarithm(Link):
    scale, is_log = "log scale", True

    def link(self, mean: Value) -> Value:
        return call("log", mean)

    def inverse(self, eta: Value) -> Value:
        return exp(eta, LARGEST_LOG)

    def slope(self, eta: Floats) -> Floats:
        return np.asarray(self.inverse(eta))


@dataclass(frozen=True)
class Log(_Logarithm):
    """The link of a fit to the target's log. `smearing`, the mean of exp(residual), undoes exp's bias."""

    name = "log"
    smearing: float = 1.0

    def prediction(self, etas: list[Value], threshold: float) -> Value:
        return self.inverse(etas[0]) * self.smearing

    def left_side(self, target: str, _against: str) -> str:
        return f"log({target})"


@dataclass(frozen=True)
class LogOfMean(_Logarithm):
    name = "log of mean"
    of: Literal["rate", "mean"] = "rate"

    @property
    def ratio(self) -> str:
        return self.of

    def left_side(self, target: str, _against: str) -> str:
        return f"log(mean of {target})"


class _ToClasses(Link):
    def prediction(self, etas: list[Value], threshold: float) -> Value:
        return call("largest", *[self.cut(threshold)] * (len(etas) == 1), *etas)


@dataclass(frozen=True)
class Sign(_ToClasses):
    name, scale = "sign", "score"
    tau: float = 0.0

    def cut(self, threshold: float) -> float:
        return self.tau

    def expected(self, eta: Floats) -> tuple[Floats, Floats]:
        """With no probabilities, the class that is called gets 1."""
        n_etas = len(by_class(eta))
        called = np.eye(max(n_etas, 2))[self.predict(eta).astype(int)]
        return called, np.zeros((*called.shape, n_etas))

    def left_side(self, target: str, _against: str) -> str:
        return f"score of {target}"


class BinaryLink(_ToClasses):
    """`inverse` is the probability of the second of two classes."""

    has_probabilities = True

    def complement(self, eta: Value) -> Value:
        """Return 1 − `inverse`, without losing a far tail. This form holds for a symmetric link."""
        return self.inverse(-eta)

    def chances(self, etas: list[Value]) -> list[Value]:
        return [self.complement(etas[0]), self.inverse(etas[0])]

    def expected(self, eta: Floats) -> tuple[Floats, Floats]:
        return np.column_stack(self.chances([eta])), np.multiply.outer(self.slope(eta), [[-1.0], [1.0]])

    def left_side(self, target: str, _against: str) -> str:
        return f"{self.name}(P({target}))"


class Hazard(BinaryLink):
    """η is the log of the cumulative hazard at a horizon, and its inverse the risk by then."""

    name, scale = "hazard", "log hazard"

    @property
    def ratio(self) -> str:
        return "hazard"

    def link(self, mean: Value) -> Value:
        return call("log", -call("log", 1 - mean))

    def complement(self, eta: Value) -> Value:
        return exp(-exp(eta, 6.0))

    def inverse(self, eta: Value) -> Value:
        return 1.0 - self.complement(eta)

    def slope(self, eta: Floats) -> Floats:
        return np.asarray(exp(eta, 6.0) * self.complement(eta))

    def left_side(self, _target: str, _against: str) -> str:
        return "log(hazard / baseline hazard)"


class Logit(BinaryLink):
    """With three or more classes it is the softmax, and the first class has an η of 0."""

    name, scale = "logit", "log odds"

    @property
    def ratio(self) -> str:
        return "odds"

    def link(self, mean: Value) -> Value:
        return call("log", call("/", mean, 1 - mean))

    def inverse(self, eta: Value) -> Value:
        return 1.0 / (exp(-eta) + 1.0)

    def slope(self, eta: Floats) -> Floats:
        return np.asarray(self.inverse(eta) * self.complement(eta))

    def for_each_class(self, etas: list[Value]) -> list[Value]:
        return etas if len(etas) == 1 else [0.0, *etas]

    def chances(self, etas: list[Value]) -> list[Value]:
        if len(etas) == 1:
            return super().chances(etas)
        best = call("max", *etas)
        whole = total(odds := [exp(eta - best) for eta in etas])
        return [share / whole for share in odds]

    def expected(self, eta: Floats) -> tuple[Floats, Floats]:
        chances = np.asarray(self.probabilities(self.completed(eta)))
        return chances, chances[:, :, None] * (np.eye(chances.shape[1])[:, 1:] - chances[:, None, 1:])

    def left_side(self, target: str, against: str) -> str:
        return f"log(P({target}) / P({against}))"


@dataclass(frozen=True)
class Cumulative(Logit):
    """P(class ≤ k) = σ(cut k − η). The first cut is 0, since the intercept stands in for it."""

    name = "cumulative"
    later_cuts: tuple[float, ...] = ()

    @property
    def cuts(self) -> tuple[float, ...]:
        return (0.0, *self.later_cuts)

    @property
    def edges(self) -> Floats:
        return np.array([-np.inf, *self.cuts, np.inf])

    def for_each_class(self, etas: list[Value]) -> list[Value]:
        """Return each class's log probability, if there are three or more."""
        if not self.later_cuts:
            return etas
        (eta,) = etas
        middle = (
            log_sigmoid(high - eta) + log_sigmoid(eta - low) + math.log(-math.expm1(low - high))
            for low, high in pairwise(self.cuts)
        )
        return [log_sigmoid(-eta), *middle, log_sigmoid(eta - self.cuts[-1])]

    def expected(self, eta: Floats) -> tuple[Floats, Floats]:
        classes, gaps = len(self.cuts) + 1, self.edges - eta[:, None]
        by_cut = self.slope(gaps)[:, None, 1:-1] * (
            np.eye(classes, classes - 1) - np.eye(classes, classes - 1, -1)
        )
        slopes = np.concatenate([-by_cut.sum(axis=2, keepdims=True), by_cut[:, :, 1:]], axis=2)
        return np.diff(self.inverse(gaps)), slopes

    def left_side(self, _target: str, _against: str) -> str:
        return "score"


def log_sigmoid(x: Value) -> Value:
    return call("min", x, 0.0) - call("log", exp(-call("abs", x)) + 1.0)


def _from_plain_data(fields: Any) -> Link:
    return TypeAdapter(LINKS[fields["name"]]).validate_python(fields)


StoredLink = Annotated[
    Link, PlainValidator(_from_plain_data), PlainSerializer(lambda link: {**asdict(link), "name": link.name})
]
