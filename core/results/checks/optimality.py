"""Holds the fit on screen to its optimality condition, on every training row.

At the optimum the gradient of the log-likelihood balances the penalty's. The gradient is statsmodels' own.
"""

import numpy as np

from ...arrays import Floats
from ...models.families.family import Task
from ...models.families.reference import Reference
from ...models.rows import Block
from ...models.rows.coded import squares
from ...models.solvers.logistic import between_classes
from .standardised import Standardised, digits


def optimality_digits(design: Standardised, task: Task, reference: Reference) -> int:
    ours, penalty, fit = design.ours, design.penalty, design.fit

    def sums(block: Block) -> tuple[Floats, Floats, float, float]:
        given = design.given(block, task.spec)
        # A count's gradient grows with the count, and so does the curvature.
        curvature = (
            given.weights @ fit.slopes(block).curvature(0, 0) if fit.loss and fit.link.is_log else block.mass
        )
        return reference.gradient(given), squares(given.Z, given.weights), block.mass, float(curvature)

    gradient, squared, mass, curvature = (
        task.rows.reduce(sums) if reference.by_blocks else sums(task.rows.whole())
    )
    if fit.smoothed:
        penalty_gradient = (
            fit.smoothed.penalty @ fit.params[1:] @ between_classes(ours.shape[1] + 1)
            - fit.smoothed.held[:, None]
        )
        gradient[1:] -= penalty_gradient / design.scales[:, None]
    alphas = design.alphas[:, None]
    slope = gradient / curvature - alphas * (1 - penalty.l1_ratio) * ours @ between_classes(ours.shape[1] + 1)
    l1 = alphas * penalty.l1_ratio
    violation = np.where(ours == 0, np.maximum(np.abs(slope) - l1, 0), slope - l1 * np.sign(ours))
    lengths = np.sqrt(np.where(squared > 0, squared / mass, 1))
    return digits(violation / lengths[:, None], design.eta_size)
