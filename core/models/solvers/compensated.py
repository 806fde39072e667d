"""Sums and products in doubled precision, from float64 alone.

A result is a pair (high, low) whose exact sum carries about 32 digits. `np.longdouble` would be
simpler, but on Windows and on Apple's processors it is no longer than float64.
"""

import numpy as np

from ...arrays import Floats

Pair = tuple[Floats, Floats]


def two_sum(a: Floats, b: Floats) -> Pair:
    """The rounded sum, and exactly what the rounding lost (Knuth)."""
    total = a + b
    b_share = total - a
    return total, (a - (total - b_share)) + (b - b_share)


def two_product(a: Floats, b: Floats) -> Pair:
    """The rounded product, and exactly what the rounding lost (Dekker)."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return product, a_low * b_low - (((product - a_high * b_high) - a_low * b_high) - a_high * b_low)


def matrix_times_vector(matrix: Floats, vector: Floats) -> Pair:
    products, lost = two_product(matrix, vector)
    # Adding and subtracting a large power of two rounds a row's terms to a common grid, on which
    # they add up without error. What falls off the grid is small enough to add plainly.
    _, exponent = np.frexp(np.abs(products).max(axis=1, keepdims=True) * (matrix.shape[1] + 2))
    grid = np.ldexp(1.0, exponent)
    coarse = (products + grid) - grid
    return two_sum(coarse.sum(axis=1), ((products - coarse) + lost).sum(axis=1))


def _halves(a: Floats) -> Pair:
    """Two 26-bit halves, whose products fit a float64 exactly."""
    scaled = a * (2.0**27 + 1)
    high = scaled - (scaled - a)
    return high, a - high
