"""How far each feature of new rows has moved from the training rows."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, sample_of
from ...data.table import Table
from ...design.derived import lineage
from ...spec import Derived, Spec
from ..predict.predictor import Predictor
from ..predict.profile import Bins, Profile
from ..predict.reasons import moves_in_units
from .batch import Batch

NOTABLE = 0.1  # the customary limit for the population stability index
CHANCE, DRAWS, MOST_ROWS = 0.01, 5000, 20_000


@dataclass(frozen=True, eq=False)
class Drift:
    """`shift` is how far its move takes the average prediction. The passing of time is no drift."""

    bins: Bins
    sizes: Ints
    psi: float
    shift: float
    has_drifted: bool
    new_levels: tuple[str, ...]

    @property
    def gaps(self) -> tuple[float, float]:
        """Return the share of missing values in training, and now."""
        return self.bins.sizes[-1] / self.bins.sizes.sum(), self.sizes[-1] / self.sizes.sum()


def stability_index(before: Ints, after: Ints) -> Floats:
    """Each bin gets half a row more, so that an empty one does not make it infinite."""
    used = (before + after) > 0
    old, new = (
        (sizes + used / 2) / (sizes + used / 2).sum(axis=-1, keepdims=True) for sizes in (before, after)
    )
    return np.asarray(((new - old) * np.log(np.where(used, new, 1) / np.where(used, old, 1))).sum(axis=-1))


def drifts_of(predictor: Predictor, profile: Profile, batch: Batch) -> list[Drift]:
    """The largest effect on the predictions comes first."""
    shifts, known = (
        _shifts(predictor, profile, batch.table, batch.rows),
        {i.name: i for i in predictor.inputs},
    )
    found = []
    for bins, sizes, levels in zip(profile.bins, batch.counts.sizes, batch.counts.levels, strict=True):
        psi = float(stability_index(bins.sizes, sizes))
        has_drifted = (
            psi > NOTABLE and not bins.is_time and _p_value(bins.sizes, sizes) < CHANCE / len(profile.bins)
        )
        new = tuple(sorted(levels.difference(known[bins.column].levels or ())))
        found.append(Drift(bins, sizes, psi, shifts.get(bins.column, 0.0), has_drifted, new))
    return sorted(found, key=lambda drift: -abs(drift.shift))


def _p_value(before: Ints, after: Ints) -> float:
    """Draw both samples from one source many times. The usual χ² law fails where bins are nearly empty."""
    random, shares = np.random.default_rng(0), (before + after) / (before + after).sum()
    drawn = stability_index(*(random.multinomial(sizes.sum(), shares, DRAWS) for sizes in (before, after)))
    return float((drawn >= stability_index(before, after)).mean())


def _shifts(predictor: Predictor, profile: Profile, table: Table, rows: Ints) -> dict[str, float]:
    """A part that several columns make is shared among them."""
    model, shifts = predictor.outputs[0].model, dict[str, float]()
    moves = moves_in_units(
        model, profile.contributions, table, rows[sample_of(len(rows), MOST_ROWS)], linearised=True
    )
    derived = tuple(Derived(known.name, known.formula) for known in predictor.inputs if known.formula)
    given = {bins.column for bins in profile.bins}
    for part, shift in zip(profile.contributions, moves.mean(axis=0), strict=True):
        sources = lineage(Spec(target="", derived=derived), part.columns(model)) & given
        shifts |= {name: shifts.get(name, 0.0) + float(shift) / len(sources) for name in sources}
    return shifts
