"""Names for the array types, and the one way in which long arrays are cut up or thinned."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import PlainSerializer, PlainValidator

from .progress import checkpoint

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bits = NDArray[np.uint64]


def _read_as(kind: type) -> PlainValidator:
    def read(stored: Any) -> NDArray[Any]:
        try:
            return np.array(stored, dtype=kind)
        except (TypeError, OverflowError) as error:
            raise ValueError("these are not numbers") from error

    return PlainValidator(read)


# The same arrays, where they are written to JSON as nested lists. NaN is written as null.
_AS_LISTS = PlainSerializer(lambda array: np.asarray(array).tolist())
StoredFloats = Annotated[Floats, _read_as(float), _AS_LISTS]
StoredInts = Annotated[Ints, _read_as(int), _AS_LISTS]

# About 2 MB of float64: a block stays in the processor's cache while it is worked on.
BLOCK_CELLS = 262_144


def row_blocks(rows: int, width: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    size = max(cells // max(width, 1), min(cells, 1024))
    for start in range(0, rows, size):
        checkpoint()
        yield slice(start, start + size)


def sample_of(count: int, most: int) -> Ints:
    """At most `most` positions out of `count`, in order, and the same ones every time."""
    if count <= most:
        return np.arange(count)
    return _sample_of(count, most)


@lru_cache(maxsize=16)
def _sample_of(count: int, most: int) -> Ints:
    # One from each stretch, at a random place: an even stride would alias with periodic rows.
    edges = np.linspace(0, count, most + 1).astype(np.int64)
    chosen = np.random.RandomState(0).randint(edges[:-1], edges[1:], dtype=np.int64)
    chosen.flags.writeable = False
    return chosen


def equal_bins(values: Floats, count: int) -> list[Ints]:
    """Positions of the values, from lowest to highest, in bins of equal size."""
    return np.array_split(np.argsort(values), max(1, min(count, len(values))))


def as_matrix(X: ArrayLike) -> Floats:
    matrix = np.asarray(X, dtype=np.float64)
    return matrix[:, None] if matrix.ndim == 1 else matrix


def median(values: Floats) -> float:
    """numpy's own selects twice, and looks for NaN. This selects once."""
    middle = len(values) // 2
    ordered = np.partition(values, middle)
    return float(ordered[middle] if len(values) % 2 else (ordered[:middle].max() + ordered[middle]) / 2)


def weighted_quantile(values: Floats, share: float, weights: Floats | None = None) -> float:
    """Take a quantile as if each value were repeated by its weight. Between two values, take their mean."""
    if weights is None:
        return float(np.quantile(values, share, method="averaged_inverted_cdf"))
    order = np.argsort(values, kind="stable")
    reached = np.cumsum(weights[order])
    ends = np.searchsorted(reached, share * reached[-1] * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(values[order[np.minimum(ends, len(values) - 1)]].mean())


def unrolled(frequency: Floats, most: int) -> Ints:
    """Each position as often as its frequency says, or an even sample of `most` of those."""
    ends = np.cumsum(frequency)
    return np.searchsorted(ends, sample_of(int(ends[-1]), most), side="right")


def random_groups(count: int, groups: int, clusters: Ints | None = None, seed: int = 0) -> Ints:
    """Deal so many rows into groups, the same way every time. Rows of one cluster stay together."""
    units = np.arange(count) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    return np.asarray(np.random.RandomState(seed).permutation(units.max(initial=-1) + 1)[units] % groups)
