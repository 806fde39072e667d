import csv
import io
import runpy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from core.export.findings import findings
from core.export.report import report
from core.export.script import script
from core.export.spreadsheet import to_csv
from core.results.inference.inference import fitted_r2
from core.results.summary.headline import shown
from core.spec import Shape, View
from core.storage import saved
from tests.helpers import HOSTILE, bundled, csv_source, fitted, houses

CODE = '"""\'\'\'\\" + str(1 / 0) #'


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"view": View(errors="HC3"), "log_target": True, "intercept": False},
        {"model": "logistic", "features": (CODE, "noise")},
        {"model": "logistic", "target": "district", "features": (CODE, "age")},
        {"model": "ridge", "alpha": 0.3},
        {"model": "lasso"},
        {"model": "perceptron"},
    ],
)
def test_the_script_reproduces_the_numbers(choices, tmp_path):
    frame = houses().assign(twice=lambda rows: 2 * rows["age"]).rename(columns={"area": CODE})
    frame.to_csv(tmp_path / "it's.csv", index=False)
    analysis = fitted(frame, **choices)
    (tmp_path / "analysis.py").write_text(script(analysis, str(tmp_path / "it's.csv")), encoding="utf-8")
    ran = runpy.run_path(str(tmp_path / "analysis.py"))
    pd.testing.assert_frame_equal(ran["analysis"].terms, analysis.terms)
    assert ("reference" in ran) == (choices.get("model") not in ("lasso", "perceptron"))
    if "reference" in ran:
        assert_allclose(ran["side_by_side"]["statsmodels"], ran["side_by_side"]["Fitboard"], rtol=1e-6)
    if "reference" in ran and analysis.model.fit.covariance:
        estimable = analysis.terms.dropna(subset="estimate")
        slopes = (estimable["term"] != "(intercept)").to_numpy()
        theirs = np.asarray(ran["reference"].tvalues).T.ravel()[slopes]
        assert_allclose(theirs, (estimable["estimate"] / estimable["std_error"])[slopes], rtol=1e-5)


def test_the_script_agrees_on_high_powers_of_a_large_column(tmp_path):
    analysis = bundled("king_county", shapes=(Shape("sqft_living", curve="polynomial", degree=4),))
    (tmp_path / "a.py").write_text(script(analysis, "king_county"), encoding="utf-8")
    assert runpy.run_path(tmp_path / "a.py")["reference"].rsquared == pytest.approx(
        fitted_r2(analysis), rel=1e-9
    )


def test_a_visitor_without_the_csv_runs_the_script_on_the_saved_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    analysis = fitted(houses())
    (tmp_path / "analysis.fitboard").write_bytes(saved.save(csv_source(houses()), analysis))
    (tmp_path / "a.py").write_text(text := script(analysis, "houses.csv"), encoding="utf-8")
    pd.testing.assert_frame_equal(runpy.run_path("a.py")["analysis"].terms, analysis.terms)
    assert "pip install" in text


def report_of(analysis):
    return report(findings(analysis)).split("</head>")[-1]


def test_the_report_has_the_credit_and_keeps_the_seal():
    sealed = bundled("sacramento")
    score = shown("rmse", sealed.metrics("test")["rmse"], "$")
    assert "Max Kuhn" in report_of(sealed)
    assert "Cross-check: agrees" in report_of(sealed)
    assert score not in report_of(sealed)
    assert score in report_of(sealed.viewed(View(reveal_test=True)))


@pytest.mark.parametrize("model", ["least-squares", "logistic"])
def test_the_report_keeps_text_as_text(model):
    frame = houses().rename(columns={"area": HOSTILE, "price": "</script><script>alert(1)"})
    page = report_of(fitted(frame, frame.columns[-1], model=model))
    assert "<img" not in page and "<script>alert" not in page
    assert "&lt;img src=/probe.png&gt;" in page


def test_formulas_stay_text_and_numbers_stay_numbers():
    frame = pd.DataFrame(
        {"=A1": ["=1+1", "@SUM(A1)", "-2+3", " +cmd", "a;=1", "-5", None], "x": [-1.5, 2, 3, 4, 5, 6, np.nan]}
    )
    cells = list(csv.reader(io.StringIO(to_csv(frame).decode())))
    assert [row[0] for row in cells] == ["'=A1", "'=1+1", "'@SUM(A1)", "'-2+3", "' +cmd", "a;'=1", "-5", ""]
    assert [row[1] for row in cells[1:3]] == ["-1.5", "2"]


def test_the_report_gives_the_perceptrons_rule():
    assert "standardise on, bias on" in report_of(fitted(houses(), model="perceptron"))
