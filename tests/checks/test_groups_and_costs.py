import json

import assesspy
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import confusion_matrix, roc_curve
from statsmodels.stats.proportion import proportion_confint

from core.cli import main
from core.export.findings import Grouping
from core.export.group_table import groups_sentence
from core.results.checks.costs import THRESHOLDS, Ranked, decide
from core.results.checks.group_metrics import worst_first
from core.spec import View
from tests.helpers import bundled, fitted, houses


def test_the_ratio_study_matches_assesspy():
    analysis = bundled("king_county", log_target=True)
    sales = pd.DataFrame(
        {"estimate": analysis.part("validation").predicted, "sale_price": analysis.part("validation").actual}
    )
    zips = analysis.table.to_frame()["zipcode"].iloc[analysis.rows("validation")].astype(str).to_numpy()
    found = Grouping("zipcode", True).metrics(analysis).set_index("group")
    for name, own in [("(all)", sales), *list(sales.groupby(zips))[:8]]:
        theirs = [
            measure(own["estimate"], own["sale_price"])
            for measure in (assesspy.cod, assesspy.prd, assesspy.prb)
        ]
        median = (own["estimate"] / own["sale_price"]).median()
        assert_allclose(found.loc[name, ["median_ratio", "cod", "prd", "prb"]], [median, *theirs], rtol=1e-9)


def test_a_noisy_group_comes_first_and_is_named():
    frame = houses(2000)
    frame["price"] += (frame["district"] == "north") * np.random.RandomState(5).normal(0, 60, 2000)
    scores = Grouping("district", False).metrics(analysis := fitted(frame))
    assert worst_first(analysis.spec, scores)["group"].iloc[0] == "north"
    assert "overall in 1: “north”" in groups_sentence(analysis, scores, "district")


def test_the_intervals_of_groups_hold_the_true_error():
    frame = houses(30_000).assign(street=lambda rows: (rows.index % 200).map("s{}".format))
    groups = Grouping("street", False).metrics(fitted(frame, features=("area", "age", "district")))[1:]
    assert 0.89 < ((groups["loss_lower"] < 15) & (groups["loss_upper"] > 15)).mean() < 0.99


def classifier(**view):
    frame = houses(2000)
    frame["price"] += np.random.RandomState(1).normal(0, 90, 2000)
    return fitted(frame, model="logistic", cuts=(480.0,), view=View(**view))


def test_a_classifiers_interval_is_wilsons():
    for own in Grouping("area", False).metrics(classifier()).itertuples():
        theirs = proportion_confint(round(own.zero_one_loss * own.rows), own.rows, method="wilson")
        assert_allclose([own.loss_lower, own.loss_upper], theirs, atol=1e-12)


def test_the_best_threshold_is_that_of_a_plain_search():
    analysis = classifier(miss_cost=5)
    chances = analysis.model.link.probabilities(analysis.part("validation").eta)[:, 1]
    tables = (confusion_matrix(analysis.part("validation").actual, chances > own) for own in THRESHOLDS)
    costs = dict(zip(THRESHOLDS, ((5 * own[1, 0] + own[0, 1]) / own.sum() for own in tables), strict=True))
    best = decide(analysis)
    assert best.cost == pytest.approx(min(costs.values())) == pytest.approx(costs[best.threshold])
    assert best.saving == pytest.approx(1 - best.cost / costs[0.5]) and best.saving > 0.2


def test_gains_follow_the_roc_curve():
    analysis = classifier()
    actual = analysis.part("validation").actual
    alarms, found, _ = roc_curve(actual, analysis.part("validation").eta, drop_intermediate=False)
    taken = found * actual.mean() + alarms * (1 - actual.mean())
    assert_allclose(Ranked.of(analysis, "validation").gains(), [taken, found], atol=1e-12)


def test_the_command_takes_a_threshold_or_costs(capsys):
    def recall(*flags):
        assert main(["fit", "penguins", "--target", "sex", "--feature", "body_mass_g", "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)["metrics"]["validation"]["recall"]

    assert recall("--threshold", "0.8") < recall() < recall("--costs", "9", "1")
    for flags in (["--target", "species", "--threshold", "0.3"], ["--target", "sex", "--threshold", "2"]):
        assert main(["fit", "penguins", *flags]) == 2
        assert "threshold" in capsys.readouterr().err
