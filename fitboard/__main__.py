"""The `fitboard` command."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.cli import main
else:
    from .core.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
