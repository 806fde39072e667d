"""How one feature becomes columns of the matrix. Each encoder is learnt on the training rows only."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np

from ..arrays import Floats, Ints, sample_of
from ..notes import Fix, InputError
from ..spec import Location, Shape
from ..words import exact, quoted
from .table import Column, Table
from .target import require_sane_size

MISSING_LEVEL, POOLED_LEVEL = "(missing)", "(other)"
NO_LOCATION = Fix("Remove the location effect", lambda spec: spec.but(location=None))
_POWERS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Term:
    """The name is a label, and is never parsed. A term that runs from 0 to 1 is not standardised."""

    name: str
    unit_scale: bool = False


class Encoder(Protocol):
    """One group of terms, which go in and out of a model together."""

    @property
    def name(self) -> str: ...

    @property
    def terms(self) -> tuple[Term, ...]: ...

    def encode(self, table: Table, rows: Ints) -> Iterator[Floats]: ...


@dataclass(frozen=True)
class Quantity:
    """A number, a date or an ordinal's rank: filled, perhaps clipped and logged, then bent by a curve."""

    shape: Shape
    fill: float
    low: float
    high: float
    offset: Literal[0, 1] | None  # log(x + offset), or None for no log
    centre: float = 0.0  # a round number near the middle, on the logged scale
    knots: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return self.shape.column

    @property
    def base_name(self) -> str:
        return {None: self.name, 0: f"log({self.name})", 1: f"log(1 + {self.name})"}[self.offset]

    def name_about(self, origin: float) -> str:
        return f"({self.base_name} {'+' if origin < 0 else '−'} {exact(abs(origin))})"

    @property
    def powers(self) -> range:
        return range(2, self.shape.degree + 1 if self.shape.curve == "polynomial" else 0)

    @property
    def terms(self) -> tuple[Term, ...]:
        return (
            Term(self.base_name),
            *(Term(self.name_about(self.centre) + str(power).translate(_POWERS)) for power in self.powers),
            *(Term(self.name_about(knot) + "₊") for knot in self.knots),
            *([Term(f"{self.name} is missing", unit_scale=True)] if self.shape.flag_missing else []),
        )

    def base(self, table: Table, rows: Ints) -> Floats:
        column = table[self.name]
        x = column.numbers(rows)
        if column.missing.any():
            x = np.where(np.isnan(x), self.fill, x)
        if self.shape.clip:
            x = np.clip(x, self.low, self.high)
        # A value that has no logarithm is taken as the smallest that training saw.
        return x if self.offset is None else np.log(np.where(x + self.offset > 0, x, self.low) + self.offset)

    def encode(self, table: Table, rows: Ints) -> Iterator[Floats]:
        x = self.base(table, rows)
        yield x
        yield from ((x - self.centre) ** power for power in self.powers)
        yield from (np.maximum(x - knot, 0) for knot in self.knots)
        if self.shape.flag_missing:
            yield table[self.name].missing[rows].astype(float)


@dataclass(frozen=True)
class Category:
    """A dummy for each group of levels but the baseline. `None` stands for a missing value."""

    name: str
    labels: tuple[str, ...]
    members: tuple[tuple[str | None, ...], ...]
    shares: tuple[float, ...]
    has_baseline: bool = True

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(
            Term(f"{self.name}={label}", unit_scale=True) for label in self.labels[self.has_baseline :]
        )

    def groups(self, table: Table, rows: Ints) -> Ints:
        """Each row's group, or −1 for a level that training never saw."""
        column = table[self.name]
        group = {level: at for at, levels in enumerate(self.members) for level in levels}
        lookup = [group.get(level, -1) for level in (*(column.levels or ()), None)]
        return np.asarray(np.array(lookup, dtype=np.int32)[column.values[rows]])

    def encode(self, table: Table, rows: Ints) -> Iterator[Floats]:
        groups = self.groups(table, rows)
        unseen = np.flatnonzero(groups < 0)
        for at in range(self.has_baseline, len(self.labels)):
            dummy = (groups == at).astype(float)
            dummy[unseen] = self.shares[at]  # so it gets the training-weighted average effect
            yield dummy


@dataclass(frozen=True)
class Product:
    """Quantities are centred first, so each one's own weight is its slope at the other's centre."""

    left: Quantity | Category
    right: Quantity | Category

    @property
    def name(self) -> str:
        return f"{self.left.name} × {self.right.name}"

    @property
    def terms(self) -> tuple[Term, ...]:
        left, right = (
            (Term(side.name_about(side.centre)),) if isinstance(side, Quantity) else side.terms
            for side in (self.left, self.right)
        )
        return tuple(Term(f"{a.name} × {b.name}", a.unit_scale and b.unit_scale) for a in left for b in right)

    def encode(self, table: Table, rows: Ints) -> Iterator[Floats]:
        left, right = (
            [side.base(table, rows) - side.centre]
            if isinstance(side, Quantity)
            else list(side.encode(table, rows))
            for side in (self.left, self.right)
        )
        return (a * b for a in left for b in right)


@dataclass(frozen=True, eq=False)
class Place:
    """A smooth surface over the map: Gaussian bumps, narrow where the training rows are dense."""

    latitude: Quantity
    longitude: Quantity
    centres: Floats
    widths: Floats
    name: str = "location"

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(Term(f"location {at + 1}", unit_scale=True) for at in range(len(self.centres)))

    def points(self, table: Table, rows: Ints) -> Floats:
        """A degree of longitude shrinks towards the poles."""
        shrink = np.cos(np.radians(self.latitude.fill)) if abs(self.latitude.fill) < 85 else 1.0
        return np.column_stack([self.latitude.base(table, rows), self.longitude.base(table, rows) * shrink])

    def encode(self, table: Table, rows: Ints) -> Iterator[Floats]:
        north, east = self.points(table, rows).T.copy()
        for (centre_north, centre_east), width in zip(self.centres, self.widths, strict=True):
            distance = ((north - centre_north) ** 2 + (east - centre_east) ** 2) / width**2
            yield np.exp(-np.minimum(distance / 2, 50))  # smaller numbers would only slow the sums down


def learn_quantity(table: Table, rows: Ints, shape: Shape) -> Quantity:
    column = table[shape.column]
    x = column.numbers(rows)
    x = x[~np.isnan(x)]
    require_sane_size(column.name, x)
    if not len(x):
        return Quantity(replace(shape, curve="line", flag_missing=False), 0.0, 0.0, 0.0, None)
    low, high = float(x.min()), float(x.max())
    if shape.log and low < 0:
        raise InputError(
            f"{quoted(column.name)} has negative values, so it has no logarithm.",
            Fix("Use it without the log", lambda spec: spec.with_shape(shape.column, log=False)),
        )
    offset: Literal[0, 1] | None = None if not shape.log else 0 if low > 0 else 1
    plain = Quantity(shape, float(np.median(x)), low, high, offset)
    middle = plain.fill if offset is None else float(np.log(plain.fill + offset))
    x = x if offset is None else np.log(x + offset)
    span = float(np.ptp(x))
    knots = _knots(x, shape.degree, span) if shape.curve == "spline" else ()
    return replace(plain, centre=_round(middle, span), knots=knots)


def _knots(x: Floats, how_many: int, span: float) -> tuple[float, ...]:
    """Quantiles of the values above the smallest, because many columns are mostly zero."""
    inner = x[(x > x.min()) & (x < x.max())]
    if not len(inner):
        return ()
    quantiles = np.quantile(inner, np.arange(1, how_many + 1) / (how_many + 1), method="lower")
    return tuple(sorted({knot for q in quantiles if x.min() < (knot := _round(q, span)) < x.max()}))


def _round(value: float, span: float) -> float:
    """Short enough to print in a term's name, so that the name is the exact formula."""
    return round(float(value), 4 - int(np.ceil(np.log10(span)))) if span > 0 else float(value)


def learn_category(column: Column, rows: Ints, shape: Shape, has_baseline: bool) -> Category:
    levels = (*(column.levels or ()), None)
    sizes = np.roll(np.bincount(column.values[rows] + 1, minlength=len(levels)), -1)
    rare = (sizes > 0) & (sizes < shape.pool_below)
    own = np.flatnonzero((sizes > 0) & ~rare)
    members: list[tuple[str | None, ...]] = [(levels[at],) for at in own]
    labels, counts = [MISSING_LEVEL if level is None else level for (level,) in members], list(sizes[own])
    if rare.any():
        members.append(tuple(levels[at] for at in np.flatnonzero(rare)))
        labels.append(POOLED_LEVEL)
        counts.append(sizes[rare].sum())
    shares = tuple(float(size / len(rows)) for size in counts)
    return Category(column.name, tuple(labels), tuple(members), shares, has_baseline)


def learn_place(table: Table, rows: Ints, location: Location) -> Place:
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    for name in (location.latitude, location.longitude):
        if table[name].kind != "numeric":
            raise InputError(
                f"The location effect needs numbers, and {quoted(name)} is {table[name].kind}.",
                NO_LOCATION,
            )
    latitude, longitude = (
        learn_quantity(table, rows, Shape(name)) for name in (location.latitude, location.longitude)
    )
    place = Place(latitude, longitude, np.empty((0, 2)), np.empty(0))
    points = place.points(table, rows[sample_of(len(rows), 20_000)])
    how_many = min(location.centres, len(np.unique(points, axis=0)))
    if how_many < 2:
        return place
    # With several threads k-means adds in a varying order, and a link would not give the same numbers.
    with threadpool_limits(1, user_api="openmp"):
        centres = (
            KMeans(how_many, init="random", n_init=1, max_iter=20, random_state=0)
            .fit(points)
            .cluster_centers_
        )
    centres = np.unique(centres, axis=0)
    distances = np.sort(np.linalg.norm(centres[:, None] - centres, axis=2), axis=1)
    return replace(place, centres=centres, widths=distances[:, 1:3].mean(axis=1))
