"""What can be saved from a workspace whose `state` is damaged, or is from a newer version."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pydantic_core

from ..spec import Spec
from ..storage.store import Share
from .contents import Contents, DataSet, File, OwnShare, from_json

DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, zlib.error)


def rescued(state: bytes, sizes: Mapping[str, int]) -> Contents:
    """Each data set and share that is whole, and every other upload. `sizes` has the uploads by digest."""
    document, is_sound = _legible_part(state)
    found = Contents(
        tuple(_data_sets(document)) if is_sound else (),
        looks=_alone(document, "looks").looks if is_sound else (),
        shares=tuple(_shares(document)),
    )
    names = {record.get("digest"): record.get("name") for record in _records(document) if "digest" in record}
    files = (
        File(str(names.get(digest) or f"Rescued file {at}"), digest, sizes[digest])
        for at, digest in enumerate(sorted(sizes.keys() - found.uploads.keys()), start=1)
    )
    return replace(found, rescued=tuple(files))


def _legible_part(state: bytes) -> tuple[dict[str, Any], bool]:
    """What is only cut short is sound as far as it goes. What fails its checksum may be wrong anywhere."""
    stream, text, is_sound = zlib.decompressobj(), bytearray(), True
    try:
        for start in range(0, len(state), 64):
            text += stream.decompress(state[start : start + 64])
    except zlib.error:
        is_sound = False
    with suppress(*DAMAGE):
        document = dict(pydantic_core.from_json(text, allow_partial=True))
        if not stream.eof and document.get("changed"):
            document["changed"].popitem()  # the last may have lost its end
        return document, is_sound
    return {}, False


def _alone(document: dict[str, Any], name: str, value: Any = None) -> Contents:
    """The contents with nothing but this, or none if it cannot be read."""
    with suppress(*DAMAGE):
        contents = {name: document["contents"][name] if value is None else value}
        return from_json(json.dumps({"changed": {}, **document, "contents": contents}).encode())
    return Contents()


def _listed(document: dict[str, Any], name: str) -> list[Any]:
    with suppress(*DAMAGE):
        return list(document["contents"][name])
    return []


def _data_sets(document: dict[str, Any]) -> Iterator[DataSet]:
    for record in _listed(document, "data_sets"):
        yield from _alone(document, "data_sets", [record]).data_sets


def _shares(document: dict[str, Any]) -> Iterator[OwnShare]:
    """The delete key is what matters, so it is kept even if the model's description is lost."""
    for record in _listed(document, "shares"):
        with suppress(*DAMAGE):
            share, name = record["share"], str(record["file"]["name"])
            key = Share(str(share["id"]), str(share["delete_key"]), int(share["expires"]))
            whole = _alone(document, "shares", [record]).shares
            yield whole[0] if whole else OwnShare(key, File(name, "", 0), Spec(target=""))


def _records(value: Any) -> Iterable[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _records(inner)
