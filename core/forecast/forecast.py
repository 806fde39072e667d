"""The forecast of a table: a model of each series, and what follows from them for one or for all together."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.table import Table
from ..design.derived import prepared
from ..lazy import lazy
from ..notes import Fix, InputError, Note, leave_out
from ..progress import report
from ..results.predict.predictor import beside
from ..spec import Forecasting, Planned, Spec, Timeline
from ..words import count, names, quoted
from .design import Design
from .ensemble import Ensemble, actuals, fit_ensemble
from .panel import Panel, Series, panel_of
from .plans import encoded, future_values, term_places
from .seasons import FEWEST_CYCLES, seasons_of
from .uncertainty import Backtest, rolling_origins

FEWEST_TO_START = 3
MOST_WORK = 400_000  # periods, of all the series together
TOO_LOW, FAR_BELOW = 0.7, 2.5  # as a share of its forecast, and as a multiple of that forecast's 90% reach


@dataclass(frozen=True, eq=False)
class SeriesModel:
    series: Series
    ensemble: Ensemble

    def rows(self, panel: Panel, future: Floats) -> Floats:
        """Return the design of the future periods, with these values of the features."""
        design, past = self.ensemble.design, len(self.series.y)
        features = encoded(panel.features, self.series, future)[past:]
        return np.hstack([design.X[past:, : design.places[-1].start], features])

    def predict(self, panel: Panel, future: Floats) -> Floats:
        return self.bounded(self.ensemble.predict(self.rows(panel, future)))

    def bounded(self, values: Floats) -> Floats:
        return np.maximum(values, 0) if np.nanmin(self.series.y) >= 0 else values


@dataclass(frozen=True, eq=False)
class Outlook:
    """The next periods, and their total with its interval."""

    index: Ints
    prediction: Floats
    lower: Floats
    upper: Floats
    total: tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Forecast:
    """It is the sum of its `models`. `origins` are the periods at which back-tests began."""

    spec: Spec
    panel: Panel
    models: tuple[SeriesModel, ...]
    origins: Ints
    notes: tuple[Note, ...]

    @property
    def options(self) -> Forecasting:
        assert self.spec.forecast is not None
        return self.spec.forecast

    def of(self, series: str | None) -> "Forecast":
        """Return the forecast of one series or, for None, of all."""
        return replace(
            self, models=tuple(model for model in self.models if series in (None, model.series.name))
        )

    @lazy
    def history(self) -> tuple[Ints, Floats]:
        """Return the periods and their values. A series counts as 0 before it began."""
        start = min(model.series.start for model in self.models)
        values = [np.pad(model.series.y, (model.series.start - start, 0)) for model in self.models]
        return np.arange(start, self.panel.end), np.sum(values, axis=0)

    @lazy
    def backtest(self) -> Backtest:
        """Sum each period over the series that were forecast for it and have its value."""
        horizon = self.options.horizon
        forecasts, values = np.full((2, len(self.models), len(self.origins), horizon), np.nan)
        for at, model in enumerate(self.models):
            made = np.searchsorted(self.origins, model.ensemble.origins + model.series.start)
            forecasts[at, made] = model.bounded(model.ensemble.backtests)
            values[at, made] = actuals(model.series.y, model.ensemble.origins, horizon)
        scored = ~np.isnan(values)
        made = ~np.isnan(forecasts).all(axis=(0, 2))
        forecast = np.where(
            scored.any(axis=0), np.nansum(forecasts * scored, axis=0), np.nansum(forecasts, axis=0)
        )
        actual = np.where(scored.any(axis=0), np.nansum(values, axis=0), np.nan)
        power = float(np.mean([model.ensemble.log_share for model in self.models]))
        return Backtest(self.origins[made], forecast[made], actual[made], power)

    def future(self, model: SeriesModel, plan: Iterable[Planned] | None = None) -> Floats:
        return future_values(
            self.panel, model.series, self.options.horizon, self.options.plan if plan is None else plan
        )

    def outlook(self, plan: Sequence[Planned] | None = None) -> Outlook:
        prediction = np.sum(
            [model.predict(self.panel, self.future(model, plan)) for model in self.models], axis=0
        )
        level, total = self.spec.view.level, float(prediction.sum())
        reach, of_total = (
            self.backtest.reach(prediction, level),
            self.backtest.reach_of_total(prediction, level),
        )
        floor = 0 if all(np.nanmin(model.series.y) >= 0 for model in self.models) else -np.inf
        index = self.panel.end + np.arange(len(prediction))
        ends = float(np.maximum(total - of_total, floor)), total + of_total
        return Outlook(
            index, prediction, np.maximum(prediction - reach, floor), prediction + reach, (total, *ends)
        )

    def to_frame(self) -> pd.DataFrame:
        """Give a row to each future period of each series."""
        timeline, frames = self.spec.timeline or Timeline(), []
        for model in self.models:
            found = replace(self, models=(model,)).outlook()
            given = {timeline.series: model.series.name} if timeline.series else {}
            given |= {
                "date" if timeline.within else timeline.time: self.panel.labels(found.index).astype(str)
            }
            frames.append(
                beside(
                    pd.DataFrame(given),
                    pd.DataFrame({key: getattr(found, key) for key in ("prediction", "lower", "upper")}),
                )
            )
        return pd.concat(frames, ignore_index=True)


def forecast_of(table: Table, spec: Spec) -> Forecast:
    """`table` is as it was read. Neither the plans nor the view change the fit."""
    found = _fitted(spec, panel := panel_of(prepared(table, spec), spec))
    is_low = [
        not found.options.keep_last and _ends_too_low(replace(found, models=(each,))) for each in found.models
    ]
    if not any(is_low):
        return found
    series = tuple(
        replace(each, y=np.r_[each.y[:-1], np.nan]) if low else each
        for each, low in zip(panel.series, is_low, strict=True)
    )
    of = f" of {names(compress((each.name for each in series), is_low), 3)}" * (not all(is_low))
    said = (
        f"The last {panel.calendar.period}{of} is far below its forecast, "
        "so it is taken as not yet complete, and left out."
    )
    note = Note("incomplete period", said, fix=Fix("keep last", on_trial=False), decision=True)
    return _fitted(spec, replace(panel, series=series, notes=(note, *panel.notes)))


def _ends_too_low(found: Forecast) -> bool:
    tests, last = found.backtest, found.panel.end - 1
    if not len(tests.origins) or tests.origins[-1] != last or np.nanmin(found.history[1]) < 0:
        return False
    expected, actual = tests.forecast[-1], tests.actual[-1, 0]
    return bool(
        actual < TOO_LOW * expected[0]
        and actual < expected[0] - FAR_BELOW * tests.before(last).reach(expected, 0.9)[0]
    )


def _fitted(spec: Spec, panel: Panel) -> Forecast:
    assert spec.forecast is not None
    if sum(len(series.y) for series in panel.series) > MOST_WORK:
        raise InputError(
            f"The series have over {MOST_WORK:,} periods in all. "
            "Total them by a longer period, or filter them."
        )
    horizon, start, models = spec.forecast.horizon, min(series.start for series in panel.series), []
    periods = panel.end - start
    cycle = max(
        (season.length for season in seasons_of(panel.calendar, np.arange(start, panel.end), periods)),
        default=0,
    )
    origins = start + rolling_origins(periods, horizon, cycle)
    for done, series in enumerate(panel.series):
        report("Forecasting", done / len(panel.series))
        known = ~np.isnan(series.y)
        seasons = seasons_of(panel.calendar, np.arange(series.start, panel.end + horizon), int(known.sum()))
        design = Design(seasons, encoded(panel.features, series, future_values(panel, series, horizon, ())))
        own = origins[origins >= series.start + FEWEST_TO_START] - series.start
        models.append(SeriesModel(series, fit_ensemble(series.y, design, own, horizon)))
    return Forecast(spec, panel, tuple(models), origins, (*panel.notes, *_plainer(panel, models)))


def _plainer(panel: Panel, models: Sequence[SeriesModel]) -> Iterator[Note]:
    """Say what a short history has ruled out."""
    calendar, designs = panel.calendar, {model.series.name: model.ensemble.design for model in models}
    yearless = [
        name for name, design in designs.items() if all(season.name != "year" for season in design.seasons)
    ]
    if yearless and calendar.period != "year" and not (panel.is_counted and calendar.period == "day"):
        needed = count(int(np.ceil(FEWEST_CYCLES * calendar.per_year)), calendar.period)
        of = f" of {names(yearless, 3)}" * (len(models) > 1)
        yield Note(
            "short history",
            f"The history{of} is too short for a yearly season, "
            f"which takes {needed}, so the forecast has none.",
            decision=True,
        )
    for column, at in zip(panel.features, term_places(panel.features), strict=True):
        usable = (
            m.ensemble.design.usable(~np.isnan(m.series.y))[m.ensemble.design.places[-1]][at] for m in models
        )
        if not any(flags.any() for flags in usable):
            said = (
                f"{quoted(column.name)} has no effect here: "
                "it does not vary over time, or the history is too short."
            )
            yield Note("constant feature", said, column.name, warning=True, fix=leave_out(column.name))
