"""The form for one case, and the cards that answer it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from core.data.days import FIRST_DAY, LAST_DAY, as_day, day_number
from core.results.explain.case import Entry
from core.results.predict.form import Field, Typed
from core.results.summary.answer import Answer
from core.words import count, round_step

from . import display, state
from .display import literal

FIELDS_SHOWN = 12


def cards(answers: Sequence[Answer]) -> None:
    narrowest = 280 if any(" to " in answer.value for answer in answers) else 160
    with st.grid(min(len(answers), 4), min_column_width=narrowest):
        for answer in answers:
            label = display.label(answer.label)
            value = literal(answer.value)
            rule = literal(answer.rule) or None
            st.metric(
                label, value, rule, "off", delta_arrow="off", border=True, help=answer.help, height="stretch"
            )


def draw(fields: Sequence[Field], values: Mapping[str, Typed], entry: Entry) -> None:
    """A long form folds its less important fields away."""

    def some(which: Sequence[Field]) -> None:
        with st.grid(4, min_column_width=170):
            for shown in which:
                field(shown, values[shown.name], entry)

    some(fields[:FIELDS_SHOWN])
    if rest := fields[FIELDS_SHOWN:]:
        display.drawer(st.expander, count(len(rest), "more feature"), "more fields", partial(some, rest))


def field(field: Field, value: Typed, entry: Entry, label: str = "", **options: Any) -> None:
    """It can be left blank."""

    def change(new: Typed) -> None:
        work = state.work()
        work.amend(entry=replace(work.data.entry, row=entry.row).with_value(field.name, new))

    control(field, value, change, "case", label, **options)


def control(
    field: Field, value: Typed, change: Callable[[Typed], None], form: str, label: str = "", **options: Any
) -> None:
    label, key = display.label(label or field.title), f"{form} {state.work().id} {field.kind} {field.name}"
    options["help"] = literal(field.about) or None
    if field.levels is not None:
        state.mirror(
            partial(st.selectbox, options=field.levels, index=None),
            label,
            value,
            change,
            key,
            placeholder="unknown",
            **options,
        )
    elif field.kind == "date":
        widget = partial(st.date_input, value=None, min_value=FIRST_DAY, max_value=LAST_DAY)
        day = None if value is None else as_day(float(value))
        state.mirror(widget, label, day, lambda new: change(new and day_number(new)), key, **options)
    else:
        step = round_step(float(field.start or 0))
        number = partial(
            st.number_input, value=None, min_value=-1e300, max_value=1e300, step=step, format="%.10g"
        )
        state.mirror(number, label, value, change, key, placeholder="unknown", **options)
