"""The perceptron: start at w = 0; whenever y (w·x) ≤ 0, set w ← w + y x; predict +1 if w·x > τ.

y holds class numbers, and the second of two classes is +1. Three or more get one perceptron each, against
the rest. It visits rows one by one in an order of its own, so it alone among the solvers holds all of X.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...notes import InputError
from ...progress import checkpoint
from ..links import Sign
from ..rows import Rows
from .fit import NOT_FINITE, Fit, Run

MOST_RECORDED_UPDATES = 100
MOST_DECIMALS = 6  # with more, a score has more digits than a float holds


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
    # In floats 0.24 − 0.24 need not be 0, and a missed tie changes every later step. Whole numbers are exact.
    per_unit = 1 if rule.standardise else _denominator(X)
    X = np.ascontiguousarray(X if per_unit == 1 else np.round(X * per_unit))
    sizes = np.ones(len(X)) if block.precision is None else block.precision
    per_step = 1 if rule.standardise else _denominator(sizes[:, None])
    sizes = sizes if per_step == 1 else np.round(sizes * per_step)
    offset = np.zeros(0) if block.offset is None else block.offset * per_unit**2 * per_step
    divisors = per_step * np.r_[np.full(rows.width, per_unit), per_unit**2]

    columns, runs = [], []
    for positive in range(classes == 2, classes):
        coefficients, run = _train(
            X, np.where(block.y == positive, sizes, -sizes), offset, rule, per_unit**2, seed
        )
        columns.append(coefficients / divisors @ to_units)
        visited = run.rows if visits is None else visits[run.rows]
        runs.append(Run(run.mistakes, visited, run.coefficients / divisors @ to_units))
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


def _denominator(X: Floats) -> int:
    """The power of ten that makes every value whole, if they were typed with a few decimals. Otherwise 1."""

    def is_whole(values: Floats) -> bool:
        return bool((np.abs(values - np.round(values)) <= 1e-14 * np.abs(values)).all())

    powers = (10**decimals for decimals in range(MOST_DECIMALS + 1))
    return next((power for power in powers if is_whole(X[:100] * power) and is_whole(X * power)), 1)


def _visits(frequency: Floats) -> Ints:
    if (frequency % 1).any():
        raise InputError("The perceptron needs frequencies that are whole numbers.")
    return np.repeat(np.arange(len(frequency)), frequency.astype(int))


def _train(
    X: Floats, y: Floats, offset: Floats, rule: Rule, bias_input: int, seed: int
) -> tuple[Floats, Run]:
    from .loops import perceptron_epoch

    w, lag = np.zeros(X.shape[1] + 1), np.zeros((X.shape[1] + 1) * rule.average)
    order, updated = np.arange(len(X)), np.zeros(MOST_RECORDED_UPDATES, dtype=np.int64)
    shuffler, bias = np.random.RandomState(seed), float(rule.bias * bias_input)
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
