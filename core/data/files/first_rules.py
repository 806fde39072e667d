"""Where format version 1 read a file rightly but otherwise. What was stored with it keeps its numbers."""

import numpy as np
import pandas as pd

from ...arrays import Floats
from ..column import Column, tells_rows_apart
from .dates import PERIODS, looks_like_duration
from .numbers import looks_missing

SHARE = "share of 1"  # the unit of a workbook's percentages, which version 1 left undivided


def was_a_category(texts: pd.Series, counts: Floats, now: Column) -> bool:
    """Periods and times were, and so were numbers among more than a few words, or a word that recurs."""
    used, filled = (counts > 0) & (texts != "").to_numpy(), ~looks_missing(texts)
    if tells_rows_apart(int(used.sum()), counts[used].sum()):
        return False
    strays = texts.str.fullmatch(f"(?:{'|'.join(PERIODS)})").to_numpy() | looks_like_duration(texts)
    strays = (strays | texts.isin(now.odd.texts.index if now.odd else ()).to_numpy()) & filled
    rows = counts[filled].sum()
    recurs = filled.sum() <= 12 and np.max(counts[strays], initial=0) >= max(5, rows / 50)
    return bool(recurs or counts[strays].sum() > max(rows / 10, min(3, rows / 4)))
