"""The regular periods of a series: days, working days, weeks, months, quarters or years."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..spec.records import Period

DAYS_IN: dict[Period, float] = {"day": 1, "week": 7, "month": 30.44, "quarter": 91.31, "year": 365.25}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
DAYS_IN_A_YEAR = 365.2425
EVERY_DAY = (True,) * 7


@dataclass(frozen=True)
class Calendar:
    """Numbers the periods. A day's `weekmask` has the weekdays that count, from Monday.

    `anchor` is a week's day, or the day within a longer period, by which it is named. There, −1 is the last.
    A week of `totals` begins on that day.
    Any other has it in the middle, since a weekly report can be a day late.
    """

    period: Period
    weekmask: tuple[bool, ...] = EVERY_DAY
    anchor: int = 0
    totals: bool = False

    @classmethod
    def of(cls, days: Floats) -> "Calendar | None":
        """Find the calendar that these dates follow, if they are about evenly spaced."""
        distinct = np.unique(np.floor(days[~np.isnan(days)]))
        if len(distinct) < 3:
            return None
        gap = float(np.median(np.diff(distinct)))
        period = next((name for name, size in DAYS_IN.items() if abs(gap / size - 1) < 0.1), None)
        return period and cls.by(period, distinct)

    @classmethod
    def by(cls, period: Period, days: Floats) -> "Calendar":
        days = np.unique(np.floor(days)).astype(np.int64)
        if period == "day":
            seen = np.bincount((days + 3) % 7, minlength=7) > 0
            return cls(period, tuple(seen.tolist()) if np.ptp(days) >= 14 else EVERY_DAY)
        if period == "week":
            return cls(period, anchor=int(np.bincount(days % 7).argmax()))
        plain = cls(period)
        at = plain.index(days * 1.0)
        if (plain.days(at + 1) - days == 1).mean() > 0.5:
            return cls(period, anchor=-1)
        return cls(period, anchor=int(min(np.median(days - plain.days(at)), DAYS_IN[period] - 3)))

    def index(self, days: Floats) -> Ints:
        whole = np.floor(days).astype(np.int64)
        if self.period == "day":
            return np.asarray(
                np.busday_count(np.datetime64(0, "D"), whole.astype("datetime64[D]"), self.weekmask)
            )
        if self.period == "week":
            return (whole - self.anchor + 3 * (not self.totals)) // 7
        return (
            whole.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) // _MONTHS_IN[self.period]
        )

    def days(self, index: Ints) -> Floats:
        if self.period == "day":
            return np.asarray(
                np.busday_offset(np.datetime64(0, "D"), index, "forward", self.weekmask).astype(float)
            )
        if self.period == "week":
            return index * 7.0 + self.anchor
        months = (index + (self.anchor < 0)) * _MONTHS_IN[self.period]
        return np.asarray(months.astype("datetime64[M]").astype("datetime64[D]").astype(float) + self.anchor)

    @property
    def per_year(self) -> float:
        return {"day": 365.25 * sum(self.weekmask) / 7, "week": 365.25 / 7}.get(
            self.period
        ) or 12 / _MONTHS_IN[self.period]

    @property
    def usual_horizon(self) -> int:
        return {"day": 4 * sum(self.weekmask), "week": 4, "month": 12, "quarter": 4, "year": 3}[self.period]


def year_phase(days: Floats) -> Floats:
    """Return how far through its year each day lies, from 0 to 1."""
    return days / DAYS_IN_A_YEAR % 1
