"""No change silently discards another choice, and Undo takes back any change."""

import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from core.data.catalog import catalog
from core.data.table import Source
from core.models.families.registry import FAMILIES, with_model
from core.notes import InputError
from core.search.edits import choices_in, spec_of, standing
from core.search.proposal import with_target
from core.spec import KINDS, Filter, Location, Reading, Split
from core.workspace.contents import decode, encode
from core.workspace.opening import address, open_address, open_by_id, open_upload
from core.workspace.workspace import Workspace
from tests.helpers import houses, uploaded
from tests.search.test_auto import town


def elaborate():
    work = uploaded(houses().assign(rooms=np.arange(300) % 4 + 1))
    spec = with_model(work.spec.with_features(["area", "district", "age", "rooms"]), "lasso")
    spec = spec.with_kind("district", "ordinal", ("west", "east")).with_kind("rooms", "nominal")
    spec = spec.with_filter(Filter("district", without=("north",))).with_filter(Filter("age", high=70))
    spec = spec.with_shape("area", log=True).but(products=(("area", "age"),), alpha=0.5, log_target=True)
    work.change(spec.but(left_out=(3,), location=Location("noise", "age", 3)))
    return work


def retarget(work, name):
    work.change(with_target(work.table(), work.spec, name))


THERE_AND_BACK = {
    "reading": (lambda w: w.reread(Reading(skip_rows=2)), lambda w: w.reread(Reading())),
    "a number as the target": (lambda w: retarget(w, "age"), lambda w: retarget(w, "price")),
    "a class as the target": (lambda w: retarget(w, "district"), lambda w: retarget(w, "price")),
    "model": (
        lambda w: w.change(with_model(w.spec, "ridge")),
        lambda w: w.change(with_model(w.spec, "lasso")),
    ),
    "ordinal": (
        lambda w: w.change(w.spec.with_kind("district", "nominal")),
        lambda w: w.change(w.spec.with_kind("district", "ordinal")),
    ),
    "group": (
        lambda w: w.change(w.spec.but(split=Split(method="group", column="age"))),
        lambda w: w.change(w.spec.but(split=Split())),
    ),
}


@pytest.mark.parametrize("name", THERE_AND_BACK)
def test_a_change_and_its_opposite_leave_every_choice_as_it_was(name):
    work, (there, back) = elaborate(), THERE_AND_BACK[name]
    before = work.spec
    there(work)
    assert "Set aside" in work.data.history.now.remark
    back(work)
    assert "Brought back" in work.data.history.now.remark
    assert (choices_in(work.spec), work.spec.chosen) == (choices_in(before), before.chosen)


def test_a_filter_outlasts_a_new_order_and_waits_out_another_kind():
    work = elaborate()
    filters = set(work.spec.filters)
    work.change(work.spec.with_kind("district", "ordinal", ("east",)))
    assert set(work.spec.filters) == filters
    work.change(work.spec.with_kind("age", "nominal"))
    assert [rule.column for rule in work.spec.filters] == ["district"]
    work.change(work.spec.with_kind("age", "numeric"))
    assert set(work.spec.filters) == filters


def test_what_the_user_removes_does_not_come_back():
    work = elaborate()
    work.change(work.spec.but(products=()))
    retarget(work, "age")
    retarget(work, "price")
    assert work.spec.products == ()


@pytest.mark.parametrize("name", catalog().datasets)
def test_a_spec_comes_apart_and_together_again(name):
    for spec in (catalog().datasets[name].spec, elaborate().spec.with_view(errors="HC3")):
        assert spec_of(choices_in(spec)) == spec


def random_change(work, rng):
    """Returns the slots that the user meant to change."""
    spec, columns = work.spec, list(work.table().columns)
    column, other = rng.sample(columns, 2)
    move = rng.choice(
        ["target", "feature", "kind", "filter", "model", "alpha", "shape", "product", "read", "split"]
    )
    if move == "target":
        retarget(work, column)
        return [("target",), ("model",)]
    if move == "read":
        work.reread(Reading(skip_rows=rng.choice([None, None, 1]), skip_footer=rng.choice([None, 5])))
        return [("reading",), ("target",), ("model",)]
    levels = work.typed_table()[column].levels
    rule = Filter(column, without=levels[:1]) if levels else Filter(column, high=1e6)
    by = rng.choice([Split(seed=rng.randrange(9)), Split(method="group", column=column)])
    features = [name for name in spec.chosen if name != column] + [column] * (column not in spec.chosen)
    pair = {column, other} <= set(spec.chosen) and (column, other) not in spec.products
    new, meant = {
        "feature": (spec.with_features(features), ("features", column)),
        "kind": (spec.with_kind(column, rng.choice(KINDS), ()), ("kinds", column)),
        "filter": (spec.with_filter(rule), ("filters", column)),
        "model": (with_model(spec, rng.choice(list(FAMILIES))), ("model",)),
        "alpha": (spec.but(alpha=rng.random()), ("alpha",)),
        "shape": (spec.with_shape(column, curve=rng.choice(["line", "spline"])), ("shapes", column)),
        "product": (spec.but(products=(*spec.products, *[(column, other)] * pair)), ("products",)),
        "split": (spec.but(split=by), ("split",)),
    }[move]
    work.change(new)
    return [meant, ("alpha",)] if move == "model" and new.model == spec.model else [meant]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_walk_loses_no_choice_and_every_step_can_be_undone(seed):
    rng, work = random.Random(seed), elaborate()
    workspace = work.workspace
    works = [work, open_by_id(workspace, "penguins"), uploaded(houses(40, seed=1), workspace)]
    for _ in range(120):
        work = rng.choice([works[0], *works])
        if rng.random() < 0.1:
            rng.choice([work.pin, work.undo, work.redo])()
        others = [other.data for other in works if other != work]
        before, meant = work.state, []
        with suppress(InputError):
            meant = random_change(work, rng)
        after, step = work.state, work.data.history.now
        assert meant or after == before, "a refusal changed something"
        assert [other.data for other in works if other != work] == others
        assert after.pins == before.pins

        now, aside = choices_in(after.spec), [(waiting.slot, waiting.value) for waiting in after.aside]
        for slot, value in choices_in(before.spec).items():
            if slot[0] in ("decided", *before.spec.decided):
                continue  # nobody chose it
            if now.get(slot) != value and not any(slot[: len(start)] == start for start in meant):
                assert (slot, value) in aside and "Set aside" in step.remark, (slot, step.words)
        if after != before:
            assert step.words
            work.undo()
            assert (work.state, work.data.history.to_redo) == (before, step.words)
            work.redo()
            assert work.state == after
    assert len(works[0].data.history.steps) > 20
    assert decode(encode(workspace.contents)) == workspace.contents


def test_steps_are_named():
    work = uploaded()
    for change, words in [
        (lambda s: s.without("age"), "remove “age”"),
        (lambda s: with_model(s, "ridge"), "set the model to ridge"),
        (lambda s: s.but(intercept=False), "turn off the intercept"),
        (lambda s: s.but(intercept=True), "turn on the intercept"),
        (lambda s: s.but(split=Split(70, 20, 10)), "set the split to 70/20/10"),
        (lambda s: s.but(split=replace(s.split, seed=4)), "set the seed to 4"),
        (lambda s: s.but(split=replace(s.split, method="time", column="age")), "split by time, on “age”"),
        (lambda s: s.with_shape("area", log=True), "turn on the log of “area”"),
        (lambda s: s.with_filter(Filter("age", low=3)), "add the filter on “age”"),
        (lambda s: s.with_view(reveal_test=True), "reveal the test score"),
        (lambda s: s.but(left_out=(1, 2)), "leave out 2 rows"),
    ]:
        work.change(change(work.spec))
        assert work.data.history.to_undo == words


def test_each_data_set_keeps_its_own_work():
    first = elaborate()
    workspace, before = first.workspace, first.data
    second = uploaded(houses(seed=1), workspace)
    ames = open_by_id(workspace, "ames")
    ames.change(ames.spec.without("Year_Built"))
    open_by_id(workspace, "sacramento")
    assert first.data == before
    assert "Year_Built" not in open_by_id(workspace, "ames").spec.chosen
    assert [workspace.titles()[work.id] for work in (first, second)] == ["houses.csv", "houses.csv (2)"]
    assert uploaded(houses(seed=1), workspace) == second


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n2,3\n", b"PK\x03\x04junk"])
def test_a_file_that_cannot_be_fitted_changes_nothing(content):
    workspace = uploaded().workspace
    before = workspace.contents, set(workspace.keeper.in_memory)
    with pytest.raises(InputError):
        open_upload(workspace, Source("bad.csv", content), Reading())
    assert (workspace.contents, set(workspace.keeper.in_memory)) == before


def test_a_link_opens_exactly_and_undo_brings_back_what_it_replaced():
    sender, own = (open_by_id(Workspace(), "sacramento") for _ in range(2))
    sender.change(sender.spec.without("beds"))
    retarget(own, "beds")
    mine = own.spec
    assert open_address(own.workspace, address(sender)).spec == sender.spec
    assert "Undo brings them back" in own.data.history.now.remark
    own.undo()
    assert own.spec == mine


def test_build_keeps_what_was_made_by_hand_and_what_was_left_out():
    frame = town(0, 400)
    work = uploaded(frame.assign(fee=frame["price"] * np.random.RandomState(0).uniform(0.03, 0.05, 400)))
    work.change(work.spec.with_features([]))
    work.change(work.spec.with_features(["size", "age", "fee"]))
    work.change(
        work.spec.without("fee").with_shape("age", curve="polynomial").but(products=(("size", "age"),))
    )
    by_hand = work.spec
    for _ in range(2):
        work.build()
        assert "fee" not in work.spec.chosen and "region_code" in work.spec.chosen
        assert work.spec.shape("age").curve == "polynomial" and ("size", "age") in work.spec.products
        assert all(standing(choice.edits, work.spec) == choice.edits for choice in work.state.built)
    assert work.spec.log_target and any("log of “price”" in choice.what for choice in work.state.built)
    work.undo()
    assert work.spec == by_hand


def test_a_pin_brings_back_its_own_list_of_built_choices():
    work = uploaded(town(0, 200))
    work.pin()
    work.build()
    work.pin()
    plain, best = work.state.pins
    work.restore(plain)
    assert work.state.built == ()
    work.restore(best)
    assert work.state.built == best.built != ()


def test_pins_have_distinct_names():
    work = uploaded()
    for feature in ("area", "age", "noise"):
        work.change(work.spec.with_features([feature]))
        work.pin()
        work.pin()
        if feature == "age":
            work.unpin(work.state.pins[0])
    first, second = work.state.pins
    assert first.name != second.name
    for taken in (f" {second.name} ", "Baseline", ""):
        with pytest.raises(InputError):
            work.rename(first, taken)


def test_a_pin_goes_without_the_column_that_now_makes_the_groups():
    work = uploaded()
    work.pin()
    work.change(work.spec.but(split=Split(method="group", column="age")))
    work.restore(work.state.pins[0])
    assert not [spec for spec in (work.spec, *work.rivals().values()) if "age" in spec.chosen]


def test_further_targets_and_a_familys_own_choices_wait_their_turn():
    work = uploaded()
    work.change(work.spec.with_view(errors="HC3").but(log_target=True))
    before = work.spec
    work.change(with_model(work.spec.with_also(["age"]), "perceptron"))
    assert work.analysis().also and "age" not in work.spec.chosen
    retarget(work, "age")
    retarget(work, "price")
    assert work.spec.also == ("age",)
    work.change(with_model(work.spec.with_also([]), "least-squares"))
    assert work.spec == before.but(decided=("subject", "timeline"))  # the features have been changed by hand


def test_a_model_that_returns_with_its_target_keeps_its_penalty():
    work = uploaded()
    work.change(work.spec.with_kind("district", "ordinal"))
    for target in ("district", "price"):
        retarget(work, target)
        work.change(with_model(work.spec, "ridge"))
    work.change(work.spec.but(alpha=0.6))
    retarget(work, "district")
    assert (work.spec.model, work.spec.alpha) == ("ridge", 0.6)
