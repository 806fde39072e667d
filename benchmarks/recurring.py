"""Predicting a million rows, and joining them."""

import io
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from core.data.catalog import load
from core.data.combined.sources import Member, with_member
from core.data.table import Source
from core.export.model_alone import calculator_of
from core.results.analysis import analyse
from core.spec import Reading
from core.storage.model_file import save_model

from .measure import Result, no_slower, seconds
from .tables import ROWS, SPEC, csv_of

PREDICT = """
import sys
from core.cli import main
main(sys.argv[1:])
print(next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def run() -> Iterator[Result]:
    frame = pd.read_csv(io.BytesIO(csv_of(ROWS))).iloc[:, -12:]
    yield _predicting(frame)
    keys = pd.Series(np.random.default_rng(0).permutation(ROWS) + 1_000_000)
    yield _joining(frame, keys, "a number")
    yield _joining(frame, keys.map("P{}".format), "a text key")


def _predicting(frame: pd.DataFrame) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        model, new, out = (Path(folder) / name for name in ("m.fitboard", "new.csv", "out.csv"))
        model.write_bytes(save_model(calculator_of(analyse(frame[:20_000], SPEC))))
        frame.to_csv(new, index=False)
        command, peaks = (
            [sys.executable, "-c", PREDICT, "predict", str(model), str(new), "--output", str(out)],
            [],
        )
        (taken,) = seconds(lambda: peaks.append(int(subprocess.check_output(command).split()[-1])))
        work, megabytes = (
            f"`fitboard predict`, 1M rows ({new.stat().st_size / 1e6:.0f} MB)",
            max(peaks) * 1024 / 1e6,
        )
    return Result(
        work, f"{taken:.1f} s and {megabytes:.0f} MB", "under 5 s and 400 MB", taken < 5 and megabytes < 400
    )


def _joining(frame: pd.DataFrame, keys: pd.Series, kind: str) -> Result:
    left, right = (
        part.to_csv(index=False).encode()
        for part in (frame.iloc[:, 6:].assign(id=keys), frame.iloc[:, :6].assign(id=keys.to_numpy()[::-1]))
    )
    ours, theirs = seconds(
        lambda: load(with_member(Source("a", left), Member("b", keys=(("id", "id"),)), right), Reading()),
        lambda: pd.read_csv(io.BytesIO(left)).merge(pd.read_csv(io.BytesIO(right)), how="left", on="id"),
    )
    return no_slower(f"Joining 1M rows by {kind}, against pandas' read and merge", ours, theirs, 2)
