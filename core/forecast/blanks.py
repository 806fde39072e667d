"""What a blank cell means in a forecast's feature."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.column import Column
from ..notes import Note
from ..words import count, quoted, words_in

OCCASIONAL_WORDS = {"promo", "promotion", "discount", "offer", "holiday", "event", "campaign"}


def is_blank_for_none(column: Column) -> bool:
    """People mark the weeks of a promotion, and leave the others empty."""
    has_none = (
        {level.casefold() for level in column.levels} & {"no", "none", "false", "0"}
        if column.levels
        else (column.values == 0).any()
    )
    return bool(
        OCCASIONAL_WORDS.intersection(words_in(column.name))
        and 0.3 < column.missing.mean() < 1
        and not has_none
    )


def with_blanks_as_none(column: Column) -> Column:
    if not is_blank_for_none(column):
        return column
    if column.levels is None:
        return replace(column, values=np.nan_to_num(column.values), odd=None)
    return replace(column, values=column.values + 1, levels=("blank", *column.levels))


def filled_notes(features: Sequence[Column], frame: pd.DataFrame) -> list[Note]:
    """The frame has the target, and then the features."""
    gaps = frame[frame[0].notna()].isna().sum()
    return [
        Note(
            "filled",
            f"{quoted(column.name)} is blank in {count(int(gaps[at]), 'row')}, "
            "where the value before is used.",
            column.name,
            warning=gaps[at] > len(frame) / 10,
        )
        for at, column in enumerate(features, 1)
        if gaps[at]
    ]
