"""Timing, and one line of the report."""

import gc
import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    work: str
    measured: str
    required: str = ""
    holds: bool = True

    def __str__(self) -> str:
        return (
            f"| {self.work} | {self.measured} | {self.required}{'' if self.holds else ' **(falls short)**'} |"
        )


def seconds(*works: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each one's median time. They take turns, so that a slow spell of the machine hits them all."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            gc.collect()
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def peak_bytes(work: Callable[[], object]) -> int:
    """The most that numpy and Python held at once, beyond what they held before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def faster(work: str, ours: float, theirs: float, required: float | None) -> Result:
    measured = f"{theirs / ours:.1f}× ({ours:.3g} s against {theirs:.3g} s)"
    if required is None:
        return Result(work, measured)
    return Result(work, measured, f"{required:g}×", theirs / ours >= required)


def no_slower(work: str, ours: float, theirs: float, most: float) -> Result:
    measured = f"{ours / theirs:.2f}× its time ({ours:.3g} s against {theirs:.3g} s)"
    return Result(work, measured, f"at most {most:g}×", ours <= most * theirs)
