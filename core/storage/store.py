"""Shared analyses in the host's store.

A share is one object, named `id.expiry.visitor.fitboard`. One listing therefore shows what exists,
what has expired and whose it is, and there is no index for replicas to keep in step. The id is a
hash of the delete key, so the link lets anyone open a share and nobody delete it.
"""

import hashlib
import re
import secrets
import time
from dataclasses import dataclass

from ..notes import InputError
from ..settings import MEGABYTE, settings
from ..words import exact
from .storage import Storage, charge, hosts_storage

_NAME = re.compile(r"(?P<id>[0-9a-f]{32})\.(?P<expires>\d{1,12})\.(?P<visitor>[0-9a-f]{16})\.fitboard")
_now = time.time


class NoSuchShareError(InputError):
    """The store answered, and does not have it."""


@dataclass(frozen=True)
class Share:
    id: str
    delete_key: str
    expires: int


@dataclass(frozen=True)
class _Entry:
    name: str
    size: int
    id: str
    visitor: str


def put(content: bytes, visitor: str) -> Share:
    """Counting again after the write holds the limits with no lock, across replicas too."""
    storage, key, tag = hosts_storage(), secrets.token_hex(16), hashed(visitor)[:16]
    share = Share(hashed(key), key, int(_now() + settings().share_days * 86_400))
    new = _Entry(f"{share.id}.{share.expires}.{tag}.fitboard", len(content), share.id, tag)
    _require_room(new, live_entries(storage))
    storage.write(new.name, content)
    try:
        _require_room(new, [entry for entry in live_entries(storage) if entry.id != new.id])
    except InputError:
        storage.remove(new.name)
        raise
    return share


def get(share_id: str) -> bytes:
    storage = hosts_storage()
    return storage.read(_find(storage, share_id).name)


def delete(delete_key: str) -> None:
    storage = hosts_storage()
    storage.remove(_find(storage, id_for(delete_key)).name)


def id_for(delete_key: str) -> str:
    return hashed(delete_key.strip())


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def live_entries(storage: Storage) -> list[_Entry]:
    """List the shares, deleting what has expired. Files with other names are not ours, and are left alone."""
    live = []
    for item in storage.listing():
        name = _NAME.fullmatch(item.name)
        if name and int(name["expires"]) > _now():
            live.append(_Entry(item.name, item.size, name["id"], name["visitor"]))
        elif name:
            storage.remove(item.name)
    return live


def _require_room(new: _Entry, others: list[_Entry]) -> None:
    limits = settings()
    if sum(entry.visitor == new.visitor for entry in others) >= limits.shares_per_visitor:
        raise InputError(
            f"You have {limits.shares_per_visitor} shares, which is the limit. Delete one, "
            "or download the file instead."
        )
    if sum(charge(entry.size) for entry in [new, *others]) > limits.store_mb * MEGABYTE:
        raise InputError(
            f"The share store is full (it holds {exact(limits.store_mb)} MB). Your work is still here: "
            "download the file instead."
        )


def _find(storage: Storage, share_id: str) -> _Entry:
    """An id is only ever compared with the names in the listing, so it cannot name a path."""
    for entry in live_entries(storage):
        if entry.id == share_id:
            return entry
    raise NoSuchShareError(
        "There is no such share. It may have expired or been deleted, or the link or key is not whole."
    )
