"""Series, forecasts and their back-tests."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.holtwinters import Holt

from core.cli import main
from core.data.table import Source
from core.export.forecast_report import forecast_report
from core.forecast import smoothing
from core.forecast.forecast import forecast_of
from core.forecast.parts import feature_effects
from core.forecast.plans import plan_from
from core.forecast.scores import backtest_scores
from core.forecast.sentences import part_sentences, scores_sentence
from core.forecast.smoothing import Smoothed
from core.spec import Forecasting, Planned, Reading, Spec, Timeline
from core.workspace.opening import open_upload
from core.workspace.workspace import Workspace
from tests.helpers import csv_source, houses, noted, swept, table_of, uploaded, weekly_sales
from tests.pages.driver import PAGES, Dashboard


def forecast(frame, horizon=4, features=(), target="Sales", time="Week", **timeline):
    spec = Spec(
        target=target, features=features, timeline=Timeline(time, **timeline), forecast=Forecasting(horizon)
    )
    return forecast_of(table_of(frame), spec)


def series(dates, values=None):
    values = 100 + np.random.RandomState(0).normal(size=len(dates)) if values is None else values
    return pd.DataFrame({"Week": dates, "Sales": np.round(values, 4)})


def test_the_smoother_is_holts():
    y, at = np.cumsum(np.random.RandomState(0).normal(0.3, 1, 60)), len(smoothing.ALPHA) - 2
    ours = Smoothed.of(y[:, None], np.ones(60, bool)).ahead(60, np.ones(1), 5)[at]
    alpha, beta = smoothing.ALPHA[at], smoothing.BETA[at]
    model = Holt(y[1:], damped_trend=True, initialization_method="known", initial_level=y[0], initial_trend=0)
    theirs = model.fit(alpha, beta / alpha, damping_trend=smoothing.DAMPING, optimized=False)
    assert ours == pytest.approx(theirs.forecast(5))


@pytest.mark.parametrize("frequency", ["D", "B", "W-FRI", "MS", "ME", "QS", "QE"])
def test_unsorted_rows_with_gaps_go_on_in_their_own_calendar(frequency):
    dates = pd.date_range("2015-01-01", periods=70, freq=frequency)
    frame = series(dates[:60]).drop([20, 21, 40]).sample(frac=1, random_state=0)
    found = uploaded(frame).forecast()
    future = found.to_frame()[:10]
    assert pd.to_datetime(future["Week"]).tolist() == dates[60 : 60 + len(future)].tolist()
    assert future["prediction"].between(97, 103).all()
    assert noted(found.notes, "series", "no value for 3")


@pytest.mark.parametrize("month", [lambda dates: dates.month, lambda dates: dates.month_name()])
def test_a_year_and_a_month_are_one_time(month):
    dates = pd.date_range("2018-01-01", periods=48, freq="MS")
    frame = series(dates, 100 + 10 * (dates.month == 7) + np.random.RandomState(0).normal(size=48))
    apart = frame.drop(columns="Week").assign(Year=dates.year, Month=month(dates))
    assert uploaded(apart).forecast().outlook().prediction == pytest.approx(
        forecast(frame, 12).outlook().prediction
    )


def test_the_december_peak_and_the_features_are_found():
    whole = weekly_sales(156 + 4, start="2022-12-05")
    found = forecast(whole[:-4], features=("Price", "Promotion"))
    outlook = found.outlook(plan_from(table_of(whole[-4:]), found.panel, found.spec))
    assert outlook.total[0] == pytest.approx(whole["Sales"][-4:].sum(), rel=0.05)
    for effect, true in zip(feature_effects(found), (-600 * 0.1, 750), strict=True):
        assert abs(effect.size - true) < effect.reach < abs(true) / 3
    assert "December" in part_sentences(found)[2]


def test_no_back_test_learns_from_its_future():
    frame = weekly_sales()
    first = forecast(frame, features=("Price",))
    frame.loc[140:, "Sales"] = frame["Sales"][140:] * 3 - 20_000
    second, early = forecast(frame, features=("Price",)), first.backtest.origins - first.history[0][0] <= 140
    np.testing.assert_allclose(first.backtest.forecast[early], second.backtest.forecast[early], rtol=1e-9)
    assert 10 < early.sum() < len(early)


def test_the_sealed_periods_are_in_no_score():
    frame = weekly_sales()
    before = backtest_scores(forecast(frame)).metrics()
    frame.loc[152:, "Sales"] += 500
    assert backtest_scores(forecast(frame)).metrics() == pytest.approx(before)


@pytest.mark.parametrize("kind", swept(["walk", "noise", "season"], lambda kind: kind == "walk"))
def test_intervals_hold_and_widen(kind):
    dates, held = pd.date_range("2015-01-01", periods=132, freq="MS"), []
    for seed in range(40):
        noise = np.random.RandomState(seed).normal(size=132)
        y = (
            200
            + {
                "walk": np.cumsum(noise + 0.2),
                "noise": noise,
                "season": noise + 5 * np.sin(dates.month) + np.arange(132) / 9,
            }[kind]
        )
        found, y = forecast(series(dates[:120], y[:120]), 12).outlook(), np.asarray(y[120:])
        held.append(
            [np.mean((found.lower <= y) & (y <= found.upper)), found.total[1] <= y.sum() <= found.total[2]]
        )
        assert found.upper[-1] - found.lower[-1] > found.upper[0] - found.lower[0]
    assert 0.85 <= np.mean(held, axis=0)[0] <= 0.96
    assert np.mean(held, axis=0)[1] >= 0.8


def test_a_last_period_that_is_not_complete_is_left_out():
    frame = weekly_sales(140)
    frame.loc[139, "Sales"] *= 0.3
    found = forecast(frame)
    assert noted(found.notes, "incomplete period")
    assert found.outlook().prediction.min() > 4000


def test_transactions_are_totalled_by_whole_periods():
    days = pd.Timestamp("2024-01-03") + pd.to_timedelta(np.random.RandomState(0).randint(0, 296, 3000), "D")
    work = uploaded(
        pd.DataFrame({"Date": days, "Sales": np.arange(3000) % 50 + 1.5, "Till": np.arange(3000) % 7})
    )
    work.ask("Forecast")
    weeks = pd.Series(np.arange(3000) % 50 + 1.5, days).resample("W").sum()
    np.testing.assert_allclose(work.forecast().history[1], weeks[1:-1])


def test_many_series_each_have_their_level():
    shops = [
        weekly_sales(seed=at).assign(Shop=name, Sales=lambda rows, at=at: rows["Sales"] * (1 + at))
        for at, name in enumerate("ABC")
    ]
    found = uploaded(pd.concat([shops[0], shops[1][100:], shops[2]])).forecast()
    frame = found.to_frame()
    assert frame["prediction"].sum() == pytest.approx(found.outlook().total[0])
    alone = forecast(shops[2], features=("Price", "Promotion")).outlook().prediction
    assert frame.query("Shop == 'C'")["prediction"].to_numpy() == pytest.approx(alone)
    assert noted(found.notes, "short history", "“B”")


@pytest.mark.parametrize(
    "values",
    [[5, 6, 7, 8], [0] * 9 + [1], np.arange(30) - 20, [3, 3, 3, 3, 3, 3, 4], np.arange(40) % 2 * 1e9],
)
def test_odd_and_short_series_get_a_forecast(values):
    found = forecast(series(pd.date_range("2020-01-01", periods=len(values), freq="MS"), values), 3)
    assert np.isfinite(found.outlook().prediction).all()
    assert "Forecasting Sales" in forecast_report(found, table_of(houses()))


def test_a_naive_forecast_that_wins_is_said_to():
    dates = pd.date_range("2015-01-01", periods=60, freq="MS")
    found = forecast(series(dates, np.tile(np.random.RandomState(0).uniform(50, 150, 12), 5)), 12)
    assert "naive forecast did as well or better" in scores_sentence(found, backtest_scores(found))


def test_a_shop_owner_reads_the_total_and_compares_plans_on_every_page():
    board = Dashboard().upload("shop.csv", csv_source(weekly_sales()).content)
    assert "Total in the next 4 weeks" in board.metrics
    assert "Promotion Yes, against No, goes with" in board.text
    day = float(board.work.forecast().panel.calendar.days(board.work.forecast().outlook().index)[0])
    board.work.change(board.spec.but(forecast=Forecasting(4, other_plan=(Planned("Promotion", day, "Yes"),))))
    told = re.search(
        r"The other plan goes with ([\d,]+)", board.run().press("Reveal test").go("predict").text
    )
    assert float(told[1].replace(",", "")) == pytest.approx(750, rel=0.25)
    for page in PAGES:
        assert all(not board.alerts("error") for _ in board.every_tab(page)), page
    again = open_upload(Workspace(), Source("a.fitboard", board.work.saved()), Reading())
    assert again.forecast().outlook().total == board.work.forecast().outlook().total
    assert again.view().test_looks == 1
    before = board.go("fit").spec
    assert board.set("button_group", "question", "Predict").spec.split.method == "time"
    assert board.set("button_group", "question", "Forecast").spec.forecast == before.forecast


def test_a_table_without_dates_meets_none_of_it():
    assert Dashboard().upload("h.csv", csv_source(houses()).content).app.button_group(
        key="question"
    ).options == ["Predict", "Explain"]


def test_the_command_and_a_link(tmp_path, capsys):
    whole, paths = (
        weekly_sales(),
        {name: str(tmp_path / name) for name in ("a.csv", "b.csv", "out.csv", "s.fitboard")},
    )
    whole[:-4].to_csv(paths["a.csv"], index=False)
    whole[-4:].drop(columns="Sales").to_csv(paths["b.csv"], index=False)
    flags = [
        "--target",
        "sales",
        "--time",
        "week",
        "--horizon",
        "4",
        "--feature",
        "Promotion",
        "--future",
        paths["b.csv"],
    ]
    assert (
        main(
            ["forecast", paths["a.csv"], *flags, "--output", paths["out.csv"], "--save", paths["s.fitboard"]]
        )
        == 0
    )
    out, _ = pd.read_csv(paths["out.csv"]), capsys.readouterr()
    assert list(out) == ["Week", "prediction", "lower", "upper"]
    assert main(["forecast", paths["s.fitboard"], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["total"]["prediction"] == pytest.approx(
        out["prediction"].sum()
    )
    assert main(["predict", paths["s.fitboard"], paths["b.csv"], "--output", paths["out.csv"]]) == 2
    board = Dashboard().open("air_passengers").set("number_input", "horizon", 6)
    assert Dashboard(query=board.address).metrics == board.metrics
