"""Small commands, whose time is mostly their start, beside a script with pandas and statsmodels."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from .measure import Result, no_slower, seconds

SCRIPT = """
import sys
import pandas as pd
import statsmodels.api as sm
frame = pd.read_csv(sys.argv[1])
print(sm.OLS(frame["y"], sm.add_constant(frame.drop(columns="y"))).fit().summary())
"""


def python(*arguments: str) -> Callable[[], object]:
    return lambda: subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def run() -> Iterator[Result]:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(500, 10)) + random.normal(size=(500, 1))).add_prefix("x")
    frame["y"] = frame.iloc[:, :5].sum(axis=1) + random.normal(size=500)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := str(Path(folder) / "small.csv"), index=False)
        fit = ("-m", "fitboard", "fit", path, "--target", "y")
        script, usage, plain, lasso = seconds(
            python("-c", SCRIPT, path),
            python("-m", "fitboard", "--help"),
            python(*fit),
            python(*fit, "--model", "lasso"),
            rounds=9,
        )
    yield no_slower("`fitboard --help`, against a script that fits 500 × 10", usage, script, 0.2)
    yield no_slower("`fitboard fit` on that table, with its cross-check", plain, script, 1.3)
    yield no_slower("The same with a lasso, and its penalty cross-validated", lasso, script, 1.3)
