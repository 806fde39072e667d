"""Every choice that a user can make. A result is a pure function of a table and one `Spec`.

Specs arrive from strangers, by link and by file, so each field is validated and each one that
sets an amount of work has a bound. Stored specs must open for ever: a new field needs a default
that keeps the old behaviour, and any other change needs a new `VERSION` with a migration.
"""

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import ConfigDict, Field, TypeAdapter
from pydantic.dataclasses import dataclass

from .models.families import FAMILIES, usual_model
from .models.families.family import SMOOTHING, Family, Option
from .storage.migrations.specs import from_version_2

VERSION = 3

_Record = TypeVar("_Record", bound="Spec | View")
Kind = Literal["numeric", "nominal", "ordinal", "date", "identifier"]
Curve = Literal["line", "polynomial", "spline"]
SplitMethod = Literal["random", "time", "group", "column", "hash"]
Separator = Literal[",", ";", "\t", "|", "spaces", "wide-spaces"]
Meaning = Literal["missing", "zero", "number", "level"]
Errors = Literal["classical", "HC1", "HC3"]
Direction = Literal["rises", "falls"]
Cost = Annotated[float, Field(gt=0, le=1e12)]
Percent = Annotated[int, Field(ge=0, le=100)]

KINDS: tuple[Kind, ...] = get_args(Kind)
OPTIONS: tuple[Option, ...] = get_args(Option)
# The choices that give a column a part to play, other than target or feature.
ROLES: tuple[Option, ...] = ("weights", "frequency", "exposure", "group", "cluster")
MOST_DEGREE = 10
MOST_CENTRES = 600
MOST_EPOCHS = 1000
MOST_FOLDS = 10
MOST_CLASSES = 20
MOST_PRODUCTS = 50
MOST_LEFT_OUT = 500
MOST_FURTHER_TARGETS = 10
MOST_HEADER_LINES = 60
MOST_KNOTS = 32
MOST_DERIVED = 30
LONGEST_FORMULA = 500
MOST_SEED = 2**31 - 1
# With fewer rows of shares, robust errors would be too small more often than the binomial's are.
FEWEST_SHARES_FOR_ROBUST = 20

_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True, config=_STRICT)
class Reading:
    """How to read a file. `None` leaves a setting to the reader.

    `first_rules` keeps the names and kinds that format version 1 gave, for what was stored with it.
    """

    encoding: Annotated[str, Field(pattern=r"^[\w -]{1,30}$")] | None = None
    separator: Separator | None = None
    decimal: Literal[".", ","] | None = None
    skip_rows: Annotated[int, Field(ge=0, le=200)] | None = None
    header_rows: Annotated[int, Field(ge=0, le=MOST_HEADER_LINES)] | None = None
    skip_footer: Annotated[int, Field(ge=0, le=1_000_000)] | None = None
    day_first: bool | None = None
    keep_case: bool = False
    keep_totals: bool = False
    sheet: str | None = None
    first_rules: bool = False

    def __post_init__(self) -> None:
        # Python also has codecs that are not for files, and some of them take quadratic time.
        if self.encoding and re.search("(?i)puny|idna|escape", self.encoding):
            raise ValueError(f"{self.encoding} is not an encoding for files")


@dataclass(frozen=True, config=_STRICT)
class ColumnKind:
    """`cells` says what single texts or numbers mean. `merged` joins levels that only look different."""

    column: str
    kind: Kind
    order: tuple[str, ...] = ()
    cells: Annotated[tuple[tuple[str, Meaning], ...], Field(max_length=500)] = ()
    merged: bool = False


@dataclass(frozen=True, config=_STRICT)
class Derived:
    """A column that is worked out from those before it."""

    name: Annotated[str, Field(min_length=1, max_length=200)]
    formula: Annotated[str, Field(max_length=LONGEST_FORMULA)]


@dataclass(frozen=True, config=_STRICT)
class Filter:
    """Keeps the rows between `low` and `high` (days since 1970 for a date) and not in `without`."""

    column: str
    low: float | None = None
    high: float | None = None
    without: tuple[str, ...] = ()


@dataclass(frozen=True, config=_STRICT)
class Split:
    """In a random or hashed split, rows with the same value in `column` stay together.

    `rules=1` rebuilds the splits of formats 1 and 2. They kept the cases of a row together, took NA for a
    group, and could leave a part empty.
    """

    train: Annotated[int, Field(ge=1, le=100)] = 60
    validation: Percent = 20
    test: Percent = 20
    seed: Annotated[int, Field(ge=0, le=MOST_SEED)] = 0
    method: SplitMethod = "random"
    column: str | None = None
    rules: Literal[1, 2] = 2

    def __post_init__(self) -> None:
        if self.train + self.validation + self.test != 100:
            raise ValueError("the train, validation and test shares must add up to 100")
        if self.column is None and not self.is_by_chance:
            raise ValueError("a split by time, group or column needs a column")

    @property
    def is_by_chance(self) -> bool:
        return self.method in ("random", "hash")


@dataclass(frozen=True, config=_STRICT)
class Shape:
    """How one feature enters the model. `degree` is the highest power, or the number of knots."""

    column: str
    log: bool = False
    curve: Curve = "line"
    degree: Annotated[int, Field(ge=1, le=MOST_DEGREE)] = 2
    clip: bool = False
    flag_missing: bool = False
    pool_below: Annotated[int, Field(ge=0, le=1_000_000)] = 0
    reference: str | None = None


@dataclass(frozen=True, config=_STRICT)
class Location:
    """`method` finds the centres. scikit-learn's depends on the processor, and is kept for version 1."""

    latitude: str
    longitude: str
    centres: Annotated[int, Field(ge=2, le=MOST_CENTRES)] = 40
    method: Literal["exact", "scikit-learn"] = "exact"


@dataclass(frozen=True, config=_STRICT)
class PerceptronRule:
    """With every switch off, this is the textbook rule."""

    standardise: bool = True
    bias: bool = True
    shuffle: bool = True
    average: bool = True
    max_epochs: Annotated[int, Field(ge=1, le=MOST_EPOCHS)] = 100
    tau: float = 0.0


TEXTBOOK_RULE = PerceptronRule(standardise=False, shuffle=False, average=False)  # with a bias


@dataclass(frozen=True, config=_STRICT)
class View:
    """Choices that change what is shown of a fit, and never the fit.

    `errors="auto"` clusters by the Spec's subject, and otherwise takes the family's default. `robust` is
    HC3 for the terms alone: unlike `errors`, it leaves the overall F classical.
    """

    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.5
    robust: bool = False
    interval: Literal["conformal", "classical"] = "conformal"
    level: Annotated[float, Field(ge=0.5, le=0.99)] = 0.9
    reveal_test: bool = False
    test_looks: Annotated[int, Field(ge=0)] = 0  # models scored on these test rows
    test_rows_seen: Annotated[int, Field(ge=0)] = 0  # how many of them were in other test sets that were seen
    errors: Errors | Literal["auto"] = "auto"
    joint: tuple[str, ...] = ()
    mean_interval: bool = False
    widen_for_gaps: bool = True  # an interval, where a value had to be filled in
    miss_cost: Cost = 1.0
    alarm_cost: Cost = 1.0  # of a false one


@dataclass(frozen=True, config=_STRICT, kw_only=True)
class Spec:
    """An analysis. `features=None` takes every usable column.

    `alpha=None` has ridge, lasso and elastic net choose their penalty by cross-validation, and
    leaves logistic regression without one. `cuts` turn a numeric target into classes. `also` are
    further targets. `exact_quantiles` takes medians and knots from every training row, however many.
    `weights` are precisions, and a `frequency` is how many rows a row stands for. `centred` reports
    powers and products about the middle of their features. A smooth model has `surfaces` for pairs,
    up to `knots` in each curve, and `directions` that curves must keep. It learns the penalties
    that `strengths` lacks.

    With `missing="auto"`, a model that reports standard errors trains on complete rows, and others fill
    the gaps. `subject` is the ID of whoever or whatever has several rows: `None` has Fitboard look for
    one, and "" says that there is none. Fitboard itself writes `shares`, the number of rows if the
    target holds shares, and `decided`, the choices that it made and nobody has changed.
    """

    target: str
    features: tuple[str, ...] | None = None
    model: str = usual_model(classifies=False)
    also: Annotated[tuple[str, ...], Field(max_length=MOST_FURTHER_TARGETS)] = ()
    reading: Reading = Reading()
    kinds: tuple[ColumnKind, ...] = ()
    filters: Annotated[tuple[Filter, ...], Field(max_length=100)] = ()
    missing: Literal["auto", "fill", "drop"] = "auto"
    left_out: Annotated[
        tuple[Annotated[int, Field(ge=0, lt=2**31)], ...], Field(max_length=MOST_LEFT_OUT)
    ] = ()
    split: Split = Split()
    folds: Annotated[int, Field(ge=2, le=MOST_FOLDS)] = 5
    intercept: bool = True
    log_target: bool = False
    shapes: tuple[Shape, ...] = ()
    products: Annotated[tuple[tuple[str, str], ...], Field(max_length=MOST_PRODUCTS)] = ()
    location: Location | None = None
    alpha: Annotated[float, Field(ge=0, le=1e30)] | None = None
    l1_ratio: Annotated[float, Field(gt=0, lt=1)] = 0.5
    positive: str | None = None
    cuts: Annotated[tuple[float, ...], Field(max_length=MOST_CLASSES - 1)] = ()
    perceptron: PerceptronRule = PerceptronRule()
    searched: bool = False
    exact_quantiles: bool = False
    derived: Annotated[tuple[Derived, ...], Field(max_length=MOST_DERIVED)] = ()
    centred: bool = False
    weights: str | None = None
    frequency: str | None = None
    exposure: str | None = None
    group: str | None = None
    cluster: str | None = None
    subject: str | None = None
    shares: Annotated[int, Field(ge=0)] = 0
    decided: tuple[Literal["cuts", "subject"], ...] = ()
    quantile: Annotated[float, Field(ge=0.001, le=0.999)] = 0.5
    surfaces: Annotated[tuple[tuple[str, str], ...], Field(max_length=MOST_PRODUCTS)] = ()
    directions: tuple[tuple[str, Direction], ...] = ()
    knots: Annotated[int, Field(ge=2, le=MOST_KNOTS)] = MOST_KNOTS
    strengths: tuple[tuple[str, Annotated[float, Field(gt=0, le=1e100)]], ...] = ()
    view: View = View()

    def __post_init__(self) -> None:
        if self.model not in FAMILIES:
            raise ValueError(f"there is no model {self.model!r}, only {', '.join(FAMILIES)}")
        for names in (
            self.targets,
            self.chosen,
            [shape.column for shape in self.shapes],
            [kind.column for kind in self.kinds],
            [column.name for column in self.derived],
        ):
            if len(set(names)) < len(names):
                raise ValueError("a column is listed twice")

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Spec":
        """Reads plain data as any release wrote it, in a script or a stored file."""
        if "also" not in fields and fields.keys() >= _VERSION_1_FIELDS:
            return from_version_1(fields)
        spec = validated(_with_centres_of_version_1(fields))
        if spec.has_centring and "centred" not in fields:  # the scripts of version 1 always centred
            spec = spec.but(centred=True)
        if spec.location and "method" not in fields["location"]:
            message = (
                'The location names no method, so its centres may vary by processor. Add "method": "exact".'
            )
            warnings.warn(message, stacklevel=2)
        # Version 1 left all but alpha in its scripts after a change of model, and they must still run.
        if left_over := [name for name in spec.idle_choices() if name != "alpha"]:
            warnings.warn(f"{', '.join(left_over)} has no effect with the model {spec.model}.", stacklevel=2)
        return spec.unset(left_over)

    def to_dict(self, *, brief: bool = False) -> dict[str, Any]:
        fields: dict[str, Any] = _ADAPTER.dump_python(self, mode="json", exclude_defaults=brief)
        if self.location:  # plain data that names no method is version 1's
            fields["location"]["method"] = self.location.method
        return fields | ({"centred": self.centred} if self.has_centring else {})

    @property
    def family(self) -> Family:
        return FAMILIES[self.model]

    @property
    def classifies(self) -> bool:
        return self.family.scoring.classifies

    @property
    def penalised(self) -> bool:
        return self.family.penalised(self)

    def takes(self, option: Option) -> bool:
        return option in self.family.options(self)

    def taken(self, *options: Option) -> list[Option]:
        return [option for option in options if self.takes(option)]

    @property
    def trials(self) -> str | None:
        """The column that would count a share's trials."""
        is_uncut = not self.cuts and self.positive is None
        can_count = is_uncut and self.takes("threshold") and self.takes("weights")
        return (self.weights or self.frequency) if can_count else None

    @property
    def is_binomial(self) -> bool:
        return self.shares > 0 and self.trials is not None

    @property
    def reports_errors(self) -> bool:
        return self.family.default_errors(self) is not None

    @property
    def repeated_by(self) -> str | None:
        """The subject, unless the model allows for it, or the user has named the clusters."""
        is_allowed_for = self.cluster or self.subject in (self.group, *self.explanatory)
        return None if is_allowed_for else self.subject or None

    @property
    def clustered_by(self) -> str | None:
        is_open = self.view.errors != "classical" if self.is_binomial else self.view.errors == "auto"
        return self.cluster or (
            self.repeated_by if is_open and not self.view.robust and self.takes("cluster") else None
        )

    @property
    def errors(self) -> Errors | Literal["clustered"]:
        """The robust errors of shares take the trials of a row for one cluster."""
        if self.clustered_by:
            return "clustered"
        if self.is_binomial and self.takes("errors"):
            is_few = self.view.errors == "auto" and self.shares < FEWEST_SHARES_FOR_ROBUST
            return "classical" if is_few or self.view.errors == "classical" else "clustered"
        if self.view.robust and self.view.errors in ("auto", "classical"):
            return "HC3"
        chosen = self.view.errors
        return self.family.default_errors(self) or "classical" if chosen == "auto" else chosen

    @property
    def has_robust_tests(self) -> bool:
        """`view.robust` alone leaves the overall F classical."""
        return self.errors != "classical" and (self.errors != "HC3" or self.view.errors == "HC3")

    @property
    def is_smooth(self) -> bool:
        return self.takes("knots")

    @property
    def has_centring(self) -> bool:
        return bool(self.products) or any(shape.curve == "polynomial" for shape in self.shapes)

    @property
    def roles(self) -> dict[Option, str]:
        return {role: column for role in ROLES if (column := getattr(self, role)) is not None}

    def idle_choices(self) -> list[Option]:
        """Those that are set, though the family ignores them. To ask for no robust errors is harmless."""
        ignored = (option for option in OPTIONS if not self.takes(option))
        return [
            option
            for option in ignored
            if self._option(option) != _DEFAULTS._option(option)
            and (option, self.view.errors) != ("errors", "classical")
        ]

    def without_idle(self) -> Self:
        return self.unset(self.idle_choices())

    def unset(self, options: Iterable[Option]) -> Self:
        spec = self
        for option in options:
            change = spec.with_view if hasattr(View, option) else spec.but
            spec = change(**{option: _DEFAULTS._option(option)})
        return spec

    def _option(self, option: Option) -> Any:
        return getattr(self.view if hasattr(View, option) else self, option)

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target, *self.also)

    @property
    def modelled(self) -> str:
        return f"log({self.target})" if self.log_target else self.target

    @property
    def chosen(self) -> tuple[str, ...]:
        return self.features or ()

    @property
    def explanatory(self) -> tuple[str, ...]:
        """The columns that have terms."""
        place = (self.location.latitude, self.location.longitude) if self.location else ()
        return tuple(dict.fromkeys(self.chosen + place))

    @property
    def inputs(self) -> tuple[str, ...]:
        """Every column that a prediction needs."""
        return tuple(dict.fromkeys([*self.explanatory, *filter(None, [self.exposure, self.group])]))

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that the analysis needs."""
        rows_by = filter(None, [self.split.column, self.subject, *(rule.column for rule in self.filters)])
        return (*self.targets, *self.inputs, *self.roles.values(), *rows_by)

    def shape(self, column: str) -> Shape:
        return next((shape for shape in self.shapes if shape.column == column), None) or Shape(column)

    def but(self, **changes: Any) -> Self:
        return _changed(self, changes)

    def deciding(self, **choices: Any) -> Self:
        """With choices that Fitboard has made, and may make anew."""
        return self.but(decided=tuple(sorted({*self.decided, *choices})), **choices)

    def without_view(self) -> Self:
        return self.in_view(_DEFAULTS.view)

    def in_view(self, view: View) -> Self:
        return self if view == self.view else self.but(view=view)

    def with_view(self, **changes: Any) -> Self:
        return self.in_view(_changed(self.view, changes))

    def with_errors(self, errors: Errors | Literal["auto"]) -> Self:
        return self.but(cluster=None).with_view(errors=errors, robust=False)

    def with_split(self, **changes: Any) -> Self:
        """A split that is changed follows today's rules."""
        changed = replace(self.split, **changes)
        return self if changed == self.split else self.but(split=replace(changed, rules=2))

    def with_direction(self, column: str, direction: Direction | None) -> Self:
        forced = {**dict(self.directions), column: direction}
        return self.but(directions=tuple((name, way) for name, way in forced.items() if way))

    def with_derived(self, name: str, formula: str | None) -> Self:
        """A changed formula keeps its place, and `None` removes the column."""
        formulas = {old.name: old.formula for old in self.derived} | {name: formula}
        return self.but(
            derived=tuple(Derived(own, text) for own, text in formulas.items() if text is not None)
        )

    def with_model(self, model: str) -> Self:
        """A penalty means something else to each model, so it does not carry over."""
        return self.but(model=model, alpha=None).without_idle()

    def for_target(self, name: str) -> Self:
        """The same analysis of one of the further targets. The first target's classes are its own."""
        return self.but(target=name, also=(), positive=None, cuts=(), strengths=(), shares=0)

    def with_also(self, further: Iterable[str]) -> Self:
        further = tuple(further)
        return self.without(*further).but(also=further) if self.features else self.but(also=further)

    def with_features(self, features: tuple[str, ...] | list[str]) -> Self:
        products, surfaces = (
            tuple(pair for pair in pairs if set(pair) <= set(features))
            for pairs in (self.products, self.surfaces)
        )
        joint = tuple(name for name in self.view.joint if name in features)
        return self.but(features=tuple(features), products=products, surfaces=surfaces).with_view(joint=joint)

    def without(self, *columns: str) -> Self:
        placed = self.location and {self.location.latitude, self.location.longitude} & set(columns)
        kept = self.with_features([name for name in self.chosen if name not in columns])
        return kept.but(location=None) if placed else kept

    def with_shape(self, *columns: str, **changes: Any) -> Self:
        others = [shape for shape in self.shapes if shape.column not in columns]
        changed = [replace(self.shape(column), **changes) for column in columns]
        kept = [shape for shape in others + changed if shape != Shape(shape.column)]
        return self.but(shapes=tuple(sorted(kept, key=lambda shape: shape.column)))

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

    def with_filter(self, new: Filter) -> Self:
        others = tuple(old for old in self.filters if old.column != new.column)
        return self.but(filters=others if new == Filter(new.column) else (*others, new))


def _changed(record: _Record, changes: dict[str, Any]) -> _Record:
    """Making a record validates all of it, which is spared where nothing changes."""
    is_same = all(vars(record).get(name, ...) is value for name, value in changes.items())
    return record if is_same else replace(record, **changes)


_ADAPTER = TypeAdapter(Spec)
_DEFAULTS = Spec(target="")
_VERSION_1_FIELDS = _DEFAULTS.to_dict().keys() - {
    "also",
    "exact_quantiles",
    "derived",
    "centred",
    "quantile",
    "subject",
    "shares",
    "decided",
    *ROLES,
    *SMOOTHING,
}


def validated(fields: Any) -> Spec:
    """Plain data of the current version."""
    return _ADAPTER.validate_python(fields)


def from_version_1(fields: dict[str, Any]) -> Spec:
    """Version 1 kept the choices of earlier models and ignored them, and its intervals ignored gaps."""
    spec = validated(from_version_2({**_with_centres_of_version_1(fields), "exact_quantiles": True}))
    return spec.but(centred=spec.has_centring).with_view(widen_for_gaps=False).without_idle()


def _with_centres_of_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    location = fields.get("location")
    return (
        {**fields, "location": {"method": "scikit-learn", **location}}
        if isinstance(location, dict)
        else fields
    )
