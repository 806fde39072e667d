"""The guide's worked examples. `make pictures` runs them to renew its screenshots."""

import os

import pytest

from tests.helpers import ROOT

DOCS = ROOT / "docs"
GUIDE = " ".join((DOCS / "guide.md").read_text(encoding="utf-8").split())


@pytest.fixture
def reader(server, visit):
    return visit(server, viewport={"width": 1400, "height": 900})


def upload(reader, name, where="stSidebar"):
    return reader.upload(name, (DOCS / "examples" / name).read_bytes(), where)


def enter(reader, label, number):
    field = reader.page.get_by_role("spinbutton", name=label)
    field.fill(number)
    field.press("Enter")
    return reader.settle()


def finds(reader, *quotations, picture=None):
    """What the guide quotes must be on the page."""
    for words in quotations:
        assert words in GUIDE
        reader.sees(words)
    if picture and os.environ.get("PICTURES"):
        reader.page.mouse.move(700, 0)
        reader.page.wait_for_timeout(2500)
        reader.settle().page.screenshot(path=DOCS / "images" / f"{picture}.png")
    return reader


def test_the_first_screen(reader):
    finds(reader, "$18,670", "$58,522", "Arithmetic checked", picture="fit")


def test_what_drives_sales(reader):
    upload(reader, "shops.csv").press("Explain", "radio")
    promotion = "Promotion Yes, against No, goes with 750 more Sales (640 to 860)"
    finds(reader, promotion, "The effect of Staff cannot be told from chance", picture="explain")
    enter(reader.go("Predict").tab("What would it take?"), "Goal for Sales", "5200")
    finds(reader.pick("controls", "Advertising"), "from 530 to 900")


def test_pricing_a_house(reader):
    enter(reader.pick("data-", "Sacramento homes").go("Predict"), "sqft", "1800")
    finds(reader, "$273,720", "$144,898 to $402,543", picture="price")


def test_a_forecast(reader):
    finds(reader.pick("data-", "Airline passengers"), "6,200 thousand", "4.8%", "10.5%", picture="forecast")


def test_next_months_file(reader):
    upload(reader, "rents-january.csv").go("Predict").tab("A file of rows")
    upload(reader, "rents-february.csv", "stMain").tab("Does it still hold?")
    finds(reader, "from 53.1 to 91.3", "66%", "Refit with these rows", picture="check-up")


def test_deciding_by_cost(reader):
    finds(upload(reader, "loans.csv"), "84.7%", "84.3%", "25.5%").tab("Costs")
    finds(enter(reader, "A miss costs", "5"), "a threshold of 0.2 costs 38% less than 0.5", picture="costs")
    finds(reader.press("Use the threshold"), "72.3%", "79.0%")


def test_a_table_for_a_paper(reader):
    upload(reader, "grunfeld.csv").press("Explain", "radio").features("value", "capital")
    reader.press("Settings").pick("absorb", "firm")
    for _ in ("the list", "the settings"):
        reader.page.keyboard.press("Escape")
    finds(reader.settle().pick("cluster", "firm"), "0.110", "0.310", "only 11 clusters")
    finds(reader.go("Compare").tab("Table"), "wild cluster bootstrap", picture="table")


def test_time_to_an_event(reader):
    finds(
        reader.pick("data-", "Breast cancer trial"),
        "2.12 times the hazard (1.73 to 2.61)",
        picture="survival",
    )
    finds(reader.go("Predict"), "387", "123", "1095 days")


def test_the_best_model(reader):
    reader.pick("data-", "King County houses").go("Compare").press("Pin this model")
    reader.go("Fit").press("Build the best model").sees("Validation RMSE went from $138,712")
    finds(reader.sees("What matters"), "$138,712", picture="best-model")
    assert 100_000 < int(reader.card("rmse").inner_text().strip("$").replace(",", "")) < 106_000


def test_the_perceptron(reader):
    reader.go("Learn").tab("The perceptron")
    for _ in range(5):
        reader.press("Next")
    finds(reader, "9 epochs", picture="perceptron")
