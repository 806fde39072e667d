"""Predictions for a table in pieces, written to one file as the pieces come in."""

import codecs
from collections import Counter
from typing import BinaryIO

import pandas as pd

from ..cluster.pieces import Piece, pieces_of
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

    def of_piece(piece: Piece, _at: int) -> tuple[list[str], bytes, Counter[str]]:
        table, grid = piece.read(reading, predictor.precedent, as_typed=True)
        assert grid is not None
        frame = predictor.predict_cells(table, grid).frame
        return (
            list(frame),
            to_csv(frame, header=False).removeprefix(codecs.BOM_UTF8),
            Counter(frame["caution"]),
        )

    pieces, cautions, header = pieces_of(data), Counter[str](), None
    for piece, (columns, lines, said) in zip(
        pieces, results(scheduler, pieces, of_piece, "Predicting"), strict=True
    ):
        if header is None:
            out.write(to_csv(pd.DataFrame(columns=(header := columns))))
        if columns != header:
            raise InputError(f"{piece.name}: Its columns are not those of {pieces[0].name}.")
        out.write(lines)
        cautions += said
    notes = [
        Note(f"{count(rows, 'row')}: {why}.", warning=True) for why, rows in cautions.most_common(10) if why
    ]
    return cautions.total(), notes
