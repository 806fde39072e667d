"""The small records inside a `Spec`, and the limits on them.

Specs arrive from strangers, by link and by file, so each field is validated and each one that
sets an amount of work has a bound.
"""

import re
from typing import Annotated, Literal, get_args

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

Kind = Literal["numeric", "nominal", "ordinal", "date", "identifier"]
Curve = Literal["line", "polynomial", "natural", "spline"]
SplitMethod = Literal["random", "time", "group", "column", "hash"]
Separator = Literal[",", ";", "\t", "|", "spaces", "wide-spaces"]
Meaning = Literal["missing", "zero", "number", "level"]
Errors = Literal["classical", "HC1", "HC3"]
Direction = Literal["rises", "falls"]
Cycle = Literal["weekday", "month", "year"]
Period = Literal["day", "week", "month", "quarter", "year"]
SearchMethod = Literal["forward", "backward", "best subset", "lasso path"]
Criterion = Literal["cross-validation", "BIC"]
Cost = Annotated[float, Field(gt=0, le=1e12)]
Percent = Annotated[int, Field(ge=0, le=100)]

KINDS: tuple[Kind, ...] = get_args(Kind)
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
MOST_ABSORBED = 3
MOST_INSTRUMENTS = 50
MOST_HORIZON = 366
MOST_PLANNED = 10_000
MOST_SEED = 2**31 - 1

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True, config=STRICT)
class Reading:
    """How to read a file. `None` leaves a setting to the reader.

    `names` replace the header's, and the columns in `as_text` are never parsed. `keep_codes` takes 999 and
    postcodes for numbers. With `ignore_formats`, cells mean what they would as plain text: 40% is 0.4.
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
    names: tuple[str, ...] = ()
    as_text: tuple[str, ...] = ()
    keep_codes: bool = False
    ignore_formats: bool = False

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            raise ValueError("a column is named twice")
        # Python also has codecs that are not for files, and some of them take quadratic time.
        if self.encoding and re.search("(?i)puny|idna|escape", self.encoding):
            raise ValueError(f"{self.encoding} is not an encoding for files")


@dataclass(frozen=True, config=STRICT)
class ColumnKind:
    """`cells` says what single texts or numbers mean. `merged` joins levels that only look different."""

    column: str
    kind: Kind
    order: tuple[str, ...] = ()
    cells: Annotated[tuple[tuple[str, Meaning], ...], Field(max_length=500)] = ()
    merged: bool = False


@dataclass(frozen=True, config=STRICT)
class Derived:
    """A column that is worked out from those before it."""

    name: Annotated[str, Field(min_length=1, max_length=200)]
    formula: Annotated[str, Field(max_length=LONGEST_FORMULA)]


@dataclass(frozen=True, config=STRICT)
class Filter:
    """Keeps the rows between `low` and `high` (days since 1970 for a date) and not in `without`."""

    column: str
    low: float | None = None
    high: float | None = None
    without: tuple[str, ...] = ()


@dataclass(frozen=True, config=STRICT)
class Split:
    """In a random or hashed split, rows with the same value in `column` stay together.

    `divide_cases` parts the cases that one row stands for. `fill_parts` moves a cut in time so that no part
    is empty. With `na_is_group`, the rows whose group is written NA are one more group.
    """

    train: Annotated[int, Field(ge=1, le=100)] = 60
    validation: Percent = 20
    test: Percent = 20
    seed: Annotated[int, Field(ge=0, le=MOST_SEED)] = 0
    method: SplitMethod = "random"
    column: str | None = None
    divide_cases: bool = True
    fill_parts: bool = True
    na_is_group: bool = False

    def __post_init__(self) -> None:
        if self.train + self.validation + self.test != 100:
            raise ValueError("the train, validation and test shares must add up to 100")
        if self.column is None and not self.is_by_chance:
            raise ValueError("a split by time, group or column needs a column")

    @property
    def is_by_chance(self) -> bool:
        return self.method in ("random", "hash")


@dataclass(frozen=True, config=STRICT)
class Shape:
    """How one feature enters the model. `degree` is the highest power, or the number of knots.

    A "natural" spline is a smooth cubic one, and a plain "spline" is a broken line.
    A date's `seasons` add a term for each weekday, for each month, or for a smooth yearly cycle.
    """

    column: str
    log: bool = False
    curve: Curve = "line"
    degree: Annotated[int, Field(ge=1, le=MOST_DEGREE)] = 2
    clip: bool = False
    flag_missing: bool = False
    pool_below: Annotated[int, Field(ge=0, le=1_000_000)] = 0
    reference: str | None = None
    seasons: Annotated[tuple[Cycle, ...], Field(max_length=3)] = ()


@dataclass(frozen=True, config=STRICT)
class Location:
    """Centres come from exact k-means, or are "given" as `points`, each north and east."""

    latitude: str
    longitude: str
    centres: Annotated[int, Field(ge=2, le=MOST_CENTRES)] = 40
    method: Literal["exact", "given"] = "exact"
    points: Annotated[tuple[tuple[float, float], ...], Field(max_length=MOST_CENTRES)] = ()


@dataclass(frozen=True, config=STRICT)
class Timeline:
    """The columns that make a table a series, with a row for each period of each `series`.

    If `time` is a year, `within` may hold its month or quarter. With no `time`, the table is no series.
    """

    time: str = ""
    within: str | None = None
    series: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.time, self.within, self.series]))


@dataclass(frozen=True, config=STRICT)
class Survival:
    """The target is a duration, and the `event` column has the value `happened` where it ended in the event.

    With a `start` date, the target is the end date, and a blank one has lasted `until` that day. Risks are
    of the event by the `horizon`.
    """

    event: str | None = None
    happened: str | None = None
    start: str | None = None
    until: Annotated[float, Field(ge=-400_000, le=400_000)] | None = None
    horizon: Annotated[float, Field(gt=0, le=1e15)] | None = None
    skip_negative: bool = False  # leave out the rows that end before they start

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.event, self.start]))

    @property
    def is_settled(self) -> bool:
        return bool(self.horizon and (self.happened or not self.event) and (self.until or not self.start))


@dataclass(frozen=True, config=STRICT)
class Search:
    """How features were selected, and `without` which columns, so that a bootstrap can do it again."""

    method: SearchMethod = "forward"
    criterion: Criterion = "cross-validation"
    simplest: bool = False
    without: tuple[str, ...] = ()


@dataclass(frozen=True, config=STRICT)
class Planned:
    """A feature's value in the future period that holds this `day`, for one `series` or for all."""

    column: str
    day: Annotated[float, Field(ge=-400_000, le=400_000)]
    value: float | str
    series: str | None = None


Plan = Annotated[tuple[Planned, ...], Field(max_length=MOST_PLANNED)]


@dataclass(frozen=True, config=STRICT)
class Forecasting:
    """With `total_by`, the rows are transactions that are summed.

    `keep_last` trusts a very low last period.
    """

    horizon: Annotated[int, Field(ge=1, le=MOST_HORIZON)]
    total_by: Period | None = None
    keep_last: bool = False
    plan: Plan = ()
    other_plan: Plan = ()


@dataclass(frozen=True, config=STRICT)
class PerceptronRule:
    """The textbook rule neither standardises, shuffles nor averages. It may have a bias."""

    standardise: bool = True
    bias: bool = True
    shuffle: bool = True
    average: bool = True
    max_epochs: Annotated[int, Field(ge=1, le=MOST_EPOCHS)] = 100
    tau: float = 0.0


TEXTBOOK_RULE = PerceptronRule(standardise=False, shuffle=False, average=False)


@dataclass(frozen=True, config=STRICT)
class View:
    """Choices that change what is shown of a fit, and never the fit.

    `errors="auto"` clusters by the Spec's subject, and otherwise takes the family's default.
    """

    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.5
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
    labels: Annotated[
        tuple[tuple[str, str], ...], Field(max_length=500)
    ] = ()  # for terms, in published tables
