"""One small table, saved in every way that people save it."""

import gzip
import io
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlwt
from numpy.testing import assert_allclose

from tests.helpers import noted, read, said

FRAME = pd.DataFrame(
    {
        "town": ["Orléans", "Nîmes", "Orléans", "Besançon", "Nîmes", "Besançon"],
        "area": [52.5, 61.25, 47.0, 120.5, 88.0, 73.75],
        "price": [221000, 187500, 219000, 1305500, 251000, 262500],
    }
)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CLEAN.splitlines()


def lines(*parts):
    return "\n".join(parts) + "\n"


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(f"{name}.csv", text)
    return content.getvalue()


def workbook(engine):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine=engine) as writer:
        pd.DataFrame({"about": ["House sales", "2024"]}).to_excel(writer, sheet_name="Cover", index=False)
        FRAME.to_excel(writer, sheet_name="Sales", index=False, startrow=2, startcol=1)
    return content.getvalue()


def old_workbook():
    book, content = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sales")
    for row, cells in enumerate([list(FRAME), *FRAME.astype(object).to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(content)
    return content.getvalue()


def priced(form):
    return FRAME.assign(price=FRAME["price"].map(form)).to_csv(index=False)


FORMS = {
    "semicolons": lambda: FRAME.to_csv(index=False, sep=";", decimal=","),
    "tabs": lambda: CLEAN.replace(",", "\t"),
    "bars": lambda: CLEAN.replace(",", "|"),
    "aligned": lambda: FRAME.to_string(index=False),
    "sep line": lambda: "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": lambda: CLEAN.replace("\n", "\r\n"),
    "cr": lambda: CLEAN.replace("\n", "\r"),
    "trailing separators": lambda: CLEAN.replace("\n", ",\n"),
    "trailing separators on rows only": lambda: lines(HEADER, *(row + "," for row in ROWS)),
    "empty rows": lambda: lines("", HEADER, *ROWS[:2], "", ",,", "  ", *ROWS[2:], ",,"),
    "empty column": lambda: CLEAN.replace(",", ",,"),
    "title": lambda: lines("House sales, 2024", "", HEADER, *ROWS),
    "export rows": lambda: lines("Report,Sales,", "Exported,2024-03-01,", "", HEADER, *ROWS),
    "source note": lambda: lines(HEADER, *ROWS, "", "Source: the land register"),
    "padded source note": lambda: lines(HEADER, *ROWS, ",,", "Source: the land register,,"),
    "row names": lambda: lines(HEADER, *(f'"{n + 1}",{row}' for n, row in enumerate(ROWS))),
    "pandas index": lambda: FRAME.to_csv(),
    "banner": lambda: lines("Place,House,House", HEADER, *ROWS),
    "units row": lambda: lines(HEADER, ",m²,€", *ROWS),
    "repeated header": lambda: lines(HEADER, *ROWS[:3], HEADER, *ROWS[3:]),
    "totals row": lambda: lines(HEADER, *ROWS, "Total,443,2446500"),
    "unlabelled totals": lambda: lines(HEADER, *ROWS, ",443,2446500"),
    "bom": lambda: CLEAN.encode("utf-8-sig"),
    "utf-16": lambda: CLEAN.encode("utf-16"),
    "quoted decimal commas": lambda: FRAME.to_csv(index=False, decimal=","),
    "thousands commas": lambda: priced("{:,}".format),
    "thousands points": lambda: priced(lambda price: f"{price:,}".replace(",", ".")),
    "thousands spaces": lambda: priced(lambda price: f"{price:,} €".replace(",", "\u202f")),
    "currency": lambda: priced("${:,.2f}".format),
    "suffixes": lambda: priced(lambda price: f"{price / 1e6}M" if price > 1e6 else f"{price / 1e3}K"),
    "exponents": lambda: priced("{:.5E}".format),
    "units in cells": lambda: FRAME.assign(area=FRAME["area"].map("{} m²".format)).to_csv(index=False),
    "stray spaces": lambda: CLEAN.replace(",", " , "),
    "decomposed accents": lambda: lines(HEADER, unicodedata.normalize("NFD", ROWS[0]), *ROWS[1:]),
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "zip": lambda: zipped(sales=CLEAN),
    "xlsx": lambda: workbook("openpyxl"),
    "ods": lambda: workbook("odf"),
    "xls": old_workbook,
    "parquet": FRAME.to_parquet,
}


@pytest.mark.parametrize("form", FORMS)
def test_gives_the_same_table_as_the_clean_file(form):
    table = read(FORMS[form]())
    usable = [name for name, column in table.columns.items() if column.kind != "identifier"]
    assert usable == list(FRAME)
    assert table.to_frame()[usable].to_numpy().tolist() == FRAME.to_numpy().tolist()


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("totals row", "line 8"),
        ("unlabelled totals", "line 8"),
        ("units row", "units"),
        ("repeated header", "line 5"),
        ("xlsx", "Sales"),
    ],
)
def test_what_is_skipped_is_remarked(form, words):
    assert words in said(read(FORMS[form]()).notes)


def test_each_guess_can_be_overridden():
    assert len(read(FORMS["totals row"](), skip_footer=0)) == 7
    assert len(read(CLEAN, skip_footer=2)) == 4
    assert len(read(CLEAN, header_rows=0)) == 7
    assert len(read(CLEAN, skip_rows=2, header_rows=0)) == 5
    assert len(read(CLEAN, separator=";").columns) == 1
    assert "OrlÃ©ans" in read(CLEAN, encoding="cp1252")["town"].levels
    assert list(read(FORMS["xlsx"](), sheet="Cover").columns) == ["about"]


def test_headers_that_are_absent_repeated_or_on_two_lines():
    assert read(lines(*ROWS))["column 3"].values.tolist() == FRAME["price"].tolist()
    assert list(read(lines("town,size,size", *ROWS)).columns) == ["town", "size", "size (2)"]
    assert list(read(lines("town,floor,sale", "name,area,price", *ROWS)).columns) == [
        "town name",
        "floor area",
        "sale price",
    ]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Städte", "Wohnfläche", "München", "Köln"]),
        ("gbk", ["城市名称", "房屋面积", "北京市朝阳区", "上海市浦东新区"]),
        ("cp932", ["都道府県名", "部屋の面積", "東京都のマンション", "大阪府のアパート"]),
        ("cp1251", ["название города", "площадь квартиры", "Москва", "Новосибирск"]),
    ],
)
def test_code_pages(encoding, words):
    table = read(
        lines(",".join(words[:2]), *(f"{words[2 + n % 2]},{50 + n}" for n in range(20))).encode(encoding)
    )
    assert [*table.columns, *table[words[0]].shown()[:2]] == words


def test_a_guessed_code_page_is_shown_with_a_word_to_check():
    """So few accents fit several code pages, and the guess may well be wrong."""
    table = read(CLEAN.encode("cp1252"))
    assert noted(table.notes, "encoding", table.reading.encoding, table["town"].shown()[0])
    assert read(CLEAN.encode("cp1252"), encoding="cp1252")["town"].shown()[0] == "Orléans"


def test_an_unlabelled_subtotal_is_pointed_out():
    assert noted(read(lines(HEADER, *ROWS[:3], ",160.75,627500", *ROWS[3:])).notes, "likely totals", "line 5")


def test_unquoted_decimal_commas_do_not_pass_for_row_names_without_a_warning():
    (note,) = read("area,price\n52,5,221\n61,25,187\n47,5,219\n").notes
    assert note.warning and "unquoted separator" in note.message


def test_seasons_are_not_months():
    assert column_of("2009-10", "2010-11", "2011-12")[0].kind == "nominal"


def column_of(*cells, **reading):
    table = read(lines("n\tx", *(f"{n * n + 2}\t{cell}" for n, cell in enumerate(cells))), **reading)
    return table["x"], said(table.notes)


@pytest.mark.parametrize(
    "mark", ["", "NA", "n/a", "?", "-", "***", "#DIV/0!", "#N/A", "inf", "-Infinity", "None"]
)
def test_missing_marks_among_numbers(mark):
    assert_allclose(column_of("1.5", mark, "3", "4")[0].values, [1.5, np.nan, 3, 4])


def test_none_and_na_are_levels_and_codes_keep_their_zeros():
    assert column_of("None", "NA", "Brick", "None")[0].levels == ("Brick", "NA", "None")
    assert column_of("01234", "98101", "01234")[0].levels == ("01234", "98101")


def test_percentages_and_negatives():
    assert column_of("12.5%", "-3%", "100 %")[0].values.tolist() == [12.5, -3, 100]
    assert column_of("(1,200.50)", "−3", "4-", "5")[0].values.tolist() == [-1200.5, -3, -4, 5]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y%m%dT%H%M%S",
        "%Y/%m/%d %H:%M",
    ],
)
def test_dates(form):
    days = pd.to_datetime(["2021-03-04", "2021-11-25", "1999-01-02"])
    assert pd.to_datetime(column_of(*days.strftime(form))[0].shown()).tolist() == days.tolist()


def test_what_is_ambiguous_names_the_column_and_the_reading():
    column, notes = column_of("1,234", "5,678", "9,100")
    assert column.values[0] == 1234
    assert "“x”" in notes and "read as 1234" in notes
    assert column_of("1,234", "5,678", decimal=",")[0].values[0] == 1.234

    column, notes = column_of("03/04/2021", "05/06/2021")
    assert column.text(column.values[0]) == "2021-03-04"
    assert "“x”" in notes and "month/day/year" in notes
    assert column.text(column_of("03/04/2021", "05/06/2021", day_first=True)[0].values[0]) == "2021-04-03"

    column, notes = column_of("North", "north", "North", "South")
    assert column.levels == ("North", "South")
    assert "North/north" in notes
    assert len(column_of("North", "north", "North", "South", keep_case=True)[0].levels) == 3


def test_stray_words_are_listed_with_their_lines():
    column, notes = column_of(*"123456", "ask agent", *"789")
    assert column.kind == "numeric"
    assert "“ask agent” on line 8" in notes


@pytest.mark.parametrize("ragged", ["Nîmes,251000", "Nîmes,88,5,251000"])
def test_a_ragged_row_is_reported_and_shifts_nothing(ragged):
    table = read(lines(HEADER, *ROWS[:4], ragged, ROWS[5]))
    assert noted(table.notes, "ragged rows", "line 6")
    assert_allclose(table["area"].values, [52.5, 61.25, 47, 120.5, np.nan, 73.75])
    assert_allclose(table["price"].values, [221000, 187500, 219000, 1305500, np.nan, 262500])
