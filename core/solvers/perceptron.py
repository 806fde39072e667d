"""The perceptron: start at w = 0; whenever y (w·x) ≤ 0, set w ← w + y x; predict +1 if w·x > τ.

y holds class numbers, and the second of two classes is +1. Three or more get one perceptron each, against
the rest. It visits rows one by one in an order of its own, so it alone among the solvers holds all of X.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..notes import InputError
from ..progress import checkpoint
from ..rows import Rows
from .fit import NOT_FINITE, Fit, Run
from .links import Sign

MOST_RECORDED_UPDATES = 100


@dataclass(frozen=True)
class Rule:
    standardise: bool
    bias: bool
    shuffle: bool
    average: bool
    max_epochs: int
    tau: float


def perceptron(rows: Rows, classes: int, rule: Rule, seed: int) -> Fit:
    """A row's frequency is how often it is visited, and its precision is the size of its update."""
    visits = None if rows.frequency is None else _visits(rows.frequency)
    block = (rows if visits is None else rows.take(visits)).whole()
    X, to_units = block.X, np.eye(rows.width + 1)
    if not np.isfinite(X @ np.ones(rows.width)).all():
        raise InputError(NOT_FINITE)
    if rule.standardise:
        centre, scale = X.mean(axis=0), np.array([x.std() if np.ptp(x) > 0 else 1.0 for x in X.T])
        X = np.subtract(X, centre, order="C")
        X /= scale
        to_units[:-1, :-1] /= scale
        to_units[:-1, -1] = -centre / scale
    X = np.ascontiguousarray(X)

    columns, runs = [], []
    for positive in range(classes == 2, classes):
        size = 1.0 if block.precision is None else block.precision
        steps = np.where(block.y == positive, size, -size)
        weights, run = _train(X, steps, np.zeros(0) if block.offset is None else block.offset, rule, seed)
        columns.append(weights @ to_units)
        runs.append(
            Run(run.mistakes, run.rows if visits is None else visits[run.rows], run.weights @ to_units)
        )
    w = columns[0] if len(columns) == 1 else np.column_stack(columns)
    has_intercept = rule.bias or rule.standardise
    return Fit(
        w[:-1],
        w[-1],
        Sign(rule.tau),
        has_intercept=has_intercept,
        loss=None,
        covariance=None,
        runs=tuple(runs),
    )


def _visits(frequency: Floats) -> Ints:
    if (frequency % 1).any():
        raise InputError("The perceptron needs frequencies that are whole numbers.")
    return np.repeat(np.arange(len(frequency)), frequency.astype(int))


def _train(X: Floats, y: Floats, offset: Floats, rule: Rule, seed: int) -> tuple[Floats, Run]:
    from .loops import perceptron_epoch

    w, lag = np.zeros(X.shape[1] + 1), np.zeros((X.shape[1] + 1) * rule.average)
    order, updated = np.arange(len(X)), np.zeros(MOST_RECORDED_UPDATES, dtype=np.int64)
    shuffler, bias = np.random.RandomState(seed), float(rule.bias)
    mistakes: list[int] = []
    for epoch in range(rule.max_epochs):
        checkpoint()
        if rule.shuffle:
            shuffler.shuffle(order)
        room = updated[sum(mistakes) :]
        mistakes.append(perceptron_epoch(X, y, offset, order, bias, w, lag, epoch * len(X), room))
        if mistakes[-1] == 0:
            break
    rows = updated[: sum(mistakes)]
    steps = y[rows, None] * np.column_stack([X[rows], np.full(len(rows), bias)])
    # After a clean pass the weights never change again, so they are where the average would end up.
    if rule.average and mistakes[-1]:
        w -= lag / (len(mistakes) * len(X))
    return w, Run(tuple(mistakes), rows, steps.cumsum(axis=0))
