"""Numbers as people type them: 1.234,5 or $3,000 or (12) or 45% or 1.2M or 80 m²."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Bools, Floats

Mark = Literal[".", ","]

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|SEK|NOK|DKK|PLN|BRL|Rs\.?|kr\.?)"
ACCOUNTANTS_ZERO = rf"{_CURRENCY} ?-+|-+ ?{_CURRENCY}"
MISSING_MARK = (
    r"(?i)|n\.?/?a\.?|nan|null|none|nil|missing|<na>|n\.?d\.?|[?*.\-–—_]+|#[a-z0-9/_]+[!?]?|#+|err:\d+"
    r"|[+-]?(?:inf|infinity|∞)|:(?: ?[a-z]{1,3})?|\.[a-z]|" + ACCOUNTANTS_ZERO.replace(r"\p{Sc}", "[$€£¥₹₩₽]")
)
# Groups of three, or of two and a last three as in India. A first group never starts with 0.
_WRITTEN_WITH: dict[Mark, str] = {
    ".": r"(?:(?:\d+|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+)",
    ",": r"(?:(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?|,\d+)",
}
_PARTS = (
    rf"^(?P<open>\(?)(?P<sign>[-+]?) ?(?P<currency>{_CURRENCY}?) ?(?P<inner_sign>[-(]?)"
    rf"(?P<digits>{'|'.join(_WRITTEN_WITH.values())})(?P<exponent>(?:[eE][-+]?\d{{1,3}})?)(?P<last_sign>-?) ?"
    r"(?P<suffix>(?:[A-Za-z$%\x{80}-\x{ffff}][A-Za-z$%/. \x{80}-\x{ffff}]{0,14}[23]?)?)(?P<close>\)?)$"
)
_SCALES = {"k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9}
_LOOKALIKES = {"−": "-", "–": "-", "’": "'"}


@dataclass(frozen=True, eq=False)
class Numbers:
    """`values` is NaN where a text is not a number. `doubt` is an example that could be read two ways."""

    values: Floats
    decimal: Mark
    unit: str
    doubt: str | None
    doubt_at: int
    mixed_marks: bool
    scaled: bool
    bare_among_percents: bool


def is_missing_mark(text: str) -> bool:
    return re.fullmatch(MISSING_MARK, text) is not None


def looks_missing(texts: pd.Series) -> Bools:
    return _matches(texts, f"^(?:{MISSING_MARK})$")


def _matches(texts: pd.Series, pattern: str) -> Bools:
    return np.array(pc.match_substring_regex(pa.array(plain_forms(texts), pa.string()), pattern), dtype=bool)


def plain_forms(texts: pd.Series) -> pd.Series:
    """Full-width digits, no-break spaces and typographic minus signs as their plain equivalents."""
    if pc.all(pc.string_is_ascii(pa.array(texts))).as_py():
        return texts
    table = str.maketrans(_LOOKALIKES)
    return pd.Series([unicodedata.normalize("NFKC", text).translate(table) for text in texts], dtype="str")


def looks_numeric(texts: pd.Series) -> Bools:
    return _matches(texts, _PARTS)


def decimal_votes(texts: pd.Series) -> dict[Mark, int]:
    """How many of the texts make sense with only one of the two decimal marks."""
    is_plain = _matches(texts, r"^-?\d+\.(?:\d\d?|\d{4,})$")  # taking a text apart is far slower
    fits = _fits(_split(texts[~is_plain])["digits"])
    points, commas = fits["."] & ~fits[","], fits[","] & ~fits["."]
    return {".": int(is_plain.sum() + points.sum()), ",": int(commas.sum())}


def parse_numbers(texts: pd.Series, counts: Floats, told: Mark | None, habit: Mark) -> Numbers:
    """Reads a column's distinct texts. Its own values decide the decimal mark; failing that, `habit`."""
    parts = _split(texts)
    digits = parts["digits"]
    fits = _fits(digits)
    points, commas = counts @ (fits["."] & ~fits[","]), counts @ (fits[","] & ~fits["."])
    decimal: Mark = told or (habit if points == commas else "." if points > commas else ",")
    other: Mark = "," if decimal == "." else "."
    two_ways = fits["."] & fits[","] & digits.str.contains(r"[.,]").to_numpy()

    power, unit = _scale_and_unit(parts)
    usual_unit = _commonest(unit[fits[decimal] | fits[other]], counts[fits[decimal] | fits[other]])
    balanced = ((parts["open"] == "(") | (parts["inner_sign"] == "(")) == (parts["close"] == ")")
    good = (fits[decimal] | (fits[other] & (told is None))) & (
        balanced & unit.isin(["", *_spellings(usual_unit)])
    ).to_numpy()

    plain = _with_point(digits, decimal).where(fits[decimal], _with_point(digits, other))
    # The scale joins the exponent before parsing, so that 1.1K is exactly 1100.
    exponent = parts["exponent"].str[1:].str.lstrip("+").replace("", "0").astype(int) + power
    values = np.array(pa.array((plain + "e" + exponent.astype("str")).where(good, "nan")).cast(pa.float64()))
    negative = (parts[["sign", "inner_sign", "last_sign"]] == "-").any(axis=1) | (parts["close"] == ")")
    values = np.where(np.isfinite(values), np.where(negative, -values, values), np.nan)
    undecided = told is None and two_ways.any() and (points == 0) == (commas == 0)
    return Numbers(
        values=values,
        decimal=decimal,
        unit=usual_unit,
        doubt=texts[two_ways].iloc[0] if undecided else None,
        doubt_at=int(two_ways.argmax()) if undecided else 0,
        mixed_marks=bool((good & ~fits[decimal]).any()),
        scaled=bool((power[good] > 0).any()),
        bare_among_percents=usual_unit == "%"
        and bool((good & (unit == "").to_numpy() & (values != 0)).any()),
    )


def _split(texts: pd.Series) -> pd.DataFrame:
    found = pc.extract_regex(pa.array(plain_forms(texts), pa.string()), _PARTS)
    fields = zip(found.type.names, found.flatten(), strict=True)
    return pd.DataFrame({name: pd.Series(field.fill_null(""), dtype="str") for name, field in fields})


def _fits(digits: pd.Series) -> dict[Mark, Bools]:
    return {mark: _matches(digits, f"^{form}$") for mark, form in _WRITTEN_WITH.items()}


def _with_point(digits: pd.Series, decimal: Mark) -> pd.Series:
    return digits.str.replace(rf"[^\d{decimal}]", "", regex=True).str.replace(",", ".", regex=False)


def _scale_and_unit(parts: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    suffix, currency = parts["suffix"].str.strip(), parts["currency"]
    # A small m is metres, unless it follows a currency sign or stands among thousands.
    in_millions = (currency != "").any() or suffix.isin(["k", "K"]).any()
    scales = {**_SCALES, "m": 6, "b": 9} if in_millions else _SCALES
    if suffix.str.fullmatch("[AC-JLN-Z]").any():
        scales = {}  # beside 1A and 2C, 3B is a seat or a class
    first = suffix.str.replace(r" ?\p{Sc}$", "", regex=True)
    power = first.map(scales).fillna(0).astype(int)
    unit = suffix.where(power == 0, suffix.str.replace(r"^[a-zA-Z]+ ?", "", regex=True))
    return power, (currency + unit)


def _spellings(unit: str) -> list[str]:
    """1 day and 3 days share a unit, but m and ms do not."""
    stem = unit.removesuffix("s")
    return [stem, stem + "s"] if len(stem) > 1 else [unit]


def _commonest(units: pd.Series, counts: Any) -> str:
    """The column's one unit. A word after only a few of its numbers is no unit: 12 approx, 3a."""
    totals = pd.Series(counts, index=units.to_numpy()).groupby(level=0).sum()
    named = totals.drop("", errors="ignore")
    if named.empty:
        return ""
    unit = str(named.idxmax())
    is_sign = unit == "%" or pc.match_substring_regex(unit, f"^{_CURRENCY}$").as_py()
    return unit if is_sign or named.max() >= totals.get("", 0) else ""
