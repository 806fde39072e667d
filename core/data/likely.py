"""What numbers most likely mean, where that is not what they say: no answer, or a place."""

import re
from collections.abc import Collection

import numpy as np

from ..words import words_in
from .column import Column, tells_rows_apart

_NINES = [10**digits - less for digits in range(2, 9) for less in (1, 2, 3)]
_NINES += [round(10**digits - 10**-places, places) for digits in range(1, 7) for places in (1, 2, 3)]
_CODES = [*_NINES, *(-code for code in _NINES), -9, -8, -7, -999.25, 777, 888, 7777, 8888]
_POSTCODE = r"(?:^|.* )(?:zip(?: ?code)?|post(?:al)? ?code|plz|postleitzahl|code postal|cep|pincode|fips)"


def far_codes(column: Column) -> list[float]:
    """Such as 999: further from the other values than they are wide, or negative where none of them is."""
    if column.kind != "numeric" or not set(column.ends) & set(_CODES):
        return []
    x, coded = column.values, np.isin(column.values, _CODES)
    if len(rest := x[~coded & ~column.missing]) < 5 or not (width := np.ptp(rest)):
        return []
    far = (x > rest.max() + width) | (x < rest.min() - width) | ((x < 0) & (rest.min() >= 0))
    return list(np.unique(x[coded & far]).tolist())


def is_postcode(column: Column) -> bool:
    is_named = re.fullmatch(_POSTCODE, " ".join(words_in(column.name)))
    return bool(is_named) and all(
        re.fullmatch(r"[1-9]\d+", level) for level in column.as_levels().levels or ()
    )


def as_meant(column: Column, codes: Collection[float] | None) -> Column:
    """New rows are given the `codes` of the training table. One value alone is too little to go by."""
    if column.kind != "numeric":
        return column
    if is_postcode(column) and not column.odd:
        places = column.as_levels()
        is_unique = tells_rows_apart(len(places.levels or ()), int((~column.missing).sum()))
        return places.but(kind="identifier" if is_unique and codes is None else "nominal")
    if codes is None:
        codes = [] if column.unit not in ("", "%") else far_codes(column)  # $999 is a price
        codes = codes if codes and np.isin(column.values, codes).sum() > 1 else []
    codes = set(codes) - set(column.missing_codes)
    return column.without_codes(codes) if codes else column
