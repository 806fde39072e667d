"""The `fitboard` command."""

from importlib import import_module

from . import _CORE

main = import_module(f"{_CORE}.cli").main

if __name__ == "__main__":
    raise SystemExit(main())
