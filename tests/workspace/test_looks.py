from dataclasses import replace

import numpy as np
import pytest

from core.results.summary.headline import looks_verdict
from core.spec import Filter, Split
from core.workspace.opening import address, open_address, open_by_id
from core.workspace.workspace import Workspace
from tests.helpers import houses, uploaded


def look(work, **changes):
    work.change(work.spec.but(**changes))
    work.change(work.spec.with_view(reveal_test=True))
    view = work.analysis().spec.view
    return view.test_looks, view.test_rows_seen


@pytest.mark.parametrize("model", ["least-squares", "lasso", "logistic"])
def test_one_model_is_one_look_however_it_is_written(model):
    work = uploaded()
    assert look(work, model=model, features=("area", "age", "district")) == (1, 0)
    assert look(work, features=("district", "age", "area")) == (1, 0)
    assert look(work, searched=True) == (1, 0)
    assert look(work, features=("area",)) == (2, 0)


def test_the_same_test_rows_keep_their_count_under_other_settings():
    work = uploaded(houses().assign(year=np.arange(300)))
    look(work)
    assert look(work, split=Split(70, 10, 20)) == (2, 0)
    by_time = Split(method="time", column="year")
    look(work, split=by_time)
    assert look(work, features=("area",))[0] == 2
    assert look(work, split=replace(by_time, seed=5))[0] == 2


def test_overlapping_test_rows_are_said_to_be():
    work = uploaded()
    first = work.analysis().rows("test")
    look(work)
    _, seen = look(work, split=Split(seed=1))
    assert seen == len(np.intersect1d(first, work.analysis().rows("test"))) > 0
    assert f"{seen} of these 60 test rows have also been scored" in looks_verdict(
        work.analysis().spec.view, len(work.analysis().rows("test"))
    )
    assert look(work, filters=(Filter("age", high=40),)) == (1, len(work.analysis().rows("test")))


def test_no_undo_other_data_set_or_removal_takes_a_look_back():
    work = uploaded()
    look(work)
    work.undo()
    open_by_id(work.workspace, "sacramento")
    assert look(work, features=("area",)) == (2, 0)
    work.workspace.remove(work.id)
    assert look(uploaded(workspace=work.workspace), features=("age",)) == (3, 0)


@pytest.mark.parametrize("revealed", [True, False])
def test_a_link_carries_the_count_and_ones_own_adds_nothing(revealed):
    work = open_by_id(Workspace(), "sacramento")
    look(work, split=Split(seed=1))
    look(work, split=Split())
    counted = look(work, features=("sqft",))
    work.change(work.spec.with_view(reveal_test=revealed))
    assert look(open_address(work.workspace, address(work))) == counted
    recipient = open_address(Workspace(), address(work))
    view = recipient.analysis().spec.view
    assert (view.test_looks, view.test_rows_seen) == counted
    assert look(recipient, features=("beds",)) == (3, counted[1])
