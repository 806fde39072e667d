"""`score` on a folder must say what it says of one file of the same rows."""

import json

import numpy as np
import pytest

from core.cli import main
from core.distributed import samples
from tests.cluster.test_on_dask import policies, written


@pytest.fixture
def scored(tmp_path, capsys, cluster):
    """Gives what is printed of one file and of a folder. Some new rows are old, and some have no target."""

    def run(choices, saving="--save-model", suffix="parquet"):
        old, model = policies(1000).round(5), str(tmp_path / "model.fitboard")
        old.to_csv(tmp_path / "old.csv", index=False)
        features = [f"--feature={name}" for name in ("x", "age", "zone")]
        main(["fit", str(tmp_path / "old.csv"), *features, *choices, saving, model])
        new = policies(3000).round(5).assign(age=lambda rows: rows["age"] + 20)
        new.iloc[:50], new.loc[2990:, "zone"] = old.iloc[:50], "rare"
        new.loc[1500:1510, ["cost", "claims", "risk"]] = np.nan
        new.to_csv(tmp_path / "new.csv", index=False)
        folder = written(new, tmp_path / "new", suffix=suffix)
        found = []
        for data in ([tmp_path / "new.csv"], [folder, "--engine", "dask", "--scheduler", cluster.address]):
            capsys.readouterr()
            main(["score", model, *map(str, data), "--json"])
            found.append(json.loads(capsys.readouterr().out))
        return found

    return run


def drifts(record):
    return {d["column"]: (d["psi"], d["drifted"], d["new_levels"], d["missing"]) for d in record["drift"]}


def left_out(record):
    return [note["message"] for note in record["notes"] if "took no part" in note["message"]]


@pytest.mark.parametrize(
    "choices",
    [
        ["--target", "cost", "--weights", "w"],
        ["--target", "claims", "--model", "poisson", "--exposure", "w"],
        ["--target", "risk"],
    ],
)
def test_scores_and_drift_use_every_row_beyond_the_sample(scored, monkeypatch, choices):
    monkeypatch.setattr(samples, "SAMPLE_ROWS", 700)
    file, folder = scored(choices, "--save")
    assert any("sample of" in note["message"] for note in folder["notes"])
    assert folder["metrics"] == pytest.approx(file["metrics"], rel=1e-9)
    assert (folder["rows"], drifts(folder), left_out(folder)) == (file["rows"], drifts(file), left_out(file))
    assert drifts(folder)["zone"][2] == ["rare"] and drifts(folder)["age"][1] and len(left_out(folder)) == 2


def test_a_small_folder_of_text_files_gives_the_same_in_everything(scored):
    file, folder = scored(["--target", "cost"], suffix="csv")
    assert (folder["verdict"], folder["reason"]) == (file["verdict"], file["reason"])
    for key in ("rows", "metrics", "coverage", "bias", "median_ratio"):
        assert folder[key] == pytest.approx(file[key], rel=1e-9)
