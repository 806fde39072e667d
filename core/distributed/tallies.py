"""A part's scores, from sums that each piece adds to."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..models.links import Link
from ..models.outcomes.metrics import Metrics, Truth, classification_metrics
from ..models.rows import added
from ..models.rows.coded import sums_over_rows
from ..spec import Spec

MOST_RANKED = 2_000_000  # rows × classes. Past this, scores are rounded before they are ranked for the AUC
RANKING_STEPS = 100_000  # to a standard deviation


@dataclass(frozen=True, eq=False)
class Errors:
    """Weighted sums of a quantity's losses: a row for the model, the baseline, the part's own mean and its
    own rate, and a column for the squared error, the absolute error and the family's loss.
    """

    mass: float
    sums: Floats

    @classmethod
    def of(cls, truth: Truth, predicted: Floats, trained: Floats, own: Floats, spec: Spec) -> "Errors":
        """`trained` and `own` are the survey's totals of the training rows, and of this part."""
        y, scoring = truth.actual, spec.family.scoring
        weights = np.ones(len(y)) if truth.weights is None else truth.weights
        exposure = 1.0 if truth.exposure is None else truth.exposure

        def total(values: Floats) -> float:
            return float(sums_over_rows(weights, values))

        def losses(guess: Floats | float) -> list[float]:
            misses = y - guess
            deviance = (
                total(scoring.row_losses(y, np.maximum(guess, 1e-300), spec))
                if scoring.noise != "even"
                else 0.0
            )
            return [total(misses**2), total(np.abs(misses)), deviance]

        guesses = (predicted, exposure * trained[1] / trained[2], own[1] / own[0], exposure * own[1] / own[2])
        return cls(float(weights.sum()), np.array([losses(guess) for guess in guesses]))

    def __add__(self, other: "Errors") -> "Errors":
        return Errors(self.mass + other.mass, self.sums + other.sums)

    def metrics(self, spec: Spec, of_baseline: bool) -> Metrics:
        means = self.sums / self.mass
        (mse, mae, deviance), variance, null = (
            means[int(of_baseline)].tolist(),
            float(means[2, 0]),
            float(means[3, 2]),
        )
        found = {"mse": mse, "rmse": mse**0.5, "mae": mae, "r2": 1 - mse / variance if variance else np.nan}
        if spec.family.scoring.noise == "even":
            return found
        return found | {"deviance": deviance, "d2": 1 - deviance / null if null > 0 else np.nan}


@dataclass(frozen=True, eq=False)
class Ranking:
    """The distinct scores for one class, in order. At each, the mass of the others and of that class."""

    scores: Floats
    mass: Floats

    @classmethod
    def of(cls, scores: Floats, mass: Floats) -> "Ranking":
        distinct, places = np.unique(scores, return_inverse=True)
        return cls(distinct, np.array([np.bincount(places, own) for own in mass]))

    def __add__(self, other: "Ranking") -> "Ranking":
        return Ranking.of(np.r_[self.scores, other.scores], np.hstack([self.mass, other.mass]))

    @property
    def auc(self) -> float:
        others, own = self.mass
        pairs = float(others.sum() * own.sum())
        return float(own @ (np.cumsum(others) - others / 2)) / pairs if pairs else np.nan


@dataclass(frozen=True, eq=False)
class Verdicts:
    confusion: Floats  # mass, by actual and predicted class
    log_loss: float
    rankings: tuple[Ranking, ...]

    @classmethod
    def of(cls, truth: Truth, scores: Floats, link: Link, spec: Spec, step: float) -> "Verdicts":
        """Scores are ranked in multiples of `step`, unless it is 0."""
        chances, actual = np.asarray(link.probabilities(scores)), truth.actual.astype(int)
        classes, weights = chances.shape[1], np.ones(len(actual)) if truth.weights is None else truth.weights
        cells = actual * classes + link.predict(scores, spec.view.threshold).astype(int)
        ranked = {1: scores} if classes == 2 else dict(enumerate(chances.T))
        return cls(
            np.bincount(cells, weights, classes**2).reshape(classes, classes).astype(float),
            spec.family.scoring.loss(truth, scores, link, spec) * float(weights.sum()),
            tuple(
                Ranking.of(
                    np.round(own / step) if step else own, np.array([actual != k, actual == k]) * weights
                )
                for k, own in ranked.items()
            ),
        )

    def __add__(self, other: "Verdicts") -> "Verdicts":
        return Verdicts(
            self.confusion + other.confusion,
            self.log_loss + other.log_loss,
            added(self.rankings, other.rankings),
        )

    def metrics(self) -> Metrics:
        """One weighted row stands for each cell of the confusion matrix."""
        actual, predicted = np.nonzero(self.confusion)
        truth, classes = Truth(actual.astype(float), self.confusion[actual, predicted]), len(self.confusion)
        rates = classification_metrics(
            truth, predicted, np.zeros((len(actual), classes)[: 1 + (classes > 2)]), None
        )
        auc = float(np.mean([own.auc for own in self.rankings]))
        return rates | {"auc": auc, "log_loss": self.log_loss / float(self.confusion.sum())}

    def baseline(self, trained: Floats, spec: Spec) -> Metrics:
        """`trained` has each class's mass in the training rows."""
        mass, classes = self.confusion.sum(axis=1), np.arange(len(trained), dtype=float)
        return spec.family.scoring.baseline(
            Truth(classes[mass > 0], mass[mass > 0]), Truth(classes, trained), spec
        )


def ranking_step(sample_scores: Floats, rows: int) -> float:
    if rows * (1 if sample_scores.ndim == 1 else sample_scores.shape[1]) <= MOST_RANKED:
        return 0.0
    return (float(sample_scores.std()) if sample_scores.ndim == 1 else 0.2) / RANKING_STEPS
