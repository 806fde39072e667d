"""Dates in the usual spellings."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats
from ..days import as_days

_CLOCK = r"(?:[ T,]+\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AaPp][Mm])? ?(?:Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?)?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR_FIRST = rf"[12]\d{{3}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_CLOCK}|[12]\d{{3}}-[01]\d|[12]\d{{7}}T\d{{4,6}}Z?"
_YEAR_LAST = rf"(\d{{1,2}})(?:[-/]|\. ?)(\d{{1,2}})(?:[-/]|\. ?)([12]\d{{3}}|\d\d)({_CLOCK})"
_NAMED_MONTH = (
    rf"(?:[A-Z][a-z]{{2,8}},? )?(?:{_DAY}[- /]?{_MONTH}|{_MONTH}[- /]{_DAY}),?[- /]?(?:\d{{4}}|\d\d){_CLOCK}"
    rf"|{_MONTH}[- ]\d{{4}}"
)
_MONTH_AND_SHORT_YEAR = rf"{_MONTH}-\d\d"
_MONTH_SLASH_YEAR = r"(0?[1-9]|1[0-2])/((?:19|20)\d\d)"
_YEAR_SLASH_MONTH = r"((?:19|20)\d\d)/(0[1-9]|1[0-2])"
_UNIX = rf"[A-Z][a-z]{{2}} {_MONTH} {_DAY} \d\d:\d\d:\d\d (?:UTC |GMT )?\d{{4}}"
_EAST_ASIAN = r"(\d{4})[年년] ?(\d{1,2})[月월] ?(\d{1,2})[日일]"


@dataclass(frozen=True, eq=False)
class Dates:
    """`days` since 1970 is NaN where a text is not a date. `doubt` is one that could be read two ways."""

    days: Floats
    day_first: bool | None
    doubt: str | None


def looks_like_date(texts: pd.Series) -> Bools:
    months = [_MONTH_AND_SHORT_YEAR, _MONTH_SLASH_YEAR, _YEAR_SLASH_MONTH]
    forms = "|".join([_YEAR_FIRST, _YEAR_LAST, _NAMED_MONTH, _UNIX, _EAST_ASIAN, *months])
    return np.asarray(texts.str.fullmatch(f"(?:{forms})"), dtype=bool)


def parse_dates(
    texts: pd.Series, told: bool | None, day_first_by_habit: bool, digits_only: bool = False
) -> Dates:
    """Times with an offset are taken to UTC. `digits_only` also accepts 2021, 202103 and 20210304."""
    texts = texts.str.replace(f"^{_EAST_ASIAN}$", r"\1-\2-\3", regex=True)
    texts = texts.str.replace(f"^{_MONTH_SLASH_YEAR}$", r"\2-\1-01", regex=True)
    texts = texts.str.replace(f"^{_YEAR_SLASH_MONTH}$", r"\1-\2-01", regex=True)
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
    texts = texts.str.replace(rf"^({_MONTH})-(\d\d)$", r"1 \1 \2", regex=True)
    texts = texts.where(~texts.str.match(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)"))
    days = np.array(_days(texts, "ISO8601"))
    unread = np.isnan(days) & texts.notna().to_numpy()
    days[unread] = _days(_with_century(texts[unread]), "mixed")
    return Dates(days, day_first, doubt)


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
    differing = texts[first != second]
    return habit or "." in texts.iloc[0][:3], differing.iloc[0] if len(differing) else None


def _days(texts: pd.Series, form: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return as_days(pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.tz_localize(None))
