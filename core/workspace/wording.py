"""Choices and changes in words."""

from collections.abc import Iterable
from typing import Any

from ..design.split import method_in_words
from ..models.families.registry import FAMILIES, OPTIONS, family_of
from ..search.edits import Edit, Slot, choices_in, edits_between
from ..spec import Spec, Split
from ..words import count, exact, listed, names, quoted
from .aside import Aside, Carried

_NOUNS = {
    "missing": "the rule for missing features",
    "left_out": "the rows left out of training",
    "folds": "the number of folds",
    "log_target": "the log target",
    "location": "the location effect",
    "alpha": "the penalty α",
    "l1_ratio": "the share of L1",
    "positive": "the positive class",
    "shares": "the split",
    "by": "the method of the split",
    "skip_rows": "the lines skipped above",
    "header_rows": "the header lines",
    "skip_footer": "the rows skipped at the end",
    "decimal": "the decimal mark",
    "day_first": "day-first dates",
    "keep_case": "keeping letter case apart",
    "keep_totals": "keeping rows of totals",
    "names": "the names of the columns",
    "as_text": "the columns that are read as text",
    "keep_codes": "reading codes as numbers",
    "ignore_formats": "ignoring the cells' formats",
    "cells": "the meanings of cells",
    "merged": "the merging of alike levels",
    "max_epochs": "the most epochs",
    "tau": "the threshold τ",
    "standardise": "standardising",
    "shuffle": "shuffling",
    "average": "averaging",
    "centred": "centring",
    "knots": "the number of knots",
    "errors": "the standard errors",
    "cluster": "the clusters",
    "second_cluster": "the second clusters",
    "impute": "multiple imputation",
    "survival": "the event",
    "absorb": "the absorbed categories",
    "endogenous": "the endogenous features",
    "subject": "the ID of rows that belong together",
    "joint": "the joint test",
    "mean_interval": "the interval for the mean",
    "miss_cost": "the cost of a miss",
    "alarm_cost": "the cost of a false alarm",
    "reference": "the reference level",
    "interval": "the interval's method",
    "level": "the interval's level",
    "clip": "the clipping",
    "flag_missing": "the flag for missing values",
    "pool_below": "the pooling of rare levels",
}
_MEANINGS = {"missing": "missing", "zero": "zero", "number": "the number in it", "level": "a level"}
_BOOKKEEPING = (
    ("searched",),
    ("search",),
    ("strengths",),
    ("exact_quantiles",),
    ("split", "rules"),
    ("shares",),
    ("decided",),
    ("timeline",),
    ("view", "test_looks"),
    ("view", "test_rows_seen"),
)
_REVEAL = ("view", "reveal_test")
_OF_THE_MODEL = ("shapes", "products", "location", "left_out", "derived", "centred", *OPTIONS)


def change_in_words(old: Spec, new: Spec, moved: Iterable[Aside] = ()) -> str:
    """Everything that differs, but for what was set aside or came back: `moves_in_words` tells those."""
    untold = {*(aside.slot for aside in moved), *_BOOKKEEPING} - {("target",)}
    edits = [edit for edit in edits_between(old, new) if edit.slot not in untold]
    edits = [edit for edit in edits if edit.slot != _REVEAL] or edits  # any new model seals the score
    # To say what a cell means, the Spec must also write down the column's kind, which is no news.
    detailed = {e.slot[1] for e in edits if e.slot[0] == "kinds" and e.slot[2] != "kind" and e.before is None}
    edits = [e for e in edits if e.slot[::2] != ("kinds", "kind") or e.before or e.slot[1] not in detailed]
    edits.sort(key=lambda edit: edit.slot[0] not in ("reading", "target"))
    phrases = [_phrase(edit) for edit in edits if edit.slot[0] != "features"]
    for verb, after in (("add", True), ("remove", None)):
        if features := [e.slot[1] for e in edits if e.slot[0] == "features" and e.after == after]:
            phrases.append(f"{verb} {names(features, 3)}")
    return listed(phrases, 3) or "reorder the features"


def moves_in_words(carried: Carried) -> str:
    sentences = [
        f"{opening}: {listed(_nouns(moved), 5)}."
        for opening, moved in (
            ("Set aside, to come back when it applies again", carried.left),
            ("Brought back", carried.returned),
        )
        if _nouns(moved)
    ]
    return " ".join(sentences)


def model_in_words(spec: Spec) -> list[str]:
    """What a model holds, a line for each choice."""
    lines = [
        f"{family_of(spec).title}, predicting {quoted(spec.target)}",
        f"Features: {listed(spec.chosen, 100)}",
    ]
    for slot, value in choices_in(spec).items():
        unused = slot in _BOOKKEEPING or (slot[0] == "shapes" and slot[1] not in spec.chosen)
        if (slot[0] in _OF_THE_MODEL or slot == ("view", "errors")) and not unused:
            noun = _noun(slot).removeprefix("the ")
            lines.append(noun[0].upper() + noun[1:] + ("" if value is True else f": {_value(slot, value)}"))
    return lines


def _nouns(moved: Iterable[Aside]) -> list[str]:
    features = [aside.slot[1] for aside in moved if aside.slot[0] == "features"]
    others = [
        _choice(aside) for aside in moved if aside.slot[0] != "features" and aside.slot not in _BOOKKEEPING
    ]
    return [f"the feature{'s' * (len(features) > 1)} {names(features, 3)}"] * bool(features) + others


def _choice(aside: Aside) -> str:
    if aside.slot == ("model",):
        return f"the {FAMILIES[aside.value].title.lower()} model"
    return _noun(aside.slot) + " turned off" * (aside.value is False)


def _noun(slot: Slot) -> str:
    match slot:
        case ("products", left, right):
            return f"the product {quoted(left)} × {quoted(right)}"
        case ("also", column):
            return f"the further target {quoted(column)}"
        case ("surfaces", left, right):
            return f"the surface for {quoted(left)} with {quoted(right)}"
        case ("directions", column):
            return f"the direction of {quoted(column)}"
        case ("derived", column):
            return f"the column {quoted(column)}"
        case ("filters", column):
            return f"the filter on {quoted(column)}"
        case ("kinds" | "shapes", column, field):
            return f"{_NOUNS.get(field, f'the {field}')} of {quoted(column)}"
    return _NOUNS.get(slot[-1], f"the {slot[-1]}")


def _phrase(edit: Edit) -> str:
    slot, noun = edit.slot, _noun(edit.slot)
    if slot == _REVEAL:
        return "reveal the test score" if edit.after else "seal the test score"
    if slot == ("split", "by"):
        by = edit.after
        return f"split {method_in_words(Split(**(by or {})))}"
    if slot == ("view", "labels"):
        return "change a label"
    if slot == ("survival",):
        before, after = edit.before or {}, edit.after or {}
        is_horizon = "horizon" in after and before | {"horizon": after["horizon"]} == after
        return f"set the horizon to {exact(after['horizon'])}" if is_horizon else "change the event"
    if slot == ("forecast",):
        return _forecast_phrase(edit.before or {}, edit.after or {})
    if slot == ("subject",) and not edit.after:
        return "treat the rows as independent"
    if slot == ("left_out",):
        more = len(edit.after or ()) - len(edit.before or ())
        return f"leave out {count(more, 'row')}" if more > 0 else f"put back {count(-more, 'row')}"
    if slot[-1] == "cells" and (
        new := [cell for cell in edit.after or () if cell not in (edit.before or ())]
    ):
        return f"read {names((text for text, _ in new), 3)} in {quoted(slot[1])} as {_MEANINGS[new[0][1]]}"
    if slot[-1] == "cells":
        return f"change {noun}"
    if slot[0] in ("products", "surfaces", "filters", "location", "also", "derived"):
        return f"{'remove' if edit.after is None else 'add' if edit.before is None else 'change'} {noun}"
    if isinstance(edit.after, bool) or (isinstance(edit.before, bool) and slot[-1] != "day_first"):
        return f"turn {'on' if edit.after or (edit.after is None and not edit.before) else 'off'} {noun}"
    return f"reset {noun}" if edit.after is None else f"set {noun} to {_value(slot, edit.after)}"


def _forecast_phrase(before: dict[str, Any], after: dict[str, Any]) -> str:
    if not after:
        return "stop forecasting"
    if before.get("total_by") != after.get("total_by"):
        return f"total by {after['total_by']}" if "total_by" in after else "stop totalling"
    if before.get("horizon") != after["horizon"]:
        return f"forecast {count(after['horizon'], 'period')}"
    return "change the plan" if before.get("keep_last") == after.get("keep_last") else "keep the last period"


def _value(slot: Slot, value: Any) -> str:
    if slot == ("model",):
        return FAMILIES[value].title.lower()
    if slot == ("left_out",):
        return listed((row + 1 for row in value), 10)
    if isinstance(value, dict):
        return ("/" if slot[-1] == "shares" else ", ").join(map(str, value.values()))
    if isinstance(value, list):
        return listed((_value(slot, item) for item in value), 4)
    if isinstance(value, bool):
        return "on" if value else "off"
    return quoted(value) if isinstance(value, str) else exact(value)
