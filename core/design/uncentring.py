"""Powers and products are fitted about a centre, to keep their digits, and reported uncentred.

Multiplying out (x − c)² or (x − c)(z − d) gives only terms that the model has already, so one set of
coefficients is a linear mix of the other.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from math import comb

import numpy as np
from scipy import sparse

from .encoders import Category, Encoder, Product, Quantity
from .encoding import Encoding


def uncentred(encoding: Encoding) -> Encoding:
    return Encoding(tuple(map(_uncentred, encoding.encoders)))


def _uncentred(encoder: Encoder) -> Encoder:
    if isinstance(encoder, Product):
        return Product(_from_zero(encoder.left), _from_zero(encoder.right))
    return _from_zero(encoder) if isinstance(encoder, Quantity) else encoder


def _from_zero(encoder: Quantity | Category) -> Quantity | Category:
    return replace(encoder, centre=None) if isinstance(encoder, Quantity) else encoder


def uncentring_matrix(encoding: Encoding) -> sparse.csr_array:
    """How much of each coefficient (a column) goes to each lower one (a row), the intercept first."""
    entries = np.array([entry for entry in _spilt(encoding) if entry[2]]).reshape(-1, 3)
    places = (entries[:, 0].astype(int), entries[:, 1].astype(int))
    return sparse.csr_array((entries[:, 2], places), shape=(1 + len(encoding.terms),) * 2)


def _spilt(encoding: Encoding) -> Iterator[tuple[int, int, float]]:
    places = [group + 1 for group in encoding.groups]
    mains = {
        encoder.name: at
        for encoder, at in zip(encoding.encoders, places, strict=True)
        if isinstance(encoder, Quantity | Category)
    }
    for encoder, columns in zip(encoding.encoders, places, strict=True):
        if isinstance(encoder, Quantity) and encoder.shape.curve == "polynomial":
            powers = [0, *columns[: encoder.shape.degree]]
            for low, high in combinations(range(len(powers)), 2):
                if high > 1:  # the plain term is not centred
                    yield powers[low], powers[high], comb(high, low) * (-_centre(encoder)) ** (high - low)
        elif isinstance(encoder, Product):
            c, d = _centre(encoder.left), _centre(encoder.right)
            sides = (mains[side.name][: len(side.factors)] for side in (encoder.left, encoder.right))
            for at, (left, right) in zip(columns, product(*sides), strict=True):
                yield from ((left, at, -d), (right, at, -c), (0, at, c * d))


def _centre(encoder: Quantity | Category) -> float:
    return np.float64(encoder.centre or 0.0) if isinstance(encoder, Quantity) else 0.0
