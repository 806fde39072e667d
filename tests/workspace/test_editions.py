"""Next month's data."""

import json

import numpy as np
import pandas as pd
import pytest

from core.cli import main
from core.data.combined.sources import Member
from core.data.table import Source
from core.notes import InputError
from core.search.edition_changes import score_changes
from core.spec import Reading
from core.workspace.carrying import Carrying, refitted_with_new_rows, with_file
from core.workspace.contents import Former
from core.workspace.opening import open_upload
from core.workspace.workspace import Workspace
from tests.helpers import csv_source, houses, uploaded
from tests.pages.driver import Dashboard

LONGER = houses(400, seed=5)
OLD = LONGER[:300]


def worked_on():
    work = uploaded(OLD)
    spec = (
        work.spec.with_derived("size", "area / 10")
        .with_features(["size", "age", "district"])
        .with_shape("age", curve="spline")
    )
    work.change(spec.but(log_target=True, left_out=tuple(work.problem().parts.train[:3].tolist())))
    work.pin()
    work.change(work.spec.with_view(reveal_test=True))
    return work


def test_an_edition_takes_the_choices_and_finds_left_out_rows_by_content():
    old, shuffled = worked_on(), LONGER.sample(frac=1, random_state=0)
    new = uploaded(shuffled, old.workspace, "new.csv")
    assert new.data.former == Former(old.id, is_taken_up=False)
    guess = new.spec
    Carrying.of(old).apply(new, {})
    assert sorted(shuffled.index[list(new.spec.left_out)]) == list(old.spec.left_out)
    assert (new.spec.chosen, new.spec.shapes, new.spec.log_target) == (old.spec.chosen, old.spec.shapes, True)
    assert not new.spec.view.reveal_test
    assert len(new.state.pins) == 1
    new.undo()
    assert new.spec == guess


def test_rows_that_trained_the_old_model_are_not_counted_as_unseen_though_corrected():
    old, corrected = (
        worked_on(),
        LONGER.sample(frac=1, random_state=0).assign(price=lambda rows: rows["price"] + 1),
    )
    Carrying.of(old).apply(new := uploaded(corrected, old.workspace, "new.csv"), {})
    before, after = (work.results.fit(work.spec) for work in (old, new))
    held = corrected.iloc[after.rows("validation")]
    held = held[~held.index.isin(before.rows("train"))]
    scores, rows = score_changes(before, after, {name: name for name in OLD})
    assert rows == len(held) < len(after.rows("validation"))
    misses = before.predict(held)["prediction"] - held["price"]
    assert float(scores["Old model"][0]) == pytest.approx(np.sqrt((misses**2).mean()), rel=1e-3)


def test_a_renamed_column_is_asked_about_and_the_changes_are_shown():
    board = Dashboard().upload("old.csv", csv_source(OLD).content)
    board.work.change(board.spec.with_derived("size", "area / 10").with_features(["size", "age", "district"]))
    edition = LONGER.rename(columns={"area": "floor area"}).drop(columns="noise").replace("west", "south")
    board.run().upload("new.csv", csv_source(edition).content).press("Use its choices")
    assert board.app.selectbox(key="now area").value == "floor area"
    assert board.press("Apply the choices").spec.derived[0].formula == "`floor area` / 10"
    said = board.go("data", "What changed").text
    assert all(fact in said for fact in ("400 rows", "“noise”", "“area” to “floor area”", "“south”"))
    assert list(board.app.dataframe[-1].value)[1::2] == ["Old", "New"]


def test_a_column_can_be_done_without_but_not_the_target():
    old = worked_on()
    new = uploaded(LONGER.drop(columns="area"), old.workspace, "new.csv")
    Carrying.of(old).apply(new, {"area": None})
    assert (new.analysis().spec.chosen, new.spec.derived) == (("age", "district"), ())
    with pytest.raises(InputError, match="target"):
        Carrying.of(old).apply(
            uploaded(LONGER.drop(columns="price"), old.workspace, "x.csv"), {"price": None}
        )


@pytest.mark.parametrize("name", ["spec.json", "old.fitboard"])
def test_a_colleagues_file_applies_to_any_data(name, tmp_path, capsys):
    old = worked_on()
    content = old.saved() if name.endswith("board") else json.dumps(old.spec.to_dict()).encode()
    board = Dashboard().upload("new.csv", csv_source(LONGER).content).go("data", "Another file")
    board.app.main.file_uploader[0].set_value((name, content, "text/plain"))
    assert board.run().spec.chosen == old.spec.chosen
    assert board.spec.left_out == (old.spec.left_out if name.endswith("board") else ())
    (tmp_path / name).write_bytes(content)
    LONGER.to_csv(tmp_path / "new.csv", index=False)
    assert main(["fit", str(tmp_path / "new.csv"), "--spec", str(tmp_path / name), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["terms"][1]["term"] == "size"


def sales_and_parcels():
    frame = houses(900).assign(
        parcel=[f"P{n}" for n in range(900)], date=pd.date_range("2024-01-01", periods=900)
    )
    frame.loc[600:, "price"] *= 1.08
    return frame[["parcel", "date", "price"]], frame.drop(columns=["date", "price"])


def test_an_assessor_joins_sees_the_drift_refits_and_values_a_roll():
    sales, parcels = sales_and_parcels()
    board = Dashboard().upload("sales.csv", csv_source(sales[:600]).content).go("data", "Another file")

    def give(frame):
        board.app.main.file_uploader[0].set_value(("more.csv", csv_source(frame).content, "text/csv"))
        return board.run()

    assert "600 of 600 rows matched" in give(parcels).alerts("info")
    assert "area" in board.press("Join").spec.chosen
    board.go("predict", "A file of rows")
    give(sales[600:]).go("predict", "Does it still hold?")
    assert "median ratio" in board.alerts("warning")
    earlier = board.work.id
    assert len(board.press("Refit with these rows").work.table()) == 900
    assert not board.work.table()["area"].missing.any()
    refitted, again = (
        board.work,
        open_upload(Workspace(), Source("a.fitboard", board.work.saved()), Reading()),
    )
    assert again.analysis().metrics("validation") == refitted.analysis().metrics("validation")
    assert board.press("Undo: add the rows").work.id == earlier
    board.open(refitted.id).go("predict", "A file of rows")
    assert "lack “date”" in give(parcels).alerts("error")
    assert "900 rows" in board.set("multiselect", "constants", ["date"]).text
    assert board.app.dataframe[0].value["reason 1"].str.contains("area: ").any()
    assert "Predicted price" in board.set("text_input", "look up new", "p12").metrics


def test_the_command_appends_and_joins(tmp_path, capsys):
    sales, parcels = sales_and_parcels()
    paths = [str(tmp_path / f"{name}.csv") for name in "abc"]
    for path, frame in zip(paths, (sales[:500], sales[500:], parcels), strict=True):
        frame.to_csv(path, index=False)
    flags = [
        "--append",
        paths[1],
        "--join",
        paths[2],
        "--on",
        "parcel",
        "--predictions",
        str(tmp_path / "out.csv"),
    ]
    assert main(["fit", paths[0], "--target", "price", "--split", "100/0/0", "--json", *flags]) == 0
    assert json.loads(capsys.readouterr().out)["rows"]["train"] == 900
    assert pd.read_csv(tmp_path / "out.csv")["area"].tolist() == parcels["area"].tolist()


def test_a_refit_cures_the_slide_even_after_a_split_by_time():
    sales, parcels = sales_and_parcels()
    frame = sales.merge(parcels)
    work = uploaded(frame[:600])
    work.change(work.spec.without("date").with_split(method="time", column="date"))
    work.take_new_rows(csv_source(frame[600:], "later.csv"))
    before, after = (
        (each.analysis().predict(frame[600:])["prediction"] / frame["price"][600:]).median()
        for each in (work, refitted_with_new_rows(work))
    )
    assert (before, after) == (pytest.approx(0.926, abs=0.01), pytest.approx(1, abs=0.015))


def test_next_months_file_is_joined_as_the_last_was():
    sales, parcels = sales_and_parcels()
    board = Dashboard().upload("jan.csv", csv_source(sales[:600]).content)
    member = Member("parcels.csv", keys=(("parcel", "parcel"),))
    features = (both := with_file(board.work, member, csv_source(parcels).content)).spec.chosen
    board.run().open(both.id)
    assert {"date", "area"} <= set(features)
    assert (
        board.upload("feb.csv", csv_source(sales[600:]).content).press("Use its choices").spec.chosen
        == features
    )


def test_a_date_for_the_roll_does_not_move_rows_that_have_their_own():
    frame = houses(700).assign(
        parcel=[f"P{n}" for n in range(700)], date=pd.date_range("2024-01-01", periods=700)
    )
    frame["price"] += 0.15 * frame.index
    board = Dashboard().upload("a.csv", csv_source(frame[:600]).content)
    board.work.take_new_rows(csv_source(frame[600:], "later.csv"))
    board.work.amend(constants=(("date", 19_800.0),))
    assert "Keep the model" in board.go("predict", "Does it still hold?").alerts("success")
