"""A pandas DataFrame as a table. Its own types decide the kinds, and nothing is parsed."""

import secrets
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ..notes import InputError, Note
from ..spec import Kind
from ..words import exact, names, quoted
from .column import Column, tells_rows_apart
from .days import by_local_clocks
from .files.cells import clean
from .table import Table


def table_from_frame(frame: pd.DataFrame) -> Table:
    if not isinstance(frame, pd.DataFrame):
        what = f"{type(frame).__module__.partition('.')[0]}.{type(frame).__name__}".removeprefix("builtins.")
        raise InputError(f"Fitboard needs a DataFrame of pandas, or what read_table returns, not {what}.")
    headings = [str(name) for name in frame.columns]
    if repeated := [name for name, times in Counter(headings).items() if times > 1]:
        raise InputError(f"The DataFrame has more than one column called {names(repeated)}.")
    if not headings:
        raise InputError("The DataFrame has no columns.")
    columns = [_column(name, frame.iloc[:, at]) for at, name in enumerate(headings)]
    endless = [column for column in columns if column.levels is None and np.isinf(column.values).any()]
    table = Table({column.name: column for column in columns}, "DataFrame", secrets.token_hex(16))
    notes = tuple(
        Note("infinity", f"In {quoted(column.name)}, infinity means missing.", column.name)
        for column in endless
    )
    finite = (replace(c, values=np.where(np.isinf(c.values), np.nan, c.values)) for c in endless)
    return replace(table.with_columns(*finite), notes=notes)


def _column(name: str, values: pd.Series) -> Column:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _levels(
            name, "ordinal" if values.cat.ordered else "nominal", values.cat.codes, values.cat.categories
        )
    holds = types.infer_dtype(values, skipna=True)
    if holds in ("integer", "floating", "mixed-integer-float", "decimal", "empty"):
        return Column(name, "numeric", values.astype("Float64").to_numpy(float, na_value=np.nan, copy=True))
    if holds in ("timedelta", "timedelta64"):
        return Column(name, "numeric", pd.to_timedelta(values).dt.total_seconds().to_numpy(), unit="s")
    if holds in ("datetime", "datetime64", "date", "period"):
        moments = pd.PeriodIndex(values).to_timestamp() if holds == "period" else values
        days, zone = by_local_clocks(
            pd.DatetimeIndex(pd.to_datetime(moments, utc=values.dtype == object and holds == "datetime"))
        )
        return Column(name, "date", days, zone=zone)
    codes, labels = pd.factorize(values.map(str, na_action="ignore"), sort=True)
    is_identifier = tells_rows_apart(len(labels), int((codes >= 0).sum()))
    return _levels(name, "identifier" if is_identifier else "nominal", codes, labels)


def _levels(name: str, kind: Kind, codes: Any, labels: Any) -> Column:
    texts = [
        exact(label) if isinstance(label, float) else clean(str(label).removesuffix(" 00:00:00"))
        for label in labels
    ]
    merged, levels = pd.factorize(np.array(texts, dtype=object))
    return Column(name, kind, np.r_[merged, -1][np.asarray(codes)].astype(np.int32), tuple(levels))
