"""The automatic model beside gradient boosting, and the coverage of its intervals, over ten splits."""

from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from core.analysis import Analysis, analyse
from core.arrays import Floats
from core.checks.intervals import coverage
from core.reading.catalog import catalog, load
from core.reading.table import Source
from core.search.auto import build_best
from core.spec import Reading, Spec, Split

from .measure import Result

REQUIRED = {"ames": 1.06, "king_county": 1.02, "california": 1.10}
SPLITS = 10


def run() -> Iterator[Result]:
    for name, required in REQUIRED.items():
        dataset = catalog().datasets[name]
        # As an upload: no kinds, units or default features from the catalogue.
        table = load(Source("upload.csv", dataset.path.read_bytes()), Reading())
        starts = [Spec(target=dataset.spec.target, split=Split(seed=seed)) for seed in range(SPLITS)]
        built = [analyse(table, build_best(table, start).spec) for start in starts]
        yield from _against_boosting(dataset.title, built, required)
        yield _coverage(f"{dataset.title}, automatic model", built)
        defaults = [analyse(table, dataset.spec.but(split=start.split)) for start in starts]
        yield _coverage(f"{dataset.title}, opening model", defaults)


def _against_boosting(title: str, built: list[Analysis], required: float) -> Iterator[Result]:
    ours, theirs = np.mean(
        [[_our_errors(analysis), _boosting_errors(analysis)] for analysis in built], axis=0
    )
    ratio, to_dollars = ours[0] / theirs[0], 1e5 if ours[1] < 100 else 1
    logs = f"{ratio:.3f} ({ours[0]:.4f} against {theirs[0]:.4f})"
    yield Result(
        f"{title}: test RMSE of log price, as a ratio to boosting",
        logs,
        f"at most {required}",
        ratio <= required,
    )
    dollars = (
        f"{ours[1] / theirs[1]:.3f} (${ours[1] * to_dollars:,.0f} against ${theirs[1] * to_dollars:,.0f})"
    )
    yield Result(f"{title}: the same in dollars", dollars)


def _errors(actual: Floats, logs: Floats, units: Floats) -> tuple[float, float]:
    return float(np.sqrt(np.mean((np.log(actual) - logs) ** 2))), float(
        np.sqrt(np.mean((actual - units) ** 2))
    )


def _our_errors(analysis: Analysis) -> tuple[float, float]:
    predicted = analysis.predicted("test")
    floor = analysis.actual("train").min()
    logs = analysis.scores("test") if analysis.spec.log_target else np.log(np.maximum(predicted, floor))
    return _errors(analysis.actual("test"), logs, predicted)


def _boosting_errors(analysis: Analysis) -> tuple[float, float]:
    """Boosting gets the same columns and kinds, the log target and the same smearing."""
    columns = [analysis.table[name] for name in analysis.spec.chosen]
    X_train, X_test = (
        np.column_stack([c.numbers(analysis.rows(part)) for c in columns]) for part in ("train", "test")
    )
    y = np.log(analysis.actual("train"))
    categorical = [not column.is_quantity for column in columns]
    model = HistGradientBoostingRegressor(
        max_iter=2000, early_stopping=True, categorical_features=categorical, random_state=0
    )
    logs = model.fit(X_train, y).predict(X_test)
    return _errors(analysis.actual("test"), logs, np.exp(logs) * np.exp(y - model.predict(X_train)).mean())


def _coverage(title: str, analyses: list[Analysis]) -> Result:
    overall, *fifths = np.mean([coverage(analysis)["covered"] for analysis in analyses], axis=0)
    measured = f"{overall:.1%}; worst fifth {min(fifths):.1%}"
    return Result(
        f"{title}: test rows inside the 90% interval", measured, "87 to 93%", 0.87 <= overall <= 0.93
    )
