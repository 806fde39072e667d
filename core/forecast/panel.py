"""From a table to its series, each with a value for every period of one calendar."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..data.calendar import Calendar
from ..data.column import Column
from ..data.days import as_dates
from ..data.table import Table
from ..design.filters import passing
from ..design.target import require_sane_size
from ..design.timeline import FIRST_COUNTED, MOST_SERIES, Times, series_codes, times_of
from ..notes import Fix, InputError, Note, leave_out
from ..spec import Forecasting, Planned, Spec, Timeline
from ..words import count, names, quoted
from .blanks import filled_notes, with_blanks_as_none

FEWEST_PERIODS, MOST_PERIODS, MOST_LEVELS = 4, 2000, 12


@dataclass(frozen=True, eq=False)
class Series:
    """It runs from the period `start` to the panel's end.

    `features` is (periods, features), as their numbers.
    """

    name: str
    start: int
    y: Floats
    features: Floats


@dataclass(frozen=True, eq=False)
class Panel:
    """`end` is the first period of the future. Rows after the last target say what is `planned` there."""

    calendar: Calendar
    is_counted: bool
    end: int
    target: Column
    features: tuple[Column, ...]
    series: tuple[Series, ...]
    planned: tuple[Planned, ...]
    notes: tuple[Note, ...]

    def labels(self, index: Ints) -> Any:
        """Return the periods as the file names them: by a date, or by their number."""
        if self.is_counted:
            return index - self.calendar.index(np.array([FIRST_COUNTED])) + 1
        return self.calendar.days(index).astype("datetime64[D]")


def panel_of(table: Table, spec: Spec) -> Panel:
    """`table` must have the Spec's kinds applied."""
    timeline, options, target = spec.timeline, spec.forecast, table[spec.target]
    if not (timeline and timeline.time and options):
        raise InputError("A forecast needs a column of dates.")
    if target.kind != "numeric" or spec.target in timeline.columns:
        raise InputError(
            f"Only a number can be forecast, and {quoted(spec.target)} is "
            f"{'the time' if target.kind == 'numeric' else target.kind}."
        )
    require_sane_size(target.name, *target.ends)
    times, features = times_of(table, timeline), tuple(_feature(table[name], spec) for name in spec.chosen)
    rows = np.flatnonzero(passing(table, spec) & ~np.isnan(times.days) & (series_codes(table, timeline) >= 0))
    calendar = _calendar(replace(times, days=times.days[rows]), timeline, options)
    frame = pd.DataFrame({at: column.numbers(rows) for at, column in enumerate((target, *features))})
    frame = frame.set_index([series_codes(table, timeline)[rows], calendar.index(times.days[rows])])
    lost = len(table) - len(rows)
    notes = [
        Note("rows left out", f"{count(lost, 'row')} left out, by a filter or for having no time.")
    ] * bool(lost)
    if frame[0].isna().all():
        raise InputError(f"No row has a value of {quoted(spec.target)}.")
    if not options.keep_last and (unfilled := _unfilled(frame[0])).any():
        frame[0] = frame[0].mask(unfilled)
        said_of_zeros = (
            f"{quoted(spec.target)} is 0 in the last {count(int(unfilled.sum()), 'row')}, "
            "which are taken as not yet filled in."
        )
        notes.append(
            Note("incomplete period", said_of_zeros, fix=Fix("keep last", on_trial=False), decision=True)
        )
    notes += filled_notes(features, frame)
    if options.total_by:
        is_past = times.days[rows] <= times.days[rows][frame[0].notna()].max()
        frame, said = _totalled(frame[is_past], features, calendar, times.days[rows][is_past])
        notes += said
    elif frame.index.has_duplicates:
        raise InputError(
            f"Several rows fall in one {calendar.period}. Total them, "
            "or name the column that tells the series apart.",
            Fix("total by", (calendar.period,)),
        )
    if frame[0].isna().all():
        raise InputError(f"No whole {calendar.period} has a value of {quoted(spec.target)}.")
    end = int(frame[0].dropna().index.get_level_values(1).max()) + 1
    names_of = table[timeline.series].as_levels().text if timeline.series else lambda _code: spec.target
    parts = {names_of(code): part.droplevel(0).sort_index() for code, part in frame.groupby(level=0)}
    if total := _sum_of_the_others(parts):
        del parts[total]
        notes.append(
            Note(
                "series", f"{quoted(total)} is the sum of the other series, so it is left out.", decision=True
            )
        )
    series, said = _usable(parts, end, calendar, options.horizon)
    planned = tuple(
        entry for name, part in parts.items() for entry in _planned(part.loc[end:], features, calendar, name)
    )
    return Panel(calendar, times.counted is not None, end, target, features, series, planned, (*notes, *said))


def _unfilled(values: pd.Series) -> Bools:
    """Mark a closing run of periods at 0, as formulas leave them, in a table that is otherwise never so."""
    sizes = values.abs().groupby(level=1).sum(min_count=1).dropna()
    last = sizes.index[sizes > 0].max()
    is_usual = (sizes.loc[:last] == 0).mean() > 0.02 if sizes.any() else True
    return np.asarray((values.index.get_level_values(1) > last) & (values == 0) & (not is_usual))


def _sum_of_the_others(parts: Mapping[str, pd.DataFrame]) -> str | None:
    values = pd.DataFrame({name: part[0] for name, part in parts.items()})
    halves = (
        name for name in values if np.allclose(2 * values[name].fillna(0), values.sum(axis=1), rtol=1e-3)
    )
    return next(halves, None) if len(parts) > 2 and values.any(axis=None) else None


def _feature(column: Column, spec: Spec) -> Column:
    is_usable = column.kind == "numeric" or 0 < len(column.levels or ()) <= MOST_LEVELS
    if not is_usable or column.name in (spec.target, *(spec.timeline or Timeline()).columns):
        raise InputError(
            f"{quoted(column.name)} cannot be a feature of this forecast. "
            "A feature is a number, or a category of up "
            f"to {MOST_LEVELS} levels. The trend and the seasons are there already.",
            leave_out(column.name),
        )
    return with_blanks_as_none(column)


def _calendar(times: Times, timeline: Timeline, options: Forecasting) -> Calendar:
    if options.total_by and len(times.days) and not times.counted:
        return (
            Calendar.by("day", times.days)
            if options.total_by == "day"
            else Calendar(options.total_by, anchor=4 * (options.total_by == "week"), totals=True)
        )
    if (calendar := times.calendar) is None:
        raise InputError(
            f"The times in {quoted(timeline.time)} are too few, "
            "or are not evenly spaced days, weeks, months, quarters or years.",
            Fix("total by", ("month",)),
        )
    return calendar


def _totalled(
    frame: pd.DataFrame, features: Sequence[Column], calendar: Calendar, days: Floats
) -> tuple[pd.DataFrame, list[Note]]:
    """A period with no row has a total of 0. One that the rows cover only in part is left out."""
    groups, index, days = frame.groupby(level=[0, 1]), calendar.index(days), np.unique(days // 1)
    _require_summable(groups, features, days)
    totals = groups.agg(
        {0: "sum"} | {at: "mean" if c.levels is None else "max" for at, c in enumerate(features, 1)}
    )
    totals[0] = totals[0].where(groups[0].count() > 0)
    usual = max(float(np.quantile(np.diff(days), 0.95)) if len(days) > 1 else 1, 1)  # how long a pause may be
    starts, ends = calendar.days(np.array([index.min(), index.max() + 1]))
    is_late, is_early = (
        calendar.period != "day" and gap >= usual for gap in (days[0] - starts, ends - 1 - days[-1])
    )
    first, last = index.min() + is_late, index.max() - is_early
    starts_of = totals.index.to_frame().groupby(level=0)[1].min().clip(lower=first)
    every = [
        (code, at)
        for code, start in starts_of.items()
        for at in range(max(start, last - MOST_PERIODS), last + 1)
    ]
    if not every:
        raise InputError(f"The rows do not cover one whole {calendar.period}.")
    said = f"The rows are totalled by {calendar.period}."
    said += "".join(
        f" The {name} is not complete, and is left out."
        for name, cut in (("first", is_late), ("last", is_early))
        if cut
    )
    notes = [Note("totalled", said, decision=True)]
    if calendar.period == "month" and (np.diff(days) % 7 == 0).all():
        notes.append(
            Note("totalled", "The rows are weeks, so some months get four and others five.", warning=True)
        )
    index_of_all = pd.MultiIndex.from_tuples(every)
    whole = totals.reindex(index_of_all)
    whole[0] = whole[0].where(index_of_all.isin(totals.index), 0.0)
    return whole, notes


def _require_summable(groups: Any, features: Sequence[Column], days: Floats) -> None:
    for at, column in enumerate(features, 1):
        if column.levels is not None and groups[at].nunique().max() > 1:
            raise InputError(
                f"{quoted(column.name)} changes within a period, so it has no one value for a total.",
                leave_out(column.name),
            )
    if len(days) > 10 and (gaps := np.diff(days)).max() > np.ptp(days) / 2:
        before, after = as_dates(days[gaps.argmax() :][:2]).astype("datetime64[D]")
        raise InputError(
            f"No row lies between {before} and {after}, which is most of the history. "
            "Correct that date, or filter it out."
        )


def _usable(
    parts: Mapping[str, pd.DataFrame], end: int, calendar: Calendar, horizon: int
) -> tuple[tuple[Series, ...], list[Note]]:
    series, short, ended = [], [], []
    for name, part in parts.items():
        known = part[0].loc[end - MOST_PERIODS :].dropna().index
        if len(known) < FEWEST_PERIODS:
            short.append(name)
        elif end - known[-1] > max(horizon, calendar.per_year / 4, 2):
            ended.append(name)
        else:
            whole = part.reindex(range(known[0], end))
            series.append(Series(name, int(known[0]), whole[0].to_numpy(), whole.iloc[:, 1:].to_numpy(float)))
    if not series or len(series) > MOST_SERIES:
        raise InputError(
            f"A forecast needs {FEWEST_PERIODS} {calendar.period}s with a value, "
            f"in up to {MOST_SERIES:,} series."
        )
    missing = sum(int(np.isnan(each.y).sum()) for each in series)
    said = {
        f"No forecast is made for {names(short)}, with under {FEWEST_PERIODS} values.": (short, True),
        f"No forecast is made for {names(ended)}, whose values stopped long ago.": (ended, True),
        (
            f"There is no value for {count(missing, calendar.period)}. "
            "That is taken as unknown, and not as 0."
        ): (
            missing,
            False,
        ),
    }
    return tuple(series), [
        Note("series", text, warning=is_loud) for text, (holds, is_loud) in said.items() if holds
    ]


def _planned(
    future: pd.DataFrame, features: Sequence[Column], calendar: Calendar, series: str
) -> Iterator[Planned]:
    for at, column in enumerate(features, start=1):
        for period, value in future[at].dropna().items():
            day = float(calendar.days(np.array([period]))[0])
            yield Planned(
                column.name, day, float(value) if column.levels is None else column.text(value), series
            )
