"""Folders as people really keep them must read as one file of the same rows would."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from core import library
from core.cli import main
from core.data.folders import files_in
from core.distributed import whole
from core.distributed.piece_notes import PieceNotes
from core.notes import InputError, Note
from tests.cluster.test_on_dask import assert_same, on_dask, policies, spec_of, written
from tests.helpers import noted, table_of

ENDS = (300, 600, 900)


@pytest.fixture(autouse=True)
def few_first_rows(monkeypatch):
    monkeypatch.setattr(whole, "FIRST_ROWS", 200)


def by_file(*cells):
    """A column whose four files each draw from cells of their own."""
    random = np.random.RandomState(1)
    return np.concatenate([random.choice(np.array(own, dtype=object), 300) for own in cells])


def with_column(*cells):
    return policies(1200).round(4).assign(own=by_file(*cells))


EARLY, LATE = ["01/02/2024", "03/02/2024"], ["13/02/2024", "05/02/2024"]
UNSETTLED = {
    "days that are first only in one file": (EARLY, EARLY, LATE, EARLY),
    "months that are first only in one file": (EARLY, EARLY, ["02/13/2024"], EARLY),
    "text that begins late": ([None], [None], [None], ["spring", "summer"]),
    "numbers that begin late": ([None], [None], [1.5, 2.5], [4.25]),
    "dates that begin late": ([None], LATE, EARLY, [None]),
    "codes whose zeros come late": (["10001", "20002"], ["10001"], ["01234", "10001"], ["20002"]),
    "a first file of words among numbers": (["ask"], ["1", "2"], ["3", "4"], ["5"]),
}


@pytest.mark.parametrize("cells", UNSETTLED.values(), ids=UNSETTLED)
def test_every_text_file_has_a_say_in_how_a_column_is_read(cluster, tmp_path, cells):
    frame, spec = with_column(*cells), spec_of(features=("x", "own"))
    ours = on_dask(cluster, written(frame, tmp_path / "data", ENDS, "csv"), spec)
    assert_same(ours, library.analyse(table_of(frame), spec))


def test_a_text_column_may_be_empty_throughout(cluster, tmp_path):
    frame, spec = with_column(*[[None]] * 4), spec_of(features=None)
    ours = on_dask(cluster, written(frame, tmp_path / "data", ENDS, "csv"), spec)
    assert_same(ours, library.analyse(table_of(frame), spec))


def test_a_decimal_comma_in_one_file_settles_the_others(cluster, tmp_path):
    frame = pd.DataFrame({"own": by_file(["1,250", "2,125"], ["3,5", "0,25"], ["7,75"], ["4,500"])})
    frame["cost"], spec = np.arange(1200), spec_of(features=("own",))
    ours = on_dask(cluster, written(frame, tmp_path / "data", ENDS, "csv"), spec)
    assert ours.inputs[0].span == (0.25, 7.75)


@pytest.mark.parametrize("late", [["spring", "summer"], [1.5, 2.5], [None]])
def test_a_parquet_column_may_be_empty_at_first(cluster, tmp_path, late):
    frame = with_column([None], [None], late, [None]).infer_objects()
    ours = on_dask(cluster, written(frame, tmp_path / "data", ENDS), spec_of(features=None))
    assert_same(ours, library.analyse(frame, spec_of(features=None)))


@pytest.mark.parametrize(
    ("suffix", "cells", "kind"),
    [
        ("csv", [1, 2, 3, "?"], "odd cells"),
        ("csv", [1, 2, 3, "5+"], "odd cells"),
        ("csv", [1, 2, 3, -999], "missing code"),
        ("parquet", [1, 2, 3, -999], "missing code"),
    ],
)
def test_what_the_reader_remarks_is_said_once_with_its_file(cluster, tmp_path, suffix, cells, kind):
    frame = with_column([1, 2], cells, [1, 2], cells)
    ours = on_dask(cluster, written(frame, tmp_path / "data", ENDS, suffix), spec_of(features=("x", "own")))
    (note,) = [note.message for note in ours.notes if note.kind == kind]
    assert note.startswith("part.") and "Likewise in" in note
    assert_same(ours, library.analyse(table_of(frame), spec_of(features=("x", "own"))))


def test_remarks_on_other_columns_or_other_flaws_stay_apart():
    first = PieceNotes.of("a", [Note("strays", "“ask” on line 3 is missing.", "x")])
    second = PieceNotes.of(
        "b", [Note("strays", "“?” on line 9 is missing.", "y"), Note("odd cells", "“5+” is a number.", "x")]
    )
    assert [note.message[0] for note in (first + second).said()] == ["a", "b", "b"]


def test_levels_that_the_files_write_differently_are_pointed_out(cluster, tmp_path):
    frame, spec = with_column(*[[True, False]] * 4).astype({"own": bool}), spec_of(features=("own",))
    folder = written(frame, tmp_path / "data", ENDS)
    frame.astype({"own": int}).to_parquet(folder / "part.2.parquet")
    frame.assign(own="TRUE").to_parquet(folder / "part.3.parquet")
    analysis = on_dask(cluster, folder, spec)
    assert noted(analysis.notes, "relabelled", "part.2.parquet", "“own”") and len(analysis.terms) == 2


def test_the_index_that_dask_writes_is_no_column(cluster, tmp_path):
    dd.from_pandas(policies(), npartitions=3).to_parquet(tmp_path, compute_kwargs={"scheduler": "sync"})
    spec = spec_of(features=None)
    assert_same(on_dask(cluster, tmp_path, spec), library.analyse(policies(), spec))


def test_empty_files_are_skipped_and_a_file_of_one_row_is_not(cluster, tmp_path):
    frame = policies(1200).round(4).astype({"x": object})
    frame.loc[600, "x"] = "ask"
    folder = written(frame, tmp_path / "data", (0, 600, 601), "csv")
    (folder / "part.4.csv").touch()
    ours = on_dask(cluster, folder, spec_of())
    assert_same(ours, library.analyse(table_of(frame), spec_of()))
    assert noted(ours.notes, "empty pieces", "part.0.csv", "part.4.csv")


def test_strays_stay_out_and_linked_files_come_in_once(tmp_path):
    for name in (
        "t/a.csv",
        "t/a.csv.bak",
        "t/a.csv.md5",
        "t/b.csv.001.gz",
        "t/2024/c.snappy.parquet",
        "far/d.csv",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).touch()
    (tmp_path / "t/latest").symlink_to(tmp_path / "t/2024")
    (tmp_path / "t/old").symlink_to(tmp_path / "far")
    assert list(files_in(tmp_path / "t")) == ["2024/c.snappy.parquet", "a.csv", "b.csv.001.gz", "old/d.csv"]


def test_what_is_not_a_folder_or_a_pandas_frame_is_called_what_it_is(cluster):
    with pytest.raises(InputError, match="s3://bucket/sales is an address"):
        files_in("s3://bucket/sales")
    with pytest.raises(InputError, match=r"of pandas.* not dask\.DataFrame"):
        library.analyse(policies(), spec_of()).predict(dd.from_pandas(policies(), npartitions=2))


@pytest.fixture
def run(cluster):
    return lambda *words: main([*map(str, words), "--engine", "dask", "--scheduler", cluster.address])


@pytest.mark.parametrize("flag", ["--table", "--save-model"])
def test_a_fit_never_writes_over_one_of_its_files(run, tmp_path, capsys, flag):
    file = written(policies(1200), tmp_path / "data", ENDS, "csv") / "part.1.csv"
    before = file.read_bytes()
    assert run("fit", file.parent, "--target", "cost", flag, file) == 2
    assert "would overwrite the input" in capsys.readouterr().err and file.read_bytes() == before


def test_new_rows_are_read_as_one_file_of_them_would_be(run, tmp_path, capsys):
    frame, model = with_column(EARLY, EARLY, LATE, EARLY), tmp_path / "m.fitboard"
    dated = frame.assign(own=pd.to_datetime(frame["own"], dayfirst=True))
    fitting = ["--target", "cost", "--feature", "x", "--feature", "own", "--save-model", model]
    assert run("fit", written(dated, tmp_path / "old", ENDS), *fitting) == 0
    folder = written(frame, tmp_path / "new", (0, *ENDS), "csv")
    frame.iloc[900:, ::-1].to_csv(folder / "part.4.csv", index=False)

    assert run("predict", model, folder, "--output", tmp_path) == 2
    assert run("predict", model, folder, "--output", folder / "priced.csv") == 0
    printed, ours = capsys.readouterr().out, pd.read_csv(folder / "priced.csv")
    assert "no rows: “part.0.csv”" in printed and "priced.csv lies among the table's files" in printed
    assert_allclose(ours["x"], frame["x"])
    assert_allclose(ours["prediction"], library.load(model).predict(dated)["prediction"], rtol=1e-8)
    assert run("predict", model, folder, "--output", tmp_path / "again.csv") == 2
    assert "priced.csv: Its columns are not those of part.1.csv: it has" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_spellings_codes_and_postcodes_are_read_as_in_memory(cluster, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(whole, "FIRST_ROWS", 200)
    frame = policies().assign(zip=np.arange(4000) % 7 + 98001)
    frame.loc[::30, "x"], frame.loc[1::9, "zone"] = 999, frame["zone"].str.upper()
    frame.loc[3000::4, "plan"] = "BASIC"
    spec = spec_of(features=("x", "zone", "plan", "zip"))
    ours = on_dask(cluster, written(frame, tmp_path / "t", suffix=suffix), spec)
    assert_same(ours, library.analyse(table_of(frame), spec))


def test_packed_csv_files_in_folders_by_year_keep_that_column(cluster, tmp_path):
    frame = policies()
    for year, rows in frame.groupby("year"):
        (tmp_path / f"year={year}").mkdir()
        rows.drop(columns="year").to_csv(tmp_path / f"year={year}" / "part.csv.bz2", index=False)
    spec = spec_of(features=("x", "year"))
    assert_same(on_dask(cluster, tmp_path, spec), library.analyse(table_of(frame), spec))


def test_a_delta_table_is_refused(cluster, tmp_path):
    (written(policies(), tmp_path / "t") / "_delta_log").mkdir()
    for place in (tmp_path / "t", tmp_path / "t" / "*.parquet"):
        with pytest.raises(InputError, match="Delta"):
            on_dask(cluster, place, spec_of())
