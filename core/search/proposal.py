"""A first analysis for a table that has just arrived, and what follows from changing the target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, sample_of
from ..design.derived import prepared
from ..design.problem import default_features, pose
from ..design.target import is_categorical, outcome_of
from ..families import usual_model
from ..notes import InputError
from ..reading.column import Column
from ..reading.table import Table
from ..spec import MOST_CLASSES, Reading, Spec, Split
from ..words import count, words_in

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
        rows = pose(table, spec).parts.train
    except InputError:
        return list(default_features(table, spec)[:MOST_FEATURES])  # the fit says what is wrong
    return _strongest(table, spec, rows[sample_of(len(rows), 5000)])


def _target_appeal(column: Column) -> tuple[bool, int, bool]:
    """A telling name, the shorter the better (price, not price per m²), and then a number."""
    words = words_in(column.name)
    named = words == ["y"] or any(word.endswith(TARGET_WORDS) for word in words)
    return named, -len(words) * named, column.kind == "numeric"


def _strongest(table: Table, spec: Spec, rows: Ints) -> list[str]:
    target = table[spec.target]
    y = target.numbers(rows)
    y = (y == pd.Series(y).mode()[0]).astype(float) if target.levels is not None else y
    usable = default_features(table, spec)
    strength = {name: _strength(table[name], rows, y) for name in usable}
    chosen: list[str] = []
    terms = 0
    for name in sorted(usable, key=lambda name: -strength[name]):
        width = 1 if table[name].is_quantity else len(table[name].levels or ()) - 1
        if len(chosen) < MOST_FEATURES and width < MOST_LEVELS and terms + width <= max(len(rows) / 3, 1):
            chosen, terms = [*chosen, name], terms + width
    return [name for name in usable if name in chosen] or list(usable[:1])


def _strength(column: Column, rows: Ints, y: Floats) -> float:
    """The share of y's variance that the column explains, less what it would explain by chance."""
    x = column.numbers(rows)
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    if len(x) < 3 or np.ptp(x) == 0 or np.ptp(y) == 0 or np.abs(x).max() > 1e100:
        return -1.0
    if column.is_quantity:
        return float(np.corrcoef(x, y)[0, 1] ** 2 * len(x) - 1) / len(rows)
    means = pd.Series(y).groupby(x).transform("mean").to_numpy()
    return float(means.var() / y.var() * len(x) - len(np.unique(x))) / len(rows)
