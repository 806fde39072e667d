"""Questions that once had an exact answer to another question."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from core.cli import main
from core.results.analysis import analyse
from core.results.explain.updates import updates
from core.search.auto import build_best
from core.search.leaks import find_leaks
from core.spec import TEXTBOOK_RULE, ColumnKind, Derived, Spec, Split, View
from tests.helpers import FIXTURES, fitted, houses, table_of, uploaded

ALL = Split(100, 0, 0)
ANSWERS = FIXTURES / "answers"
CASES = json.loads((ANSWERS / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", [own for own in CASES if "estimate" in own], ids=lambda case: case["name"])
def test_the_command_on_default_settings(case, capsys):
    assert main(["fit", str(ANSWERS / case["file"]), *case["args"], "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    terms = {term["term"]: term for term in result["terms"]}
    for field in ("estimate", "std_error"):
        for name, (value, tolerance) in case.get(field, {}).items():
            assert terms[name][field] == pytest.approx(value, abs=tolerance)
    assert result["cross_check"]["verdict"] == "agrees"


def people():
    random = np.random.RandomState(0)
    person, year = np.repeat(np.arange(30), 5), np.tile(np.arange(5), 30)
    traits = {
        "tall": person % 2,
        "height": random.normal(size=30)[person],
        "region": (person % 3).astype(str),
    }
    frame = pd.DataFrame({**traits, "age": person + year, "x": random.normal(size=150)})
    frame = frame.assign(
        region="r" + frame["region"], person=[f"p{n}" for n in person], wave=[f"w{n}" for n in year]
    )
    return frame.assign(y=frame["x"] + 3 * random.normal(size=30)[person] + random.normal(size=150))


@pytest.mark.parametrize("trait", ["tall", "height", "region", "age"])
@pytest.mark.parametrize("step", [1, -1])
def test_what_categories_determine_gives_way_to_them(trait, step):
    terms = fitted(people(), "y", features=(trait, "x", "wave", "person")[::step], split=ALL).terms
    assert {name.partition("=")[0] for name in terms["term"][terms["estimate"].isna()]} == {trait}
    theirs = smf.ols("y ~ x + wave + person", people()).fit()
    assert terms.set_index("term")["std_error"]["x"] == pytest.approx(theirs.bse["x"])


def effects(frame, target="price", **choices):
    return fitted(frame, target, split=ALL, **choices).effects.set_index("term")["estimate"]


def test_an_effect_runs_through_derived_columns_and_is_weighted():
    frame = houses().assign(w=lambda own: own["age"] + 1)
    derived = (Derived("square", "age^2"), Derived("north", 'if(district == "north", area, 0)'))
    found = effects(
        frame, features=("age", "square", "area", "district", "north"), derived=derived, weights="w"
    )
    formula = "price ~ age + I(age**2) + area + district + I((district == 'north') * area)"
    theirs = smf.wls(formula, frame, weights=frame["w"]).fit()

    def change(start, to):
        return np.average(
            theirs.predict(frame.assign(**to)) - theirs.predict(frame.assign(**start)), weights=frame["w"]
        )

    assert found.to_dict() == pytest.approx(
        {
            "age": change({"age": frame["age"] - 0.5}, {"age": frame["age"] + 0.5}),
            "area": change({}, {"area": frame["area"] + 1}),
            "district=north": change({"district": "east"}, {"district": "north"}),
            "district=west": change({"district": "east"}, {"district": "west"}),
        }
    )


def test_a_derived_step_keeps_its_own_effect_and_is_no_part_of_a_slope():
    choices = {"features": ("age", "old"), "derived": (Derived("old", "age > 40"),)}
    terms = fitted(houses(), split=ALL, **choices).terms.set_index("term")["estimate"]
    assert effects(houses(), **choices).to_dict() == pytest.approx(terms[["age", "old"]].to_dict())


def test_a_source_that_is_no_feature_gets_the_effect_of_all_that_comes_from_it():
    derived = (Derived("square", "age^2"), Derived("cube", "age^3"), Derived("size", "log(area)"))
    assert list(effects(houses(), features=("square", "cube", "size"), derived=derived).index) == [
        "age",
        "size",
    ]


def test_an_effect_runs_through_what_is_derived_from_an_ordinal():
    choices = {"features": ("district", "twice"), "derived": (Derived("twice", "district^2"),)}
    found = effects(houses(), kinds=(ColumnKind("district", "ordinal"),), **choices)
    frame = houses().assign(rank=lambda own: own["district"].rank(method="dense") - 1)
    _, line, square = smf.ols("price ~ rank + I(rank**2)", frame).fit().params
    assert found["district"] == pytest.approx(line + 2 * square * frame["rank"].mean())


def test_a_column_of_zeros_and_ones_gets_a_difference():
    frame = pd.read_csv(ANSWERS / "dummy_effect.csv")
    theirs = smf.logit("y ~ x + treated", frame).fit(disp=False).get_margeff(dummy=True)
    ours = fitted(frame, "y", model="logistic", split=ALL).effects
    assert ours["estimate"].tolist() == pytest.approx(theirs.margeff.tolist())
    assert ours["std_error"].tolist() == pytest.approx(theirs.margeff_se.tolist(), rel=1e-5)


def sites(random, count, each, name):
    site, x = np.repeat(np.arange(count), each), random.normal(size=count * each)
    score = 1 + 0.5 * x + random.normal(size=count)[site] + 0.3 * random.normal(size=len(x))
    return pd.DataFrame({"site": [f"{name}{n}" for n in site], "x": x, "y": np.exp(score)})


@pytest.mark.parametrize("split", [Split(), Split(method="group", column="site")])
def test_a_new_group_gets_its_mean_and_an_interval_that_holds(split):
    covered, ratios = [], []
    for random in map(np.random.RandomState, range(30)):
        spec = Spec(target="y", model="mixed", group="site", log_target=True, split=split)
        analysis, new = analyse(sites(random, 50, 10, "old"), spec), sites(random, 500, 1, "new")
        found = analysis.predict(new)
        covered.append(new["y"].between(found["lower"], found["upper"]).mean())
        ratios.append(found["prediction"].sum() / new["y"].sum())
    assert np.mean(covered) == pytest.approx(0.9, abs=0.025)
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("model", ["poisson", "negative-binomial"])
@pytest.mark.parametrize("choices", [{}, {"split": ALL}, {"view": View(interval="classical")}])
def test_a_separated_count_model_has_sound_bounds(model, choices):
    for random in map(np.random.RandomState, range(8)):
        frame = pd.DataFrame({"g": random.choice(list("abc"), 90), "x": random.normal(size=90)})
        frame["y"] = random.negative_binomial(2, 0.3, 90) * (frame["g"] != random.choice(list("abc")))
        analysis = fitted(frame, "y", model=model, **choices)
        new = pd.DataFrame({"g": [*"abc", "new", None] * 2, "x": [0.0] * 5 + [np.nan] * 5})
        found = analysis.predict(new)
        assert ((found["lower"] <= found["prediction"]) & (found["prediction"] <= found["upper"])).all()
        assert (found["upper"] < 100 * frame["y"].max()).all()


def test_the_interval_of_overdispersed_counts_holds_without_validation_rows():
    random = np.random.RandomState(0)
    frame = pd.DataFrame({"x": random.normal(size=4000), "y": random.negative_binomial(2, 0.05, 4000)})
    found = fitted(frame[:1000], "y", model="poisson", split=ALL).predict(frame[1000:])
    assert frame["y"][1000:].between(found["lower"], found["upper"]).mean() == pytest.approx(0.9, abs=0.03)


def by_hand(frame, epochs):
    rows = [[*map(Fraction, map(str, row[:-1])), 1, int(row[-1])] for row in frame.to_numpy().tolist()]
    w, steps = [0] * frame.shape[1], 0
    for *x, y in rows * epochs:
        if y * sum(a * b for a, b in zip(w, x, strict=True)) <= 0:
            w, steps = [a + y * b for a, b in zip(w, x, strict=True)], steps + 1
    return list(map(float, w)), steps


def test_the_textbook_perceptron_matches_exact_arithmetic():
    tables = [pd.read_csv(ANSWERS / "blackboard.csv")]
    for random in map(np.random.RandomState, range(100)):
        x1, x2 = random.randint(-9, 10, (2, 4)) / 10
        tables.append(pd.DataFrame({"x1": x1, "x2": x2, "y": [1, -1, -1, 1]}))
    for frame in tables:
        spec = Spec(
            target="y", features=("x1", "x2"), model="perceptron", perceptron=TEXTBOOK_RULE, split=ALL
        )
        fit = (analysis := analyse(frame, spec)).model.fit
        assert ([*fit.coefficients, fit.intercept], sum(fit.runs[0].mistakes)) == by_hand(frame, 100)
        assert all(step.score * step.y <= 0 for step in updates(analysis))


def customers(share=0.25):
    random = np.random.RandomState(0)
    frame = pd.DataFrame(random.normal(size=(600, 3)), columns=["tenure", "calls", "spend"])
    score = frame["calls"] - frame["tenure"] + random.logistic(size=600)
    return frame.assign(churn=np.where(score > score.quantile(1 - share), "yes", "no")), random


LEAKS = {
    "a date": lambda left, random: pd.Series(pd.date_range("2020-01-01", periods=600)).where(left),
    "some dates": lambda left, random: pd.Series(pd.date_range("2020-01-01", periods=600)).where(
        left & (random.rand(600) < 0.7)
    ),
    "a refund": lambda left, random: left * random.lognormal(3, 1.5, 600).round(2),
    "a reason": lambda left, random: np.where(left, random.choice(["price", "moved", "rival"], 600), "none"),
    "a flag": lambda left, random: (left ^ (random.rand(600) < 0.02)).astype(int),
}


@pytest.mark.parametrize("share", [0.15, 0.5])
@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_of_a_class_is_found_and_left_out(kind, share):
    frame, random = customers(share)
    frame.insert(0, "later", LEAKS[kind](frame["churn"] == "yes", random))
    analysis = fitted(frame, "churn", model="logistic")
    assert [(leak.column, leak.certain) for leak in find_leaks(analysis.problem, analysis.spec)] == [
        ("later", True)
    ]
    assert "later" not in build_best(table_of(frame), analysis.spec).spec.chosen
    assert "later" not in uploaded(frame).spec.chosen


def test_a_strong_honest_switch_is_no_leak():
    frame, random = customers()
    frame["complained"] = ((frame["churn"] == "yes") ^ (random.rand(600) < 0.15)).astype(int)
    analysis = fitted(frame, "churn", model="logistic")
    assert find_leaks(analysis.problem, analysis.spec) == []


@pytest.mark.parametrize("kind", ["numeric", "nominal"])
def test_the_parts_of_a_date_keep_their_own_effects(kind):
    frame = houses().assign(sold=pd.date_range("2020-01-01", periods=300, freq="3D"))
    choices = {
        "derived": (Derived("yr", "year(sold)"), Derived("mo", "month(sold)")),
        "features": ("yr", "mo"),
    }
    choices["kinds"] = (ColumnKind("yr", kind), ColumnKind("mo", kind))
    terms = fitted(frame, split=ALL, **choices).terms.set_index("term")["estimate"][1:]
    assert effects(frame, **choices).to_dict() == pytest.approx(terms.to_dict())
