"""A workspace in the store. A new `Workspace` on the same folder stands for a restarted server."""

import threading
import time
import zlib

import pytest

from core.data.table import Source
from core.models.families.registry import with_model
from core.notes import InputError
from core.spec import Reading
from core.storage import store
from core.storage.storage import Storage, StoreError, hosts_storage
from core.workspace import cache, keeper, keeping, locker, sharing, workspace
from core.workspace.contents import Contents
from core.workspace.locker import Locker, sweep
from core.workspace.merging import merged
from core.workspace.opening import (
    UploadNotHereError,
    address,
    link,
    open_address,
    open_by_id,
    open_last,
    open_upload,
)
from core.workspace.workspace import Workspace, workspace_for
from pages.parts.visit import arrive
from tests.helpers import houses, uploaded


@pytest.fixture(autouse=True)
def fresh_server(monkeypatch):
    monkeypatch.setattr(workspace, "_open", type(workspace._open)())
    monkeypatch.setattr(keeper, "PAUSES", (0.01,) * 3)


def settled(space):
    assert space.keeper.wait(lambda: space.keeper.in_step, 60), space.keeper.trouble
    return space


def on_the_folder_of(space):
    old = settled(space).keeper.locker
    return Workspace(Locker(old.storage, old.name))


def restarted(space):
    for digest in space.contents.uploads:
        cache.shared().forget(digest)
    new = on_the_folder_of(space)
    new.keeper.refresh()
    return settled(new)


def stored_files(tmp_path):
    return [path for path in (tmp_path / "store").rglob("*") if path.is_file()]


def test_everything_comes_back_for_the_same_key_and_nothing_for_another(tmp_path):
    work = uploaded(workspace=settled(workspace_for("first key")))
    work.pin()
    work.change(work.spec.without("age").with_view(threshold=0.4))
    work.change(work.spec.with_view(reveal_test=True))
    scores = work.analysis().metrics("test")
    again = open_address(restarted(work.workspace), address(work))
    assert again.workspace.contents == work.workspace.contents
    assert (again.analysis().metrics("test"), again.analysis().spec.view.test_looks) == (scores, 1)
    with pytest.raises(UploadNotHereError):
        open_address(settled(workspace_for("second key")), address(work))
    assert not [path for path in stored_files(tmp_path) if "first" in str(path)]
    assert work.data.file.digest[:6] not in str(address(work))


def test_a_visitor_who_changes_nothing_stores_nothing(tmp_path):
    settled(open_last(workspace_for("key")).workspace)
    assert stored_files(tmp_path) == []


def test_it_expires(monkeypatch, tmp_path):
    space = settled(uploaded(workspace=workspace_for("key")).workspace)
    sweep(hosts_storage())
    assert len(stored_files(tmp_path)) == 2
    monkeypatch.setattr(locker, "_now", lambda: time.time() + 60 * 86_400 + 100)
    assert space.keeper.locker.read() is None
    sweep(hosts_storage())
    assert list((tmp_path / "store" / "workspaces").iterdir()) == []


def test_remove_and_forget_delete_from_the_store(tmp_path):
    space = workspace_for("key")
    first, _ = uploaded(workspace=space), uploaded(houses(seed=1), space)
    assert len(settled(space).keeper.stored) == 2
    space.remove(first.id)
    assert len(settled(space).keeper.stored) == 1 and len(stored_files(tmp_path)) == 2
    assert space.forget(60)
    assert (stored_files(tmp_path), space.keeper.in_memory) == ([], {})


def test_a_file_past_the_quota_is_said_not_to_be_kept_and_its_choices_wait_for_it(monkeypatch):
    monkeypatch.setenv("FITBOARD_WORKSPACE_MB", "0.2")
    space = workspace_for("key")
    small, large = uploaded(workspace=space), uploaded(houses(9000), space, "large.csv")
    large.change(large.spec.with_features(["age"]))
    assert "no room for “large.csv”" in keeping.risk(settled(space))
    space = restarted(space)
    assert open_by_id(space, small.id).analysis()
    with pytest.raises(InputError, match="Upload it again"):
        open_by_id(space, large.id).analysis()
    assert uploaded(houses(9000), space, "large.csv").analysis().spec.chosen == ("age",)


def test_all_workspaces_together_are_bounded_and_leave_the_shares_their_room(monkeypatch, tmp_path):
    monkeypatch.setenv("FITBOARD_ALL_WORKSPACES_MB", "0.25")
    monkeypatch.setenv("FITBOARD_STORE_MB", "0.15")
    settled(uploaded(workspace=workspace_for("first")).workspace)
    second = uploaded(workspace=workspace_for("second")).workspace
    assert not second.keeper.wait(lambda: second.keeper.in_step, 60)
    assert "failing or full" in keeping.risk(second)
    assert store.put(b"content", "ann")


def test_a_stalled_store_holds_up_no_fit_and_loses_no_earlier_work(monkeypatch):
    earlier = uploaded(workspace=workspace_for("key"))
    ames = open_by_id(earlier.workspace, "ames")
    ames.change(ames.spec.without("Year_Built"))
    ames.pin()
    released, listing = threading.Event(), Storage.listing
    space = on_the_folder_of(earlier.workspace)
    monkeypatch.setattr(
        Storage, "listing", lambda *args, **more: released.wait(60) and listing(*args, **more)
    )
    space.keeper.refresh()
    meanwhile = open_last(space)
    meanwhile.change(with_model(meanwhile.spec, "ridge"))
    assert meanwhile.analysis() and uploaded(houses(seed=2), space).analysis()
    assert "has not answered" in keeping.risk(space)
    released.set()
    assert len(restarted(space).contents.uploads) == 2 and keeping.risk(space) == ""
    assert (meanwhile.spec.model, len(meanwhile.state.pins)) == ("ridge", 1)
    meanwhile.undo()
    assert "Year_Built" not in meanwhile.spec.chosen


def test_a_failing_store_is_reported_and_tried_again(monkeypatch):
    def fail(*_):
        raise StoreError("down")

    space = settled(workspace_for("key"))
    with monkeypatch.context() as broken:
        broken.setattr(Storage, "write", fail)
        work = uploaded(workspace=space)
        assert not space.keeper.wait(lambda: space.keeper.in_step, 60)
        assert work.analysis() and "a reload may lose" in keeping.risk(space)
    space.keeper.refresh()
    assert restarted(space).contents == space.contents


def test_a_visit_to_one_replica_sees_what_was_done_on_another():
    here = uploaded(workspace=workspace_for("key"))
    there = open_by_id(restarted(here.workspace), here.id)
    there.change(there.spec.with_features(["noise"]))
    settled(there.workspace)
    assert open_last(settled(workspace_for("key"))).spec.chosen == ("noise",)


def test_idle_uploads_leave_memory_and_come_back(monkeypatch):
    monkeypatch.setenv("FITBOARD_UPLOADS_MB", "0.02")
    works = []
    for seed in range(4):
        works.append(uploaded(houses(seed=seed), workspace_for(f"key {seed}")))
        settled(works[-1].workspace)
    assert [len(work.workspace.keeper.in_memory) for work in works] == [0, 0, 1, 1]
    assert works[0].source().content == houses(seed=0).to_csv(index=False).encode()
    assert [len(work.workspace.keeper.in_memory) for work in works] == [1, 0, 0, 1]


def test_an_upload_that_is_not_stored_is_never_dropped_for_another(monkeypatch):
    monkeypatch.setenv("FITBOARD_UPLOADS_MB", "0.012")
    first = uploaded(workspace=workspace_for(None))
    with pytest.raises(InputError, match="as many uploads as it can"):
        uploaded(houses(seed=1), workspace_for(None))
    assert first.source()
    del first
    assert uploaded(houses(seed=1), workspace_for(None))


def test_a_delete_key_is_kept_until_the_store_confirms(monkeypatch):
    def fail(*_):
        raise StoreError("down")

    work = uploaded(workspace=workspace_for("key"))
    sharing.share(work, "ann")
    space = restarted(work.workspace)
    (own,) = sharing.live_shares(space)
    with monkeypatch.context() as broken, pytest.raises(StoreError):
        broken.setattr(Storage, "remove", fail)
        sharing.delete(space, own.share.delete_key)
    assert sharing.live_shares(space) == [own]
    sharing.delete(space, own.share.delete_key)
    assert sharing.live_shares(space) == []
    with pytest.raises(InputError, match="no such share"):
        store.get(own.share.id)


def test_a_locker_decodes_only_what_another_wrote_and_keeps_nothing_that_is_forgotten():
    ours, theirs = (Locker(hosts_storage(), "name") for _ in range(2))
    work = uploaded()
    ours.write(first := work.workspace.contents, {})
    assert ours.read() is first
    work.pin()
    theirs.write(work.workspace.contents, {})
    assert ours.read() == work.workspace.contents != first
    ours.write(Contents(), {})
    assert (ours.read(), ours._last_written) == (None, {})


def test_a_second_tab_leaves_the_first_its_untouched_data_set():
    work = open_by_id(settled(workspace_for("key")), "sacramento")
    settled(work.workspace)
    assert settled(workspace_for("key")).contents.find("sacramento")


def test_a_reload_that_the_store_answers_late_keeps_redo_and_what_was_taken_out():
    work = open_by_id(workspace_for("key"), "sacramento")
    work.change(work.spec.without("beds"))
    work.change(with_model(work.spec, "ridge"))
    work.undo()
    late = open_address(Workspace(), address(work)).workspace.contents
    assert merged(Contents(), work.workspace.contents, late).find("sacramento") == work.data


def test_a_stale_replica_takes_in_what_another_did_and_undoes_none_of_it():
    here = uploaded(workspace=workspace_for("key"))
    doomed = uploaded(houses(seed=2), here.workspace)
    there = uploaded(houses(seed=1), restarted(here.workspace))
    sharing.share(there, "ann")
    there.workspace.remove(doomed.id)
    settled(there.workspace)
    here.pin()
    after = restarted(here.workspace)
    assert [data.id for data in after.contents.data_sets] == [here.id, there.id]
    assert open_by_id(after, there.id).source() and open_by_id(after, here.id).state.pins
    assert len(sharing.live_shares(after)) == 1


def with_unknown_field(state):
    return zlib.compress(zlib.decompress(state).replace(b'"folds":', b'"colour":1,"folds":'))


def from_a_newer_version(state):
    return zlib.compress(zlib.decompress(state).replace(b'{"version":', b'{"version":9'))


DAMAGE = {
    "cut short": lambda state: state[:-5],
    "an unknown field": with_unknown_field,
    "a newer version": from_a_newer_version,
    "a wrong checksum": lambda state: state[:-1] + bytes([state[-1] ^ 1]),
}


def damaged_workspace(tmp_path, damage):
    work = uploaded(workspace=settled(workspace_for("key")))
    sharing.share(work, "visitor")
    settled(work.workspace)
    (state,) = (tmp_path / "store").rglob("state")
    state.write_bytes(broken := damage(state.read_bytes()))
    return work, state, broken


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_state_is_set_aside_and_its_files_and_shares_are_offered_again(kind, tmp_path):
    work, state, broken = damaged_workspace(tmp_path, DAMAGE[kind])
    space = restarted(restarted(work.workspace))
    assert {broken, work.source().content} <= {path.read_bytes() for path in state.parent.iterdir()}
    assert "nothing was deleted" in keeping.damage(space)
    assert [own.share for own in sharing.live_shares(space)] == [work.workspace.contents.shares[0].share]
    (data_id,) = [own for own, title in space.titles().items() if title == "houses.csv"]
    assert open_by_id(space, data_id).analysis().metrics("train") == work.analysis().metrics("train")
    space.acknowledge_damage()
    space = restarted(space)
    assert (keeping.damage(space), list(space.titles().values()).count("houses.csv")) == ("", 1)
    assert space.forget(10) and not state.parent.exists()


def test_an_upload_outlives_a_state_that_is_gone(tmp_path):
    work, state, _ = damaged_workspace(tmp_path, bytes)
    state.unlink()
    space = restarted(work.workspace)
    (file,) = space.contents.rescued
    assert space.source(file).content == work.source().content


def test_damage_in_the_store_takes_nothing_from_an_open_visit(tmp_path):
    work, _, _ = damaged_workspace(tmp_path, lambda _state: b"nonsense")
    work.change(work.spec.without("age"))
    again = restarted(work.workspace).contents
    assert (again.data_sets, again.rescued) == (work.workspace.contents.data_sets, ())


def test_reloading_an_older_tab_keeps_the_newer_work_and_a_link_still_opens_exactly():
    work = open_by_id(settled(workspace_for("key")), "sacramento")
    older, then, as_link = address(work), work.spec, link(work)
    work.change(now := work.spec.without("beds"))
    visit = arrive("key", older, was_open=False)
    assert (visit.work.spec, arrive("key", address(work), was_open=False).message) == (now, None)
    assert arrive("another key", older, was_open=False).work.spec == then
    visit.message.offer[1]()
    assert work.spec == then
    work.undo()
    assert arrive("key", as_link, was_open=False).work.spec == then


def test_a_saved_file_and_a_share_keep_their_pins():
    work = uploaded()
    sharing.share(work, "visitor")
    work.pin()
    assert sharing.share_of(work) is None
    work.change(with_model(work.spec, "ridge"))
    sharing.share(work, "visitor")
    by_file = open_upload(Workspace(), Source("a.fitboard", work.saved()), Reading())
    by_share = open_address(Workspace(), {"share": sharing.share_of(work).share.id})
    assert by_file.state.pins == by_share.state.pins == work.state.pins
    content = work.saved()
    work.unpin(work.state.pins[0])
    work.change(changed := work.spec.without("age"))
    assert (
        open_upload(work.workspace, Source("a.fitboard", content), Reading()).state.pins == by_file.state.pins
    )
    work.undo()
    assert work.spec == changed


def test_nobody_else_can_read_the_store_whatever_is_written_first(tmp_path):
    sharing.share(uploaded(workspace=settled(uploaded(workspace=workspace_for("key")).workspace)), "visitor")
    paths = [tmp_path / "store", *(tmp_path / "store").rglob("*")]
    assert len(paths) >= 6
    assert {path.stat().st_mode & 0o077 for path in paths if path.suffix != ".part"} == {0}


def test_an_upload_that_a_crash_cut_off_is_not_blamed_on_room(tmp_path):
    work = uploaded(workspace=settled(workspace_for("key")))
    settled(work.workspace)
    next((tmp_path / "store").rglob(work.data.file.digest)).unlink()
    assert "Upload it again" in keeping.risk(restarted(work.workspace))
