"""Dates in the usual spellings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Bools, Floats
from ..days import as_days

_ZONE = r"(?:Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d?:?(?:\d\d)?)?"
_CLOCK = rf"(?:[ T,:]+\d{{1,2}}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AaPp][Mm])? ?{_ZONE})?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR_FIRST = rf"[12]\d{{3}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_CLOCK}|[12]\d{{3}}-[01]\d|[12]\d{{7}}T\d{{4,6}}Z?"
_YEAR_LAST = rf"(\d{{1,2}})(?:[-/]|\. ?)(\d{{1,2}})(?:[-/]|\. ?)([12]\d{{3}}|\d\d)({_CLOCK})"
_NAMED_MONTH = (
    rf"(?:[A-Z][a-z]{{2,8}},? )?(?:{_DAY}[- /]?{_MONTH}|{_MONTH}[- /]{_DAY}),?[- /]?(?:\d{{4}}|\d\d){_CLOCK}"
    rf"|{_MONTH}[- ]\d{{4}}"
)
_UNIX = rf"[A-Z][a-z]{{2}} {_MONTH} {_DAY} \d\d:\d\d:\d\d (?:UTC |GMT )?\d{{4}}"
_YEAR = r"((?:19|20)\d\d)"
_FIRST_MONTHS = {"Q1": 1, "Q2": 4, "Q3": 7, "Q4": 10, "[HS]1": 1, "[HS]2": 7}
PERIODS = {
    rf"{_YEAR}[- ]?M(0?[1-9]|1[0-2])": r"\1-\2-01",
    **{rf"{_YEAR}[- ]?{part}": rf"\1-{month}-01" for part, month in _FIRST_MONTHS.items()},
    **{rf"{part}[- /]?{_YEAR}": rf"\1-{month}-01" for part, month in _FIRST_MONTHS.items()},
}
# Spellings that pandas does not know, each with one that it does. A period is its first day.
_RESPELT = {
    r"(\d{4})[年년] ?(\d{1,2})[月월] ?(\d{1,2})[日일]": r"\1-\2-\3",
    rf"(0?[1-9]|1[0-2])/{_YEAR}": r"\2-\1-01",
    rf"{_YEAR}/(0[1-9]|1[0-2])": r"\1-\2-01",
    rf"({_MONTH})-(\d\d)": r"1 \1 \2",
    **PERIODS,
}
_DURATION = r"(?:(\d+) days?,? )?(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)"


@dataclass(frozen=True, eq=False)
class Dates:
    """`days` since 1970 is NaN where a text is not a date. `doubt` is one that could be read two ways."""

    days: Floats
    day_first: bool | None
    doubt: str | None
    zone: str


def looks_like_date(texts: pd.Series) -> Bools:
    if texts.str.fullmatch(r"-?\d*\.?\d*|\D*").all():  # the whole pattern takes 10 ms to compile
        return np.zeros(len(texts), dtype=bool)
    forms = "|".join([_YEAR_FIRST, _YEAR_LAST, _NAMED_MONTH, _UNIX, *_RESPELT])
    # pandas would first parse this long pattern in Python, at every call.
    return np.asarray(pc.match_substring_regex(pa.array(texts), f"^(?:{forms})$").fill_null(False))


def parse_dates(
    texts: pd.Series, told: bool | None, day_first_by_habit: bool, digits_only: bool = False
) -> Dates:
    """Times with an offset are taken to UTC. `digits_only` also accepts 2021, 202103 and 20210304."""
    if texts.str.fullmatch(f"(?:{'|'.join(_RESPELT)})").any():
        for form, plain in _RESPELT.items():
            texts = texts.str.replace(f"^{form}$", plain, regex=True)
    if digits_only:
        texts = texts.str.replace(r"^([12]\d{3})([01]\d)?([0-3]\d)?$", r"\1-\2-\3", regex=True)
        texts = texts.str.replace(r"^(\d{4})--$", r"\1-01-", regex=True).str.rstrip("-")
    texts = texts.where(looks_like_date(texts))
    year_last = texts.str.fullmatch(_YEAR_LAST).to_numpy(dtype=bool)
    day_first, doubt = None, None
    if year_last.any():
        day_first, doubt = _order(texts[year_last], told, day_first_by_habit)
        # Rewritten year first, because pandas would quietly swap day and month in a date that does not fit.
        order = r"\3-\2-\1\4" if day_first else r"\3-\1-\2\4"
        swapped = texts.str.replace(f"^{_YEAR_LAST}$", order, regex=True)
        swapped = swapped.str.replace(r"^([0-4]\d-)", r"20\1", regex=True).str.replace(
            r"^(\d\d-)", r"19\1", regex=True
        )
        texts = texts.where(~year_last, swapped)
    texts = texts.where(~texts.str.match(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)"))
    days = np.array(_days(texts, "ISO8601"))
    unread = np.isnan(days) & texts.notna().to_numpy()
    days[unread] = _days(_with_century(_with_plain_clock(texts[unread])), "mixed")
    has_offset = texts.dropna()[:100].str.contains(r":\d\d\S* ?(?:[AaPp][Mm] ?)?(?:Z$|UTC|GMT|[+-]\d)").any()
    return Dates(days, day_first, doubt, "UTC" * bool(has_offset))


def looks_like_duration(texts: pd.Series) -> Bools:
    return np.asarray(texts.str.fullmatch(_DURATION), dtype=bool)


def parse_durations(texts: pd.Series) -> Floats:
    """Read durations in the unit of their last part: 1:30:00 is 5400, and 1:30 is 90."""
    parts = texts.str.extract(f"^{_DURATION}$").astype(float)
    return np.asarray(parts.fillna({0: 0, 1: 0}) @ np.array([86_400, 3600, 60, 1]))


def _with_plain_clock(texts: pd.Series) -> pd.Series:
    """SAS puts a colon before the time, and pandas would take GMT+2 for two hours behind."""
    texts = texts.str.replace(r"^(\d\d?[A-Za-z]{3}\d+):", r"\1 ", regex=True)
    texts = texts.str.replace(r"(?:UTC|GMT)([+-])", r"\1", regex=True)
    return texts.str.replace(r"(:\d\d ?(?:[AaPp][Mm])? ?[+-])(\d)(:\d\d)?$", r"\g<1>0\2\3", regex=True)


def _with_century(texts: pd.Series) -> pd.Series:
    """4-Mar-68 is in 1968, as 4/3/68 is. pandas would choose the century by today's date."""
    before_year = rf"^({_DAY}[- /]?{_MONTH}[- /]|{_MONTH}[- /]{_DAY},?[- /])"
    texts = texts.str.replace(rf"{before_year}([0-4]\d)\b", r"\1 20\2", regex=True)
    texts = texts.str.replace(rf"{before_year}([5-9]\d)\b", r"\1 19\2", regex=True)
    return texts.str.replace(r"([- /]) (\d{4})", r"\1\2", regex=True)


def _order(texts: pd.Series, told: bool | None, habit: bool) -> tuple[bool, str | None]:
    if told is not None:
        return told, None
    first, second = (
        texts.str.replace(f"^{_YEAR_LAST}$", part, regex=True).astype(int) for part in (r"\1", r"\2")
    )
    day_first_votes, month_first_votes = int((first > 12).sum()), int((second > 12).sum())
    if day_first_votes != month_first_votes:
        return day_first_votes > month_first_votes, None
    years = texts.str.replace(f"^{_YEAR_LAST}$", r"\3", regex=True).nunique()
    for is_day_first, day, month in ((True, first, second), (False, second, first)):
        if (
            years > 1 and (day == 1).all() and month.nunique() > 3
        ):  # the first of each month, not only early January
            return is_day_first, None
    differing = texts[first != second]
    return habit or "." in texts.iloc[0][:3], differing.iloc[0] if len(differing) else None


def _days(texts: pd.Series, form: str) -> Any:
    return as_days(pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.tz_localize(None))
