"""What is said beside the numbers is true of them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from core.charts import boundary, classification, diagnostics, regression
from core.export.tables import readable_effects, readable_terms
from core.results.checks.diagnostics.stability import leave_rows_out, overfitting
from core.results.explain.case import Entry, case_of, fields_of
from core.results.explain.comparables import comparables
from core.results.explain.places import map_of
from core.results.summary.answer import answers
from core.results.summary.description import choices_in_words
from core.results.summary.headline import headline, shown
from core.search.candidates import rank_features
from core.search.fixes import applied
from core.spec import Location, Spec, Split, View
from core.words import percent, ratio
from tests.helpers import bundled, fitted, houses, noted, said, uploaded

REVEALED = View(reveal_test=True)


def test_after_reveal_the_baseline_and_the_sentence_are_on_the_test_rows():
    analysis = fitted(houses(), view=REVEALED)
    prices = houses()["price"]
    miss = (prices[analysis.rows("test")] - prices[analysis.rows("train")].mean()).abs().mean()
    top = headline(analysis)
    assert top.cards[1].baseline == shown("mae", miss, "")
    assert top.sentence.startswith("On 60 test rows") and top.cards[1].values["test"] in top.sentence
    assert headline(fitted(houses())).sentence.startswith("On 60 validation rows")


def test_charts_name_their_rows():
    classes = fitted(houses(), model="logistic", split=Split(60, 30, 10), view=REVEALED)
    matrix = classification.confusion(classes)
    assert np.sum(matrix.data[0]["z"]) == 30 and "test rows" in str(matrix.layout)
    for chart in (classification.sigmoid(classes, None), boundary.boundary(classes, ("area", "age"))):
        assert "300 training, validation and test rows" in str(chart.layout)
    sealed = fitted(houses())
    for chart in (regression.fitted_line(sealed, "area"), diagnostics.residual_map(sealed, "area", "age")):
        assert "240 training and validation rows" in str(chart.layout)


def test_a_split_that_is_not_what_was_asked_for_says_so():
    frame = houses().assign(Year=2016 + np.minimum(np.arange(300) // 55, 4))
    by_year = fitted(frame, split=Split(80, 0, 20, method="time", column="Year"))
    assert noted(by_year.notes, "uneven split", "73/0/27", "80/0/20")
    stored = fitted(frame, split=Split(80, 0, 20, method="time", column="Year", fill_parts=False))
    assert noted(stored.notes, "uneven split", "100/0/0", "80/0/20") and "no test rows" in said(stored.notes)
    assert not noted(by_year.notes, "not a time")
    assert noted(fitted(frame, split=Split(method="time", column="age")).notes, "not a time", "“age”")
    assert noted(fitted(frame, location=Location("age", "area", 3)).notes, "not a position")


def test_an_odds_ratio_is_given_for_a_step_that_shows():
    random = np.random.RandomState(0)
    income = random.normal(60_000, 20_000, 3000).round()
    sold = random.uniform(size=3000) < 1 / (1 + np.exp(-3.8e-5 * (income - 60_000)))
    analysis = fitted(pd.DataFrame({"income": income, "sold": sold}), "sold", model="logistic")
    row = readable_terms(analysis).iloc[1]
    slope, (stepped, step) = analysis.terms["estimate"][1], row["Ratio for a round step"].split(" per ")
    assert (float(stepped), step) == (pytest.approx(np.exp(1e4 * slope), rel=1e-3), "10,000")
    assert np.log(float(row["Odds ratio"])) == pytest.approx(slope, rel=0.02)
    assert 1 < float(row["Ratio from"]) < float(row["Odds ratio"]) < float(row["Ratio to"])
    assert (ratio(1.000038), ratio(0.99999812), ratio(1)) == ("1.000038", "0.99999812", "1")


def test_nothing_prints_as_minus_zero():
    analysis = fitted(houses(20_000))
    ranked = rank_features(analysis.problem, analysis.spec)
    assert "-0.000" not in [f"{share:.3f}" for share in ranked[["alone", "adds"]].to_numpy().ravel()]
    assert percent(-1e-5, 1) == "0.0%"


def test_leaving_rows_out_is_offered_only_if_all_of_them_can_go():
    spec = Spec(target="price", left_out=tuple(range(400)))
    assert leave_rows_out(spec, list(range(400, 501))) is None
    assert len(applied(leave_rows_out(spec, list(range(400, 500))), spec).left_out) == 500


def rare_class():
    random = np.random.RandomState(3)
    x = random.normal(size=2000)
    return pd.DataFrame({"x": x, "y": np.where(1.4 * x + random.logistic(size=2000) > 3.6, "Yes", "No")})


def test_a_classifier_is_judged_by_its_ranking_and_its_costs():
    def sentence(frame, **view):
        return headline(fitted(frame, "y", model="logistic", view=View(**view))).sentence

    assert "ranks the rows better than chance" in sentence(rare_class(), threshold=0.1)
    assert "no better" in sentence(rare_class().assign(x=np.arange(2000) % 7))
    analysis = fitted(rare_class(), "y", model="logistic", view=View(threshold=0.1, miss_cost=10))
    actual, called = analysis.part("validation").actual, analysis.part("validation").predicted
    cost = 10 * (actual > called).sum() + (actual < called).sum()
    saving = 1 - cost / min(10 * actual.sum(), (1 - actual).sum())
    assert f"cost {percent(saving)} less" in headline(analysis).sentence
    assert "at a threshold of 0.1" in headline(analysis).sentence


def test_a_class_comes_with_its_threshold():
    analysis = fitted(rare_class(), "y", model="logistic", view=View(threshold=0.15))
    assert answers(analysis.output, analysis.table)[0].rule == "“Yes” above 15%"
    assert "The prediction is “Yes” above 15%." in analysis.predict(rare_class()).attrs["notes"]


def test_one_wild_held_out_row_is_named():
    frame = houses()
    frame.loc[row := fitted(frame).rows("validation")[5], "price"] *= 10
    check = overfitting(fitted(frame))
    assert check.fault and f"row {row + 1}." in check.verdict


def test_a_row_that_no_longer_trains_is_not_said_to_be_left_out():
    trained, held = (int(fitted(houses()).rows(part)[0]) for part in ("train", "validation"))
    analysis = fitted(houses(), left_out=(trained, held))
    assert choices_in_words(analysis)["Left out of training"] == f"row {trained + 1}"


def test_a_date_is_said_to_count_in_days():
    analysis = fitted(houses().assign(sold=pd.date_range("2020-01-01", periods=300)))
    assert "sold (per day)" in {*readable_terms(analysis)["Term"]} & {*readable_effects(analysis)["Term"]}


def test_a_typed_case_has_no_position_that_the_form_does_not_show():
    analysis = bundled("sacramento", features=("sqft", "latitude"))

    def distances(entry):
        case = case_of(analysis, fields_of(analysis), entry, 0)
        return comparables(analysis, case, map_of(analysis)).km

    assert distances(Entry()) is not None
    assert distances(Entry().with_value("latitude", 38.4)) is None


def test_separation_always_offers_a_penalty():
    frame = load_iris(as_frame=True).frame
    work = uploaded(frame.assign(target=frame["target"].map("species {}".format)))
    (note,) = [n for n in work.advised(work.analysis(), work.analysis().notes) if n.kind == "separation"]
    assert applied(note.fix, work.spec).alpha
