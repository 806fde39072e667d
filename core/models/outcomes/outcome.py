"""What a kind of target must say of itself. A metric that is undefined is NaN, never 0."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from ...arrays import Floats, Ints
from ...spec import Spec
from ..links import Link
from ..rows.coded import sums_over_rows

Metrics = dict[str, float]
_LOSSES = ("rmse", "mae", "mse", "deviance", "pinball", "zero_one_loss", "log_loss", "brier")
# Not recall: always saying the positive class finds every one of its rows, which no good model does.
_GAINS = ("r2", "d2", "accuracy", "auc", "precision", "f1", "concordance")
LOSS_NAMES = {
    "mse": "RMSE",
    "mae": "MAE",
    "deviance": "deviance",
    "pinball": "pinball loss",
    "log_loss": "log loss",
    "zero_one_loss": "zero/one loss",
}


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    help: str
    undefined_because: str = ""

    def is_worse(self, value: float, other: float) -> bool:
        gap = value - other if self.key in _LOSSES else other - value if self.key in _GAINS else 0
        return gap > 1e-9 * abs(other) + 1e-12 * (self.key in _GAINS)


@dataclass(frozen=True, eq=False)
class Truth:
    """The actual values of some rows, what each counts for, and the exposure that each was counted over."""

    actual: Floats
    weights: Floats | None = None
    exposure: Floats | None = None
    follow_up: Floats | None = None  # each row's time, its event, and its weight before any for censoring

    def __getitem__(self, rows: Ints) -> "Truth":
        others = (
            None if values is None else values[rows]
            for values in (self.weights, self.exposure, self.follow_up)
        )
        return Truth(self.actual[rows], *others)

    @property
    def mass(self) -> float:
        return len(self.actual) if self.weights is None else float(self.weights.sum())

    def total(self, values: Floats) -> float:
        return float(values.sum() if self.weights is None else sums_over_rows(self.weights, values))

    def mean(self, values: Floats) -> float:
        return self.total(values) / (self.mass or np.nan)


@dataclass(frozen=True, eq=False)
class Context:
    """What the tally of one block of rows must know of the others.

    `whole` is their part and `trained` the training rows, or a few weighted rows with the same means. For
    the AUC, predictions are ranked in multiples of `step`, unless it is 0.
    """

    whole: Truth
    trained: Truth
    step: float = 0.0


class Tally(Protocol):
    """Sums over rows that give their metrics. Those of two blocks add up to those of both."""

    def __add__(self, other: Any) -> "Tally": ...
    def metrics(self) -> Metrics: ...
    def baseline(self, trained: Any) -> Metrics:
        """Return the metrics of a model with no features. `trained` is the training rows' tally."""


@dataclass(frozen=True, kw_only=True)
class Outcome(ABC):
    cards: tuple[Metric, ...]
    lesser: tuple[str, ...] = ("mse",)  # the cards that Fit shows only in its table of every score
    compared_by: Metric  # on Compare
    selected_by: str  # the key of the loss that a search minimises
    usual_model: str
    automatic_model: str  # that "Build the best model" ends with
    centre: Literal["mean", "typical value", "quantile"] = "mean"
    noise: Literal["even", "count", "gamma"] = "even"
    ordered: bool = False

    @abstractmethod
    def tally(self, truth: Truth, eta: Floats, link: Link, spec: Spec, context: Context) -> Tally: ...

    @abstractmethod
    def row_losses(self, actual: Floats, predicted: Floats, spec: Spec) -> Floats:
        """Return the losses whose mean is `compared_by`, or its square."""

    @abstractmethod
    def usual(self, truth: Truth, trained: Truth, spec: Spec) -> Floats:
        """Return what a model with no features predicts for `truth`, having seen `trained`."""

    @abstractmethod
    def loss_interval(self, losses: Truth, size: float) -> Floats:
        """Return the ends of a 95% interval for the mean of these row losses, of so many effective rows."""

    def scored(self, eta: Floats, link: Link, spec: Spec) -> Floats:
        """Return the predictions that `row_losses` takes."""
        return link.predict(eta, spec.view.threshold)

    def measure(self, truth: Truth, eta: Floats, link: Link, spec: Spec) -> Metrics:
        return self.tally(truth, eta, link, spec, Context(truth, truth)).metrics()

    def error(self, truth: Truth, predicted: Floats, spec: Spec) -> float:
        """Return the value of `compared_by`."""
        return self.on_its_scale(truth.mean(self.row_losses(truth.actual, predicted, spec)))

    def on_its_scale(self, mean_loss: float) -> float:
        return float(np.sqrt(mean_loss)) if self.compared_by.key == "rmse" else mean_loss

    def loss(self, truth: Truth, eta: Floats, link: Link, spec: Spec) -> float:
        """Return the value of `selected_by`."""
        return truth.mean(self.row_losses(truth.actual, link.predict(eta), spec))
