"""The form for one new case."""

import streamlit as st

from core.analysis import Analysis
from core.explain.what_if import Case, typical_case
from core.reading.column import Column
from core.reading.days import FIRST_DAY, LAST_DAY, as_day, day_number

from . import state
from .display import literal

FIELDS_SHOWN = 12


def draw(analysis: Analysis) -> Case:
    """Filled with typical values. A long form folds its later fields away."""
    typical = list(state.derived(typical_case).items())
    case: Case = {}
    with st.grid(4, min_column_width=170):
        case |= {name: _field(analysis.table[name], value) for name, value in typical[:FIELDS_SHOWN]}
    if rest := typical[FIELDS_SHOWN:]:
        with st.expander(f"{len(rest)} more features"), st.grid(4, min_column_width=170):
            case |= {name: _field(analysis.table[name], value) for name, value in rest}
    return case


def _field(column: Column, typical: float) -> float:
    label, about = literal(column.title), literal(column.about or "It starts at a typical value.")
    key = f"case {state.work().id} {column.kind} {column.name}"
    if column.levels is not None:
        level = st.selectbox(label, column.levels, int(typical), key=key, help=about, persist_state="session")
        return float(column.levels.index(level)) if level in column.levels else -1.0
    if column.kind == "date":
        day = st.date_input(
            label, as_day(typical), FIRST_DAY, LAST_DAY, key=key, help=about, persist_state="session"
        )
        return day_number(day)
    step = 1.0 if typical % 1 == 0 else 0.1
    return st.number_input(
        label, -1e100, 1e100, typical, step, "%.10g", key=key, help=about, persist_state="session"
    )
