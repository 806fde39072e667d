"""A forecast's features: what they were, what is planned for them, and what is assumed for the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..data.column import Column
from ..data.combined.matching import level_places, named_alike
from ..data.table import Table
from ..design.timeline import times_of
from ..notes import InputError
from ..results.predict.new_rows import Input, conformed
from ..spec import MOST_PLANNED, Planned, Spec, Timeline
from ..words import names, quoted
from .panel import Panel, Series


def is_switch(column: Column) -> bool:
    return column.levels is not None or bool(np.isin(column.values[~column.missing], [0, 1]).all())


def assumed(column: Column, history: Floats) -> float:
    """A number stays at its last value. A yes or no, or a category, is what it usually is."""
    known = history[~np.isnan(history)]
    if not len(known):
        return 0.0
    return float(np.bincount(known.astype(int)).argmax() if is_switch(column) else known[-1])


def future_values(panel: Panel, series: Series, horizon: int, plan: Iterable[Planned]) -> Floats:
    """Return (horizon, features). What is planned for one series overrules what is planned for all."""
    values = np.tile(
        [assumed(*pair) for pair in zip(panel.features, series.features.T, strict=True)], (horizon, 1)
    )
    places = {column.name: at for at, column in enumerate(panel.features)}
    ours = [
        (at, entry)
        for at, entries in enumerate((panel.planned, plan))
        for entry in entries
        if entry.column in places and entry.series in (None, series.name)
    ]
    ours.sort(key=lambda pair: (pair[0], pair[1].series is not None))
    steps = panel.calendar.index(np.array([entry.day for _, entry in ours])) - panel.end
    for step, (_, entry) in zip(steps, ours, strict=True):
        levels = panel.features[places[entry.column]].levels
        if 0 <= step < horizon and (
            isinstance(entry.value, float) if levels is None else entry.value in levels
        ):
            values[step, places[entry.column]] = (
                entry.value if levels is None else levels.index(str(entry.value))
            )
    return values


def encoded(features: Sequence[Column], series: Series, future: Floats) -> Floats:
    """Return the columns of the past and the future. A gap takes the value before it, or the first."""
    filled = pd.DataFrame(np.vstack([series.features, future])).ffill().bfill().to_numpy()
    columns = [
        x[:, None] if column.levels is None else np.eye(len(column.levels))[x.astype(int), 1:]
        for column, x in zip(features, filled.T, strict=True)
    ]
    return np.hstack([np.zeros((len(filled), 0)), *columns])


def term_places(features: Sequence[Column]) -> list[slice]:
    ends = np.cumsum([0, *(1 if column.levels is None else len(column.levels) - 1 for column in features)])
    return [slice(*pair) for pair in pairwise(ends)]


def plan_from(given: Table, panel: Panel, spec: Spec) -> tuple[Planned, ...]:
    """Read a file of future values. Without the time's column, its rows are the next periods in order."""
    timeline = spec.timeline or Timeline()
    own = named_alike([*timeline.columns, *spec.chosen], given)
    if not own.keys() & set(spec.chosen):
        raise InputError(
            f"{given.name} has none of the forecast's features ({names(spec.chosen) or 'it has none'})."
        )
    days = panel.calendar.days(panel.end + np.arange(len(given)))
    if timeline.time in own:
        days = times_of(given, Timeline(own[timeline.time], own.get(timeline.within or ""))).days
    elif timeline.series in own:
        raise InputError(
            f"{given.name} has several series, so it needs the column {quoted(timeline.time)} too."
        )
    series = (
        [None] * len(given)
        if timeline.series not in own
        else _matched(given[own[timeline.series]], [each.name for each in panel.series])
    )
    found = []
    for column in (column for column in panel.features if column.name in own):
        values = _values(given[own[column.name]], column, given)
        found += [
            Planned(column.name, *entry)
            for entry in zip(days.tolist(), values, series, strict=True)
            if entry[1] is not None and not np.isnan(entry[0])
        ]
    future = [
        entry
        for entry, at in zip(found, panel.calendar.index(np.array([e.day for e in found])), strict=True)
        if at >= panel.end
    ]
    if not future or len(future) > MOST_PLANNED:
        raise InputError(
            f"{given.name} must have from 1 to {MOST_PLANNED:,} values for periods after the history."
        )
    return tuple(future)


def _values(given: Column, column: Column, table: Table) -> list[Any]:
    known = Input(
        column.name,
        column.kind,
        column.levels,
        column.unit,
        None,
        "free",
        (),
        None,
        is_switch=is_switch(column) and column.levels is None,
    )
    same = conformed(replace(table, columns={column.name: replace(given, name=column.name)}), (known,))[
        column.name
    ]
    if column.levels is not None:
        return _matched(same, column.levels)
    return [None if np.isnan(value) else value for value in same.values.tolist()]


def _matched(column: Column, known: Sequence[str]) -> list[Any]:
    column = column.as_levels()
    places = level_places(column.levels or (), known)
    if strangers := [level for level, at in zip(column.levels or (), places, strict=True) if at < 0]:
        raise InputError(
            f"The history has no {names(strangers)} in {quoted(column.name)}. It has {names(known)}."
        )
    return [known[places[code]] if code >= 0 else None for code in column.values]
