"""Whether a model still holds, and predicting a whole roll."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from core.cli import main
from core.data import long_files
from core.export import roll as rolls
from core.export.findings import Grouping
from core.export.model_alone import calculator_of
from core.export.roll import Roll, rolled
from core.models.outcomes.outcome import Truth
from core.results.checks.group_metrics import deciles
from core.results.checks.held_out import HeldOut
from core.results.checks.ratio_study import STANDARD, off_standard, ratio_study
from core.results.explain.one_case import breakdown
from core.results.monitor.checkup import check_up
from core.results.predict.new_rows import conformed
from core.spec import Reading, Split
from core.storage.model_file import open_model, save_model
from tests.helpers import csv_source, fitted, houses, noted, swept, table_of


def alone(analysis):
    return open_model(save_model(calculator_of(analysis)))


def checked(analysis, frame):
    model = alone(analysis)
    return check_up(model.predictor, model.profile, table_of(frame))


@pytest.mark.parametrize(
    ("rows", "choices"),
    swept(
        [
            (60, {}),
            (600, {}),
            (600, {"split": Split(100, 0, 0)}),
            (300, {"model": "logistic", "features": ("area",)}),
        ],
        lambda rows, _: rows == 60,
    ),
)
def test_rows_from_the_same_source_seldom_raise_an_alarm(rows, choices):
    found = [checked(fitted(houses(300, seed), **choices), houses(rows, 1000 + seed)) for seed in range(100)]
    alarms = [each.verdict != "keep" or any(drift.has_drifted for drift in each.drifts) for each in found]
    assert np.mean(alarms) < 0.05


def test_drift_is_ranked_by_its_effect_and_names_new_levels_and_gaps():
    analysis, new = fitted(houses(1000)), houses(500, 1).drop(columns="price")
    new = new.assign(area=new["area"] + 50, noise=new["noise"] + 5, age=new["age"].mask(new.index < 50))
    new.loc[:20, "district"] = "south"
    found = checked(analysis, new)
    drifts = {drift.bins.column: drift for drift in found.drifts}
    assert (found.verdict, found.drifts[0].bins.column) == ("watch", "area")
    assert drifts["area"].shift == pytest.approx(100, rel=0.1)
    assert drifts["noise"].psi > drifts["area"].psi
    assert (drifts["district"].new_levels, drifts["age"].gaps) == (("south",), (0, 0.1))
    edges = [-np.inf, *drifts["area"].bins.edges, np.inf]
    old, now = (
        pd.cut(pd.Series(x), edges).value_counts(sort=False) + 0.5
        for x in (analysis.training_column("area"), new["area"])
    )
    old, now = old / old.sum(), now / now.sum()
    assert drifts["area"].psi == pytest.approx(((now - old) * np.log(now / old)).sum())


@pytest.mark.parametrize(
    "choices", [{}, {"model": "logistic", "cuts": (350,)}, {"model": "ordinal", "cuts": (300, 400)}]
)
def test_new_rows_are_scored_as_held_out_rows_are(choices):
    analysis = fitted(houses(), **choices)
    found = checked(analysis, houses().iloc[analysis.rows("validation")])
    assert found.held.metrics() == pytest.approx(analysis.metrics("validation"), nan_ok=True)


def test_score_works_from_a_model_file_alone(tmp_path, capsys):
    new = houses(400, 1).assign(
        price=lambda rows: 1.06 * rows["price"], sold=pd.date_range("2025-01-01", periods=400)
    )
    new.to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "m.fitboard").write_bytes(save_model(calculator_of(analysis := fitted(houses(1000)))))
    command = [
        "score",
        str(tmp_path / "m.fitboard"),
        str(tmp_path / "new.csv"),
        "--by",
        "sold",
        "--ratio-study",
    ]
    assert main([*command, "--json"]) == 0
    found, theirs = json.loads(capsys.readouterr().out), analysis.predict(new)
    assert (found["verdict"], found["rows"], found["groups"][1]["group"]) == ("refit", 400, "2025-01")
    assert found["metrics"]["mae"] == pytest.approx((theirs["prediction"] - new["price"]).abs().mean())
    assert found["coverage"] == pytest.approx(new["price"].between(theirs["lower"], theirs["upper"]).mean())
    assert main(command) == 0
    assert capsys.readouterr().out.startswith("Refit the model")


@pytest.mark.parametrize(
    "choices", [{"log_target": True}, {"model": "logistic", "features": ("area", "age")}]
)
def test_reasons_are_the_largest_steps_of_the_breakdown(choices):
    analysis, model = (analysis := fitted(houses(), **choices)), alone(analysis)
    roll = Roll(model.predictor, (("AGE", "5"),), model.profile.contributions, 2)
    found = roll.predict_file(csv_source(new := houses(5, 1).drop(columns="age")), Reading()).frame
    assert found["prediction"].tolist() == analysis.predict(new.assign(age=5))["prediction"].tolist()
    steps = breakdown(analysis, conformed(table_of(new.assign(age=5)), analysis.inputs)).steps
    name, size = found["reason 1"][0].removesuffix(" points").replace("−", "-").split(": ")
    assert (name, float(size)) == (steps.index[0], pytest.approx(steps.iloc[0], rel=0.01))


@pytest.mark.parametrize("is_mixed", [False, True])
def test_a_file_in_pieces_gives_what_it_gives_whole(monkeypatch, is_mixed):
    days = pd.date_range("2024-01-01", periods=3000, freq="3h").normalize()
    frame = houses(3000).assign(sold=days, remark='two\nlines, "quoted"')
    roll = Roll(fitted(frame.drop(columns="remark")).predictor)
    # Sorted by the day of the month, the first pieces could be read either way.
    new = frame.assign(sold=days.strftime("%d/%m/%Y")).sort_values("sold") if is_mixed else frame
    source, whole, pieces = csv_source(new.assign(area=new["area"] * 1.1)), io.BytesIO(), io.BytesIO()
    expected = rolled(roll, source, Reading(), False, True, whole)
    for module in (long_files, rolls):
        monkeypatch.setattr(module, "PIECE_BYTES", 30_000)
    found = rolled(roll, source, Reading(), False, True, pieces)
    np.testing.assert_allclose(
        *(pd.read_csv(io.BytesIO(out.getvalue()))["prediction"] for out in (whole, pieces))
    )
    assert found.cautions == expected.cautions
    assert noted(found.top.notes, "cautions") != is_mixed


def test_the_ratio_studys_intervals_cover():
    def sample(seed, rows):
        random = np.random.RandomState(seed)
        value = random.lognormal(12, 0.4, rows)
        return Truth(value * random.lognormal(0, 0.1, rows)), value * random.lognormal(0, 0.08, rows)

    true, runs = (
        ratio_study(*sample(999, 400_000)),
        pd.DataFrame(ratio_study(*sample(seed, 30)) for seed in range(400)),
    )
    covered = [
        ((runs[f"{key}_lower"] <= true[key]) & (true[key] <= runs[f"{key}_upper"])).mean() for key in STANDARD
    ]
    assert min(covered) >= 0.9
    assert off_standard(runs)["prd"].mean() < 0.03 < (~runs["prd"].between(*STANDARD["prd"])).mean()


def test_trimming_and_cross_validation():
    frame = houses()
    frame.loc[fitted(frame).rows("train")[0], "price"] = 20
    found = Grouping("district", True, 3, cross_validated=True).metrics(fitted(frame)).iloc[0]
    assert (found["rows"], found["trimmed"] >= 1, found["cod"] < 6) == (240, True, True)


def test_a_classifiers_groups_and_deciles():
    analysis = fitted(houses(1000), model="logistic", features=("area",))
    held, groups = (
        HeldOut.of(analysis, "validation"),
        Grouping("district").metrics(analysis).set_index("group"),
    )
    north = houses(1000)["district"].to_numpy()[held.rows] == "north"
    (right, alarms), (misses, hits) = confusion_matrix(held.truth.actual[north], held.predicted[north])
    expected = [(alarms + hits) / north.sum(), hits / (hits + misses), alarms / (alarms + right)]
    assert groups.loc["north", ["selection_rate", "recall", "false_positive_rate"]].tolist() == pytest.approx(
        expected
    )
    tenths = deciles(held)
    assert tenths["rows"].between(18, 22).all()
    assert (tenths["found"].iloc[-1], tenths["predicted_rate"].is_monotonic_decreasing) == (
        pytest.approx(1),
        True,
    )


def test_neither_a_price_of_zero_nor_the_training_rows_hide_a_slide():
    frame = houses(1500)
    frame.loc[1200:, "price"] *= 1.04
    frame.loc[1499, "price"] = 0
    model = alone(analysis := fitted(frame[:1200]))
    found = check_up(model.predictor, model.profile, table_of(frame), analysis.problem)
    assert (found.rows, "median ratio" in found.reason) == (300, True)


def test_errors_that_were_not_judged_earn_no_keep():
    assert (
        checked(fitted(houses()), houses(200, 1).rename(columns={"price": "sold for"})).verdict == "unjudged"
    )
