"""Odd cells, the user's say over them, and changes of kind."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from core.data.column import Column
from core.data.files.unpack import require_upload_size
from core.data.reader import read_with_cells
from core.data.table import Source
from core.export.roll import Roll
from core.notes import InputError
from core.results.analysis import analyse
from core.search.fixes import applied, label_of
from core.settings import MEGABYTE
from core.spec import Reading, Spec
from core.storage.migrations.first_reader import as_first_read
from core.workspace.wording import change_in_words
from tests.helpers import houses, read, said, table_of

SPEC = Spec(target="y")


def column_of(*cells, name="x", **reading):
    return read("\n".join([f"{name};y", *(f"{cell};{at}" for at, cell in enumerate(cells))]), **reading)


def fixed(table, label):
    (fix,) = (note.fix for note in table.notes if note.fix and label_of(note.fix) == label)
    return table.with_kinds(applied(fix, SPEC).kinds)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (":", np.nan),
        (": c", np.nan),
        (".a", np.nan),
        ("ask", np.nan),
        ("119.9 p", 119.9),
        ("<2", 2),
        ("55+", 55),
        ("$-", 0),
        ("7*", 7),
    ],
)
def test_an_odd_cell_is_listed_with_its_meaning(cell, value):
    table = column_of(1.5, cell, 2.5, cell, 4.5)
    assert_allclose(table["x"].values, [1.5, value, 2.5, value, 4.5])
    assert list(table["x"].odd.texts.index) == [cell]
    assert f"“{cell}”" in said(table.notes)


def test_the_user_changes_a_meaning_and_the_note_follows():
    table = column_of(1, "<2", 3, "ask", 5, "lot 9", 7)
    spec = SPEC.with_meanings("x", "numeric", {"<2": "zero", "lot 9": "number", "7": "missing"})
    changed = table.with_kinds(spec.kinds)
    assert_allclose(changed["x"].values, [1, 0, 3, np.nan, 5, 9, np.nan])
    assert "“<2” means zero" in said(changed.notes)
    assert "“<2” is read as the number" not in said(changed.notes)


def test_as_a_category_odd_cells_are_levels_again():
    table = column_of(1, 2, "3+", 3, "more", "NA").with_kinds(SPEC.with_kind("x", "nominal").kinds)
    assert table["x"].shown().tolist() == ["1", "2", "3+", "3", "more", None]


@pytest.mark.parametrize(
    "cells", [["<5", "5-10", ">10"], ["1A", "2A", "3A", "1B"], ["1 Mill Road", "2 High Street", "x"]]
)
def test_labels_with_digits_stay_labels(cells):
    assert column_of(*cells * 3)["x"].kind == "nominal"


@pytest.mark.parametrize("code", [999, -99])
def test_a_likely_code_is_marked_missing_by_its_fix(code):
    table = fixed(column_of(code, *range(20, 60, 3)), "Mark it as missing")
    assert table["x"].missing.sum() == 1
    assert "code" not in said(table.notes)


def test_999_among_its_like_is_no_code():
    assert "code" not in said(column_of(*range(99, 1000, 100)).notes)


def test_levels_that_only_look_different_are_merged_on_request():
    table = column_of("St. Paul", "St Paul", "St. Paul", "ＡＢＣ", "ABC", "ABC", "A+", "A-", "v1.5", "v15")
    assert set(fixed(table, "Merge them")["x"].levels) == {"St. Paul", "ABC", "A+", "A-", "v1.5", "v15"}


def test_serials_become_dates_where_the_name_suggests_it():
    assert (
        fixed(column_of(44927, 45000.5, name="sale date"), "Treat it as a date")["sale date"].text(19358)
        == "2023-01-01"
    )
    assert fixed(column_of(44927, 45000, name="date"), "Treat it as a date")["date"].values[0] == 19358
    assert not column_of(44927, 45000, name="price").notes


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2023/02/14 3:20:00 PM GMT+2", "2023-02-14T13:20:00"),
        ("2023/02/14 3:20:00 AM GMT-5:30", "2023-02-14T08:50:00"),
        ("14FEB2023:15:20:00", "2023-02-14T15:20:00"),
        ("2010Q2", "2010-04-01"),
        ("Q4 2010", "2010-10-01"),
        ("2010M03", "2010-03-01"),
    ],
)
def test_timestamps_and_periods_are_dates(cell, moment):
    column = column_of(cell, cell)["x"]
    assert column.text(column.values[0]) == moment


def test_durations_are_seconds():
    column = column_of("1:02:03", "59:30", "1 days 00:00:01")["x"]
    assert (column.values.tolist(), column.unit) == ([3723, 3570, 86_401], "s")


def test_a_change_of_kind_obeys_the_reading_settings():
    numbers = column_of("4.172", "a", "b", decimal=",").with_kinds(SPEC.with_kind("x", "numeric").kinds)
    dates = column_of("08/03/2022", "a", "b", day_first=True).with_kinds(SPEC.with_kind("x", "date").kinds)
    assert numbers["x"].values[0] == 4172
    assert dates["x"].text(dates["x"].values[0]) == "2022-03-08"


def test_na_is_no_outcome_unless_the_user_keeps_it():
    frame = houses().assign(sold=np.resize(["yes", "no", "no", "NA", "yes"], 300))
    spec = Spec(target="sold", features=("area",), model="logistic", positive="yes")
    analysis, without = analyse(table_of(frame), spec), frame.assign(sold=frame["sold"].replace("NA", ""))
    assert_allclose(analysis.terms["estimate"], analyse(table_of(without), spec).terms["estimate"])
    (fix,) = (note.fix for note in analysis.problem.notes if note.fix)
    assert "NA" in analyse(table_of(frame), applied(fix, spec.but(positive=None))).model.classes


def test_na_has_no_rank():
    table = table_of(houses().assign(grade=np.resize(["low", "high", "NA"], 300)))
    spec = Spec(target="price", features=("grade",)).with_kind("grade", "ordinal", ("low", "high"))
    assert analyse(table, spec).table["grade"].levels == ("low", "high")


def test_new_rows_get_the_users_meanings_and_a_caution():
    spec = Spec(target="price", features=("area", "district")).with_meanings(
        "area", "numeric", {"999": "missing"}
    )
    known = houses()["district"][0]
    new = f"area,district\n100,{known}\n999,{known}\n5000,{known}\n100,Atlantis\n"
    found = Roll(analyse(table_of(houses()), spec).predictor).predict_file(
        Source("new", new.encode()), Reading()
    )
    assert found.frame["caution"].tolist() == ["", "area filled in", "area out of range", "district unseen"]


def test_a_model_of_a_frame_predicts_that_frames_own_csv(tmp_path):
    frame = houses().assign(
        size=pd.Categorical(np.resize([1.0, 2.0, 2.5], 300)),
        batch=pd.Categorical(pd.to_datetime(np.resize(["2020-01-01", "2021-06-01"], 300))),
        side=np.resize([" left", "right ", "up", "up", "up"], 300),
        took=pd.to_timedelta(np.arange(300) % 7, unit="h"),
    )
    analysis = analyse(frame, Spec(target="price"))
    frame.to_csv(tmp_path / "own.csv", index=False)
    assert_allclose(analysis.predict(tmp_path / "own.csv"), analysis.predict(frame))
    with pytest.raises(InputError, match="needs a DataFrame"):
        analysis.predict({"area": 1})


def test_reading_dates_silences_nobodys_warnings(monkeypatch):
    real, silenced = pd.to_datetime, []

    def watched(*arguments, **options):
        silenced.append(warnings.filters[0] == ("ignore", None, Warning, None, 0))
        return real(*arguments, **options)

    monkeypatch.setattr(pd, "to_datetime", watched)
    column_of("4 Mar 2021", "5 Mar 2021")
    assert silenced
    assert not any(silenced)


def test_a_file_just_over_the_limit_is_told_a_larger_size():
    with pytest.raises(InputError, match=r"200\.1 MB, and the limit is 200 MB"):
        require_upload_size(200 * MEGABYTE + 1)


def test_the_first_and_last_lines_have_their_roles():
    rows = [f"{at},{at * at}" for at in range(20)]
    table = read("\n".join(["Sales in 2020", "", "x,y", "m,kg", *rows, "", "Source: our own", ""]))
    roles = {line.number: line.role for line in table.ends}
    assert [roles[at] for at in (1, 3, 4, 5, 24, 26)] == [
        "skipped",
        "header",
        "units",
        "data",
        "data",
        "skipped",
    ]


def test_the_first_rules_keep_names_and_categories():
    rows = [f"{2010 + at % 2}Q1,{['1', '2', 'more'][at % 3]},{at}" for at in range(30)]
    text = "\n".join(["P,Q1,Q2", "Period,Rooms in the house,Age", *rows])
    stored = as_first_read(
        Spec(target="Q2 Age", features=("P Period",)), partial(read_with_cells, Source("a", text.encode()))
    )
    now, then = read(text), read(text, **vars(stored.reading))
    assert [(c.name, c.kind) for c in now.columns.values()][:2] == [("P", "date"), ("Q1", "nominal")]
    assert [(c.name, c.kind) for c in then.columns.values()][:2] == [
        ("P Period", "nominal"),
        ("Q1 Rooms in the house", "nominal"),
    ]


def test_a_change_of_meaning_is_named_alone():
    spec = Spec(target="price")
    marked = spec.with_meanings("area", "numeric", {"999": "missing"})
    assert change_in_words(spec, marked) == "read “999” in “area” as missing"
    assert "kind" in change_in_words(spec, spec.with_kind("area", "nominal"))


@pytest.mark.parametrize(
    "values", [[], [1, 2], [1e200, -1e300], [1e200, np.nan], [np.inf, -np.inf], [np.nan, 1, -np.inf]]
)
def test_gaps_and_infinities_are_told_from_each_other_and_from_huge_numbers(values):
    column = Column("x", "numeric", np.array(values, dtype=float))
    assert (column.has_gaps, column.has_infinities) == (np.isnan(values).any(), np.isinf(values).any())
