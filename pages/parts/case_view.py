"""The Predict page's first tab: one case, explained."""

from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from core.charts.one_case import waterfall
from core.design.split import is_timely
from core.export.case_page import Explained, case_page, explained
from core.models.families.registry import outcome_of, takes
from core.results.analysis import Analysis
from core.results.checks.intervals import statsmodels_interval
from core.results.explain.case import (
    Case,
    Entry,
    case_in_words,
    case_of,
    fields_of,
    find_row,
    identifiers,
    typical_row,
    valuation_column,
)
from core.results.explain.places import map_of
from core.results.predict.form import FIRST
from core.results.predict.intervals import MeanInterval
from core.results.summary.answer import answers
from core.words import from_to, listed, quoted

from . import case_form, display, state, survival


def current_case() -> Case:
    return case_of(
        state.analysis(), state.derived(fields_of), state.work().data.entry, state.derived(typical_row)
    )


def draw() -> None:
    analysis, case = state.analysis(), current_case()
    entry, when = replace(state.work().data.entry, row=case.row), valuation_column(analysis)
    is_empty = all(value is None for name, value in case.values.items() if name != when)
    found = None if is_empty else explained(analysis, case, state.derived(map_of))
    with st.container():
        if found:
            _answer(analysis, case)
            display.notes(found.notes)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _name(entry)
        for dated in (field for field in case.fields if field.name == when):
            label = "Valuation date" if dated.kind == "date" else f"Value as of {dated.name}"
            case_form.field(dated, case.values[dated.name], entry, label, width=180)
        display.drawer(st.popover, "Start from", "start from", partial(_start_from, analysis, when))
        if found:
            page = partial(case_page, analysis, case, found)
            state.download("Printable page", page, "case.html", icon=":material/print:")
    said = case_in_words(analysis, case, case.row == state.derived(typical_row))
    st.caption("Fill in what you know of the case." if is_empty else display.literal(said))
    case_form.draw([field for field in case.fields if field.name != when], case.values, entry)
    if found and analysis.spec.survival:
        survival.one_curve(case.table)
    if found:
        _reasons(found)
    offer_a_date(analysis)


def _name(entry: Entry) -> None:
    def take(name: str) -> None:
        state.work().amend(entry=replace(state.work().data.entry, name=name.strip()))

    state.mirror(st.text_input, "Name", entry.name, take, "case name", max_chars=120, width=260)


def _start_from(analysis: Analysis, when: str | None) -> None:
    def start(entry: Entry) -> None:
        """A valuation date that was set holds for the next case too."""
        kept = tuple(pair for pair in state.work().data.entry.typed if pair[0] == when)
        state.work().amend(entry=replace(entry, typed=kept))
        state.show_in("start from", False)

    def look_up(typed: str) -> None:
        if typed.strip():
            start(Entry(find_row(analysis.table, typed)))

    hint = listed(identifiers(analysis.table)[:1]) or "its number"
    about = "Fills the form from your table. Any row can be called by its number, as in “row 12”."
    state.mirror(
        st.text_input,
        "A row",
        "",
        look_up,
        "look up",
        placeholder=f"by {hint}",
        help=about,
        icon=":material/search:",
    )
    with st.container(horizontal=True):
        state.button("A blank form", start, Entry(is_blank=True))
        state.button("A typical row", start, Entry())


def _reasons(found: Explained) -> None:
    display.chart(
        waterfall(found.why),
        "Why this prediction",
        "From the average case to this one, with the largest effects first.",
    )
    st.markdown("**Comparable rows**")
    display.table(found.comparables, height="content")
    st.caption(display.literal(found.about_comparables))


def _answer(analysis: Analysis, case: Case) -> None:
    output, spec = analysis.output, analysis.spec
    if takes(spec, "mean_interval"):
        output = replace(output, of_mean=MeanInterval.of(analysis.inference.fit, output.level))
    case_form.cards(answers(output, case.table, outcome_of(spec).centre))
    said = output.interval.explanation if output.interval else ""
    if (
        output.interval
        and output.interval.method == "classical"
        and (found := statsmodels_interval(analysis, case.table, FIRST))
    ):
        ours, theirs = replace(output, uncertainties=()).columns(case.table, FIRST), np.concatenate(found)
        agrees = np.allclose(theirs, [ours["lower"][0], ours["upper"][0]], rtol=1e-6)
        said += (
            f" Taking every value as known, statsmodels {'agrees' if agrees else 'differs'}: "
            f"{from_to(theirs[0], theirs[1], precision=np.abs(theirs).max() / 1e6)}."
        )
    st.caption(display.literal(said))


def offer_a_date(analysis: Analysis) -> None:
    if valuation_column(analysis) or not analysis.output.never_negative:
        return
    spec, columns = analysis.spec, analysis.table.columns.values()
    times = (
        column.name
        for column in columns
        if column.levels is None and is_timely(column) and column.name not in spec.columns
    )
    if name := next(times, None):
        label = display.literal(f"Add {quoted(name)} to the model, to set a valuation date")
        state.action(
            label,
            lambda old: old.with_features([*old.chosen, name]),
            type="tertiary",
            icon=":material/event:",
        )
