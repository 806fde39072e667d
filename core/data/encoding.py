"""The design matrix: all the encoders of a Spec, side by side."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Protocol, TypeVar

import numpy as np

from ..arrays import Floats, Ints
from ..notes import InputError, Note, leave_out
from ..progress import checkpoint
from ..settings import settings
from ..spec import Spec
from ..words import count, names, number, quoted
from .features import (
    NO_LOCATION,
    Category,
    Encoder,
    Place,
    Product,
    Quantity,
    Term,
    learn_category,
    learn_place,
    learn_quantity,
)
from .places import may_be_coordinate
from .table import Table

Result = TypeVar("Result")


class Remember(Protocol):
    """A cache: gives the result stored under `key`, or computes it. The caller owns the storage."""

    def __call__(self, key: Hashable, compute: Callable[[], Result], /) -> Result: ...


def forget(_key: Hashable, compute: Callable[[], Result], /) -> Result:
    return compute()


@dataclass(frozen=True, eq=False)
class Encoding:
    encoders: tuple[Encoder, ...]

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(term for encoder in self.encoders for term in encoder.terms)

    @cached_property
    def groups(self) -> tuple[Ints, ...]:
        """The matrix columns of each encoder."""
        ends = accumulate((len(encoder.terms) for encoder in self.encoders), initial=0)
        return tuple(np.arange(start, end) for start, end in pairwise(ends))

    def matrix(self, table: Table, rows: Ints) -> Floats:
        X = np.empty((len(rows), len(self.terms)), order="F")
        columns = (column for encoder in self.encoders for column in encoder.encode(table, rows))
        for at, column in enumerate(columns):
            checkpoint()
            X[:, at] = column
        return X

    def scales(self, X: Floats) -> Floats:
        """What a penalty divides each column by: its population SD, or 1 for a dummy or a constant."""
        pairs = zip(self.terms, X.T, strict=True)
        return np.array(
            [1.0 if term.unit_scale or np.ptp(column) == 0 else column.std() for term, column in pairs]
        )


def learn_encoding(table: Table, rows: Ints, spec: Spec, remember: Remember = forget) -> Encoding:
    """Refuses a design that is too large while it is still only a list of names."""
    _require_features(table, spec)
    mains: dict[str, Quantity | Category] = {}
    for name in spec.chosen:
        checkpoint()
        column, shape = table[name], spec.shape(name)
        if column.is_quantity:
            mains[name] = remember(shape, partial(learn_quantity, table, rows, shape))
        else:
            mains[name] = remember(shape, partial(learn_category, column, rows, shape, True))
    encoders: list[Encoder] = list(mains.values())
    first = next((encoder for encoder in encoders if isinstance(encoder, Category)), None)
    if first and not _has_intercept(spec):
        # No intercept stands in for the baseline, so the first category keeps every level, as in R.
        encoders[encoders.index(first)] = replace(first, has_baseline=False)

    widths = {encoder.name: len(encoder.terms) for encoder in encoders}
    products = [Product(mains[a], mains[b]) for a, b in spec.products if a in mains and b in mains]
    crossed = sum(_width(product.left) * _width(product.right) for product in products)
    _require_size(widths, crossed + (spec.location.centres if spec.location else 0), len(rows))
    encoders += products
    if spec.location:
        encoders.append(remember(spec.location, partial(learn_place, table, rows, spec.location)))
    encoding = Encoding(tuple(encoders))
    if not encoding.terms:
        raise InputError(
            f"No feature varies in the training rows ({names(spec.inputs)}), so there is nothing to fit."
        )
    return encoding


def _has_intercept(spec: Spec) -> bool:
    return spec.perceptron.bias if spec.model == "perceptron" else spec.intercept


def _width(side: Quantity | Category) -> int:
    return 1 if isinstance(side, Quantity) else len(side.labels)


def _require_features(table: Table, spec: Spec) -> None:
    if not spec.inputs:
        raise InputError("There is no usable feature. Choose a column that varies and is not an identifier.")
    if spec.target in spec.inputs:
        raise InputError(
            f"{quoted(spec.target)} is the target, so it cannot be a feature too.", leave_out(spec.target)
        )
    for name in spec.inputs:
        if table[name].kind == "identifier":
            raise InputError(
                f"{quoted(name)} is an identifier: nearly every row has its own value, so a model could only "
                "memorise it. Leave it out, or change its kind if that is wrong.",
                leave_out(name),
            )


def _require_size(widths: dict[str, int], extra: int, rows: int) -> None:
    limits, terms = settings(), sum(widths.values()) + extra
    if terms <= limits.max_terms and terms * rows <= limits.max_cells:
        return
    widest = max(widths, key=widths.__getitem__, default="")
    blamed = widths.get(widest, 0) > terms / 4
    advice = f"{quoted(widest)} alone makes {widths[widest]:,}." if blamed else "Use fewer features or rows."
    raise InputError(
        f"This model would have {terms:,} terms on {rows:,} rows, "
        f"and the limits are {limits.max_terms:,} terms "
        f"and {limits.max_cells:,} cells. {advice}",
        leave_out(widest) if blamed else None,
    )


def encoding_notes(encoding: Encoding, table: Table, rows: Ints, which: str = "") -> list[Note]:
    """What was filled in, and which levels training never saw, among `rows`."""
    notes = []
    for encoder in encoding.encoders:
        if isinstance(encoder, Place) and not which:
            notes += _place_notes(encoder, table)
        elif isinstance(encoder, Category):
            notes += _unseen_notes(encoder, table, rows, which)
        elif isinstance(encoder, Quantity) and (column := table[encoder.name]).missing.any():
            fill = number(encoder.fill) if column.kind == "numeric" else column.text(encoder.fill)
            if missing := int(column.missing[rows].sum()):
                message = f"{quoted(column.name)} is missing in {count(missing, f'{which}row')}"
                notes.append(Note(f"{message}, which get the training median, {fill}.", column.name))
    return notes


def _place_notes(place: Place, table: Table) -> list[Note]:
    odd = [side.name for side in (place.latitude, place.longitude) if not may_be_coordinate(table[side.name])]
    message = (
        f"The location effect takes {names(odd)} for a position on the map, which it does not look like."
    )
    return [Note(message, odd[0], warning=True, fix=NO_LOCATION)] if odd else []


def _unseen_notes(encoder: Category, table: Table, rows: Ints, which: str) -> list[Note]:
    column = table[encoder.name]
    unseen = rows[encoder.groups(table, rows) < 0]
    if not len(unseen):
        return []
    levels = [column.text(code) if code >= 0 else "(missing)" for code in np.unique(column.values[unseen])]
    message = (
        f"{quoted(column.name)} has {names(levels)} in "
        f"{count(len(unseen), f'{which}row')} but never in training. "
        "Such rows get the average effect of the known levels."
    )
    return [Note(message, column.name)]
