"""Seeing that a table holds times to an event."""

from itertools import permutations, product

import numpy as np

from ..data.column import Column
from ..data.table import Table
from ..design.follow_up import likely_happened
from ..spec import Survival
from ..words import words_in

_TIME = "time|duration|tenure|days|weeks|week|months|years|survival|lifetime|futime|survtime|followup"
_BESIDE_TIME = "follow|up|to|event|in|of|os|overall|death|surv|churn|failure|observed"
_EVENT = (
    "status|event|died|dead|death|deceased|churn|churned|censored|censor|failed|failure|fustat|relapse|arrest"
)
_START = "start|started|signup|sign|signed|joined|join|hire|hired|opened|subscribed|enrolled|entry|diagnosis"
_END = "end|cancel|cancelled|canceled|cancellation|churn|churned|left|exit|termination|closed|death"
FEWEST_ROWS = 20


def _is_named(column: Column, words: str) -> bool:
    return not set(words.split("|")).isdisjoint(words_in(column.name))


def likely_survival(table: Table) -> tuple[str, Survival] | None:
    """Return the target and its event: a start with an end that may be blank, or a duration with a status."""
    columns = list(table.columns.values()) if FEWEST_ROWS <= len(table) == table.rows_in_all else []
    for start, end in permutations([column for column in columns if column.kind == "date"], 2):
        if (
            _is_named(start, _START)
            and _is_named(end, _END)
            and 0.02 < (end.missing & ~start.missing).mean() < 0.99
        ):
            return end.name, Survival(start=start.name)
    events = [c for c in columns if _is_named(c, _EVENT) and not _is_named(c, _TIME) and _is_event(c)]
    for time, event in product(filter(_is_duration, columns), events):
        return time.name, Survival(event=event.name)
    return None


def _is_event(column: Column) -> bool:
    return (
        column.varies
        and len(np.unique(column.numbers()[~column.missing])) == 2
        and bool(likely_happened(column))
    )


def _is_duration(column: Column) -> bool:
    """A year or a count of the rows is no duration."""
    is_named = _is_named(column, _TIME) and set(words_in(column.name)) <= set(
        f"{_TIME}|{_BESIDE_TIME}".split("|")
    )
    is_spread = (
        column.kind == "numeric" and column.ends[0] < column.ends[1] / 2 and (column.values < 0).mean() < 0.05
    )
    return (
        is_named
        and is_spread
        and len(np.unique(column.values)) > 5
        and not (np.diff(column.values) == 1).all()
    )
