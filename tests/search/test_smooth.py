"""The smooth model, the advice that is tried, and the one check for leaks."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor

from core.models.rows import Rows
from core.models.solvers.smooth import smooth
from core.results.analysis import analyse
from core.results.checks.cross_check import cross_check
from core.results.checks.diagnostics import diagnose
from core.results.checks.diagnostics.residuals import LOG_TARGET
from core.results.explain.importance import effect_at, ranked_pictures
from core.results.explain.one_case import breakdown
from core.results.explain.what_if import slice_decisions, what_if_table
from core.results.summary.headline import headline
from core.search.advice import with_tried_fixes
from core.search.auto import build_best
from core.search.fixes import label_of
from core.spec import Spec, Split
from tests.helpers import bundled, bundled_table, fitted, houses, table_of, uploaded
from tests.pages.driver import Dashboard

SMOOTH = {"model": "smooth", "split": Split(100, 0, 0)}


def friedman(rows=1500):
    X, y = make_friedman1(rows, 9, noise=0.5, random_state=0)
    return pd.DataFrame(X).add_prefix("x").assign(price=y)


def test_it_finds_the_pair_and_beats_boosting_and_can_be_made_short():
    work = uploaded(friedman())
    work.build()
    ours = work.analysis()
    X, y = friedman().drop(columns="price"), friedman()["price"]
    peer = HistGradientBoostingRegressor(random_state=0).fit(
        X.iloc[ours.rows("train")], y[ours.rows("train")]
    )
    assert set(ours.spec.surfaces[0]) == {"x0", "x1"}
    assert ours.metrics("test")["mse"] < 0.5 * ((peer.predict(X) - y)[ours.rows("test")] ** 2).mean()
    work.shorten()
    assert set(work.spec.chosen) == {"x0", "x1", "x2", "x3", "x4"}


def test_a_learnt_strength_maximises_the_marginal_likelihood():
    from core.models.solvers.prior import Prior, Roughness

    random = np.random.RandomState(0)
    X = random.uniform(size=(200, 30))
    y = X @ random.normal(0, 0.5, 30) + random.uniform(-1, 1, 200)  # no outliers, so the loss is squares
    prior = Prior((Roughness("all", "levels", slice(0, 30), np.eye(30), None),), np.zeros((0, 30)))
    ours = smooth(Rows.of(X, y), np.ones(30, bool), 0, prior)

    def deviance(log_strength):
        centred = X - X.mean(axis=0)
        covariance = np.eye(200) + centred @ centred.T / np.exp(log_strength[0])
        return (
            199 * np.log((y - y.mean()) @ np.linalg.solve(covariance, y - y.mean()))
            + np.linalg.slogdet(covariance)[1]
        )

    assert ours.smoothed.strengths["all"] == pytest.approx(np.exp(minimize(deviance, [0.0]).x[0]), rel=0.05)


@pytest.mark.parametrize("model", ["smooth", "smooth-logistic"])
@pytest.mark.parametrize(("direction", "sign"), [("rises", 1), ("falls", -1)])
def test_a_forced_curve_keeps_its_direction_for_every_case(model, direction, sign):
    spec = Spec(target="price", model=model, features=("x0", "x2", "x3"), surfaces=(("x0", "x2"),))
    free, forced = (analyse(friedman(), own) for own in (spec, spec.with_direction("x2", direction)))
    steps = [sign * np.diff(slice_decisions(own, {"x2": np.linspace(-1, 2, 300)})) for own in (free, forced)]
    assert steps[0].min() < -1e-3 and steps[1].min() > -1e-9 and steps[1].max() > 1e-3
    assert cross_check(forced).verdict == "agrees"


def test_a_forecast_continues_only_the_overall_trend_and_says_so():
    random = np.random.RandomState(0)
    days, size = np.arange(730), random.uniform(50, 150, 730)
    price = 300 + 0.05 * days + 20 * np.cos(days / 730 * 4 * np.pi) + size**2 / 100 + random.normal(0, 2, 730)
    frame = pd.DataFrame(
        {"sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"), "size": size, "price": price}
    )
    model = analyse(frame, Spec(target="price", **SMOOTH))
    later = model.predict(pd.DataFrame({"sold": pd.to_datetime(["2021-12-30", "2023-12-30"]), "size": 100}))
    assert np.diff(later["prediction"])[0] == pytest.approx(0.05 * 730, rel=0.1)
    assert "only the overall trend" in " ".join(later.attrs["notes"])
    assert (
        np.ptp(model.predict(frame[:2].assign(sold=frame["sold"][300], size=[200, 2000]))["prediction"]) == 0
    )


def test_a_case_that_is_extreme_in_everything_is_held_at_a_limit():
    frame = friedman().assign(price=lambda own: own.filter(like="x").sum(axis=1))
    model = analyse(frame, Spec(target="price", **SMOOTH))
    found = model.predict(frame[:1] * 0 + 1)
    assert found["prediction"][0] <= frame["price"].max() and "held at that limit" in " ".join(
        found.attrs["notes"]
    )
    why = breakdown(model, what_if_table(model, dict.fromkeys(model.spec.chosen, 1.0)))
    assert why.start + why.steps.sum() == pytest.approx(found["prediction"][0])


def test_the_band_of_a_curve_holds_the_true_curve():
    frame = friedman().assign(
        price=lambda own: np.sin(6 * own["x0"]) + np.random.RandomState(1).normal(0, 0.5, 1500)
    )
    model = analyse(frame, Spec(target="price", features=("x0", "x1"), **SMOOTH))
    (first, size), (_, other) = ranked_pictures(model)
    effect, error = effect_at(model, first, {"x0": frame["x0"].to_numpy()}, 0)
    truth = np.sin(6 * frame["x0"]) - np.sin(6 * frame["x0"]).mean()
    assert (np.abs(effect - truth) < 1.96 * error).mean() > 0.85 and error.mean() < 0.06
    assert_allclose([size, other], [truth.std(), 0], atol=0.05)


def test_a_wide_table_and_many_classes_stay_within_bounds():
    random = np.random.RandomState(0)
    wide = (
        pd.DataFrame(random.normal(size=(150, 400)))
        .add_prefix("x")
        .assign(price=lambda own: own["x399"] + own["x7"])
    )
    spec = build_best(table_of(wide), Spec(target="price")).spec
    assert len(spec.chosen) == 100 and {"x7", "x399"} <= set(spec.chosen)
    frame = friedman(1000).assign(
        price=lambda own: pd.qcut(own["price"], 20, labels=list("abcdefghijklmnopqrst")).astype(str)
    )
    built = analyse(frame, build_best(table_of(frame), Spec(target="price", model="logistic")).spec)
    assert len(built.model.encoding.terms) < 450 and cross_check(built).verdict == "agrees"


def test_the_pictures_can_be_dropped_and_forced():
    board = (
        Dashboard("sacramento")
        .go("features", "Best model")
        .press("Build the best model")
        .go("fit")
        .go("fit", "Curves")
    )
    assert "location" in [own.name for own, _ in ranked_pictures(board.work.analysis())]
    assert board.set("button_group", "direction sqft", "rises").spec.directions == (("sqft", "rises"),)
    first = ranked_pictures(board.work.analysis())[0][0].name
    assert first not in [own.name for own, _ in ranked_pictures(board.press("Drop").work.analysis())]


def advice(analysis, table):
    return [
        fix
        for check in with_tried_fixes(analysis, table, diagnose(analysis))
        for fix in (check.fix, check.other_fix)
        if fix
    ]


def test_advice_that_does_harm_is_not_given_and_the_rest_says_what_it_gains():
    plain = bundled(
        "ames",
        features=("Gr_Liv_Area", "Total_Bsmt_SF", "Year_Built"),
        log_target=False,
        filters=(),
        shapes=(),
    )
    assert LOG_TARGET in [check.fix for check in diagnose(plain)]
    assert "log target" not in [fix.kind for fix in advice(plain, bundled_table("ames"))]
    bent = table_of(houses().assign(price=lambda own: own["price"] + (own["age"] - 40) ** 2 / 10))
    (spline,) = [
        fix for fix in advice(analyse(bent, Spec(target="price")), bent) if "spline" in label_of(fix)
    ]
    assert "RMSE" in spline.gain and spline.gain.endswith("lower.")


def test_a_fit_that_is_worse_than_the_baseline_on_any_card_says_so():
    frame = houses()
    frame.loc[fitted(frame).rows("validation")[0], "area"] = 700
    assert "worse than that guess by RMSE, R² and MSE" in headline(fitted(frame)).sentence
    assert "worse" not in headline(fitted(houses())).sentence


def test_a_good_classifier_is_not_blamed_for_less_recall_than_always_saying_yes():
    frame = houses(600).assign(sold=lambda own: np.where(own["price"] > 280, "yes", "no"))
    analysis = analyse(
        table_of(frame), Spec(target="sold", model="logistic", features=("area",), positive="yes")
    )
    assert analysis.metrics("validation")["recall"] < analysis.baseline("validation")["recall"] == 1
    assert "worse" not in headline(analysis).sentence


def test_a_tax_on_the_target_is_found_everywhere():
    frame = houses(600).assign(price=lambda own: own["price"] + np.random.RandomState(1).normal(0, 50, 600))
    frame["duty"] = 0.04 * frame["price"] + np.random.RandomState(2).normal(0, 0.45, 600)
    board = Dashboard("sacramento").upload("duty.csv", frame.to_csv(index=False).encode())
    assert "duty" not in board.spec.chosen
    assert "duty" not in build_best(table_of(frame), Spec(target="price")).spec.chosen
    board.set("multiselect", "features", ["area", "duty"])
    for page in ("fit", "features", "diagnose"):
        assert "“duty” may leak" in board.go(page).alerts("warning")
