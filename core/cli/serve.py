"""Starts the dashboard."""

import math
import runpy
import sys
from pathlib import Path

from ..data.catalog import catalog
from ..settings import settings

APP = Path(__file__).resolve().parents[2] / "app.py"


def serve(host: str, port: int | None) -> int:
    catalog()  # a bad catalogue should stop the start, not greet the first visitor
    options = {
        "server.address": host,
        "server.port": port,
        "server.maxUploadSize": math.ceil(settings().max_upload_mb),
    }
    sys.argv = [
        "streamlit",
        "run",
        str(APP),
        *(f"--{name}={value}" for name, value in options.items() if value),
    ]
    runpy.run_module("streamlit", run_name="__main__")
    return 0
