"""The automatic model beside gradient boosting, the coverage of its intervals, and the time that it takes."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from core.arrays import Floats
from core.data.catalog import catalog
from core.results.analysis import Analysis
from core.results.checks.intervals import coverage

from .measure import Result
from .public_tables import as_upload, built, loss_on_test, peer_columns, public_tables

HOUSING = {"ames": (1.02, 1.05), "king_county": (1.0, 1.0), "california": (1.0, 1.0)}  # in logs, in dollars
SPLITS = 5


def run() -> Iterator[Result]:
    ratios, covered = {}, []
    for name, table, target in public_tables():
        analyses = [built(table, target, seed) for seed in range(SPLITS)]
        ours, theirs = np.mean(
            [[loss_on_test(own), loss_on_test(own, _boosted(own))] for own in analyses], axis=0
        )
        ratios[name] = ours / theirs
        covered += [] if analyses[0].classes else [_covered(analyses)[0]]
        yield _ratio(f"{name}: test loss, as a ratio to boosting", ours, theirs, 1.13)
    mean = float(np.exp(np.mean(np.log(list(ratios.values())))))
    yield Result("The ten tables: geometric mean", f"{mean:.3f}", "at most 1.00", mean <= 1)
    holds = 0.87 <= min(covered) <= max(covered) <= 0.93
    yield Result(
        "Their test rows inside the 90% interval",
        f"{min(covered):.1%} to {max(covered):.1%}",
        "87 to 93%",
        holds,
    )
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


def _boosted(analysis: Analysis, y: Floats | None = None) -> Floats:
    """It gets the same columns and kinds."""
    booster = HistGradientBoostingClassifier if analysis.classes else HistGradientBoostingRegressor
    X, categorical = peer_columns(analysis)
    model = booster(max_iter=2000, early_stopping=True, categorical_features=categorical, random_state=0)
    model.fit(X[analysis.rows("train")], analysis.train.actual if y is None else y)
    return np.asarray((model.predict_proba if analysis.classes else model.predict)(X))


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
    logs = _boosted(analysis, y)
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
