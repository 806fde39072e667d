"""The columns of a research design: absorbed categories, instruments and a second set of clusters."""

from collections import Counter

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..data.table import Table
from ..notes import Fix, InputError, Note, leave_out
from ..spec import Spec
from ..words import count, listed, names, quoted
from .derived import lineage
from .encoding import Encoding

MOST_INSTRUMENT_LEVELS = 200
ALONE, ALL_ZERO = "alone in an absorbed group", "in an absorbed group whose counts are all 0"


def absorbed_codes(table: Table, spec: Spec) -> Ints | None:
    return np.column_stack([table[name].values for name in spec.absorb]) if spec.absorb else None


def instrument_columns(table: Table, spec: Spec) -> dict[str, Floats]:
    """A category gives a dummy for each level but the first."""
    found = {}
    for column in (table[name] for name in spec.instruments):
        if column.is_quantity:
            found[column.name] = column.numbers()
        elif not 1 < len(levels := column.levels or ()) <= MOST_INSTRUMENT_LEVELS:
            raise InputError(
                f"An instrument is a number, or a category of 2 to {MOST_INSTRUMENT_LEVELS} levels, "
                f"and {quoted(column.name)} is neither."
            )
        else:
            found |= {
                f"{column.name}={name}": 1.0 * (column.values == at) for at, name in enumerate(levels) if at
            }
    return found


def endogenous_terms(encoding: Encoding, spec: Spec) -> Bools:
    """Whatever is made from an endogenous feature is endogenous too."""
    is_made_of = [
        bool(spec.endogenous and lineage(spec, e.columns) & set(spec.endogenous)) for e in encoding.encoders
    ]
    return np.repeat(is_made_of, [encoder.width for encoder in encoding.encoders])


def require_design(spec: Spec) -> None:
    for name in set(spec.explanatory) & {*spec.absorb, *spec.instruments}:
        raise InputError(
            f"{quoted(name)} is {'absorbed' if name in spec.absorb else 'an instrument'}, "
            "so it cannot be a feature too.",
            leave_out(name),
        )
    for name in set(spec.explanatory) & set(spec.event_columns):
        raise InputError(
            f"{quoted(name)} is part of the outcome, so it cannot be a feature too.", leave_out(name)
        )
    if spec.survival and spec.also:
        raise InputError("A time to an event must be the only target.", Fix("one target"))
    plain = Fix("no instruments")
    if strangers := [name for name in spec.endogenous if name not in spec.chosen]:
        raise InputError(f"An endogenous column must be a feature, and {quoted(strangers[0])} is not.", plain)
    if spec.endogenous and not spec.instruments:
        raise InputError(
            f"There are too few instruments: {names(spec.endogenous)} needs at least one.", plain
        )
    if spec.instruments and not spec.endogenous:
        raise InputError(
            f"Name the endogenous feature that {names(spec.instruments)} is to stand in for.", plain
        )
    if spec.second_cluster and spec.cluster in (None, spec.second_cluster):
        raise InputError("Clustering two ways needs two different columns.", Fix("errors", ("auto",)))


def informative(codes: Ints, frequency: Floats | None, counts: Floats | None) -> tuple[Bools, Counter[str]]:
    """Mark the rows that their group's effect does not fit by itself, and count the others.

    Kept, they would add nothing but make the errors too small. Dropping one row can leave another alone.
    """
    kept, lost, size = np.ones(len(codes), dtype=bool), Counter[str](), -1
    tests = {ALONE: np.ones(len(codes)) if frequency is None else frequency}
    tests = tests if counts is None else {ALL_ZERO: 2.0 * (counts > 0)} | tests
    while size != (size := lost.total()):
        for reason, values in tests.items():
            for category in codes.T:
                sums = np.bincount(category, values * kept)
                if (is_idle := sums < 2).any():
                    idle = kept & is_idle[category]
                    lost[reason] += int(idle.sum())
                    kept &= ~idle
    return kept, +lost


def idle_notes(lost: Counter[str]) -> list[Note]:
    said = listed(f"{count(rows, 'row')} {reason}" for reason, rows in lost.items())
    return [Note("absorbed rows", f"Left out of training: {said}.", decision=True)] * bool(lost)
