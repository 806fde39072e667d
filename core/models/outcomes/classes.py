"""Targets that are classes. Of three or more, precision, recall, F1 and AUC are means over the classes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from ...arrays import Floats
from ...spec import Spec
from ..links import Link
from ..rows import added
from .outcome import Context, Metric, Metrics, Outcome, Tally, Truth

_CLASS_CARDS = (
    Metric("accuracy", "Accuracy", "The share of rows put in the right class."),
    Metric(
        "zero_one_loss", "0/1 loss", "Zero/one loss, the share of rows put in a wrong class: 1 − accuracy."
    ),
    Metric(
        "auc",
        "AUC",
        "How often a positive row outscores a negative one. Guessing gets 0.5.",
        "a class has no rows",
    ),
    Metric(
        "log_loss",
        "Log loss",
        "Mean −log of the probability given to the true class.",
        "there are no probabilities",
    ),
    Metric(
        "precision",
        "Precision",
        "Of the rows called positive, the share that are.",
        "a class is never predicted",
    ),
    Metric("recall", "Recall", "Of the positive rows, the share that are found.", "a class has no rows"),
    Metric(
        "f1", "F1", "The harmonic mean of precision and recall.", "a class is neither present nor predicted"
    ),
)


@dataclass(frozen=True, eq=False)
class Ranking:
    """The distinct predictions for one class, in order. At each, the mass of the others and of that class."""

    values: Floats
    mass: Floats

    @classmethod
    def of(cls, values: Floats, mass: Floats) -> "Ranking":
        distinct, places = np.unique(values, return_inverse=True)
        return cls(distinct, np.array([np.bincount(places, side) for side in mass]))

    def __add__(self, other: "Ranking") -> "Ranking":
        return Ranking.of(np.r_[self.values, other.values], np.hstack([self.mass, other.mass]))

    @property
    def auc(self) -> float:
        others, members = self.mass
        pairs = float(others.sum() * members.sum())
        return float(members @ (np.cumsum(others) - others / 2)) / pairs if pairs else np.nan


@dataclass(frozen=True, eq=False)
class ConfusionSums:
    confusion: Floats  # mass, by actual and predicted class
    log_loss: float
    rankings: tuple[Ranking, ...]

    @classmethod
    def of(cls, truth: Truth, predicted: Floats, ranked: Floats, chances: Floats | None) -> "ConfusionSums":
        """`ranked` has a column for each class or, of two, is a vector for the second."""
        actual, classes = truth.actual.astype(int), 2 if ranked.ndim == 1 else ranked.shape[1]
        weights = np.ones(len(actual)) if truth.weights is None else truth.weights
        columns = {1: ranked} if ranked.ndim == 1 else dict(enumerate(ranked.T))
        return cls(
            np.bincount(actual * classes + predicted.astype(int), weights, classes**2).reshape(classes, -1)
            * 1.0,
            np.nan if chances is None else truth.total(_log_losses(truth, chances)),
            tuple(Ranking.of(x, np.array([actual != k, actual == k]) * weights) for k, x in columns.items()),
        )

    def __add__(self, other: "ConfusionSums") -> "ConfusionSums":
        return ConfusionSums(*added(tuple(vars(self).values()), tuple(vars(other).values())))

    def metrics(self) -> Metrics:
        mass, first = float(self.confusion.sum()), int(len(self.confusion) == 2)
        hits, called, actual = np.diag(self.confusion), self.confusion.sum(axis=0), self.confusion.sum(axis=1)
        with np.errstate(invalid="ignore"):
            rates = {"precision": hits / called, "recall": hits / actual, "f1": 2 * hits / (called + actual)}
        return {
            "accuracy": (accuracy := min(float(hits.sum()) / mass, 1.0)),
            "zero_one_loss": 1 - accuracy,
            **{key: float(rate[first:].mean()) for key, rate in rates.items()},
            "auc": float(np.mean([ranking.auc for ranking in self.rankings])),
            "log_loss": self.log_loss / mass,
        }

    def baseline(self, trained: "ConfusionSums") -> Metrics:
        """Return the metrics of the commonest training class, with the training shares as probabilities."""
        sizes, classes = trained.confusion.sum(axis=1), len(self.confusion)
        truth = Truth(np.arange(classes, dtype=float), self.confusion.sum(axis=1))
        shares = np.tile(sizes / sizes.sum(), (classes, 1))
        commonest = np.full(classes, float(sizes.argmax()))
        return ConfusionSums.of(truth, commonest, shares[:, 1] if classes == 2 else shares, shares).metrics()


@dataclass(frozen=True, kw_only=True)
class Classes(Outcome):
    usual_model: str = "logistic"
    automatic_model: str = "smooth-logistic"

    def tally(self, truth: Truth, eta: Floats, link: Link, spec: Spec, context: Context) -> Tally:
        chances = link.probabilities(eta)
        ranked = eta if eta.ndim == 1 or chances is None else chances
        ranked = np.round(ranked / context.step) if context.step else ranked
        return ConfusionSums.of(truth, link.predict(eta, spec.view.threshold), ranked, chances)

    def row_losses(self, actual: Floats, predicted: Floats, spec: Spec) -> Floats:
        return np.asarray(actual != predicted, float)

    def usual(self, truth: Truth, trained: Truth, spec: Spec) -> Floats:
        commonest = np.bincount(trained.actual.astype(int), trained.weights).argmax()
        return np.full(len(truth.actual), float(commonest))

    def loss(self, truth: Truth, eta: Floats, link: Link, spec: Spec) -> float:
        chances = link.probabilities(eta)
        return (
            super().loss(truth, eta, link, spec)
            if chances is None
            else truth.mean(_log_losses(truth, chances))
        )

    def loss_interval(self, losses: Truth, size: float) -> Floats:
        return wilson_interval(losses.mean(losses.actual), size, ndtri(0.975))


def wilson_interval(share: float, size: float, z: float) -> Floats:
    shrinkage = z**2 / size
    reach = np.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4)
    return np.asarray((share + shrinkage / 2 + np.array([-1, 1]) * reach) / (1 + shrinkage))


def _log_losses(truth: Truth, chances: Floats) -> Floats:
    of_actual, tiny = chances[np.arange(len(chances)), truth.actual.astype(int)], np.finfo(float).eps
    return np.asarray(-np.log(np.clip(of_actual, tiny, 1 - tiny)))


CLASSES = Classes(
    cards=_CLASS_CARDS,
    lesser=("zero_one_loss", "log_loss", "f1"),
    compared_by=replace(_CLASS_CARDS[1], title="Zero/one loss"),
    selected_by="log_loss",
)
