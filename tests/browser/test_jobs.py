"""Whole jobs, as a user does them."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from playwright.sync_api import expect

from tests.helpers import fitted, houses
from tests.research.tables import churn

HOUSES = houses().to_csv(index=False).encode()
BOUNDARY = ".contourlevel path"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_upload_pick_columns_and_read_the_cards(server, visit, theme):
    visitor = (
        visit(server + "fit", color_scheme=theme).upload("houses.csv", HOUSES).features("area", "district")
    )
    parts = fitted(houses()).problem.parts
    oracle = smf.ols("price ~ area + district", houses().iloc[parts.train]).fit()
    held = houses().iloc[parts.test]
    mse = np.mean((held["price"] - oracle.predict(held)) ** 2)
    visitor.press("Reveal test score")
    expect(visitor.card("rmse")).to_have_text(f"{np.sqrt(mse):.4g}")
    expect(visitor.card("r2")).to_have_text(f"{1 - mse / held['price'].var(ddof=0):.3f}")
    visitor.drew("Residuals against fitted").tab("Residuals")
    expect(visitor.chart("Predicted against actual").locator(".scatterlayer .point")).to_have_count(300)
    visitor.tab("Cross-check").sees("Agrees").go("Data").sees("houses.csv").go("Fit")
    expect(visitor.card("rmse")).to_have_text(f"{np.sqrt(mse):.4g}")


@pytest.mark.parametrize("data", ["Ames houses", "Palmer penguins", "upload"])
def test_the_sigmoid_and_the_boundary(server, visit, data):
    visitor = visit(server)
    if data == "upload":
        visitor.upload("houses.csv", HOUSES).features("area", "age")
    elif data != "Ames houses":
        visitor.pick("data-", data)
    visitor.model("Logistic").tab("Sigmoid").drew("Sigmoid").switch("In log odds").sees("Log odds of")
    visitor.tab("Boundary").drew("Decision boundary", BOUNDARY)
    visitor.model("Perceptron").tab("Training").drew("Training replay")
    before = visitor.page.get_by_test_id("stCode").inner_text()
    visitor.page.get_by_role("button", name="Play", exact=True).click()
    expect(visitor.page.get_by_test_id("stCode")).not_to_have_text(before)


def test_from_upload_through_selection_and_comparison_to_the_test_score(server, visit):
    visitor = (
        visit(server).upload("houses.csv", HOUSES).features("noise").go("Compare").press("Pin this model")
    )
    visitor.go("Features").tab("Select").drew("Error against the number of features").press(
        "Use the simplest"
    )
    visitor.go("Compare").drew("Differences").sees("1. Least squares, 1 feature").tab("Test score").press(
        "Reveal test score"
    )
    expected = fitted(houses(), features=("area", "age", "district")).metrics("test")["rmse"]
    expect(visitor.card("rmse")).to_have_text(f"{expected:.4g}")
    visitor.sees("fair estimate")


def test_price_a_house_from_a_european_file_and_send_the_link(server, visit):
    frame = houses().assign(
        price=lambda rows: (rows["price"] * 1000).map(lambda p: f"{p:,.0f} €".replace(",", "."))
    )
    frame.columns = ["Wohnfläche", "Alter", "Lärm", "Bezirk", "Kaufpreis"]
    text = "Häuserverkäufe für das Frühjahr\r\n\r\n" + frame.to_csv(
        index=False, sep=";", decimal=",", lineterminator="\r\n"
    )
    visitor = visit(server).upload("häuser.csv", text.encode("cp1252")).sees("Predicting Kaufpreis")
    score = visitor.card("rmse").inner_text()
    visitor.go("Predict").sees("90% interval").drew("Why this prediction", ".barlayer .point")
    area = visitor.page.get_by_role("spinbutton", name="Wohnfläche")
    area.fill("900")
    area.press("Enter")
    visitor.sees("outside the training data")
    visitor.tab("A file of rows").upload(
        "new.csv", "bezirk;ALTER;lärm;wohnfläche\nnorth;10;0,5;100,0\n".encode(), "stMain"
    )
    priced = pd.read_csv(io.BytesIO(visitor.download("Download with predictions")), sep=";", decimal=",")
    assert priced["lower"][0] < 1000 * (150 + 2 * 100 - 0.8 * 10 + 30) < priced["upper"][0]
    assert score.startswith("€")
    expect(visit(visitor.share()).card("rmse")).to_have_text(score)


def test_from_king_county_to_the_best_model_and_its_test_score(server, visit):
    visitor = visit(server).pick("data-", "King County houses").go("Features").tab("Best model")
    visitor.press("Build the best model").sees("Add a map")
    visitor.go("Diagnose").sees("passed").tab("Map").drew("Residuals on the map")
    visitor.go("Predict").tab("Coverage").press("Reveal test score").sees("Highest fifth").go("Fit")
    score = visitor.card("r2").inner_text()
    assert float(score) > 0.88
    visitor.page.reload()
    expect(visitor.card("r2")).to_have_text(score)


def test_select_rows_on_a_chart_and_leave_them_out(server, visit):
    frame, row = houses(), fitted(houses()).rows("train")[0]
    frame.loc[row, "price"] = 3000
    visitor = (
        visit(server).upload("typo.csv", frame.to_csv(index=False).encode()).go("Diagnose").tab("Residuals")
    )
    dot = visitor.drew("Q-Q").chart("Q-Q").locator(".scatterlayer .point").last.bounding_box()
    mouse = visitor.page.mouse
    mouse.move(dot["x"] - 40, dot["y"] + 50)
    mouse.down()
    mouse.move(dot["x"] + 12, dot["y"] - 8, steps=5)
    mouse.up()
    visitor.settle().press("Leave 1 row out of training").sees(f"Left out of training: row {row + 1}.")


def test_tick_a_feature_in_the_ranking(server, visit):
    visitor = visit(server).upload("houses.csv", HOUSES).features("age").go("Features")
    grid = visitor.page.get_by_test_id("stDataFrame")
    expect(grid.locator("td", has_text="area")).to_be_attached()
    grid.click(position={"x": 32, "y": 50})  # the cells are painted on a canvas
    expect(visitor.page.locator(".st-key-features")).to_contain_text("area")


def test_a_short_table_has_no_blank_rows(server, visit):
    visitor = visit(server).upload("houses.csv", HOUSES).go("Data").tab("Columns")
    grid = visitor.page.get_by_test_id("stDataFrame")
    assert grid.bounding_box()["height"] == pytest.approx(33 * (1 + houses().shape[1]), abs=10)


def test_chart_labels_are_neither_clipped_nor_on_the_axis(server, visit):
    visitor = visit(server).pick("data-", "Palmer penguins").features("bill_length_mm", "flipper_length_mm")
    visitor.press("Classes and threshold").pick("positive", "Chinstrap").press("Classes and threshold")
    visitor.model("Perceptron").tab("Training").drew("Training replay")
    replay = visitor.chart("Training replay")
    remark, tick = replay.locator(".annotation").bounding_box(), replay.locator(".xtick").last.bounding_box()
    assert remark["y"] + remark["height"] <= tick["y"]
    waterfall = visitor.go("Predict").drew("Why this prediction").chart("Why this prediction")
    assert waterfall.locator(".textpoint").count() == 2
    assert waterfall.locator("[clip-path] .textpoint").count() == 0


def test_the_lessons(server, visit):
    visitor = visit(server + "learn").drew("Squared residuals").press("Solve the normal equations")
    expect(visitor.page.get_by_test_id("stMetricValue")).to_have_text("5.734")
    visitor.tab("Generalisation").drew("Error by degree")
    visitor.tab("The sigmoid").press("Maximise the likelihood").drew("The sigmoid")
    visitor.tab("The perceptron").sees("clean pass").press("XOR", "radio").sees("stopped at the limit")


def test_hidden_controls_show_the_spec_and_never_change_it(server, visit):
    visitor = visit(server).pick("data-", "Palmer penguins").model("Perceptron").tab("Training")
    accuracy = visitor.card("accuracy").inner_text()
    visitor.press("Settings")
    expect(visitor.page.get_by_role("spinbutton", name="Most epochs")).to_have_value("100")
    visitor.page.keyboard.press("Escape")
    expect(visitor.settle().tab("Errors").card("accuracy")).to_have_text(accuracy)
    visitor.model("Logistic").drew("Calibration")  # the tab stays open

    seed = visitor.press("Seed and method").page.get_by_role("spinbutton", name="Seed")
    seed.fill("7")
    seed.press("Enter")
    visitor.settle().page.keyboard.press("Escape")
    score = visitor.settle().pick("data-", "Sacramento homes").card("rmse").inner_text()
    expect(visitor.tab("Coefficients").card("rmse")).to_have_text(score)
    visitor.press("Seed and method")
    expect(seed).to_have_value("0")


def test_on_a_phone_the_closed_sidebar_keeps_up_and_nothing_runs_off_the_screen(server, visit):
    visitor = visit(server + "features", viewport={"width": 390, "height": 844})
    visitor.tab("Select").press("Use the simplest")
    address = visitor.page.url
    visitor.tab("Rank").tab("Shape").sees("Undo: use the")
    assert visitor.page.url == address
    assert visitor.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_a_churn_table_becomes_a_list_of_who_may_leave_and_why(server, visit):
    visitor = visit(server).upload("churn.csv", churn().to_csv(index=False).encode())
    visitor.sees("times the hazard").go("Predict").sees("In the next 90 days")
    ranked = pd.read_csv(io.BytesIO(visitor.download("Download the list")))
    assert list(ranked)[:4] == ["customer_id", "risk in the next 90 days", "time so far", "reason 1"]
    assert len(ranked) == churn()["cancelled_on"].isna().sum()
