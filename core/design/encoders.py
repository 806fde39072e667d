"""How one feature becomes terms. An encoder is plain data: what was learnt on the training rows."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field

from ..expressions.tree import ByLevel, Expression, Number, Value, above, call, clip
from ..lazy import lazy
from ..spec import Shape
from ..words import exact
from .seasons import season_terms

MISSING_LEVEL, POOLED_LEVEL = "(missing)", "(other)"
_POWERS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True, eq=False)
class Term:
    """The name is a label, and is never parsed. A term that runs from 0 to 1 is not standardised."""

    name: str
    expression: Expression
    unit_scale: bool = False


@dataclass(frozen=True)
class Quantity:
    """A number, a date or an ordinal's rank: filled, perhaps clipped and logged, then bent by a curve."""

    shape: Shape
    fill: float
    low: float
    high: float
    offset: Literal[0, 1] | None  # log(x + offset), or None for no log
    centre: float | None = 0.0  # for powers and products: a round number near the middle, on the logged scale
    knots: tuple[float, ...] = ()
    grid: tuple[float, ...] = ()  # where a smooth model's curve may bend
    shares: tuple[float, ...] = ()  # of the training rows, that lie at or near each point of the grid
    kind: Literal["quantity"] = "quantity"

    @property
    def name(self) -> str:
        return self.shape.column

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def width(self) -> int:
        return len(self.terms)

    @lazy
    def plain(self) -> Term:
        x: Expression = Number(self.name, self.fill)
        if self.shape.clip:
            x = clip(x, self.low, self.high)
        if self.offset is None:
            return Term(self.name, x)
        # A value that has no logarithm is taken as the smallest that training saw.
        x = call("+", above(x, -self.offset, x, self.low), self.offset)
        return Term(f"log({'1 + ' * self.offset}{self.name})", call("log", x))

    def about(self, origin: float) -> Term:
        name = f"({self.plain.name} {'+' if origin < 0 else '−'} {exact(abs(origin))})"
        return Term(name, call("-", self.plain.expression, origin))

    @lazy
    def factors(self) -> tuple[Term, ...]:
        """What it brings to a product. The other's weight is then its slope at this centre, or at 0."""
        return (self.plain if self.centre is None else self.about(self.centre),)

    @lazy
    def tents(self) -> tuple[Term, ...]:
        """Each is 1 at its own point of the grid and 0 at the others. Past the ends they stay as they are."""
        x = self.plain.expression
        ramps: list[Expression] = [
            clip(call("/", call("-", x, low), high - low), 0.0, 1.0) for low, high in pairwise(self.grid)
        ]
        return tuple(
            Term(f"{self.plain.name} near {exact(at)}", call("-", up, down), unit_scale=True)
            for at, up, down in zip(self.grid, [1.0, *ramps], [*ramps, 0.0], strict=False)
        )

    @lazy
    def bends(self) -> tuple[Term, ...]:
        """A natural spline is cubic between its knots and straight beyond them. This is Harrell's basis."""
        ramps = [
            Term(past.name + "₊", call("max", past.expression, 0)) for past in map(self.about, self.knots)
        ]
        if self.shape.curve != "natural" or not ramps:
            return tuple(ramps)
        (*inner, before, last), span = self.knots, self.knots[-1] - self.knots[0]
        cubes = [call("^", call("/", ramp.expression, span), 3) for ramp in ramps]
        return tuple(
            Term(
                f"{self.plain.name} spline {at + 1}",
                (
                    cubes[at]
                    - cubes[-2] * ((last - knot) / (last - before))
                    + cubes[-1] * ((before - knot) / (last - before))
                )
                * span,
            )
            for at, knot in enumerate(inner)
        )

    @lazy
    def seasons(self) -> tuple[Term, ...]:
        day, cycles = Number(self.name, self.fill), dict.fromkeys(self.shape.seasons)
        return tuple(
            Term(*term, unit_scale=True) for cycle in cycles for term in season_terms(self.name, day, cycle)
        )

    @lazy
    def terms(self) -> tuple[Term, ...]:
        (centred,), shape = self.factors, self.shape
        powers = range(2, shape.degree + 1 if shape.curve == "polynomial" else 0)
        gap = Term(f"{self.name} is missing", call("is missing", Number(self.name)), unit_scale=True)
        return (
            self.plain,
            *(
                Term(centred.name + str(n).translate(_POWERS), call("^", centred.expression, n))
                for n in powers
            ),
            *self.bends,
            *self.seasons,
            *self.tents,
            *[gap] * shape.flag_missing,
        )


@dataclass(frozen=True)
class Category:
    """A dummy for each group of levels but the baseline. `None` stands for a missing value."""

    name: str
    labels: tuple[str, ...]
    members: tuple[tuple[str | None, ...], ...]
    shares: tuple[float, ...]
    has_baseline: bool = True
    kind: Literal["category"] = "category"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def width(self) -> int:
        return len(self.labels) - self.has_baseline

    @lazy
    def group(self) -> ByLevel:
        """Return the position of the row's level among `members`, or −1."""
        return ByLevel(self.name, {level: at for at, group in enumerate(self.members) for level in group}, -1)

    @lazy
    def terms(self) -> tuple[Term, ...]:
        """An unseen level gets each level's share, and so the training-weighted average effect."""
        return tuple(
            Term(f"{self.name}={label}", call("indicator", self.group, at, share), unit_scale=True)
            for at, (label, share) in enumerate(zip(self.labels, self.shares, strict=True))
        )[self.has_baseline :]

    @property
    def factors(self) -> tuple[Term, ...]:
        return self.terms


@dataclass(frozen=True)
class Product:
    left: Quantity | Category
    right: Quantity | Category
    kind: Literal["product"] = "product"

    @property
    def name(self) -> str:
        return f"{self.left.name} × {self.right.name}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.left.name, self.right.name

    @property
    def width(self) -> int:
        return len(self.left.factors) * len(self.right.factors)

    @lazy
    def terms(self) -> tuple[Term, ...]:
        return tuple(
            Term(f"{a.name} × {b.name}", call("*", a.expression, b.expression), a.unit_scale and b.unit_scale)
            for a in self.left.factors
            for b in self.right.factors
        )


@dataclass(frozen=True)
class Surface:
    """What two features do together, beyond their own curves: a weight for each cell of a coarse grid."""

    left: Quantity | Category
    right: Quantity | Category
    kind: Literal["surface"] = "surface"

    @property
    def name(self) -> str:
        return f"{self.left.name} with {self.right.name}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.left.name, self.right.name

    @property
    def width(self) -> int:
        return len(cells_of(self.left)) * len(cells_of(self.right))

    @lazy
    def terms(self) -> tuple[Term, ...]:
        return tuple(
            Term(f"{a.name} × {b.name}", call("*", a.expression, b.expression), unit_scale=True)
            for a in cells_of(self.left)
            for b in cells_of(self.right)
        )


def cells_of(side: Quantity | Category) -> tuple[Term, ...]:
    return side.tents if isinstance(side, Quantity) else side.terms


@dataclass(frozen=True)
class Place:
    """A smooth surface over the map: Gaussian bumps, narrow where the training rows are dense."""

    latitude: Quantity
    longitude: Quantity
    shrink: float  # the length of a degree of longitude, in degrees of latitude
    bumps: tuple[tuple[float, float, float], ...]  # north, east and width
    compact: bool = False  # if each bump ends a few widths out, so that most are 0 at any place
    name: str = "location"
    kind: Literal["place"] = "place"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.latitude.name, self.longitude.name

    @property
    def width(self) -> int:
        return len(self.bumps)

    @lazy
    def position(self) -> tuple[Expression, Expression]:
        return self.latitude.plain.expression, call("*", self.longitude.plain.expression, self.shrink)

    @lazy
    def terms(self) -> tuple[Term, ...]:
        return tuple(
            Term(f"location {at + 1}", self._bump(*bump), True) for at, bump in enumerate(self.bumps)
        )

    def _bump(self, north: float, east: float, width: float) -> Value:
        squares = (call("^", call("-", *pair), 2) for pair in zip(self.position, (north, east), strict=True))
        if self.compact:
            return call(
                "^", call("max", call("-", 1.0, call("/", call("+", *squares), (2 * width) ** 2)), 0.0), 2
            )
        exponent = call("/", call("+", *squares), -2 * width**2)
        return call("exp", call("max", exponent, -50))  # smaller numbers would only slow the sums down


# One group of terms, which go in and out of a model together.
Encoder = Annotated[Quantity | Category | Product | Surface | Place, Field(discriminator="kind")]


def quantities_in(encoder: Encoder) -> list[str]:
    """Return the columns that it takes as numbers."""
    if isinstance(encoder, Product | Surface):
        return quantities_in(encoder.left) + quantities_in(encoder.right)
    return [] if isinstance(encoder, Category) else list(encoder.columns)
