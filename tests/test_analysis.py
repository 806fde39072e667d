"""The statistical rules, as seeded properties of whole analyses."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal

from core.data.catalog import catalog
from core.design.problem import cache_key
from core.models.families.registry import FAMILIES, takes
from core.models.outcomes.classes import Classes
from core.notes import InputError
from core.results.analysis import analyse
from core.search.fixes import FIXES, applied
from core.spec import ColumnKind, Filter, Location, PerceptronRule, Shape, Spec, Split
from tests.helpers import ONE_COLUMN, ROOT, bundled, fitted, houses, noted, read, said, table_of

BY_COLUMN = Split(method="column", column="part")
EVERY_ROW = Split(100, 0, 0)


def with_parts(seed):
    frame = houses(seed=seed).assign(
        street=lambda own: own.index % 9,
        part=np.resize(["train", "train", "train", "validation", "test"], 300),
    )
    frame.loc[::17, "area"] = np.nan
    return frame


def choices(model):
    return {
        "model": model,
        "split": BY_COLUMN,
        "cuts": (360.0,) if isinstance(FAMILIES[model].outcome, Classes) else (),
        "alpha": 0.01 if model == "logistic" else None,
        "group": "street" if model == "mixed" else None,
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("model", ONE_COLUMN)
def test_held_out_rows_never_change_the_fit(seed, model):
    frame = with_parts(seed)
    held = frame["part"] != "train"
    changed = frame.copy()
    changed.loc[held, ["area", "noise", "price"]] *= 3
    changed.loc[held, "district"] = "a new place"
    shapes = (
        Shape("area", log=True, curve="spline", clip=True, flag_missing=True),
        Shape("district", pool_below=5),
    )
    more = {"shapes": shapes, "products": (("area", "age"),), "location": Location("age", "noise", 4)}
    before, after = (fitted(rows, **choices(model), **more) for rows in (frame, changed))
    pd.testing.assert_frame_equal(before.terms, after.terms, check_exact=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("model", ["least-squares", "ridge", "lasso", "logistic"])
def test_row_order_never_changes_the_fit(seed, model):
    frame, spec = with_parts(seed), choices(model) | {"alpha": None if model == "least-squares" else 0.05}
    shuffled = frame.sample(frac=1, random_state=seed)
    assert_allclose(
        fitted(frame, **spec).terms["estimate"], fitted(shuffled, **spec).terms["estimate"], rtol=1e-7
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("model", ONE_COLUMN)
def test_units_and_origin_never_change_the_predictions(seed, model):
    frame = with_parts(seed)
    moved = frame.assign(area=frame["area"] * 1e-7, age=frame["age"] * 1e6 + 1.7e12)
    before, after = (fitted(rows, **choices(model)).part("validation").eta for rows in (frame, moved))
    assert_allclose(before, after, rtol=1e-6, atol=1e-6)


def test_least_squares_tables_match_a_statsmodels_formula():
    ours = fitted(houses(), features=("district", "area", "age"), split=EVERY_ROW)
    theirs = smf.ols("price ~ district + area + age", houses()).fit()
    assert ours.terms["term"].tolist() == ["(intercept)", "district=north", "district=west", "area", "age"]
    expected = np.column_stack([theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues, theirs.conf_int()])
    assert_allclose(
        ours.terms[["estimate", "std_error", "statistic", "p_value", "lower", "upper"]], expected, rtol=1e-7
    )
    whole = [
        theirs.rsquared_adj,
        theirs.fvalue,
        theirs.f_pvalue,
        theirs.llf,
        theirs.aic,
        theirs.bic,
        theirs.df_resid,
    ]
    assert_allclose(list(ours.statistics.values()), whole, rtol=1e-8)
    assert ours.metrics("train")["r2"] == pytest.approx(theirs.rsquared)
    assert ours.metrics("train")["mae"] == pytest.approx(theirs.resid.abs().mean())
    scaled = houses()[["area", "price"]].std()
    assert ours.terms["standardised"][3] == pytest.approx(
        theirs.params["area"] * scaled["area"] / scaled["price"]
    )


def test_logistic_tables_match_a_statsmodels_formula():
    ours = fitted(houses(), features=("area", "noise"), model="logistic", split=EVERY_ROW)
    frame = houses().assign(dear=lambda rows: (rows["price"] > rows["price"].median()).astype(int))
    theirs = smf.logit("dear ~ area + noise", frame).fit(disp=False)
    assert ours.spec.cuts == pytest.approx((frame["price"].median(),))
    assert_allclose(ours.terms[["odds_lower", "odds_upper"]], np.exp(theirs.conf_int()), rtol=1e-5)
    assert_allclose(ours.terms["p_value"], theirs.pvalues, rtol=1e-4)
    assert_allclose(
        list(ours.statistics.values()),
        [-2 * theirs.llf, -2 * theirs.llnull, theirs.prsquared, theirs.llf, theirs.aic, theirs.bic],
        rtol=1e-6,
    )
    (true_negative, false_positive), (false_negative, true_positive) = theirs.pred_table()
    scores = ours.metrics("train")
    assert scores["accuracy"] == pytest.approx((true_positive + true_negative) / 300)
    assert scores["precision"] == pytest.approx(true_positive / (true_positive + false_positive))
    assert scores["recall"] == pytest.approx(true_positive / (true_positive + false_negative))
    assert scores["log_loss"] == pytest.approx(-theirs.llf / 300)
    assert np.isnan(ours.baseline("train")["precision"])


def test_shapes_span_what_a_formula_spans():
    shapes = (Shape("area", log=True), Shape("age", curve="polynomial", degree=3))
    ours = fitted(
        houses(),
        features=("area", "age", "district"),
        shapes=shapes,
        products=(("area", "district"),),
        split=EVERY_ROW,
    )
    theirs = smf.ols("price ~ np.log(area) * district + age + I(age**2) + I(age**3)", houses()).fit()
    assert_allclose(ours.train.predicted, theirs.fittedvalues)


def test_without_an_intercept_the_first_category_keeps_every_level():
    ours = fitted(houses(), features=("district", "area"), intercept=False, split=EVERY_ROW)
    assert_allclose(ours.terms["estimate"], smf.ols("price ~ 0 + district + area", houses()).fit().params)


def test_smearing_brings_a_log_model_back_to_the_mean():
    random = np.random.RandomState(0)
    x = random.uniform(0, 1, 20_000)
    analysis = fitted(
        pd.DataFrame({"x": x, "price": np.exp(x + random.normal(0, 0.5, len(x)))}), log_target=True
    )
    assert analysis.model.link.smearing == pytest.approx(np.exp(0.5**2 / 2), rel=0.01)
    assert analysis.part("validation").predicted.sum() == pytest.approx(
        analysis.part("validation").actual.sum(), rel=0.03
    )


def test_missing_values_are_filled_from_training_or_dropped_and_counted():
    frame = with_parts(0)
    frame.loc[[1, 2], "price"] = np.nan
    filled, dropped = (fitted(frame, split=BY_COLUMN, missing=how) for how in ("fill", "drop"))
    median = frame.loc[filled.rows("train"), "area"].median()
    assert filled.training_data()[0][0, 0] == median
    assert noted(filled.notes, "rows left out", "2 rows", "“price”")
    assert noted(dropped.notes, "rows left out", "18 rows")


def test_an_ordinal_counts_by_its_rank_in_the_users_order():
    kinds = (ColumnKind("district", "ordinal", ("west", "east", "north")),)
    ours = fitted(houses(), features=("district",), kinds=kinds, split=EVERY_ROW)
    rank = houses()["district"].map({"west": 0, "east": 1, "north": 2})
    assert ours.terms["estimate"][1] == pytest.approx(np.polyfit(rank, houses()["price"], 1)[0])


def test_filters_and_left_out_rows_move_no_other_row():
    plain = fitted(houses())
    trained, held = int(plain.rows("train")[0]), int(plain.rows("validation")[0])
    by_hand = fitted(houses(), left_out=(trained, held))
    assert_array_equal(by_hand.rows("train"), plain.rows("train")[1:])
    assert_array_equal(by_hand.rows("validation"), plain.rows("validation"))
    filtered = fitted(houses(), filters=(Filter("area", high=100), Filter("district", without=("west",))))
    kept = houses().query("area <= 100 and district != 'west'").index
    assert_array_equal(filtered.rows("test"), np.intersect1d(plain.rows("test"), kept))


@pytest.mark.parametrize(
    ("text", "choice", "cause"),
    [
        ("x,price\n1,5\n2,5\n3,5\n4,5\n", {}, "same value"),
        ("x,price\n1,5\n2,6\n", {}, "too few rows"),
        ("x,price\n1,5\n1,6\n1,7\n1,9\n1,3\n", {}, "no usable feature"),
        ("a,b,c,price\n1,2,4,5\n2,1,3,6\n5,7,1,9\n", {"split": EVERY_ROW}, "ridge"),
        ("x,price\n1,5e-200\n2,6e-200\n3,8e-200\n", {"split": EVERY_ROW}, "too little to square"),
        ("x,price\n1e-200,5\n2e-200,6\n4e-200,8\n", {"split": EVERY_ROW}, "too little to square"),
        ("x,price\n1e200,5\n2,6\n3,8\n", {"split": EVERY_ROW}, "too large"),
        ("x,price\n" + "1,a\n2,b\n" * 9 + "3,c\n", {"model": "logistic"}, "class “c” has 1 row"),
    ],
)
def test_what_cannot_be_fitted_is_explained(text, choice, cause):
    with pytest.raises(InputError, match=cause):
        analyse(read(text), Spec(target="price", **choice))


def test_thousands_of_dummies_are_refused_before_the_matrix_is_made(monkeypatch):
    table = table_of(houses(5000).assign(owner=[f"o{row}" for row in range(5000)]))
    monkeypatch.setattr("core.design.encoding.Encoding.matrix", lambda *_: pytest.fail("allocated"))
    spec = Spec(target="price", features=("area", "owner"))
    with pytest.raises(InputError, match="“owner” is an identifier") as refusal:
        analyse(table, spec)
    assert applied(refusal.value.fix, spec).features == ("area",)
    with pytest.raises(InputError, match="“owner” alone makes 2,999"):
        analyse(table, spec.with_kind("owner", "nominal"))
    monkeypatch.setenv("FITBOARD_MAX_CELLS", "1000")
    with pytest.raises(InputError, match="1,000 cells"):
        analyse(table, spec.without("owner"))


def test_separation_on_ames_names_its_levels_and_a_penalty_mends_it():
    analysis = bundled("ames", model="logistic", features=("Gr_Liv_Area", "Neighborhood"))
    (note,) = [note for note in analysis.notes if note.kind == "separation"]
    p_values = analysis.terms.set_index("term")["p_value"]
    assert "Neighborhood=Meadow_Village" in note.message
    assert np.isnan(p_values["Neighborhood=Meadow_Village"])
    assert p_values["Gr_Liv_Area"] < 1e-10
    assert not noted(analyse(analysis.table, applied(note.fix, analysis.spec)).notes, "separation")


def test_the_default_perceptron_beats_the_textbook_rule_and_says_how_it_stopped():
    textbook = PerceptronRule(standardise=False, bias=False, shuffle=False, average=False)
    default, plain = (
        bundled("ames", model="perceptron", features=("Gr_Liv_Area", "Year_Built"), perceptron=rule)
        for rule in (PerceptronRule(), textbook)
    )
    assert default.metrics("validation")["accuracy"] > max(0.85, plain.metrics("validation")["accuracy"])
    assert "limit of 100 epochs" in said(default.notes)
    assert default.terms["p_value"].isna().all()
    gentoo = bundled(
        "penguins",
        model="perceptron",
        positive="Gentoo",
        features=("bill_depth_mm", "body_mass_g"),
        missing="drop",
    )
    assert noted(gentoo.notes, "clean pass")


@pytest.mark.parametrize(
    "name",
    [name for name, data in catalog().datasets.items() if not (data.spec.forecast or data.spec.survival)],
)
def test_every_bundled_default_beats_the_baseline_without_a_warning(name):
    analysis, dataset = bundled(name), catalog().datasets[name]
    key = "zero_one_loss" if takes(analysis.spec, "cuts") else "mse"
    assert analysis.metrics("validation")[key] < 0.5 * analysis.baseline("validation")[key]
    assert not [note for note in analysis.notes if note.warning]
    assert set(dataset.descriptions) <= set(analysis.table.columns)
    assert all(
        set(kind.order) == set(analysis.table[kind.column].levels)
        for kind in dataset.spec.kinds
        if kind.order
    )


def test_the_median_cut_comes_from_the_training_rows_where_they_are_known_first():
    frame = with_parts(0)
    assert fitted(frame, model="perceptron", split=BY_COLUMN).spec.cuts == pytest.approx(
        (frame.query("part == 'train'")["price"].median(),)
    )


def test_a_range_keeps_no_missing_value_and_no_filter_is_ignored():
    frame = with_parts(0)
    kept = fitted(frame, filters=(Filter("area", low=100),), split=EVERY_ROW).rows("train")
    assert_array_equal(kept, frame.index[frame["area"] >= 100])
    with pytest.raises(InputError, match="another kind of column"):
        fitted(frame, filters=(Filter("district", low=1),))


def test_a_change_of_nothing_gives_the_same_spec_and_any_other_is_validated():
    spec = Spec(target="price")
    assert spec.but(alpha=None, also=()).with_view(reveal_test=False) is spec
    assert spec.but(alpha=None, folds=3) == Spec(target="price", folds=3)
    for change, wrong in ((spec.but, "folds"), (spec.but, "unknown"), (spec.with_view, "level")):
        with pytest.raises(ValueError, match=wrong):
            change(**{wrong: None})


def test_the_cache_key_has_every_choice_but_those_of_the_terms_the_model_and_the_view():
    spec = Spec(target="price", features=("area",))
    assert cache_key(spec.but(model="ridge", alpha=2.0, features=("age",)).with_view(level=0.6)) == cache_key(
        spec
    )
    for change in ({"also": ("age",)}, {"weights": "age"}, {"left_out": (1,)}, {"model": "logistic"}):
        assert cache_key(spec.but(**change)) != cache_key(spec)


def test_no_sentence_names_a_class_of_the_code():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "core").rglob("*.py"))
    classes = set(re.findall(r"^class ([A-Z][a-z]+[A-Z]\w+)", source, re.MULTILINE))
    assert not classes & set(re.findall(r'(?<!")"([A-Z]\w+) (?:is|are) ', source))


def test_every_fix_that_is_offered_has_a_label_and_a_change():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "core").rglob("*.py"))
    assert set(re.findall(r'Fix\(\s*"([^"]+)"', source)) | {"show errors"} == set(FIXES)
