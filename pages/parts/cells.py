"""The controls for what a column's single cells mean."""

import pandas as pd
import streamlit as st

from core.data.column import Column, OddCells
from core.spec import Meaning, Spec
from core.words import exact

from . import display, state

MOST_LISTED = 200
_MEANINGS: dict[Meaning, str] = {"missing": "missing", "zero": "zero", "number": "the number in it"}


def draw(column: Column, as_read: Column) -> None:
    """`as_read` is the column before the Spec's kinds, and so still has what they mark as missing."""
    if column.kind == "identifier":
        return
    told = state.spec().kind_of(column.name)
    cells = dict(told.cells) if told else {}
    if column.kind != "date":
        _marked_missing(column, as_read, cells)
    if kept := [text for text, means in cells.items() if means == "level"]:
        _listed(column, "Kept as levels", kept, kept, "level", "Take one away to read it as missing again.")
    if told and told.merged:
        state.action(
            "Keep alike levels apart", lambda old: old.with_kind(column.name, column.kind, merged=False)
        )
    if column.odd:
        _odd_cells(column, column.odd)


def _marked_missing(column: Column, as_read: Column, cells: dict[str, Meaning]) -> None:
    odd = column.odd.texts.index if column.odd else ()
    marked = [text for text, means in cells.items() if means == "missing" and text not in odd]
    if as_read.levels is None:
        values = pd.Series(as_read.values).dropna().drop_duplicates()
        options = [exact(value) for value in sorted({*values.nsmallest(10), *values.nlargest(10)})]
    else:
        options = list(as_read.levels[:MOST_LISTED])
    about = "Pick or type a number or a level that stands for no answer, such as 999."
    _listed(column, "Read as missing", marked, options, "missing", about)


def _listed(
    column: Column, label: str, now: list[str], options: list[str], means: Meaning, about: str
) -> None:
    def change(old: Spec, texts: list[str]) -> Spec:
        return old.with_meanings(column.name, column.kind, dict.fromkeys(now) | dict.fromkeys(texts, means))

    options = list(dict.fromkeys([*options, *now]))
    state.bind(
        st.multiselect,
        label,
        now,
        change,
        f"{means} {column.name}",
        options=options,
        accept_new_options=True,
        placeholder="nothing",
        help=about,
    )


def _odd_cells(column: Column, odd: OddCells) -> None:
    listed = odd.texts.assign(rows=odd.counts).nlargest(MOST_LISTED, "rows")
    shown = pd.DataFrame(
        {"Odd cell": listed.index, "Rows": listed["rows"], "Taken as": listed["means"].map(_MEANINGS)}
    )
    display.table(shown, height=display.table_height(len(shown), 220))
    if column.kind == "date":
        return
    every = len(odd.texts) > 1 and display.switch(
        "Change all that are listed", "all odd", "Or one at a time."
    )
    texts = (
        list(listed.index)
        if every
        else [
            display.choose(
                "Odd cell", list(listed.index), f"odd {column.name}", "The one to change.", width="stretch"
            )
        ]
    )
    chosen = listed.loc[texts]
    state.bind(
        st.selectbox,
        "Taken as",
        chosen["means"].iloc[0] if chosen["means"].nunique() == 1 else None,
        lambda old, means: old.with_meanings(column.name, column.kind, dict.fromkeys(texts, means)),
        "meaning",
        options=[means for means in _MEANINGS if means != "number" or chosen["number"].notna().all()],
        format_func=_MEANINGS.get,
        help="It holds for new rows too.",
    )
