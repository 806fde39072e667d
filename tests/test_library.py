"""DataFrames in and out, and several targets."""

import os
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitboard
from core.data.frames import table_from_frame
from core.design.split import PARTS
from core.models.solvers import least_squares
from core.notes import InputError
from core.results.analysis import analyse
from core.search.fixes import applied
from core.spec import Spec, Split
from tests.helpers import ROOT, fitted, houses


def test_a_frame_gives_what_its_file_gives():
    analysis = fitboard.analyse(houses(), fitboard.Spec(target="price"))
    pd.testing.assert_frame_equal(analysis.terms, fitted(houses()).terms)


def test_a_frame_keeps_its_types():
    frame = pd.DataFrame(
        {
            "size": ["3M", "1K", None],
            "store": pd.Categorical([10, 2, 10]),
            "grade": pd.Categorical(["low", "high", None], ["low", "high"], ordered=True),
            "id": pd.array([1, 2, None], "Int64"),
            "sold": pd.array([True, False, None], "boolean"),
            "when": pd.to_datetime(["1970-01-02 00:00+01:00", None, "1970-01-03 00:00+01:00"]),
            "quarter": pd.PeriodIndex(["1970Q1", "1970Q2", None], freq="Q"),
            "took": pd.to_timedelta(["12h", "1D", None]),
            "fee": [Decimal("1.5"), None, Decimal(2)],
            7: [1.0, np.inf, 3.0],
        }
    )
    found = {
        c.name: (c.kind, c.levels, np.nan_to_num(c.values, nan=-1).tolist())
        for c in table_from_frame(frame).columns.values()
    }
    assert found == {
        "size": ("nominal", ("1K", "3M"), [1, 0, -1]),
        "store": ("nominal", ("2", "10"), [1, 0, 1]),
        "grade": ("ordinal", ("low", "high"), [0, 1, -1]),
        "id": ("numeric", None, [1, 2, -1]),
        "sold": ("nominal", ("False", "True"), [1, 0, -1]),
        "when": ("date", None, [1, -1, 2]),
        "quarter": ("date", None, [0, 90, -1]),
        "took": ("numeric", None, [43_200, 86_400, -1]),
        "fee": ("numeric", None, [1.5, -1, 2]),
        "7": ("numeric", None, [1, -1, 3]),
    }


@pytest.mark.parametrize(
    "data", [[1, 2], "ames", pd.DataFrame(), pd.DataFrame([[1, 2]], columns=["price", "price"]), houses()[:0]]
)
def test_what_is_no_table_is_refused(data):
    with pytest.raises(fitboard.InputError):
        fitboard.analyse(data, Spec(target="price"))


def test_predict_keeps_the_index_and_matches_statsmodels():
    frame = houses().assign(rooms=pd.Categorical(np.arange(300) % 3 + 1))
    analysis = fitboard.analyse(frame, Spec(target="price", features=("area", "rooms")))
    new = pd.DataFrame({"Rooms": [3, 1], "area": [50, 900]}, index=["flat", "hall"])
    theirs = smf.ols("price ~ area + rooms", frame.iloc[analysis.rows("train")]).fit()
    predicted = analysis.predict(new)
    assert list(predicted) == ["prediction", "lower", "upper"]
    pd.testing.assert_series_equal(
        predicted["prediction"], theirs.predict(new.rename(columns=str.lower)), check_names=False
    )
    assert "outside the training data" in " ".join(predicted.attrs["notes"])
    assert analysis.predict(new[:0]).empty


def test_an_analysis_prints_its_tables_and_keeps_names_as_text():
    analysis = fitted(houses().rename(columns={"area": "<b>area"}))
    assert repr(analysis).startswith("Least squares, predicting price. Rows: 180 train")
    assert (
        "district=north" in repr(analysis)
        and "array(" not in repr(analysis)
        and "\ntest" not in repr(analysis)
    )
    assert "<table" in analysis._repr_html_() and "&lt;b&gt;area" in analysis._repr_html_()


def test_the_core_is_loaded_once():
    assert fitboard.Spec is Spec
    assert not [name for name in sys.modules if name.startswith("fitboard.core")]


def test_a_users_own_core_is_not_taken_for_ours(tmp_path):
    (tmp_path / "core.py").write_text("mine = True")
    code = "import core, fitboard; assert core.mine and fitboard.Spec(target='y')"
    subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True
    )


@pytest.mark.parametrize("model", ["least-squares", "lasso"])
def test_each_target_gets_the_fit_that_it_would_get_alone(model):
    frame = houses().assign(gappy=lambda rows: (rows["area"] * rows["noise"]).where(rows.index % 9 > 0))
    together = analyse(frame, Spec(target="price", also=("age", "gappy"), model=model))
    assert together.spec.chosen == ("area", "noise", "district")
    for own in together.every_target:
        alone = analyse(frame, Spec(target=own.spec.target, features=together.spec.chosen, model=model))
        pd.testing.assert_frame_equal(own.terms, alone.terms)
        assert own.metrics("validation") == pytest.approx(alone.metrics("validation"))


def test_least_squares_factorises_once_for_all_targets(monkeypatch):
    calls, factor = [], least_squares.factor_by_qr
    monkeypatch.setattr(least_squares, "factor_by_qr", lambda *given: calls.append(1) or factor(*given))
    assert len(analyse(houses(), Spec(target="price", also=("age", "noise"))).also) == 2
    assert len(calls) == 1


def test_targets_share_one_split_even_where_it_follows_the_classes():
    first, second = analyse(houses(), Spec(target="district", also=("price",), model="logistic")).every_target
    assert all(first.rows(part).tolist() == second.rows(part).tolist() for part in PARTS)
    assert (len(first.model.classes), len(second.model.classes)) == (3, 2)


def test_a_further_target_that_does_not_suit_is_named_with_its_fix():
    spec = Spec(target="price", also=("age", "district"))
    with pytest.raises(InputError, match="“district” cannot be a further target") as refusal:
        analyse(houses(), spec)
    assert applied(refusal.value.fix, spec).also == ("age",)


@pytest.mark.parametrize(
    "choices",
    [
        {"target": "price", "split": Split(method="time", column="age")},
        {"target": "district", "model": "logistic"},
    ],
)
def test_a_further_target_keeps_the_rows_that_the_first_lacks(choices):
    frame = houses()
    frame.loc[::5, choices["target"]] = None
    _, further = analyse(frame, Spec(also=("area",), **choices)).every_target
    assert sum(len(further.rows(part)) for part in PARTS) == len(frame)
