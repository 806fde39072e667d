"""A family from outside `core`. The contract test holds it to all that the others do."""

import numpy as np

from core.expressions.tree import above, exp
from core.models.families.binary import binary_family
from core.models.links import BinaryLink
from core.models.solvers.losses import Slopes


class CLogLog(BinaryLink):
    name, scale = "cloglog", "log hazards"

    def link(self, mean):
        return np.log(-np.log1p(-mean))

    def complement(self, eta):
        return exp(-exp(eta, 7.0))

    def inverse(self, eta):
        """Far down, the subtraction would lose every digit."""
        hazard = exp(eta, 7.0)
        return above(hazard, 1e-5, 1.0 - self.complement(eta), hazard * (1.0 - hazard / 2.0))

    def slope(self, eta):
        return np.exp(eta) * self.complement(eta)


def cloglog_loss(eta, y):
    hazard = np.exp(np.clip(eta[0], -300, 6))
    ratio = hazard / np.expm1(hazard)
    return Slopes(
        np.where(y == 1, np.log(-np.expm1(-hazard)), -hazard),
        np.where(y == 1, ratio, -hazard)[None],
        lambda _a, _b: np.where(y == 1, ratio * (hazard + ratio - 1), hazard),
    )


CLOGLOG = binary_family("cloglog", "Cloglog", "For a rare event.", CLogLog(), cloglog_loss, "CLogLog")
