"""Absorbed effects against pyfixest and Cox regression against PHReg, to estimates with their errors."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import pyfixest
from statsmodels.duration.hazard_regression import PHReg

from core.spec import Split, Survival
from fitboard import Spec, analyse

from .measure import Result, faster, seconds

ROWS, FEATURES = 1_000_000, tuple(f"x{at}" for at in range(5))


def panel() -> pd.DataFrame:
    random = np.random.default_rng(0)
    worker, firm = random.integers(100_000, size=ROWS), random.integers(1000, size=ROWS)
    level = random.normal(size=100_000)[worker] + random.normal(size=1000)[firm]
    frame = pd.DataFrame(random.normal(size=(ROWS, 5)) + level[:, None] / 2, columns=FEATURES)
    return frame.assign(y=frame.sum(axis=1) + level + random.normal(size=ROWS), worker=worker, firm=firm)


def ours(frame: pd.DataFrame, cluster: str | None) -> pd.DataFrame:
    spec = Spec(
        target="y", features=FEATURES, absorb=("worker", "firm"), cluster=cluster, split=Split(100, 0, 0)
    )
    return analyse(frame, spec).terms[["estimate", "std_error"]]


def theirs(frame: pd.DataFrame, cluster: str | None) -> pd.DataFrame:
    formula, errors = f"y ~ {' + '.join(FEATURES)} | worker + firm", {"CRV1": cluster} if cluster else "iid"
    fit = pyfixest.feols(formula, frame, errors, copy_data=False, store_data=False, lean=True)
    return fit.tidy()[["Estimate", "Std. Error"]]


def followed(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 20))).add_prefix("x")
    lives, seen = (
        np.ceil(random.exponential(1000 / np.exp(frame.sum(axis=1) / 10))),
        random.integers(1, 1000, rows),
    )
    return frame.assign(days=np.minimum(lives, seen), died=1 * (lives <= seen))


def our_cox(frame: pd.DataFrame) -> pd.Series:
    spec = Spec(target="days", model="cox", survival=Survival("died"), split=Split(100, 0, 0))
    return analyse(frame, spec).terms["std_error"]


def cox() -> Iterator[Result]:
    small, frame, found = followed(ROWS // 10), followed(ROWS), []
    model = partial(PHReg, frame["days"], frame.filter(like="x"), frame["died"], ties="efron")
    tenth, whole = seconds(partial(our_cox, small), partial(our_cox, frame))
    (peer,) = seconds(lambda: found.append(model().fit().bse), rounds=1)
    np.testing.assert_allclose(our_cox(frame), found[0], rtol=1e-6)
    yield faster("Cox regression, 1M × 20, against PHReg", whole, peer, 5)
    yield Result("Ten times the rows", f"{whole / tenth:.1f}× the time", "at most 12×", whole / tenth <= 12)


def run() -> Iterator[Result]:
    yield from absorbed()
    yield from cox()


def absorbed() -> Iterator[Result]:
    frame = panel()
    for cluster in (None, "worker"):
        np.testing.assert_allclose(ours(frame, cluster), theirs(frame, cluster), rtol=1e-5)
        times = seconds(partial(ours, frame, cluster), partial(theirs, frame, cluster))
        work = f"1M rows, 100,000 and 1,000 absorbed levels, {'clustered' if cluster else 'classical'} errors"
        yield faster(f"{work}, against pyfixest", times[0], times[1], 1)
