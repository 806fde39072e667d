import json

import pandas as pd
import pytest

from core.cli import main
from tests.helpers import FIXTURES, houses

CASES = json.loads((FIXTURES / "cases" / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def data(tmp_path):
    houses().to_csv(tmp_path / "houses.csv", index=False)
    return str(tmp_path / "houses.csv")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_tables_that_trip_regression_tools(case, capsys):
    status = main(["fit", str(FIXTURES / "cases" / case["file"]), *case["args"], "--json"])
    out, err = capsys.readouterr()
    assert status == (2 if case.get("refused") else 0)
    result = json.loads(out) if out else {"notes": [{"message": err}], "terms": [], "cross_check": {}}
    messages = " ".join(note["message"] for note in result["notes"]).lower()
    terms = {term["term"]: term for term in result["terms"]}
    assert all(word.lower() in messages for word in case.get("mentions", []))
    for field in ("estimate", "std_error"):
        for name, (value, tolerance) in case.get(field, {}).items():
            assert terms[name][field] == pytest.approx(value, abs=tolerance)
    for name, (value, tolerance) in case.get("metrics", {}).items():
        part, metric = name.split(".")
        assert result["metrics"][part][metric] == pytest.approx(value, abs=tolerance)
    assert all(terms[name]["estimate"] is None for name in case.get("undefined", []))
    assert all(terms[name]["p_value"] is None for name in case.get("no_p_value", []))
    verdict = result["cross_check"].get("verdict")
    assert verdict != "differs"
    assert verdict == case.get("cross_check", verdict)


def test_inspect(data, capsys):
    assert main(["inspect", data, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["rows"] == 300
    assert found["columns"][0] == {
        "name": "area",
        "kind": "numeric",
        "missing": 0,
        "mean": pytest.approx(houses()["area"].mean()),
    }
    assert found["columns"][3]["mean"] is None


def test_test_rows_stay_out_of_scores_and_predictions_unless_asked_for(data, tmp_path, capsys):
    out = tmp_path / "out.csv"
    for flags, rows in (([], 240), (["--test"], 300)):
        main(["fit", data, "--target", "price", "--predictions", str(out), "--json", *flags])
        assert ("test" in json.loads(capsys.readouterr().out)["metrics"]) == bool(flags)
        assert len(pd.read_csv(out)) == rows
    assert pd.read_csv(out)["area"].tolist() == houses()["area"].tolist()


def test_predict_with_a_saved_file_repeats_the_fits_predictions(data, tmp_path):
    first, again, saved = (str(tmp_path / name) for name in ("first.csv", "again.csv", "a.fitboard"))
    assert (
        main(
            [
                "fit",
                data,
                "--target",
                "price",
                "--log-target",
                "--test",
                "--predictions",
                first,
                "--save",
                saved,
            ]
        )
        == 0
    )
    assert main(["predict", saved, data, "--output", again]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(first).drop(columns="part"), pd.read_csv(again))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--target", "cost"], "no column “cost”"),
        (["--target", "price", "--feature", "price"], "is the target"),
        (["--target", "price", "--split", "50/20/20"], "add up to 100"),
        (["--target", "price", "--split", "most"], "60/20/20"),
        (["--target", "price", "--alpha", "1"], "no effect"),
        (
            ["--target", "price", "--model", "auto", "--no-intercept", "--drop-missing"],
            "--no-intercept and --drop",
        ),
        (["--target", "price", "--model", "ridge", "--alpha", "-1"], "alpha"),
        (["--target", "district", "--model", "ridge"], "categories"),
        (["--target", "district", "--positive", "south"], "no class “south”"),
        (["--target", "noise", "--log-target"], "no logarithm"),
        (["--target", "price", "--encoding", "nonsense"], "nonsense"),
        (["--target", "price", "--predictions", "{data}"], "overwrite"),
    ],
)
def test_bad_input_gets_one_message(data, flags, cause, capsys):
    assert main(["fit", data, *(flag.format(data=data) for flag in flags)]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_readable_output(capsys):
    assert main(["fit", "sacramento", "--target", "price", "--feature", "sqft"]) == 0
    assert "Cross-check: agrees" in capsys.readouterr().out
