"""Which models have been scored on which test rows.

Looks are counted by the rows themselves and by what a model predicts for them, never by the settings:
many settings give the same rows, and many Specs the same model. Undo does not take a look back.
"""

import base64
import zlib
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..results.analysis import Analysis

SKETCH_LENGTH = 6
Sketch = tuple[float, ...]


@dataclass(frozen=True)
class Seen:
    """One set of test rows. The last two are what links have told of other people's looks."""

    data: str  # its digest
    rows: str
    models: tuple[Sketch, ...] = ()
    other_models: int = 0
    other_rows: int = 0


Looks = tuple[Seen, ...]


def packed(rows: Ints) -> str:
    mask = np.zeros(rows.max(initial=0) + 1, dtype=bool)
    mask[rows] = True
    return base64.b64encode(zlib.compress(np.packbits(mask).tobytes(), 1)).decode()


def _unpacked(rows: str) -> Bools:
    return np.unpackbits(np.frombuffer(zlib.decompress(base64.b64decode(rows)), np.uint8)).astype(bool)


def sketch(analysis: Analysis) -> Sketch:
    return sketch_of(np.concatenate([_shown(target) for target in analysis.every_target]))


def sketch_of(predicted: Floats) -> Sketch:
    """The size of the test predictions, then a few fixed mixtures of them."""
    mixtures = np.random.RandomState(0).normal(size=(SKETCH_LENGTH, len(predicted))) @ predicted
    spread = np.linalg.norm(predicted - predicted.mean()) + 1e-6 * np.linalg.norm(predicted)
    return tuple(np.nan_to_num(np.r_[spread, mixtures]).tolist())


def _shown(analysis: Analysis) -> Floats:
    """A class hides small changes of its score, so for classes both count."""
    predicted = analysis.part("test").predicted
    return (
        np.r_[predicted, np.tanh(analysis.part("test").eta.ravel() / 10)] if analysis.classes else predicted
    )


def _same_model(one: Sketch, other: Sketch) -> bool:
    return bool(np.allclose(one, other, rtol=0, atol=1e-7 * one[0]))


def seen_of(looks: Looks, data: str, rows: str) -> Seen:
    return next((seen for seen in looks if (seen.data, seen.rows) == (data, rows)), Seen(data, rows))


def _with(looks: Looks, new: Seen) -> Looks:
    if new == seen_of(looks, new.data, new.rows):
        return looks
    return (*(seen for seen in looks if (seen.data, seen.rows) != (new.data, new.rows)), new)


def with_look(looks: Looks, data: str, rows: str, model: Sketch) -> Looks:
    seen = seen_of(looks, data, rows)
    known = any(_same_model(model, earlier) for earlier in seen.models)
    return looks if known else _with(looks, replace(seen, models=(*seen.models, model)))


def with_told(looks: Looks, data: str, rows: str, models: int, rows_seen: int) -> Looks:
    """A link may be the visitor's own, so it counts only as far as it tells of more than is known."""
    seen = seen_of(looks, data, rows)
    others = max(seen.other_models, models - len(seen.models))
    return _with(looks, replace(seen, other_models=others, other_rows=max(seen.other_rows, rows_seen)))


def merged_looks(looks: Looks, more: Looks) -> Looks:
    for seen in more:
        for model in seen.models:
            looks = with_look(looks, seen.data, seen.rows, model)
        looks = with_told(looks, seen.data, seen.rows, len(seen.models) + seen.other_models, seen.other_rows)
    return looks


def counts(looks: Looks, data: str, rows: str) -> tuple[int, int]:
    """The models scored on exactly these rows, and how many of the rows were in other sets that were seen."""
    seen, fresh = seen_of(looks, data, rows), _unpacked(rows)
    total = int(fresh.sum())
    for other in looks:
        if other.data == data and other.rows != rows and (other.models or other.other_models):
            mask = _unpacked(other.rows)[: len(fresh)]
            fresh[: len(mask)] &= ~mask
    return len(seen.models) + seen.other_models, min(max(total - int(fresh.sum()), seen.other_rows), total)
