"""The `fitboard` command."""

import atexit
import gc
from collections.abc import Sequence
from importlib import import_module

from . import _CORE

OBJECTS_PER_COLLECTION = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    """Imports make many objects that all stay, so looking for garbage among them only slows the start."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    return int(import_module(f"{_CORE}.cli").main(argv))


if __name__ == "__main__":
    raise SystemExit(main())
