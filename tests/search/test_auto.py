from functools import reduce

import numpy as np
import pandas as pd
import pytest

from core.design.problem import prepare_problem
from core.models.families.registry import learns_curves, with_model, without_idle
from core.results.analysis import analyse
from core.search.auto import build_best
from core.search.candidates import candidate_names, gather, rank_features
from core.search.edits import taken_back
from core.search.fixes import applied, label_of
from core.search.leaks import find_leaks
from core.search.proposal import propose
from core.search.selection import METHODS, select
from core.search.suspects import leak_notes, suspicions
from core.spec import Reading, Spec, Split
from tests.helpers import bundled, bundled_table, fitted, houses, noted, table_of


def town(seed, rows=900):
    random = np.random.RandomState(seed)
    frame = pd.DataFrame(
        {
            "size": np.exp(random.normal(4.5, 0.6, rows)),
            "age": random.uniform(0, 100, rows),
            "region_code": random.choice([10115, 10243, 10437, 12043], rows),
            "lat": random.uniform(52, 53, rows),
            "lon": random.uniform(13, 14, rows),
        }
    )
    hill = np.exp(-((frame["lat"] - 52.5) ** 2 + (frame["lon"] - 13.5) ** 2) / 0.03)
    logs = (
        np.log(frame["size"]) + ((frame["age"] - 50) / 60) ** 2 + 0.4 * (frame["region_code"] == 10243) + hill
    )
    return frame.assign(price=np.exp(logs + random.normal(0, 0.1, rows)))


def test_finds_the_log_the_curve_the_code_and_the_place_and_each_can_be_undone():
    table = table_of(town(0))
    built = build_best(table, start := Spec(target="price", features=("size",)))
    spec = built.spec
    assert spec.log_target and spec.shape("size").log and spec.location
    assert learns_curves(spec)
    assert [(kind.column, kind.kind) for kind in spec.kinds] == [("region_code", "nominal")]
    assert analyse(table, spec).part("validation").residuals.std() < 0.125
    undone = reduce(lambda spec, choice: taken_back(choice.edits, spec), built.choices, spec)
    pd.testing.assert_frame_equal(analyse(table, undone).terms, analyse(table, start).terms)


def test_a_class_target_gets_penalised_logistic_regression():
    table = bundled_table("penguins")
    spec = build_best(table, Spec(target="species", model="logistic")).spec
    assert spec.model == "smooth-logistic"
    assert analyse(table, spec).metrics("validation")["accuracy"] > 0.95


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("model", ["least-squares", "logistic"])
def test_held_out_rows_change_no_selection_penalty_or_automatic_choice(seed, model):
    frame = town(seed, 400).assign(part=np.resize(["train", "validation", "train", "test"], 400))
    changed = frame.copy()
    held = frame["part"] != "train"
    changed.loc[held, ["size", "age", "lat", "price"]] *= np.random.RandomState(seed).uniform(
        -9, 9, (held.sum(), 4)
    )
    changed.loc[held, "region_code"] = np.arange(held.sum())
    start = Spec(target="price", model=model, cuts=(150.0,), split=Split(method="column", column="part"))
    start = without_idle(start)

    def decisions(rows):
        table = table_of(rows)
        analysis, problem = analyse(table, start), prepare_problem(table, start)
        found = gather(problem, start, candidate_names(problem, start))
        return (
            build_best(table, start).spec,
            [select(found, method, "cross-validation") for method in METHODS],
            rank_features(problem, analysis.spec).to_dict(),
            analyse(table, with_model(start, "lasso")).alpha,
        )

    assert decisions(frame) == decisions(changed)


def warnings_on(analysis):
    return [
        *leak_notes(find_leaks(analysis.problem, analysis.spec), analysis.spec),
        *suspicions(analysis.problem, analysis.spec),
    ]


@pytest.mark.parametrize("name", ["price_per_sqft", "x"])
def test_price_per_square_foot_leaks_whatever_it_is_called(name):
    frame = bundled_table("king_county").to_frame()[:4000].drop(columns=["zipcode", "id"])
    frame[name] = (frame["price"] / frame["sqft_living"]).round(2)
    analysis = fitted(frame)
    note = warnings_on(analysis)[0]
    assert note.column == name
    assert name not in applied(note.fix, analysis.spec).chosen


@pytest.mark.parametrize("rows", [45, 400])
def test_the_automatic_model_leaves_out_two_leaks_despite_gaps(rows):
    frame = town(0, rows).assign(price_per_m2=lambda rows: rows["price"] / rows["size"])
    frame["price_per_sqft"] = frame["price_per_m2"] / 10.76
    frame.loc[::15, "price_per_m2"], frame.loc[7::20, "price_per_sqft"] = np.nan, 0
    assert set(build_best(table_of(frame), Spec(target="price")).spec.chosen) == {
        "size",
        "age",
        "region_code",
        "lat",
        "lon",
    }


def test_an_identity_with_no_telling_name_names_both_sides():
    frame = town(0, 300).assign(ppsm=lambda rows: rows["price"] / rows["size"])
    assert {note.column for note in warnings_on(fitted(frame, features=("size", "age", "ppsm")))} == {
        "size",
        "ppsm",
    }


def made_up(formula, rows=400):
    random = np.random.RandomState(0)
    frame = pd.DataFrame(random.normal(size=(rows, 8))).add_prefix("x").assign(week=np.arange(1, rows + 1))
    frame = frame.assign(
        a=random.lognormal(size=rows),
        b=random.lognormal(size=rows),
        midterm_score=random.normal(70, 15, rows),
    )
    return frame.assign(final_score=frame.eval(formula) + random.normal(0, 0.2, rows))


@pytest.mark.parametrize(
    "formula",
    [
        "3 * x0",
        "5 * x0 + 4 * x1 + 3 * x2 + 2 * x3",
        "midterm_score",
        "2 * week",
        "5 * a + 3 * b + 2",
        "3 * x0 * x1 + x0 + x1",
    ],
)
@pytest.mark.matrix
def test_the_automatic_model_keeps_honest_features_and_a_scale_that_fits(formula):
    table = table_of(made_up(formula))
    spec = build_best(table, Spec(target="final_score")).spec
    assert analyse(table, spec).metrics("validation")["r2"] > 0.9


def test_noise_gets_a_strong_logistic_penalty():
    random = np.random.RandomState(0)
    table = table_of(
        pd.DataFrame(random.normal(size=(60, 100))).add_prefix("x").assign(sold=np.arange(60) % 2)
    )
    built = analyse(table, build_best(table, Spec(target="sold", model="logistic")).spec)
    assert built.metrics("validation")["log_loss"] < 1


@pytest.mark.parametrize("name", ["ames", "king_county", "california", "sacramento", "penguins"])
def test_honest_tables_raise_no_leak(name):
    assert not noted(
        warnings_on(bundled(name, features=None, model="perceptron" if name == "penguins" else "ridge")),
        "leak",
    )


def test_codes_and_row_counters_are_pointed_out():
    frame = town(0, 200).assign(line=np.arange(1, 201))
    notes = warnings_on(fitted(frame, features=tuple(frame.columns.drop("price"))))
    assert {note.column: label_of(note.fix) for note in notes} == {
        "region_code": "Treat it as a category",
        "line": "Leave it out",
    }


def test_an_upload_gets_a_sensible_first_analysis():
    frame = houses().assign(ref=[f"r{row}" for row in range(300)], visits=lambda rows: rows["age"] % 7)
    spec = propose(table_of(frame), Reading())
    assert (spec.target, spec.model) == ("price", "least-squares")
    assert "area" in spec.chosen and "ref" not in spec.chosen
    assert propose(bundled_table("penguins"), Reading()).model == "logistic"
