"""Columns that give away how long a row was followed, or how that ended."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.column import Column
from ..words import quoted
from .candidates import Leak

AS_LONG = 0.97  # a rank correlation with the time
MOST_TOTALS, MOST_RATES, FEWEST_GAPS, FEWEST_EVENTS = 5, 40, 3, 30


def time_leaks(columns: list[Column], rows: Ints, follow_up: Floats) -> Iterator[Leak]:
    """`follow_up` is that of the `rows`."""
    time, happened = follow_up[:, 0], follow_up[:, 1] > 0
    numbers = {column.name: pd.Series(column.numbers(rows)) for column in columns if column.is_quantity}
    lasted = pd.Series(time).rank()

    def closeness(x: pd.Series) -> float:
        with np.errstate(all="ignore"):
            return float(np.nan_to_num(abs(x.rank().corr(lasted))))

    def is_other_end(x: pd.Series) -> bool:
        """The time to another event is the same wherever neither has come."""
        return (
            bool((x == time)[~happened].mean() > 0.5)
            if (~happened).sum() >= FEWEST_EVENTS and np.ptp(time[~happened])
            else False
        )

    alone = {name: closeness(x) for name, x in numbers.items()}
    closest = sorted(alone, key=lambda name: -alone[name])
    yield from (
        Leak(name, "it all but gives how long each row was followed", True)
        for name in closest
        if alone[name] > AS_LONG or is_other_end(numbers[name])
    )
    for total in (name for name in closest[:MOST_TOTALS] if 0.3 < alone[name] <= AS_LONG):
        rates = (name for name in closest[:MOST_RATES] if alone[name] < alone[total])
        if rate := next(
            (name for name in rates if closeness(numbers[total] / numbers[name]) > AS_LONG), None
        ):
            yield Leak(total, f"divided by {quoted(rate)}, it gives how long each row was followed", True)
    for column in columns:
        gaps, of_events = column.missing[rows], np.unique(column.values[rows][happened])
        if FEWEST_GAPS <= gaps.sum() < len(rows) and time[gaps].max() <= time[~gaps].min():
            yield Leak(column.name, "it is blank just where the follow-up ended early", True)
        elif (
            len(of_events) == 1
            and FEWEST_EVENTS <= happened.sum() < len(rows)
            and (column.values[rows][~happened] == of_events[0]).mean() < 0.5
        ):
            yield Leak(column.name, "every event has one value of it, which most other rows lack", True)
