"""Under default settings, a feature with no effect must not look significant."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from core.cli import main
from core.data.frames import table_from_frame
from core.design.problem import default_features
from core.export.model_table import model_table
from core.models.families.errors import errors_of
from core.results.analysis import analyse
from core.results.checks.cross_check import cross_check
from core.search.fixes import applied
from core.spec import Filter, Spec, Split, View
from tests.helpers import fitted, houses, said, table_of, uploaded

ALL = Split(100, 0, 0)
ROWS = 300


def with_gaps(random):
    x1 = random.normal(size=ROWS)
    frame = pd.DataFrame({"x1": x1, "x": 0.8 * x1 + 0.6 * random.normal(size=ROWS)})
    frame["y"] = 2 * x1 + random.normal(size=ROWS)
    return frame.assign(x1=frame["x1"].mask(random.rand(ROWS) < 0.3))


def surveyed(random):
    weights = random.randint(500, 3000, ROWS)
    return pd.DataFrame({"x": random.normal(size=ROWS), "w": weights, "y": random.randint(0, 2, ROWS)})


def overdispersed(random):
    return pd.DataFrame({"x": random.normal(size=ROWS), "y": random.negative_binomial(2, 0.2, ROWS)})


def panel(random):
    customer = np.repeat(np.arange(ROWS // 6), 6)
    x, y = (random.normal(size=ROWS // 6)[customer] + 0.7 * random.normal(size=ROWS) for _ in "xy")
    return pd.DataFrame({"customer_id": customer, "x": x, "y": y})


NAIVE = View(errors="classical")


@pytest.mark.parametrize(
    ("make", "choices", "naive"),
    [
        (with_gaps, {}, {"missing": "fill"}),
        (surveyed, {"model": "logistic", "weights": "w"}, {"view": NAIVE}),
        (surveyed, {"model": "firth", "weights": "w"}, {"view": NAIVE}),
        (overdispersed, {"model": "poisson"}, {"view": NAIVE}),
        (panel, {}, {"subject": ""}),
    ],
)
def test_false_positives_stay_near_five_per_cent(make, choices, naive):
    def rate(runs, **more):
        tables = (make(np.random.RandomState(seed)) for seed in range(runs))
        terms = (analyse(own, Spec(target="y", **choices, **more)).terms.set_index("term") for own in tables)
        return np.mean([own["p_value"]["x"] < 0.05 for own in terms])

    assert 0.01 <= rate(200) <= 0.10
    assert rate(50, **naive) > 0.15


@pytest.mark.parametrize(
    ("make", "choices", "then"),
    [
        (with_gaps, {}, {"missing": "fill"}),
        (surveyed, {"model": "logistic", "weights": "w"}, {"errors": "classical"}),
        (surveyed, {"model": "firth", "weights": "w"}, {"errors": "classical"}),
        (overdispersed, {"model": "poisson"}, {"errors": "classical"}),
        (panel, {}, {"errors": "classical", "split": Split()}),
    ],
)
def test_each_decision_is_said_once_and_can_be_reversed(make, choices, then):
    analysis = fitted(make(np.random.RandomState(0)), "y", **choices)
    (decision,) = [note for note in analysis.notes if note.decision]
    assert cross_check(analysis).verdict == "agrees"
    otherwise = analyse(analysis.table, applied(decision.other_fix or decision.fix, analysis.spec))
    assert {
        name: errors_of(otherwise.spec) if name == "errors" else getattr(otherwise.spec, name)
        for name in then
    } == then
    assert not [note for note in otherwise.notes if note.decision]


def gappy_houses():
    frame = houses()
    frame.loc[::7, "area"], frame.loc[::11, "district"] = np.nan, None
    return frame


def test_complete_rows_are_those_of_a_formula_and_held_out_rows_are_all_scored():
    analysis = fitted(frame := gappy_houses())
    filled = fitted(frame, missing="fill")
    assert all(np.array_equal(analysis.rows(part), filled.rows(part)) for part in ("validation", "test"))
    theirs = smf.ols("price ~ area + age + noise + district", frame.iloc[filled.rows("train")]).fit()
    assert analysis.size("train") == theirs.nobs < filled.size("train")
    assert sorted(analysis.terms["std_error"]) == pytest.approx(sorted(theirs.bse))
    assert analysis.predict(frame)["prediction"].notna().all()
    assert fitted(frame, model="ridge").size("train") == filled.size("train")


def test_a_cache_does_not_carry_what_was_learnt_on_other_rows():
    work = uploaded(gappy_houses())
    for features in (["age", "noise"], ["age", "area"]):
        work.change(work.spec.with_features(features))
        assert (
            work.analysis().model.encoding.encoders
            == analyse(work.table(), work.spec).model.encoding.encoders
        )


def test_errors_are_withheld_where_most_rows_have_a_gap():
    frame = houses()
    frame.loc[frame.index % 3 > 0, "age"] = np.nan
    analysis = fitted(frame)
    assert analysis.size("train") == 180
    assert analysis.terms[["std_error", "p_value"]].isna().all(axis=None)
    assert ("f" in analysis.statistics, len(analysis.anova)) == (False, 0)
    assert "withheld" in model_table({"": analysis}, True).note
    (decision,) = [note for note in analysis.notes if note.decision]
    for fix in (decision.fix, decision.other_fix):
        assert analyse(analysis.table, applied(fix, analysis.spec)).terms["p_value"].notna().all()
    assert "age" not in uploaded(frame).spec.chosen


def test_a_subject_stays_in_one_part_and_a_row_without_one_is_kept():
    frame = panel(np.random.RandomState(1)).astype({"customer_id": str})
    frame.loc[:29, "customer_id"] = "NA"
    analysis = fitted(frame, "y")
    parts = [set(frame["customer_id"][analysis.rows(part)]) for part in ("train", "validation", "test")]
    assert parts[0] & parts[1] == parts[0] & parts[2] == parts[1] & parts[2] == {"NA"}
    assert sum(map(analysis.size, ("train", "validation", "test"))) == ROWS
    rows = frame.iloc[analysis.rows("train")]
    groups = pd.factorize(
        rows["customer_id"].mask(rows["customer_id"] == "NA", "row " + rows.index.astype(str))
    )
    theirs = smf.ols("y ~ x", rows).fit(cov_type="cluster", cov_kwds={"groups": groups[0]}, use_t=True)
    assert analysis.terms["p_value"].tolist() == pytest.approx(theirs.pvalues.tolist())


def test_an_id_that_has_few_values_or_seldom_recurs_is_no_subject():
    frame = panel(np.random.RandomState(0))
    assert fitted(frame.assign(customer_id=frame["customer_id"] % 4), "y").spec.subject == ""
    assert fitted(frame.assign(customer_id=np.arange(ROWS) % 290), "y").spec.subject == ""


def test_of_two_ids_the_subject_is_the_one_whose_rows_are_alike():
    frame = panel(np.random.RandomState(0)).assign(
        product_id=np.arange(ROWS) % 35, trial_number=np.arange(ROWS) % 12
    )
    spec = fitted(frame, "y").spec
    assert (spec.subject, spec.chosen) == ("customer_id", ("x", "trial_number"))


def test_a_subject_in_the_model_changes_the_errors_but_not_the_split():
    frame = panel(np.random.RandomState(0)).assign(site=np.arange(ROWS) % 7)
    mixed = fitted(frame, "y", model="mixed", group="customer_id")
    assert mixed.rows("test").tolist() == fitted(frame, "y").rows("test").tolist()
    assert mixed.terms["p_value"].notna().all()
    assert fitted(frame, "y", model="mixed", group="site").terms["p_value"].isna().all()


def test_a_filter_down_to_one_subject_splits_its_rows():
    work = uploaded(houses(1200).assign(store_id=np.arange(1200) // 100 + 101))
    for subject, rule in (("", Filter("store_id", 102, 102)), ("store_id", Filter("store_id"))):
        work.change(work.spec.with_filter(rule))
        assert (work.spec.subject, work.analysis().size("validation") > 10) == (subject, True)


@pytest.mark.parametrize("model", ["huber", "quantile"])
def test_a_model_that_cannot_cluster_withholds_its_errors(model):
    analysis = fitted(panel(np.random.RandomState(0)), "y", model=model)
    assert analysis.terms["p_value"].isna().all()
    assert "withheld" in said(analysis.notes)


@pytest.mark.parametrize("role", [{"cluster": "school"}, {"model": "mixed", "group": "school"}])
def test_na_is_no_cluster_or_group(role):
    frame = houses().assign(school=np.resize(["NA", *"abcdefghi"], ROWS))
    assert fitted(frame, split=ALL, **role).size("train") == 270


@pytest.mark.parametrize(
    ("name", "values", "is_feature"),
    [
        ("idcode", [4, 4, 9, 9, 2, 2, 7, 7, 1, 1], False),
        ("caseid", [41, 17, 93, 25, 62, 38, 74, 59, 86, 10], False),
        ("Student", range(1, 11), False),
        ("Lfd", range(1, 11), False),
        ("paid", [41, 17, 93, 25, 62, 38, 74, 59, 86, 10], True),
        ("week", range(1, 11), True),
    ],
)
def test_an_id_is_no_default_feature(name, values, is_feature):
    frame = houses(10)[["area", "price"]].assign(**{name: values})
    for table in (table_of(frame), table_from_frame(frame)):
        assert (name in default_features(table, Spec(target="price"))) == is_feature


def test_a_dose_that_counts_the_rows_is_a_feature():
    frame = houses(10)[["area"]].assign(dose=range(1, 11), y=np.arange(10) ** 1.5)
    assert fitted(frame, "y").spec.chosen == ("area", "dose")


@pytest.mark.parametrize("shares", [(80, 20, 0), (80, 0, 20), (80, 10, 10), (90, 5, 5), (5, 5, 90)])
def test_a_time_split_gives_each_part_a_year(shares):
    frame = houses().assign(year=np.repeat(range(2015, 2020), [70, 60, 50, 50, 70]))
    analysis = fitted(frame, split=Split(*shares, method="time", column="year"))
    years = [frame["year"][analysis.rows(part)] for part in ("train", "validation", "test")]
    assert [len(own) > 0 for own in years] == [share > 0 for share in shares]
    assert pd.concat(years).is_monotonic_increasing


def test_the_table_says_how_its_numbers_came_about():
    frame = gappy_houses().assign(w=np.arange(ROWS) % 3 + 1, sold=pd.date_range("2020-01-01", periods=ROWS))
    models = {"(1)": fitted(frame, split=ALL, weights="w"), "(2)": fitted(frame, split=ALL, missing="fill")}
    note = model_table(models, True).note
    for words in (
        "(1): Left out for missing values: 67 training rows (in area and district).",
        "(2): Missing values were filled in for 67 training rows",
        "(1): Rows are weighted by w.",
        ". Reference level: district = east.",
        "per day for sold",
        ". Standard errors are classical.",
        "(1): P-values are two-sided, from t with 226 degrees of freedom.",
    ):
        assert words in note


@pytest.mark.parametrize("flag", ["--weights", "--target", "--model", "--seed", "--sheet"])
def test_a_flag_that_takes_one_value_is_refused_twice(flag, capsys):
    value = {"--model": "ridge"}.get(flag, "1")
    assert main(["fit", "ames", flag, value, flag, value]) == 2
    assert f"{flag} is given twice" in capsys.readouterr().err


def test_a_saved_analysis_is_fitted_again_and_flags_overrule_it(tmp_path, capsys):
    def fit(*args):
        assert main(["fit", *map(str, args), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    gappy_houses().to_csv(tmp_path / "a.csv", index=False)
    saved = tmp_path / "a.fitboard"
    first = fit(tmp_path / "a.csv", "--target", "price", "--seed", 4, "--fill-missing", "--save", saved)
    assert fit(saved) == first
    assert fit(saved, "--split", "100/0/0")["rows"]["train"] == ROWS
