import json
import subprocess
import sys

import pandas as pd
import pytest

from core.cli import main
from core.results.analysis import analyse
from core.spec import Filter, Shape, Spec, Split
from tests.helpers import FIXTURES, ROOT, houses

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


def fit_json(capsys, *arguments):
    assert main(["fit", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_further_targets_get_the_same_object_and_their_own_columns(data, tmp_path, capsys):
    saved, out, features = (
        tmp_path / "a.fitboard",
        tmp_path / "out.csv",
        ["--feature", "area", "--feature", "district"],
    )
    both = fit_json(capsys, data, "--target", "price", "--also", "age", *features, "--save", saved)
    alone = fit_json(capsys, data, "--target", "age", *features)
    assert both["also"][0].keys() == alone.keys() == both.keys()
    assert both["also"][0]["metrics"]["validation"] == pytest.approx(alone["metrics"]["validation"])
    assert both["also"][0]["cross_check"]["verdict"] == "agrees"
    assert main(["predict", str(saved), data, "--output", str(out)]) == 0
    assert list(pd.read_csv(out))[-4:] == ["age: prediction", "age: lower", "age: upper", "caution"]


def test_a_spec_file_gives_every_choice_and_a_flag_overrules_it(data, tmp_path, capsys):
    shapes, filters = (Shape("area", curve="spline"),), (Filter("age", high=60),)
    spec = Spec(
        target="price", model="lasso", alpha=0.3, shapes=shapes, filters=filters, split=Split(70, 30, 0, 4)
    )
    (file := tmp_path / "spec.json").write_text(json.dumps(spec.to_dict()))
    for flags, expected in (
        ([], spec),
        (["--seed", 9, "--alpha", 2], spec.but(alpha=2, split=Split(70, 30, 0, 9))),
    ):
        found = fit_json(capsys, data, "--spec", file, *flags)
        assert found["metrics"]["validation"] == pytest.approx(
            analyse(houses(), expected).metrics("validation")
        )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ("[]", "one JSON object"),
        ("{}", "Name the column"),
        ('{"target": "price", "colour": 1}', "colour"),
        ('{"target": "price", "model": "tobit"}', "no model 'tobit'"),
        ('{"target": "price", "l1_ratio": 0.2}', "no effect"),
        ('{"target": "price", "shapes": [{"column": "Aera", "log": true}]}', "no column “Aera”"),
        ('{"target": "price", "features": ["area"], "products": [["area", "district"]]}', "needs both"),
    ],
)
def test_a_bad_spec_file_gets_one_message(data, tmp_path, capsys, text, cause):
    (tmp_path / "spec.json").write_text(text)
    assert main(["fit", data, "--spec", str(tmp_path / "spec.json")]) == 2
    assert cause in capsys.readouterr().err


def test_a_reader_that_stops_early_causes_no_traceback():
    command = [sys.executable, "-m", "fitboard", "fit", "sacramento", "--target", "price"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_flags_overrule_the_model_and_the_features_of_a_spec_file(tmp_path, capsys):
    spec = {"target": "price", "model": "ridge", "alpha": 1, "features": ["sqft", "beds", "baths"]}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    flags = ["--model", "least-squares", "--target", "sqft", "--also", "beds"]
    found = fit_json(capsys, "sacramento", "--spec", str(tmp_path / "spec.json"), *flags)
    assert [term["term"] for term in found["terms"]][1:] == ["baths"]


def test_the_automatic_model_takes_no_log_that_a_further_target_forbids(capsys):
    flags = ["--target", "price", "--also", "longitude", "--feature", "sqft", "--feature", "beds"]
    assert fit_json(capsys, "sacramento", *flags, "--model", "auto")["rows"]["train"] > 0


@pytest.mark.parametrize(("host", "is_hidden"), [("0.0.0.0", True), ("::", True), ("localhost", False)])
def test_serving_every_address_does_not_look_up_the_public_one(monkeypatch, host, is_hidden):
    monkeypatch.setattr("sys.argv", [])
    monkeypatch.setattr("runpy.run_module", lambda *_, **__: None)
    assert main(["--host", host]) == 0
    assert ("--logger.hideWelcomeMessage=true" in sys.argv) == is_hidden
