"""A category of many levels, from a Parquet file to the table of terms."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor

from core.spec import Split
from fitboard import Spec, analyse, read_table

from .measure import Result, faster, peak_bytes, seconds

SPEC = Spec(target="y", split=Split(100, 0, 0))


def frame_of(rows: int, levels: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 10))).add_prefix("x")
    level = random.integers(0, levels, rows)
    y = frame.sum(axis=1) + random.normal(size=levels)[level] + random.normal(size=rows)
    return frame.assign(zone=np.array([f"z{at:04}" for at in range(levels)])[level], y=y)


def ours(path: Path) -> pd.DataFrame:
    return analyse(read_table(path), SPEC).terms


def glum(path: Path, with_errors: bool) -> Any:
    frame = pd.read_parquet(path, read_dictionary=["zone"])
    X, y = frame.drop(columns="y"), frame["y"]
    X["zone"] = X["zone"].cat.reorder_categories(sorted(X["zone"].cat.categories))
    model = GeneralizedLinearRegressor(alpha=0, drop_first=True, robust=False).fit(X, y)
    return model.coef_table(X, y) if with_errors else model.coef_


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        frame_of(1_000_000, 1500).to_parquet(path := Path(folder) / "long.parquet")
        np.testing.assert_allclose(ours(path)["estimate"][1:], glum(path, False), atol=1e-8)
        np.testing.assert_allclose(ours(path)["std_error"], glum(path, True)["se"], rtol=1e-2)
        own, table, bare = seconds(
            lambda: ours(path), lambda: glum(path, True), lambda: glum(path, False), rounds=5
        )
        yield faster(
            "1M rows, 10 numbers and 1,500 levels, from Parquet to the term table, against glum",
            own,
            table,
            1.5,
        )
        yield faster("The same, against glum without its standard errors", own, bare, 2)
        frame_of(10_000, 1900).to_parquet(path)
        (own,), peak = seconds(lambda: ours(path)), peak_bytes(lambda: ours(path))
        yield Result(
            "10,000 rows and 1,900 levels, to the term table", f"{own:.2g} s and {peak / 1e6:.0f} MB"
        )
