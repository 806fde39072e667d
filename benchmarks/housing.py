"""The automatic model on the housing sets beside gradient boosting, and its time on large made-up tables."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1

from core.arrays import Floats
from core.data.catalog import catalog
from core.results.analysis import Analysis
from core.results.checks.intervals import coverage

from .measure import Result
from .peers import boosting
from .public_tables import as_upload, built, loss_on_test

HOUSING = {"ames": (1.02, 1.05), "king_county": (1.0, 1.0), "california": (1.0, 1.0)}  # in logs, in dollars
SPLITS = 5


def run() -> Iterator[Result]:
    for name, required in HOUSING.items():
        yield from _housing(name, required)
    yield from _times()


def _ratio(work: str, ours: float, theirs: float, required: float) -> Result:
    return Result(
        work,
        f"{ours / theirs:.3f} ({ours:.5g} against {theirs:.5g})",
        f"at most {required:.2f}",
        ours / theirs <= required,
    )


def _housing(name: str, required: tuple[float, float]) -> Iterator[Result]:
    dataset = catalog().datasets[name]
    table = as_upload(dataset.path.read_bytes())
    analyses = [built(table, dataset.spec.target, seed) for seed in range(SPLITS)]
    errors = np.mean([_price_errors(own) for own in analyses], axis=0)
    for scale, (ours, theirs), limit in zip(("logs", "dollars"), errors, required, strict=True):
        yield _ratio(f"{dataset.title}: test RMSE in {scale}, as a ratio to boosting", ours, theirs, limit)
    overall, *fifths = _covered(analyses)
    measured = f"{overall:.1%}; worst fifth {min(fifths):.1%}"
    yield Result(
        f"{dataset.title}: test rows inside the 90% interval", measured, "87 to 93%", 0.87 <= overall <= 0.93
    )


def _price_errors(analysis: Analysis) -> list[list[float]]:
    """Boosting gets the log target and the same smearing."""
    y, actual = np.log(analysis.train.actual), np.log(analysis.part("test").actual)
    logs = boosting(analysis, y)
    smearing = np.exp(y - logs[analysis.rows("train")]).mean()
    ours = analysis.part("test").eta if analysis.spec.log_target else np.log(analysis.part("test").predicted)
    in_logs = [float(np.sqrt(np.mean((actual - own) ** 2))) for own in (ours, logs[analysis.rows("test")])]
    return [in_logs, [loss_on_test(analysis), loss_on_test(analysis, np.exp(logs) * smearing)]]


def _covered(analyses: list[Analysis]) -> Floats:
    return np.asarray(np.mean([coverage(analysis)["covered"] for analysis in analyses], axis=0))


def _times() -> Iterator[Result]:
    """From the table to the fitted model."""
    tables = {
        "20,000 × 20": make_friedman1(20_000, 20, noise=1, random_state=0),
        "20,000 × 20, two classes": make_classification(20_000, 20, n_informative=10, random_state=0),
        "20,000 × 20, twenty classes": make_classification(
            20_000, 20, n_informative=10, n_classes=20, random_state=0
        ),
        "3,000 × 1,500": make_friedman1(3000, 1500, noise=1, random_state=0),
    }
    for name, (X, y) in tables.items():
        frame = (
            pd.DataFrame(X)
            .add_prefix("x")
            .assign(y=[f"class {own}" for own in y] if "classes" in name else y)
        )
        table, start = as_upload(frame.to_csv(index=False, float_format="%.6g").encode()), time.perf_counter()
        built(table, "y", 0)
        yield Result(f"Build the best model, {name}", f"{time.perf_counter() - start:.1f} s")
