"""What Stata, SPSS and SAS declare of a column of numbers: that they are dates, or codes with labels."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...words import exact
from ..column import Column
from ..spellings import NO_ANSWER

# Each kind of format, with its origin and how many of a NumPy unit a step is.
_DATES = {
    "dta": {
        r"%-?t[cC]": ("1960", 1, "ms"),
        r"%-?t?d": ("1960", 1, "D"),
        r"%-?tm": ("1960", 1, "M"),
        r"%-?tq": ("1960", 3, "M"),
        r"%-?th": ("1960", 6, "M"),
        r"%-?ty": ("0000", 1, "Y"),
    },
    "sav": {r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS": ("1582-10-14", 1, "s")},
    "sas": {
        r"DATETIME|DATEAMPM|DT|[BE]8601D[NTXZ]|IS8601D[NTZ]|MDYAMPM|NLDATM": ("1960", 1, "s"),
        r"DATE|DDMM|MMDD|MMYY|MON|YY|WEEK|WORDDAT|JUL|YEAR|QTR|DAY|DOW|EURDF|NLDATE|.*8601DA": (
            "1960",
            1,
            "D",
        ),
    },
}
_DEGREES = (
    r"(?i)\b(?:never|rarely|seldom|sometimes|often|always|(?:dis)?agree|(?:dis|un)?satisfied|(?:un)?likely|poor|"
    r"fair|good|excellent|bad|low|medium|high|mild|moderate(?:ly)?|severe|very|somewhat|slightly|extremely|"
    r"strongly|not at all|neutral|neither|less|more|daily|weekly|monthly|\d+)\b"
)


@dataclass(frozen=True)
class Codebook:
    labels: tuple[tuple[float, str], ...] = ()
    measure: str = ""  # SPSS's: nominal, ordinal or scale


def as_declared_dates(values: pd.Series, form: str, package: str) -> pd.Series:
    """pyreadstat converts only the commonest formats. A period is its first day."""
    if package == "dta" and re.match(r"%-?tw", form):  # a year has 52, and the first begins on 1 January
        return as_declared_dates(values // 52 + 1960, "%ty", package) + pd.to_timedelta(values % 52 * 7, "D")
    formats = _DATES.get(package, _DATES["sas"])
    if (
        found := next(
            (form_of_date for start, form_of_date in formats.items() if re.match(start, form)), None
        )
    ) is None:
        return values
    origin, step, unit = found
    steps = np.floor(values.to_numpy(float) * step).astype(f"timedelta64[{unit}]")
    return pd.Series((np.datetime64(origin) + steps).astype("datetime64[us]"))


def as_labelled(column: Column, book: Codebook, as_levels: bool | None) -> Column:
    """It keeps both codes and labels. New rows are told which of the two the model has."""
    if not book.labels or column.levels is not None or column.kind == "date":
        return column
    column, labels = replace(column, labels=book.labels), dict(book.labels)
    present = np.unique(column.values[~column.missing]).tolist()
    blank = {code for code in present if re.fullmatch(NO_ANSWER, labels.get(code, ""))}
    answers = [code for code in present if code not in blank]
    named = [code for code in answers if not re.fullmatch(rf"({exact(code)}\b[^.)]*)?", labels.get(code, ""))]
    is_number = 2 * len(named) <= len(answers) and not (named and book.measure == "nominal")
    if is_number if as_levels is None else not as_levels:
        return column.without_codes(blank) if blank else column
    graded = sum(bool(re.search(_DEGREES, labels[code])) for code in named)
    is_scale = book.measure != "nominal" and len(answers) > 2 and 2 * graded > len(answers)
    if as_levels or not (book.measure == "ordinal" or is_scale):
        return column.as_levels()
    # A step that nobody chose still lies between its neighbours.
    steps = sorted({*answers, *(code for code in labels if min(answers) < code < max(answers))} - blank)
    levels = tuple(dict.fromkeys(labels.get(code) or exact(code) for code in steps))
    labelled = column.as_levels()
    return replace(labelled, kind="ordinal", values=labelled.in_levels(levels), levels=levels)
