"""How well the forecasts of back-tests did, beside a naive one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.table import Table
from ..design.timeline import times_of
from .ensemble import actuals
from .forecast import Forecast
from .uncertainty import Backtest


@dataclass(frozen=True, eq=False)
class Scores:
    """Each array is (origins, horizon), with NaN where nothing is scored.

    `naive_rule` names the other forecast.
    """

    origins: Ints
    actual: Floats
    misses: Floats
    naive_misses: Floats
    naive_rule: str

    @property
    def cases(self) -> int:
        return int((~np.isnan(self.misses)).sum())

    def metrics(self, naive: bool = False) -> dict[str, float]:
        scored = ~np.isnan(self.misses)
        misses, size = (
            (self.naive_misses if naive else self.misses)[scored],
            np.abs(self.actual[scored]).sum(),
        )
        if not len(misses):
            return dict.fromkeys(["mae", "wape", "rmse"], np.nan)
        return {
            "mae": float(np.abs(misses).mean()),
            "wape": float(np.abs(misses).sum() / (size or np.nan)),
            "rmse": float(np.sqrt((misses**2).mean())),
        }


def sealed_from(found: Forecast) -> int:
    """Return the first period of the test, which is the last horizon. A short history has none."""
    start = found.panel.end - found.options.horizon
    is_spared = start in found.backtest.origins and found.backtest.origins[0] < start
    return start if is_spared else found.panel.end


def backtest_scores(found: Forecast) -> Scores:
    return _scores(found, found.backtest.before(sealed_from(found)))


def scores_on_test(found: Forecast) -> Scores:
    tests = found.backtest
    at = tests.origins == sealed_from(found)
    return _scores(found, Backtest(tests.origins[at], tests.forecast[at], tests.actual[at], tests.power))


def held_in_test(found: Forecast) -> float:
    """Return the share of the test's periods in the intervals that earlier back-tests gave."""
    test, earlier = scores_on_test(found), found.backtest.before(sealed_from(found))
    reach = earlier.reach(
        found.backtest.forecast[found.backtest.origins == sealed_from(found)][0], found.spec.view.level
    )
    known = ~np.isnan(test.misses[0] + reach)
    return float((np.abs(test.misses[0]) <= reach)[known].mean()) if known.any() else np.nan


def _scores(found: Forecast, tests: Backtest) -> Scores:
    rule, lag = _naive_rule(found)
    steps, naive = np.arange(tests.actual.shape[1]), np.zeros(tests.actual.shape)
    for model in found.models:  # each counts just where its own forecast was scored
        y, origins = model.series.y, tests.origins - model.series.start
        is_scored = np.isin(origins, model.ensemble.origins)[:, None] & ~np.isnan(
            actuals(y, np.maximum(origins, 0), len(steps))
        )
        source, carried = (
            np.add.outer(origins, steps - lag * (steps // lag + 1)),
            np.array(pd.Series(y).ffill()),
        )
        naive += np.where(is_scored, np.where(source >= 0, carried[np.maximum(source, 0)], np.nan), 0)
    comparable = np.where(np.isnan(naive), np.nan, tests.actual)
    return Scores(tests.origins, comparable, tests.forecast - comparable, naive - comparable, rule)


def _naive_rule(found: Forecast) -> tuple[str, int]:
    """Look a year back if most back-tests can, and otherwise a week or one period."""
    calendar, origins = found.panel.calendar, found.backtest.origins
    known = np.median(origins) - found.history[0][0] if len(origins) else 0
    week = sum(calendar.weekmask) if calendar.period == "day" else 1
    year = 52 * week if calendar.period in ("day", "week") else round(calendar.per_year)
    if known >= year > 1:
        return f"the same {calendar.period} last year", year
    return ("the same day last week", week) if known >= week > 1 else ("the last value", 1)


def rows_in_test(found: Forecast, table: Table) -> Ints:
    assert found.spec.timeline is not None
    days = times_of(table, found.spec.timeline).days
    rows = np.flatnonzero(~np.isnan(days))
    return rows[found.panel.calendar.index(days[rows]) >= sealed_from(found)]
