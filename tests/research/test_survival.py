"""Times to an event."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import fitboard
from core.cli import main
from core.data.table import Source
from core.design.follow_up import horizon_in_words
from core.export.at_risk import most_at_risk
from core.export.descriptives import descriptives
from core.export.findings import findings
from core.export.model_alone import calculator_of, written
from core.export.portable.sql import sql
from core.export.r_script import r_script
from core.export.report import report
from core.models.outcomes.survival import concordance
from core.notes import InputError
from core.results.checks.costs import net_benefit
from core.results.checks.cross_check import cross_check
from core.results.checks.diagnostics import diagnose
from core.results.explain.survival import kaplan_meier
from core.results.monitor.checkup import check_up
from core.search.editions import carried_over
from core.search.first_features import with_guessed_features
from core.search.fixes import applied
from core.search.validation import validate
from core.spec import Reading, Spec, Split
from core.workspace.opening import open_upload
from core.workspace.workspace import Workspace
from tests import runners
from tests.helpers import csv_source, fitted, noted, table_of, uploaded, with_fit
from tests.pages.driver import PAGES, Dashboard
from tests.research.tables import WHOLE, churn, patients
from tests.research.test_papers import in_r

WAYS = {
    "plain": {},
    "strata": {"absorb": ("site",)},
    "weights": {"weights": "trust"},
    "clustered strata": {
        "absorb": ("site",),
        "cluster": "ward",
        "weights": "trust",
        "products": (("age", "arm"),),
    },
}


def cox(frame=None, **choices):
    usual = {
        "features": ("age", "arm"),
        "model": "cox",
        "split": WHOLE,
        "survival": {"event": "died", "horizon": 10},
    }
    return fitted(patients() if frame is None else frame, "time", **usual | choices)


@pytest.mark.parametrize("choices", [{}, {"absorb": ("site",), "cluster": "ward"}, {"alpha": 0.05}])
def test_phreg_agrees_and_sees_a_wrong_fit(choices):
    analysis = cox(**choices)
    assert cross_check(analysis).verdict == "agrees"
    assert (
        cross_check(with_fit(analysis, coefficients=analysis.model.fit.coefficients * 1.001)).verdict
        == "differs"
    )


@pytest.mark.database
@pytest.mark.parametrize("way", WAYS)
def test_r_gives_the_same_estimates_test_and_risks(way, tmp_path):
    analysis = cox(**WAYS[way])
    more = """fit <- eval(body(estimate)[[2]], list(d = rows))
    result$zph <- tail(cox.zph(fit)$table[, "chisq"], 1)
    result$risk <- 1 - summary(survfit(fit, rows[1, ]), times = 10)$surv\n"""
    theirs = in_r(r_script(analysis) + "d <- rows\n" + more, tmp_path)
    assert_allclose(theirs[["estimate", "std_error"]], analysis.terms[["estimate", "std_error"]], rtol=1e-5)
    assert analysis.statistics["proportional_statistic"] == pytest.approx(theirs["zph"][0], rel=1e-5)
    assert analysis.predict(patients()[:1]).iloc[0, -1] == pytest.approx(theirs["risk"][0], rel=1e-5)


def test_concordance_counts_every_pair():
    random = np.random.RandomState(0)
    time, event, risk, weight = (
        random.randint(low, high, 60) for low, high in ((0, 9), (0, 2), (0, 12), (1, 4))
    )
    pairs = [
        (i, j) for i, j in permutations(range(60), 2) if event[i] and (time[j], -event[j]) > (time[i], -1)
    ]
    wanted = np.average(
        [np.sign(risk[i] - risk[j]) / 2 + 0.5 for i, j in pairs],
        weights=[weight[i] * weight[j] for i, j in pairs],
    )
    assert concordance(np.c_[time, event], risk, weight) == pytest.approx(wanted)


def test_the_brier_score_is_what_it_would_be_with_nobody_lost():
    analysis, whole = cox(patients(20_000)), patients(20_000, lost=False)
    risks = analysis.predict(whole).iloc[:, -1]
    assert analysis.metrics("train")["brier"] == pytest.approx(
        ((risks - (whole["time"] <= 10)) ** 2).mean(), rel=0.02
    )


def test_kaplan_and_meiers_curve_by_hand():
    frame = patients(8).assign(time=[1, 2, 2, 3, 4, 5, 6, 20], died=[1, 1, 0, 1, 0, 1, 1, 0])
    curve = kaplan_meier(cox(frame, features=("age",)).problem, None)[0]["All"]
    assert_allclose(curve.left, [7 / 8, 6 / 8, 0.6, 0.4, 0.2])
    assert curve.medians[0] == 5


def test_hazards_that_cross_are_found_and_get_strata():
    frame = patients(600)
    frame["time"] = frame["time"].where(frame["arm"] == "drug", (10 * (frame["time"] / 10) ** 0.3).round(1))
    analysis = cox(frame)
    assert applied(diagnose(analysis)[0].fix, analysis.spec).absorb == ("arm",)
    assert not any(check.fault for check in diagnose(cox()))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"died": 0}, "no events"),
        ({"time": lambda rows: rows["time"] - 3}, "is negative"),
        ({"died": list("ab") * 200}, "Say which value"),
    ],
)
def test_bad_outcomes_are_named(change, cause):
    with pytest.raises(InputError, match=cause):
        cox(patients().assign(**change))


def test_an_end_before_its_start_is_named():
    frame = churn()
    frame.loc[4, "cancelled_on"] = pd.Timestamp("2001-01-01")
    with pytest.raises(InputError, match="before “signup_date” in 1 row, such as row 5"):
        uploaded(frame).analysis()


def test_such_tables_open_as_times_to_an_event_without_their_give_aways():
    assert uploaded(patients()).spec.survival.event == "died"
    spec = uploaded(
        churn().assign(state=lambda rows: np.where(rows["cancelled_on"].isna(), "here", "gone"))
    ).spec
    assert (spec.target, spec.survival.horizon, spec.chosen) == ("cancelled_on", 90, ("plan", "tickets"))


def test_the_next_risks_come_true():
    """The records are cut 90 days early, and the list is held against what followed."""
    frame, end = churn(6000), pd.Timestamp("2025-10-02")
    early = frame[frame["signup_date"] <= end].assign(
        cancelled_on=lambda rows: rows["cancelled_on"].where(rows["cancelled_on"] <= end)
    )
    ranked = most_at_risk(uploaded(early).analysis())
    left = frame.set_index("customer_id")["cancelled_on"].notna()[ranked["customer_id"]]
    assert ranked.iloc[:, 1].sum() == pytest.approx(left.sum(), rel=0.12)
    assert roc_auc_score(left, ranked.iloc[:, 1]) > 0.65 and "tickets" in ranked["reason 1"].iloc[0]


def test_exports_scoring_and_the_report(tmp_path):
    analysis, new = cox(absorb=("site",), split=Split()), patients(300, seed=1)
    ours, alone = analysis.predict(new), calculator_of(analysis)
    (tmp_path / "m.fitboard").write_bytes(written(alone, "model"))
    pd.testing.assert_frame_equal(fitboard.load(tmp_path / "m.fitboard").predict(new), ours)
    runners.assert_same(runners.in_python(written(alone, "python"), new, tmp_path), ours)
    runners.assert_same(runners.in_sqlite(sql(alone.predictor, "sqlite"), new), ours)
    assert check_up(alone.predictor, alone.profile, table_of(new)).verdict == "keep"
    assert (
        check_up(alone.predictor, alone.profile, table_of(new.assign(time=new["time"] / 4))).verdict
        == "refit"
    )
    assert "times the hazard" in report(findings(analysis))


def test_the_command(tmp_path, capsys):
    data, out, saved = (str(tmp_path / name) for name in ("a.csv", "out.csv", "a.fitboard"))
    churn().to_csv(data, index=False)
    main(
        [
            "fit",
            data,
            "--target",
            "cancelled_on",
            "--start",
            "signup_date",
            "--at-risk",
            out,
            "--save-model",
            saved,
        ]
    )
    assert "risk in the next 90 days" in pd.read_csv(out) and "Concordance" in capsys.readouterr().out
    main(["score", saved, data, "--json"])
    assert json.loads(capsys.readouterr().out)["metrics"]["concordance"] > 0.6


def noise(rows=120, columns=30):
    random = np.random.RandomState(0)
    return (
        pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x").assign(y=random.randint(0, 2, rows))
    )


def test_the_bootstrap_repeats_the_search_and_takes_its_optimism_off():
    table = table_of(noise())
    spec = with_guessed_features(table, Spec(target="y", model="logistic", split=WHOLE))
    searched, fixed = (
        validate(fitboard.analyse(table, own)).measures.iloc[0] for own in (spec, spec.but(searched=False))
    )
    assert searched["value"] < fixed["value"] - 0.03 < fixed["apparent"] - 0.03
    assert noted(fitted(noise(), "y", model="logistic").notes, "few events", "30 terms")


def test_calibration_and_net_benefit_of_held_out_rows():
    from statsmodels.api import Logit, add_constant

    frame = noise(900, 1)
    frame["y"] = 1 * (np.random.RandomState(1).uniform(size=900) < expit(frame["x0"]))
    analysis = fitted(frame, "y", model="logistic")
    held, found = analysis.part("validation"), validate(analysis).measures
    slope = Logit(held.actual, add_constant(held.eta)).fit(disp=0)
    level = Logit(held.actual, np.ones(len(held.eta)), offset=held.eta).fit(disp=0)
    assert_allclose(found["value"].iloc[2:], [slope.params[1], level.params[0]], atol=1e-5)
    assert_allclose(found.iloc[2][["lower", "upper"]], slope.conf_int()[1], atol=0.15)
    called = expit(held.eta) > 0.2
    assert net_benefit(analysis, np.array([0.2]))[0] == pytest.approx(
        np.mean(called * (held.actual - (1 - held.actual) / 4))
    )


@pytest.mark.parametrize("table", [churn, pytest.param(patients, marks=pytest.mark.matrix)])
def test_every_page_and_changes_of_mind(table):
    board = Dashboard().upload("a.csv", csv_source(table(300)).content)
    assert {"Concordance", "Brier score"} == {label.split(" ·")[0] for label in board.metrics}
    before, rows = board.spec, board.work.analysis().rows("train")
    assert (board.set("number_input", "survival horizon", 20.0).work.analysis().rows("train") == rows).all()
    for page in PAGES:
        for tab in board.every_tab(page):
            assert not board.alerts("error"), (page, tab)
    board.work.undo()
    board.work.retarget(before.chosen[-1])
    board.work.retarget(before.target)
    assert (board.spec.model, board.spec.survival) == ("cox", before.survival)
    assert (
        not board.go("fit")
        .set("button_group", "question", "Explain")
        .go("diagnose", "Validation")
        .alerts("error")
    )


def expected_leavers(frame):
    return most_at_risk(uploaded(frame).analysis()).iloc[:, 1].sum()


@pytest.mark.parametrize("written", ["9999-12-31", "2999-12-31", "Active"])
def test_a_placeholder_means_that_it_goes_on(written):
    frame = churn().assign(
        cancelled_on=lambda rows: rows["cancelled_on"].dt.strftime("%Y-%m-%d").fillna(written)
    )
    assert expected_leavers(frame) == pytest.approx(expected_leavers(churn()))


@pytest.mark.parametrize("day", ["2026-11-01", "2132-05-01"])
def test_a_stray_late_date_does_not_move_the_end_of_the_records(day):
    frame = churn()
    frame.loc[frame["cancelled_on"].isna().idxmax(), "cancelled_on"] = pd.Timestamp(day)
    assert expected_leavers(frame) == pytest.approx(expected_leavers(churn()))
    assert noted(uploaded(frame).analysis().notes, "later ends", "1 row")


def test_what_gives_the_time_away_is_no_feature_and_the_features_survive_another_target():
    frame = patients().drop(columns=["ward", "site"])
    work = uploaded(
        frame.assign(billed=frame["time"] * frame["trust"], visit=frame["age"].where(frame["time"] > 5) % 7)
    )
    assert (before := work.spec.chosen) == ("age", "arm", "trust")
    work.retarget("died")
    assert "time" not in work.spec.chosen
    work.retarget("time")
    assert work.analysis().spec.chosen == before


def test_only_a_plain_status_is_an_event_and_three_codes_are_asked_about():
    assert not uploaded(patients().rename(columns={"died": "marital_status"})).spec.survival
    with pytest.raises(InputError, match="Say which value"):
        uploaded(patients().assign(died=lambda rows: rows["died"] * (1 + rows["ward"] % 2))).analysis()


def test_phreg_copes_with_a_skewed_feature_and_table_one_has_the_events():
    frame = patients()
    analysis = cox(frame.assign(age=np.exp(frame["age"] / 6) / frame["time"]))
    assert cross_check(analysis).verdict == "agrees"
    assert descriptives(analysis.problem, analysis.spec).terms[5][1].startswith(f"{frame['died'].sum()} (")


def test_the_time_to_another_event_is_neither_the_target_nor_a_feature():
    frame = patients().rename(columns={"time": "dtime"})
    earlier = frame["dtime"] * np.where(frame["ward"] % 3, 1, 0.1)
    spec = uploaded(pd.concat([earlier.rename("rtime"), frame], axis=1)).spec
    assert spec.target == "dtime" and "rtime" not in spec.chosen


def test_a_later_edition_ends_on_its_own_day():
    frame, end = churn(), pd.Timestamp("2025-06-01")
    early = frame[frame["signup_date"] <= end]
    old = uploaded(early.assign(cancelled_on=early["cancelled_on"].where(early["cancelled_on"] <= end)))
    carried = carried_over(old.spec, old.table(), table := table_of(frame), {})[0]
    assert fitboard.analyse(table, carried).spec.survival.until == uploaded(frame).spec.survival.until


def test_a_saved_file_opens_whole_even_with_no_straight_feature():
    work = uploaded(patients())
    work.change(work.spec.with_features(["age"]).with_shape("age", curve="natural").but(absorb=("site",)))
    again = open_upload(Workspace(), Source("a.fitboard", work.saved()), Reading())
    assert again.spec == work.spec and again.analysis().terms.equals(work.analysis().terms)
    assert "age (spline)" in report(findings(again.analysis()))


@pytest.mark.parametrize(
    ("target", "horizon", "words"),
    [("days", 90, "90 days"), ("Tenure (months)", 1, "1 month"), ("time", 5, "5"), ("holidays", 5, "5")],
)
def test_the_horizon_has_the_unit_that_the_duration_is_named_for(target, horizon, words):
    assert horizon_in_words(Spec(target=target, model="cox", survival={"horizon": horizon})) == words
