"""How long each row was followed, and whether that ended in the event."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import numpy as np

from ..arrays import Floats
from ..data.column import Column
from ..data.days import day_number
from ..data.spellings import TRUTHS
from ..data.table import Table
from ..notes import Fix, InputError, Note
from ..spec import Spec, Survival
from ..words import count, exact, names, quoted, words_in
from .target import Target, blank_words

_HAPPENED = {
    "dead",
    "died",
    "death",
    "deceased",
    "event",
    "failed",
    "churned",
    "cancelled",
    "canceled",
    "left",
    "relapsed",
}
_NOT_YET = {"alive", "living", "censored", "active", "stayed", "current", "ongoing", "open"}
USUAL_DAYS = 90


def _levels(column: Column) -> Column:
    labelled = column.as_levels()
    return labelled.without_levels(blank) if (blank := blank_words(labelled)) else labelled


def likely_happened(column: Column) -> str | None:
    """Return the value that means the event, if that is plain. A column called "censored" is the reverse."""
    levels = {level.casefold(): level for level in _levels(column).levels or ()}
    is_reversed = bool(_NOT_YET & set(words_in(column.name)))
    if levels.keys() == {"1", "2"} and not is_reversed:  # as R's survival package has it
        return "2"
    if levels.keys() <= TRUTHS.keys():
        return next((level for text, level in levels.items() if TRUTHS[text] != is_reversed), "1")
    happened, waiting = (
        {text for text in levels if words & set(words_in(text))} for words in (_HAPPENED, _NOT_YET)
    )
    meant = (
        (levels.keys() - waiting) if waiting else {text for text in happened if "not" not in words_in(text)}
    )
    return levels[meant.pop()] if len(meant) == 1 and len(levels) <= 2 else None


def resolved(table: Table, spec: Spec) -> Survival:
    """Write down which value is the event, the day that the records end, and the horizon."""
    told = spec.survival or Survival()
    if not told.columns:
        raise InputError(
            f"Name the column that says whether {quoted(spec.target)} ended in the event. "
            "If it is the end date, name the start date."
        )
    if told.event and told.happened is None:
        if (happened := likely_happened(table[told.event])) is None:
            levels = _levels(table[told.event]).levels or ("",)
            said = f"Say which value of {quoted(told.event)} means that it happened. It has {names(levels)}."
            raise InputError(said, Fix("happened", (levels[-1],)))
        told = replace(told, happened=happened)
    if told.start and told.until is None:
        told = replace(told, until=last_day(table, spec))
    if told.horizon is None:
        told = replace(
            told, horizon=_usual_horizon(follow_up(table, spec.but(survival=told)), bool(told.start))
        )
    return told


def last_day(table: Table, spec: Spec) -> float:
    """Take the latest date, but none that is still to come, and none of a few that lie far after the rest.

    Those are notice periods or slips. Taken for the end, they would add years without an event to every row.
    """
    start, end = _dates(table, spec)
    last_start = float(np.nanmax(np.r_[start, -400_000]))
    days = np.sort(
        np.r_[last_start, end[end <= max(day_number(date.today()), last_start)], start[~np.isnan(start)]]
    )
    gaps, few = np.diff(days), max(len(days) // 50, 1)
    usual = gaps[-5 * few : -few].mean() if len(gaps) > few else np.inf
    far = np.flatnonzero((gaps > max(30, 20 * usual)) & (days[:-1] >= last_start))
    return float(days[np.append(far[far >= len(gaps) - few], -1)[0]])


def _dates(table: Table, spec: Spec) -> tuple[Floats, Floats]:
    assert spec.survival and spec.survival.start
    start, end = table[spec.survival.start], table[spec.target]
    for column in (start, end):
        if column.kind != "date" and not column.missing.all():
            raise InputError(f"A start and an end must be dates, and {quoted(column.name)} is {column.kind}.")
    return start.numbers(), end.numbers()


def _usual_horizon(rows: Floats, is_dated: bool) -> float:
    """Take a round time near the median, by which there has been an event."""
    time, event = rows[~np.isnan(rows).any(axis=1)].T
    if not event.any():
        return 1.0
    first, middle = time[event > 0].min(), float(np.median(time))
    if is_dated and first <= USUAL_DAYS <= np.quantile(time, 0.75):
        return USUAL_DAYS
    wanted = max(min(middle, float(np.quantile(time[event > 0], 0.75))), first, time.max() / 100) or 1.0
    rounded = float(f"{wanted:.1g}")
    return rounded if first <= rounded < time.max() else float(wanted)


def follow_up(table: Table, spec: Spec) -> Floats:
    """Return each row's time, and 1 if it ended in the event. Either is NaN where it is unknown."""
    assert spec.survival is not None
    told, target = spec.survival, table[spec.target]
    if told.start:
        start, end = _dates(table, spec)
        until = last_day(table, spec) if told.until is None else told.until
        time, event = np.where(start <= until, np.fmin(end, until) - start, np.nan), 1.0 * (end <= until)
        if target.odd:  # a date that could not be read need not mean that it goes on
            texts = target.odd.texts
            goes_on = texts["mark"].to_numpy(bool) | [
                bool(_NOT_YET & set(words_in(text))) or "9999" in text for text in texts.index
            ]
            time[target.odd.rows[~goes_on[target.odd.codes] & np.isnan(end[target.odd.rows])]] = np.nan
    elif target.kind != "numeric":
        raise InputError(
            f"A duration must be a number, and {quoted(spec.target)} is {target.kind}. "
            "For an end date, name the start date."
        )
    else:
        time, event = target.values, np.ones(len(table))
    if told.event:
        marks = _levels(table[told.event])
        event = np.where(marks.missing, np.nan, event * (marks.in_levels((told.happened or "",)) == 0))
    if len(rows := np.flatnonzero(time < 0)) and not told.skip_negative:
        raise InputError(
            f"{quoted(spec.target)} is {f'before {quoted(told.start)}' if told.start else 'negative'} "
            f"in {count(len(rows), 'row')}, "
            f"such as row {rows[0] + 1:,}. Correct the file, or leave them out.",
            Fix("skip negative"),
        )
    return np.column_stack([np.where(time < 0, np.nan, time), event])


def horizon_in_words(spec: Spec) -> str:
    """A duration has the unit that its name gives, if any."""
    assert spec.survival and spec.survival.horizon
    name = "days" if spec.survival.start else spec.target.lower()
    unit = re.search(r"(?<![a-z])(hour|day|week|month|year)s?(?![a-z])", name)
    return exact(spec.survival.horizon) + (f" {unit[1]}{'s' * (spec.survival.horizon != 1)}" if unit else "")


def event_by_horizon(table: Table, spec: Spec) -> Target:
    assert spec.survival and spec.survival.horizon
    rows, horizon, within = follow_up(table, spec), spec.survival.horizon, horizon_in_words(spec)
    values = np.where(np.isnan(rows).any(axis=1), np.nan, rows[:, 1] * (rows[:, 0] <= horizon))
    return Target(table[spec.target], values, (f"no event by {within}", f"an event by {within}"), horizon)


def require_events(rows: Floats, spec: Spec) -> None:
    """`rows` are the training rows' follow-up."""
    assert spec.survival and spec.survival.horizon
    (time, event), horizon = rows.T, spec.survival.horizon
    if not event.any():
        raise InputError(f"There are no events in the training rows: none where {event_in_words(spec)}.")
    if not time[event > 0].min() <= horizon < time.max() + 1e-9 * (event[time == time.max()] == 0).any():
        raise InputError(
            f"The horizon must lie between the first event, at {exact(time[event > 0].min())}, "
            f"and the longest time of the training rows, {exact(time.max())}."
        )


def event_in_words(spec: Spec) -> str:
    assert spec.survival is not None
    told = spec.survival
    return (
        f"{quoted(told.event)} is {quoted(told.happened)}"
        if told.event
        else f"{quoted(spec.target)} has a date"
    )


def event_notes(table: Table, spec: Spec, rows: Floats) -> Iterator[Note]:
    assert spec.survival is not None
    told = spec.survival
    until = f", as of {table[told.start].text(told.until)}" if told.start and told.until else ""
    said = (
        f"The event is where {event_in_words(spec)}: "
        f"{int(rows[:, 1].sum()):,} of {count(len(rows), 'training row')}."
    )
    yield Note(
        "events", said + f" The others had not had it yet{until}." * (not rows[:, 1].all()), decision=True
    )
    if told.start and told.until and (later := int((table[spec.target].numbers() > told.until).sum())):
        said = (
            f"{quoted(spec.target)} is after the end of the records in {count(later, 'row')}, "
            "so those count as still waiting."
        )
        yield Note("later ends", said, spec.target, decision=True)


def time_title(spec: Spec) -> str:
    return f"Days since {spec.survival.start}" if spec.survival and spec.survival.start else spec.target
