"""The perceptron: start at w = 0; whenever y (w·x) ≤ 0, set w ← w + y x; predict +1 if w·x > τ.

X is (n, p) and y holds −1 and +1. Three or more classes get one perceptron each, against the rest.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats, Ints
from ..notes import InputError
from ..progress import checkpoint
from .linear import NOT_FINITE, LinearFit, as_matrix, require_same_rows, spread

MOST_RECORDED_UPDATES = 100


@dataclass(frozen=True, eq=False)
class Training:
    """One perceptron's history: the first updates, each a row and the weights after it (bias last)."""

    mistakes: tuple[int, ...]
    rows: Ints
    weights: Floats

    @property
    def converged(self) -> bool:
        return self.mistakes[-1] == 0


@dataclass(frozen=True, eq=False)
class PerceptronFit(LinearFit):
    classes: NDArray[Any]
    tau: float
    runs: tuple[Training, ...]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        scores = self.scores(X)
        chosen = (scores > self.tau).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes[chosen])


def fit_perceptron(
    X: ArrayLike,
    y: ArrayLike,
    max_epochs: int = 10,
    intercept: bool = False,
    shuffle: bool = False,
    average: bool = False,
    *,
    standardise: bool = False,
    tau: float = 0.0,
    seed: int = 0,
) -> PerceptronFit:
    """The defaults are the textbook rule. Weights come back in the units of X."""
    X, y = as_matrix(X), np.asarray(y)
    require_same_rows(X, y)
    if not np.isfinite(X @ np.ones(X.shape[1])).all() or (y.dtype.kind == "f" and np.isnan(y).any()):
        raise InputError(NOT_FINITE)
    classes = np.unique(y)
    if len(classes) == 1 and classes[0] in (-1, 1):
        classes = np.array([-1, 1])
    if len(classes) < 2 or y.ndim != 1 or max_epochs < 1:
        raise InputError(
            "The perceptron needs one column y with two or more classes, and at least one epoch."
        )

    to_units = np.eye(X.shape[1] + 1)
    if standardise:
        centre, scale = X.mean(axis=0), spread(X)
        X = np.subtract(X, centre, order="C")
        X /= scale
        to_units[:-1, :-1] /= scale
        to_units[:-1, -1] = -centre / scale
    X = np.ascontiguousarray(X)

    columns, runs = [], []
    for positive in classes[1:] if len(classes) == 2 else classes:
        shuffler = np.random.RandomState(seed) if shuffle else None
        weights, run = _train(X, np.where(y == positive, 1.0, -1.0), max_epochs, intercept, average, shuffler)
        columns.append(weights @ to_units)
        runs.append(Training(run.mistakes, run.rows, run.weights @ to_units))
    w = columns[0] if len(columns) == 1 else np.column_stack(columns)
    return PerceptronFit(w[:-1], w[-1], classes, tau, tuple(runs))


def _train(
    X: Floats, y: Floats, max_epochs: int, bias: bool, average: bool, shuffler: np.random.RandomState | None
) -> tuple[Floats, Training]:
    from .loops import perceptron_epoch

    w, lag = np.zeros(X.shape[1] + 1), np.zeros((X.shape[1] + 1) * average)
    order, updated = np.arange(len(X)), np.zeros(MOST_RECORDED_UPDATES, dtype=np.int64)
    mistakes: list[int] = []
    for epoch in range(max_epochs):
        checkpoint()
        if shuffler:
            shuffler.shuffle(order)
        room = updated[sum(mistakes) :]
        mistakes.append(perceptron_epoch(X, y, order, float(bias), w, lag, epoch * len(X), room))
        if mistakes[-1] == 0:
            break
    rows = updated[: sum(mistakes)]
    steps = y[rows, None] * np.column_stack([X[rows], np.full(len(rows), float(bias))])
    # After a clean pass the weights never change again, so they are where the average would end up.
    if average and mistakes[-1]:
        w -= lag / (len(mistakes) * len(X))
    return w, Training(tuple(mistakes), rows, steps.cumsum(axis=0))
