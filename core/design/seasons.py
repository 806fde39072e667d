"""A date's seasons as terms, and whether residuals have one."""

from calendar import day_name, month_name
from collections.abc import Iterator

import numpy as np
from scipy.special import fdtrc

from ..arrays import Floats, Ints
from ..data.calendar import DAYS_IN_A_YEAR, Calendar
from ..data.days import as_dates
from ..expressions.tree import Expression, Value, call, equal
from ..spec.records import Cycle

CYCLE_NAMES: dict[Cycle, str] = {"weekday": "the weekday", "month": "the month", "year": "the time of year"}
YEAR_KNOTS = 12
NOTICEABLE, CHANCE = 0.01, 0.001


def season_terms(name: str, day: Expression, cycle: Cycle) -> Iterator[tuple[str, Value]]:
    """Yield names and expressions that run from 0 to 1. Each cycle leaves out its first, as the reference."""
    if cycle == "weekday":
        weekday = _fraction((call("floor", day) + 3.5) / 7.0) * 7.0  # the middle of a day, from Monday
        yield from (
            (f"{name} on {day_name[at]}", equal(call("floor", weekday), at * 1.0)) for at in range(1, 7)
        )
    elif cycle == "month":
        yield from (
            (f"{name} in {month_name[at]}", equal(call("month", day), at * 1.0)) for at in range(2, 13)
        )
    else:
        for at in range(1, YEAR_KNOTS):
            away = (
                call("abs", _fraction(day / DAYS_IN_A_YEAR + (0.5 - (at + 0.5) / YEAR_KNOTS)) - 0.5)
                * YEAR_KNOTS
            )
            far, near = (call("^", call("max", reach - away, 0.0), 3) for reach in (2.0, 1.0))
            yield f"{name} near {month_name[at + 1]}", far / 4.0 - near  # a cubic B-spline round the year


def _fraction(x: Value) -> Value:
    return x - call("floor", x)


def seasons_in(days: Floats, residuals: Floats) -> dict[Cycle, float]:
    """Return each cycle that is beyond chance, with the share of the residuals' variance that it has."""
    days, residuals = days[~np.isnan(days)], residuals[~np.isnan(days)]
    if len(days) < 20:
        return {}
    calendar, (time, residuals) = Calendar.of(days), (days - days.mean(), residuals - residuals.mean())
    residuals = residuals - time * (time @ residuals) / (time @ time or 1)
    is_monthly = calendar is not None and calendar.period in ("month", "quarter")
    groups: dict[Cycle, Ints] = {} if is_monthly else {"weekday": (days // 1 % 7).astype(int)}
    if np.ptp(days) >= 1.5 * DAYS_IN_A_YEAR:  # within one year, a season cannot be told from a trend
        groups["month" if is_monthly else "year"] = as_dates(days).astype("datetime64[M]").astype(int) % 12
    found = {}
    for cycle, group in groups.items():
        sizes = np.bincount(group)
        share = float(
            (np.bincount(group, residuals) ** 2 / np.maximum(sizes, 1)).sum()
            / (residuals @ residuals or np.inf)
        )
        df = np.count_nonzero(sizes) - 1
        if (
            df
            and share > NOTICEABLE
            and fdtrc(df, len(days) - df - 2, share / df * (len(days) - df - 2) / max(1 - share, 1e-12))
            < CHANCE
        ):
            found[cycle] = share
    return found
