"""Starts the dashboard."""

import runpy
import sys
from pathlib import Path

from ..data.catalog import catalog
from ..settings import settings

APP = Path(__file__).resolve().parents[2] / "app.py"
EVERY_ADDRESS = ("0.0.0.0", "::")


def serve(host: str, port: int | None) -> int:
    catalog()  # a bad catalogue or setting should stop the start, not greet the first visitor
    settings.cache_clear()  # the dashboard reads them once Streamlit has added its secrets
    options = {"server.address": host, "server.port": port}
    if host in EVERY_ADDRESS:
        # To write its welcome, Streamlit would ask an outside service for this machine's address.
        options["logger.hideWelcomeMessage"] = "true"
        print(f"Fitboard is starting on every address of this machine, at port {port or 8501}.", flush=True)
    sys.argv = [
        "streamlit",
        "run",
        str(APP),
        *(f"--{name}={value}" for name, value in options.items() if value),
    ]
    runpy.run_module("streamlit", run_name="__main__")
    return 0
