"""A date is held as its days since 1970."""

import re
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..notes import InputError

EPOCH = np.datetime64("1970-01-01", "us")
DAY = np.timedelta64(1, "D")
FIRST_DAY, LAST_DAY = date(1000, 1, 1), date(2999, 12, 31)
ZONE = r"^(|[A-Z][\w+-]*(/[A-Z][\w+-]*)*|[+-]\d\d:\d\d)$"  # a name such as Europe/Paris, or an offset


def as_dates(days: Floats) -> Any:
    return EPOCH + np.round(days * 86_400_000).astype("timedelta64[ms]")


def as_days(dates: Any) -> Floats:
    return np.asarray((np.asarray(dates, dtype="datetime64[us]") - EPOCH) / DAY)


def as_day(days: float) -> date:
    """The calendar day, kept within the years that the reader accepts."""
    inside = min(max(days, day_number(FIRST_DAY)), day_number(LAST_DAY))
    return date(1970, 1, 1) + timedelta(days=inside // 1)


def day_number(day: date) -> float:
    return float((day - date(1970, 1, 1)).days)


def in_zone(days: Floats, now: str, wanted: str) -> Floats:
    """The same moments by the clocks of another zone. Of an hour that comes twice, the first is taken."""
    try:
        moments = pd.DatetimeIndex(as_dates(days)).tz_localize(now, np.ones(len(days), bool), "shift_forward")
        return as_days(moments.tz_convert(wanted).tz_localize(None))
    except KeyError as error:
        raise InputError(f"One of the time zones {now} and {wanted} is unknown on this machine.") from error


def by_local_clocks(moments: pd.DatetimeIndex) -> tuple[Floats, str]:
    """A day is that of the clocks where it happened. Also their zone, or UTC if that has no usual name."""
    zone = re.sub(r"^UTC(?=[+-])", "", str(moments.tz or ""))
    if not re.match(ZONE, zone):
        moments, zone = moments.tz_convert("UTC"), "UTC"
    return as_days(moments.tz_localize(None)), zone
