"""Terms, errors, tests and effects, each against statsmodels' formulas on the raw columns."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import linprog

from core.charts.effects import prediction_band, stacked_chances
from core.design.problem import prepare_problem
from core.export.findings import Grouping
from core.models.families.registry import with_model
from core.notes import InputError
from core.results.analysis import analyse
from core.results.checks.cross_check import cross_check
from core.results.checks.diagnostics import diagnose
from core.results.checks.intervals import coverage
from core.search.comparison import compare
from core.search.fixes import applied
from core.search.proposal import with_target
from core.search.selection import METHODS, select_for
from core.spec import ColumnKind, Shape, Spec, Split, View
from tests.helpers import houses, noted, table_of, uploaded

FEATURES = ("area", "age", "district")


def frame(rows=400):
    random, found = np.random.RandomState(5), houses(rows)
    score = 0.012 * found["area"] - 0.02 * found["age"] + 0.5 * (found["district"] == "north")
    return found.assign(
        w=random.uniform(0.5, 3, rows),
        street=random.randint(0, 30, rows),
        visits=random.poisson(np.exp(score - 0.5)),
        wild=random.poisson(np.exp(score) * random.gamma(1, 1, rows)),
        sold=1 * (score + random.logistic(size=rows) > 1),
        grade=np.array(["low", "mid", "high"])[
            np.searchsorted([0.3, 1.5], score + random.logistic(size=rows))
        ],
    )


def fitted(target="price", data=None, **choices):
    return analyse(
        frame() if data is None else data,
        Spec(**{"target": target, "features": FEATURES, "split": Split(100, 0, 0)} | choices),
    )


def test_products_and_powers_are_reported_as_the_books_have_them():
    choices = {
        "products": (("area", "age"), ("age", "district")),
        "shapes": (Shape("area", curve="polynomial", degree=3),),
    }
    theirs = smf.ols("price ~ area * age + I(area**2) + I(area**3) + age * district", frame()).fit()
    ours, centred = fitted(**choices), fitted(centred=True, **choices)
    terms = ours.terms.set_index("term")
    for name, their_name in {
        "(intercept)": "Intercept",
        "age": "age",
        "area²": "I(area ** 2)",
        "area × age": "area:age",
        "district=north": "district[T.north]",
    }.items():
        assert_allclose(
            terms.loc[name, ["estimate", "std_error", "p_value"]].to_numpy(float),
            [own[their_name] for own in (theirs.params, theirs.bse, theirs.pvalues)],
            rtol=1e-6,
        )
    assert "area²" not in centred.terms["term"].tolist()
    assert_allclose(ours.train.predicted, centred.train.predicted)


def test_a_power_of_a_year_loses_no_digits():
    year = np.arange(1990, 2030)
    wanted = [
        Fraction(-(2000**4) + 7),
        Fraction(4 * 2000**3),
        Fraction(-6 * 2000**2),
        Fraction(4 * 2000),
        Fraction(-1),
    ]
    data = pd.DataFrame({"year": year, "y": 7 - (year - 2000) ** 4})
    ours = fitted("y", data, features=("year",), shapes=(Shape("year", curve="polynomial", degree=4),))
    assert_allclose(ours.terms["estimate"], np.array(wanted, dtype=float), rtol=1e-12)


def test_the_reference_level_can_be_chosen():
    theirs = smf.ols("price ~ area + age + C(district, Treatment('west'))", frame()).fit()
    ours = fitted(shapes=(Shape("district", reference="west"),)).terms.set_index("term")["estimate"]
    assert_allclose(ours[["(intercept)", "district=east", "district=north"]], theirs.params[:3])


def test_type_two_tests_with_a_product_and_weights():
    theirs = sm.stats.anova_lm(
        smf.wls("price ~ area + age * district", frame(), weights=frame()["w"]).fit(), typ=2
    )
    ours = fitted(products=(("age", "district"),), weights="w").anova
    wanted = theirs.loc[["area", "age", "district", "age:district"], ["df", "F", "PR(>F)"]]
    assert_allclose(ours[["df", "statistic", "p_value"]], wanted, rtol=1e-7)


@pytest.mark.parametrize(
    ("model", "target", "family"),
    [
        ("poisson", "visits", sm.families.Poisson()),
        ("logistic", "sold", sm.families.Binomial()),
        ("gamma", "price", sm.families.Gamma(sm.families.links.Log())),
    ],
)
def test_other_likelihoods_get_likelihood_ratios(model, target, family):
    full, without = (
        smf.glm(f"{target} ~ {terms}", frame(), family=family).fit(tol=1e-12)
        for terms in ("area + age + district", "area + age")
    )
    ours = fitted(target, model=model, view=View(errors="classical")).anova.iloc[-1]
    assert (ours["df"], ours["statistic"]) == (
        2,
        pytest.approx((without.deviance - full.deviance) / full.scale),
    )


@pytest.mark.parametrize("errors", ["HC1", "HC3", "cluster"])
def test_the_overall_f_and_a_joint_test_follow_the_errors(errors):
    keywords = {"groups": frame()["street"]} if errors == "cluster" else None
    theirs = smf.ols("price ~ area + age + district", frame()).fit(
        cov_type=errors, cov_kwds=keywords, use_t=True
    )
    view = View(joint=("age", "district"), errors="classical" if keywords else errors)
    ours = fitted(view=view, cluster="street" if keywords else None)
    joint = theirs.f_test("age = 0, district[T.north] = 0, district[T.west] = 0")
    found = [ours.statistics[key] for key in ("f", "f_p_value", "joint_statistic", "joint_p_value")]
    assert_allclose(found, [theirs.fvalue, theirs.f_pvalue, joint.fvalue, joint.pvalue], rtol=1e-6)
    assert_allclose(np.sort(ours.terms["p_value"]), np.sort(theirs.pvalues), rtol=1e-6)


def test_clusters_cannot_test_more_terms_than_there_are_of_them():
    ours = fitted(data=frame().assign(street=lambda f: f["street"] % 3), cluster="street")
    assert np.isnan(ours.statistics["f"]) and noted(ours.notes, "few clusters", "3 clusters")


@pytest.mark.parametrize(
    ("model", "target", "peer"), [("logistic", "sold", smf.logit), ("poisson", "visits", smf.poisson)]
)
def test_marginal_effects(model, target, peer):
    data = frame().assign(district=lambda f: f["district"].replace("west", "east"))
    theirs = peer(f"{target} ~ district + area + age", data).fit(disp=False).get_margeff(dummy=True)
    choices = {"features": ("district", "area", "age"), "view": View(errors="classical")}
    ours = fitted(target, data, model=model, **choices).effects
    assert_allclose(ours[["estimate", "std_error"]].T, [theirs.margeff, theirs.margeff_se], rtol=1e-6)


def test_marginal_effects_of_several_classes():
    data = frame().assign(code=lambda f: f["grade"].map({"high": 0, "low": 1, "mid": 2}))
    theirs = smf.mnlogit("code ~ area + age", data).fit(disp=False).get_margeff()
    ours = fitted("grade", model="logistic", features=("area", "age")).effects
    assert_allclose(
        ours[["estimate", "std_error"]].T, [theirs.margeff.ravel(), theirs.margeff_se.ravel()], rtol=1e-6
    )


def test_a_slope_runs_through_every_shape_of_its_feature():
    data = frame()
    ours = fitted(products=(("area", "age"),), shapes=(Shape("area", log=True, curve="polynomial"),))
    theirs = smf.ols("price ~ np.log(area) * age + I(np.log(area)**2) + district", data).fit()
    by_term = {
        "np.log(area)": 1,
        "np.log(area):age": data["age"],
        "I(np.log(area) ** 2)": 2 * np.log(data["area"]),
    }
    wanted = theirs.t_test([(by_term.get(name, 0) / data["area"]).mean() for name in theirs.params.index])
    assert_allclose(
        ours.effects.loc[0, ["estimate", "std_error"]].to_numpy(float),
        [wanted.effect[0], wanted.sd[0, 0]],
        rtol=1e-6,
    )


def test_the_interval_for_the_mean_and_the_band_are_statsmodels():
    theirs = smf.glm("visits ~ area + age", frame(), family=sm.families.Poisson()).fit(tol=1e-12)
    ours = fitted(
        "visits",
        model="poisson",
        features=("area", "age"),
        view=View(mean_interval=True, level=0.8, errors="classical"),
    )
    assert_allclose(
        ours.predict(frame())[["mean_lower", "mean_upper"]],
        theirs.get_prediction(frame()).conf_int(alpha=0.2),
        rtol=1e-6,
    )
    lower, upper, middle = prediction_band(ours, "area", "age").data[:3]
    at = pd.DataFrame({"area": middle["x"], "age": float(middle["name"].removeprefix("age = "))})
    assert_allclose(np.c_[lower["y"], upper["y"]], theirs.get_prediction(at).conf_int(), rtol=1e-6)


def test_scores_respect_the_weights():
    ours, data = fitted(weights="w"), frame()
    assert ours.metrics("train")["r2"] == pytest.approx(
        smf.wls("price ~ area + age + district", data, weights=data["w"]).fit().rsquared
    )


@pytest.mark.parametrize(
    ("model", "target"),
    [
        ("poisson", "wild"),
        ("negative-binomial", "wild"),
        ("gamma", "price"),
        ("huber", "price"),
        ("quantile", "price"),
    ],
)
def test_each_family_has_an_interval_that_holds(model, target):
    ours = fitted(
        target, frame(6000), model=model, split=Split(), quantile=0.8 if model == "quantile" else 0.5
    )
    assert 0.87 < coverage(ours)["covered"][0] < 0.93
    assert ours.predict(frame())["lower"].min() >= 0


def test_a_count_with_no_validation_rows_gets_its_own_distribution():
    found = fitted("visits", model="poisson").predict(frame())
    assert_allclose(found[["lower", "upper"]].T, stats.poisson(found["prediction"]).interval(0.9))


def test_quantile_regression_solves_its_linear_programme():
    ours = fitted(model="quantile", quantile=0.83)
    X, y = ours.training_data()
    costs = np.r_[np.zeros(5), np.full(400, 0.83), np.full(400, 0.17)]
    exact = linprog(
        costs,
        A_eq=np.c_[np.ones(400), X, np.eye(400), -np.eye(400)],
        b_eq=y,
        bounds=[(None, None)] * 5 + [(0, None)] * 800,
    )
    assert_allclose(ours.terms["estimate"], exact.x[:5], rtol=1e-6)


def test_firth_on_a_two_by_two_table_adds_a_half_to_each_cell():
    data = pd.DataFrame({"x": [0, 0, 1], "y": [0, 1, 1], "n": [9, 3, 6]})
    ours = fitted("y", data, model="firth", features=("x",), frequency="n")
    assert_allclose(ours.terms["estimate"], [np.log(3.5 / 9.5), np.log(6.5 / 0.5 * 9.5 / 3.5)])


def test_a_mixed_model_shrinks_its_groups_and_gives_a_new_group_none():
    data = frame().assign(price=lambda f: f["price"] + 10 * np.sin(f["street"]))
    theirs = smf.mixedlm("price ~ area + age + district", data, groups=data["street"]).fit(
        method="powell", ftol=1e-14, xtol=1e-10
    )
    ours = fitted(data=data, model="mixed", group="street")
    assert_allclose(ours.predict(data)["prediction"], theirs.fittedvalues, rtol=1e-4)
    new = ours.predict(data.assign(street=99))
    assert_allclose(new["prediction"], theirs.predict(data), rtol=1e-4)
    assert "the average over groups" in " ".join(new.attrs["notes"])


def test_ordered_classes_have_cuts_and_stack_to_one():
    ours = fitted("grade", model="ordinal", kinds=(ColumnKind("grade", "ordinal", ("low", "mid", "high")),))
    assert ours.terms["term"].tolist()[-2:] == ["low|mid", "mid|high"]
    assert_allclose(np.sum([trace["y"] for trace in stacked_chances(ours, "area").data], axis=0), 1)
    assert fitted(
        "visits", data=frame().assign(visits=lambda f: f["visits"].clip(0, 3)), model="ordinal"
    ).model.classes == tuple("0123")


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"target": "noise", "model": "poisson"}, "“noise” goes down to .* cannot be negative"),
        ({"target": "visits", "model": "gamma"}, "“visits” goes down to 0"),
        ({"weights": "noise"}, "“noise” cannot be the weight: it is below zero"),
        ({"weights": "grade"}, "“grade” cannot be the weight: it is nominal"),
        ({"frequency": "w"}, "“w” cannot be the frequency: it is not a whole number"),
        (
            {"target": "wild", "model": "poisson", "exposure": "sold"},
            "“sold” cannot be the exposure: it is 0 though",
        ),
        ({"cluster": "one"}, "“one” has one cluster"),
        ({"model": "mixed", "group": "one"}, "“one” has one group"),
        ({"model": "mixed", "group": "district"}, "“district” is the group"),
        ({"target": "grade", "model": "ordinal"}, "“grade” have no order"),
        ({"target": "grade", "model": "firth"}, "“grade” has 3 classes"),
        (
            {"shapes": (Shape("district", reference="south"),)},
            "“south” cannot be the reference level of “district”",
        ),
        ({"target": "grade", "model": "logistic", "view": View(errors="HC3")}, "Use HC1"),
    ],
)
def test_what_does_not_suit_is_named_and_its_fix_works(choices, message):
    data, spec = frame().assign(one=1), Spec(**{"target": "price", "features": FEATURES} | choices)
    with pytest.raises(InputError, match=message) as caught:
        _ = analyse(data, spec).terms
    assert len(analyse(data, applied(caught.value.fix, spec)).terms) > 2


def offered(analysis):
    remarks = [*analysis.notes, *diagnose(analysis)]
    return {applied(fix, analysis.spec).model for own in remarks for fix in (own.fix, own.other_fix) if fix}


def test_the_checks_lead_to_the_other_models():
    outliers = frame().assign(price=lambda f: f["price"] + 300 * (f.index % 15 == 0))
    separated = frame().assign(sold=lambda f: 1 * (f["area"] > 100))
    assert "poisson" in offered(fitted("visits"))
    assert "negative-binomial" in offered(fitted("wild", model="poisson"))
    assert "firth" in offered(fitted("sold", separated, model="logistic"))
    assert "huber" in offered(fitted(data=outliers))
    assert offered(fitted()) | offered(fitted("visits", model="poisson")) <= {"least-squares", "poisson"}


@pytest.mark.parametrize("method", METHODS)
def test_selection_scores_classes_by_their_own_loss(method):
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss

    spec, table = Spec(target="sold", model="logistic", features=("area",)), table_of(frame())
    best = select_for(
        prepare_problem(table, spec), spec, ["area", "age", "noise"], method, "cross-validation"
    ).best
    chosen = analyse(table, spec.but(features=best.features))
    X, y = chosen.training_data()
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    losses = [
        log_loss(y[held], peer.fit(X[fit], y[fit]).predict_proba(X[held]))
        for fit, held in chosen.task().folds()
    ]
    assert best.score == pytest.approx(np.mean(losses)) and {"area", "age"} <= set(best.features)


def test_a_quantile_selects_the_feature_that_sets_the_spread():
    data = frame(2000).assign(price=lambda f: f["noise"] * f["age"])
    spec = Spec(target="price", model="quantile", quantile=0.9, features=("area",))
    found = select_for(prepare_problem(table_of(data), spec), spec, ["area", "age", "w"], "forward", "BIC")
    assert found.best.features == ("age",)


def test_compare_uses_a_loss_that_all_the_models_share():
    spec, table = Spec(target="wild", model="poisson", features=FEATURES), table_of(frame())
    measures = [
        compare(table, {"a": spec, "b": with_model(spec, other)}, False).measure.key
        for other in ("negative-binomial", "ridge")
    ]
    assert measures == ["deviance", "rmse"]


def test_the_ratio_study_follows_its_definitions():
    ours = fitted()
    north = (frame()["district"] == "north").to_numpy()
    actual, predicted = ours.train.actual[north], ours.train.predicted[north]
    ratios = predicted / actual
    median = np.median(ratios)
    slope = np.polyfit(np.log2(0.5 * predicted / median + 0.5 * actual), (ratios - median) / median, 1)[0]
    wanted = [
        median,
        100 * np.abs(ratios - median).mean() / median,
        ratios.mean() * actual.sum() / predicted.sum(),
        slope,
    ]
    found = Grouping("district", True).metrics(ours).set_index("group")
    assert_allclose(found.loc["north", ["median_ratio", "cod", "prd", "prb"]].to_numpy(float), wanted)


@pytest.mark.parametrize("features", [("side", "district"), ("district", "side")])
def test_a_feature_that_another_holds_adds_nothing_in_either_order(features):
    data = frame().assign(side=lambda f: np.where(f["district"] == "north", "upper", "lower"))
    found = fitted(data=data, features=features).anova.set_index("feature")
    wanted = smf.ols("price ~ district", data).fit().compare_f_test(smf.ols("price ~ side", data).fit())
    assert found.loc["side", "df"] == 0
    assert_allclose(found.loc["district", ["statistic", "p_value", "df"]].to_numpy(float), wanted)


def test_the_cross_check_copes_with_separation_saturation_and_huge_counts():
    data = frame().assign(
        sold=lambda f: 1 * (f["area"] > 100), wild=lambda f: (f["wild"] + f["w"]) * 10**9 // 1
    )
    assert cross_check(fitted("sold", data, model="firth")).verdict == "agrees"
    assert cross_check(fitted("wild", data, model="negative-binomial")).verdict == "agrees"
    assert (
        cross_check(fitted(data=data[:4], model="gamma", features=("area", "age", "w"))).verdict != "differs"
    )
    for seed in range(5):
        x = (random := np.random.default_rng(seed)).normal(size=40)
        small = pd.DataFrame({"x": x, "y": random.gamma(2, np.exp(0.4 * x))})
        assert (
            cross_check(fitted("y", small, model="gamma", features=("x",), intercept=False)).verdict
            != "differs"
        )


def test_a_count_model_outlasts_other_targets_and_a_build():
    work = uploaded(frame())
    work.change(Spec(target="visits", features=("area",), model="poisson", exposure="w", cluster="street"))
    before = work.spec
    for target in ("wild", "noise", "visits"):
        work.change(with_target(work.table(), work.spec, target))
    assert work.spec == before
    work.build()
    work.change(with_model(work.spec, "poisson"))
    assert (work.spec.exposure, work.spec.cluster) == ("w", "street")
