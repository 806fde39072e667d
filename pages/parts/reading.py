"""The controls for how a file is read."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from core.data.table import Table
from core.spec import MOST_HEADER_LINES, Reading

from . import display, state

_ENCODINGS = [
    "utf-8",
    "utf-16",
    "cp1252",
    "cp1250",
    "cp1251",
    "cp1253",
    "cp1254",
    "cp1255",
    "cp1256",
    "cp1257",
]
_ENCODINGS += ["gb18030", "big5", "cp932", "cp949", "mac-roman", "cp850"]
_SEPARATORS = {
    ",": "comma",
    ";": "semicolon",
    "\t": "tab",
    "|": "bar",
    "spaces": "spaces",
    "wide-spaces": "two or more spaces",
}
_CHOICES: dict[str, tuple[str, dict[Any, str], str]] = {
    "encoding": (
        "Encoding",
        {name: name for name in _ENCODINGS},
        "Change it if accents or scripts look wrong.",
    ),
    "separator": ("Separator", _SEPARATORS, "What stands between two cells."),
    "decimal": (
        "Decimal mark",
        {".": "point (1.5)", ",": "comma (1,5)"},
        "The other mark then groups thousands.",
    ),
    "day_first": (
        "Dates",
        {True: "day first", False: "month first"},
        "How to read a date such as 03/04/2021.",
    ),
}
_COUNTS = {
    "skip_rows": ("Lines skipped above", 200, "Titles and the like, above the header."),
    "header_rows": ("Header lines", MOST_HEADER_LINES, "0 if the first line is data."),
    "skip_footer": ("Rows skipped at the end", 1_000_000, "0 keeps a row that was taken for totals."),
}


def in_words(used: Reading) -> str:
    if used.header_rows is None:
        return "Read with the column types that the file declares."
    header = f"header on line {(used.skip_rows or 0) + 1}" if used.header_rows else "no header"
    facts = [
        f"sheet {used.sheet}" if used.sheet else "",
        f"{used.encoding} text" if used.encoding else "",
        f"separator: {_SEPARATORS[used.separator]}" if used.separator else "",
        "decimal comma" if used.decimal == "," else "decimal point",
        header,
        f"{used.skip_rows} skipped above it" if used.skip_rows else "",
    ]
    return "Read as " + ", ".join(filter(None, facts)) + "."


def controls(told: Reading, table: Table | None, change: Callable[[Reading], object], key: str) -> None:
    """An empty control leaves the setting to the reader, and shows what the reader chose."""
    used = table.reading if table else Reading()

    def set_field(name: str, value: Any) -> None:
        change(replace(told, **{name: value}))

    def control(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
        state.mirror(widget, label, getattr(told, name), partial(set_field, name), f"{key} {name}", **options)

    choices = dict(_CHOICES)
    if table and table.sheets:
        choices = {
            "sheet": (
                "Sheet",
                {name: name for name in table.sheets},
                "The largest visible one is read by default.",
            ),
            **choices,
        }
        del choices["encoding"], choices["separator"]
    with st.grid(4, min_column_width=170):
        for name, (label, titles, about) in choices.items():
            found, given = getattr(used, name), getattr(told, name)
            titles = titles if given is None or given in titles else {**titles, given: given}
            hint = "automatic" if found is None else f"automatic: {titles.get(found, found)}"
            control(
                st.selectbox,
                label,
                name,
                options=list(titles),
                index=None,
                format_func=titles.get,
                placeholder=hint,
                help=about,
            )
        for name, (label, most, about) in _COUNTS.items():
            hint = "automatic" if getattr(used, name) is None else f"automatic: {getattr(used, name)}"
            control(
                partial(st.number_input, value=None),
                label,
                name,
                min_value=0,
                max_value=most,
                placeholder=hint,
                help=about,
            )
    control(st.toggle, "Keep letter case apart", "keep_case", help="Otherwise North and north are one level.")
    control(
        st.toggle,
        "Keep rows of totals",
        "keep_totals",
        help="Otherwise a row that sums up others is skipped.",
    )
    control(
        st.toggle, "Read codes as numbers", "keep_codes", help="Such as 999 for no answer, and postcodes."
    )
    if told.names or told.as_text or told.ignore_formats:
        afresh = replace(told, names=(), as_text=(), ignore_formats=False)
        about = "This analysis fixes the names and kinds that the file had when it was stored."
        state.button("Read it afresh", change, afresh, help=about)
    if table and table.ends:
        st.caption("The file's first and last lines. If a role is wrong, correct the counts above.")
        ends = pd.DataFrame(
            {"Line": line.number, "Role": line.role, "Cells": line.text} for line in table.ends
        )
        display.table(ends, height=display.table_height(len(ends), 460))
