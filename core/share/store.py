"""Where shared analyses are kept: a folder or an S3 bucket, through fsspec.

A share is one object, named `id.expiry.visitor.fitboard`. One listing therefore shows what exists,
what has expired and whose it is, and there is no index for replicas to keep in step. The id is a
hash of the delete key, so the link lets anyone open a share and nobody delete it.
"""

import hashlib
import logging
import re
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from ..notes import InputError
from ..settings import MEGABYTE, settings
from ..words import exact

_NAME = re.compile(
    r"(?P<id>[0-9a-f]{32})\.(?P<expires>\d{1,12})\.(?P<visitor>[0-9a-f]{16})\.(?P<state>fitboard|part)"
)
# Charging small shares as this large keeps the listing short.
LEAST_CHARGE = MEGABYTE // 10
_CHECK_THEN_WRITE = threading.Lock()
_now = time.time
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Share:
    id: str
    delete_key: str
    expires: int


@dataclass(frozen=True)
class _Entry:
    path: str
    size: int
    id: str
    expires: int
    visitor: str
    whole: bool


def put(content: bytes, visitor: str) -> Share:
    limits, key, tag = settings(), secrets.token_hex(16), _hash(visitor)[:16]
    share = Share(_hash(key), key, int(_now() + limits.share_days * 86_400))
    with _CHECK_THEN_WRITE, _store() as (files, root):
        entries = _live_entries(files, root)
        if sum(entry.visitor == tag for entry in entries) >= limits.shares_per_visitor:
            raise InputError(
                f"You have {limits.shares_per_visitor} shares, which is the limit. Delete one, "
                "or download the file instead."
            )
        if (
            sum(max(size, LEAST_CHARGE) for size in [len(content), *(e.size for e in entries)])
            > limits.store_mb * MEGABYTE
        ):
            raise InputError(
                f"The share store is full (it holds {exact(limits.store_mb)} MB). Your work is still here: "
                "download the file instead."
            )
        stem = f"{root}/{share.id}.{share.expires}.{tag}"
        if "file" in files.protocol:
            files.makedirs(root, exist_ok=True)
        # Written under another name first, so that nobody can open half a share.
        try:
            files.pipe_file(f"{stem}.part", content)
            files.mv(f"{stem}.part", f"{stem}.fitboard")
        except OSError:
            with suppress(OSError):
                files.rm_file(f"{stem}.part")
            raise
    return share


def get(share_id: str) -> bytes:
    with _store() as (files, root):
        content: bytes = files.cat_file(_find(files, root, share_id).path)
        return content


def delete(delete_key: str) -> str:
    """Returns the id of the share that is gone."""
    with _store() as (files, root):
        entry = _find(files, root, _hash(delete_key.strip()))
        files.rm_file(entry.path)
        return entry.id


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _find(files: Any, root: str, share_id: str) -> _Entry:
    """An id is only ever compared with the names in the listing, so it cannot name a path."""
    for entry in _live_entries(files, root):
        if entry.whole and entry.id == share_id:
            return entry
    raise InputError(
        "There is no such share. It may have expired or been deleted, or the link or key is not whole."
    )


def _live_entries(files: Any, root: str) -> list[_Entry]:
    """Also deletes what has expired. Files with other names are not ours, and are left alone."""
    try:
        listing = files.ls(root, detail=True)
    except FileNotFoundError:
        return []
    live = []
    for item in listing:
        name = _NAME.fullmatch(item["name"].rsplit("/", 1)[-1])
        if name and int(name["expires"]) > _now():
            whole = name["state"] == "fitboard"
            live.append(
                _Entry(item["name"], item["size"], name["id"], int(name["expires"]), name["visitor"], whole)
            )
        elif name:
            with suppress(OSError):  # another replica may have been quicker
                files.rm_file(item["name"])
    return live


@contextmanager
def _store() -> Iterator[tuple[Any, str]]:
    import fsspec
    import platformdirs

    url = settings().store or str(platformdirs.user_data_path("fitboard") / "shares")
    try:
        files, root = fsspec.url_to_fs(url, use_listings_cache=False)
        if "s3" in files.protocol:
            files.retries, files.connect_timeout = 1, 3  # a visitor is waiting
        yield files, root.rstrip("/")
    except InputError:
        raise
    except Exception as error:  # every backend has errors of its own
        _log.exception("The share store failed")
        raise InputError(
            "The share store cannot be reached, or has no room. Your work is still here; try again later."
        ) from error
