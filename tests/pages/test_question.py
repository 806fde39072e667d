"""The question that an upload is asked, and the answers on the pages."""

import re

import numpy as np
import pytest
import statsmodels.formula.api as smf

from core.data.catalog import bundled_source
from core.data.table import Source
from core.export.case_page import case_page, explained
from core.results.checks.cross_check import cross_check
from core.results.explain.case import Entry, case_of, fields_of
from core.search.candidates import gather
from core.search.selection import select, subset_table
from core.spec import Reading, Shape, Split
from core.workspace import opening
from core.workspace.opening import open_upload
from core.workspace.workspace import Workspace
from tests.helpers import bundled, csv_source, fitted, houses, shop, uploaded
from tests.pages.driver import Dashboard


def board_of(frame):
    return Dashboard().upload("mine.csv", csv_source(frame).content)


def test_a_shop_owner_reads_what_drives_sales_with_no_click():
    board = board_of(shop())
    assert (board.spec.target, board.spec.chosen) == ("Sales", ("Week", "Price", "Promotion"))
    size, low, high = map(
        int, re.search(r"Yes, against No, goes with (\d+) more Sales \((\d+) to (\d+)", board.text).groups()
    )
    assert low < min(size, 750) <= max(size, 750) < high
    assert not board.alerts("warning")


def test_explain_is_one_undoable_step_to_every_row_and_column():
    frame = houses().assign(
        **{f"x{at}": np.random.RandomState(at).normal(size=300).round(3) for at in range(8)}
    )
    board = board_of(frame)
    guessed = board.spec
    assert len(guessed.chosen) <= 6
    board.set("button_group", "question", "Explain")
    assert (len(board.spec.chosen), board.spec.split.train, board.spec.searched) == (12, 100, False)
    assert board.app.tabs[0].label == "Coefficients"
    assert board.set("button_group", "question", "Predict").spec == guessed
    assert board.press("Undo").press("Undo").spec == guessed


def test_a_question_keeps_the_users_features_and_brings_back_their_split():
    work = uploaded()
    work.change(work.spec.with_features(["age"]).with_split(train=70, validation=15, test=15))
    mine = work.spec
    work.ask("Explain")
    assert work.spec.chosen == ("age",)
    work.ask("Predict")
    assert work.spec == mine


@pytest.mark.parametrize(
    ("more", "target", "positive"),
    [
        ({"weekly_revenue": np.arange(104) % 17 * 2.5}, "weekly_revenue", None),
        ({"Status": ["bad", "good", "good", "good"] * 26}, "Status", "bad"),
        ({"Outcome": ["yes", "yes", "yes", "no"] * 26}, "Outcome", None),
        ({"marital_status": ["single", "wed"] * 52, "sales_tax": np.arange(104) % 7}, "Price", None),
        ({"status": ["sold", "open"] * 52, "beds": np.arange(104) % 5}, "Price", None),
    ],
)
def test_an_outcome_comes_before_a_price_that_is_its_input(more, target, positive):
    spec = uploaded(shop().drop(columns="Sales").assign(**more)).spec
    assert (spec.target, spec.positive) == (target, positive)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_former_target_returns_as_a_feature(by_hand):
    work = uploaded(shop())
    work.change(work.spec.with_features(["Promotion"]) if by_hand else work.spec)
    before = work.spec.chosen
    work.retarget("Price")
    assert "Sales" in work.spec.chosen
    work.retarget("Sales")
    assert work.spec.chosen == before


def test_opening_features_are_no_near_copies_and_include_the_place():
    noise = np.random.RandomState(0).normal(size=(7, 300))
    frame = houses().assign(**{f"area {at}": houses()["area"] + noise[at] for at in range(7)})
    chosen = uploaded(frame).spec.chosen
    assert sum(name.startswith("area") for name in chosen) == 1
    assert {"age", "district"} <= set(chosen)
    sales = Source("sales.csv", bundled_source("king_county").content)
    assert "zipcode" in open_upload(Workspace(), sales, Reading()).spec.chosen


def test_a_classifier_has_four_cards_with_intervals_and_names_its_cut():
    board = Dashboard("ames", model="logistic", cuts=(200_000,))
    assert len(board.app.metric) == 4
    assert all("to" in card.delta for card in board.app.metric)
    assert board.app.title[0].value.replace("\\", "") == "Predicting whether Sale_Price is above 200000"
    assert len(board.go("fit", "Errors").app.dataframe[0].value) == 7


def test_build_and_a_new_positive_class_say_what_followed():
    assert re.search(
        r"Validation RMSE went from [\d.]+ to [\d.]+", board_of(houses()).press("Build the best").text
    )
    assert "split anew" in Dashboard("penguins").set("selectbox", "positive False", "Gentoo").text


def test_a_goal_is_reached_and_put_in_the_form():
    board = board_of(shop()).go("predict", "What would it take?")
    board.set("number_input", "goal Sales", 4400.0).set("multiselect", "controls", ["Price", "Promotion"])
    assert "Promotion from No to Yes" in board.alerts("success")
    assert (
        float(board.press("Put it in").go("predict", "One case").metrics["Predicted Sales"].replace(",", ""))
        >= 4400
    )


def test_a_blank_named_case_prints_as_its_own():
    board = board_of(houses()).go("predict").press("A blank form")
    assert not board.metrics
    entry = Entry(typed=(("sqft_living", 2000.0),), is_blank=True, name="12 <Elm> Street")
    analysis = bundled("king_county", features=("sqft_living", "grade", "date"))
    case = case_of(analysis, fields_of(analysis), entry, 0)
    page = case_page(analysis, case, explained(analysis, case, None))
    assert "<h1>12 &lt;Elm&gt; Street</h1>" in page
    assert "This is row" not in page


@pytest.mark.parametrize(("more", "line"), [(("date",), "date"), ((), "date (not adjusted for)")])
def test_comparables_show_their_date(more, line):
    analysis = bundled("king_county", features=("sqft_living", *more))
    table = explained(analysis, case_of(analysis, fields_of(analysis), Entry(), 0), None).comparables
    (dates,) = table[table[""] == line].to_numpy()
    assert all(re.match(r"201\d-\d\d-\d\d", cell) for cell in dates[2:])
    assert any("$" in cell for cell in dates) == bool(more)


def test_the_textbook_rule_is_one_click():
    rule = Dashboard("penguins", model="perceptron").press("Textbook rule").spec.perceptron
    assert (rule.standardise, rule.shuffle, rule.average, rule.bias) == (False, False, False, True)


def test_the_table_of_subsets_has_the_classical_criteria():
    analysis = fitted(houses(), split=Split(100, 0, 0))
    found = gather(analysis.problem, analysis.spec, list(analysis.spec.chosen))
    table = subset_table(found, select(found, "best subset", "BIC"))
    full = smf.ols("price ~ area + age + noise + district", houses()).fit()
    for _, adjusted, cp, bic, features in table.itertuples(index=False):
        theirs = smf.ols(f"price ~ {features.replace(',', ' +')}", houses()).fit()
        expected = theirs.rsquared_adj, theirs.ssr / full.scale - 300 + 2 * len(theirs.params), theirs.bic
        assert (adjusted, cp, bic) == pytest.approx(expected, rel=1e-4)


def test_the_summary_can_be_quoted():
    frame = houses().assign(visits=lambda rows: np.random.RandomState(0).poisson(rows["area"] / 20))
    square = (Shape("age", curve="polynomial"),)
    analysis = fitted(
        frame, "visits", model="poisson", features=("area", "age"), shapes=square, split=Split(100, 0, 0)
    )
    theirs, summary = (
        smf.poisson("visits ~ area + age + I(age**2)", frame).fit(disp=False),
        cross_check(analysis).summary,
    )
    estimate, error = map(float, re.search(r"\(intercept\) +(\S+) +(\S+)", summary).groups())
    assert estimate == pytest.approx(theirs.params["Intercept"], abs=1e-4)
    assert error == pytest.approx(analysis.terms["std_error"][0], abs=1e-3)
    assert "HC1" in summary


def test_renaming_a_derived_column_carries_its_uses():
    board = board_of(houses())
    spec = board.spec.with_derived("a", "area * 2").with_derived("b", "a + age")
    board.work.change(spec.with_features(["a", "b"]).with_shape("a", log=True))
    board.go("data", "Derive").press("Edit").set("text_input", "derived name", "two areas").press("Rename")
    assert [(c.name, c.formula) for c in board.spec.derived] == [
        ("two areas", "area * 2"),
        ("b", "`two areas` + age"),
    ]
    assert board.spec.chosen == ("two areas", "b")
    assert board.spec.shape("two areas").log


def test_a_stale_tab_can_switch_data_set():
    board = Dashboard("sacramento")
    board.work.change(board.spec.with_features(["sqft"]))  # as another tab would
    assert board.open("penguins").work.id == "penguins"


def test_an_owner_finds_the_way_back_from_their_calculator():
    board = board_of(houses()).go("share", "The model, without its data").press("Share a calculator")
    own, (shared,) = board.work.id, board.work.workspace.contents.shares
    board.app.session_state["visit"].work = opening.open_address(
        board.work.workspace, {"share": shared.share.id}
    )
    assert board.run().press("Back to my analysis").work.id == own
