"""Predictions for a table in pieces, written to one file as the pieces come in."""

import codecs
from collections import Counter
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
    like, first = census.like, census.pieces[0]

    def predicted(piece: Piece) -> tuple[pd.DataFrame, PieceNotes]:
        table, grid = piece.read(reading, like, as_typed=True)
        assert grid is not None
        return predictor.predict_cells(table, grid).frame, PieceNotes.of(piece.name, table.notes)

    (header,) = results(scheduler, [first], lambda piece, _at: list(predicted(piece)[0]), "Predicting")

    def of_piece(piece: Piece, _at: int) -> tuple[bytes, Counter[str], PieceNotes]:
        frame, notes = predicted(piece)
        require_same_columns(list(frame), header, first.name)
        lines = to_csv(frame[header], header=False).removeprefix(codecs.BOM_UTF8)
        return lines, Counter(frame["caution"]), notes

    out.write(to_csv(pd.DataFrame(columns=header)))
    cautions, remarked = Counter[str](), PieceNotes()
    for lines, said, notes in results(scheduler, census.pieces, of_piece, "Predicting"):
        out.write(lines)
        cautions, remarked = cautions + said, remarked + notes
    against = [
        Note(f"{count(rows, 'row')}: {why}.", warning=True) for why, rows in cautions.most_common(10) if why
    ]
    return cautions.total(), [*census.notes, *remarked.said(), *against]
