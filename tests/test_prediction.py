import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from core import lessons
from core.data.table import Source
from core.export.roll import Roll
from core.notes import InputError
from core.results.analysis import analyse
from core.results.checks.intervals import coverage, statsmodels_interval
from core.spec import ColumnKind, Reading, Spec, View
from tests.helpers import fitted, houses, noted, table_of


def predicted(text, frame=None, **choices):
    table = table_of(houses() if frame is None else frame)
    analysis = analyse(table, Spec(**{"target": "price", "features": ("area", "district"), **choices}))
    return Roll(analysis.predictor).predict_file(Source("new.csv", text.encode()), Reading())


def test_the_classical_interval_matches_statsmodels():
    analysis = fitted(houses(), features=("area", "district"), view=View(interval="classical", level=0.8))
    rows = analysis.rows("validation")
    fit = smf.ols("price ~ area + district", houses().iloc[analysis.rows("train")]).fit()
    theirs = fit.get_prediction(houses().iloc[rows]).conf_int(obs=True, alpha=0.2)
    assert_allclose(analysis.predictor.columns(analysis.table, rows)[["lower", "upper"]], theirs)
    assert_allclose(np.column_stack(statsmodels_interval(analysis, analysis.table, rows)), theirs)


@pytest.mark.parametrize("model", ["least-squares", "ridge", "lasso"])
def test_conformal_intervals_cover_in_every_fifth_when_the_noise_grows(model):
    random = np.random.RandomState(0)
    x = random.uniform(1, 10, 20_000)
    analysis = fitted(pd.DataFrame({"x": x, "price": 5 * x + x * random.standard_t(4, len(x))}), model=model)
    overall, *fifths = coverage(analysis)["covered"]
    assert 0.88 < overall < 0.92
    assert min(fifths) > 0.86


def test_the_conformal_rank_allows_for_a_small_sample():
    analysis = fitted(houses(100))
    ends = analysis.predictor.columns(analysis.table, analysis.rows("validation"))
    inside = np.abs(analysis.part("validation").residuals) <= (ends["upper"] - ends["prediction"]) * (
        1 + 1e-12
    )
    assert (inside.sum(), len(inside)) == (19, 20)  # the ceiling of 21 × 0.9


def test_too_few_validation_rows():
    assert fitted(houses(30)).output.interval.method == "classical"
    none = fitted(houses(30), model="ridge").output.interval
    assert none.method == "none"
    assert "needs 9 validation rows, and there are 6" in none.explanation


def test_new_rows_match_by_name_and_keep_their_order():
    clean = predicted("area,district\n80.5,north\n60,east\n,west\n999,harbour\n")
    messy = predicted("note;DISTRICT; Area \na;North;80,5\nb;east;60\nc;west;n/a\nd;harbour;999\n")
    assert_allclose(messy.frame["prediction"], clean.frame["prediction"])
    assert messy.frame["note"].tolist() == list("abcd")
    assert noted(messy.notes, "unseen levels", "harbour")
    assert noted(messy.notes, "filled") and noted(messy.notes, "out of range")


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="lack “district”"):
        predicted("area,age\n80,3\n")


def test_new_rows_get_the_kinds_of_training():
    frame = houses().assign(
        district=lambda rows: rows["district"].map({"east": "01", "north": "20", "west": "30"})
    )
    assert_allclose(
        predicted("area,district\n80,20\n", frame).frame["prediction"],
        predicted("area,district\n80,north\n").frame["prediction"],
    )
    kinds = (ColumnKind("district", "ordinal"),)
    alone, together = (
        predicted(f"area,district\n80,west\n{more}", kinds=kinds).frame for more in ("", "1,east\n2,north\n")
    )
    assert alone["prediction"][0] == pytest.approx(together["prediction"][0])


def test_a_classifier_gives_probabilities_only_if_it_has_them():
    logistic, perceptron = (
        predicted("area,district\n190,north\n", model=model, cuts=(360.0,)).frame
        for model in ("logistic", "perceptron")
    )
    assert logistic["prediction"][0] == perceptron["prediction"][0] == "above 360"
    assert logistic.filter(like="probability").sum(axis=1)[0] == pytest.approx(1)
    assert perceptron.filter(like="probability").empty


def test_a_filled_in_value_widens_the_interval_until_it_covers_again():
    frame = houses(6000)
    analysis = fitted(frame)
    new = frame.iloc[analysis.rows("test")]
    known, blank = analysis.predict(new), analysis.predict(new.assign(area=np.nan))
    assert 0.85 < new["price"].between(blank["lower"], blank["upper"]).mean() < 0.99
    half = (known["upper"] - known["lower"]) / 2
    assert ((new["price"] - blank["prediction"]).abs() < half).mean() < 0.3


@pytest.mark.parametrize(("area", "words"), [(-500, "prediction"), (-55, "lower bound")])
def test_an_answer_below_zero_for_a_price_is_warned_of(area, words):
    found = predicted(f"area,district\n{area},east\n80,east\n")
    assert noted(found.notes, "below zero", words, "1 row")
    assert [f"{words} below zero" in own for own in found.frame["caution"]] == [True, False]
    signed = houses().assign(price=lambda rows: rows["price"] - 300)
    assert not noted(predicted(f"area,district\n{area},east\n", signed).notes, "below zero")


def test_the_lessons_show_what_they_claim():
    train, validation, test = lessons.curve_samples(15, 1)
    errors = lessons.errors_by_degree(train, validation, test)
    assert errors["train"].is_monotonic_decreasing
    assert errors["test_r2"].iloc[-1] < 0 < errors["test_r2"][3]
    fresh = lessons.curve_samples(400_000, 9)[0]
    assert errors["risk"][3] == pytest.approx(
        np.mean((fresh.y - lessons.polynomial(train, 3, fresh.x)) ** 2), rel=0.01
    )
    losses = [
        lessons.perceptron_lesson(name, 20).metrics("train")["zero_one_loss"]
        for name in ("Separable", "Overlapping", "XOR")
    ]
    assert losses[0] == 0 < losses[1] < losses[2]


def test_a_held_out_zero_does_not_stop_a_log_model_from_predicting():
    frame = houses()
    frame.loc[fitted(frame).rows("validation")[0], "price"] = 0
    assert np.isfinite(predicted("area,district\n80,north\n", frame, log_target=True).frame["upper"][0])


def test_a_blank_row_keeps_its_place():
    assert predicted("area,district\n80,north\n,\n90,east\n,\n").frame["area"].tolist() == ["80", "", "90"]
