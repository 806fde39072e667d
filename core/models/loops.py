"""The two loops that cannot be vectorised, because each step depends on the one before.

numba compiles them at first use, so this module is imported only when one is needed. They release
the GIL, or one visitor's fit would stall the server. There is no `fastmath`, so sums run in the
written order, and no disk cache, which fails where nothing is writable.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from ..arrays import Floats, Ints

Loop = TypeVar("Loop", bound=Callable[..., Any])


def _compiled(loop: Loop) -> Loop:
    return cast(Loop, numba.njit(nogil=True)(loop))


@_compiled
def perceptron_epoch(
    X: Floats, y: Floats, order: Ints, bias_input: float, w: Floats, lag: Floats, seen: int, updated: Ints
) -> int:
    """One pass. `w` ends with the bias. Returns the number of mistakes; `updated` gets the first few.

    `lag` sums each update times the rows seen before it: the average weight is w − lag / rows seen.
    """
    width, mistakes = X.shape[1], 0
    for position, i in enumerate(order):
        score = 0.0
        for j in range(width):
            score += w[j] * X[i, j]
        if y[i] * (score + w[width]) <= 0:
            sign, delay = y[i], y[i] * (seen + position)
            for j in range(width):
                w[j] += sign * X[i, j]
                lag[j] += delay * X[i, j]
            w[width] += sign * bias_input
            lag[width] += delay * bias_input
            if mistakes < len(updated):
                updated[mistakes] = i
            mistakes += 1
    return mistakes


@_compiled
def coordinate_descent(gram: Floats, slope: Floats, l1: float, l2: float, w: Floats, sweeps: int) -> None:
    """Soft-thresholds each weight in turn. `slope` is Xᵀ(y − X w) / n, and is kept up to date."""
    for _ in range(sweeps):
        for j in range(len(w)):
            pull = slope[j] + gram[j, j] * w[j]
            excess = abs(pull) - l1
            new = (excess if pull > 0 else -excess) / (gram[j, j] + l2) if excess > 0 else 0.0
            change = new - w[j]
            if change != 0:
                w[j] = new
                for k in range(len(w)):
                    slope[k] -= change * gram[j, k]
