import time

import fsspec
import pytest

from core.notes import InputError
from core.share import store
from tests.services import s3_server

pytestmark = pytest.mark.xdist_group("store")


@pytest.fixture(scope="module")
def s3():
    with s3_server() as settings:
        yield settings


def use(monkeypatch, settings):
    fsspec.get_filesystem_class("s3").clear_instance_cache()
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(params=["folder", "s3"])
def backend(request, monkeypatch, tmp_path):
    if request.param == "s3":
        use(monkeypatch, request.getfixturevalue("s3") | {"FITBOARD_STORE": f"s3://shares/{tmp_path.name}"})


def stored_names():
    with store._store() as (files, root):
        return files.find(root)


def test_the_sharer_can_delete_and_a_recipient_cannot(backend):
    share = store.put(b"content", "ann")
    assert store.get(share.id) == b"content"
    with pytest.raises(InputError, match="no such share"):
        store.delete(share.id)
    store.delete(share.delete_key)
    with pytest.raises(InputError, match="no such share"):
        store.get(share.id)


def test_a_share_expires_and_is_then_removed(backend, monkeypatch):
    monkeypatch.setenv("FITBOARD_SHARE_DAYS", "1")
    share, now = store.put(b"content", "ann"), time.time()
    monkeypatch.setattr(store, "_now", lambda: now + 86_401)
    with pytest.raises(InputError, match="expired"):
        store.get(share.id)
    assert stored_names() == []


def test_limits(backend, monkeypatch):
    monkeypatch.setenv("FITBOARD_SHARES_PER_VISITOR", "2")
    monkeypatch.setenv("FITBOARD_STORE_MB", "1")
    first, _ = store.put(b"1", "ann"), store.put(b"2", "ann")
    with pytest.raises(InputError, match="You have 2 shares"):
        store.put(b"3", "ann")
    with pytest.raises(InputError, match="full"):
        store.put(bytes(900_000), "bob")
    store.delete(first.delete_key)
    assert store.get(store.put(b"3", "ann").id) == b"3"


def test_an_id_never_names_a_path(backend, tmp_path):
    (tmp_path / "secret.fitboard").write_bytes(b"secret")
    share = store.put(b"content", "ann")
    for share_id in ("../secret", str(tmp_path / "secret.fitboard"), "*", "", share.id[:8]):
        with pytest.raises(InputError, match="no such share"):
            store.get(share_id)


def test_a_failed_write_leaves_nothing(monkeypatch):
    def run_out_of_room(_files, path, content):
        with open(path, "wb") as file:  # noqa: PTH123
            file.write(content[:3])
        raise OSError("No space left on device")

    monkeypatch.setattr(fsspec.get_filesystem_class("file"), "pipe_file", run_out_of_room)
    with pytest.raises(InputError, match="Your work is still here"):
        store.put(b"content", "ann")
    assert stored_names() == []


def test_a_store_that_is_down_is_said_to_be(monkeypatch):
    with s3_server() as settings:
        use(monkeypatch, settings)
        share = store.put(b"content", "ann")
    with pytest.raises(InputError, match="cannot be reached"):
        store.get(share.id)
