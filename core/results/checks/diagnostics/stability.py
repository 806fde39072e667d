"""Checks on whether other rows would have given much the same fit."""

import numpy as np

from ....arrays import Floats, Ints, sample_of
from ....design.encoders import Quantity
from ....expressions.evaluator import Evaluator
from ....models.families.registry import is_penalised
from ....models.solvers.moments import spread
from ....notes import Fix
from ....spec import MOST_LEFT_OUT, Spec
from ....words import listed, number, quoted
from ...analysis import Analysis
from ...inference.sandwich import FULL_LEVERAGE
from ..influence import influence, variance_inflation
from .check import FEWEST_ROWS, Check, unknown
from .residuals import huber_fix

HIGH_VIF = 10
HIGH_COOKS = 0.5
OVERFIT_RATIO = 1.25
OVERFIT_GAP = 0.05
MOST_WILD = 3


def collinearity(analysis: Analysis) -> Check:
    encoding, rows = analysis.model.encoding, analysis.rows("train")
    # A feature's own curve terms repeat each other by design, so only each quantity's plain term is judged.
    quantities = [encoder for encoder in encoding.encoders if isinstance(encoder, Quantity)]
    if len(quantities) < 2:
        return Check(
            "Collinearity", "VIF 1", "There are no two numeric features to repeat each other.", False
        )
    evaluate = Evaluator(analysis.table, rows[sample_of(len(rows), 50_000)])
    X = np.column_stack([evaluate(encoder.plain.expression) for encoder in quantities])
    covariance, every = np.cov((X / spread(X)).T), np.arange(X.shape[1])
    inflation = np.array([variance_inflation(covariance, every[[at]], np.delete(every, at)) for at in every])
    worst = len(inflation) - 1 - int(inflation[::-1].argmax())
    name = quantities[worst].name
    figure = f"VIF {'∞' if np.isinf(inflation[worst]) else number(inflation[worst], 2)}"
    if inflation[worst] < HIGH_VIF:
        return Check("Collinearity", figure, "No numeric feature is close to a mix of the others.", False)
    said = (
        f"{quoted(name)} is nearly a mix of other features. Predictions are fine, "
        "but their weights cannot be told apart."
    )
    return Check("Collinearity", figure, said, True, Fix("leave out", (name,)))


def influential(analysis: Analysis) -> Check:
    found, rows = influence(analysis), analysis.train.origins
    cooks = np.nan_to_num(found.cooks)
    strong = np.unique(rows[cooks > (HIGH_COOKS if len(rows) >= FEWEST_ROWS else 2 * HIGH_COOKS)])
    alone = rows[found.leverage > FULL_LEVERAGE]
    figure, said = f"Cook's {number(cooks.max(), 2)}", []
    if len(strong):
        said.append(
            f"The fit would move noticeably without row {listed(strong + 1)}. "
            "Check for a mistake in the data."
        )
    if len(alone):
        said.append(
            f"Row {listed(alone + 1)} has leverage 1: a term rests on it alone, so nothing checks that term."
        )
    fix = leave_rows_out(analysis.spec, strong.tolist()) if len(strong) else None
    return Check(
        "Influential rows",
        figure,
        " ".join(said) or "No single row moves the fit much.",
        bool(said),
        fix,
        huber_fix(analysis) if len(strong) else None,
    )


def leave_rows_out(spec: Spec, rows: list[int]) -> Fix | None:
    """None if that would take the rows left out by hand past their limit."""
    if len({*spec.left_out, *rows}) > MOST_LEFT_OUT:
        return None
    return Fix("drop rows", tuple(rows))


def _wild(squares: Floats) -> Ints:
    """The one, two or three misses that dwarf the rest and outweigh them together, if there are such."""
    largest = np.argsort(-squares)[: MOST_WILD + 1]
    for many in range(len(largest) - 1, 0, -1):
        stands_out = squares[largest[many - 1]] > 9 * squares[largest[many]]
        if stands_out and squares[largest[:many]].sum() > squares.sum() / 2:
            return largest[:many]
    return largest[:0]


def overfitting(analysis: Analysis) -> Check:
    if len(analysis.rows("validation")) < 10:
        return unknown("Overfitting", "It takes ten validation rows to tell.")
    trained, held = (
        (analysis.part(part).actual != analysis.part(part).predicted).astype(float)
        if analysis.classes
        else analysis.part(part).weighted_residuals ** 2
        for part in ("train", "validation")
    )
    rows, held = analysis.part("validation").origins[np.isfinite(held)], held[np.isfinite(held)]
    gap = float(held.mean() - trained.mean())
    beyond_chance = gap > 2.5 * np.sqrt(held.var() / len(held) + trained.var() / len(trained))
    if analysis.classes:
        figure, large = f"{100 * gap:+z.1f} points".replace("-", "−"), gap > OVERFIT_GAP
    else:
        rounding = 1e-18 * float(analysis.train.eta.var()) or 1e-300
        ratio = float(np.sqrt((held.mean() + rounding) / (trained.mean() + rounding)))
        figure, large = f"{number(ratio, 3)}×", ratio > OVERFIT_RATIO
    if large and not analysis.classes and len(wild := _wild(held)):
        said = (
            f"Most of the validation error comes from row {listed(rows[wild] + 1)}. That is no overfitting: "
            "check for a mistake in the data."
        )
        return Check("Overfitting", figure, said, True)
    if large and not beyond_chance:
        said = "Validation error is above training error, but these rows are too few to rule out chance."
        return Check("Overfitting", figure, said, None)
    if not large:
        return Check(
            "Overfitting", figure, "Validation error is not clearly worse than training error.", False
        )
    fix = None if is_penalised(analysis.spec) else Fix("penalise")
    return Check(
        "Overfitting",
        figure,
        "Validation error is well above training error: the model has learnt noise.",
        True,
        fix,
    )
