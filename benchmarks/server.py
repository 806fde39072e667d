"""The running dashboard: many visitors at once, memory over many visits, and one long search."""

import random
import statistics
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import psutil
from streamlit.proto.WidgetStates_pb2 import WidgetState

from core.data.catalog import bundled_source, catalog
from core.settings import MEGABYTE
from core.storage.links import encode_link

from .client import serving, visiting
from .measure import Result, faster
from .tables import csv_of

ROOT = Path(__file__).resolve().parents[1]
VISITORS, CLASSROOM, CHANGES, VISITS, ROUNDS = 20, 100, 6, 200, 11
OPTIONAL = [
    "bedrooms",
    "bathrooms",
    "sqft_lot",
    "floors",
    "waterfront",
    "view",
    "condition",
    "grade",
    "yr_built",
]
OPTIONAL += ["yr_renovated", "lat", "long", "sqft_living15", "sqft_lot15"]
# The same fit as the plain script's.
PLAIN = catalog().datasets["king_county"].spec.but(log_target=False, shapes=())
KING_COUNTY = urlencode({"s": encode_link("king_county", bundled_source("king_county").digest, PLAIN)})


def run() -> Iterator[Result]:
    yield from _against_a_plain_script()
    yield _classroom()
    with serving("app.py", str(ROOT)) as (port, _):
        yield _beside_a_search(port)
    yield _memory()


def _against_a_plain_script() -> Iterator[Result]:
    """They take turns, so that a slow spell of the machine hits both. Each round's server is new."""
    rounds = [(_our_rerun(is_kept=False), _our_rerun(is_kept=True), _plain_rerun()) for _ in range(ROUNDS)]
    unkept, kept, plain = zip(*rounds, strict=True)
    work = f"Median rerun of {VISITORS} visitors on King County, no errors, against a plain script"
    yield _lead(work, unkept, plain, 10)
    yield _lead("The same, while each visitor's work is stored", kept, plain, None)


def _our_rerun(is_kept: bool) -> float:
    with TemporaryDirectory() as store, serving("app.py", str(ROOT), FITBOARD_STORE=store) as (port, _):
        return _crowd(port, KING_COUNTY, is_kept=is_kept)


def _plain_rerun() -> float:
    """From another folder, so that it gets Streamlit's defaults. It does get one BLAS thread, as we do."""
    with serving("plain_app.py", str(ROOT / "benchmarks"), OPENBLAS_NUM_THREADS="1") as (port, _):
        return _crowd(port, "")


def _lead(work: str, ours: Sequence[float], theirs: Sequence[float], required: float | None) -> Result:
    result = faster(work, statistics.median(ours), statistics.median(theirs), required)
    leads = sorted(plain / own for own, plain in zip(ours, theirs, strict=True))
    return replace(result, measured=f"{result.measured}; {leads[0]:.1f} to {leads[-1]:.1f}× by round")


def _features(rng: random.Random) -> list[str]:
    """So many are possible that no visitor's model is already in the cache."""
    return ["sqft_living", "zipcode", *rng.sample(OPTIONAL, 4)]


def _crowd(port: int, query: str, visitors: int = VISITORS, is_kept: bool = False) -> float:
    together = threading.Barrier(visitors, timeout=300)

    def visitor(seed: int) -> list[float]:
        rng = random.Random(seed)
        with visiting(port, query, is_kept=is_kept) as client:
            together.wait()
            times = [client.choose_features(_features(rng)) for _ in range(CHANGES)]
            if client.charts != 2:
                raise RuntimeError("The page did not draw its two charts.")
            return times

    with visiting(port, query) as first:  # pays for the imports
        first.choose_features(["sqft_living", "zipcode"])
    with ThreadPoolExecutor(visitors) as pool:
        return statistics.median(time for times in pool.map(visitor, range(visitors)) for time in times)


def _classroom() -> Result:
    with serving("app.py", str(ROOT)) as (port, pid):
        median, size = _crowd(port, KING_COUNTY, CLASSROOM), psutil.Process(pid).memory_info().rss
    measured = f"{median:.2g} s, in {size / MEGABYTE:,.0f} MB"
    return Result(f"Median rerun of {CLASSROOM} visitors, no errors", measured, "1.5 s", median <= 1.5)


def _beside_a_search(port: int) -> Result:
    rng = random.Random(VISITORS)
    with visiting(port, KING_COUNTY) as other, visiting(port, KING_COUNTY, "features") as searcher:
        alone = statistics.median(other.choose_features(_features(rng)) for _ in range(CHANGES))
        searcher.rerun(tab := WidgetState(id=searcher.ids["tabs"], string_value="Best model"))
        with ThreadPoolExecutor(1) as pool:
            search = pool.submit(
                searcher.rerun, tab, WidgetState(id=searcher.ids["Build the best model"], trigger_value=True)
            )
            times = []
            while not search.done():
                times.append(other.choose_features(_features(rng)))
    measured = f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s ({alone:.2f} s alone)"
    work = f"A rerun during another visitor's {search.result():.0f} s search"
    return Result(work, measured, "no freeze", max(times) < search.result() / 4)


def _memory() -> Result:
    """The visits come far faster than people would, so a closed page is let go after a second, not
    two minutes. The cache is small enough to fill early, so that any further growth is a leak.
    """
    sizes = []
    limits = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1", "FITBOARD_CACHE_MB": "256"}
    with serving("app.py", str(ROOT), **limits) as (port, pid):
        for visit in range(VISITS):
            with visiting(port) as client:
                client.upload("data.csv", csv_of(30_000, seed=visit))
            sizes.append(psutil.Process(pid).memory_info().rss / MEGABYTE)
    marks = [statistics.median(sizes[end - 10 : end]) for end in (50, 100, 150, 200)]
    measured = ", ".join(f"{size:,.0f}" for size in marks) + " MB"
    return Result(
        "Server memory after 50, 100, 150 and 200 visits, each with its own 4 MB upload",
        measured,
        "levels off",
        marks[3] < 1.1 * marks[1],
    )
