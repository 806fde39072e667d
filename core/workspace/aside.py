"""No change discards another choice: what stops applying is set aside, and comes back when it applies again.

Each choice has a setting that it was made in: a penalty has its family, a filter has the kind of its
column, a product has its two features. When a change takes that setting away, the choice waits for it.
"""

from dataclasses import dataclass
from typing import Any

from ..data.table import Table
from ..design.derived import with_derivable
from ..models.families.registry import OPTIONS, outcome_of, takes
from ..notes import InputError
from ..search.edits import Choices, Slot, choices_in, spec_of
from ..spec import ColumnKind, Derived, Spec, Survival, Timeline

# Each may depend on those before it.
_ORDER = (
    "derived",
    "target",
    "model",
    "kind",
    "order",
    "by",
    "also",
    "group",
    "survival",
    "absorb",
    "instruments",
    "impute",
    "cluster",
    "features",
    "alpha",
    "log_target",
    "timeline",
    "others",
)
_ALWAYS_FILLED = (("target",), ("model",))
MOST_ASIDE = 5000


@dataclass(frozen=True)
class Aside:
    slot: Slot
    value: Any
    setting: str
    position: int  # among the features


@dataclass(frozen=True)
class Carried:
    """`aside` is everything that waits now. `left` and `returned` are what this change moved."""

    spec: Spec
    aside: tuple[Aside, ...]
    left: tuple[Aside, ...] = ()
    returned: tuple[Aside, ...] = ()


def carry(old: Spec, old_table: Table, new: Spec, table: Table, aside: tuple[Aside, ...]) -> Carried:
    """The tables are as they were read, without the Specs' kinds."""
    before, wanted = choices_in(old), choices_in(new)
    old_table, table = _with_derived(old_table, before, ()), _with_derived(table, wanted, aside)
    positions: dict[Slot, int] = {("features", name): at for at, name in enumerate(old.chosen)}
    left, returned, due, remembered = [], [], [], []
    for stage in _ORDER:
        for slot, value in before.items():
            then = _setting(slot, value, before, old_table) if _stage(slot) == stage else None
            if stage == "features" and slot == ("features", wanted["target",]):
                then = ""  # it waits even if it had been forced in, as the column of the split
            if then is None:
                continue
            if then == _setting(slot, value, wanted, table):
                is_model_back = wanted["model",] == old.model != new.model  # and so are its options
                wanted |= {slot: value} if is_model_back and slot[slot[0] == "view"] in OPTIONS else {}
                continue
            if wanted.get(slot) == value and slot not in _ALWAYS_FILLED:
                del wanted[slot]
            if wanted.get(slot) != value or slot == ("target",):
                left.append(Aside(slot, value, then, positions.get(slot, 0)))
            elif value != outcome_of(old).usual_model:  # it stays in use, but a later target may not keep it
                remembered.append(Aside(slot, value, then, 0))
        for waiting in aside:
            if _stage(waiting.slot) == stage and _applies(waiting, wanted, table):
                due.append(waiting)
                if waiting.slot not in wanted or (
                    waiting.slot in _ALWAYS_FILLED and wanted[waiting.slot] != waiting.value
                ):
                    wanted[waiting.slot] = waiting.value
                    returned.append(waiting)
    spec = _in_their_places(spec_of(wanted), returned) if left or returned else new
    return Carried(spec, _waiting(aside, due, left + remembered), tuple(left), tuple(returned))


def applicable(spec: Spec, table: Table) -> Spec:
    """Drop the choices that need a column which the table lacks."""
    choices = choices_in(spec)
    table = _with_derived(table, choices, ())
    for slot in sorted(choices, key=lambda slot: _ORDER.index(_stage(slot))):
        if slot not in _ALWAYS_FILLED and _setting(slot, choices[slot], choices, table) is None:
            del choices[slot]
    return spec_of(choices) if spec.features is not None else spec


def superseded(spec: Spec, table: Table, aside: tuple[Aside, ...]) -> Carried:
    """Take a Spec exactly as it is, and forget the waiting choices that would apply to it."""
    choices = choices_in(spec)
    table = _with_derived(table, choices, aside)
    return Carried(spec, tuple(waiting for waiting in aside if not _applies(waiting, choices, table)))


def _with_derived(table: Table, choices: Choices, aside: tuple[Aside, ...]) -> Table:
    """Add each derived column that can be worked out, whether it is in use or waiting."""
    every = choices | {waiting.slot: waiting.value for waiting in aside if waiting.slot not in choices}
    derived = [Derived(slot[1], value) for slot, value in every.items() if slot[0] == "derived"]
    kinds = {
        slot[1]: ColumnKind(slot[1], value) for slot, value in every.items() if slot[::2] == ("kinds", "kind")
    }
    return with_derivable(table, derived, kinds)


def _waiting(aside: tuple[Aside, ...], due: list[Aside], left: list[Aside]) -> tuple[Aside, ...]:
    gone = set(map(id, due))
    return (*(waiting for waiting in aside if id(waiting) not in gone), *left)[-MOST_ASIDE:]


def _applies(waiting: Aside, choices: Choices, table: Table) -> bool:
    return _setting(waiting.slot, waiting.value, choices, table) == waiting.setting


def _stage(slot: Slot) -> str:
    name = slot[-1] if slot[0] in ("kinds", "split") else slot[0]
    return name if name in _ORDER else "others"


def _in_their_places(spec: Spec, returned: list[Aside]) -> Spec:
    places = {back.slot[1]: back.position for back in returned if back.slot[0] == "features"}
    features = [name for name in spec.chosen if name not in places]
    for name in sorted(places, key=places.__getitem__):
        features.insert(places[name], name)
    return spec.but(features=tuple(features))


def _setting(slot: Slot, value: Any, choices: Choices, table: Table) -> str | None:
    """What must hold for the choice to apply, in a form that can be compared. None if it cannot apply."""
    target = str(choices["target",])
    if (option := slot[slot[0] == "view"]) in OPTIONS and not takes(_model_in(choices), option):
        return None
    match slot:
        case ("model",) | ("log_target",) | ("positive",):
            return target
        case ("survival",):
            return target if all(column in table.columns for column in Survival(**value).columns) else None
        case ("strengths",):
            return f"{target}, {choices.get(('log_target',))}, {choices['model',]}"
        case ("cuts",):
            return f"{target} as {_form(target, choices, table)}"
        case ("alpha",):
            return str(choices["model",])
        case ("filters", column):
            return _form(column, choices, table)
        case ("left_out",):  # they are row numbers
            used = table.reading
            return f"{len(table)} rows after {used.skip_rows} + {used.header_rows} lines of {used.sheet}"
    return "" if _has_its_columns(slot, value, choices, table) else None


def _model_in(choices: Choices) -> Spec:
    deciding = {
        name: choices[name,]
        for name in ("model", "alpha", "absorb", "instruments", "impute")
        if (name,) in choices
    }
    return Spec(target="", **deciding)


def _has_its_columns(slot: Slot, value: Any, choices: Choices, table: Table) -> bool:
    match slot:
        case ("target",):
            return value in table.columns
        case ("split", "by"):
            return value["column"] is None or value["column"] in table.columns
        case ("also", column):
            return column in table.columns and column != choices["target",]
        case ("weights" | "frequency" | "exposure" | "group" | "cluster",):
            return value in table.columns and value != choices["target",] and ("also", value) not in choices
        case ("second_cluster",):
            return ("cluster",) in choices and _has_its_columns(("cluster",), value, choices, table)
        case ("absorb" | "instruments",):
            return all(_has_its_columns(("group",), column, choices, table) for column in value)
        case ("subject",):
            return not value or (value in table.columns and value != choices["target",])
        case ("timeline",):
            return all(
                column in table.columns and column != choices["target",]
                for column in Timeline(**value).columns
            )
        case ("forecast",):
            return bool(choices.get(("timeline",))) and _kind(choices["target",], choices, table) == "numeric"
        case ("shapes", column, "seasons"):
            return _kind(column, choices, table) == "date"
        case ("view", "joint") | ("endogenous",):
            return all(("features", column) in choices for column in value)
        case ("shapes", column, "reference"):
            return _kind(column, choices, table) == "nominal"
        case ("derived", column):  # one that was removed by hand could still be worked out, and does not wait
            return (
                column in table.columns or column in _with_derived(table, choices | {slot: value}, ()).columns
            )
        case ("directions", column):
            return _kind(column, choices, table) in ("numeric", "date", "ordinal")
        case ("shapes", column, _):
            return column in table.columns
        case ("kinds", column, "kind"):
            return _can_be(table, ColumnKind(column, value))
        case ("kinds", column, "order"):
            return choices.get(("kinds", column, "kind")) == "ordinal"
        case ("kinds", column, _):
            return ("kinds", column, "kind") in choices
        case ("features", column):
            return _is_free(column, choices, table)
        case ("products" | "surfaces", *columns):
            return all(("features", column) in choices for column in columns)
        case ("location",):
            columns = [value["latitude"], value["longitude"]]
            return all(_is_free(c, choices, table) and _form(c, choices, table) == "numbers" for c in columns)
    return True


def _is_free(column: str, choices: Choices, table: Table) -> bool:
    """A column of groups or parts says nothing about rows of another group or part."""
    by = choices.get(("split", "by"), {})
    splits = by.get("column") == column and by["method"] in ("group", "column")
    is_target = column == choices["target",] or ("also", column) in choices
    taken = [choices.get(("group",)), *choices.get(("absorb",), ()), *choices.get(("instruments",), ())]
    taken += Survival(**choices.get(("survival",), {})).columns
    return column in table.columns and not is_target and not splits and column not in taken


def _can_be(table: Table, wanted: ColumnKind) -> bool:
    if wanted.column not in table.columns:
        return False
    try:
        if wanted.kind in ("numeric", "date"):
            table.with_kinds((wanted,))
    except InputError:
        return False
    return True


def _kind(name: str, choices: Choices, table: Table) -> str | None:
    return choices.get(("kinds", name, "kind"), table[name].kind) if name in table.columns else None


def _form(name: str, choices: Choices, table: Table) -> str | None:
    """Does the column hold levels, dates or numbers?"""
    if name not in table.columns:
        return None
    column = table[name]
    kind = choices.get(("kinds", name, "kind"), column.kind)
    if kind == "identifier":
        return "numbers" if column.levels is None and column.kind != "date" else "levels"
    return {"numeric": "numbers", "date": "dates"}.get(kind, "levels")
