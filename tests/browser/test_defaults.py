"""On default settings, what a visitor takes away is right, and nothing is lost by a slip."""

import io

import docx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from playwright.sync_api import expect

from tests.browser.visitor import Visitor
from tests.helpers import houses


def test_an_upload_with_gaps_gives_the_word_table_of_a_formula_fit(server, visit):
    frame = houses()
    frame.loc[::7, "area"], frame.loc[::11, "district"] = np.nan, None
    visitor = visit(server).upload("gaps.csv", frame.to_csv(index=False).encode()).sees("complete rows")
    parts = pd.read_csv(io.BytesIO(visitor.go("Share").download("Predictions")))
    theirs = smf.ols("price ~ area + age + noise + district", parts[parts["part"] == "train"]).fit()
    word = docx.Document(io.BytesIO(visitor.go("Compare").tab("Table").download("Word")))
    rows = [[cell.text.replace("−", "-") for cell in row.cells] for row in word.tables[0].rows]
    labels = [row[0] for row in rows]
    for term, estimate in theirs.params.items():
        at = labels.index(term.replace("[T.", "=").rstrip("]").replace("Intercept", "(intercept)"))
        shown = [float(rows[at + line][1].strip("()")) for line in (0, 1)]
        assert shown == pytest.approx([estimate, theirs.bse[term]], abs=5e-4)
    assert int(rows[labels.index("N")][1]) == theirs.nobs
    assert "Left out for missing values" in " ".join(own.text for own in word.paragraphs)


def test_a_download_has_the_value_that_was_typed_without_enter(server, visit):
    visitor = visit(server).pick("data-", "Sacramento homes").go("Predict")
    for area in ("3456", "987"):
        visitor.page.get_by_role("spinbutton", name="sqft").fill(area)
        page = visitor.download("Printable page").decode()
        assert area in page
        assert visitor.settle().page.get_by_test_id("stMetricValue").first.inner_text() in page


def test_a_double_click_removes_nothing(server, visit):
    visitor = visit(server).upload("mine.csv", houses().to_csv(index=False).encode()).press("Your data")
    visitor.page.get_by_role("button", name="Remove mine.csv").dblclick(delay=150)
    expect(visitor.settle().data).to_have_value("mine.csv")
    visitor.page.get_by_role("button", name="Yes, remove mine.csv").dblclick(delay=150)
    expect(visitor.settle().data).not_to_have_value("mine.csv")


def test_reloading_an_older_tab_keeps_the_work_of_a_newer_one(server, visit):
    older = visit(server).pick("data-", "Sacramento homes").features("sqft")
    newer = Visitor(older.page.context.new_page(), older.page.url).pick("features", "beds")
    older.reload().sees("This is your latest work").sees("Undo: add “beds”")
    newer.reload().sees("Undo: add “beds”")
