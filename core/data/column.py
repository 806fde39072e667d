"""One typed column."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..lazy import lazy
from ..spec import Kind, Meaning
from ..words import exact, words_in
from .days import as_dates

_THINGS = (
    "account|animal|bank|case|child|client|cluster|company|cust|customer|emp|employee|fam|family|farm|firm|"
    "hh|home|hospital|house|household|invoice|item|loan|member|obs|order|parcel|participant|patient|person|"
    "player|plot|policy|product|property|pupil|record|resp|respondent|row|sample|sch|school|session|shop|"
    "site|store|student|subj|subject|teacher|team|trial|unit|user|village|worker"
)
# A trial's or a session's number says when, and is no ID.
_ID_COMPOUND = re.compile(
    f"id(code|no|nr|num|number|var|{_THINGS})|({_THINGS})id(code)?|(?!trial|session|order)({_THINGS})(no|nr|number)"
)

SHARE = "share of 1"  # the unit of percentages that are left as fractions


@dataclass(frozen=True, eq=False)
class OddCells:
    """The filled cells of a column of numbers or dates that do not simply hold one.

    `texts` is indexed by the distinct texts. It has the `number` in each, what it `means`, and whether it is
    a usual `mark` for no value. `rows` are the table's, and `codes` their positions in `texts`.
    """

    texts: pd.DataFrame
    rows: Ints
    codes: Ints

    @property
    def values(self) -> Floats:
        means = self.texts["means"]
        values = np.select([means == "number", means == "zero"], [self.texts["number"], 0.0], np.nan)
        return values[self.codes]

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.texts))

    def __add__(self, other: "OddCells") -> "OddCells":
        codes = np.r_[self.codes, other.codes + len(self.texts)]
        return OddCells(pd.concat([self.texts, other.texts]), np.r_[self.rows, other.rows], codes)

    def meaning(self, told: Mapping[str, Meaning]) -> "OddCells":
        given = self.texts.index.to_series().map(
            {text: means for text, means in told.items() if means != "level"}
        )
        return replace(self, texts=self.texts.assign(means=given.fillna(self.texts["means"])))


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are floats (days since 1970 for a date; NaN if missing) or, where there are `levels`,
    positions in them (−1 if missing).

    `labels` are a statistics package's names for its codes. `missing_codes` are numbers that stand for no
    answer. `zone` is that of times which the source fixed in one.
    """

    name: str
    kind: Kind
    values: np.ndarray[Any, Any]
    levels: tuple[str, ...] | None = None
    unit: str = ""
    about: str = ""
    odd: OddCells | None = None
    labels: tuple[tuple[float, str], ...] = ()
    missing_codes: tuple[float, ...] = ()
    zone: str = ""

    @property
    def is_quantity(self) -> bool:
        return self.kind in ("numeric", "date", "ordinal")

    @lazy
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.values) if self.levels is None else self.values < 0)

    @lazy
    def _squares(self) -> float:
        """NaN if any value is, and finite only if all are: one quick look answers both."""
        with np.errstate(all="ignore"):
            return float(np.dot(self.values, self.values))

    @lazy
    def has_gaps(self) -> bool:
        return math.isnan(self._squares) if self.levels is None else bool(self.values.min(initial=0) < 0)

    @property
    def has_infinities(self) -> bool:
        return not math.isfinite(self._squares) and bool(np.isinf(self.values).any())

    @lazy
    def ends(self) -> tuple[float, float]:
        """The lowest value and the highest. Both are NaN if it has none."""
        present = self.values[~self.missing] if self.has_gaps else self.values
        return (float(present.min()), float(present.max())) if len(present) else (np.nan, np.nan)

    @property
    def varies(self) -> bool:
        return self.ends[0] < self.ends[1]

    def but(self, **labels: Any) -> "Column":
        """Itself if nothing changes, so that what it has worked out about its values is kept."""
        return (
            self
            if all(getattr(self, name) == new for name, new in labels.items())
            else replace(self, **labels)
        )

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit and self.unit not in self.name else self.name

    def numbers(self, rows: Ints | slice = slice(None)) -> Floats:
        """An ordinal counts as its rank: 0, 1, 2…"""
        values = self.values[rows] if isinstance(rows, slice) else self.values.take(rows)
        return values if self.levels is None else np.where(values < 0, np.nan, values)

    def shown(self, rows: Ints | slice = slice(None)) -> Any:
        """The values as a person would see them."""
        values = self.values[rows]
        if self.levels is not None:
            return np.array([*self.levels, None], dtype=object)[values]
        return as_dates(values) if self.kind == "date" else values

    def text(self, value: float) -> str:
        if self.levels is not None:
            return self.levels[int(value)]
        if self.kind == "date":
            return str(as_dates(np.array([value]))[0].astype("datetime64[s]")).removesuffix("T00:00:00")
        return exact(value)

    def as_levels(self) -> "Column":
        """Numbers and dates become their labels or their texts, in order of size."""
        if self.levels is not None:
            return self
        codes, distinct = pd.factorize(self.values, sort=True)
        named = dict(self.labels)
        if not named and self.kind != "date" and ((distinct % 1 == 0) & (np.abs(distinct) < 1e15)).all():
            # IDs come by the hundred thousand, and this way is far quicker.
            return replace(
                self, kind="nominal", values=codes, levels=tuple(map(str, distinct.astype(np.int64).tolist()))
            )
        texts = [named.get(value) or self.text(value) for value in distinct]
        relabel, labels = pd.factorize(np.array(texts, dtype=object))
        return replace(self, kind="nominal", values=np.r_[relabel, -1][codes], levels=tuple(labels))

    def without_codes(self, codes: Collection[float]) -> "Column":
        """They become odd cells that mean missing, so that a user can have them back."""
        found, rows = sorted(codes), np.flatnonzero(np.isin(self.values, list(codes)))
        facts = {"number": found, "means": "missing", "mark": True}
        odd = OddCells(
            pd.DataFrame(facts, list(map(exact, found))), rows, np.searchsorted(found, self.values[rows])
        )
        values = self.values.copy()
        values[rows] = np.nan
        odd = self.odd + odd if self.odd else odd
        return replace(self, values=values, odd=odd, missing_codes=(*self.missing_codes, *found))

    def without_levels(self, unwanted: Collection[str]) -> "Column":
        """Make the rows of these levels missing."""
        kept = tuple(level for level in self.levels or () if level not in unwanted)
        return replace(self, values=self.in_levels(kept), levels=kept)

    def in_levels(self, levels: tuple[str, ...]) -> Ints:
        """Each row's position in other `levels`; −1 if it is missing or not among them."""
        position = {level: at for at, level in enumerate(levels)}
        return np.take([*(position.get(level, -1) for level in self.levels or ()), -1], self.values)


def tells_rows_apart(levels: int, rows: float) -> bool:
    return bool((levels > 20 and levels > rows / 2) or (levels == rows and rows >= 8))


def has_id_word(name: str) -> bool:
    words = words_in(name)
    return bool(words) and (words[-1] in ("id", "pid", "uuid", "guid") or words[0] == "id")


def is_named_as_id(name: str) -> bool:
    """Also where the words run together, as in caseid. But paid, valid and acid are no IDs."""
    return has_id_word(name) or bool(_ID_COMPOUND.fullmatch("".join(words_in(name))))


def names_a_thing(name: str) -> bool:
    """Is it just what a row may be about, such as Student or House?"""
    return bool(re.fullmatch(_THINGS, "".join(words_in(name))))
