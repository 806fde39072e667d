"""The Choices file: a Spec alone, as JSON."""

import json
import re
from typing import Any

from ..notes import InputError
from .document import MOST_BYTES, read_document

_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')


def is_choices(content: bytes) -> bool:
    return len(content) < MOST_BYTES and bool(_OPENING.match(content)) and content.count(b'"target"') == 1


def choices_in_file(content: bytes, name: str) -> dict[str, Any]:
    """Read a Spec as plain data, which may leave out any choice, or the analysis.json of a saved file."""
    try:
        choices = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}.") from error
    if not isinstance(choices, dict):
        raise InputError(f'{name} must hold one JSON object, such as {{"target": "price"}}.')
    return read_document(content, "file")[0].to_dict() if "version" in choices else choices
