"""Least squares on Dask, beside one pass of Dask's own over the same files."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from .measure import Result, no_slower

FILES, ROWS_PER_FILE = 40, 500_000

# It prints the median times. The cluster has started, and the imports are done.
TIMED = """
import sys
import dask.dataframe as dd
from benchmarks.measure import seconds
from core.distributed.pipeline import analyse_whole
from core.distributed.whole import open_whole
from core.spec import Reading, Spec

def fit(files=sys.argv[1]):
    analysis = analyse_whole(open_whole(files, Reading()), Spec(target="y"))
    return analysis.terms, analysis.metrics("train"), analysis.metrics("validation")

def total():
    return dd.read_parquet(sys.argv[1]).sum().compute()

open_whole(sys.argv[1], Reading())
print(*seconds(fit, total, lambda: fit(sys.argv[1] + "/part0*"), rounds=5))
"""


def write_files(folder: Path) -> None:
    for at in range(FILES):
        random = np.random.default_rng(at)
        frame = pd.DataFrame(random.normal(size=(ROWS_PER_FILE, 19))).add_prefix("x")
        frame.assign(y=frame.sum(axis=1) + random.normal(size=ROWS_PER_FILE)).to_parquet(
            folder / f"part{at:02}.parquet"
        )


def watched(*arguments: str) -> tuple[str, float, int]:
    """What a Python process printed, its seconds, and the most memory that it and its children held."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as out:
        process = psutil.Popen([sys.executable, *arguments], stdout=out, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(own.memory_info().rss for own in [process, *process.children(recursive=True)])
                )
            time.sleep(0.05)
        out.seek(0)
        return out.read(), time.perf_counter() - start, peak


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        write_files(Path(name))
        size = sum(file.stat().st_size for file in Path(name).iterdir())
        work = f"Least squares with its scores, on 20M × 20 ({size / 1e9:.1f} GB)"
        ours, theirs, quarter = map(float, watched("-c", TIMED, name)[0].split())
        yield no_slower(f"{work}, against one Dask pass that sums the columns", ours, theirs, 3)
        yield Result(
            "The same: four times the rows",
            f"{ours / quarter:.1f}× the time",
            "at most 4.8×",
            ours <= 4.8 * quarter,
        )
        printed, taken, peak = watched(
            "-m", "fitboard", "fit", name, "--target", "y", "--engine", "dask", "--json"
        )
        assert sum(json.loads(printed)["rows"].values()) == FILES * ROWS_PER_FILE
        measured = f"{peak / 1e9:.2f} GB in all, and {taken:.3g} s"
        yield Result(
            "The whole command, with its start and its cross-check", measured, "under 2 GB", peak < 2e9
        )
