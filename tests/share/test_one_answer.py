"""Untidy rows get one answer: on the page, from the command, and in every export."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from core.cli import main
from core.data.table import Source
from core.export.model_alone import calculator_of, written
from core.export.portable import workbook
from core.export.portable.sql import sql
from core.export.predictions import as_file
from core.export.roll import Roll
from core.notes import InputError
from core.results.analysis import analyse
from core.spec import Derived, Reading, Spec
from tests import runners
from tests.helpers import fitted, houses, read, table_of

TOWNS = ["Old Town", "Écluse", "Hill"]


def training():
    random = np.random.RandomState(0)
    frame = pd.DataFrame(
        {
            "Area": np.where(np.arange(200) % 25, random.randint(40, 200, 200), 999),
            "Town": random.choice(TOWNS, 200),
            "Corner": random.choice(["yes", "no"], 200),
            "Garage": random.randint(0, 2, 200),
            "Zip": random.choice(["02139", "10001", "60601"], 200),
            "Let": [f"{own}%" for own in random.randint(5, 100, 200)],
            "Sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.randint(0, 900, 200), "D"),
        }
    )
    return frame.assign(price=sum(pd.factorize(frame[name], sort=True)[0] for name in frame) + 100.0)


def untidy(seed, rows=30):
    """As pandas or a database has them: the percentages are fractions."""
    random = np.random.RandomState(seed)

    def some(*cells):
        return [cells[at] for at in random.randint(len(cells), size=rows)]

    truths = [(True, False), ("Yes", "NO", " y", None), (1, 0), ("true", "0", "F")]
    return pd.DataFrame(
        {
            "Area": some(55.0, 120.5, 999.0, 450.0, np.nan),
            "Town": some(
                "old  town", "Old\xa0Town ", "ÉCLUSE", "E\u0301cluse", "hill\t", "Hill.", "Dale", None
            ),
            "Corner": some(*truths[seed % 4]),
            "Garage": some(*truths[(seed + 1) % 4]),
            "Zip": some(*[("02139", "2139", "99999"), (2139, 10001), (2139.0, np.nan)][seed % 3]),
            "Let": some(0.07, 0.8, 0.35, np.nan),
            "Sold": pd.to_datetime(some("2021-03-04", "2030-01-01", None)),
        }
    )


@pytest.fixture(scope="module")
def analysis():
    return analyse(table_of(training()), Spec(target="price"))


def on_the_page(analysis, new):
    found = (
        Roll(analysis.predictor)
        .predict_file(Source("new.csv", new.to_csv(index=False).encode()), Reading())
        .frame
    )
    reasons = [len(own.split(", ")) * bool(own) for own in found["caution"]]
    return found[["prediction", "lower", "upper"]].assign(cautions=reasons)


@pytest.mark.parametrize("seed", range(4))
def test_the_library_the_command_python_sqlite_and_duckdb_agree_with_the_page(analysis, seed, tmp_path):
    new, alone = untidy(seed), calculator_of(analysis)
    page = on_the_page(analysis, new)
    new.to_csv(tmp_path / "given.csv", index=False)
    (tmp_path / "m.fitboard").write_bytes(written(alone, "model"))
    paths = [str(tmp_path / name) for name in ("m.fitboard", "given.csv", "ours.csv")]
    assert main(["predict", *paths[:2], "--output", paths[2]]) == 0
    for theirs in (analysis.predict(new), pd.read_csv(paths[2])):
        runners.assert_same(theirs, page.drop(columns="cautions"))
    runners.assert_same(runners.in_python(written(alone, "python"), new, tmp_path), page)
    runners.assert_same(runners.in_sqlite(sql(alone.predictor, "sqlite"), new), page)
    runners.assert_same(runners.in_duckdb(sql(alone.predictor, "duckdb"), new), page)


@pytest.mark.parametrize("seed", range(4))
def test_postgres_agrees_whether_or_not_it_folded_the_names(analysis, seed, database):
    new, query = untidy(seed), sql(analysis.predictor, "postgres")
    for table in (new, new.rename(columns=str.lower)):
        runners.assert_same(runners.in_postgres(query, table, database), on_the_page(analysis, new))
    with pytest.raises(Exception, match="Area_is_no_column"):
        runners.in_postgres(query, new.drop(columns="Area"), database)


@pytest.mark.database
def test_the_workbook_agrees_and_each_row_refers_only_to_itself(analysis, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 30)
    content = written(calculator_of(analysis), "workbook")
    sheets = runners.in_libreoffice([runners.pasted(content, untidy(seed)) for seed in range(4)], tmp_path)
    for seed, sheet in enumerate(sheets):
        runners.assert_same(sheet, on_the_page(analysis, untidy(seed)))
    row = openpyxl.load_workbook(io.BytesIO(content))["Predict"][7]
    formulas = pd.Series([cell.value for cell in row if cell.data_type == "f"]).str.replace(
        r"Tables!\S+?[,)]", "", regex=True
    )
    assert set(formulas.str.findall(r"\b[A-Z]{1,3}(\d+)\b").sum()) == {"7"}
    assert not formulas.str.contains("!").any()


@pytest.mark.parametrize("zone", ["Europe/Berlin", "+05:30"])
def test_a_moment_is_the_same_in_any_zone(zone, database, tmp_path):
    frame = houses()[["price"]].assign(t=pd.date_range("2020-01-01", periods=300, freq="h", tz=zone))
    analysis = analyse(frame.assign(price=frame["price"] + np.arange(300) * 9), Spec(target="price"))
    ours, new = (
        analysis.predict(frame[:5]),
        frame[["t"]][:5].assign(t=lambda own: own["t"].dt.tz_convert("Asia/Tokyo")),
    )
    database.execute("SET TIME ZONE 'America/Lima'")
    for theirs in (
        analysis.predict(new),
        on_the_page(analysis, new),
        runners.in_python(written(calculator_of(analysis), "python"), new, tmp_path),
        runners.in_duckdb(sql(analysis.predictor, "duckdb"), new),
        runners.in_postgres(sql(analysis.predictor, "postgres"), new, database),
    ):
        runners.assert_same(theirs, ours)


def test_a_percentage_that_could_be_on_either_scale_is_refused():
    rates = np.r_[np.linspace(0.1, 1, 40), np.linspace(2, 90, 20)].round(2)
    frame = pd.DataFrame({"rate": [f"{own}%" for own in rates], "y": rates + np.arange(60) % 2})
    analysis = fitted(frame, "y")
    with pytest.raises(InputError, match=r"0.5% or 50%"):
        analysis.predict(pd.DataFrame({"rate": [0.5]}))
    assert analysis.predict(pd.DataFrame({"rate": ["0.5%"]}))["prediction"][0] == pytest.approx(1, abs=0.3)
    shares = fitted(frame.assign(rate=rates / 100), "y").predict(pd.DataFrame({"rate": ["80%"]}))
    assert shares["prediction"][0] == pytest.approx(80.5, abs=1)
    assert "divided by 100" in " ".join(shares.attrs["notes"])


def test_each_vendor_gets_the_names_and_the_depth_that_it_allows():
    frame = houses().rename(columns={"area": "area (m²)"}).replace({"district": {"east": "up to $1,000.5"}})
    nested = Derived("d", "if(age > 1, " * 15 + "noise" + ", age)" * 15)
    predictor = fitted(frame, "district", model="logistic", derived=(nested,)).predictor
    names = {
        own.name for own in sqlglot.parse_one(sql(predictor, "bigquery"), "bigquery").find_all(exp.Identifier)
    }
    assert all(name.isascii() and name.isidentifier() for name in names)
    assert 'data."AGE"' in sql(predictor, "snowflake")

    def depth(node):
        return isinstance(node, exp.Case) + max(map(depth, node.iter_expressions()), default=0)

    assert depth(sqlglot.parse_one(sql(predictor, "sqlserver"), "tsql")) <= 10


def test_long_sums_in_a_chain_of_formulas_are_exported():
    sources = ["age", *(f"d{at}" for at in range(5))]
    derived = [Derived(f"d{at}", f"({'+'.join([name] * 100)})/99") for at, name in enumerate(sources)]
    analysis = fitted(houses(), derived=tuple(derived), features=("d5",))
    found = runners.in_sqlite(sql(analysis.predictor, "sqlite"), houses(5))
    runners.assert_same(found, analysis.predict(houses(5)))


def predicted(content, name):
    analysis = fitted(houses(), features=("area",))
    return as_file(Roll(analysis.predictor).predict_file(Source("new", content), Reading()), name)


def test_a_text_file_comes_back_as_it_was_typed():
    lines = ["area;Saldo  (€);;tel", "80,5;-396,31;-5%;+1 206-555-0100", "120,25;-1.200,00;-$500;+49 30/1234"]
    back = predicted("\n".join(lines).encode(), "out.csv")
    assert [line.split(";")[:4] for line in back.decode("utf-8-sig").splitlines()] == [
        own.split(";") for own in lines
    ]
    assert read(back)["prediction"].values[0] == pytest.approx(280, abs=15)


def test_a_workbook_comes_back_as_a_workbook():
    rows = [
        ("area", "parcel", "n", "note", "day"),
        (80.125, "120340560780900001", 1203405607809000, "=1+1", pd.Timestamp("2021-03-04")),
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["D2"].data_type = "s"
    book.save(content := io.BytesIO())
    sheet = openpyxl.load_workbook(io.BytesIO(predicted(content.getvalue(), "out.xlsx"))).active
    assert ([row[:5] for row in sheet.values], sheet["D2"].data_type) == (rows, "s")
    assert (
        predicted(content.getvalue(), "out.csv")
        .splitlines()[1]
        .startswith(b"80.125,120340560780900001,1203405607809000,")
    )


@pytest.mark.parametrize(("flags", "separator"), [([], ","), (["--keep-format"], ";")])
def test_the_command_writes_plain_csv_unless_asked(flags, separator, tmp_path):
    (tmp_path / "m").write_bytes(written(calculator_of(fitted(houses(), features=("area",))), "model"))
    (tmp_path / "new").write_text("area;note\n80,5;a\n120,25;b\n")
    paths = [str(tmp_path / name) for name in ("m", "new", "out.csv")]
    assert main(["predict", *paths[:2], "--output", paths[2], *flags]) == 0
    assert pd.read_csv(paths[2], sep=separator)["area"].tolist() == ["80,5", "120,25"]
