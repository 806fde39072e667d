"""Seeing that a table is a series: a row for each period, or for each period of each shop or product."""

from calendar import month_abbr, month_name
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.calendar import DAYS_IN_A_YEAR, Calendar
from ..data.column import Column
from ..data.table import Table
from ..notes import InputError
from ..spec import Spec, Timeline
from ..spec.records import Period
from ..words import quoted, words_in
from .filters import passing

FEWEST_PERIODS, MOST_SERIES = 6, 1000
FULL_ENOUGH = 0.7  # the share of its periods that a series must have
# A count of periods is taken as dates from this Monday, the first of January 2001.
FIRST_COUNTED = 11_323.0
_COUNTED: dict[str, Period] = {"day": "day", "week": "week", "month": "month", "quarter": "quarter"}
_FILLER = {"no", "nr", "number", "num", "index", "of"}
_MONTHS = {name.casefold(): at for names in (month_name, month_abbr) for at, name in enumerate(names) if name}


@dataclass(frozen=True, eq=False)
class Times:
    """Each row's day.

    Where the file only counts its periods, those days are made up, on this `counted` calendar.
    """

    days: Floats
    counted: Calendar | None = None

    @property
    def calendar(self) -> Calendar | None:
        return self.counted or Calendar.of(self.days)


def _meaning(name: str) -> str:
    return " ".join(word for word in words_in(name) if word not in _FILLER).removesuffix("s")


def times_of(table: Table, timeline: Timeline) -> Times:
    column = table[timeline.time]
    if column.kind == "date":
        return Times(column.values)
    if column.levels is not None:
        raise InputError(f"{quoted(column.name)} holds neither dates nor numbers, so it cannot be the time.")
    x = column.values
    if timeline.within and _meaning(timeline.within) == "week":
        return Times(_mondays(x, table[timeline.within].numbers()))
    if timeline.within:
        return Times(_first_days(x, _months_within(table[timeline.within])))
    if column.ends[0] >= 1000 and column.ends[1] <= 2999 and _meaning(column.name) not in _COUNTED:
        twelfths = 12 * (x % 1)
        is_monthly = np.nanmax(np.abs(twelfths - twelfths.round())) < 0.1
        return Times(
            _first_days(x // 1, twelfths.round() + 1) if is_monthly else ((x - 1970) * DAYS_IN_A_YEAR).round()
        )
    if (x % 1 > 0).any() or np.nanmax(np.abs(x)) > 7000:
        raise InputError(f"{quoted(column.name)} holds neither dates, years nor a count of periods.")
    counted = Calendar(
        _COUNTED.get(_meaning(column.name), "year"), anchor=4 * (_meaning(column.name) == "week")
    )
    start = counted.index(np.array([FIRST_COUNTED]))
    return Times(
        np.where(column.missing, np.nan, counted.days(start + np.nan_to_num(x).astype(int) - 1)), counted
    )


def _first_days(years: Floats, months: Floats) -> Floats:
    since = (years - 1970) * 12 + months - 1
    days = (
        np.nan_to_num(since).clip(-12_000, 12_000).astype(int).astype("datetime64[M]").astype("datetime64[D]")
    )
    return np.where(np.isnan(since), np.nan, days.astype(float))


def _mondays(years: Floats, weeks: Floats) -> Floats:
    """By ISO's rule, the first week holds the fourth of January. Day 0 was a Thursday."""
    fourth = _first_days(years, np.ones(len(years))) + 3
    return np.where((weeks >= 1) & (weeks <= 53), fourth - (fourth + 3) % 7 + 7 * (weeks - 1), np.nan)


def _months_within(column: Column) -> Floats:
    """Read a month as its number or name, and a quarter as 1 or Q1."""
    labelled = column.as_levels()
    texts = [level.casefold().removeprefix("q").rstrip(".") for level in labelled.levels or ()]
    numbers = np.array(
        [*(_MONTHS.get(text) or (float(text) if text.isdecimal() else np.nan) for text in texts), np.nan]
    )
    months = 3 * numbers - 2 if _meaning(column.name) in ("quarter", "qtr") else numbers
    return np.asarray(np.where((months >= 1) & (months <= 12), months, np.nan)[labelled.values])


def likely_times(table: Table, spec: Spec) -> Iterator[Timeline]:
    """Yield dates first, then a year with its month, quarter or week, and then counts of periods."""
    columns = {name: column for name, column in table.columns.items() if name not in spec.targets}
    yield from (Timeline(name) for name, column in columns.items() if column.kind == "date")
    numbers = [name for name, column in columns.items() if column.levels is None and column.kind != "date"]
    for year in (name for name in numbers if _meaning(name) in ("year", "yr")):
        yield from (
            Timeline(year, name) for name in columns if _meaning(name) in ("month", "quarter", "qtr", "week")
        )
    yield from (
        Timeline(name)
        for name in numbers
        if _meaning(name) in (*_COUNTED, "year", "yr", "time", "period", "t")
    )


def find_timeline(table: Table, spec: Spec) -> Timeline:
    """`table` must have the Spec's kinds applied. An empty one is returned if it is no series."""
    for timeline in likely_times(table, spec) if len(table) == table.rows_in_all else ():
        with suppress(InputError):
            if found := _as_series(table, spec, timeline):
                return found
    return Timeline()


def _as_series(table: Table, spec: Spec, timeline: Timeline) -> Timeline | None:
    times = times_of(table, timeline)
    rows = np.flatnonzero(passing(table, spec) & ~np.isnan(times.days))
    if len(rows) < FEWEST_PERIODS or (calendar := replace(times, days=times.days[rows]).calendar) is None:
        return None
    index = calendar.index(times.days[rows])
    periods = np.ptp(index) + 1
    if periods < FEWEST_PERIODS or len(rows) > MOST_SERIES * periods:
        return None
    if pd.Index(index).is_unique:
        return timeline if len(rows) >= FULL_ENOUGH * periods else None
    # Years and visits of people or firms are a panel, which is a matter for clustered errors.
    for column in table.columns.values() if calendar.period != "year" else ():
        if (
            column.name not in (*timeline.columns, *spec.targets)
            and _meaning(column.name) not in ("year", "yr")
            and _tells_series(column, rows, index)
        ):
            return replace(timeline, series=column.name)
    return None


def _tells_series(column: Column, rows: Ints, index: Ints) -> bool:
    periods, values = np.ptp(index) + 1, column.values[rows]
    if (
        len(pd.unique(values[: 20 * MOST_SERIES])) > min(MOST_SERIES, 2 * len(rows) / periods)
        or column.missing[rows].any()
    ):
        return False
    return bool(pd.Index(pd.factorize(values)[0] * periods + index).is_unique)


def series_codes(table: Table, timeline: Timeline) -> Ints:
    return table[timeline.series].as_levels().values if timeline.series else np.zeros(len(table), dtype=int)


def is_series(spec: Spec) -> bool:
    return bool(spec.timeline and spec.timeline.time)
