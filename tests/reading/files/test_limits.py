import gzip
import io
import tracemalloc

import openpyxl
import pandas as pd
import pytest

from core.notes import InputError
from tests.helpers import read
from tests.reading.files.test_forms import CLEAN, zipped


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("MAX_UPLOAD_MB", "0.0001", "limit is 0.0001 MB"),
        ("MAX_COLUMNS", "2", "3 columns"),
        ("MAX_CELLS", "10", "10 cells"),
    ],
)
def test_each_limit_is_the_hosts_to_set(monkeypatch, setting, value, cause):
    monkeypatch.setenv(f"FITBOARD_{setting}", value)
    with pytest.raises(InputError, match=cause):
        read(CLEAN)


@pytest.mark.parametrize("pack", [gzip.compress, lambda text: zipped(big=text)])
def test_a_small_archive_of_a_huge_file_is_refused_without_holding_it(monkeypatch, pack):
    content = pack(b"1,2\n" * 15_000_000)
    monkeypatch.setenv("FITBOARD_MAX_UNPACKED_MB", "40")
    tracemalloc.start()
    with pytest.raises(InputError, match="limit of 40 MB"):
        read(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD9000"] = 1, 2
    book.save(content)
    with pytest.raises(InputError, match="limit"):
        read(content.getvalue())


def test_a_small_parquet_file_of_many_rows_is_refused(monkeypatch):
    monkeypatch.setenv("FITBOARD_MAX_UNPACKED_MB", "1")
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(pd.DataFrame({"x": [0] * 500_000}).to_parquet())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"area,price\n", "no rows"),
        (zipped(a=CLEAN, b=CLEAN), "one table"),
        (gzip.compress(CLEAN.encode())[:40], "damaged"),
        (CLEAN.replace("Nîmes,61", '"Nîmes,61').encode(), "line 3"),
    ],
    ids=["empty", "header only", "two tables", "cut short", "open quote"],
)
def test_a_refusal_names_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
