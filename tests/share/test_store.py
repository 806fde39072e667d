import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import fsspec
import pytest

from core.notes import InputError
from core.storage import storage, store
from core.storage.storage import hosts_storage
from tests.services import s3_server, s3_settings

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
    files, root = fsspec.url_to_fs(hosts_storage().url, use_listings_cache=False)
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


def test_a_mistyped_bucket_is_not_a_missing_share(s3, monkeypatch):
    use(monkeypatch, s3 | {"FITBOARD_STORE": "s3://sharez/fitboard"})
    with pytest.raises(InputError, match="cannot be reached"):
        store.get("0" * 32)


def test_a_stalled_server_is_tried_once_and_visitors_do_not_queue(monkeypatch):
    """It listens and never answers. Both visitors' requests must arrive while neither has been given up."""
    monkeypatch.setitem(storage._S3, "read_timeout", 3)
    with socket.create_server(("127.0.0.1", 0)) as stalled, ThreadPoolExecutor(2) as pool:
        use(monkeypatch, s3_settings(stalled.getsockname()[1]) | {"AWS_MAX_ATTEMPTS": "9"})
        tries = [pool.submit(store.put, b"content", name) for name in ("ann", "bob")]
        stalled.settimeout(60)
        connections = [stalled.accept()[0] for _ in tries]
        assert not any(one.done() for one in tries)
        assert all("cannot be reached" in str(one.exception()) for one in tries)
        stalled.setblocking(False)
        with pytest.raises(BlockingIOError):
            stalled.accept()
        for connection in connections:
            connection.close()


def test_a_killed_write_uses_no_quota_and_is_cleared_away(monkeypatch, tmp_path):
    monkeypatch.setenv("FITBOARD_SHARES_PER_VISITOR", "1")
    store.put(b"content", "ann")
    (whole,) = (tmp_path / "store").iterdir()
    half = whole.rename(whole.with_suffix(".part"))
    share = store.put(b"content", "ann")
    os.utime(half, (0, 0))
    store.delete(share.delete_key)
    assert stored_names() == []


def test_shares_made_at_the_same_moment_do_not_pass_the_limit(monkeypatch):
    monkeypatch.setenv("FITBOARD_SHARES_PER_VISITOR", "2")
    with ThreadPoolExecutor(8) as pool:
        for _ in range(8):
            pool.submit(store.put, b"content", "ann")
    assert len(stored_names()) <= 2
