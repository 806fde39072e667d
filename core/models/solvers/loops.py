"""The loops that cannot be vectorised: each step depends on the one before, or writes to scattered places.

numba compiles them at first use, so this module is imported only when one is needed. They release
the GIL, or one visitor's fit would stall the server. There is no disk cache, which fails where
nothing is writable. Without numba they run as plain Python, far more slowly.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar, cast

from ...arrays import Floats, Ints

HAS_NUMBA = find_spec("numba") is not None
Loop = TypeVar("Loop", bound=Callable[..., Any])


@cache
def compiled(loop: Loop) -> Loop:
    """For a loop that small problems run as plain Python."""
    return _compiled(loop)


def _compiled(loop: Loop, **options: Any) -> Loop:
    return cast(Loop, import_module("numba").njit(nogil=True, **options)(loop)) if HAS_NUMBA else loop


def _compiled_in_any_order(loop: Loop) -> Loop:
    """Lets the compiler reorder a sum, so that it can add several terms at once."""
    return _compiled(loop, fastmath={"reassoc"})


# These take X and a row number: a view of the row would be reference-counted, which slows the loop.
@_compiled_in_any_order
def _quick_dot(w: Floats, X: Floats, i: int) -> tuple[float, float]:
    """w·x for row i, and the sum of its terms' sizes, which bounds its rounding error."""
    total = size = 0.0
    for j in range(X.shape[1]):
        term = w[j] * X[i, j]
        total += term
        size += abs(term)
    return total, size


@_compiled
def _dot(w: Floats, X: Floats, i: int) -> float:
    total = 0.0
    for j in range(X.shape[1]):
        total += w[j] * X[i, j]
    return total


@_compiled
def perceptron_epoch(
    X: Floats,
    y: Floats,
    offset: Floats,
    order: Ints,
    bias_input: float,
    w: Floats,
    lag: Floats,
    seen: int,
    updated: Ints,
) -> int:
    """One pass. `w` ends with the bias. Returns the number of mistakes; `updated` gets the first few.

    `lag`, unless it is empty, sums each update times the rows seen before it: the average weight
    is w − lag / rows seen.
    """
    width, mistakes = X.shape[1], 0
    for position in range(len(order)):
        i = order[position]
        sign = y[i]
        eta, size = _quick_dot(w, X, i)
        constant = w[width] + offset[i] if len(offset) else w[width]
        if abs(eta + constant) <= 1e-10 * size:
            eta = _dot(w, X, i)  # so near a tie that the order of the sum could decide it
        if sign * (eta + constant) > 0:
            continue
        for j in range(width):
            w[j] += sign * X[i, j]
        w[width] += sign * bias_input
        if len(lag):
            delay = sign * (seen + position)
            for j in range(width):
                lag[j] += delay * X[i, j]
            lag[width] += delay * bias_input
        if mistakes < len(updated):
            updated[mistakes] = i
        mistakes += 1
    return mistakes


@_compiled
def add_sparse_products(starts: Ints, columns: Ints, values: Floats, weights: Floats, upper: Floats) -> None:
    """Adds Xᵀ diag(weights) X to an upper triangle. X is in compressed rows, with sorted columns."""
    for row in range(len(weights)):
        if weights[row] != 0:
            end = starts[row + 1]
            for first in range(starts[row], end):
                at, weighted = columns[first], weights[row] * values[first]
                for second in range(first, end):
                    upper[at, columns[second]] += weighted * values[second]
