"""Dask beside a fit in memory on a small table, and one worker process beside two on a large one."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import LocalCluster

from core.distributed.pipeline import analyse_whole
from core.distributed.whole import open_whole
from core.distributed.workers import disconnect
from core.progress import Stage, watching
from core.results.analysis import Analysis
from core.spec import Reading, Spec, Split
from fitboard import analyse, read_table

from .cluster import FILES, ROWS_PER_FILE, write_files
from .measure import Result, no_slower, seconds

BILLION = 10**9


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _small(Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        one, two = (_passes(folder, workers) for workers in (1, 2))
    for workers, passes in (("one worker process", one), ("two", two)):
        each = ", ".join(f"{doing.lower()} {taken:.1f} s" for doing, taken in passes.items())
        yield Result(f"Least squares on 20M × 20, with {workers}", f"{sum(passes.values()):.1f} s: {each}")
    yield Result("The gain from the second worker", f"{sum(one.values()) / sum(two.values()):.2f}×")
    minutes = sum(one.values()) * BILLION / (FILES * ROWS_PER_FILE) / 60
    yield Result("A billion rows at one worker's pace (worked out, not run)", f"{minutes:.0f} minutes")


def _results(analysis: Analysis) -> object:
    return analysis.terms, analysis.metrics("train"), analysis.metrics("validation")


def _small(folder: Path) -> Iterator[Result]:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(30_000, 10)).round(4)).add_prefix("x")
    frame["y"] = np.where(frame.iloc[:, :5].sum(axis=1) + random.logistic(size=len(frame)) > 0, "yes", "no")
    frame.to_csv(folder / "all.csv", index=False)
    for at, rows in frame.groupby(frame.index // 5000):
        rows.to_csv(folder / f"part{at}.csv", index=False)
    spec, parts = Spec(target="y", model="logistic", split=Split(method="hash")), sorted(folder.glob("part*"))
    on_dask, of_six, of_one = seconds(
        lambda: _results(analyse_whole(open_whole(str(folder / "part*"), Reading()), spec)),
        lambda: _results(analyse(pd.concat([read_table(part).to_frame() for part in parts]), spec)),
        lambda: _results(analyse(read_table(folder / "all.csv"), spec)),
        rounds=7,
    )
    disconnect()
    work = "Logistic on Dask, 30,000 rows in six CSV files"
    yield no_slower(f"{work}, against the same files in memory", on_dask, of_six, 3)
    yield no_slower("The same, against one file of those rows in memory", on_dask, of_one, 3)


def _passes(folder: str, workers: int) -> dict[str, float]:
    """Time each stage of a second fit. The first pays for the workers' imports."""
    taken: dict[str, float] = defaultdict(float)
    doing, since = "", time.perf_counter()

    def clock(stage: Stage | None) -> None:
        nonlocal doing, since
        if doing:
            taken[doing] += time.perf_counter() - since
        doing, since = stage.doing if stage else doing, time.perf_counter()

    with LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
    ) as cluster:

        def fit(files: str) -> None:
            _results(analyse_whole(open_whole(files, Reading(), cluster.scheduler_address), Spec(target="y")))

        fit(f"{folder}/part0*")
        with watching(clock):
            fit(folder)
        clock(None)
        disconnect()
    return taken
