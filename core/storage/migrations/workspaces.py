"""From the plain data of an earlier workspace to today's. Its version is one less than its Specs' format."""

from collections.abc import Callable
from functools import cache
from typing import Any

from ...data.catalog import bundled_source
from ...data.table import Source
from .specs import Fields, Upgrade

WORKSPACE_VERSION = 3
_SLOTS = {("view", "robust"): ("view", "errors"), ("reading", "first_rules"): ("reading", "keep_codes")}


def upgraded_workspace(document: Any, upload: Callable[[str], bytes | None]) -> Any:
    """`upload` gives the bytes that have a digest."""

    @cache
    def upgrade_for(name: str, digest: str, bundled: str | None) -> Upgrade:
        def source() -> Source | None:
            if bundled:
                return bundled_source(bundled)
            return Source(name, content) if (content := upload(digest)) else None

        return Upgrade(source, bool(bundled))

    def walked(record: Any, file: Fields) -> Any:
        if isinstance(record, list):
            return [walked(item, file) for item in record if not _is_waiting_robust(item)]
        if not isinstance(record, dict):
            return record
        if record.keys() >= {"target", "model", "split", "view"}:
            return upgrade_for(file["name"], file["digest"], file.get("bundled"))(
                record, document["version"] + 1
            ).to_dict()
        if "slot" in record:
            return _choice(record)
        return {
            key: walked(item, record.get("file", file))
            for key, item in record.items()
            if key != "first_rules"
        }

    return walked(document, {})


def _is_waiting_robust(record: Any) -> bool:
    """It waited for least squares. As HC3 it would come back at once, on the model that is in use."""
    return isinstance(record, dict) and record.get("slot") == ["view", "robust"] and "setting" in record


def _choice(record: Fields) -> Fields:
    """Upgrade a single choice, which was set aside or made by the automatic model."""
    slot = tuple(record["slot"])
    for key in record.keys() & {"value", "before", "after"}:
        if record[key] and slot == ("view", "robust"):
            record[key] = "HC3"
        elif record[key] and slot == ("location",):
            record[key].pop("method", None)
    if slot == ("cuts",) and "setting" in record:  # they waited for one kind of classifier
        record["setting"] = record["setting"].removesuffix(", in order")
    return record | {"slot": _SLOTS.get(slot, slot)}
