"""What follows a fit unasked: its marginal effects and its cross-check."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from core.results.checks.cross_check import cross_check
from core.spec import Split
from fitboard import Spec, analyse

from .levels import frame_of
from .measure import Result, seconds

ROUNDS = 3


def run() -> Iterator[Result]:
    for model in ("least-squares", "logistic"):
        few, many = (_effects_seconds(model, levels) for levels in (80, 800))
        measured = f"{many / few:.1f}× the time ({many:.3g} s against {few:.3g} s)"
        work = f"Marginal effects of 20,000 rows, {model}, from 80 to 800 levels"
        yield Result(work, measured, "at most 12×", many <= 12 * few)
    yield _checking("negative-binomial", 85_000, 60)
    yield _checking("quantile", 5000, 100)


def _effects_seconds(model: str, levels: int) -> float:
    """An analysis keeps its effects, so each round gets a new one."""
    frame = frame_of(20_000, levels)
    if model == "logistic":
        frame["y"] = frame["y"] + np.random.default_rng(1).logistic(0, 10, len(frame)) > 0
    fits = [analyse(frame, Spec(target="y", model=model, split=Split(100, 0, 0))) for _ in range(ROUNDS)]
    return seconds(lambda: fits.pop().effects, rounds=ROUNDS)[0]


def _checking(model: str, rows: int, columns: int) -> Result:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    mean = np.exp(1 + frame.iloc[:, :5].sum(axis=1) / 5)
    frame["y"] = (
        mean * random.gamma(2, 0.5, rows)
        if model == "quantile"
        else random.negative_binomial(2, 2 / (2 + mean))
    )
    analysis = analyse(frame, Spec(target="y", model=model, split=Split(100, 0, 0)))
    verdict, (taken,) = cross_check(analysis).verdict, seconds(lambda: cross_check(analysis))
    work = f"The cross-check that starts unasked, {model}, {rows:,} × {columns}"
    return Result(work, f"{taken:.2g} s, and it says “{verdict}”", "under 2 s", taken < 2)
