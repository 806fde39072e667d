"""`python -m benchmarks [NAME...]` prints a Markdown table, and exits with 1 if a figure falls short."""

import os
import platform
import sys
from importlib import import_module

NAMES = (
    "start",
    "models",
    "after_the_fit",
    "tables",
    "recurring",
    "forecasts",
    "research",
    "levels",
    "selection",
    "server",
    "cluster",
    "workers",
    "accuracy",
    "housing",
)

print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores\n")
print("| Work | Measured | Required |\n|---|---|---|")
held = True
for name in sys.argv[1:] or NAMES:
    for result in import_module(f"benchmarks.{name}").run():
        print(result, flush=True)
        held &= result.holds
sys.exit(not held)
