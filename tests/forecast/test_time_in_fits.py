"""Seasons and autocorrelation in ordinary fits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from core.results.analysis import analyse
from core.results.checks.cross_check import cross_check
from core.results.checks.diagnostics import diagnose
from core.search.auto import build_best
from core.search.fixes import applied
from core.spec import Shape, Spec, Split, Timeline, View
from core.storage.document import spec_in
from tests.helpers import fitted, noted, swept, table_of

ALL = Split(100, 0, 0)


def unrelated(seed, rows, kind):
    noise, more = np.random.RandomState(seed).normal(size=(2, 2, rows))
    walks = np.cumsum(noise, axis=1)
    x, y = {
        "walks": walks,
        "noisy walks": walks + 2 * more,
        "drifting": walks + 0.2 * np.arange(rows),
        "noise": noise,
    }[kind]
    return pd.DataFrame({"date": pd.date_range("2020-01-01", periods=rows), "x": x, "price": y})


@pytest.mark.parametrize(
    ("kind", "rows", "split", "most"),
    swept(
        [
            ("walks", 100, Split(), 0.15),
            ("walks", 40, ALL, 0.15),
            ("walks", 500, ALL, 0.15),
            ("noisy walks", 200, ALL, 0.15),
            ("noise", 100, ALL, 0.08),
        ],
        lambda _kind, _rows, split, _most: split != ALL,
    ),
)
def test_unrelated_series_are_seldom_significant(kind, rows, split, most):
    p = [
        fitted(unrelated(seed, rows, kind), features=("x",), split=split).terms["p_value"][1]
        for seed in range(200)
    ]
    assert np.mean(np.array(p) < 0.05) <= most


def test_the_errors_are_said_and_can_be_turned_off():
    frame = unrelated(0, 200, "walks")
    ours, theirs = fitted(frame, features=("x",), split=ALL), smf.ols("price ~ x", frame).fit()
    assert noted(ours.notes, "serial errors")
    assert ours.terms["estimate"].tolist() == pytest.approx(theirs.params.tolist())
    assert ours.statistics["f_p_value"] == pytest.approx(ours.terms["p_value"][1])
    assert cross_check(ours).verdict == "agrees"
    for choices in ({"view": View(errors="classical")}, {"timeline": Timeline()}):
        assert fitted(frame, features=("x",), split=ALL, **choices).terms[
            "std_error"
        ].tolist() == pytest.approx(theirs.bse.tolist())
    assert next(check for check in diagnose(ours) if check.name == "Autocorrelation").fault


def seasonal():
    random = np.random.RandomState(0)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.randint(0, 1095, 1500), "D")
    price = (
        50
        + 6 * (days.day_of_week == 5)
        + 4 * np.sin(2 * np.pi * days.day_of_year / 365)
        + random.normal(size=1500)
    )
    return pd.DataFrame({"date": days, "x": random.normal(size=1500), "price": price})


def test_weekdays_and_months_are_their_dummies_and_a_cycle_is_smooth():
    frame = seasonal()
    ours = fitted(frame, features=("date",), shapes=(Shape("date", seasons=("weekday", "month")),), split=ALL)
    given = frame.assign(t=(frame["date"] - frame["date"].min()).dt.days)
    theirs = smf.ols("price ~ t + C(date.dt.day_of_week) + C(date.dt.month)", given).fit()
    assert ours.terms["estimate"][2:].tolist() == pytest.approx(theirs.params[1:-1].tolist())
    assert ours.effects["estimate"][0] == pytest.approx(theirs.params["t"], rel=1e-3)
    smooth = fitted(frame, features=("date",), shapes=(Shape("date", seasons=("weekday", "year")),))
    assert smooth.metrics("validation")["rmse"] < 1.06


def test_diagnose_and_build_find_the_seasons():
    analysis = fitted(seasonal())
    check = next(check for check in diagnose(analysis) if check.name == "Season")
    mended = analyse(table_of(seasonal()), applied(check.fix, analysis.spec))
    assert not next(check for check in diagnose(mended) if check.name == "Season").fault
    assert build_best(table_of(seasonal()), Spec(target="price")).spec.shape("date").seasons == (
        "weekday",
        "year",
    )


def test_an_analysis_of_format_3_keeps_its_errors():
    stored = Spec(target="price", features=("x",)).to_dict()
    del stored["timeline"], stored["forecast"]
    spec = spec_in({"version": 3}, stored, None)
    assert analyse(table_of(unrelated(0, 200, "walks")), spec).inference.errors == "classical"
