"""Predictions for a table in pieces, written to one file as the pieces come in."""

import codecs
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import pandas as pd

from ..data.files.cells import Written
from ..distributed.census import take_census
from ..distributed.piece_notes import PieceNotes
from ..distributed.pieces import Piece, pieces_of, require_same_columns
from ..distributed.workers import results
from ..notes import InputError, Note
from ..spec import Reading
from .roll import Roll, caution_notes
from .spreadsheet import to_csv

_Top = tuple[pd.Index, Written]
_Predicted = tuple[_Top, bytes, Counter[str], PieceNotes]


def predict_pieces(
    roll: Roll, data: str, reading: Reading, scheduler: str, out: BinaryIO, keep_format: bool
) -> tuple[int, list[Note]]:
    """Returns the number of rows, and what was said against them."""
    census = take_census(pieces_of(data), reading, scheduler, roll.predictor.training_format)
    if not census.pieces:
        raise InputError("The table has no rows of data.")
    like, first, rest = census.like, census.pieces[0], census.pieces[1:]

    def of_piece(piece: Piece, _at: int, top: _Top | None = None) -> _Predicted:
        """The first piece gives the columns and their form, which the others follow."""
        table, grid = piece.read(reading, like, as_typed=True)
        assert grid is not None
        found = roll.predict_cells(table, grid)
        written = found.written if keep_format else found.written.for_programs()
        top = top or (found.frame.columns, replace(written, typed=None))
        require_same_columns(found.frame.columns, top[0], first.name)
        lines = to_csv(found.frame[top[0]], top[1], header=False).removeprefix(codecs.BOM_UTF8)
        rescaled = tuple(note for note in found.notes if note.kind == "rescaled")
        return top, lines, Counter(found.frame["caution"]), PieceNotes.of(piece.name, table.notes + rescaled)

    ((top, lines, cautions, remarked),) = results(scheduler, [first], of_piece, "Predicting")
    out.write(to_csv(pd.DataFrame(columns=top[0]), top[1]) + lines)
    for _, lines, said, notes in results(scheduler, rest, partial(of_piece, top=top), "Predicting"):
        out.write(lines)
        cautions, remarked = cautions + said, remarked + notes
    return cautions.total(), [*census.notes, *remarked.said(), *caution_notes(cautions)]
