"""Predictions for a table in pieces, written to one file as the pieces come in."""

import codecs
from collections import Counter
from functools import partial
from typing import BinaryIO

import pandas as pd

from ..cluster.census import take_census
from ..cluster.piece_notes import PieceNotes
from ..cluster.pieces import Piece, pieces_of, require_same_columns
from ..cluster.workers import results
from ..notes import InputError, Note
from ..predict.predictor import Predictor
from ..spec import Reading
from ..words import count
from .spreadsheet import to_csv


def predict_pieces(
    predictor: Predictor, data: str, reading: Reading, scheduler: str, out: BinaryIO
) -> tuple[int, list[Note]]:
    """Returns the number of rows, and what was said against them."""
    census = take_census(pieces_of(data), reading, scheduler, predictor.precedent)
    if not census.pieces:
        raise InputError("The table has no rows of data.")
    like, first, rest = census.like, census.pieces[0], census.pieces[1:]

    def of_piece(
        piece: Piece, _at: int, header: pd.Index | None = None
    ) -> tuple[pd.Index, bytes, Counter[str], PieceNotes]:
        """The first piece gives the `header`, whose order the others follow."""
        table, grid = piece.read(reading, like, as_typed=True)
        assert grid is not None
        frame = predictor.predict_cells(table, grid).frame
        header = frame.columns if header is None else header
        require_same_columns(frame.columns, header, first.name)
        lines = to_csv(frame[header], header=False).removeprefix(codecs.BOM_UTF8)
        return header, lines, Counter(frame["caution"]), PieceNotes.of(piece.name, table.notes)

    ((header, lines, cautions, remarked),) = results(scheduler, [first], of_piece, "Predicting")
    out.write(to_csv(pd.DataFrame(columns=header)) + lines)
    for _, lines, said, notes in results(scheduler, rest, partial(of_piece, header=header), "Predicting"):
        out.write(lines)
        cautions, remarked = cautions + said, remarked + notes
    against = [
        Note(f"{count(rows, 'row')}: {why}.", warning=True) for why, rows in cautions.most_common(10) if why
    ]
    return cautions.total(), [*census.notes, *remarked.said(), *against]
