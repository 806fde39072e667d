import random
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fitboard
from core.design.derived import prepared
from core.design.formula_syntax import FormulaError
from core.models.families.registry import with_model
from core.notes import InputError
from core.results.analysis import analyse
from core.search.leaks import find_leaks
from core.search.suspects import leak_notes
from core.spec import ColumnKind, Derived, Filter, Spec
from core.storage import saved
from tests.helpers import HOSTILE, csv_source, houses, noted, read, uploaded

SALES = """price,sqft,sold,built,lot size,town,grade
300,100,2021-03-01,1990,2.5,Bath,low
450,0,2020-12-27,2001,-2.5,York,high
,150,,1950,0.125,,mid
"""
NAN = np.nan


@cache
def sales():
    return read(SALES)


def column(formula):
    order = ColumnKind("grade", "ordinal", ("low", "mid", "high"))
    kinds = (order, ColumnKind("town", "nominal"))
    return prepared(sales(), Spec(target="price", kinds=kinds, derived=(Derived("new", formula),)))["new"]


@pytest.mark.parametrize(
    ("formula", "wanted"),
    [
        ("price / sqft", [3, NAN, NAN]),
        ("year(sold) - built", [31, 19, NAN]),
        ("IF(built > 1990; 1; 0)", [0, 1, 0]),
        ("if(price >= 450, 1, 0)", [0, 1, NAN]),
        ("if(missing(price), 7, price)", [300, 450, 7]),
        ("month(sold) + quarter(sold) / 10 + day(sold) / 1000", [3.101, 12.427, NAN]),
        ("weekday(sold)", [1, 7, NAN]),
        ('sold - (sold - 3) + (sold < "2021-01-01")', [3, 4, NAN]),
        ("-`lot size`^2 + 2^3^2", [505.75, 505.75, 512 - 1 / 64]),
        ("round(`lot size`) + round(`lot size`, 2)", [5.5, -5.5, 0.13]),
        ("sqrt(`lot size`) + log(sqft)", [2.5**0.5 + np.log(100), NAN, 0.125**0.5 + np.log(150)]),
        ('town = "York" or not 1960 < built <= 2001', [0, 1, NAN]),
        ('"mid" <= grade', [0, 1, 1]),
        ("town <> 'Bath'", [0, 1, NAN]),
        ("built % 100 + max(sqft, 120, 1) + log10(1000)", [213, 124, 203]),
        ("1e308 * 10 * sqft + 9^9^9", [NAN] * 3),
    ],
)
def test_a_formula_gives_what_is_worked_out_by_hand(formula, wanted):
    assert_allclose(column(formula).values, wanted)


def test_texts_make_a_category_and_days_added_make_a_date():
    assert column('if(built < 2000, "old", "new")').shown().tolist() == ["old", "new", "old"]
    assert column("sold + 1").text(column("sold + 1").values[0]) == "2021-03-02"


@pytest.mark.parametrize(
    ("formula", "marked", "words"),
    [
        ("price / sqtf", "sqtf", "Is it sqft?"),
        ("lot size * 2", "size", "backticks"),
        ("(price + 1", "(", "never closed"),
        ("price + * 2", "*", "out of place"),
        ("price +", "", "the end"),
        ("year(built)", "built", "a date is needed"),
        ("town * 2", "town", "categories"),
        ('town = "Rome"', '"Rome"', "Bath"),
        ("log(price, 2)", "log", "takes 1 value"),
        ("price * 1,5", "price", "Decimals take a point"),
        ("__import__('os')", "__import__", "no such function"),
        ("price[0]", "[", "no sign"),
        ("round(" * 14 + "price" + ")" * 14, "round", "too deep"),
    ],
)
def test_an_error_points_at_the_place(formula, marked, words):
    with pytest.raises(FormulaError, match=words) as caught:
        column(formula)
    line, marks = caught.value.pointer.split("\n")
    assert line[marks.index("^") : len(marks)] == marked


def test_any_jumble_is_a_column_or_a_message():
    rng, made = random.Random(0), 0
    pieces = [
        *"+-*/^%<>=(),",
        "price",
        "town",
        "sold",
        "grade",
        "2",
        '"Bath"',
        "if(",
        "year(",
        "missing(",
        "not",
        "and",
        ")",
    ]
    for _ in range(1500):
        try:
            made += len(column(" ".join(rng.choices(pieces, k=rng.randint(0, 5)))).values) == 3
        except FormulaError:
            continue
    assert made > 30


def test_new_rows_need_only_the_columns_that_a_formula_uses(tmp_path):
    frame = houses().rename(columns={"age": HOSTILE})
    derived = (Derived("years", f"`{HOSTILE}` + 1"), Derived("wear", 'area / years * (district = "north")'))
    analysis = analyse(frame, Spec(target="price", features=("wear",), derived=derived))
    by_hand = frame.assign(wear=frame["area"] / (frame[HOSTILE] + 1) * (frame["district"] == "north"))
    (tmp_path / "a.fitboard").write_bytes(saved.save(csv_source(frame), analysis))
    new = frame[frame["district"] != "north"].drop(columns=["price", "noise"]).assign(wear="stale")
    for rows in (new, frame):
        wanted = analyse(by_hand, Spec(target="price", features=("wear",))).predict(by_hand.loc[rows.index])
        pd.testing.assert_frame_equal(fitboard.load(tmp_path / "a.fitboard").predict(rows), wanted)


def test_it_can_be_the_target_a_weight_or_a_filter():
    derived = (Derived("each", "price / area"), Derived("w", "1 / area"), Derived("old", "age > 40"))
    spec = Spec(
        target="each", features=("age",), derived=derived, weights="w", filters=(Filter("old", 1, 1),)
    )
    frame = houses().assign(
        each=lambda f: f.price / f.area, w=lambda f: 1 / f.area, old=lambda f: 1.0 * (f.age > 40)
    )
    pd.testing.assert_frame_equal(analyse(houses(), spec).terms, analyse(frame, spec.but(derived=())).terms)


def test_one_that_uses_the_target_is_a_leak_and_is_never_taken_unasked():
    spec = Spec(target="price", derived=(Derived("each", "price / area"), Derived("dear", "each > 3")))
    assert analyse(houses(), spec).spec.features == ("area", "age", "noise", "district")
    leaky = analyse(houses(), spec.but(features=("age", "dear")))
    assert noted(leak_notes(find_leaks(leaky.problem, leaky.spec), leaky.spec), "leak", "“dear”")
    assert (
        "price"
        not in analyse(houses(), Spec(target="log", derived=(Derived("log", "log(price)"),))).spec.features
    )


def test_a_name_that_is_taken_is_refused():
    with pytest.raises(InputError, match="already a column"):
        analyse(houses(), Spec(target="price", derived=(Derived("age", "area"),)))


def test_what_rests_on_a_column_waits_while_it_cannot_be_worked_out():
    work = uploaded()
    work.change(
        work.spec.with_derived("wear", "area / (age + 1)").with_features(["wear", "area"]).but(weights="wear")
    )
    before = work.spec
    work.change(before.with_kind("age", "nominal"))
    assert (work.spec.derived, work.spec.features, work.spec.weights) == ((), ("area",), None)
    work.change(work.spec.with_kind("age", "numeric"))
    assert work.spec.but(kinds=()) == before


def test_a_pin_keeps_the_formula_that_it_was_made_with():
    work = uploaded()
    work.change(work.spec.with_derived("wear", "age^2").with_features(["wear"]))
    work.pin()
    pinned = work.analysis().terms
    work.change(work.spec.with_derived("wear", None).with_features(["area"]))
    work.restore(work.state.pins[0])
    pd.testing.assert_frame_equal(work.analysis().terms, pinned)


def test_a_column_that_is_removed_stays_removed():
    work = uploaded()
    work.change(work.spec.with_derived("a", "age^2").with_derived("b", "a + 1").with_features(["a", "area"]))
    work.change(work.spec.with_derived("a", None))
    work.change(with_model(work.spec, "huber"))
    assert (work.spec.derived, work.spec.features) == ((), ("area",))
