"""Giving a column another kind, and its cells another meaning."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ..notes import InputError
from ..spec import ColumnKind, Kind, Meaning
from ..words import exact, names, quoted
from .column import Column
from .files.conventions import Conventions
from .files.dates import parse_dates
from .files.numbers import plain_forms
from .files.odd import odd_cells, read_numbers
from .spellings import alike_levels

SERIAL_OF_1970 = 25_569  # spreadsheets count days from the end of 1899


def as_kind(column: Column, wanted: ColumnKind, conventions: Conventions) -> Column:
    told = dict(wanted.cells)
    if wanted.kind in ("numeric", "date"):
        return _with_meanings(_as_quantity(column, wanted.kind, conventions), told)
    if wanted.kind == "identifier":
        return replace(column.as_levels() if column.kind == "date" else column, kind="identifier", odd=None)
    labelled = _as_written(column).without_levels({text for text in told if told[text] == "missing"})
    labelled = _merged(labelled) if wanted.merged else labelled
    # Levels that the order leaves out follow it; ones that this table lacks keep their place.
    ordered = (level for level in wanted.order if told.get(level) != "missing")
    levels = tuple(dict.fromkeys((*ordered, *(labelled.levels or ()))))
    return replace(labelled, kind=wanted.kind, values=labelled.in_levels(levels), levels=levels, unit="")


def are_serials(column: Column) -> bool:
    """Five digits, as a spreadsheet's dates have had since 1927."""
    present = column.values[~column.missing]
    return column.levels is None and len(present) > 0 and 10_000 <= present.min() <= present.max() < 80_000


def respelt(column: Column, spelling: Mapping[str, str]) -> Column:
    codes, levels = pd.factorize(
        np.array([spelling.get(old, old) for old in column.levels or ()], dtype=object)
    )
    return replace(column, values=np.r_[codes, -1][column.values], levels=tuple(levels))


def _merged(column: Column) -> Column:
    levels = column.levels or ()
    rows = dict(zip(levels, np.bincount(column.values[~column.missing], minlength=len(levels)), strict=True))
    commonest = {old: max(group, key=rows.__getitem__) for group in alike_levels(levels) for old in group}
    return respelt(column, commonest)


def _as_written(column: Column) -> Column:
    """As a category, 4+ and ask are levels of their own."""
    if column.missing_codes:  # and so is 999
        column = _with_meanings(column, dict.fromkeys(map(exact, column.missing_codes), "number"))
    labelled = replace(column.as_levels(), odd=None)
    if (odd := column.odd) is None:
        return labelled
    known, values = labelled.levels or (), labelled.values.copy()
    values[odd.rows] = np.where(
        odd.texts["mark"].to_numpy()[odd.codes], values[odd.rows], len(known) + odd.codes
    )
    every = replace(labelled, values=values, levels=(*known, *odd.texts.index))
    used = tuple(dict.fromkeys(every.text(code) for code in np.unique(values[values >= 0])))
    return replace(every, values=every.in_levels(used), levels=used)


def _with_meanings(column: Column, told: Mapping[str, Meaning]) -> Column:
    if not told:
        return column
    values, odd = column.values.copy(), column.odd and column.odd.meaning(told)
    marked = pd.to_numeric(pd.Series([text for text in told if told[text] == "missing"]), errors="coerce")
    values[np.isin(values, marked.dropna())] = np.nan
    if odd:
        values[odd.rows] = odd.values
    codes = tuple(code for code in column.missing_codes if told.get(exact(code), "missing") == "missing")
    return replace(column, values=values, odd=odd, missing_codes=codes)


def _as_quantity(column: Column, kind: Kind, conventions: Conventions) -> Column:
    if column.levels is None and (kind == "numeric" or column.kind == "date"):
        return replace(column, kind=kind)
    if are_serials(column):
        return replace(column, kind=kind, values=column.values - SERIAL_OF_1970, unit="", odd=None)
    labelled = respelt(column.as_levels(), {label: exact(code) for code, label in column.labels})
    texts = pd.Series([*(labelled.levels or ()), ""], dtype="str")
    codes = labelled.values % len(texts)
    if kind == "numeric":
        numbers, odd = read_numbers(texts, codes, conventions)
        parsed, unit = numbers.values, numbers.unit or column.unit
    else:
        parsed = parse_dates(
            plain_forms(texts), conventions.told.day_first, conventions.day_first, digits_only=True
        ).days
        odd, unit = odd_cells(texts, codes, np.isnan(parsed)), ""
    if labelled.levels and np.isnan(parsed).all():
        raise InputError(f"{quoted(column.name)} cannot be {kind}: it holds {names(labelled.levels[:3])}.")
    return replace(column, kind=kind, values=parsed[codes], levels=None, unit=unit, odd=odd)
