"""The operations of the tree, and what each means in NumPy. They are few, so that any language has them."""

from collections.abc import Callable
from functools import reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..data.days import as_dates

# "above" and "equal" compare their first two arguments, and are the third if that holds, or else the fourth.
# What is missing stays missing through each, but for "is missing" and the branch that is not taken.
Operation = Literal[
    "+", "-", "*", "/", "^", "min", "max", "log", "log10", "exp", "abs", "floor", "finite", "above", "equal",
    "is missing", "indicator", "largest", "interpolate", "year", "month", "day",
]  # fmt: skip


def _indicator(group: Ints, wanted: float, unseen: float) -> Any:
    return np.where(group < 0, unseen, group == wanted) if group.min(initial=0) < 0 else group == wanted


def _compared(test: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def chosen(left: Any, right: Any, yes: Any, no: Any) -> Any:
        return np.where(np.isnan(left) | np.isnan(right), np.nan, np.where(test(left, right), yes, no))

    return chosen


def _largest(best: Any, *others: Any) -> Any:
    """Return the position of the largest argument. The first wins a tie."""
    position: Any = 0.0
    for at, value in enumerate(others, start=1):
        position, best = np.where(value > best, float(at), position), np.maximum(best, value)
    return position


def _of_dates(part: str) -> Callable[[Any], Any]:
    def of(days: Any) -> Any:
        sane = np.where(np.abs(days) < 1e6, days, np.nan)
        return getattr(pd.DatetimeIndex(as_dates(np.atleast_1d(sane))), part).to_numpy(float)

    return of


IN_NUMPY: dict[Operation, Callable[..., Any]] = {
    "+": lambda *parts: reduce(np.add, parts),
    "-": np.subtract,
    "*": lambda *parts: reduce(np.multiply, parts),
    "/": np.divide,
    "^": lambda base, power: np.asarray(base) ** power,
    "min": lambda *parts: reduce(np.minimum, parts),
    "max": lambda *parts: reduce(np.maximum, parts),
    "log": np.log,
    "exp": np.exp,
    "log10": np.log10,
    "abs": np.abs,
    "floor": np.floor,
    "finite": lambda x: np.where(np.isfinite(x), x, np.nan),
    "above": _compared(np.greater),
    "equal": _compared(np.equal),
    "largest": _largest,
    "interpolate": lambda x, *points: np.interp(x, *np.reshape(points, (2, -1))),
    "is missing": lambda x: np.isnan(x).astype(float),
    "indicator": _indicator,
    "year": _of_dates("year"),
    "month": _of_dates("month"),
    "day": _of_dates("day"),
}
