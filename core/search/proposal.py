"""A first analysis for a table that has just arrived, and what follows from changing the target."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..arrays import Ints
from ..data.column import Column, is_named_as_id
from ..data.table import Table
from ..design.derived import prepared
from ..design.problem import default_features, prepare_problem
from ..design.subjects import with_subject
from ..design.target import holds_class_codes, is_categorical, summarise_target
from ..models.families.registry import family_of, outcome_of, with_model
from ..models.outcomes.classes import CLASSES, Classes
from ..models.outcomes.quantities import QUANTITY
from ..notes import InputError
from ..spec import MOST_CLASSES, TEXTBOOK_RULE, Reading, Spec, Split
from ..words import count, words_in
from .candidates import search_rows
from .leaks import find_leaks
from .strength import strongest_first

# The first may also end a compound, such as Kaufpreis.
PRICE_WORDS = ("price", "preis", "prix", "precio", "prezzo", "prijs")
TARGET_WORDS = {"target", "label", "outcome", "class", "species", "churn", "churned", "survived", "fraud"}
TARGET_WORDS |= {"default", "defaulted", "diagnosis", "result", "output"}
YES_OR_NO = ({"yes", "no"}, {"y", "n"}, {"true", "false"}, {"0", "1"}, {"-1", "1"}, {"pass", "fail"})
MOST_TARGETS = 5
MOST_FEATURES = 6
MOST_LEVELS = 30
FEWEST_COMPLETE = 0.6  # of the rows
TINY = 20  # rows: with fewer, a held-out score would be of three rows or less


def with_target(table: Table, spec: Spec, target: str) -> Spec:
    """Keeps the model where it still suits, and drops what belonged to the old target."""
    if target == spec.target:
        return spec
    usual = (CLASSES if is_categorical(column := prepared(table, spec)[target]) else QUANTITY).usual_model
    spec = spec.without(target).with_also(name for name in spec.also if name != target)
    spec = spec.but(target=target, positive=None, cuts=(), log_target=False)
    spec = spec.unset(role for role, column in spec.roles.items() if column == target)
    suits = outcome_of(spec).usual_model == usual and family_of(spec).suits(summarise_target(column)) != "no"
    return spec if suits else with_model(spec, usual)


def further_targets(table: Table, spec: Spec) -> list[str]:
    """The columns that the Spec's family could predict as well."""
    columns = (column for column in table.columns.values() if column.name != spec.target and column.varies)
    return [c.name for c in columns if c.kind == "numeric" or _suits_as_levels(c, spec)]


def _suits_as_levels(column: Column, spec: Spec) -> bool:
    few_classes = column.kind in ("nominal", "ordinal") and len(column.levels or ()) <= MOST_CLASSES
    return few_classes if isinstance(outcome_of(spec), Classes) else column.kind == "ordinal"


def propose(table: Table, reading: Reading) -> Spec:
    return next(proposals(table, reading))


def proposals(table: Table, reading: Reading) -> Iterator[Spec]:
    """A first analysis for each of the likeliest targets."""
    columns = [column for column in table.columns.values() if _says_something(column)]
    targets = [c for c in columns if c.kind == "numeric" or 0 < len(c.levels or ()) <= MOST_CLASSES]
    targets = [column for column in targets if not is_named_as_id(column.name)] or targets
    if not targets or len(columns) < 2:
        raise InputError(
            "There is no usable feature and target: a model needs two columns that vary, and that hold "
            "numbers or categories, not identifiers or sentences. "
            f"This file was read as {count(len(table), 'row')} of {count(len(table.columns), 'column')}."
        )
    appeal = partial(_target_appeal, columns=columns)
    for target in sorted(targets, key=appeal)[::-1][:MOST_TARGETS]:
        has_classes = is_categorical(target) or (holds_class_codes(target) and any(appeal(target)[:3]))
        spec = with_subject(
            table,
            Spec(
                target=target.name, model=(CLASSES if has_classes else QUANTITY).usual_model, reading=reading
            ),
        )
        yield (
            _for_tiny(table, spec, columns)
            if len(table) < TINY
            else spec.with_features(_first_features(table, spec))
        )


def first_remark(table: Table, spec: Spec) -> str:
    """What a proposal has decided, which its owner might not notice."""
    others = len(default_features(table, spec))
    used = (
        "every usable column"
        if len(spec.chosen) >= others
        else f"{len(spec.chosen)} of {others:,} usable columns"
    )
    if len(table) < TINY:
        return f"This table is tiny, so the model uses every row and {used}."
    return f"Fitboard guessed the target, and began with {used}. Change them in the sidebar."


def _says_something(column: Column) -> bool:
    """The lines of a letter, cut at their commas, are no categories: they do not recur."""
    recurs = len(column.levels or ()) <= 0.75 * int((~column.missing).sum())
    return column.kind != "identifier" and column.varies and (recurs or column.kind == "ordinal")


def _for_tiny(table: Table, spec: Spec, columns: list[Column]) -> Spec:
    """A truth table is there for the perceptron."""
    usable, telling = default_features(table, spec), {column.name for column in columns}
    spec = spec.but(split=Split(100, 0, 0), features=tuple(name for name in usable if name in telling))
    is_truth_table = all(map(_is_yes_or_no, columns))
    return spec.but(model="perceptron", perceptron=TEXTBOOK_RULE) if is_truth_table else spec


def _first_features(table: Table, spec: Spec) -> list[str]:
    try:
        problem = prepare_problem(table, spec)
    except InputError:
        return list(default_features(table, spec)[:MOST_FEATURES])  # the fit says what is wrong
    leaking = {leak.column for leak in find_leaks(problem, spec) if leak.certain}
    usable = [name for name in default_features(table, spec) if name not in leaking]
    return _strongest(table, spec, usable, search_rows(problem, 5000))


def _target_appeal(column: Column, columns: list[Column]) -> tuple[int, bool, bool, bool]:
    """A telling name, the shorter the better (price, not price per m²). Then a last column that reads as a
    verdict on the others, and then a number. Of equals, the later wins.
    """
    words, is_last = words_in(column.name), column is columns[-1]
    named = words == ["y"] or any(word in TARGET_WORDS or word.endswith(PRICE_WORDS) for word in words)
    after_numbers = all(other.kind == "numeric" for other in columns[:-1]) and len(columns) > 3
    return (
        named * max(100 - len(words), 1),
        is_last and _is_yes_or_no(column),
        is_last and after_numbers and (column.levels is not None or holds_class_codes(column)),
        column.kind == "numeric",
    )


def _is_yes_or_no(column: Column) -> bool:
    if not is_categorical(column):
        return False
    return {level.casefold() for level in column.as_levels().levels or ()} - {"na"} in YES_OR_NO


def _strongest(table: Table, spec: Spec, usable: list[str], rows: Ints) -> list[str]:
    """A feature whose gaps would cost many more rows waits to be asked for."""
    chosen: list[str] = []
    terms, complete = 0, np.ones(len(rows), dtype=bool)
    for name in strongest_first(table, spec.target, usable, rows):
        width = 1 if table[name].is_quantity else len(table[name].levels or ()) - 1
        left = complete & ~table[name].missing[rows]
        has_room = width < MOST_LEVELS and terms + width <= max(left.sum() / 3, 1)
        if len(chosen) < MOST_FEATURES and has_room and left.mean() >= FEWEST_COMPLETE:
            chosen, terms, complete = [*chosen, name], terms + width, left
    return [name for name in usable if name in chosen] or list(usable[:1])
