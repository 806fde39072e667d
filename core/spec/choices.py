"""The five kinds of choice that make up a `Spec`, in the order that an analysis meets them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field
from pydantic.dataclasses import dataclass

from .records import (
    MOST_ABSORBED,
    MOST_CLASSES,
    MOST_DERIVED,
    MOST_FOLDS,
    MOST_FURTHER_TARGETS,
    MOST_INSTRUMENTS,
    MOST_KNOTS,
    MOST_LEFT_OUT,
    MOST_PRODUCTS,
    STRICT,
    ColumnKind,
    Derived,
    Direction,
    Filter,
    Forecasting,
    Kind,
    Location,
    Meaning,
    PerceptronRule,
    Reading,
    Search,
    Shape,
    Split,
    Survival,
    Timeline,
)

# The choices that give a column a part to play, other than target or feature.
Role = Literal["weights", "frequency", "exposure", "group", "cluster"]
ROLES: tuple[Role, ...] = ("weights", "frequency", "exposure", "group", "cluster")
DESIGN_CHOICES = ("absorb", "instruments", "endogenous", "second_cluster")
Pairs = Annotated[tuple[tuple[str, str], ...], Field(max_length=MOST_PRODUCTS)]


@dataclass(frozen=True, config=STRICT, kw_only=True)
class Choices:
    def but(self, **changes: Any) -> Self:
        """Return a changed copy. Making one validates all of it, which is spared if nothing is new."""
        is_same = all(vars(self).get(name, ...) is value for name, value in changes.items())
        return self if is_same else replace(self, **changes)


@dataclass(frozen=True, config=STRICT, kw_only=True)
class DataChoices(Choices):
    """How the file becomes a table."""

    reading: Reading = Reading()
    kinds: tuple[ColumnKind, ...] = ()
    derived: Annotated[tuple[Derived, ...], Field(max_length=MOST_DERIVED)] = ()

    def kind_of(self, column: str) -> ColumnKind | None:
        return next((entry for entry in self.kinds if entry.column == column), None)

    def with_kind(
        self, column: str, kind: Kind, order: tuple[str, ...] | None = None, **changes: Any
    ) -> Self:
        old = self.kind_of(column) or ColumnKind(column, kind)
        order = old.order * (kind == old.kind) if order is None else order
        others = tuple(entry for entry in self.kinds if entry.column != column)
        return self.but(kinds=(*others, replace(old, kind=kind, order=order, **changes)))

    def with_meanings(self, column: str, kind: Kind, meanings: Mapping[str, Meaning | None]) -> Self:
        """`None` leaves a cell to the reader again."""
        cells = {**dict((self.kind_of(column) or ColumnKind(column, kind)).cells), **meanings}
        return self.with_kind(column, kind, cells=tuple(cell for cell in cells.items() if cell[1]))

    def with_derived(self, name: str, formula: str | None) -> Self:
        """A changed formula keeps its place, and `None` removes the column."""
        formulas = {old.name: old.formula for old in self.derived} | {name: formula}
        return self.but(
            derived=tuple(Derived(column, text) for column, text in formulas.items() if text is not None)
        )


@dataclass(frozen=True, config=STRICT, kw_only=True)
class TargetChoices(Choices):
    """What is predicted. `also` are further targets, and `cuts` turn a numeric target into classes.

    Fitboard itself writes `shares`, which is the number of rows if the target holds shares.
    """

    target: str
    also: Annotated[tuple[str, ...], Field(max_length=MOST_FURTHER_TARGETS)] = ()
    positive: str | None = None
    cuts: Annotated[tuple[float, ...], Field(max_length=MOST_CLASSES - 1)] = ()
    shares: Annotated[int, Field(ge=0)] = 0
    survival: Survival | None = None

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target, *self.also)


@dataclass(frozen=True, config=STRICT, kw_only=True)
class RowChoices(Choices):
    """Which rows are used, in which part, and what each counts for.

    `weights` are precisions, and a `frequency` is how many cases a row stands for. With `missing="auto"`, a
    model that reports standard errors trains on complete rows, and others fill the gaps. `subject` is the ID
    of whatever has several rows: `None` has Fitboard look for one, and "" says that there is none.
    Each level of an `absorb` column gets a fixed effect, which is not reported.
    """

    filters: Annotated[tuple[Filter, ...], Field(max_length=100)] = ()
    missing: Literal["auto", "fill", "drop"] = "auto"
    left_out: Annotated[
        tuple[Annotated[int, Field(ge=0, lt=2**31)], ...], Field(max_length=MOST_LEFT_OUT)
    ] = ()
    split: Split = Split()
    folds: Annotated[int, Field(ge=2, le=MOST_FOLDS)] = 5
    weights: str | None = None
    frequency: str | None = None
    exposure: str | None = None
    group: str | None = None
    cluster: str | None = None
    subject: str | None = None
    second_cluster: str | None = None
    absorb: Annotated[tuple[str, ...], Field(max_length=MOST_ABSORBED)] = ()
    instruments: Annotated[tuple[str, ...], Field(max_length=MOST_INSTRUMENTS)] = ()

    @property
    def design_columns(self) -> tuple[str, ...]:
        """Return the columns that every row needs, though they are neither features nor roles."""
        return (*self.absorb, *self.instruments, *filter(None, [self.second_cluster]))

    @property
    def roles(self) -> dict[Role, str]:
        return {role: column for role in ROLES if (column := getattr(self, role)) is not None}

    def with_split(self, **changes: Any) -> Self:
        """Change the split, which also returns its finer switches to their defaults."""
        changed = replace(self.split, **changes)
        renewed = replace(changed, divide_cases=True, fill_parts=True, na_is_group=False)
        return self if changed == self.split else self.but(split=renewed)

    def with_filter(self, new: Filter) -> Self:
        others = tuple(old for old in self.filters if old.column != new.column)
        return self.but(filters=others if new == Filter(new.column) else (*others, new))


@dataclass(frozen=True, config=STRICT, kw_only=True)
class TermChoices(Choices):
    """How features become terms. `features=None` takes every usable column.

    `centred` reports powers and products about the middle of their features. `exact_quantiles` takes medians
    and knots from every training row, however many. A smooth model has `surfaces` for pairs, up to `knots` in
    each curve, and `directions` that curves must keep.
    """

    features: tuple[str, ...] | None = None
    intercept: bool = True
    shapes: tuple[Shape, ...] = ()
    products: Pairs = ()
    location: Location | None = None
    centred: bool = False
    exact_quantiles: bool = False
    surfaces: Pairs = ()
    directions: tuple[tuple[str, Direction], ...] = ()
    knots: Annotated[int, Field(ge=2, le=MOST_KNOTS)] = MOST_KNOTS
    endogenous: tuple[str, ...] = ()  # the features that the instruments stand in for
    searched: bool = False  # a search chose the features
    search: Search | None = None

    @property
    def chosen(self) -> tuple[str, ...]:
        return self.features or ()

    @property
    def explanatory(self) -> tuple[str, ...]:
        """Return the columns that have terms."""
        place = (self.location.latitude, self.location.longitude) if self.location else ()
        return tuple(dict.fromkeys(self.chosen + place))

    @property
    def has_centring(self) -> bool:
        return bool(self.products) or any(shape.curve == "polynomial" for shape in self.shapes)

    def shape(self, column: str) -> Shape:
        return next((shape for shape in self.shapes if shape.column == column), None) or Shape(column)

    def with_shape(self, *columns: str, **changes: Any) -> Self:
        others = [shape for shape in self.shapes if shape.column not in columns]
        changed = [replace(self.shape(column), **changes) for column in columns]
        kept = [shape for shape in others + changed if shape != Shape(shape.column)]
        return self.but(shapes=tuple(sorted(kept, key=lambda shape: shape.column)))

    def with_direction(self, column: str, direction: Direction | None) -> Self:
        forced = {**dict(self.directions), column: direction}
        return self.but(directions=tuple((name, way) for name, way in forced.items() if way))


@dataclass(frozen=True, config=STRICT, kw_only=True)
class ModelChoices(Choices):
    """The family, by its name, and its options.

    `alpha=None` has ridge, lasso and elastic net choose their penalty by cross-validation, and leaves
    logistic regression without one. A smooth model learns the penalties that `strengths` lacks.
    `timeline=None` has Fitboard look for one.
    With a `forecast`, that takes the place of the family and the split.
    """

    model: str = "least-squares"
    log_target: bool = False
    alpha: Annotated[float, Field(ge=0, le=1e30)] | None = None
    l1_ratio: Annotated[float, Field(gt=0, lt=1)] = 0.5
    perceptron: PerceptronRule = PerceptronRule()
    quantile: Annotated[float, Field(ge=0.001, le=0.999)] = 0.5
    strengths: tuple[tuple[str, Annotated[float, Field(gt=0, le=1e100)]], ...] = ()
    impute: bool = False  # the training rows' gaps, many times over
    timeline: Timeline | None = None
    forecast: Forecasting | None = None
