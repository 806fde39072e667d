"""The coefficients of a series' drift, seasons and features, from the periods before an origin.

It is least squares on what smoothing fails to predict of each column. That allows for a wandering level, so
two series that merely wander do not seem related.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .smoothing import ALPHAS, Smoothed

NEIGHBOURS = np.array([0.25, 0.5, 0.25])


@dataclass(frozen=True, eq=False)
class Coefficients:
    values: Floats
    covariance: Floats
    df: float


def grams_at(
    smoothed: Smoothed, known: Bools, origins: Ints, half_life: float
) -> Iterator[tuple[Floats, float]]:
    """Yield each level smoother's products of the misses before each origin, and their weight."""
    misses = smoothed.misses[:, : len(ALPHAS)].swapaxes(0, 1)
    gram, mass, start = np.zeros((len(misses), *misses.shape[2:] * 2)), 0.0, 1
    for origin in origins:
        weights, fading = (
            0.5 ** (np.arange(origin - start)[::-1] / half_life),
            0.5 ** ((origin - start) / half_life),
        )
        recent = misses[:, start:origin]
        gram = fading * gram + (recent * weights[:, None]).swapaxes(1, 2) @ recent
        mass, start = fading * mass + weights @ known[start:origin], origin
        yield gram, mass


def estimated(
    grams: Floats, mass: float, usable: Bools, seasons: Sequence[tuple[slice, Ints]]
) -> Coefficients:
    """Use the likeliest smoother.

    The target is the last column. `seasons` are columns and their harmonics.
    """
    at = np.flatnonzero(usable)
    kept = np.append(at, -1)
    gram = _likeliest(grams if usable.all() else grams[:, kept[:, None], kept], mass)
    XtX, Xty = gram[:-1, :-1], gram[:-1, -1]
    ridge = 1e-8 * np.diag(XtX) + 1e-12
    inverse = np.linalg.inv(XtX + np.diag(ridge))
    df = max(mass - len(at), 1.0)
    noise = max(gram[-1, -1] - Xty @ inverse @ Xty, 1e-18) / df
    values, variances = np.zeros((2, len(usable)))
    values[at], variances[at] = inverse @ Xty, noise * np.diag(inverse)
    ridge += noise / _prior_variances(values, variances, seasons)[at]
    inverse, covariance = np.linalg.inv(XtX + np.diag(ridge)), np.zeros((len(usable),) * 2)
    values[at], covariance[np.ix_(at, at)] = inverse @ Xty, noise * inverse
    return Coefficients(values, covariance, df)


def _likeliest(grams: Floats, mass: float) -> Floats:
    """Choose by restricted likelihood, which allows for the terms that are fitted."""
    sizes = np.diagonal(grams, axis1=1, axis2=2)
    roots = np.linalg.cholesky(grams + (1e-8 * sizes + 1e-12)[:, None] * np.eye(sizes.shape[1]))
    logs = np.log(np.diagonal(roots, axis1=1, axis2=2))
    return np.asarray(
        grams[(max(mass - sizes.shape[1] + 1, 1) * logs[:, -1] + logs[:, :-1].sum(axis=1)).argmin()]
    )


def _prior_variances(values: Floats, variances: Floats, seasons: Sequence[tuple[slice, Ints]]) -> Floats:
    """Shrink each harmonic by how far it and its neighbours stand out from their noise."""
    prior = np.full(len(values), np.inf)
    for columns, harmonics in seasons:
        excess = np.bincount(harmonics, (values**2 - variances)[columns])[1:] / np.bincount(harmonics)[1:]
        signal = np.convolve(
            np.maximum(np.concatenate([excess[:1], excess, excess[-1:]]), 0), NEIGHBOURS, "valid"
        )
        prior[columns] = signal[harmonics - 1] + 0.01 * variances[columns] + 1e-18
    return prior
