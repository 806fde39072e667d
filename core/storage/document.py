"""The versioned JSON that links and saved files both carry."""

import json
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from ..notes import InputError, first_problem
from ..spec import VERSION, Spec, from_version_1, validated
from .migrations.specs import from_version_2

MOST_BYTES = 1_000_000


def write_document(spec: Spec, **facts: Any) -> bytes:
    """Every field of the Spec is written, so that what is stored never depends on a default."""
    document = {"version": VERSION, **facts, "spec": spec.to_dict()}
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode()


def read_document(content: bytes, what: str) -> tuple[Spec, dict[str, Any]]:
    """`what` names the carrier in messages: "link" or "file"."""
    try:
        document = json.loads(content[:MOST_BYTES])
        require_known_version(document["version"], what)
        if (version := document["version"]) != 1:
            return validated(from_version_2(document["spec"]) if version == 2 else document["spec"]), document
        spec = from_version_1(document["spec"])
        # Either set of rules reads the bundled data sets alike.
        return spec.but(reading=replace(spec.reading, first_rules=not document.get("data"))), document
    except InputError:
        raise
    except ValidationError as error:
        raise InputError(
            f"This {what} holds a choice that is not allowed ({first_problem(error)})."
        ) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(what) from error


def require_known_version(version: int, what: str) -> None:
    if version > VERSION:
        raise InputError(f"This {what} was made by a newer version of Fitboard. Update Fitboard to open it.")


def damaged(what: str) -> InputError:
    return InputError(f"This {what} is damaged, perhaps cut short when it was sent. Ask for it again.")
