"""Why a perceptron stopped. If it never had a clean pass, a linear programme finds out whether it could."""

import numpy as np

from ...arrays import Floats, sample_of
from ...models.rows import Rows
from ...models.solvers.fit import Fit
from ...notes import Fix, Note
from ...progress import checkpoint
from ...spec import MOST_EPOCHS, Spec
from ...words import count, names

MOST_TERMS, MOST_ROUNDS, ROWS_PER_ROUND = 200, 20, 600


def perceptron_ending(fit: Fit, rows: Rows, spec: Spec, classes: tuple[str, ...]) -> Note:
    epochs, rule = count(max(len(run.mistakes) for run in fit.runs), "epoch"), spec.perceptron
    if not (stuck := [k for k, run in enumerate(fit.runs, start=len(classes) == 2) if not run.converged]):
        return Note(
            "clean pass",
            f"The perceptron stopped at a clean pass, after {epochs}: a line separates the training rows.",
        )
    mistakes = count(sum(run.mistakes[-1] for run in fit.runs), "mistake")
    stopped = f"The perceptron stopped at the limit of {epochs}, with {mistakes} in the last."
    block = rows.whole()
    centred, signs = block.X - block.X.mean(axis=0), {k: np.where(block.y == k, 1.0, -1.0) for k in stuck}

    def what(among: list[int]) -> str:
        return (
            "the training rows" if len(classes) == 2 else f"{names(classes[k] for k in among)} from the rest"
        )

    with_bias = {k: is_separable(np.column_stack([centred, np.ones(len(y))]), y) for k, y in signs.items()}
    if hopeless := [k for k in stuck if with_bias[k] is False]:
        return Note(
            "not separable", f"{stopped} No line separates {what(hopeless)}, so more epochs would not end it."
        )
    if None in with_bias.values():
        return Note(
            "separability unknown",
            f"{stopped} The table is too large to find out whether a line separates {what(stuck)}.",
        )
    as_seen = centred if rule.standardise else block.X
    if not rule.bias and (unbiased := [k for k in stuck if not is_separable(as_seen, signs[k])]):
        point = "the mean of the rows" if rule.standardise else "the origin"
        message = f"{stopped} A line separates {what(unbiased)}, but none through {point}: it needs a bias."
        return Note("needs bias", message, warning=True, fix=Fix("bias"))
    more = min(10 * rule.max_epochs, MOST_EPOCHS)
    return Note(
        "needs epochs",
        f"{stopped} A line separates {what(stuck)}, so it needs more epochs."
        + " Standardising often saves most of them." * (not rule.standardise),
        warning=True,
        fix=Fix("epochs", (more,)) if more > rule.max_epochs else None,
    )


def is_separable(X: Floats, y: Floats) -> bool | None:
    """Is there a w with y (w·x) > 0 in every row? None where that takes too much work to tell.

    It solves for some rows, then adds the worst of those that the answer gets wrong.
    """
    from scipy.optimize import linprog

    if X.shape[1] > MOST_TERMS:
        return None
    scale, asked = np.abs(X).max(axis=0), sample_of(len(X), ROWS_PER_ROUND)
    scale[scale == 0] = 1
    for _ in range(MOST_ROUNDS):
        checkpoint()
        signed = X[asked] / scale * y[asked, None]
        found = linprog(np.zeros(X.shape[1]), -signed, -np.ones(len(asked)), bounds=(None, None))
        if not found.success:
            return False if found.status == 2 else None
        margins = y * (X @ (found.x / scale))
        if margins.min() > 0:
            return True
        asked = np.union1d(asked, np.argsort(margins)[:ROWS_PER_ROUND])
    return None
