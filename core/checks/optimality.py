"""Holds the fit on screen to its optimality condition, on every training row.

At the optimum the gradient of the log-likelihood balances the penalty's. The gradient is statsmodels' own.
"""

import numpy as np

from ..arrays import Floats
from ..families.reference import Reference
from ..rows import Block, Rows
from ..solvers.logistic import between_classes
from .standardised import Standardised, digits


def optimality_digits(design: Standardised, rows: Rows, reference: Reference) -> int:
    ours, penalty = design.ours, design.penalty

    def sums(block: Block) -> tuple[Floats, Floats]:
        Z = design.columns(block.X)
        return reference.gradient(Z, block.y - design.level, ours), np.einsum("ij,ij->j", Z, Z)

    gradient, squares = rows.reduce(sums)
    alphas = design.alphas[:, None]
    slope = gradient / len(rows) - alphas * (1 - penalty.l1_ratio) * ours @ between_classes(ours.shape[1] + 1)
    l1 = alphas * penalty.l1_ratio
    violation = np.where(ours == 0, np.maximum(np.abs(slope) - l1, 0), slope - l1 * np.sign(ours))
    lengths = np.sqrt(np.where(squares > 0, squares / len(rows), 1))
    return digits(violation / lengths[:, None], design.score_size)
