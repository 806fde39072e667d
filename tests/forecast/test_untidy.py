"""A series as shops really keep it gives the forecast of the tidy one."""

import numpy as np
import pandas as pd
import pytest

from core.forecast.scores import scores_on_test
from core.notes import InputError
from tests.helpers import noted, uploaded, weekly_sales

WEEKS = weekly_sales(140)


def forecast(frame):
    work = uploaded(frame)
    if not work.spec.forecast:
        work.ask("Forecast")
    return work.forecast()


def total(frame):
    return forecast(frame).outlook().total[0]


def shops():
    return pd.concat(
        [weekly_sales(140, at).assign(Shop=name) for at, name in enumerate("ABC")], ignore_index=True
    )


def test_a_part_week_is_found_beside_a_zero_and_in_one_shop():
    frame = shops()
    frame.loc[[50, 139], "Sales"] *= np.array([0, 0.25])
    assert noted(forecast(frame).notes, "incomplete period", "“A”")


def test_closing_zeros_and_blanks_are_the_future():
    is_past = WEEKS.index < 136
    assert total(WEEKS.assign(Sales=WEEKS["Sales"] * is_past)) == total(
        WEEKS.assign(Sales=WEEKS["Sales"].where(is_past))
    )
    thrice = pd.concat([WEEKS.assign(Sales=WEEKS["Sales"].where(is_past) + at) for at in range(3)])[
        ["Week", "Sales"]
    ]
    assert forecast(thrice).history[1].min() > 0


def test_a_year_with_its_week_is_a_date():
    parts = WEEKS["Week"].dt.isocalendar()
    assert total(WEEKS.assign(Week=parts["week"], Year=parts["year"])) == pytest.approx(total(WEEKS))


def test_the_first_of_each_month_is_read_so():
    months = pd.date_range("2020-01-01", periods=48, freq="MS")
    frame = pd.DataFrame({"Month": months.strftime("%d/%m/%Y"), "Sales": WEEKS["Sales"][:48]})
    assert total(frame) == total(frame.assign(Month=months))


def test_a_series_of_totals_is_not_counted_again():
    frame = shops()[["Week", "Shop", "Sales"]]
    sums = frame.groupby("Week", as_index=False)["Sales"].sum().assign(Shop="Everywhere")
    assert total(pd.concat([frame, sums])) == pytest.approx(total(frame))


def test_a_blank_promotion_is_none():
    assert total(WEEKS.assign(Promotion=WEEKS["Promotion"].replace("No", None))) == pytest.approx(
        total(WEEKS)
    )


def test_the_naive_forecast_is_scored_on_the_same_shops():
    found = scores_on_test(forecast(shops()[:410]))
    assert found.metrics(naive=True)["wape"] < 0.25


def test_a_stray_date_is_named():
    frame = WEEKS.copy()
    frame.loc[70, "Week"] = pd.Timestamp("2034-05-01")
    with pytest.raises(InputError, match="2034-05-01"):
        forecast(frame)
