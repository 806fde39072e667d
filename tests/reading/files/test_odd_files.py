"""Small files that sit on the edge of one of the reader's rules."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from core.data.reader import read_source
from core.data.table import Source
from core.notes import InputError
from core.spec import Reading
from tests.helpers import noted

HEADER = "g,x,y\n"
ROWS = "a,1,2.5\nb,2,3.5\na,4,1.5\nb,7,9.5\n"
VALUES = {"g": ["a", "b", "a", "b"], "x": [1, 2, 4, 7], "y": [2.5, 3.5, 1.5, 9.5]}
DETAILS = "Station,A\nLat,1.5\nLon,2.5\nAlt,30\nYear,2020\nRuns,4\n\n"


def read(content, **reading):
    content = content.encode() if isinstance(content, str) else content
    return read_source(Source("odd.csv", content), Reading(**reading))


def values(table):
    return table.to_frame().to_dict("list")


def said(table):
    return " ".join(note.message for note in table.notes)


def one_column(*cells):
    return read("k\tx\n" + "".join(f"{n * n + 2}\t{cell}\n" for n, cell in enumerate(cells)))


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        (DETAILS + HEADER + ROWS, "lines 1, 2, 3, 4, 5 and 6"),
        (DETAILS.replace("\n", ",\n") + HEADER + ROWS, "lines 1, 2, 3, 4, 5 and 6"),
        ("# trial 4\n# plot,row,bed\n" + HEADER + ROWS, "lines 1 and 2"),
        ("Yield, by plot, 2024\n" + HEADER + ROWS, "line 1"),
        (HEADER + "-,Pa,N\n" + ROWS, "units"),
        (HEADER + ROWS + "All,14,17\n", "line 6"),
        (HEADER + ROWS + "Mean,3.5,4.25\nSD,2.6,3.6\nMin,1,1.5\nMax,7,9.5\n", "lines 6, 7, 8 and 9"),
        (HEADER + ROWS[:16] + "G,X,Y\n" + ROWS[16:], "repeated header: line 4"),
        (HEADER + ROWS[:16] + "\ufeff" + HEADER + ROWS[16:], "repeated header: line 4"),
        ("| g | x | y |\n|---|:--|--:|\n|" + ROWS.replace(",", "|").replace("\n", "|\n|")[:-1], "ruled line"),
    ],
)
def test_lines_that_are_not_data_are_left_out_and_remarked(text, remark):
    table = read(text)
    assert values(table) == VALUES
    assert remark in said(table)


def test_export_details_above_a_table_of_two_columns():
    assert values(read("By:,Ann\nOn:,2024-01-01\nx,y\n1,2\n3,4\n5,6\n")) == {"x": [1, 3, 5], "y": [2, 4, 6]}


def test_a_header_of_three_lines():
    assert list(read("plot,plant,crop\nsoil,stem,dry\ntype,count,mass\n" + ROWS * 3).columns) == [
        "plot soil type",
        "plant stem count",
        "crop dry mass",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["name", "Ann Lee", "Bob Ray", "Cy Young"],
        ["full name", "Ann Lee", "Bob Ray", "Cy Young"],
        ["address", "12 High St", "4 Low Rd", "9 Mid Way"],
        ["city", "Paris, FR", "Rome, IT", "Oslo, NO"],
    ],
)
def test_one_column_of_words_is_not_cut(lines):
    assert values(read("\n".join(lines))) == {lines[0]: lines[1:]}


@pytest.mark.parametrize("cells", ["4 Mar 2021\n5 Mar 2021", "Mar 4, 2021\nMar 5, 2021"])
def test_one_column_of_dates_is_not_cut(cells):
    assert read(f"sale date\n{cells}\n")["sale date"].values.tolist() == [18690, 18691]


@pytest.mark.parametrize("above", ["By:,Ann\n\nStock\n", "Report,Stock,\nOwner,Ann,\n,,\n"])
def test_export_details_above_a_table_of_words(above):
    table = read(above + "colour,size,fit\nred,S,slim\nblue,M,wide\nred,S,slim\n")
    assert list(table.columns) == ["colour", "size", "fit"]
    assert values(table)["size"] == ["S", "M", "S"]


def test_a_first_row_with_stray_words_is_not_joined_to_the_header():
    table = read(HEADER + "a,ask,ask\n" + ROWS * 4)
    assert_allclose(table["x"].values[:3], [np.nan, 1, 2])
    assert noted(table.notes, "strays", "“ask”", "line 2")


def test_evenly_stepped_numbers_over_fractions_are_headings():
    table = read("fat,400,410,420\n1.5,.2,.3,.4\n2.5,.3,.3,.5\n3.5,.1,.2,.2\n")
    assert list(table.columns) == ["fat", "400", "410", "420"]
    assert table["400"].values.tolist() == [0.2, 0.3, 0.1]


def test_a_column_named_by_a_year_is_no_row_counter():
    assert read("country,2019,2020\nA,1,2\nB,3,4\nC,5,6\n")["2019"].kind == "numeric"


def test_a_header_that_is_one_name_short():
    assert noted(read("x,y\nr1,1,5\nr2,3,6\nr3,2,8\n").notes, "row names")
    table = read("g,x\n" + ROWS)
    assert values(table) == {"g": VALUES["g"], "x": VALUES["x"], "column 3": VALUES["y"]}
    assert "the last column has no name" in said(table)


def test_unlabelled_totals_where_signs_cancel():
    assert values(read("x,y\n1,-9\n2,8\n4,-3\n7,5\n3,1\n17,2\n"))["y"] == [-9, 8, -3, 5, 1]


@pytest.mark.parametrize("below", ["", "Total,17,19\n"])
def test_max_is_also_a_name(below):
    assert values(read(HEADER + ROWS + "Max,3,2\n" + below))["g"] == [*VALUES["g"], "Max"]


def test_summaries_among_other_words_or_far_to_the_right_are_remarked():
    assert noted(
        read("g,h,x\n" + "a,u,1\nb,v,2\n" * 3 + "Average,All,1.5\n").notes,
        "unproven totals",
        "“Average”",
        "line 8",
    )
    assert noted(
        read("a,b,c,g,x\n1,2,3,u,1\n,,,Subtotal,19\n3,1,5,v,2\n4,2,2,u,7\n").notes,
        "unproven totals",
        "“Subtotal”",
        "line 3",
    )


def test_a_subtotal_in_another_language_is_skipped():
    assert noted(read(HEADER + ROWS + "Gesamt,14,17\n" + ROWS).notes, "totals", "line 6", "“Gesamt”")


@pytest.mark.parametrize("text", ['g,x\n"big,1\na,2\nb,3\n"c,4\nd,5\n', HEADER + '",1,2\n",3,4\n' + ROWS])
def test_stray_quotes_do_not_swallow_rows(text):
    with pytest.raises(InputError, match="line 2"):
        read(text)


def test_a_cell_may_span_lines_that_are_full_of_commas():
    assert values(read(HEADER + '"a, b, c\nd, e, f",9,2\n' + ROWS))["x"] == [9, *VALUES["x"]]


def test_spaces_may_follow_a_closing_quote():
    assert values(read('g,x\n"a" ,1\n"b\nc" ,2\n')) == {"g": ["a", "b c"], "x": [1, 2]}


def test_a_unit_may_be_singular_or_plural():
    assert one_column("3 days", "1 day", "5 days", "1 day")["x"].values.tolist() == [3, 1, 5, 1]


def test_a_dash_as_a_minus_sign_and_as_an_accountants_zero():
    assert one_column("–5", "6", "–7.5")["x"].values.tolist() == [-5, 6, -7.5]
    assert_allclose(one_column("$ -", "$ 5", "$ 6")["x"].values, [0, 5, 6])


def test_seats_are_not_billions():
    assert one_column("1A", "2A", "3B", "4B")["x"].levels == ("1A", "2A", "3B", "4B")


def test_a_workbook_number_keeps_its_value_beside_decimal_commas():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [["t", "x"], ["1,5", 1.234], ["2,5", 2.345], ["3,5", "n/a"], ["4,5", 3.456]]:
        book.active.append(row)
    book.save(content)
    table = read(content.getvalue())
    assert_allclose(table["x"].values, [1.234, 2.345, np.nan, 3.456])
    assert table["t"].values.tolist() == [1.5, 2.5, 3.5, 4.5]


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("03/2021", "2021-03-01"),
        ("2021/03", "2021-03-01"),
        ("15. 3. 2021", "2021-03-15"),
        ("Thu Mar 04 10:00:00 2021", "2021-03-04 10:00"),
        ("05-Apr-68", "1968-04-05"),
        ("Apr 5, 68", "1968-04-05"),
        ("5 April 21", "2021-04-05"),
        ("5 April 2021", "2021-04-05"),
        ("Apr-68", "1968-04-01"),
    ],
)
def test_dates(cell, day):
    assert pd.Timestamp(one_column(cell, cell)["x"].shown()[0]) == pd.Timestamp(day)


def test_years_of_two_digits_are_remarked():
    assert noted(one_column("21/03/04", "21/03/05").notes, "short years", "21/03/04", "2004-03-21")


def test_a_guessed_code_page_is_shown_with_an_example():
    content = "größe;ort\n1,5;Köln\n2,5;Bonn\n".encode("cp1252")
    assert noted(read(content).notes, "encoding", "“größe”")
    assert not read(content, encoding="cp1252").notes


@pytest.mark.parametrize(
    "text", ['{"a":1,"b":2}\n{"a":2,"b":3}\n', '[\n {"a": 1}\n]', "<html><td>1,2</td>\n3,4"]
)
def test_json_and_web_pages_are_refused(text):
    with pytest.raises(InputError, match="not a table"):
        read(text)
