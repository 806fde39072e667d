"""Seeing that a table holds times to an event."""

import re
from itertools import permutations, product

import numpy as np

from ..data.column import Column
from ..data.table import Table
from ..design.follow_up import likely_happened
from ..spec import Survival
from ..words import words_in

_TIME = "(?!over|day)[a-z]{0,4}time|duration|tenure|days|weeks?|months|years|survival|followup"
_EVENT = "status|event|died|dead|death|deceased|churn(ed)?|censored|fail(ed|ure)|fustat|relapse|arrest"
# They may stand beside those words and leave their meaning alone, as "marital" or "loan" would not.
_BESIDE = "follow|up|to|in|of|is|has|os|overall|vital|surv|survival|observed|event|death|churn|failure"
_START = "start(ed)?|sign(up|ed)?|join(ed)?|hired?|opened|created|subscribed|enrolled|entry|diagnosis"
_END = "end(ed)?|cancel.*|churn(ed)?|left|leave|exit|terminat.*|closed|death"
FEWEST_ROWS = 20


def _has(column: Column, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words_in(column.name))


def _is_only(column: Column, pattern: str) -> bool:
    return _has(column, pattern) and all(
        re.fullmatch(f"{pattern}|{_BESIDE}", word) for word in words_in(column.name)
    )


def likely_survival(table: Table) -> tuple[str, Survival] | None:
    """Return the target and its event: a start with an end that may be open, or a duration with a status."""
    columns = list(table.columns.values()) if FEWEST_ROWS <= len(table) == table.rows_in_all else []
    for start, end in permutations([column for column in columns if column.kind == "date"], 2):
        is_open = ~start.missing & ~(end.values < start.ends[1] + 50 * 365)
        if _has(start, _START) and _has(end, _END) and 0.02 < is_open.mean() < 0.99:
            return end.name, Survival(start=start.name)
    pairs = [
        pair
        for pair in product(filter(_is_duration, columns), filter(_is_event, columns))
        if pair[0] is not pair[1]
    ]
    if not pairs:
        return None
    time, event = max(pairs, key=lambda pair: pair[0].name[0] == pair[1].name[0])  # as dtime goes with death
    return time.name, Survival(event=event.name)


def _is_event(column: Column) -> bool:
    """Of three codes, the user is asked which one is the event."""
    values = set(np.unique(column.numbers()[~column.missing])) if _is_only(column, _EVENT) else set()
    has_codes = column.kind == "numeric" and values in ({0, 1, 2}, {1, 2, 3})
    return has_codes or (len(values) == 2 and bool(likely_happened(column)))


def _is_duration(column: Column) -> bool:
    """A year or a count of the rows is no duration."""
    if not _is_only(column, _TIME) or column.kind != "numeric":
        return False
    is_spread = column.ends[0] < column.ends[1] / 2 and (column.values < 0).mean() < 0.05
    return bool(is_spread and len(np.unique(column.values)) > 5 and not (np.diff(column.values) == 1).all())
