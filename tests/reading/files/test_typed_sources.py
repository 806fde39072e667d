"""A source that knows its types keeps them."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt
from numpy.testing import assert_allclose
from odf import opendocument
from odf import table as odf_table

from core.data.table import Source
from core.export.roll import Roll
from core.notes import InputError
from core.results.analysis import analyse
from core.spec import Reading, Spec
from tests.helpers import noted, read

SHARES = [0.4, 0.07, 0.12345, 1.0]


def saved(save):
    content = io.BytesIO()
    save(content)
    return content.getvalue()


def xlsx(rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for column, number_format in formats:
        for cell in book.active[column]:
            cell.number_format = number_format
    return saved(book.save)


def percent_xlsx(number_format="0.0%"):
    return xlsx([["x", "y"], *([share, at] for at, share in enumerate(SHARES))], [("A", number_format)])


def percent_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    for row, cell in enumerate(["x", *SHARES]):
        sheet.write(row, 0, cell, xlwt.easyxf(num_format_str="0%"))
    return saved(book.save)


def percent_ods():
    book, sheet = opendocument.OpenDocumentSpreadsheet(), odf_table.Table(name="a")
    for facts in [
        {"valuetype": "string", "stringvalue": "x"},
        *({"valuetype": "percentage", "value": s} for s in SHARES),
    ]:
        sheet.addElement(row := odf_table.TableRow())
        row.addElement(odf_table.TableCell(**facts))
    book.spreadsheet.addElement(sheet)
    return saved(book.save)


@pytest.mark.parametrize("make", [percent_xlsx, percent_xls, percent_ods])
def test_a_percentage_is_the_same_number_as_in_a_csv(make):
    column = read(make())["x"]
    assert (column.values.tolist(), column.unit) == ([40, 7, 12.345, 100], "%")


def test_a_percent_sign_that_is_only_shown_changes_nothing():
    assert read(percent_xlsx('0.0"%"'))["x"].values.tolist() == SHARES


def test_without_formats_shares_stay_shares_and_still_predict_from_percentages():
    table = read(percent_xlsx(), ignore_formats=True)
    assert table["x"].values.tolist() == SHARES
    analysis = analyse(
        table, Spec.from_dict({"target": "y", "split": {"train": 100, "validation": 0, "test": 0}})
    )
    found = Roll(analysis.predictor).predict_file(Source("new", b"x\n40%\n"), Reading())
    assert found.frame["prediction"][0] == pytest.approx(np.polyval(np.polyfit(SHARES, range(4), 1), 0.4))


def test_a_workbooks_codes_stay_text_and_its_numbers_lose_no_digit():
    numbers = [1.234, 0.1000000000001, 12345678901, -2.5e-12]
    rows = zip(
        ["101", "102", "101", "102"], ["3M", "1K", "3M", "1K"], ["1.5", "2.5", "3", "4"], numbers, strict=True
    )
    table = read(xlsx([["store", "pack", "amount", "y"], *rows]))
    assert [column.kind for column in table.columns.values()] == ["numeric", "nominal", "numeric", "numeric"]
    assert table["y"].values.tolist() == numbers
    assert noted(table.notes, "stored as text", "“pack”")


def test_parquet_keeps_its_types():
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical(["low", "high", None], ["low", "high"], ordered=True),
            "store": pd.Categorical([101, 102, 101]),
            "version": ["1.10", "1.1", "1.10"],
            "quarter": pd.PeriodIndex(["2010Q1", "2010Q3", None], freq="Q"),
            "took": pd.to_timedelta(["1min", "2h", None]),
            "small": np.float32([0.1, 0.2, 0.3]),
        }
    )
    table = read(saved(frame.to_parquet))
    assert [c.kind for c in table.columns.values()] == [
        "ordinal",
        "nominal",
        "nominal",
        "date",
        "numeric",
        "numeric",
    ]
    assert (table["grade"].levels, table["version"].levels) == (("low", "high"), ("1.1", "1.10"))
    assert table["quarter"].text(table["quarter"].values[1]) == "2010-07-01"
    assert_allclose(table["took"].values, [60, 7200, np.nan])
    assert table["small"].values.tolist() == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("form", ["sav", "dta", "xport"])
def test_statistical_files_bring_their_labels_and_missing_codes(form, tmp_path):
    gap = {"sav": 999, "dta": "a", "xport": np.nan}[form]
    frame = pd.DataFrame({"age": [30, gap, 50], "vote": [2, 1, 2], "code": ["3M", "1K", "3M"]})
    labels = {"variable_value_labels": {"vote": {1: "yes", 2: "no"}}}
    options = {
        "sav": labels | {"missing_ranges": {"age": [999]}},
        "dta": labels | {"missing_user_values": {"age": ["a"]}},
    }
    getattr(pyreadstat, f"write_{form}")(
        frame, tmp_path / "a", column_labels=["Age in years", "", ""], **options.get(form, {})
    )
    content = (tmp_path / "a").read_bytes()
    table = read(content)
    assert_allclose(table["age"].values, [30, np.nan, 50])
    assert (table["age"].about, table["code"].kind) == ("Age in years", "nominal")
    assert table["vote"].shown().tolist() == (["no", "yes", "no"] if form in options else [2, 1, 2])
    with pytest.raises(InputError, match="damaged"):
        read(content[:150])
