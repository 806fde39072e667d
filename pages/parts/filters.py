"""The controls that leave rows out."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from core.data.column import Column
from core.data.days import FIRST_DAY, LAST_DAY, as_day, day_number
from core.data.table import Table
from core.results.summary.description import filter_in_words
from core.spec import Filter, Spec
from core.words import round_step

from . import display, state

MOST_LEVELS = 2000
_WHERE_MISSING = {
    "auto": "Train on complete rows if the model has standard errors, and otherwise fill the gap",
    "fill": "Fill the gap with the training median, or a “missing” level",
    "drop": "Drop the row from every part",
}


def draw(table: Table) -> None:
    spec = state.spec()
    st.caption(
        "A filter changes the question: it leaves rows out of all three parts. Other rows keep their part."
    )
    with st.container(horizontal=True):
        column = table[
            display.choose("Filter on", list(table.columns), "filter column", "The column that decides.")
        ]
        rule = next((rule for rule in spec.filters if rule.column == column.name), Filter(column.name))
        _controls(column, rule)
    for at, active in enumerate(spec.filters):
        with st.container(horizontal=True, vertical_alignment="center"):
            state.action("Remove", partial(Spec.with_filter, new=Filter(active.column)), key=f"unfilter {at}")
            st.text(filter_in_words(table, active))
    st.divider()
    state.bind_field(
        st.radio,
        "Where a feature is missing",
        "missing",
        options=list(_WHERE_MISSING),
        format_func=_WHERE_MISSING.get,
        help="Rows without a target are always dropped.",
    )


def _controls(column: Column, rule: Filter) -> None:
    def setter(end: str, spec: Spec, value: object) -> Spec:
        if isinstance(value, date):  # the last day counts whole
            value = day_number(value) + (end == "high") * (1 - 1e-8)
        return spec.with_filter(replace(rule, **{end: value}))  # type: ignore[arg-type]

    if column.levels is not None:
        options = list(dict.fromkeys([*column.levels[:MOST_LEVELS], *rule.without]))
        about = "Rows with these levels are left out."
        key = f"filter levels {column.name}"
        state.bind(
            st.multiselect,
            "Leave out",
            list(rule.without),
            partial(setter, "without"),
            key,
            options=options,
            help=about,
        )
        return
    for end, label in (("low", "Keep from"), ("high", "Keep up to")):
        value = getattr(rule, end)
        widget: Callable[..., object] = partial(
            st.number_input, value=None, step=round_step(value or 0), format="%.10g", placeholder="no limit"
        )
        if column.kind == "date":
            value = None if value is None else as_day(value)
            widget = _date_or_none
        key = f"filter {end} {column.kind} {column.name}"
        state.bind(
            widget,
            label,
            value,
            partial(setter, end),
            key,
            width=200,
            help="The limit itself is kept. Rows with no value are not.",
        )


def _date_or_none(label: str, **options: Any) -> None:
    st.date_input(label, None, FIRST_DAY, LAST_DAY, **options)
