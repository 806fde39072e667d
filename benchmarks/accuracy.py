"""The automatic model beside three peers on public tables: its loss, its time and its intervals."""

import time
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.stats import gmean

from core.data.table import Table
from core.results.analysis import Analysis
from core.results.checks.intervals import coverage

from .measure import Result
from .peers import boosting, catboost, ebm
from .public_tables import built, loss_on_test, public_tables

SPLITS = 3
PEERS = {"boosting": (boosting, SPLITS), "CatBoost": (catboost, SPLITS), "the EBM": (ebm, 1)}  # which is slow
WANTED = {
    "boosting": (1.0, 1.13),
    "CatBoost": (0.99, 1.08),
    "the EBM": (0.99, 1.08),
}  # the mean, and the worst


def run() -> Iterator[Result]:
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    slowness, covered = {}, []
    for name, table, target in public_tables():
        analyses, our_seconds = zip(
            *(_timed_build(table, target, seed) for seed in range(SPLITS)), strict=True
        )
        said, seconds = [], {}
        for peer, (predict, splits) in PEERS.items():
            start = time.perf_counter()
            losses = [[loss_on_test(own), loss_on_test(own, predict(own))] for own in analyses[:splits]]
            seconds[peer], (ours, theirs) = time.perf_counter() - start, np.mean(losses, axis=0)
            ratios[peer][name] = ours / theirs
            said.append(f"{peer} {ours / theirs:.3f} ({ours:.5g} against {theirs:.5g})")
        slowness[name] = our_seconds[0] / seconds["the EBM"]
        said.append(f"{our_seconds[0]:.1f} s against the EBM's {seconds['the EBM']:.1f} s")
        yield Result(f"{name}: test loss, as a ratio to each peer's", "; ".join(said))
        covered += [coverage(own)["covered"].iloc[0] for own in analyses if not own.classes]
    for peer, (mean, worst) in WANTED.items():
        yield _summary(f"Test loss, as a ratio to that of {peer}", ratios[peer], mean, worst)
    yield _summary("Time, as a ratio to that of the EBM", slowness, 1, 1)
    by_table = np.reshape(covered, (-1, SPLITS)).mean(axis=1)
    low, high = by_table.min(), by_table.max()
    yield Result(
        "Test rows inside the 90% interval",
        f"{low:.1%} to {high:.1%}",
        "87 to 93%",
        0.87 <= low <= high <= 0.93,
    )


def _timed_build(table: Table, target: str, seed: int) -> tuple[Analysis, float]:
    start = time.perf_counter()
    return built(table, target, seed), time.perf_counter() - start


def _summary(work: str, ratios: dict[str, float], most_mean: float, most: float) -> Result:
    mean, worst = gmean(list(ratios.values())), max(ratios, key=ratios.__getitem__)
    above = sum(ratio > 1 for ratio in ratios.values())
    measured = f"geometric mean {mean:.3f}; above 1 on {above}; at worst {ratios[worst]:.3f}, on {worst}"
    required = f"at most {most_mean:g}, and none above {most:g}"
    return Result(work, measured, required, bool(mean <= most_mean and ratios[worst] <= most))
