"""Probit regression: the probability of the second class is Φ(η), the normal distribution function."""

from dataclasses import replace

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import erfcx, log_ndtr, ndtri

from ...arrays import Floats
from ...expressions.tree import Value, above, call, exp
from ..links import BinaryLink
from ..solvers.losses import Slopes
from .binary import binary_family
from .family import InR, r_glm

# No spreadsheet and database share a Φ, so it is plain arithmetic: Φ(−x) = exp(−x² / 2) · erfcx(x / √2) / 2.
# The second factor is so smooth in t = (x − 4) / (x + 4) that a polynomial gives it to 13 digits.
FURTHEST, MIDDLE = 37.0, 4.0
_FACTOR = Chebyshev.interpolate(
    lambda t: erfcx(MIDDLE * (1 + t) / (1 - t) / np.sqrt(2)) / 2,
    20,
    [-1, (FURTHEST - MIDDLE) / (FURTHEST + MIDDLE)],
).convert(kind=Polynomial)


class Probit(BinaryLink):
    name, scale = "probit", "probits"

    def link(self, mean: Value) -> Value:
        return ndtri(mean)

    def inverse(self, eta: Value) -> Value:
        x = call("min", call("abs", eta), FURTHEST)
        t, factor = (x - MIDDLE) / (x + MIDDLE), 0.0
        for coefficient in _FACTOR.coef[::-1].tolist():
            factor = factor * t + coefficient
        tail = exp(x * x / -2.0) * factor
        return above(eta, 0.0, 1.0 - tail, tail)

    def slope(self, eta: Floats) -> Floats:
        return np.asarray(np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi))


def probit_loss(eta: Floats, y: Floats) -> Slopes:
    sign = 2.0 * y - 1
    margin = sign * eta[0]
    mills = np.sqrt(2 / np.pi) / erfcx(-margin / np.sqrt(2))  # φ / Φ, even where both vanish
    return Slopes(log_ndtr(margin), (sign * mills)[None], lambda _a, _b: mills * (mills + margin))


# R's own errors come from the expected information.
_OBSERVED_IN_R = """local({
    z <- (2 * d$y - 1) * fit$linear.predictors
    ratio <- exp(dnorm(z, log = TRUE) - pnorm(z, log.p = TRUE))
    solve(crossprod(model.matrix(fit) * sqrt(fit$prior.weights * ratio * (ratio + z))), tol = 0)
  })"""
PROBIT = replace(
    binary_family(
        "probit", "Probit", "For two classes, as economists model them.", Probit(), probit_loss, "Probit"
    ),
    in_r=InR(r_glm('binomial("probit")'), _OBSERVED_IN_R),
)
