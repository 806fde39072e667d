"""A fitted model with all that predicting needs, and no training rows. It is stored as plain JSON."""

from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Ints
from ..inference.intervals import Interval, MeanInterval
from ..notes import Note
from ..reading.catalog import open_source
from ..reading.files.cells import distinct_names
from ..reading.files.reader import Precedent, match_name, read_with_cells
from ..reading.frames import table_from_frame
from ..reading.remarks import remarks
from ..reading.table import Source, Table
from ..spec import Reading
from ..words import names, quoted
from .model import Model
from .new_rows import Input, asked_for, cautions, conformed, outside_notes


@dataclass(frozen=True, eq=False)
class Output:
    """The prediction of one target. A classifier has no `interval`."""

    target: str
    model: Model
    threshold: float
    interval: Interval | None
    of_mean: MeanInterval | None

    def columns(self, table: Table, rows: Ints) -> dict[str, NDArray[Any]]:
        """`prediction`, then `lower` and `upper` for a quantity, or each class's probability."""
        model, scores = self.model, self.model.scores(table, rows)
        columns = {"prediction": model.labelled(scores, self.threshold)}
        for prefix, interval in (("", self.interval), ("mean_", self.of_mean)):
            if interval:
                lower, upper = interval.ends(scores, model.link, partial(model.per_row, table, rows))
                columns |= {f"{prefix}lower": lower, f"{prefix}upper": upper}
        if (chances := model.link.probabilities(scores)) is not None:
            columns |= {
                f"probability {name}": own for name, own in zip(model.classes, chances.T, strict=True)
            }
        return columns


@dataclass(frozen=True, eq=False)
class Predictions:
    frame: pd.DataFrame
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class Predictor:
    inputs: tuple[Input, ...]
    precedent: Precedent
    outputs: tuple[Output, ...]

    def predict(self, data: "pd.DataFrame | str | PathLike[str]") -> pd.DataFrame:
        """For a DataFrame, whose index the result keeps, or a file. Any notes are in `attrs["notes"]`."""
        if isinstance(data, str | PathLike):
            found, _ = self._predict(read_with_cells(open_source(data), Reading(), self.precedent)[0])
        else:
            found, _ = self._predict(table_from_frame(data))
            found.frame.index = data.index
        found.frame.attrs["notes"] = [note.message for note in found.notes]
        return found.frame

    def predict_file(self, source: Source, reading: Reading) -> Predictions:
        """The file's own cells, then the predictions, and last a `caution` for the rows that need one."""
        given, grid = read_with_cells(source, reading, self.precedent)
        found, table = self._predict(given)
        ours = found.frame.assign(caution=cautions(self.inputs, table, self.outputs[0].model))
        return Predictions(beside(grid.as_typed(), ours), found.notes)

    def columns(self, table: Table, rows: Ints) -> pd.DataFrame:
        """For a table with the kinds of training. A further target's columns have its name in front."""
        first, *further = self.outputs
        columns = first.columns(table, rows)
        for output in further:
            columns |= {f"{output.target}: {name}": own for name, own in output.columns(table, rows).items()}
        return pd.DataFrame(columns)

    def _predict(self, given: Table) -> tuple[Predictions, Table]:
        table, rows, first = conformed(given, self.inputs), np.arange(len(given)), self.outputs[0]
        # A fix would change the analysis, which these rows are no part of.
        notes = [replace(note, fix=None) for note in _about_inputs(given, table)]
        notes += first.model.notes_on(table, rows, "new ")
        notes += outside_notes(self.inputs, table)
        for output in self.outputs:
            about = "" if output is first else f"For {quoted(output.target)}: "
            notes += [Note(about + output.interval.explanation)] if output.interval else []
        return Predictions(self.columns(table, rows), tuple(notes)), table

    def __repr__(self) -> str:
        targets = names(output.target for output in self.outputs)
        return (
            f"<Fitboard predictor of {targets}, from {names(known.name for known in asked_for(self.inputs))}>"
        )


def _about_inputs(given: Table, used: Table) -> list[Note]:
    """Nothing is said of a column that is only copied, and the others are described as they are used."""
    stale = {note.message for column in given.columns.values() for note in remarks(column, given.lines)}
    needed = set(map(match_name, used.columns))
    kept = [
        n for n in given.notes if n.message not in stale and (not n.column or match_name(n.column) in needed)
    ]
    return kept + [note for column in used.columns.values() for note in remarks(column, given.lines)]


def beside(given: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    """The given columns, then ours. If a name is taken, the given column gets a number."""
    given = given.reset_index(drop=True)
    given.columns = distinct_names([*predicted.columns, *given.columns])[len(predicted.columns) :]
    return pd.concat([given, predicted], axis=1)
