"""JSON from a stranger. A few kilobytes can unpack to millions of values, and each value costs far more."""

from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter
from pydantic_core import SchemaValidator

from ..notes import InputError
from ..settings import settings

Parsed = TypeVar("Parsed")
MOST_CONTAINERS = 200_000
MOST_NAMES = 2_000_000  # of levels and groups


def require_bounded(content: bytes) -> None:
    """The largest model has two matrices of terms by terms, beside its names."""
    containers, values = content.count(b"[") + content.count(b"{"), content.count(b",")
    if containers > MOST_CONTAINERS or values > 2 * settings().max_terms ** 2 + MOST_NAMES:
        raise InputError(
            "This file holds more than any model within this server's limits, so it is not opened."
        )


class BoundedReader(Generic[Parsed]):
    """It stops at the first fault. A list of every fault would take a hundred times the text's memory."""

    def __init__(self, adapter: TypeAdapter[Parsed]) -> None:
        self._validator = SchemaValidator(_failing_fast(adapter.core_schema))

    def read(self, content: bytes) -> Parsed:
        require_bounded(content)
        parsed: Parsed = self._validator.validate_json(content)
        return parsed


def _failing_fast(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_failing_fast, schema))
    if not isinstance(schema, dict):
        return schema
    is_collection = schema.get("type") in ("list", "tuple", "dict", "set", "frozenset")
    return {key: _failing_fast(part) for key, part in schema.items()} | (
        {"fail_fast": True} if is_collection else {}
    )
