"""The one rule for cells that are not simply a number: each is missing, zero, or the number in it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ..column import OddCells
from .conventions import Conventions
from .dates import looks_like_date, looks_like_duration
from .numbers import ACCOUNTANTS_ZERO, Numbers, looks_missing, looks_numeric, parse_numbers, plain_forms

# A bound, an estimate, a footnote's sign, or the flags that statistical offices write after a value.
_BEFORE = r"^(?:[<>≤≥~≈]=?|(?i:ca?\.|approx\.?|about|under|over)) ?"
_AFTER = r"(?: ?(?:[+*†‡#]+|\[\w\]|\([a-z]\)|approx\.?)| [bdefpruz]{1,3}|(\d[.,]?\d)[bdefpruz]{1,3})$"


def unqualified(texts: pd.Series) -> pd.Series:
    return plain_forms(texts).str.replace(f"{_BEFORE}|{_AFTER}", r"\1", regex=True)


def looks_like_value(texts: pd.Series) -> Bools:
    found = looks_numeric(texts)
    if len(rest := texts[~found]):
        found[~found] = looks_numeric(unqualified(rest)) | looks_like_date(rest) | looks_like_duration(rest)
    return found


def read_numbers(texts: pd.Series, codes: Ints, conventions: Conventions) -> tuple[Numbers, OddCells | None]:
    """The values of a column's distinct texts, with the odd ones taken for what they most likely mean."""
    counts, bare = np.bincount(codes, minlength=len(texts)).astype(float), unqualified(texts)
    qualified = (bare != plain_forms(texts)).to_numpy()
    if qualified.any():  # a letter is a unit if nearly all have it, and b among k and m is billions
        whole = parse_numbers(texts, counts, conventions.told.decimal, conventions.decimal)
        if whole.scaled or counts[qualified].sum() > 0.9 * counts[~looks_missing(texts)].sum():
            qualified = qualified & np.isnan(whole.values)
    numbers = parse_numbers(
        bare.where(qualified, texts), counts, conventions.told.decimal, conventions.decimal
    )
    zero = plain_forms(texts).str.fullmatch(ACCOUNTANTS_ZERO).to_numpy()
    is_odd = qualified | np.isnan(numbers.values)
    inside = numbers.values.copy()
    if (unread := np.isnan(inside)).any():
        digits = (
            texts[unread].str.extract(r"^\D*?(-?\d+(?:[.,]\d+)*)\D*$")[0].fillna("").reset_index(drop=True)
        )
        inside[unread] = parse_numbers(
            digits, counts[unread], conventions.told.decimal, numbers.decimal
        ).values
    means = np.select([zero, ~unread], ["zero", "number"], "missing")
    return replace(numbers, values=np.where(zero, 0, numbers.values)), odd_cells(
        texts, codes, is_odd, inside, means
    )


def odd_cells(
    texts: pd.Series,
    codes: Ints,
    is_odd: Bools,
    inside: Floats | float = np.nan,
    means: np.ndarray | str = "missing",
) -> OddCells | None:
    is_odd = is_odd & (texts != "").to_numpy() & (np.bincount(codes, minlength=len(texts)) > 0)
    if not is_odd.any():
        return None
    facts = pd.DataFrame(
        {"number": inside, "means": means, "mark": looks_missing(texts)}, index=pd.Index(texts)
    )
    rows = np.flatnonzero(is_odd[codes])
    return OddCells(facts[is_odd], rows, (np.cumsum(is_odd) - 1)[codes[rows]])
