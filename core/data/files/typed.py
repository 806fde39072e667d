"""Sources that say what each column is: Parquet, Stata, SPSS and SAS. Nothing in them is guessed."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...notes import InputError, NoRowsError
from ...spec import Reading
from ...words import exact, names
from ..column import Column
from ..days import as_days, by_local_clocks
from .cells import Grid, clean, distinct_names
from .codebooks import Codebook, as_declared_dates
from .columns import Typed, numeric
from .conventions import Conventions
from .unpack import require_columns, require_unpacked_size

_SIGNATURES = {
    "parquet": rb"PAR1",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "sav": rb"\$FL[23]@",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}


def typed_format(content: bytes) -> str | None:
    found = next((name for name, start in _SIGNATURES.items() if re.match(start, content)), None)
    return None if found == "parquet" and not content.endswith(b"PAR1") else found


def read_typed(content: bytes, form: str, reading: Reading) -> Grid:
    if form == "parquet":
        with damage_named("Parquet"):
            grid = _parquet(content, reading.ignore_formats)
    else:
        with damage_named("Stata, SPSS or SAS", " Or its text needs another encoding."):
            grid = _statistical(content, form, reading.encoding)
    if not len(grid.lines):
        raise NoRowsError("The file has no rows of data.")
    return grid


@contextmanager
def damage_named(what: str, or_else: str = "") -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each library has errors of its own
        raise InputError(
            f"The {what} file is damaged, or it holds a type that is not text, number or date.{or_else}"
        ) from error


def _grid(headings: list[str], columns: list[Any], abouts: list[str], ignore_formats: bool) -> Grid:
    lines, as_text = np.arange(1, len(columns[0]) + 1 if columns else 1), [not ignore_formats] * len(columns)
    return Grid(
        distinct_names(list(map(clean, headings))), [""] * len(columns), abouts, columns, as_text, lines
    )


def own_type(name: str, cells: Any, conventions: Conventions) -> Typed | None:
    """None for text, which is tidied as any text is."""
    kind = cells.type
    if isinstance(kind, pa.DictionaryType) and kind.value_type == pa.large_string():  # see _category
        codes, levels = cells.indices.fill_null(-1).to_numpy(), tuple(cells.dictionary.to_pylist())
        column = Column(name, "ordinal" if kind.ordered else "nominal", codes, levels)
        return Typed(
            replace(
                column, values=column.in_levels(distinct := tuple(dict.fromkeys(levels))), levels=distinct
            )
        )
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        if not getattr(kind, "tz", None):
            return Typed(Column(name, "date", as_days(cells.to_numpy(zero_copy_only=False))))
        days, zone = by_local_clocks(pd.DatetimeIndex(cells.to_pandas()))
        return Typed(Column(name, "date", days, zone=zone))
    if pa.types.is_duration(kind):
        seconds = cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
        return Typed(Column(name, "numeric", seconds, unit="s"))
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        # By way of text, a float32 of 0.1 stays 0.1.
        exactly = cells if kind == pa.float64() or pa.types.is_integer(kind) else cells.cast(pa.string())
        return numeric(name, np.asarray(exactly.cast(pa.float64(), safe=False)), conventions)
    return None


def _parquet(content: bytes, ignore_formats: bool) -> Grid:
    from pyarrow import parquet

    about = parquet.read_metadata(pa.BufferReader(content))
    _require_small(about.num_rows, about.num_columns)
    require_unpacked_size(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    return grid_of_parquet(pa.BufferReader(content), range(about.num_row_groups), ignore_formats)


def grid_of_parquet(file: Any, row_groups: Iterable[int], ignore_formats: bool = False) -> Grid:
    """Text stays dictionary-coded, so a repeated long value is not multiplied out."""
    from pyarrow import parquet

    schema = parquet.read_metadata(file).schema.to_arrow_schema()
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        raise InputError(f"{names(nested)} holds lists or records. Save the table with plain columns.")
    table = parquet.ParquetFile(
        file, read_dictionary=schema.names, pre_buffer=False, buffer_size=1 << 16
    ).read_row_groups(row_groups)
    in_pandas = {
        entry["field_name"]: entry for entry in (table.schema.pandas_metadata or {}).get("columns", [])
    }
    columns = [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns
    ]
    columns = [
        _as_text(getattr(cells, "storage", cells))
        if ignore_formats
        else _as_declared(cells, field, in_pandas.get(field.name, {}))
        for cells, field in zip(columns, schema, strict=True)
    ]
    return _grid(table.column_names, columns, [""] * len(columns), ignore_formats)


def _as_declared(cells: Any, field: Any, in_pandas: dict[str, Any]) -> Any:
    if period := re.fullmatch(r"period\[(.+)\]", in_pandas.get("numpy_type", "")):
        ordinals = getattr(cells, "storage", cells).fill_null(pd.NaT.value).to_numpy()
        return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=period[1]).to_timestamp())
    if pa.types.is_dictionary(field.type) or in_pandas.get("pandas_type") == "categorical":
        ordered = getattr(field.type, "ordered", False) or (in_pandas.get("metadata") or {}).get(
            "ordered", False
        )
        values = pd.Categorical(cells.to_pandas())
        return _category(
            values.codes,
            [exact(level) if isinstance(level, float) else str(level) for level in values.categories],
            ordered,
        )
    return _plain(cells)


def _plain(cells: Any) -> Any:
    kind = cells.type
    is_quantity = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    return (
        cells
        if is_quantity and not (pa.types.is_boolean(kind) or pa.types.is_time(kind) or pa.types.is_null(kind))
        else _as_text(cells)
    )


def _as_text(cells: Any) -> Any:
    if pa.types.is_dictionary(cells.type):
        return pa.DictionaryArray.from_arrays(cells.indices, cells.dictionary.cast(pa.string()))
    return cells.cast(pa.string()).fill_null("")


def _category(codes: Any, levels: list[str], ordered: bool) -> Any:
    """Declared levels are large strings, which tells them from text that is merely stored as a dictionary."""
    indices = pa.array(codes, pa.int32(), mask=codes < 0)
    return pa.DictionaryArray.from_arrays(
        indices, pa.array(map(clean, levels), pa.large_string()), ordered=ordered
    )


def _statistical(content: bytes, form: str, encoding: str | None) -> Grid:
    """A value that the file declares to be a missing code arrives as missing."""
    import pyreadstat

    read = partial(getattr(pyreadstat, f"read_{form}"), encoding=encoding and codecs.lookup(encoding).name)
    _, about = read(io.BytesIO(content), metadataonly=True)
    _require_small(about.number_rows or 0, about.number_columns)
    frame, about = read(io.BytesIO(content))
    columns, codebooks = [], []
    for name, values in frame.items():
        labels = {code: clean(text) for code, text in about.variable_value_labels.get(name, {}).items()}
        is_coded = pd.api.types.is_numeric_dtype(values.infer_objects())
        values = (
            as_declared_dates(values, about.original_variable_types.get(name) or "", form)
            if is_coded
            else values
        )
        columns.append(_plain(pa.array(values if is_coded else values.replace(labels), from_pandas=True)))
        numbered = sorted((float(code), text) for code, text in labels.items() if not isinstance(code, str))
        codebooks.append(Codebook(tuple(numbered), about.variable_measure.get(name, "")))
    abouts = [about.column_names_to_labels.get(name) or "" for name in frame.columns]
    return replace(_grid(list(frame.columns), columns, abouts, False), codebooks=codebooks)


def _require_small(rows: int, columns: int) -> None:
    require_columns(columns)
    require_unpacked_size(8 * rows * columns)
