"""Predicting a whole file, a piece at a time."""

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.column import Column
from ..data.combined.matching import named_alike, taken
from ..data.combined.sources import Lookups
from ..data.files.cells import Grid, Written
from ..data.files.conventions import Conventions
from ..data.long_files import PIECE_BYTES, Piece, text_pieces
from ..data.reader import match_name, read_with_cells
from ..data.table import Source, Table
from ..models.rows.threads import in_threads
from ..notes import InputError, Note
from ..progress import report
from ..results.predict.form import Typed
from ..results.predict.new_rows import asked_for, conformed
from ..results.predict.predictor import Predictions, Predictor, beside
from ..results.predict.profile import Contribution
from ..results.predict.reasons import top_reasons
from ..spec import Reading
from ..words import count, names, quoted
from .predictions import as_file, file_name
from .spreadsheet import to_csv

MOST_ROWS_SHOWN = 1000
_OF_EVERY_ROW = ("interval", "class rule", "rescaled")


@dataclass(frozen=True, eq=False)
class Roll:
    """A predictor, and what is done to each file. Its `constants` are set for every row.

    `reasons` is how many of the `contributions` are named in each row.
    """

    predictor: Predictor
    constants: tuple[tuple[str, Typed], ...] = ()
    contributions: tuple[Contribution, ...] = ()
    reasons: int = 0
    lookups: Lookups = field(default_factory=Lookups)

    def completed(self, given: Table) -> Table:
        """Add the columns that are looked up, and those that are set."""
        given, needed = (
            self.lookups.completed(given),
            [known.name for known in asked_for(self.predictor.inputs)],
        )
        for typed, value in self.constants:
            name = next((name for name in needed if match_name(name) == match_name(typed)), None)
            if name is None:
                raise InputError(f"The model does not use {quoted(typed)}. It uses {names(needed, 20)}.")
            others = {other: c for other, c in given.columns.items() if match_name(other) != match_name(name)}
            given = replace(
                given, columns=others | {name: taken(self._constant(name, value), np.zeros(len(given), int))}
            )
        return given

    def _constant(self, name: str, value: Typed) -> Column:
        known = next(known for known in self.predictor.inputs if known.name == name)
        if not isinstance(value, str):
            return Column(name, "date" if known.kind == "date" else "numeric", np.array([value], dtype=float))
        text, like = Column(name, "nominal", np.zeros(1, dtype=int), (value,)), self.predictor.training_format
        return conformed(
            Table({name: text}, conventions=Conventions(day_first=bool(like.day_first))), (known,)
        )[name]

    def predict_cells(self, given: Table, grid: Grid) -> Predictions:
        """Give the file's own cells, then the predictions, and a `caution` for the rows that need one."""
        found, table = self.predictor.predict_table(self.completed(given))
        ours = found.frame.assign(caution=self.predictor.cautions(table, np.arange(len(table)), found.frame))
        for name, own in named_alike(dict(self.constants), table).items():
            ours[f"{name} (set)"] = "" if table[own].missing[0] else table[own].text(table[own].values[0])
        if self.reasons:
            ours = ours.join(top_reasons(self.predictor.outputs[0], self.contributions, table, self.reasons))
        return Predictions(beside(grid.as_typed(), ours), found.notes, Written.of(grid, given.reading))

    def read(self, source: Source, reading: Reading) -> Table:
        return self.completed(
            read_with_cells(source, reading, self.predictor.training_format, as_typed=False)[0]
        )

    def predict_file(self, source: Source, reading: Reading) -> Predictions:
        return self.predict_cells(*read_with_cells(source, reading, self.predictor.training_format))


@dataclass(frozen=True, eq=False)
class Rolled:
    """The first rows of a file's predictions with the notes on all, and how many rows have each caution."""

    top: Predictions
    cautions: Counter[str]


def rolled(
    roll: Roll, source: Source, reading: Reading, as_workbook: bool, keep_format: bool, out: BinaryIO
) -> Rolled:
    """Write the predictions. Pieces that the reader does not take alike are read again as one."""
    if not as_workbook and len(source.content) > 2 * PIECE_BYTES:
        with suppress(InputError):
            return _in_pieces(roll, source, reading, keep_format, out)
        out.seek(0)
        out.truncate()
    found = roll.predict_file(source, reading)
    out.write(as_file(found, file_name(as_workbook), keep_format))
    return Rolled(
        replace(found, frame=_top(found.frame, MOST_ROWS_SHOWN)),
        Counter(found.frame["caution"].value_counts().to_dict()),
    )


def _in_pieces(roll: Roll, source: Source, reading: Reading, keep_format: bool, out: BinaryIO) -> Rolled:
    def predicted(piece: Piece) -> tuple[Predictions, bytes, Counter[str], Hashable]:
        table, grid = piece.read(roll.predictor.training_format)
        found, used = roll.predict_cells(table, grid), table.reading
        text = to_csv(
            found.frame, found.written if keep_format else found.written.for_programs(), piece.is_first
        )
        said = (
            replace(n, message=f"From line {grid.lines[0]:,} on: {n.message}")
            for n in found.notes
            if n in table.notes
        )
        notes = (*said, *(note for note in found.notes if note.kind in _OF_EVERY_ROW))
        rescaled = tuple(note.column for note in found.notes if note.kind == "rescaled")
        top = replace(found, frame=_top(found.frame, MOST_ROWS_SHOWN * piece.is_first), notes=notes)
        manner = (tuple(found.frame.columns), used.decimal, used.day_first, rescaled)
        return (
            top,
            text.removeprefix(BOM_UTF8),
            Counter(found.frame["caution"].value_counts().to_dict()),
            manner,
        )

    pieces, cautions = text_pieces(source, reading), Counter[str]()
    tops, manners = list[Predictions](), set[Hashable]()
    out.write(BOM_UTF8 * (not source.content.isascii()))
    for done, (top, text, said, manner) in enumerate(in_threads(predicted, iter(pieces), per_thread=1)):
        report("Predicting", done / len(pieces))
        if len(manners := manners | {manner}) > 1:
            raise InputError("The pieces of the file were not read alike.")
        out.write(text)
        pa.default_memory_pool().release_unused()  # or each of the reader's threads keeps its own hoard
        tops, cautions = [*tops, top], cautions + said
    notes = {(note.kind, note.column): note for top in reversed(tops) for note in top.notes}
    return Rolled(replace(tops[0], notes=(*notes.values(), *caution_notes(cautions))), cautions)


def _top(frame: pd.DataFrame, rows: int) -> pd.DataFrame:
    """A slice of Arrow's texts would keep them all in memory, even if it is copied."""
    return frame.take(np.arange(min(rows, len(frame))))


def caution_notes(cautions: Counter[str]) -> list[Note]:
    return [
        Note("cautions", f"{count(rows, 'row')}: {why}.", warning=True)
        for why, rows in cautions.most_common(10)
        if why
    ]
