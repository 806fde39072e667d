"""How good predictions are. What is undefined is NaN, never 0."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import xlogy

from ...arrays import Floats, Ints, weighted_quantile
from ..links import Link
from ..solvers.quantile import pinball

if TYPE_CHECKING:
    from ...spec import Spec


Metrics = dict[str, float]
_LOSSES = ("rmse", "mae", "mse", "deviance", "pinball", "zero_one_loss", "log_loss")
# Not recall: always saying the positive class finds every one of its rows, which no good model does.
_GAINS = ("r2", "d2", "accuracy", "auc", "precision", "f1")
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


_QUANTITY_CARDS = (
    Metric("rmse", "RMSE", "Root mean squared error: a typical miss, with large misses counting most."),
    Metric("mae", "MAE", "Mean absolute error: the average size of a miss."),
    Metric(
        "r2",
        "R²",
        "1 − MSE / variance. 1 is perfect, 0 is no better than the mean.",
        "the target does not vary",
    ),
    Metric("mse", "MSE", "Mean squared error, in the target's units squared. Least squares minimises it."),
)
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


_RMSE, _MAE, _R2, _ = _QUANTITY_CARDS
_DEVIANCE_CARDS = (
    Metric(
        "deviance",
        "Deviance",
        "Mean deviance: a miss, judged against the size of the value. Lower is better.",
    ),
    Metric("d2", "D²", "The share of the deviance that the model explains.", "the target does not vary"),
)
_QUANTILE_CARDS = (
    Metric(
        "pinball", "Pinball loss", "The mean miss, weighted by its side. Quantile regression minimises it."
    ),
    Metric(
        "below", "At or below", "The share of rows at or below the prediction. It should match the quantile."
    ),
    _MAE,
)


@dataclass(frozen=True, eq=False)
class Truth:
    """The actual values of some rows, what each counts for, and the exposure that each was counted over."""

    actual: Floats
    weights: Floats | None = None
    exposure: Floats | None = None

    def __getitem__(self, rows: Ints) -> Truth:
        return Truth(
            self.actual[rows], *(None if own is None else own[rows] for own in (self.weights, self.exposure))
        )

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))

    @property
    def varies(self) -> bool:
        return bool(self.actual.min() < self.actual.max())


@dataclass(frozen=True)
class Scoring:
    """How one kind of target is judged."""

    classifies: bool
    cards: tuple[Metric, ...]
    of_predictions: Callable[[Truth, Floats, Spec], Metrics]  # of numbers, or class numbers
    usual: Callable[
        [Truth, Truth, Spec], Floats
    ]  # what the baseline predicts for the first, having seen the second
    compared_by: Metric  # on Compare
    row_losses: Callable[
        [Floats, Floats, Spec], Floats
    ]  # of actual and predicted; their mean is that, or its square
    selected_by: str  # the key of the loss that a search minimises
    centre: Literal["mean", "typical value", "quantile"] = "mean"
    noise: Literal["even", "count", "gamma"] = "even"
    ordered: bool = False

    def measure(self, truth: Truth, scores: Floats, link: Link, spec: Spec) -> Metrics:
        predicted = link.predict(scores, spec.view.threshold)
        if not self.classifies:
            return self.of_predictions(truth, predicted, spec)
        return classification_metrics(truth, predicted.astype(int), scores, link.probabilities(scores))

    def baseline(self, truth: Truth, trained: Truth, spec: Spec) -> Metrics:
        """For classes it has the training shares as its probabilities."""
        usual = self.usual(truth, trained, spec)
        if not self.classifies:
            return self.of_predictions(truth, usual, spec)
        sizes = np.bincount(trained.actual.astype(int), trained.weights)
        shares = np.tile(sizes / sizes.sum(), (len(usual), 1))
        return classification_metrics(
            truth, usual.astype(int), shares[:, 1] if len(sizes) == 2 else shares, shares
        )

    def loss(self, truth: Truth, scores: Floats, link: Link, spec: Spec) -> float:
        if (chances := link.probabilities(scores)) is None:
            return self.of_predictions(truth, link.predict(scores), spec)[self.selected_by]
        return _log_loss(truth, chances)


def regression_metrics(truth: Truth, predicted: Floats | float) -> Metrics:
    errors = truth.actual - predicted
    mse, variance = truth.mean(errors**2), truth.mean((truth.actual - truth.mean(truth.actual)) ** 2)
    r2 = 1 - mse / variance if truth.varies and variance else np.nan
    return {"mse": mse, "rmse": mse**0.5, "mae": truth.mean(np.abs(errors)), "r2": r2}


def classification_metrics(
    truth: Truth, predicted: Ints, scores: Floats, probabilities: Floats | None
) -> Metrics:
    """With three or more classes, precision, recall, F1 and AUC are plain means over the classes."""
    from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

    actual, weighted = truth.actual.astype(int), {"sample_weight": truth.weights}
    positives = np.arange(1, 2) if scores.ndim == 1 else np.arange(scores.shape[1])
    ranking = scores[:, None] if scores.ndim == 1 else scores if probabilities is None else probabilities
    with warnings.catch_warnings(action="ignore"):
        rates = precision_recall_fscore_support(
            actual, predicted, labels=positives, zero_division=np.nan, **weighted
        )
        aucs = [
            roc_auc_score(actual == k, own, **weighted) for k, own in zip(positives, ranking.T, strict=True)
        ]
    return {
        **_class_errors(truth, predicted),
        **{
            key: float(np.mean(rate)) for key, rate in zip(("precision", "recall", "f1"), rates, strict=False)
        },
        "auc": float(np.mean(aucs)),
        "log_loss": np.nan if probabilities is None else _log_loss(truth, probabilities),
    }


def _class_errors(truth: Truth, predicted: Floats | Ints, _spec: Spec | None = None) -> Metrics:
    accuracy = truth.mean(truth.actual == predicted)
    return {"accuracy": accuracy, "zero_one_loss": 1 - accuracy}


def _log_loss(truth: Truth, chances: Floats) -> float:
    own, tiny = chances[np.arange(len(chances)), truth.actual.astype(int)], np.finfo(float).eps
    return truth.mean(-np.log(np.clip(own, tiny, 1 - tiny)))


def _count_deviance(y: Floats, mean: Floats, _spec: Spec) -> Floats:
    return np.asarray(2 * (xlogy(y, y / mean) - y + mean))


def _gamma_deviance(y: Floats, mean: Floats, _spec: Spec) -> Floats:
    return np.asarray(2 * (y / mean - 1 - np.log(y / mean)))


def _with_deviance(
    unit: Callable[[Floats, Floats, Spec], Floats],
) -> Callable[[Truth, Floats, Spec], Metrics]:
    def measure(truth: Truth, predicted: Floats, spec: Spec) -> Metrics:
        deviance, null = (
            truth.mean(unit(truth.actual, np.maximum(means, 1e-300), spec))
            for means in (predicted, _mean(truth, truth, spec))
        )
        d2 = 1 - deviance / null if truth.varies and null > 0 else np.nan
        return regression_metrics(truth, predicted) | {"deviance": deviance, "d2": d2}

    return measure


def _quantile_metrics(truth: Truth, predicted: Floats, spec: Spec) -> Metrics:
    misses = truth.actual - predicted
    below = truth.mean(misses <= 1e-9 * np.abs(truth.actual).mean())  # the line passes through some rows
    return regression_metrics(truth, predicted) | {
        "pinball": truth.mean(pinball(misses, spec.quantile)),
        "below": below,
    }


def _mean(truth: Truth, trained: Truth, _spec: Spec) -> Floats:
    """With an exposure, the overall rate."""
    if truth.exposure is None or trained.exposure is None:
        return np.full(len(truth.actual), trained.mean(trained.actual))
    return truth.exposure * trained.mean(trained.actual) / trained.mean(trained.exposure)


def _quantile(truth: Truth, trained: Truth, spec: Spec) -> Floats:
    return np.full(len(truth.actual), weighted_quantile(trained.actual, spec.quantile, trained.weights))


def _commonest(truth: Truth, trained: Truth, _spec: Spec) -> Floats:
    return np.full(
        len(truth.actual), float(np.bincount(trained.actual.astype(int), trained.weights).argmax())
    )


QUANTITY_SCORING = Scoring(
    False,
    _QUANTITY_CARDS,
    lambda truth, predicted, _spec: regression_metrics(truth, predicted),
    _mean,
    _RMSE,
    lambda actual, predicted, _spec: (actual - predicted) ** 2,
    "mse",
)
ROBUST_SCORING = replace(
    QUANTITY_SCORING,
    cards=(_MAE, _RMSE, _R2),
    compared_by=_MAE,
    row_losses=lambda actual, predicted, _spec: np.abs(actual - predicted),
    selected_by="mae",
    centre="typical value",
)
QUANTILE_SCORING = Scoring(
    False,
    _QUANTILE_CARDS,
    _quantile_metrics,
    _quantile,
    _QUANTILE_CARDS[0],
    lambda actual, predicted, spec: pinball(actual - predicted, spec.quantile),
    "pinball",
    "quantile",
)
COUNT_SCORING = Scoring(
    False,
    (*_DEVIANCE_CARDS, _MAE, _RMSE),
    _with_deviance(_count_deviance),
    _mean,
    _DEVIANCE_CARDS[0],
    _count_deviance,
    "deviance",
    noise="count",
)
AMOUNT_SCORING = replace(
    COUNT_SCORING,
    of_predictions=_with_deviance(_gamma_deviance),
    row_losses=_gamma_deviance,
    noise="gamma",
)
CLASS_SCORING = Scoring(
    True,
    _CLASS_CARDS,
    _class_errors,
    _commonest,
    replace(_CLASS_CARDS[1], title="Zero/one loss"),
    lambda actual, predicted, _spec: (actual != predicted).astype(float),
    "log_loss",
)
