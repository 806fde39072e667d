"""A pin is a model. The rows that it is scored on are always those of the current analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..design.derived import in_working_order, lineage
from ..models.families.registry import without_idle
from ..notes import InputError
from ..results.summary.description import nickname
from ..search.auto import Choice
from ..search.comparison import BASELINE, BOOSTING, deciding_columns
from ..spec import Spec
from ..words import quoted

MOST_PINS = 10
LONGEST_NAME = 120
CURRENT = "Current model"
_OF_THE_PIN = ("threshold", "errors", "joint")


@dataclass(frozen=True)
class Pin:
    name: str
    spec: Spec
    built: tuple[Choice, ...] = ()

    def barred_by(self, current: Spec) -> list[str]:
        """A feature that has since become the column of groups or parts."""
        column = current.split.column if current.split.method in ("group", "column") else None
        return [name for name in self.spec.inputs if name == column != self.spec.split.column]

    def on_rows_of(self, current: Spec) -> Spec:
        """The pinned model, with the current reading, filters, split and view. It keeps its errors."""
        needed = lineage(
            self.spec,
            [*self.spec.targets[:1], *self.spec.inputs, *self.spec.roles.values(), *self.spec.design_columns],
        ) - deciding_columns(current)
        formulas = {column.name: column for column in self.spec.derived if column.name in needed}
        derived = [formulas.pop(column.name, column) for column in current.derived]
        pinned = {kind.column: kind for kind in self.spec.kinds if kind.column in needed}
        kinds = [pinned.pop(k.column, None) if k.column in needed else k for k in current.kinds]
        model = self.spec.without(*self.barred_by(current))
        return without_idle(
            model.but(
                also=tuple(name for name in current.also if name not in (model.target, *model.inputs)),
                reading=current.reading,
                kinds=(*filter(None, kinds), *pinned.values()),
                derived=in_working_order([*derived, *formulas.values()]),
                filters=current.filters,
                missing=current.missing,
                subject=current.subject,
                timeline=current.timeline,
                split=current.split,
                folds=current.folds,
                left_out=model.left_out if model.reading == current.reading else (),
                view=replace(current.view, **{name: getattr(model.view, name) for name in _OF_THE_PIN}),
            )
        )


def free_name(spec: Spec, pins: tuple[Pin, ...]) -> str:
    taken = {pin.name.partition(".")[0] for pin in pins}
    number = next(n for n in range(len(pins) + 1, 2 * len(pins) + 2) if str(n) not in taken)
    return f"{number}. {nickname(spec)}"


def checked_name(typed: str, others: tuple[Pin, ...]) -> str:
    name = " ".join(typed.split())
    if not name:
        raise InputError("A pin needs a name.")
    if name in (CURRENT, BASELINE, BOOSTING, *(pin.name for pin in others)):
        raise InputError(f"The name {quoted(name)} is taken. Each model on the board needs its own.")
    return name


def joined(pins: tuple[Pin, ...], sent: Mapping[str, Spec]) -> tuple[Pin, ...]:
    """A model that is pinned already is not pinned again, and a name that is taken gives way."""
    for name, spec in sent.items():
        if len(pins) < MOST_PINS and spec not in [pin.spec for pin in pins]:
            try:
                pins = (*pins, Pin(checked_name(name[:LONGEST_NAME], pins), spec))
            except InputError:
                pins = (*pins, Pin(free_name(spec, pins), spec))
    return pins
