"""The features that move each of many predictions most."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.table import Table
from ...words import amount
from .model import Model
from .predictor import Output
from .profile import Contribution

MOST_REASONS, POINTS = 10, 12


def moves_in_units(
    model: Model, parts: Sequence[Contribution], table: Table, rows: Ints, linearised: bool = False
) -> Floats:
    """Return (rows, parts): how far each moves the prediction, or the points of chance of the shown class.

    As in one case's breakdown, each counts at the link's mean slope on the way from the average case.
    If it is `linearised`, all rows share one slope, so that rows like the training rows average 0.
    """
    steps = np.stack([part.beyond_usual(model, table, rows).reshape(len(rows), -1) for part in parts], axis=1)
    end = model.linear_predictor(table, rows)
    called = model.link.completed(end).reshape(len(rows), -1).argmax(axis=1)
    called = np.full_like(called, np.bincount(called).argmax()) if linearised else called
    shown = np.ones_like(called) if len(model.classes) == 2 else called
    if model.classes and not model.has_probabilities:
        return np.asarray(steps[np.arange(len(rows)), :, called])
    way, slope = steps.sum(axis=1).reshape(end.shape), np.zeros((len(rows), steps.shape[2]))
    for along, weight in zip(*np.polynomial.legendre.leggauss(POINTS), strict=True):
        slopes = model.link.expected(end - way * (along + 1) / 2)[1]
        slope += weight / 2 * slopes[np.arange(len(rows)), shown, : steps.shape[2]]
    slope = slope.mean(axis=0, keepdims=True) if linearised else slope
    return np.asarray((steps * slope[:, None]).sum(axis=2) * (100 if model.classes else 1))


def top_reasons(output: Output, parts: Sequence[Contribution], table: Table, how_many: int) -> pd.DataFrame:
    """Give each row texts such as "area: +$12,000", the largest first."""
    moves = moves_in_units(output.model, parts, table, np.arange(len(table)))
    unit = "points" * output.model.has_probabilities if output.model.classes else output.unit
    labels, reasons = pd.Series([f"{part.name}: " for part in parts], dtype="str"), {}
    for rank, at in enumerate(np.argsort(-np.abs(moves), axis=1, kind="stable").T[:how_many], start=1):
        codes, sizes = pd.factorize(_rounded(moves[np.arange(len(table)), at]))
        texts = pd.Series(["+" * bool(size > 0) + amount(size, unit) for size in sizes], dtype="str")
        reasons[f"reason {rank}"] = labels.array.take(at) + texts.array.take(codes)
    return pd.DataFrame(reasons).reindex(
        columns=[f"reason {rank + 1}" for rank in range(how_many)], fill_value=""
    )


def _rounded(values: Floats) -> Floats:
    """Keep three digits."""
    place = 10 ** (np.floor(np.log10(np.maximum(np.abs(values), 1e-300))) - 2)
    return np.asarray(np.round(values / place) * place)
