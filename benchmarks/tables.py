"""From the bytes of a long CSV to the cards, and changing one feature."""

import io
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from python_calamine import CalamineWorkbook

from core.data.catalog import load
from core.data.table import Source
from core.results.analysis import Analysis, analyse
from core.results.summary.headline import headline
from core.spec import Reading, Spec
from core.workspace.opening import open_upload
from core.workspace.workspace import Workspace

from .measure import Result, faster, no_slower, seconds

ROWS, WORKBOOK_ROWS = 1_000_000, 330_000
SPEC = Spec(target="y")
# A fresh process, because pyarrow's memory is invisible to tracemalloc.
PEAK_OF_A_FIT = """
import sys, psutil
from fitboard import Spec, analyse, read_table
analyse(read_table("sacramento"), Spec(target="price"))
before = psutil.Process().memory_info().rss
analyse(read_table(sys.argv[1]), Spec(target="y")).metrics("validation")
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(peak * 1024 - before)
"""


def csv_of(rows: int, seed: int = 0) -> bytes:
    """Twenty columns: eighteen numbers, a category of ten levels, and the target."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 18)).round(4)).add_prefix("x")
    level = random.integers(0, 10, rows)
    y = (frame.sum(axis=1) + level + random.normal(size=rows)).round(4)
    text: str = frame.assign(group=np.array(list("abcdefghij"))[level], y=y).to_csv(index=False)
    return text.encode()


def to_cards(content: bytes) -> Analysis:
    analysis = analyse(load(Source("long.csv", content), Reading()), SPEC)
    headline(analysis)
    return analysis


def statsmodels_fit(frame: pd.DataFrame, rows: Any) -> Any:
    """On the same training rows as ours. It scores nothing, which favours it."""
    X = sm.add_constant(pd.get_dummies(frame.drop(columns="y"), drop_first=True, dtype=float))
    return sm.OLS(frame["y"].iloc[rows], X.iloc[rows]).fit()


def run() -> Iterator[Result]:
    content, short = csv_of(ROWS), csv_of(ROWS // 10)
    ours, theirs = seconds(
        lambda: load(Source("long.csv", content), Reading()), lambda: pd.read_csv(io.BytesIO(content))
    )
    yield no_slower("Reading and typing a 1M × 20 CSV, against `pandas.read_csv`", ours, theirs, 2)

    analysis, frame = to_cards(content), pd.read_csv(io.BytesIO(content))
    rows = analysis.rows("train")
    np.testing.assert_allclose(analysis.terms["estimate"], statsmodels_fit(frame, rows).params, atol=1e-9)
    ours, theirs, tenth = seconds(
        lambda: to_cards(content),
        lambda: statsmodels_fit(pd.read_csv(io.BytesIO(content)), rows),
        lambda: to_cards(short),
    )
    yield faster("That CSV from bytes to cards, against `read_csv`, `get_dummies` and OLS", ours, theirs, 2)
    memory = _peak(content) / _peak(short)
    growth = f"{ours / tenth:.1f}× the time, {memory:.1f}× the memory"
    yield Result("Bytes to cards: ten times the rows", growth, "at most 12×", max(ours / tenth, memory) <= 12)
    yield _changing_a_feature(content, frame)
    yield _workbook(frame.iloc[:WORKBOOK_ROWS, -10:])


def _workbook(frame: pd.DataFrame) -> Result:
    frame.to_excel(file := io.BytesIO(), index=False, engine="openpyxl")
    content = file.getvalue()
    ours, theirs = seconds(
        lambda: load(Source("long.xlsx", content), Reading()),
        lambda: CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python(),
    )
    work = f"Reading and typing a workbook of {len(content) / 1e6:.0f} MB, against calamine alone"
    return no_slower(work, ours, theirs, 2)


def _changing_a_feature(content: bytes, frame: pd.DataFrame) -> Result:
    """Through the dashboard's own cache. Each round is a model that it has not seen."""
    work = open_upload(Workspace(), Source("long.csv", content), Reading())
    work.change(SPEC)
    every, rows = work.spec, work.analysis().rows("train")
    dropped = (f"x{at}" for at in itertools.count())

    def change() -> None:
        work.change(every.without(next(dropped)))
        headline(work.analysis())

    ours, theirs = seconds(change, lambda: statsmodels_fit(frame.drop(columns="x0"), rows), rounds=5)
    return faster("Changing one feature on that table, against a statsmodels refit", ours, theirs, 5)


def _peak(content: bytes) -> int:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "long.csv").write_bytes(content)
        return int(
            subprocess.run(
                [sys.executable, "-c", PEAK_OF_A_FIT, path], capture_output=True, check=True
            ).stdout
        )
