"""Rows that stand for many cases: tables of counts, and shares with their trials."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from core.charts.classification import confusion
from core.design.cases import MOST_PORTIONS
from core.export.predictions import predict_open_parts
from core.models.families.errors import errors_of
from core.models.families.registry import with_model
from core.results.analysis import analyse
from core.results.checks.cross_check import cross_check
from core.results.checks.diagnostics.classes import calibration
from core.results.checks.influence import influence
from core.search.comparison import BASELINE, compare
from core.search.fixes import applied
from core.spec import Filter, Spec, Split, View
from tests.helpers import csv_source, fitted, houses, table_of, uploaded

PARTS = ("train", "validation", "test")


def counts(scale=1):
    cells = {"sex": list("ffmm"), "y": ["no", "yes"] * 2, "n": np.array([300, 100, 150, 250]) * scale}
    return pd.DataFrame(cells)


@pytest.mark.parametrize("scale", [1, 1001, 10**8])
def test_a_split_divides_the_cases(scale):
    analysis = fitted(counts(scale), "y", model="logistic", frequency="n")
    sizes = np.array([analysis.size(part) for part in PARTS])
    assert sizes.sum() == 800 * scale
    assert sizes / sizes.sum() == pytest.approx([0.6, 0.2, 0.2], abs=0.005)
    assert analysis.terms["estimate"][1] == pytest.approx(np.log(5), abs=0.3)
    assert len(analysis.table) <= MOST_PORTIONS + 4


@pytest.mark.parametrize("split", [Split(), Split(100, 0, 0)])
def test_folds_divide_the_cases_too(split):
    spec = Spec(target="y", model="logistic", features=("sex",), frequency="n", split=split)
    board = compare(table_of(counts()), {"ours": spec}, boosting=False).board
    assert board["model"].tolist() == ["ours", BASELINE]


def test_rows_keep_their_numbers_in_the_file():
    analysis = fitted(counts(), "y", model="logistic", frequency="n")
    assert np.sum(confusion(analysis).data[0]["z"]) == 160
    assert set(analysis.part("validation").origins) == {0, 1, 2, 3}
    assert set(predict_open_parts(analysis, csv_source(counts())).frame["part"]) == {
        "train, validation and test"
    }


def test_a_stored_split_of_whole_rows_is_rebuilt_and_offers_to_divide_them():
    frame = houses().assign(n=3)
    analysis = fitted(frame, frequency="n", split=Split(divide_cases=False))
    assert analysis.rows("test").tolist() == fitted(frame).rows("test").tolist()
    (note,) = [note for note in analysis.notes if note.warning]
    assert analyse(table_of(frame), applied(note.fix, analysis.spec)).size("test") == 180


def doses(rows=40, seed=0, slope=0.35, spread=0.0):
    random = np.random.RandomState(seed)
    dose, trials = np.linspace(0, 12, rows), random.randint(5, 60, rows)
    chance = expit(slope * (dose - 6) + spread * random.normal(size=rows))
    return pd.DataFrame({"dose": dose, "trials": trials, "share": random.binomial(trials, chance) / trials})


@pytest.mark.parametrize("role", ["weights", "frequency"])
def test_a_share_with_its_trials_is_a_binomial(role):
    frame = doses()
    choices = {"model": "logistic", role: "trials", "split": Split(100, 0, 0)}
    analysis = fitted(frame, "share", view=View(errors="classical"), **choices)
    outcomes = np.c_[frame["share"], 1 - frame["share"]] * frame[["trials"]].to_numpy()
    theirs = sm.GLM(outcomes, sm.add_constant(frame["dose"]), sm.families.Binomial())
    assert analysis.terms["estimate"].tolist() == pytest.approx(theirs.fit().params.tolist())
    assert analysis.terms["std_error"].tolist() == pytest.approx(theirs.fit().bse.tolist(), rel=1e-5)
    robust = fitted(frame, "share", **choices)
    assert robust.terms["std_error"].tolist() == pytest.approx(
        theirs.fit(cov_type="HC0").bse.tolist(), rel=0.03
    )
    assert (analysis.size("train"), cross_check(analysis).verdict, cross_check(robust).verdict) == (
        40,
        "agrees",
        "agrees",
    )


def test_shares_that_vary_more_than_a_binomial_give_few_false_positives():
    spec = Spec(target="share", model="logistic", weights="trials", split=Split(100, 0, 0))
    tables = (doses(60, seed, slope=0, spread=0.8) for seed in range(200))
    assert np.mean([analyse(own, spec).terms["p_value"][1] < 0.05 for own in tables]) <= 0.1


def test_a_few_shares_get_the_textbook_errors_and_a_row_is_never_parted():
    assert errors_of(fitted(doses(8), "share", model="logistic", weights="trials").spec) == "classical"
    analysis = fitted(doses(), "share", model="logistic", weights="trials")
    assert [len(set(analysis.part(part).origins)) for part in PARTS] == [24, 8, 8]


def test_naming_the_trials_takes_back_a_cut_that_nobody_typed():
    work = uploaded(doses())
    work.change(with_model(work.spec.with_features(["dose"]), "logistic"))
    assert (work.spec.target, len(work.spec.cuts)) == ("share", 1)
    work.change(work.spec.with_filter(Filter("dose", low=3)))
    work.change(work.spec.but(weights="trials"))
    assert work.analysis().model.classes == ("failure", "success")


def test_typed_cuts_last_through_a_change_of_classifier_and_even_ones_follow_it():
    work = uploaded()
    for model, bands in (("logistic", 2), ("ordinal", 3), ("logistic", 2)):
        work.change(with_model(work.spec, model))
        assert len(work.spec.cuts) == bands - 1
    work.change(work.spec.but(cuts=(250.0, 300.0, 400.0)))
    for model in ("ordinal", "logistic"):
        work.change(with_model(work.spec, model))
        assert work.spec.cuts == (250, 300, 400)


def test_shares_and_counts_raise_no_false_alarms():
    frame = doses()
    analysis = fitted(frame, "share", model="logistic", weights="trials", split=Split(100, 0, 0))
    outcomes = np.c_[frame["share"], 1 - frame["share"]] * frame[["trials"]].to_numpy()
    theirs = sm.GLM(outcomes, sm.add_constant(frame["dose"]), sm.families.Binomial()).fit().get_influence()
    assert influence(analysis).cooks[:40] == pytest.approx(theirs.cooks_distance[0], rel=1e-4)
    for own in (analysis, fitted(counts(), "y", model="logistic", frequency="n")):
        assert not calibration(own).fault
