"""The model without its data. The families' contract test runs every export of every model."""

import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import sqlglot
from numpy.testing import assert_allclose

import fitboard
from core.cli import main
from core.export.model_alone import calculator_of, holdings, written
from core.export.portable import workbook
from core.export.portable.dialects import DIALECTS
from core.export.portable.sql import sql
from core.models.families.registry import learns_curves
from core.notes import InputError
from core.results.analysis import analyse, refitted
from core.search.auto import build_best
from core.spec import ColumnKind, Derived, Spec, Split
from core.storage.model_file import open_model
from tests import runners
from tests.helpers import HOSTILE, bundled_table, fitted, houses

ESCAPE = """x"; DROP TABLE data; -- ' `a` [b] \\ %s {0} ~ $1 é"""


@pytest.fixture(params=["at hand", pytest.param("servers", marks=pytest.mark.database)])
def everywhere(request, tmp_path, monkeypatch):
    def at_hand(alone, new):
        yield runners.in_python(written(alone, "python"), new, tmp_path)
        yield runners.in_sqlite(sql(alone.predictor, "sqlite"), new)
        yield runners.in_duckdb(sql(alone.predictor, "duckdb"), new)

    def on_servers(alone, new):
        yield runners.in_postgres(sql(alone.predictor, "postgres"), new, request.getfixturevalue("database"))
        yield from runners.in_libreoffice([runners.pasted(written(alone, "workbook"), new)], tmp_path)

    def check(analysis, new):
        monkeypatch.setattr(workbook, "MOST_ROWS", len(new))
        alone, ours = calculator_of(analysis), analysis.predict(new)
        found = list((at_hand if request.param == "at hand" else on_servers)(alone, new))
        for theirs in found:
            runners.assert_same(theirs, ours)
        for name, dialect in DIALECTS.items():
            assert len(sqlglot.parse(sql(alone.predictor, name), dialect.sqlglot)) == 1
        return found

    return check


def test_hostile_names_and_levels_stay_text(everywhere):
    levels = {"east": ESCAPE, "north": "=1+1", "west": "*"}
    frame = houses().replace({"district": levels}).rename(columns={"area": HOSTILE[:60], "district": ESCAPE})
    new = frame[:12].drop(columns="price")
    new.loc[0, ESCAPE] = "matches no wildcard"
    for theirs in everywhere(analyse(frame.rename(columns={"price": '*/ """'}), Spec(target='*/ """')), new):
        assert theirs["cautions"].astype(float).tolist() == [1] + [0] * 11


def test_hostile_classes_stay_text(everywhere):
    frame = houses().replace({"district": {"east": ESCAPE.replace(";", ""), "north": "1+1", "west": "<b>"}})
    everywhere(analyse(frame, Spec(target="district", model="logistic")), frame[:20].drop(columns="district"))


FORMULAS = [
    "area / (age - 30)",
    "log(noise) + log10(age)",
    "sqrt(noise) + abs(noise) ^ 1.5",
    "noise ^ floor(age / 30) + exp(noise)",
    "round(area / 7, 1) + age % 7",
    "min(area, age, 60) - max(noise, 0)",
    'if(district = "north" and not missing(area), area, -1)',
    'if(age > 40 or noise < 0, "old", "new")',
    "year(sold) + month(sold) / 12 + day(sold) / 400",
    "weekday(sold) * quarter(sold)",
    'if(sold >= "2000-02-29", sold - built, 0)',
]


def test_derived_columns_dates_ordinals_and_two_targets(everywhere):
    days = pd.to_timedelta(np.random.RandomState(0).randint(0, 30_000, 300), unit="D")
    frame = houses().assign(
        sold=pd.Timestamp("1950-01-01") + days, built=pd.Timestamp("1940-05-05") + days // 2
    )
    frame = frame.assign(
        built=frame["built"].dt.floor("D"),
        rent=frame["price"] / 9 + frame["noise"],
        grade=np.tile(["a", "b", "c"], 100),
    )
    derived = tuple(Derived(f"d{at}", formula) for at, formula in enumerate(FORMULAS))
    features = ("sold", "grade", *(own.name for own in derived))
    kinds = (ColumnKind("grade", "ordinal", ("c", "a", "b")),)
    analysis = analyse(
        frame, Spec(target="price", also=("rent",), derived=derived, features=features, kinds=kinds)
    )
    new = frame[:40].drop(columns=["price", "rent"]).astype({"age": float})
    new.loc[:3, "age"], new.loc[2:5, "noise"] = [30, 0, np.nan, 0], [0, 0, np.nan, -1]
    new.loc[6, ["area", "district", "sold", "grade"]] = [np.nan, None, pd.NaT, "z"]
    new.loc[7:9, "sold"] = pd.to_datetime(["2000-02-29", "1999-12-31", "2100-03-01"])
    everywhere(analysis, new)


def test_the_automatic_model(everywhere):
    table = bundled_table("sacramento")
    spec = build_best(table, Spec(target="price")).spec
    new = (
        table.to_frame()[:25]
        .reset_index(drop=True)
        .drop(columns="price")
        .astype({"type": str, "city": str, "zip": str})
    )
    new.loc[0, "sqft"], new.loc[1, "type"], new.loc[2, "latitude"] = np.nan, "Castle", 50.0
    assert learns_curves(spec)
    everywhere(analyse(table, spec), new)


@pytest.mark.database
def test_the_workbook_opens_on_a_typical_case(tmp_path):
    alone = calculator_of(fitted(houses()))
    (sheet,) = runners.in_libreoffice([written(alone, "workbook")], tmp_path)
    runners.assert_same(sheet[:1], alone.predictor.predict(pd.DataFrame([alone.start])))
    assert sheet["prediction"].count() == 1


def test_the_python_file_names_a_bad_cell_and_writes_nothing(tmp_path):
    (tmp_path / "m.py").write_bytes(written(calculator_of(fitted(houses(), features=("area",))), "python"))
    (tmp_path / "new.csv").write_text("area\n80\nlarge\n")
    ran = subprocess.run(
        [sys.executable, "m.py", "new.csv", "out.csv"], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode and "in row 3, 'area' holds 'large'" in ran.stderr
    assert not (tmp_path / "out.csv").exists()


def test_the_model_file_holds_no_rows_and_says_what_it_holds():
    frame = houses(3000).assign(customer=[f"private {at}" for at in range(3000)])
    alone = calculator_of(fitted(frame))
    archive = zipfile.ZipFile(io.BytesIO(written(alone, "model")))
    text = b"".join(map(archive.read, archive.namelist()))
    assert b"private" not in text and b"customer" not in text and len(text) < 10_000
    assert b"north" in text and "names of their 3 levels" in holdings(alone.predictor)


def test_a_damaged_or_newer_model_file_is_refused():
    content = written(calculator_of(fitted(houses())), "model")
    archive = zipfile.ZipFile(io.BytesIO(content))
    for change, words in (({"version": 99}, "newer version"), ({"fields": []}, "damaged")):
        with zipfile.ZipFile(changed := io.BytesIO(), "w") as out:
            out.writestr("model.json", json.dumps(json.loads(archive.read("model.json")) | change))
            out.writestr("predictor.json", archive.read("predictor.json"))
        with pytest.raises(InputError, match=words):
            open_model(changed.getvalue())
    with pytest.raises(InputError, match="damaged"):
        open_model(content[:200])


def test_a_refit_learns_from_every_row_and_keeps_the_interval():
    analysis, frame = fitted(houses()), houses()
    renewed = refitted(analysis)[0]
    assert_allclose(
        renewed.predict(frame)["prediction"],
        fitted(frame, split=Split(100, 0, 0)).predict(frame)["prediction"],
    )
    assert renewed.outputs[0].interval is analysis.output.interval


def test_the_command_writes_each_form(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    houses().to_csv("data.csv", index=False)
    forms = "--save-model m.fitboard --sql m.sql --dialect DuckDB --python m.py --workbook m.xlsx --refit"
    assert main(["fit", "data.csv", "--target", "price", *forms.split()]) == 0
    assert main(["predict", "m.fitboard", "data.csv", "--output", "out.csv"]) == 0
    ours = fitboard.load("m.fitboard").predict(houses())
    runners.assert_same(pd.read_csv("out.csv"), ours)
    runners.assert_same(runners.in_duckdb((tmp_path / "m.sql").read_text(), houses()), ours)
    assert main(["table", "m.fitboard", "--output", "t.csv"]) == 2
    assert "model alone" in capsys.readouterr().err
