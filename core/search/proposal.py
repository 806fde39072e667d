"""A first analysis for a table that has just arrived, and what follows from changing the target."""

from collections.abc import Iterator

from ..arrays import Ints
from ..design.derived import prepared
from ..design.problem import default_features, pose
from ..design.target import is_categorical, outcome_of
from ..families import usual_model
from ..notes import InputError
from ..reading.column import Column
from ..reading.table import Table
from ..spec import MOST_CLASSES, Reading, Spec, Split
from ..words import count, words_in
from .candidates import search_rows
from .leaks import find_leaks
from .strength import strongest_first

TARGET_WORDS = (
    "target",
    "label",
    "outcome",
    "price",
    "preis",
    "prix",
    "precio",
    "prezzo",
    "prijs",
    "class",
    "species",
)
MOST_TARGETS = 5
MOST_FEATURES = 6
MOST_LEVELS = 30
FEWEST_ROWS_TO_SPLIT = 10


def natural_model(column: Column) -> str:
    return usual_model(is_categorical(column))


def with_target(table: Table, spec: Spec, target: str) -> Spec:
    """Keeps the model where it still suits, and drops what belonged to the old target."""
    if target == spec.target:
        return spec
    classifies = is_categorical(column := prepared(table, spec)[target])
    spec = spec.without(target).with_also(name for name in spec.also if name != target)
    spec = spec.but(target=target, positive=None, cuts=(), log_target=False)
    spec = spec.unset(role for role, column in spec.roles.items() if column == target)
    suits = spec.classifies == classifies and spec.family.suits(outcome_of(column)) != "no"
    return spec if suits else spec.with_model(usual_model(classifies))


def further_targets(table: Table, spec: Spec) -> list[str]:
    """The columns that the Spec's family could predict as well."""
    columns = (column for column in table.columns.values() if column.name != spec.target and column.varies)
    return [c.name for c in columns if c.kind == "numeric" or _suits_as_levels(c, spec)]


def _suits_as_levels(column: Column, spec: Spec) -> bool:
    few_classes = column.kind in ("nominal", "ordinal") and len(column.levels or ()) <= MOST_CLASSES
    return few_classes if spec.classifies else column.kind == "ordinal"


def propose(table: Table, reading: Reading) -> Spec:
    return next(proposals(table, reading))


def proposals(table: Table, reading: Reading) -> Iterator[Spec]:
    """A first analysis for each of the likeliest targets."""
    columns = [column for column in table.columns.values() if column.kind != "identifier" and column.varies]
    targets = [c for c in columns if c.kind == "numeric" or 0 < len(c.levels or ()) <= MOST_CLASSES]
    if not targets or len(columns) < 2:
        raise InputError(
            "There is no usable feature and target: "
            "a model needs two columns that vary and are not identifiers. "
            f"This file was read as {count(len(table), 'row')} of {count(len(table.columns), 'column')}."
        )
    split = Split() if len(table) >= FEWEST_ROWS_TO_SPLIT else Split(100, 0, 0)
    for target in sorted(targets, key=_target_appeal)[::-1][:MOST_TARGETS]:
        spec = Spec(target=target.name, model=natural_model(target), reading=reading, split=split)
        yield spec.with_features(_first_features(table, spec))


def _first_features(table: Table, spec: Spec) -> list[str]:
    try:
        problem = pose(table, spec)
    except InputError:
        return list(default_features(table, spec)[:MOST_FEATURES])  # the fit says what is wrong
    leaking = {leak.column for leak in find_leaks(problem, spec) if leak.certain}
    usable = [name for name in default_features(table, spec) if name not in leaking]
    return _strongest(table, spec, usable, search_rows(problem, 5000))


def _target_appeal(column: Column) -> tuple[bool, int, bool]:
    """A telling name, the shorter the better (price, not price per m²), and then a number."""
    words = words_in(column.name)
    named = words == ["y"] or any(word.endswith(TARGET_WORDS) for word in words)
    return named, -len(words) * named, column.kind == "numeric"


def _strongest(table: Table, spec: Spec, usable: list[str], rows: Ints) -> list[str]:
    chosen: list[str] = []
    terms = 0
    for name in strongest_first(table, spec.target, usable, rows):
        width = 1 if table[name].is_quantity else len(table[name].levels or ()) - 1
        if len(chosen) < MOST_FEATURES and width < MOST_LEVELS and terms + width <= max(len(rows) / 3, 1):
            chosen, terms = [*chosen, name], terms + width
    return [name for name in usable if name in chosen] or list(usable[:1])
