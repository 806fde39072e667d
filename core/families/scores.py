"""How good predictions are. What is undefined is NaN, never 0."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..solvers.links import Link

Metrics = dict[str, float]


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    help: str
    undefined_because: str = ""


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


@dataclass(frozen=True)
class Scoring:
    """How one kind of target is judged."""

    classifies: bool
    cards: tuple[Metric, ...]
    measure: Callable[[Floats, Floats, Link, float], Metrics]  # of the actual values, scores and threshold
    baseline: Callable[[Floats, Floats], Metrics]  # of the actual values, given those of the training rows


def regression_metrics(actual: Floats, predicted: Floats | float) -> Metrics:
    errors = actual - predicted
    mse = float(errors @ errors) / len(errors)
    variance = float(actual.var()) if actual.min() < actual.max() else 0.0
    r2 = 1 - mse / variance if variance else np.nan
    return {"mse": mse, "rmse": mse**0.5, "mae": float(np.abs(errors).mean()), "r2": r2}


def classification_metrics(
    actual: Ints, predicted: Ints, scores: Floats, probabilities: Floats | None
) -> Metrics:
    """With three or more classes, precision, recall, F1 and AUC are plain means over the classes."""
    from sklearn.metrics import log_loss, precision_recall_fscore_support, roc_auc_score

    classes = np.arange(2 if scores.ndim == 1 else scores.shape[1])
    positives = classes[1:] if scores.ndim == 1 else classes
    ranking = scores[:, None] if scores.ndim == 1 else scores if probabilities is None else probabilities
    with warnings.catch_warnings(action="ignore"):
        rates = precision_recall_fscore_support(actual, predicted, labels=positives, zero_division=np.nan)
        aucs = [roc_auc_score(actual == k, column) for k, column in zip(positives, ranking.T, strict=True)]
    accuracy = float(np.mean(actual == predicted))
    return {
        "accuracy": accuracy,
        "zero_one_loss": 1 - accuracy,
        **{
            key: float(np.mean(rate)) for key, rate in zip(("precision", "recall", "f1"), rates, strict=False)
        },
        "auc": float(np.mean(aucs)),
        "log_loss": np.nan
        if probabilities is None
        else float(log_loss(actual, probabilities, labels=classes)),
    }


def _quantity_metrics(actual: Floats, scores: Floats, link: Link, _threshold: float) -> Metrics:
    return regression_metrics(actual, link.predict(scores))


def _class_metrics(actual: Floats, scores: Floats, link: Link, threshold: float) -> Metrics:
    predicted = link.predict(scores, threshold).astype(int)
    return classification_metrics(actual.astype(int), predicted, scores, link.probabilities(scores))


def _majority_metrics(actual: Floats, trained_on: Floats) -> Metrics:
    """Always says the commonest training class, with the training shares as its probabilities."""
    shares = np.tile(np.bincount(trained_on.astype(int)) / len(trained_on), (len(actual), 1))
    scores = shares[:, 1] if shares.shape[1] == 2 else shares
    return classification_metrics(actual.astype(int), shares.argmax(axis=1), scores, shares)


QUANTITY_SCORING = Scoring(
    False,
    _QUANTITY_CARDS,
    _quantity_metrics,
    lambda actual, trained: regression_metrics(actual, float(trained.mean())),
)
CLASS_SCORING = Scoring(True, _CLASS_CARDS, _class_metrics, _majority_metrics)
