"""Small files in the forms that people really have, each with its right answer."""

import json

import pandas as pd
import pytest

from core.cli import main
from tests.helpers import FIXTURES

CASES = [
    case | {name: folder / case[name] for name in ("file", "new_rows") if name in case}
    for folder in (FIXTURES / "forms", FIXTURES / "meanings")
    for case in json.loads((folder / "expected.json").read_text(encoding="utf-8"))
]


def printed(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def cases(wanted):
    return pytest.mark.parametrize("case", list(filter(wanted, CASES)), ids=lambda case: case["name"])


def assert_mentions(case, found):
    messages = " ".join(note["message"] for note in found["notes"])
    assert all(words in messages for words in case.get("mentions", []))


@cases(lambda case: "args" not in case)
def test_is_read_rightly(case, capsys):
    found = printed(capsys, "inspect", case["file"])
    columns = {column["name"]: column for column in found["columns"]}
    assert_mentions(case, found)
    assert found["rows"] == case.get("rows", found["rows"])
    assert list(columns) == case.get("names", list(columns))
    assert all(any(words in name for name in columns) for words in case.get("name_holds", []))
    for name, facts in case.get("columns", {}).items():
        for fact, value in facts.items():
            assert columns[name][fact] == (pytest.approx(value[0], abs=value[1]) if fact == "mean" else value)


@cases(lambda case: "args" in case and "new_rows" not in case)
def test_is_fitted_rightly(case, capsys):
    found = printed(capsys, "fit", case["file"], *case["args"])
    assert_mentions(case, found)
    assert len(found["terms"]) == case.get("terms", len(found["terms"]))
    estimates = {term["term"]: term["estimate"] for term in found["terms"]}
    for term, (value, tolerance) in case.get("estimate", {}).items():
        assert estimates[term] == pytest.approx(value, abs=tolerance)
    if wanted := case.get("prints"):
        assert (found["classes"], found["rows"]["train"]) == (wanted["classes"], wanted["rows"]["train"])


@cases(lambda case: "new_rows" in case)
def test_new_rows_come_back_as_typed(case, capsys, tmp_path):
    printed(capsys, "fit", case["file"], *case["args"], "--save", tmp_path / "a.fitboard")
    printed(capsys, "predict", tmp_path / "a.fitboard", case["new_rows"], "--output", tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv", dtype=str)
    for name, cells in case.get("unchanged", {}).items():
        assert out[name].tolist() == cells
    if wanted := case.get("prediction"):
        assert float(out["prediction"][0]) == pytest.approx(wanted[0], abs=wanted[1])
