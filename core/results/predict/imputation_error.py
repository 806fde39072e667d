"""What it costs not to know a value: a case that was filled in gets a wider interval."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtrit

from ...arrays import Ints, sample_of
from ...data.table import Table
from ...design.encoding import Encoding
from ...expressions.tree import Value, call, sqrt, total
from ...models.links import Link
from .model import GroupEffects, Model

MOST_ROWS = 2000


@dataclass(frozen=True)
class FillUncertainty:
    """`reach` is how far the score may move, at the interval's level, once the column's value is known."""

    column: str
    reach: float


def fill_uncertainties(
    model: Model, table: Table, trained: Ints, level: float
) -> tuple[FillUncertainty, ...]:
    """Each column is blanked in training rows, to see how far their scores move.

    A row that lacked the value anyway does not move, so the gaps that calibration saw do not count twice.
    """
    rows, coefficients = trained[sample_of(len(trained), MOST_ROWS)], np.nan_to_num(model.fit.coefficients)
    members: dict[str, list[int]] = {}
    for at, encoder in enumerate(model.encoding.encoders):
        for name in encoder.columns:
            members.setdefault(name, []).append(at)
    uncertainties = []
    for name, positions in members.items():
        encoding = Encoding(tuple(model.encoding.encoders[at] for at in positions))
        terms, every = np.concatenate([model.encoding.groups[at] for at in positions]), np.arange(len(rows))
        columns = {other: table[other] for encoder in encoding.encoders for other in encoder.columns}
        known = Table(
            {n: replace(column, values=column.values[rows], odd=None) for n, column in columns.items()}
        )
        blank = replace(known[name], values=np.full(len(rows), np.nan if known[name].levels is None else -1))
        moves = (
            encoding.matrix(known, every) - encoding.matrix(known.with_columns(blank), every)
        ) @ coefficients[terms]
        uncertainties.append(
            FillUncertainty(name, float(ndtri((1 + level) / 2) * np.sqrt(np.mean(moves**2))))
        )
    return tuple(uncertainties)


def new_group_uncertainty(groups: GroupEffects, group_sd: float, level: float) -> FillUncertainty:
    """The mean of the groups and their spread are both estimated, from only so many groups."""
    seen = len(groups.levels)
    reach = stdtrit(max(seen - 1, 1), (1 + level) / 2) * group_sd * np.sqrt(1 + 1 / seen)
    return FillUncertainty(groups.column, float(reach))


def reach_of(uncertainties: tuple[FillUncertainty, ...], model: Model) -> Value:
    """Return how far a row's gaps could move it. Several are taken as independent."""
    return sqrt(total(model.filled_in[gap.column] * gap.reach**2 for gap in uncertainties))


def widened(lower: Value, upper: Value, eta: Value, link: Link, reach: Value) -> tuple[Value, Value]:
    """Add the reach of the gaps to the interval's own, as independent errors add, on the link's scale."""
    half_width = call("max", link.link(upper) - eta, 0.0)
    further = sqrt(half_width * half_width + reach * reach) - half_width
    return link.moved(lower, -further), link.moved(upper, further)
