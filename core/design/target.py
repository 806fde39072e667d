"""What is to be predicted: a quantity, or a class."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import singledispatch
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints, sample_of
from ..data.column import Column
from ..data.files.conventions import Conventions
from ..data.kinds import as_kind
from ..data.table import Table
from ..models.families.errors import is_binomial
from ..models.families.family import TargetSummary
from ..models.families.registry import outcome_of, takes
from ..models.outcomes.classes import Classes
from ..models.outcomes.outcome import Outcome
from ..models.outcomes.quantities import Quantities
from ..notes import Fix, InputError, Note
from ..spec import MOST_CLASSES, ColumnKind, Spec
from ..words import count, exact, names, quoted

_BLANK_WORDS = ("na", "n/a", "nan", "null", "#n/a", "<na>")
LARGEST_VALUE = 1e100  # squares and their sums must stay finite
SMALLEST_SPAN = 1e-150  # and must not vanish


@dataclass(frozen=True, eq=False)
class Target:
    """`values` has a number for every row, or its position in `classes`, and NaN where it is missing.

    Of two classes, the second is the positive one.
    """

    column: Column
    values: Floats
    classes: tuple[str, ...] = ()
    horizon: float = 0.0  # by which an event must come


def blank_words(column: Column) -> list[str]:
    return [level for level in column.levels or () if level.casefold() in _BLANK_WORDS]


def without_blank_words(table: Table, spec: Spec) -> tuple[Table, list[Note]]:
    """NA may be a level of a nominal feature. It is no outcome, rank or group, unless the Spec says so."""
    split_by = spec.split.column if spec.split.method != "column" else None
    groups: tuple[str | None, ...] = (
        () if spec.split.na_is_group else (spec.cluster, spec.group, spec.subject, split_by)
    )
    groups += (spec.second_cluster, *spec.absorb)
    notes, no_features = [], (spec.target, *groups)
    for column in [
        candidate
        for candidate in table.columns.values()
        if candidate.name in no_features or candidate.kind == "ordinal"
    ]:
        told = spec.kind_of(column.name) or ColumnKind(column.name, column.kind)
        meant = {spec.positive, *told.order, *(text for text, means in told.cells if means == "level")}
        if blank := [level for level in blank_words(column) if level not in meant]:
            table = table.with_columns(column.without_levels(blank))
            rows = count(int((column.in_levels(tuple(blank)) >= 0).sum()), "row")
            message = f"In {quoted(column.name)}, {names(blank)} is read as missing ({rows})."
            keep = Fix("set meaning", (column.name, column.kind, tuple(blank), "level"))
            notes.append(Note("blank words", message, column.name, warning=True, fix=keep))
    return table, notes


def is_categorical(column: Column) -> bool:
    """Does it hold classes as it stands? A number with only two values does."""
    if column.levels is not None:
        return True
    present = column.values[~column.missing]
    return bool(len(present) and ((present == present.min()) | (present == present.max())).all())


def holds_class_codes(column: Column) -> bool:
    """0, 1, 2… or 1, 2, 3…: three or four of them, or up to ten that are about equally common."""
    present = column.values[~column.missing]
    if column.kind != "numeric" or not len(present) or present.min() not in (0, 1) or present.max() > 10:
        return False
    sizes = np.bincount(present.astype(int))[int(present.min()) :]
    is_even = len(sizes) <= 4 or sizes.min() >= sizes.mean() / 2
    return bool(len(sizes) > 2 and sizes.min() >= 3 and is_even and not (present % 1).any())


def needs_cuts(target: Column, spec: Spec) -> bool:
    """Is a classifier asked about a quantity, and not told where its classes meet?"""
    is_told = bool(spec.cuts) or spec.positive is not None or is_binomial(spec)
    return (
        takes(spec, "cuts")
        and not is_told
        and target.varies
        and not (is_categorical(target) or holds_class_codes(target))
    )


def summarise_target(column: Column, rows: Ints | slice = slice(None)) -> TargetSummary:
    values = column.numbers(rows)
    values = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
    some = values[sample_of(len(values), 20_000)]
    return TargetSummary(
        column.name,
        is_number=column.levels is None,
        is_ordered=column.kind == "ordinal",
        distinct=len(column.levels or np.unique(np.r_[some, values.min(), values.max()])),
        lowest=float(values.min()),
        median=float(np.median(some)),
        whole=bool((some % 1 == 0).all()),
    )


def quantile_cuts(present: Floats, bands: int) -> tuple[float, ...]:
    """Cuts that make bands of about equal size. Two bands meet at the median."""
    cuts = np.unique(np.quantile(present, np.arange(1, bands) / bands))
    if (
        bands > 2 and np.ptp(present) <= MOST_CLASSES and not (present % 1).any()
    ):  # nobody cuts bedrooms at 2.667
        cuts = np.unique(np.floor(cuts))
    below_top = cuts[cuts < present.max()]
    return tuple(map(float, below_top)) or (float(present[present < present.max()].max()),)


def require_target(column: Column) -> None:
    if not column.varies:
        what = "has no values" if column.missing.all() else "has the same value in every row"
        raise InputError(f"The target {quoted(column.name)} {what}, so there is nothing to predict.")


def require_sane_size(name: str, low: float, high: float) -> None:
    if max(high, -low) > LARGEST_VALUE:
        raise InputError(f"{quoted(name)} has values beyond 1e100, too large to square. Use a larger unit.")
    if 0 < high - low < SMALLEST_SPAN:
        raise InputError(
            f"{quoted(name)} varies by less than 1e-150, too little to square. Use a smaller unit."
        )


def make_target(column: Column, spec: Spec) -> Target:
    return as_target(outcome_of(spec), column, spec)


@singledispatch
def as_target(outcome: Outcome, column: Column, spec: Spec) -> Target:
    """Turn a column into a target. Each kind of outcome registers its own way."""
    raise TypeError(f"no way to make a target is registered for {type(outcome).__name__}")


@as_target.register
def _as_classes(_outcome: Classes, column: Column, spec: Spec) -> Target:
    is_cut = spec.cuts and column.levels is None
    return _bands(column, sorted(set(spec.cuts))) if is_cut else _classes(column, spec.positive)


@as_target.register
def _as_quantity(_outcome: Quantities, column: Column, _spec: Spec) -> Target:
    if column.labels and column.kind == "nominal":  # a model of numbers can only mean its codes
        column = as_kind(column, ColumnKind(column.name, "numeric"), Conventions())
    if column.levels is not None and column.kind != "ordinal":
        raise InputError(
            f"The target {quoted(column.name)} holds categories, such as {names(column.levels[:2])}, "
            "and this model needs numbers. Use logistic regression or the perceptron, or change the "
            "column's kind.",
            Fix("use", ("logistic",)),
        )
    values = column.numbers()
    require_sane_size(column.name, float(np.nanmin(values)), float(np.nanmax(values)))
    return Target(column, values)


def cut_names(column: Column, cuts: Iterable[float]) -> list[str]:
    return [column.text(cut) if column.kind == "date" else exact(float(f"{cut:.10g}")) for cut in cuts]


def _bands(column: Column, cuts: list[float]) -> Target:
    edges = cut_names(column, cuts)
    middle = [f"{low} to {high}" for low, high in pairwise(edges)]
    values = np.where(column.missing, np.nan, np.searchsorted(cuts, column.values))
    return Target(column, values, (f"up to {edges[0]}", *middle, f"above {edges[-1]}"))


def _classes(column: Column, positive: str | None) -> Target:
    labelled = column.as_levels()
    levels = tuple(labelled.text(code) for code in np.unique(labelled.values[~labelled.missing]))
    if positive is not None and positive not in levels:
        raise InputError(f"{quoted(column.name)} has no class {quoted(positive)}. It has {names(levels)}.")
    if positive is None and len(levels) > MOST_CLASSES:
        raise InputError(
            f"{quoted(column.name)} has {len(levels):,} classes, and the limit is {MOST_CLASSES}. "
            "Choose another target, or one class to tell from the rest."
        )
    codes = np.where(column.missing, np.nan, labelled.in_levels(levels))
    if positive is None:
        return Target(column, codes, levels)
    others = [level for level in levels if level != positive]
    negative = others[0] if len(others) == 1 else f"not {positive}"
    return Target(
        column, np.where(column.missing, np.nan, codes == levels.index(positive)), (negative, positive)
    )
