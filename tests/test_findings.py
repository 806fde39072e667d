"""What a model found, how sure its scores are, and what it would take to move a prediction."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from core.results.analysis import analyse
from core.results.explain.case import Entry, case_of, fields_of
from core.results.explain.drivers import drivers_of
from core.results.explain.goal import Levers, smallest_change
from core.results.explain.one_case import largest_steps
from core.results.summary.found import found_sentences
from core.results.summary.headline import judgement_of
from core.search.cross_validation import best_judgement
from core.spec import Derived, Shape, Spec, Split
from core.words import from_to
from tests.helpers import bundled, fitted, houses, swept, table_of, uploaded

ALL = Split(100, 0, 0)


def by_name(analysis):
    return {driver.columns[0]: driver for driver in drivers_of(analysis)}


def test_a_straight_features_effect_is_its_coefficient_times_a_round_step():
    analysis = fitted(houses(), split=ALL)
    theirs = smf.ols("price ~ area + age + noise + district", houses()).fit()
    area = by_name(analysis)["area"]
    assert area.step == 100
    expected = [theirs.params["area"], *theirs.conf_int().loc["area"]]
    assert [area.per_step.value, area.per_step.lower, area.per_step.upper] == pytest.approx(
        100 * np.array(expected)
    )
    district = by_name(analysis)["district"]
    assert district.change.value == pytest.approx(
        theirs.params["district[T.north]"] - theirs.params["district[T.west]"]
    )
    said = found_sentences(analysis, drivers_of(analysis))
    assert said[0].startswith("area higher by 100 goes with ")
    assert said[-1] == "The effect of noise cannot be told from chance."


def test_a_chance_is_averaged_over_the_rows():
    frame = houses().assign(dear=lambda rows: (rows["price"] + 60 * rows["noise"] > 360) * 1)
    analysis = fitted(frame, "dear", model="logistic", features=("area", "age"), split=ALL)
    theirs, age = smf.logit("dear ~ area + age", frame).fit(disp=False), by_name(analysis)["age"]
    ends = [theirs.predict(frame.assign(age=setting["age"])).mean() for setting in (age.start, age.to)]
    assert age.change.value == pytest.approx(ends[1] - ends[0])


@pytest.mark.parametrize(
    "choices",
    [
        {"shapes": (Shape("x", curve="polynomial"),)},
        {"model": "smooth"},
        {"derived": (Derived("square", "x ^ 2"),)},
    ],
)
def test_a_valley_is_found_though_its_average_slope_is_zero(choices):
    x = np.random.RandomState(0).uniform(-1, 1, (400, 2))
    (driver,) = drivers_of(
        fitted(pd.DataFrame({"x": x[:, 0], "price": x[:, 0] ** 2 + x[:, 1] / 5}), **choices)
    )
    assert driver.is_clear
    assert driver.change.value == pytest.approx(driver.to["x"] ** 2 - driver.start["x"] ** 2, abs=0.08)


def noise_table(seed, slope=0.0, rows=150):
    random = np.random.RandomState(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 5)), columns=list("abcde"))
    frame["kind"] = random.choice(list("uvwxyz"), rows)
    return frame.assign(price=slope * frame["a"] + random.normal(size=rows))


@pytest.mark.parametrize(
    "choices",
    swept([{}, {"model": "ridge", "alpha": 0.01}, {"model": "smooth"}], lambda choices: not choices),
)
def test_noise_is_seldom_called_a_finding_and_intervals_cover(choices):
    runs = range(120)
    false = [any(d.is_clear for d in drivers_of(fitted(noise_table(s), split=ALL, **choices))) for s in runs]
    found = [by_name(fitted(noise_table(seed, 1.0), split=ALL, **choices))["a"] for seed in runs]
    covered = [d.change.lower <= d.to["a"] - d.start["a"] <= d.change.upper for d in found]
    assert np.mean(false) <= 0.1
    assert np.mean(covered) >= 0.89


def test_nothing_but_noise_is_said_plainly():
    analysis = fitted(noise_table(1), split=ALL)
    assert found_sentences(analysis, drivers_of(analysis)) == [
        "No feature's effect on price can be told from chance in these 150 rows."
    ]


def test_a_perceptron_finds_what_it_predicts_by():
    assert drivers_of(bundled("penguins", model="perceptron"))[0].is_clear


def coin_table(seed, rows):
    random = np.random.RandomState(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    score = 1.3 * frame["a"] - 0.7 * frame["b"] - 0.8
    return frame.assign(
        y=(random.uniform(size=rows) < expit(score)) * 1, price=score + random.normal(size=rows)
    )


@pytest.mark.parametrize("judge", swept([judgement_of, best_judgement], lambda judge: judge is judgement_of))
def test_a_scores_interval_holds_the_models_score_on_new_rows(judge):
    new, covered = coin_table(10_000, 30_000), []
    X = new[list("abc")].to_numpy()
    for seed in range(120):
        table = table_of(coin_table(seed, 300))
        models = [
            analyse(table, Spec(target=target, model=model, features=tuple("abc")))
            for target, model in (("y", "logistic"), ("price", "least-squares"))
        ]
        eta, predicted = (analysis.model.fit.linear_predictor(X) for analysis in models)
        mse = ((new["price"] - predicted) ** 2).mean()
        truths = [
            {
                "auc": roc_auc_score(new["y"], eta),
                "accuracy": ((eta > 0) == new["y"]).mean(),
                "recall": (eta > 0)[new["y"] == 1].mean(),
            },
            {"rmse": mse**0.5, "r2": 1 - mse / new["price"].var()},
        ]
        ends = [judge(analysis).intervals for analysis in models]
        covered.append(
            [
                e[key][0] <= true <= e[key][1]
                for e, of in zip(ends, truths, strict=True)
                for key, true in of.items()
            ]
        )
    assert np.mean(covered, axis=0).min() >= 0.87


def test_cross_validation_repeats_the_guess_so_noise_does_not_look_good():
    def r2(seed):
        frame = pd.DataFrame(np.random.RandomState(seed).normal(size=(120, 41))).add_prefix("x")
        judged = best_judgement(uploaded(frame.rename(columns={"x40": "price"})).analysis())
        assert judged.rows == "cross-validated"
        return judged.metrics["r2"]

    assert max(map(r2, range(3))) < 0.05


def test_cross_validation_never_sees_the_test_rows_and_gives_way_to_a_search():
    analysis = fitted(frame := houses())
    frame.loc[analysis.rows("test"), "price"] = 0
    assert best_judgement(fitted(frame)).metrics == best_judgement(analysis).metrics
    assert best_judgement(fitted(houses(), searched=True)).rows == "validation"


def levers_of(analysis, **typed):
    return Levers(
        analysis, case_of(analysis, fields_of(analysis), Entry(typed=tuple(typed.items())), 0).table
    )


@pytest.mark.parametrize("choices", [{}, {"log_target": True}, {"products": (("age", "district"),)}])
def test_the_smallest_change_is_that_of_trying_every_one(choices):
    levers, names = (
        levers_of(fitted(houses(), **choices), area=100.0, district="east"),
        ["area", "age", "district"],
    )
    goal = levers.predicted({})[0] + 90
    every = dict(zip(names, np.array(list(itertools.product(*map(levers.settings, names)))).T, strict=True))
    efforts = sum(levers.effort(name, values) for name, values in every.items())
    way = smallest_change(levers, names, goal)
    assert way.is_reached
    assert way.prediction >= goal
    ours = sum(levers.effort(name, np.array(value)) for name, value in way.changes.items())
    assert ours == pytest.approx(efforts[levers.predicted(every) >= goal].min(), rel=0.02)


def test_a_goal_past_the_training_range_is_not_reached():
    analysis = fitted(houses())
    way = smallest_change(levers_of(analysis), ["area"], 10_000)
    assert not way.is_reached
    assert way.changes == {"area": analysis.training_column("area").max()}


def test_a_line_for_the_smallest_steps_hides_little():
    steps = pd.DataFrame(np.linspace(2, 1, 31), [f"x{at}" for at in range(31)])
    shown = largest_steps(steps)[0]
    assert shown.sum() == pytest.approx(steps[0].sum())
    assert 0 < shown.iloc[-1] <= 0.1 * shown.sum()


@pytest.mark.parametrize(
    ("ends", "unit", "text"),
    [
        ((384_362.2, 1_026_400.4), "", "384,362 to 1,026,400"),
        ((1.2e6, 3.456e7), "$", "$1.20M to $34.56M"),
        ((-0.5, 12.25), "kg", "−0.50 to 12.25 kg"),
    ],
)
def test_a_range_has_one_format(ends, unit, text):
    assert from_to(*ends, unit) == text


def test_a_classifiers_sentence_gives_the_change_that_its_bar_shows():
    analysis = fitted(coin_table(0, 2000), "y", model="logistic", features=("a",))
    (driver,), (said,) = drivers_of(analysis), found_sentences(analysis, drivers_of(analysis))
    size = float(said.split("goes with ")[1].split(" points more chance of y = 1")[0])
    assert size == pytest.approx(100 * driver.change.value, abs=0.5)
