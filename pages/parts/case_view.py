"""The Predict page's first tab: one case, explained."""

from dataclasses import replace

import numpy as np
import streamlit as st

from core.charts.one_case import waterfall
from core.design.split import is_timely
from core.export.case_page import case_page, explained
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
from core.words import listed, number, quoted

from . import case_form, display, state


def draw() -> None:
    analysis, entry, typical = state.analysis(), state.work().data.entry, state.derived(typical_row)
    case, when = case_of(analysis, state.derived(fields_of), entry, typical), valuation_column(analysis)
    found, entry = explained(analysis, case, state.derived(map_of)), replace(entry, row=case.row)
    _answer(analysis, case)
    with st.container():
        display.notes(found.notes)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _look_up(analysis, when)
        for field_of_name in (field for field in case.fields if field.name == when):
            case_form.field(
                field_of_name,
                case.values[field_of_name.name],
                entry,
                "Valuation date" if field_of_name.kind == "date" else f"Value as of {field_of_name.name}",
                width=220,
            )
        state.button(
            "Start again",
            lambda: state.work().amend(entry=Entry()),
            disabled=state.work().data.entry == Entry(),
        )
        state.download(
            "Printable page", lambda: case_page(analysis, case, found), "case.html", icon=":material/print:"
        )
    st.caption(display.literal(case_in_words(analysis, case, case.row == typical)))
    case_form.draw([field for field in case.fields if field.name != when], case.values, entry)
    display.chart(
        waterfall(found.why),
        "Why this prediction",
        "From the average case to this one, with the largest effects first.",
    )
    st.markdown("**Comparable rows**")
    display.table(found.comparables, height="content")
    st.caption(display.literal(found.about_comparables))
    if when is None and analysis.output.never_negative:
        _offer_a_date(analysis)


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
            f"{' to '.join(number(end, 7) for end in theirs)}."
        )
    st.caption(display.literal(said))


def _look_up(analysis: Analysis, when: str | None) -> None:
    """A valuation date that was set holds for the next row too."""

    def take(typed: str) -> None:
        work = state.work()
        kept = tuple(pair for pair in work.data.entry.typed if pair[0] == when)
        if typed.strip():
            work.amend(entry=Entry(find_row(analysis.table, typed), kept))

    hint = listed(identifiers(analysis.table)[:1]) or "its number"
    about = "Fills the form from your table. Any row can be called by its number, as in “row 12”."
    state.mirror(
        st.text_input,
        "Look up a row",
        "",
        take,
        "look up",
        placeholder=f"by {hint}",
        help=about,
        width=240,
        icon=":material/search:",
    )


def _offer_a_date(analysis: Analysis) -> None:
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
