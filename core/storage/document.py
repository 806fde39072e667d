"""The versioned JSON that links and saved files both carry."""

import json
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from ..data.catalog import bundled_source
from ..data.table import Source
from ..models.families.registry import family_of
from ..notes import InputError, first_problem
from ..spec import Spec
from .migrations.specs import VERSION, Upgrade

MOST_BYTES = 1_000_000
Upload = Callable[[], Source]  # it is called only if a migration needs the data


def write_document(spec: Spec, **facts: Any) -> bytes:
    """Every field of the Spec is written, so that what is stored never depends on a default."""
    document = {"version": VERSION, **facts, "spec": spec.to_dict()}
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode()


def read_document(content: bytes, what: str, upload: Upload | None = None) -> tuple[Spec, dict[str, Any]]:
    """`what` names the carrier in messages: "link" or "file". An earlier format may need its `upload`."""
    try:
        document = json.loads(content[:MOST_BYTES])
        require_known_version(document["version"], what)
        return spec_in(document, document["spec"], upload), document
    except InputError:
        raise
    except ValidationError as error:
        raise InputError(
            f"This {what} holds a choice that is not allowed ({first_problem(error)})."
        ) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(what) from error


def spec_in(document: dict[str, Any], fields: Any, upload: Upload | None) -> Spec:
    name = document.get("data")
    upgrade = Upgrade(upload or (lambda: bundled_source(name) if name else None), bool(name))
    spec = upgrade(fields, document["version"])
    family_of(spec)  # which refuses an unknown model
    return spec


def require_known_version(version: int, what: str) -> None:
    if version > VERSION:
        raise InputError(f"This {what} was made by a newer version of Fitboard. Update Fitboard to open it.")


def damaged(what: str) -> InputError:
    return InputError(f"This {what} is damaged, perhaps cut short when it was sent. Ask for it again.")
