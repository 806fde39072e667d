"""Checks on a classifier's classes and probabilities."""

import numpy as np

from ....arrays import equal_bins
from ....models.families.registry import is_penalised, takes
from ....notes import Fix
from ....words import percent, quoted
from ...analysis import Analysis
from .check import FEWEST_ROWS, Check, unknown

RARE_CLASS = 0.1
MISCALIBRATED = 0.05


def imbalance(analysis: Analysis) -> Check:
    sizes = np.bincount(analysis.train.actual.astype(int), analysis.train.truth.weights)
    shares = sizes / sizes.sum()
    rarest, figure = quoted(analysis.classes[shares.argmin()]), percent(shares.min(), 1)
    if shares.min() * len(shares) >= 2 * RARE_CLASS:
        if analysis.size("train") < FEWEST_ROWS:
            return unknown("Class imbalance")
        return Check("Class imbalance", figure, f"The rarest class, {rarest}, has enough of the rows.", False)
    rate = float(np.clip(round(shares[-1], 2), 0.01, 0.99))
    movable = takes(analysis.spec, "threshold") and len(shares) == 2 and analysis.spec.view.threshold != rate
    fix = Fix("threshold", (rate,)) if movable else None
    return Check(
        "Class imbalance",
        figure,
        f"{rarest} is rare, so accuracy flatters. Read recall and precision.",
        True,
        fix,
    )


def calibration(analysis: Analysis) -> Check:
    part = analysis.judged_on
    chances = analysis.model.link.probabilities(analysis.part(part).eta)
    actual = analysis.part(part).actual
    if chances is None or len(actual) < FEWEST_ROWS:
        return unknown("Calibration")
    # Two classes: the chance of the positive one. More: the chance of the predicted one.
    said_class = np.ones(len(actual), dtype=int) if chances.shape[1] == 2 else chances.argmax(axis=1)
    promised, happened = chances[np.arange(len(actual)), said_class], actual == said_class
    cases = analysis.part(part).cases
    promised, happened = promised[cases], happened[cases]
    bins = equal_bins(promised, min(10, len(actual) // 15))
    gap = float(np.mean([abs(promised[rows].mean() - happened[rows].mean()) for rows in bins]))
    chance = float(
        np.mean([np.sqrt((promised[rows] * (1 - promised[rows])).sum()) / len(rows) for rows in bins])
    )
    said = f"Probabilities are off from the {part} rows' rates by {100 * gap:.1f} points on average."
    if gap < max(MISCALIBRATED, 1.8 * chance):
        return Check(
            "Calibration", f"{100 * gap:.1f} points", f"{said} That is small, or within chance.", False
        )
    fix = None if is_penalised(analysis.spec) else Fix("penalise")
    return Check(
        "Calibration", f"{100 * gap:.1f} points", f"{said} Do not take them at face value.", True, fix
    )
