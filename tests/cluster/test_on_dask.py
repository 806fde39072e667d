"""A table in pieces must give what the same rows give in memory."""

import json
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose

from core import library
from core.cli import main
from core.distributed import pieces, population, samples, whole
from core.distributed.pipeline import analyse_whole
from core.distributed.whole import open_whole
from core.models.families.errors import errors_of
from core.notes import InputError
from core.progress import watching
from core.results.checks.cross_check import cross_check
from core.spec import Reading, Spec
from tests.helpers import ROOT, noted, table_of
from tests.pages.driver import PAGES, Dashboard

HASH = {"method": "hash"}


def policies(rows=4000):
    """In order of the year, so that the first file lacks some levels, and has a column that is constant."""
    random = np.random.RandomState(0)
    x, zone = random.normal(size=rows), random.randint(0, 20, rows)
    year = np.sort(random.randint(8, 12, rows))
    score = x / 2 + np.sin(zone) / 3 + (year - 9) / 5
    return pd.DataFrame(
        {
            "x": x,
            "age": np.where(random.uniform(size=rows) < 0.1, np.nan, random.randint(18, 80, rows)),
            "zone": [f"z{own}" for own in zone],
            "plan": np.where(year > 9, "basic", random.choice(["plus", "top"], rows)),
            "year": year,
            "w": random.uniform(0.5, 2, rows),
            "times": random.randint(1, 4, rows),
            "cost": np.exp(score + random.normal(0, 0.4, rows)),
            "claims": random.poisson(2 * np.exp(score) * random.gamma(3, 1 / 3, rows)),
            "risk": np.array(["high", "low", "mid"])[np.digitize(score + random.logistic(size=rows), [0, 1])],
        }
    )


def written(frame, folder, ends=(300, 1500, 1510), suffix="parquet"):
    folder.mkdir(exist_ok=True)
    for at, rows in enumerate(np.split(np.arange(len(frame)), ends)):
        getattr(frame.iloc[rows], f"to_{suffix}")(folder / f"part.{at}.{suffix}", index=False)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return written(policies(), tmp_path_factory.mktemp("policies"))


def on_dask(cluster, place, spec):
    return analyse_whole(open_whole(place, Reading(), cluster.address), spec)


def spec_of(**choices):
    return Spec(**{"target": "cost", "features": ("x", "age", "zone", "plan"), "split": HASH, **choices})


def assert_same(ours, theirs):
    assert ours.terms["term"].tolist() == theirs.terms["term"].tolist()
    columns = ["estimate", "std_error", "standardised"]
    assert_allclose(ours.terms[columns], theirs.terms[columns], rtol=1e-9, atol=1e-11)
    assert ours.statistics == pytest.approx(theirs.statistics, rel=1e-9)
    for part in ("train", "validation", "test"):
        assert ours.size(part) == theirs.size(part)
        assert ours.metrics(part) == pytest.approx(theirs.metrics(part), rel=1e-9, nan_ok=True)
    assert ours.baseline("validation") == pytest.approx(
        theirs.baseline("validation"), rel=1e-9, abs=1e-12, nan_ok=True
    )


@pytest.fixture
def small_sample(monkeypatch):
    """So that no answer can be right merely because the sample is the whole table."""
    monkeypatch.setattr(samples, "SAMPLE_ROWS", 900)
    monkeypatch.setattr(whole, "FIRST_ROWS", 200)


CHOICES = [
    {},
    {"features": None},
    {"weights": "w", "frequency": "times", "view": {"errors": "HC3"}},
    {"log_target": True, "cluster": "zone", "features": ("x", "age"), "missing": "drop"},
    {
        "features": ("x", "year"),
        "kinds": [{"column": "year", "kind": "nominal"}],
        "filters": [{"column": "x", "low": -1}],
    },
    {
        "derived": [{"name": "d", "formula": "x * w"}],
        "features": ("d", "x", "plan"),
        "products": [("x", "plan")],
        "shapes": [{"column": "d", "curve": "spline"}],
    },
    {"features": ("x", "plan", "d"), "derived": [{"name": "d", "formula": "2 * x"}]},
    {
        "features": ("x", "risk"),
        "kinds": [{"column": "risk", "kind": "ordinal", "order": ("low", "mid", "high")}],
    },
    {"features": ("x", "age"), "endogenous": ("x",), "instruments": ("w", "plan")},
    {
        "features": ("x", "year", "age"),
        "endogenous": ("x", "year"),
        "instruments": ("risk", "plan", "claims"),
        "cluster": "zone",
        "weights": "w",
    },
    {"model": "ridge"},
    {"model": "elastic-net", "alpha": 0.01, "weights": "w"},
    {"model": "huber", "frequency": "times"},
    {"model": "poisson", "target": "claims", "exposure": "w", "view": {"errors": "HC1"}},
    {"model": "negative-binomial", "target": "claims"},
    {"model": "gamma"},
    {"model": "logistic", "target": "risk", "weights": "w"},
    {"model": "logistic", "target": "risk", "positive": "low", "alpha": 0.01, "view": {"threshold": 0.3}},
    {"model": "logistic", "cuts": (1.0,)},
]


@pytest.mark.parametrize("choices", CHOICES, ids=str)
def test_a_table_that_the_sample_holds_whole_is_fitted_from_it(cluster, folder, choices):
    stages, spec = set(), spec_of(**choices)
    with watching(lambda stage: stages.add(stage and stage.doing)):
        assert_same(on_dask(cluster, folder, spec), library.analyse(policies(), spec))
    assert "Surveying the table" in stages and not stages & {"Finding medians", "Scoring"}


@pytest.mark.parametrize("choices", CHOICES, ids=str)
def test_it_equals_the_fit_in_memory(cluster, folder, small_sample, choices):
    spec, frame = spec_of(**choices), policies()
    ours, theirs = on_dask(cluster, folder, spec), library.analyse(frame, spec)
    assert len(ours.table) < len(frame) / 4
    assert_same(ours, theirs)
    assert {
        note.message for note in theirs.notes if "median" in note.message or "left out" in note.message
    } <= {note.message for note in ours.notes}
    new = frame.dropna().iloc[:20]
    pd.testing.assert_frame_equal(ours.predict(new), theirs.predict(new), rtol=1e-8)
    assert cross_check(ours).verdict == cross_check(theirs).verdict != "differs"


@pytest.mark.parametrize(
    "choices",
    [{"model": "logistic", "target": "risk", "positive": "low"}, {"model": "poisson", "target": "claims"}],
)
def test_a_long_table_has_the_same_errors_though_its_search_starts_elsewhere(cluster, tmp_path, choices):
    frame, spec = policies(300_000), spec_of(**choices, view={"errors": "HC1"})
    ours = on_dask(cluster, written(frame, tmp_path / "long", (100_000,)), spec)
    assert_allclose(ours.terms["std_error"], library.analyse(frame, spec).terms["std_error"], rtol=1e-9)


def test_the_split_does_not_depend_on_files_order_or_format(cluster, folder, tmp_path):
    frame = policies().round(6)
    shuffled = frame.sample(frac=1, random_state=0)[list(frame)[::-1]]
    expected = library.analyse(table_of(frame), spec_of())
    assert_same(
        on_dask(cluster, written(shuffled, tmp_path / "text", (2000,), "csv"), spec_of(split={})), expected
    )
    frame.to_parquet(tmp_path / "years", partition_cols=["year"], index=False)
    assert_same(on_dask(cluster, tmp_path / "years", spec_of()), expected)


def test_a_long_csv_is_cut_between_its_lines(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 60_000)
    text = "Policies, 2024\n\n" + policies().round(6).to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "all.csv").write_text(text)
    ours = on_dask(cluster, tmp_path / "*.csv", spec_of())
    assert len(ours.population.sample.whole.pieces) > 3
    assert_same(ours, library.analyse(library.read_table(tmp_path / "all.csv"), spec_of()))


def test_the_library_takes_a_dask_dataframe(cluster):
    with Client(cluster.address):
        frame, spec = policies(), spec_of(also=("claims",))
        ours = library.analyse(dd.from_pandas(frame, npartitions=3), spec)
        for own, expected in zip(ours.every_target, library.analyse(frame, spec).every_target, strict=True):
            assert_same(own, expected)


def test_rounded_scores_give_nearly_the_same_auc(cluster, folder, monkeypatch):
    spec = spec_of(model="logistic", target="risk", positive="low")
    monkeypatch.setattr(population, "MOST_RANKED", 0)
    assert on_dask(cluster, folder, spec).metrics("train")["auc"] == pytest.approx(
        library.analyse(policies(), spec).metrics("train")["auc"], abs=1e-5
    )


def test_a_killed_worker_changes_nothing(cluster, tmp_path, small_sample):
    place, stages = written(policies(), tmp_path / "many", range(200, 4000, 200)), []
    expected = on_dask(cluster, place, spec_of())

    def kill_one(stage):
        if stage and stage.doing == "Fitting" and stage.share_done > 0.2 and not stages:
            stages.append(stage)
            cluster.workers[0].kill()

    with watching(kill_one):
        ours = on_dask(cluster, place, spec_of())
    assert cluster.workers[0].wait(10) < 0
    cluster.add_worker()
    assert ours.terms.equals(expected.terms)
    assert ours.metrics("validation") == expected.metrics("validation")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-500]), "damaged"),
        (lambda path: path.write_bytes(b"PAR1" + bytes(9000) + path.read_bytes()[9004:]), "damaged"),
        (lambda path: policies().rename(columns={"x": "X1"}).to_parquet(path), "lacks “x” and has “X1”"),
        (lambda path: policies().assign(x=pd.Timestamp("2020-01-01")).to_parquet(path), "“x” is date here"),
    ],
)
def test_a_bad_file_is_named(cluster, tmp_path, small_sample, spoil, words):
    spoil(written(policies(), tmp_path / "data") / "part.3.parquet")
    with pytest.raises(InputError, match=f"part.3.parquet: .*{words}"):
        on_dask(cluster, tmp_path / "data", spec_of())


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"model": "perceptron", "target": "risk"}, "not made of sums"),
        ({"split": {"method": "time", "column": "year"}}, "has to sort"),
        ({"model": "logistic"}, "Say where to cut"),
        ({"model": "logistic", "target": "plan", "positive": "basic", "features": ("year",)}, "separated"),
        ({"target": "plan", "features": ("x",)}, "holds categories"),
        ({"model": "gamma", "target": "claims"}, "above zero"),
        ({"filters": [{"column": "x", "low": 99}]}, "too few rows"),
    ],
)
def test_what_cannot_run_is_refused_with_the_reason(cluster, folder, choices, words):
    with pytest.raises(InputError, match=words):
        on_dask(cluster, folder, spec_of(**choices))


def test_without_dask_the_command_says_how_to_install_it(folder, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["fit", str(folder), "--target", "cost", "--engine", "dask"]) == 2
    assert 'pip install ".[dask]"' in capsys.readouterr().err


def test_the_command_reports_its_passes(folder, small_sample, capsys):
    assert main(["fit", str(folder), "--target", "cost", "--engine", "dask"]) == 0
    assert "Scoring" in capsys.readouterr().err


@pytest.mark.parametrize("is_local", [True, False])
def test_the_commands(cluster, folder, tmp_path, capsys, is_local):
    engine = ["--engine", "dask", *([] if is_local else ["--scheduler", cluster.address])]
    model, out = str(tmp_path / "m.fitboard"), str(tmp_path / "out.csv")
    assert main(["fit", str(folder), "--target", "cost", "--json", "--save-model", model, *engine]) == 0
    printed = capsys.readouterr()
    expected = library.analyse(policies(), spec_of(features=None))
    assert "Surveying" in printed.err
    assert json.loads(printed.out)["metrics"]["validation"] == pytest.approx(
        expected.metrics("validation"), rel=1e-9
    )
    assert main(["predict", model, str(folder), "--output", out, *engine]) == 0
    assert_allclose(
        pd.read_csv(out)[["prediction", "upper"]],
        expected.predict(policies())[["prediction", "upper"]],
        rtol=1e-8,
    )
    assert main(["fit", str(folder), "--target", "cost", "--save", model, *engine]) == 2
    assert "--save-model" in capsys.readouterr().err


def test_the_dashboard_has_exact_cards_and_says_what_is_sampled(
    cluster, folder, tmp_path, monkeypatch, small_sample
):
    entry = f"""[datasets.big]
        file = "{folder.as_posix()}"
        engine = "dask"
        spec = {{ target = "cost", features = ["x", "age", "zone", "plan"] }}"""
    (tmp_path / "own.toml").write_text(entry)
    monkeypatch.setenv("FITBOARD_CATALOG", str(tmp_path / "own.toml"))
    monkeypatch.setenv("FITBOARD_SCHEDULER", cluster.address)
    board = Dashboard().open("big")
    assert_same(board.work.analysis(), expected := library.analyse(policies(), spec_of()))
    assert f"On {expected.size('validation')} validation rows" in board.text
    assert (
        "use all 4,000 rows. The Data page, row numbers, charts, checks and searches "
        "use a random sample of 900"
    ) in board.text
    assert "A sample: " in board.app.get("plotly_chart")[-1].proto.spec
    assert noted(board.work.analysis().notes, "sample")
    assert "In the sample of 900 rows" in (data := board.go("data").text)
    assert "Source:" not in data and "types that the file declares" in data
    assert "same sample" in board.go("fit", "Cross-check").alerts("success")
    assert "Run it on every row" not in [toggle.label for toggle in board.app.toggle]
    assert [(page, tab) for page in PAGES for tab in board.every_tab(page) if board.alerts("error")] == []
    assert "everything here is from a random sample" in board.go("fit").set("radio", "model", "quantile").text


@pytest.mark.parametrize("known", [0.8, 0.3])
def test_gaps_and_subjects_are_treated_as_in_memory(cluster, tmp_path, known):
    frame = policies().assign(customer_id=np.arange(4000) % 500, empty=np.nan)
    frame["age"] = frame["age"].where(np.random.RandomState(1).rand(4000) < known)
    spec = spec_of(features=None, split=HASH)
    ours, theirs = (
        on_dask(cluster, written(frame, tmp_path / "t"), spec),
        library.analyse(table_of(frame), spec),
    )
    assert (ours.spec, ours.problem.gaps) == (theirs.spec, theirs.problem.gaps)
    assert (errors_of(ours.spec), ours.problem.gaps.treatment) == (
        "clustered",
        "dropped" if known > 0.5 else "withheld",
    )
    assert_same(ours, theirs)


def test_the_local_cluster_opens_no_port():
    code = (
        "import psutil; from core.distributed.workers import _local, disconnect; client = _local()\n"
        "print(client.submit(abs, -3).result(), len(psutil.Process().net_connections('inet')))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split() == ["3", "0"]
