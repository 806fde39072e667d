"""A first analysis for a table that has just arrived, and what follows from changing the target."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from ..data.column import Column, is_named_as_id
from ..data.table import Table
from ..design.derived import prepared
from ..design.problem import default_features, prepare_problem, resolve_defaults
from ..design.split import is_timely
from ..design.subjects import with_subject
from ..design.target import holds_class_codes, is_categorical, summarise_target
from ..models.families.registry import family_of, outcome_of, takes, with_model
from ..models.outcomes.classes import CLASSES, Classes
from ..models.outcomes.quantities import QUANTITY
from ..models.outcomes.survival import SURVIVAL
from ..notes import InputError
from ..spec import MOST_CLASSES, TEXTBOOK_RULE, Reading, Spec, Split, Timeline
from ..words import count, quoted
from .first_features import certain_leaks, with_guessed_features
from .likely_survival import likely_survival
from .likely_target import is_yes_or_no, rarer_class, target_appeal
from .questions import opens_as_forecast, with_forecast_features, with_question

MOST_TARGETS = 5
TINY = 20  # rows: with fewer, a held-out score would be of three rows or less


def with_target(table: Table, spec: Spec, target: str) -> Spec:
    """Keeps the model where it still suits, and drops what belonged to the old target."""
    if target == spec.target:
        return spec
    usual = (CLASSES if is_categorical(column := prepared(table, spec)[target]) else QUANTITY).usual_model
    spec = spec.without(target).with_also(name for name in spec.also if name != target)
    spec = spec.but(target=target, positive=None, cuts=(), log_target=False, survival=None)
    spec = spec.unset(role for role, column in spec.roles.items() if column == target)
    suits = outcome_of(spec).usual_model == usual and family_of(spec).suits(summarise_target(column)) != "no"
    spec = spec if suits else with_model(spec, usual)
    return spec.but(positive=rarer_class(column)) if takes(spec, "positive") else spec


def with_new_target(table: Table, spec: Spec, target: str, is_return: bool) -> Spec:
    """Change the target by hand. The former one becomes a feature, unless this only goes back."""
    changed = with_target(table, spec, target)
    if spec.forecast:
        typed = prepared(table, changed)
        if typed[target].kind != "numeric" or target in (spec.timeline or Timeline()).columns:
            raise InputError(
                f"Only a number can be forecast. To model {quoted(target)}, choose Predict or Explain first."
            )
        return with_forecast_features(typed, changed.but(decided=spec.decided))
    if "features" in spec.decided:
        changed = with_guessed_features(table, changed)
    typed = prepared(table, changed)
    if (
        is_return
        or spec.survival
        or spec.target in changed.chosen
        or spec.target not in default_features(typed, changed)
    ):
        return changed
    with suppress(InputError):  # the fit says what is wrong
        if spec.target in certain_leaks(prepare_problem(table, resolve_defaults(table, changed)), changed):
            return changed
    return changed.with_features([*changed.chosen, spec.target])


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
    targets = [column for column in targets if not is_timely(column)] or targets
    if not targets or len(columns) < 2:
        raise InputError(
            "There is no usable feature and target: a model needs two columns that vary, and that hold "
            "numbers or categories, not identifiers or sentences. "
            f"This file was read as {count(len(table), 'row')} of {count(len(table.columns), 'column')}."
        )
    if found := likely_survival(table):
        spec = with_subject(
            table, Spec(target=found[0], survival=found[1], model=SURVIVAL.usual_model, reading=reading)
        )
        yield with_guessed_features(table, spec)
    appeal = partial(target_appeal, columns=columns)
    for target in sorted(targets, key=appeal)[::-1][:MOST_TARGETS]:
        has_classes = is_categorical(target) or (holds_class_codes(target) and any(appeal(target)[:3]))
        spec = with_subject(
            table,
            Spec(
                target=target.name, model=(CLASSES if has_classes else QUANTITY).usual_model, reading=reading
            ),
        )
        spec = spec.but(positive=rarer_class(target))
        if opens_as_forecast(table, spec):
            yield with_question(table, spec.deciding(features=()), "Forecast")
        if len(columns) > 1:
            yield _for_tiny(table, spec, columns) if len(table) < TINY else with_guessed_features(table, spec)


def first_remark(table: Table, spec: Spec) -> str:
    """Say what a proposal has decided, which its owner might not notice."""
    if spec.forecast:
        return ""
    others = len(default_features(table, spec))
    used = f"{len(spec.chosen)} of {others:,} usable columns" if len(spec.chosen) < others else ""
    if len(table) < TINY:
        return f"This table is tiny, so the model uses every row and {used or 'every usable column'}."
    return f"Fitboard began with {used}." * bool(used)


def _says_something(column: Column) -> bool:
    """The lines of a letter, cut at their commas, are no categories: they do not recur."""
    recurs = len(column.levels or ()) <= 0.75 * int((~column.missing).sum())
    return column.kind != "identifier" and column.varies and (recurs or column.kind == "ordinal")


def _for_tiny(table: Table, spec: Spec, columns: list[Column]) -> Spec:
    """A truth table is there for the perceptron."""
    usable, telling = default_features(table, spec), {column.name for column in columns}
    spec = spec.but(split=Split(100, 0, 0), features=tuple(name for name in usable if name in telling))
    is_truth_table = all(map(is_yes_or_no, columns))
    return spec.but(model="perceptron", perceptron=TEXTBOOK_RULE) if is_truth_table else spec
