"""How much single columns say about the target, quickly enough for thousands of them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.column import Column
from ..data.table import Table
from ..progress import checkpoint


def strongest_first(table: Table, target: str, features: Iterable[str], rows: Ints) -> list[str]:
    """Classes are taken one at a time, the commonest few."""
    y = table[target].numbers(rows)
    ys = (
        [y]
        if table[target].levels is None
        else [(y == code) * 1.0 for code in pd.Series(y).value_counts().index[:20]]
    )
    targets = np.array(ys)
    return sorted(features, key=lambda name: -_strength(table[name], rows, targets))


def _strength(column: Column, rows: Ints, ys: Floats) -> float:
    """The share of the variance of `ys` that the column explains, less what it would explain by chance."""
    checkpoint()
    x = column.numbers(rows)
    x, ys = x[~np.isnan(x)], ys[:, ~np.isnan(x)]
    if len(x) < 3 or np.ptp(x) == 0 or not (total := ys.var(axis=1).sum()) or np.abs(x).max() > 1e100:
        return -1.0
    ys = ys - ys.mean(axis=1, keepdims=True)
    if column.is_quantity:
        explained, terms = ((ys @ (x - x.mean())) ** 2).sum() / len(x) / x.var(), 1
    else:
        sizes = np.bincount(x.astype(int))
        explained = sum((np.bincount(x.astype(int), y) ** 2 / np.maximum(sizes, 1)).sum() for y in ys)
        terms = int((sizes > 0).sum())
    return float(explained / total - terms) / len(rows)
