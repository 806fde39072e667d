"""Learns the encoders: ranges and counts from every training row, quantiles from a fixed sample."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal, Protocol, TypeVar

import numpy as np

from ..arrays import Floats, Ints, median, sample_of, unrolled
from ..data.column import Column
from ..data.table import Table
from ..expressions.evaluator import Evaluator
from ..models.families.registry import family_of, learns_curves
from ..models.rows import THREADED_ROWS
from ..models.rows.threads import in_threads
from ..notes import Fix, InputError, leave_out
from ..progress import checkpoint
from ..settings import settings
from ..spec import Location, Shape, Spec
from ..words import names, quoted
from .cases import cases_in
from .centres import exact_centres
from .encoders import MISSING_LEVEL, POOLED_LEVEL, Category, Encoder, Place, Product, Quantity, Surface
from .encoding import Encoding, is_wide
from .smoothing import coarse, smooth_shape, with_curve
from .target import require_sane_size
from .uncentring import uncentred

Result = TypeVar("Result")
MOST_QUANTILE_ROWS = 1_000_000
MOST_PLACE_ROWS = 20_000
NO_LOCATION = Fix("drop location")


class Remember(Protocol):
    """A cache: gives the result stored under `key`, or computes it. The caller owns the storage."""

    def __call__(self, key: Hashable, compute: Callable[[], Result], /) -> Result: ...


def forget(_key: Hashable, compute: Callable[[], Result], /) -> Result:
    return compute()


@dataclass(frozen=True, eq=False)
class Extent:
    """The ends of a quantity's training values, and those values that its quantiles are taken from."""

    low: float
    high: float
    some: Floats


def learn_encoding(table: Table, rows: Ints, spec: Spec, remember: Remember = forget) -> Encoding:
    require_features(table, spec)
    counted, most = _counted(table, rows, spec)

    def learn(name: str) -> Quantity | Category:
        checkpoint()
        column, shape = table[name], spec.shape(name)
        if column.is_quantity:
            shape = smooth_shape(column, counted, spec) if learns_curves(spec) else shape
            return remember((shape, most), partial(learn_quantity, column, counted, shape, most))
        return remember(shape, partial(learn_category, column, counted, shape))

    learnt = (in_threads if len(rows) >= THREADED_ROWS else map)(learn, iter(spec.chosen))
    return combined(dict(zip(spec.chosen, learnt, strict=True)), table, rows, spec, remember)


def combined(
    mains: dict[str, Quantity | Category], table: Table, rows: Ints, spec: Spec, remember: Remember = forget
) -> Encoding:
    """Adds curves, pairs and the place. It refuses a design that is too large while that is only a list."""
    length, (rows, most) = len(rows), _counted(table, rows, spec)
    encoders: list[Encoder] = [
        with_curve(main, table, rows, spec) if learns_curves(spec) else main for main in mains.values()
    ]
    first = next((encoder for encoder in encoders if isinstance(encoder, Category)), None)
    if first and not family_of(spec).has_intercept(spec):
        # No intercept stands in for the baseline, so the first category keeps every level, as in R.
        encoders[encoders.index(first)] = replace(first, has_baseline=False)

    widths = {encoder.name: encoder.width for encoder in encoders}
    products: list[Encoder] = [
        Product(mains[a], mains[b]) for a, b in spec.products if a in mains and b in mains
    ]
    side = cache(lambda name: coarse(mains[name], table, rows, spec.knots))
    # A surface could undo a forced direction, so it waits while either of its features has one.
    free = mains.keys() - dict(spec.directions)
    products += [Surface(side(a), side(b)) for a, b in spec.surfaces if a in free and b in free]
    crossed = sum(product.width for product in products)
    coded = {encoder.name for encoder in encoders if is_wide(encoder) and family_of(spec).by_sums}
    _require_size(widths, coded, crossed + (spec.location.centres if spec.location else 0), length)
    encoders += products
    if spec.location:
        place = remember((spec.location, most), partial(learn_place, table, rows, spec.location, most))
        encoders.append(replace(place, compact=learns_curves(spec)))
    encoding = Encoding(tuple(encoders))
    if not encoding.terms:
        raise InputError(
            f"No feature varies in the training rows ({names(spec.explanatory)}), so there is nothing to fit."
        )
    # With no intercept, centring would change the model and not only the report of it.
    return encoding if spec.centred or family_of(spec).has_intercept(spec) else uncentred(encoding)


def _counted(table: Table, rows: Ints, spec: Spec) -> tuple[Ints, int]:
    """Each row as often as its frequency says, and how many of those a quantile may be taken from.

    Every row is there at least once, so that no level or extreme is lost to a sample.
    """
    most = max(len(rows) * spec.exact_quantiles, MOST_QUANTILE_ROWS)
    if (cases := cases_in(table, spec)) is None:
        return rows, most
    return np.concatenate([rows, rows[unrolled(cases[rows] - 1, MOST_QUANTILE_ROWS)]]), most


def _no_such_reference(shape: Shape, why: str) -> InputError:
    return InputError(
        f"{quoted(shape.reference)} cannot be the reference level of {quoted(shape.column)}: {why}.",
        Fix("drop reference", (shape.column,)),
    )


def learn_quantity(column: Column, rows: Ints, shape: Shape, most: int) -> Quantity:
    x = column.numbers(rows)
    x = x[~np.isnan(x)] if column.has_gaps else x
    some = x[sample_of(len(x), most)] if len(x) > most else x
    return quantity_from(Extent(float(x.min(initial=np.inf)), float(x.max(initial=-np.inf)), some), shape)


def quantity_from(extent: Extent, shape: Shape) -> Quantity:
    low, high, x = extent.low, extent.high, extent.some
    if not len(x):
        return Quantity(replace(shape, curve="line", flag_missing=False), 0.0, 0.0, 0.0, None)
    require_sane_size(shape.column, low, high)
    if shape.log and low < 0:
        raise InputError(
            f"{quoted(shape.column)} has negative values, so it has no logarithm.",
            Fix("drop log", (shape.column,)),
        )
    offset: Literal[0, 1] | None = None if not shape.log else 0 if low > 0 else 1
    marks = np.array([low, fill := median(x), high])
    least, middle, greatest = marks if offset is None else np.log(marks + offset)
    knots: tuple[float, ...] = ()
    if shape.curve in ("spline", "natural"):
        place = _knots if shape.curve == "spline" else _natural_knots
        knots = place(x if offset is None else np.log(x + offset), shape.degree, greatest - least)
    return Quantity(shape, fill, low, high, offset, _round(middle, greatest - least), knots)


def _knots(x: Floats, how_many: int, span: float) -> tuple[float, ...]:
    """Quantiles of the values above the smallest, because many columns are mostly zero."""
    inner = x[(x > x.min()) & (x < x.max())]
    if not len(inner):
        return ()
    quantiles = np.quantile(inner, np.arange(1, how_many + 1) / (how_many + 1), method="lower")
    return tuple(sorted({knot for q in quantiles if x.min() < (knot := _round(q, span)) < x.max()}))


def _natural_knots(x: Floats, inner: int, span: float) -> tuple[float, ...]:
    """The outer two are at the 5th and 95th percentiles. Where many rows tie, each value counts once."""
    for values in (x, np.unique(x)):
        knots = sorted(
            {
                _round(q, span)
                for q in np.quantile(values, np.linspace(0.05, 0.95, inner + 2), method="nearest")
            }
        )
        if len(knots) == inner + 2:
            break
    return tuple(knots) if len(knots) > 2 else ()


def _round(value: float, span: float) -> float:
    """Short enough to print in a term's name, so that the name is the exact formula."""
    return round(float(value), 4 - int(np.ceil(np.log10(span)))) if span > 0 else float(value)


def learn_category(column: Column, rows: Ints, shape: Shape) -> Category:
    levels = column.levels or ()
    return category_from(
        levels, np.roll(np.bincount(column.values[rows] + 1, minlength=len(levels) + 1), -1), shape
    )


def category_from(known: tuple[str, ...], sizes: Ints, shape: Shape) -> Category:
    """`sizes` has the training rows of each known level, and last of those that have none."""
    levels, total = (*known, None), sizes.sum()
    rare = (sizes > 0) & (sizes < shape.pool_below)
    common = np.flatnonzero((sizes > 0) & ~rare)
    members: list[tuple[str | None, ...]] = [(levels[at],) for at in common]
    labels, counts = [MISSING_LEVEL if level is None else level for (level,) in members], list(sizes[common])
    if rare.any():
        members.append(tuple(levels[at] for at in np.flatnonzero(rare)))
        labels.append(POOLED_LEVEL)
        counts.append(sizes[rare].sum())
    if shape.reference is not None and shape.reference not in labels:
        raise _no_such_reference(shape, f"the training rows have {names(labels)}")
    order = sorted(range(len(labels)), key=lambda at: labels[at] != shape.reference)
    shares = tuple(float(counts[at] / total) for at in order)
    return Category(
        shape.column, tuple(labels[at] for at in order), tuple(members[at] for at in order), shares
    )


def learn_place(table: Table, rows: Ints, location: Location, most: int) -> Place:
    for name in (location.latitude, location.longitude):
        if table[name].kind != "numeric":
            raise InputError(
                f"The location effect needs numbers, and {quoted(name)} is {table[name].kind}.", NO_LOCATION
            )
    latitude, longitude = (
        learn_quantity(table[name], rows, Shape(name), most)
        for name in (location.latitude, location.longitude)
    )
    shrink = float(np.cos(np.radians(latitude.fill))) if abs(latitude.fill) < 85 else 1.0
    # The last digit of a cosine depends on the processor.
    place = Place(latitude, longitude, round(shrink, 9), ())
    points = positions(place, table, rows)
    how_many = min(location.centres, len(np.unique(points, axis=0)))
    if how_many < 2:
        return place
    is_given = location.method == "given" and len(set(location.points)) > 1
    centres = np.unique(location.points if is_given else exact_centres(points, how_many), axis=0)
    distances = np.sort(np.linalg.norm(centres[:, None] - centres, axis=2), axis=1)
    bumps = np.column_stack([centres, distances[:, 1:3].mean(axis=1)])
    return replace(place, bumps=tuple(map(tuple, bumps.tolist())))


def positions(place: Place, table: Table, rows: Ints) -> Floats:
    evaluate = Evaluator(table, rows[sample_of(len(rows), MOST_PLACE_ROWS)])
    return np.column_stack([evaluate(part) for part in place.position])


def require_features(table: Table, spec: Spec) -> None:
    if not spec.explanatory:
        raise InputError("There is no usable feature. Choose a column that varies and is not an identifier.")
    for name in spec.explanatory:
        if name in spec.targets:
            raise InputError(f"{quoted(name)} is the target, so it cannot be a feature too.", leave_out(name))
        if table[name].is_quantity and (shape := spec.shape(name)).reference is not None:
            raise _no_such_reference(shape, f"it is {table[name].kind}. Make it nominal first")
        if spec.shape(name).seasons and table[name].kind != "date":
            raise InputError(
                f"Only a date has seasons, and {quoted(name)} is {table[name].kind}.", Fix("seasons", (name,))
            )
        if table[name].kind == "identifier":
            raise InputError(
                f"{quoted(name)} is an identifier: nearly every row has its own value, so a model could only "
                "memorise it. Leave it out, or change its kind if that is wrong.",
                leave_out(name),
            )


def _require_size(widths: dict[str, int], coded: set[str], extra: int, rows: int) -> None:
    """A coded category takes one cell in each row."""
    limits, terms = settings(), sum(widths.values()) + extra
    cells = rows * (terms - sum(widths[name] - 1 for name in coded))
    if terms <= limits.max_terms and cells <= limits.max_cells:
        return
    widest = max(widths, key=widths.__getitem__, default="")
    blamed = widths.get(widest, 0) > terms / 4 and (terms > limits.max_terms or widest not in coded)
    advice = f"{quoted(widest)} alone makes {widths[widest]:,}." if blamed else "Use fewer features or rows."
    raise InputError(
        f"This model would have {terms:,} terms and {cells:,} cells, "
        f"and the limits are {limits.max_terms:,} terms and {limits.max_cells:,} cells. {advice}",
        leave_out(widest) if blamed else None,
    )
