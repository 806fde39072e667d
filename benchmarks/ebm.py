"""The automatic model beside InterpretML's Explainable Boosting Machine.

It is slow, so it runs only if named.
"""

import time
from collections.abc import Iterator

from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

from .measure import Result
from .public_tables import built, loss_on_test, peer_columns, public_tables


def run() -> Iterator[Result]:
    """On one split, with its default settings, which use every core but one."""
    for name, table, target in sorted(public_tables(), key=lambda entry: len(entry[1])):
        start = time.perf_counter()
        analysis = built(table, target, 0)
        middle, (X, categorical), classifies = (
            time.perf_counter(),
            peer_columns(analysis),
            bool(analysis.classes),
        )
        kinds = ["nominal" if own else "continuous" for own in categorical]
        model = (ExplainableBoostingClassifier if classifies else ExplainableBoostingRegressor)(
            feature_types=kinds
        )
        model.fit(X[analysis.rows("train")], analysis.train.actual)
        ours, theirs = middle - start, time.perf_counter() - middle
        ratio = loss_on_test(analysis) / loss_on_test(
            analysis, (model.predict_proba if classifies else model.predict)(X)
        )
        measured = (
            f"{ratio:.3f} of its loss, in {ours / theirs:.2f} of its "
            f"time ({ours:.1f} s against {theirs:.0f} s)"
        )
        yield Result(
            f"{name}, against the EBM", measured, "about 1, in 0.1", ratio < 1.02 and ours < theirs / 10
        )
