"""A Spec taken apart into its single choices, so that each can be named, set aside or taken back.

A slot is where one choice lives: ("features", "area"), ("shapes", "area", "log"), ("alpha",).
A slot that is absent, or holds None, has its default.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..models.families.registry import without_idle
from ..spec import Spec

Slot = tuple[str, ...]
Choices = dict[Slot, Any]
_PAIRS = ("products", "surfaces")
_RECORDS = ("reading", "perceptron", "view")  # each of their fields is a choice
# These make sense only together.
_SPLIT_SLOTS = {
    "shares": ("train", "validation", "test"),
    "seed": ("seed",),
    "by": ("method", "column"),
    "rules": ("divide_cases", "fill_parts", "na_is_group"),
}


@dataclass(frozen=True)
class Edit:
    slot: Slot
    before: Any
    after: Any


def choices_in(spec: Spec) -> Choices:
    found: Choices = {("model",): spec.model}
    for name, value in spec.to_dict(brief=True).items():
        if name in ("features", "also"):
            found |= {(name, column): True for column in value}
        elif name == "derived":
            found |= {(name, column["name"]): column["formula"] for column in value}
        elif name == "directions":
            found |= {(name, column): way for column, way in value}
        elif name in _PAIRS:
            found |= {(name, *pair): True for pair in value}
        elif name == "filters":
            for rule in value:
                found.setdefault((name, rule["column"]), []).append(rule)
        elif name in ("kinds", "shapes"):
            found |= {(name, e["column"], key): e[key] for e in value for key in e if key != "column"}
        elif name == "split":
            for slot, keys in _SPLIT_SLOTS.items():
                if value.keys() & keys:
                    found[name, slot] = {key: getattr(spec.split, key) for key in keys}
        elif name in _RECORDS:
            found |= {(name, key): setting for key, setting in value.items()}
        else:
            found[name,] = value
    return found


def spec_of(choices: Mapping[Slot, Any]) -> Spec:
    fields: dict[str, Any] = {"features": [], "also": [], "filters": [], "derived": []}
    by_column: dict[str, dict[str, dict[str, Any]]] = {"kinds": {}, "shapes": {}}
    for (name, *rest), value in choices.items():
        if value is None:
            continue
        if name in ("features", "also"):
            fields[name] += rest
        elif name == "directions":
            fields.setdefault(name, []).append([*rest, value])
        elif name in _PAIRS:
            fields.setdefault(name, []).append(rest)
        elif name == "derived":
            fields[name].append({"name": rest[0], "formula": value})
        elif name == "filters":
            fields[name] += value
        elif name in by_column:
            by_column[name].setdefault(rest[0], {"column": rest[0]})[rest[1]] = value
        elif rest:
            fields.setdefault(name, {}).update(value if name == "split" else {rest[0]: value})
        else:
            fields[name] = value
    fields["kinds"] = [kind for kind in by_column["kinds"].values() if "kind" in kind]
    fields["shapes"] = [shape for _, shape in sorted(by_column["shapes"].items())]
    return Spec.from_dict(fields)


def edits_between(old: Spec, new: Spec) -> tuple[Edit, ...]:
    before, after = choices_in(old), choices_in(new)
    edits = (Edit(slot, before.get(slot), after.get(slot)) for slot in before | after)
    return tuple(edit for edit in edits if edit.before != edit.after)


def standing(edits: Iterable[Edit], spec: Spec) -> tuple[Edit, ...]:
    """The edits that nothing has changed since."""
    now = choices_in(spec)
    return tuple(edit for edit in edits if now.get(edit.slot) == edit.after)


def taken_back(edits: Iterable[Edit], spec: Spec) -> Spec:
    earlier = spec_of(choices_in(spec) | {edit.slot: edit.before for edit in standing(edits, spec)})
    return without_idle(earlier.with_features(earlier.chosen))  # a product goes with its features
