"""One case as a person types it, and a model that comes with its form."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...data.column import Column
from ...data.table import Table
from ...expressions.evaluator import Evaluator
from ...notes import Note
from ...spec import Kind
from ...words import names, percent, quoted
from .imputation_error import reach_of
from .new_rows import Input, completed, outside_notes
from .predictor import Output, Predictor
from .profile import Profile

Typed = float | str | None  # a number or days since 1970, a level, or nothing
FIRST = np.array([0])


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    levels: tuple[str, ...] | None
    title: str
    about: str
    start: Typed

    def accepts(self, value: Typed) -> bool:
        return value is None or (isinstance(value, float) if self.levels is None else value in self.levels)

    def column(self, value: Typed) -> Column:
        if self.levels is None:
            return Column(self.name, self.kind, np.array([value], dtype=float))
        at = self.levels.index(value) if value in self.levels else -1
        return Column(self.name, self.kind, np.array([at]), self.levels)

    def text(self, value: Typed) -> str:
        return "(left blank)" if value is None else (column := self.column(value)).text(column.values[0])


@dataclass(frozen=True, eq=False)
class Calculator:
    """`fields` have the most important first. `quality` says how well the model did."""

    predictor: Predictor
    fields: tuple[Field, ...]
    quality: str
    profile: Profile | None = None  # which files of the first releases lack

    @property
    def start(self) -> dict[str, Typed]:
        return {field.name: field.start for field in self.fields}


def case_table(fields: tuple[Field, ...], inputs: tuple[Input, ...], values: Mapping[str, Typed]) -> Table:
    return completed(Table({field.name: field.column(values[field.name]) for field in fields}), inputs)


def case_notes(output: Output, inputs: tuple[Input, ...], case: Table) -> list[Note]:
    """All that the model alone can say against its answer."""
    filled = [name for name, flag in output.model.filled_in.items() if Evaluator(case, FIRST)(flag)[0]]
    notes = [*output.sign_notes(output.columns(case, FIRST)), *outside_notes(inputs, case)]
    notes += [note for note in output.model.notes_on(case, FIRST, "new ") if note.column not in filled]
    return [_filled_note(output, case, filled), *notes] if filled else notes


def _filled_note(output: Output, case: Table, filled: list[str]) -> Note:
    said = (
        f"The model does not know this case's {names(filled)}, and fills in "
        f"{'a typical value' if len(filled) == 1 else 'typical values'}."
    )
    eta, link = output.model.linear_predictor(case, FIRST), output.model.link
    if output.interval and output.interval.method != "none" and output.uncertainties:
        said += " The interval is wider for it."
    elif len(output.model.classes) == 2 and link.has_probabilities:
        ends = eta + Evaluator(case, FIRST)(reach_of(output.uncertainties, output.model)) * np.array([-1, 1])
        low, high = (percent(chance) for chance in np.asarray(link.probabilities(ends))[:, 1])
        said += f" The probability of {quoted(output.model.classes[1])} could really be from {low} to {high}."
    else:
        said += " So it is less sure than it looks."
    return Note("filled", said, filled[0], warning=True)
