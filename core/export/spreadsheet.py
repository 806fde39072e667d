"""CSV files that a spreadsheet opens without running anything."""

import re

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.]+")


def to_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    """With a byte-order mark if it has non-ASCII text, which Excel needs to read it as UTF-8."""
    safe = frame.rename(columns=_inert)
    for at, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype) and not pd.api.types.is_datetime64_any_dtype(dtype):
            safe.isetitem(at, safe.iloc[:, at].map(_inert, na_action="ignore"))
    text: str = safe.to_csv(index=False, header=header, lineterminator="\n", float_format=_shortest)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _inert(cell: object) -> object:
    """A leading apostrophe makes a spreadsheet treat the cell as text.

    Where the list separator is a semicolon, a spreadsheet also starts a cell after each one.
    """
    if not isinstance(cell, str) or _PLAIN_NUMBER.fullmatch(cell):
        return cell
    return ("'" if _FORMULA.match(cell) else "") + re.sub(r";(?=\s*[=+\-@])", ";'", cell)


def _shortest(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
