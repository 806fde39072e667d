"""A value means what its file declares, or else what people mean by it."""

import bz2
import io
import lzma
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from core.data.catalog import catalog, load
from core.data.table import Source
from core.export.roll import Roll
from core.notes import InputError
from core.results.analysis import analyse
from core.search.fixes import applied
from core.spec import Reading, Spec, Split
from core.workspace.history import History, State, Step
from core.workspace.opening import open_by_id, open_upload
from core.workspace.workspace import Workspace
from tests.helpers import FIXTURES, bundled_table, houses, noted, read, table_of

SCALE = {1: "Never", 2: "Rarely", 3: "Sometimes", 4: "Often", 5: "Always", 8: "Don't know"}
REGIONS = {1: "west", 2: "north", 3: "south"}


def packaged(tmp_path, form, columns, **declared):
    getattr(pyreadstat, f"write_{form}")(pd.DataFrame(columns), tmp_path / "a", **declared)
    return (tmp_path / "a").read_bytes()


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_labels_and_codes_are_both_kept(form, tmp_path):
    columns = {"often": [1, 2, 4, 5, 8, 5], "region": [1, 2, 3, 7, 1, 2], "years": [8, 12, 19, 8, 12, -9]}
    labels = {"often": SCALE, "region": REGIONS, "years": {8: "8 years", 12: "12", 19: "19", -9: "Refused"}}
    table = read(packaged(tmp_path, form, columns, variable_value_labels=labels))
    assert (table["often"].kind, table["often"].levels) == ("ordinal", tuple(SCALE.values())[:5])
    assert (table["region"].kind, table["region"].levels) == ("nominal", (*REGIONS.values(), "7"))
    np.testing.assert_array_equal(table["years"].values, [8, 12, 19, 8, 12, np.nan])
    numbers = table.with_kinds(Spec(target="").with_kind("region", "numeric").kinds)
    assert numbers["region"].values.tolist() == columns["region"]


def test_new_rows_may_have_codes_or_labels_and_a_stray_code_spoils_no_other(tmp_path):
    def source(region):
        columns = {
            "region": region,
            "y": np.arange(len(region)) % 3 * 10.0 + 100 + np.arange(len(region)) % 2,
        }
        return Source("a", packaged(tmp_path, "sav", columns, variable_value_labels={"region": REGIONS}))

    analysis = analyse(load(source([1, 2, 3] * 10), Reading()), Spec(target="y", split=Split(100, 0, 0)))
    for new in (source([1, 3, 9]), Source("b", b"region\n1\n3\n9"), Source("c", b"region\nwest\nsouth\nx")):
        found = Roll(analysis.predictor).predict_file(new, Reading()).frame
        assert found["prediction"].tolist() == pytest.approx([100.5, 120.5, 110.5])
        assert found["caution"].tolist() == ["", "", "region unseen"]


@pytest.mark.parametrize(
    ("form", "declared", "value", "day"),
    [
        ("dta", "%tdDD/NN/CCYY", 20089, "2015-01-01"),
        ("dta", "%tcDDmonCCYY_HH:MM", 20089 * 86_400_000.0, "2015-01-01"),
        ("dta", "%tw", 55 * 52 + 1, "2015-01-08"),
        ("dta", "%tm", 661, "2015-02-01"),
        ("dta", "%tq", 221, "2015-04-01"),
        ("dta", "%th", 111, "2015-07-01"),
        ("dta", "%ty", 2015, "2015-01-01"),
        ("sav", "MOYR8", 13_639_449_600.0, "2015-01-01"),
        ("sav", "QYR8", 13_639_449_600.0, "2015-01-01"),
        ("xport", "MONYY7.", 20089, "2015-01-01"),
    ],
)
def test_every_date_format_is_a_date(form, declared, value, day, tmp_path):
    column = read(packaged(tmp_path, form, {"t": [value, np.nan]}, variable_format={"t": declared}))["t"]
    assert (column.kind, column.text(column.values[0]), column.missing[1]) == ("date", day, True)


def test_the_encoding_of_a_typed_file_can_be_named(tmp_path):
    content = packaged(tmp_path, "dta", {"town": ["aXa", "b"]}, version=12).replace(b"aXa", b"a\xe6a")
    assert "aжa" in read(content, encoding="cp1251")["town"].levels


def test_a_time_with_a_zone_keeps_its_day():
    frame = pd.DataFrame({"t": pd.to_datetime(["2024-03-01"]).tz_localize("Europe/Berlin")})
    column = read(frame.to_parquet())["t"]
    assert column.text(column.values[0]) == "2024-03-01"


def test_a_stray_note_far_below_costs_nothing():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [["x", "y"], [1, 2], [3, 5]]:
        book.active.append(row)
    book.active["M1048576"] = "note"
    book.save(content)
    read(content.getvalue())
    tracemalloc.start()
    table, (_, peak) = read(content.getvalue()), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(table), peak < 5_000_000, noted(table.notes, "stray cells", "1,048,576")) == (2, True, True)


@pytest.mark.parametrize("code", [999, -99, -9.99, 9999.9])
def test_a_missing_code_is_missing_in_new_rows_too_until_it_is_reversed(code):
    frame = houses()
    frame.loc[::20, "area"] = code
    spec, table = Spec(target="price"), table_of(frame)
    (note,) = [note for note in table.notes if note.decision]
    for own, is_gap in ((spec, True), (applied(note.fix, spec), False)):
        analysis = analyse(table, own)
        assert analysis.table["area"].missing.sum() == 15 * is_gap
        found = (
            Roll(analysis.predictor).predict_file(Source("a", frame[:1].to_csv().encode()), Reading()).frame
        )
        assert ("area filled in" in found["caution"][0]) == is_gap
        assert found["prediction"][0] == pytest.approx(analysis.predict(frame[:1])["prediction"][0])


def test_what_only_looks_like_a_code_is_kept():
    assert not read("x\n" + "\n".join(map(str, [*range(10), 999])))["x"].has_gaps
    assert not read("x\n" + "\n".join(f"${own}" for own in [*range(10), 999, 999]))["x"].has_gaps
    assert not read("x\n" + "\n".join(map(str, [*range(18, 90), 99, 99])))["x"].has_gaps
    assert not [
        c for name in catalog().datasets for c in bundled_table(name).columns.values() if c.missing_codes
    ]


def test_a_decision_on_reading_does_not_move_a_row_to_another_part():
    frame = houses().assign(zip=np.arange(300) % 5 + 98001)
    frame.loc[::20, "area"] = 999
    spec = Spec(target="price", split=Split(method="hash"))
    assert table_of(frame)["zip"].kind == "nominal"
    assert analyse(table_of(frame), spec).rows("test").tolist() == analyse(frame, spec).rows("test").tolist()


TOTALS = {
    "below each group": "a,1,10\na,2,21\na Total,3,31\nb,4,5\nb,7,9\nb Total,11,14\nGrand Total,14,45\n",
    "above each group": "Total,3,31\na,1,10\na,2,21\nTotal,11,14\nb,4,5\nb,7,9\n",
    "at the top": "Total,14,45\na,1,10\na,2,21\nb,4,5\nb,7,9\n",
    "apart from their rows": "a,1,10\nb,4,5\na,2,21\nb,7,9\na total,3,31\nb total,11,14\n",
}


@pytest.mark.parametrize("where", TOTALS)
def test_a_total_is_skipped_wherever_it_stands_unless_it_is_kept(where):
    table = read(text := "g,n,y\n" + TOTALS[where])
    assert sorted(table["y"].values) == [5, 9, 10, 21]
    fix = next(note.fix for note in table.notes if note.decision)
    assert (
        len(load(Source("a", text.encode()), applied(fix, Spec(target="y")).reading)) == text.count("\n") - 1
    )


def test_a_row_that_is_only_called_total_stays():
    assert len(read("firm,y\nShell,4\nBP,5\nTotal,7\nEni,3\nOMV,1\n")) == 5


@pytest.mark.parametrize(
    "cells", [["1", "2", "2A", "1B", "4"], ["1. Yes", "2. No"], ["1", "2", "3", "Studio"]]
)
def test_a_recurring_label_is_no_gap(cells):
    column = read("x,y\n" + "".join(f"{cell},1\n" for cell in cells * 9))["x"]
    assert (column.kind, set(column.levels)) == ("nominal", set(cells))


def test_the_spellings_of_yes_and_no_are_two_levels():
    assert read("x,y\n" + "yes,1\nTRUE,1\n1,1\nyes,1\nno,1\n0,1\nno,1\n")["x"].levels == ("no", "yes")


def test_a_flag_is_dropped_but_billions_are_not():
    assert read("x;y\n339108003p;1\n12;1\n13;1\n")["x"].values.tolist() == [339108003, 12, 13]
    assert read("x,y\n1.5b,1\n12k,1\n13m,1\n")["x"].values.tolist() == [1.5e9, 12e3, 13e6]


def test_a_stacked_header_keeps_a_top_line_with_gaps():
    table = read(",Net,,Short\nYear,Pay,Fares,Rate\n" + "2001,5.5,3.1,2.5\n2002,6.5,3.3,2.7\n" * 4)
    assert list(table.columns) == ["Year", "Net Pay", "Fares", "Short Rate"]


def test_stored_work_opens_under_the_names_that_an_earlier_reader_gave():
    content = (FIXTURES / "meanings" / "survey_grid.csv").read_bytes()
    work = open_upload(Workspace(), Source("a.csv", content), Reading())
    then = Spec(target="Fruit A (2)", features=("Fruit B (2)",), subject="")
    work.amend(history=History((Step(State(then)),)))
    assert open_by_id(work.workspace, work.id).analysis().size("train") == 24


@pytest.mark.parametrize("name", ["Temp (°C)", "Price (£)", "area m²", "año", "Durée", "µg/l", "Preis €"])
@pytest.mark.parametrize("rows", [30, 3000])
def test_a_western_sign_in_the_header_alone(name, rows):
    assert name in read(houses(rows).rename(columns={"area": name}).to_csv().encode("cp1252")).columns


def test_a_stray_zero_byte_beside_an_accent():
    text = houses().to_csv().replace("north", "Nîmes").replace("Nîmes", "Nîmes\0", 1)
    assert read(text.encode())["district"].levels.count("Nîmes") == 1


def test_prices_in_pounds():
    frame = houses(3000).assign(price=lambda own: "£" + own["price"].astype(str))
    assert read(frame.to_csv(index=False).encode("cp1252"))["price"].unit == "£"


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress, lambda text: pa.compress(text, "zstd", True)])
def test_packed_text(pack):
    assert len(read(pack(houses().to_csv().encode()))) == 300


@pytest.mark.parametrize(
    ("header", "cause"),
    [("x" * 1_000_000, "first line has over"), ("column," * 1_000_000, "too long for a header")],
    ids=["long", "wide"],
)
def test_a_refusal_names_its_cause(header, cause):
    with pytest.raises(InputError, match=cause):
        read(header + "\n1\n")
