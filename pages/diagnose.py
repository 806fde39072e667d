"""Diagnose: what is wrong with the fit, and which rows are behind it."""

from functools import partial

import numpy as np
import streamlit as st

from core.charts import classification
from core.charts import diagnostics as charts
from core.design.places import coordinates
from core.models.families.registry import family_of, learns_curves
from core.results.analysis import Analysis
from core.results.checks.costs import has_threshold
from core.results.checks.diagnostics import diagnose
from core.results.checks.diagnostics.check import Check
from core.results.checks.diagnostics.stability import leave_rows_out
from core.results.checks.influence import has_influence, has_residuals, influence
from core.results.explain.what_if import held_at
from core.results.explain.worst_rows import describe_rows, worst_predicted
from core.results.summary.headline import headline
from core.search.fixes import applied, label_of
from core.search.suspects import leak_notes
from core.spec import MOST_LEFT_OUT
from core.words import count, listed
from pages.parts import classifier_views, display, group_views, state, survival, targets, validation

st.title("Diagnose", anchor=False)
targets.choose()
analysis = state.analysis()
spec = analysis.spec
_BADGES = {
    True: ":orange-badge[:material/warning: Look]",
    False: ":green-badge[:material/check: Fine]",
    None: ":gray-badge[Unknown]",
}


def check_card(check: Check) -> None:
    st.markdown(f"**{check.name}** {_BADGES[check.fault]} &ensp;:gray[{display.literal(check.figure)}]")
    st.markdown(display.literal(check.verdict))
    display.fix_buttons(check, check.name)


def tried_checks(shown: Analysis) -> list[Check]:
    return state.work().advised(shown, diagnose(shown))


def checks() -> None:
    with st.spinner("Checking"):
        found = state.derived(tried_checks)
    check_cards([check for check in found if check.fault])
    if rest := [check for check in found if not check.fault]:
        passed = sum(check.fault is False for check in rest)
        said = f"{count(passed, 'check')} passed" + f", {len(rest) - passed} could not tell" * (
            passed < len(rest)
        )
        with st.expander(said, icon=":material/check:"):
            check_cards(rest)
    st.caption(
        "Checks use the training rows, unless they name others. "
        "A fix is offered only if it did no harm in a trial."
    )


def check_cards(found: list[Check]) -> None:
    grid = st.grid(3, min_column_width=280)
    for check in found:
        with grid.container(border=True, height="stretch"):
            check_card(check)


def offer_to_leave_out(rows: list[int]) -> None:
    if not (trained := np.intersect1d(rows, analysis.train.origins).tolist()):
        return
    if fix := leave_rows_out(spec, trained):
        about = "Held-out rows always stay, so no score is flattered."
        state.action(label_of(fix), partial(applied, fix), key="leave out", help=about)
    else:
        st.caption(
            f"These are {len(trained):,} training rows, and only {MOST_LEFT_OUT} can be left out by hand. "
            "Select fewer, or use a filter on the Data page."
        )


def selected(rows: list[int]) -> None:
    """Show the selected rows that may be shown: a selection can outlive the model that it was made on."""
    shown = np.intersect1d(
        rows, np.concatenate([analysis.part(part).origins for part in analysis.open_parts])
    ).astype(int)
    if not len(shown):
        st.caption(
            "Tap a point to see its row's number."
            if state.is_phone()
            else "Drag over points to see their rows."
        )
        return
    with st.bottom:  # in view, wherever on the page the chart is
        display.table(
            describe_rows(analysis, shown), hide_index=False, height=display.table_height(len(shown), 170)
        )
        offer_to_leave_out(shown.tolist())


def residuals() -> None:
    found, cells, rows = state.derived(influence), display.side_by_side(3, 270), []
    if analysis.classes:
        with next(cells):
            display.chart(
                classification.binned_residuals(analysis),
                "Binned residuals",
                "Most should lie inside the band.",
            )
    else:
        with next(cells):
            about = "Normal errors follow the line." + " This model does not need them to." * (
                "normal errors" not in family_of(spec).assumes
            )
            rows += display.chart(charts.qq(analysis, found), "Q-Q", about, True)
        with next(cells):
            rows += display.chart(
                charts.scale_location(analysis, found),
                "Scale-location",
                "Equal variance gives a flat line.",
                True,
            )
    if has_influence(analysis):
        with next(cells):
            rows += display.chart(
                charts.leverage(analysis, found),
                "Leverage",
                "Rows move the fit if they lie both far to the right and far from 0.",
                True,
            )
    selected(rows)


def against_a_column() -> None:
    names = [
        name
        for name, column in analysis.table.columns.items()
        if column.kind != "identifier" and name != spec.target
    ]
    name = display.choose(
        "Column", names, "residual column", "Any column, whether it is in the model or not."
    )
    about = "A pattern is something that this column knows and the model does not."
    selected(
        display.chart(charts.residuals_against(analysis, name), "Residuals against a column", about, True)
    )


def effects() -> None:
    with st.container(horizontal=True):
        name = display.choose(
            "Feature", spec.explanatory, "effect feature", "The feature whose effect is drawn."
        )
        focus = classifier_views.focus(analysis) if analysis.classes else 1
    rows = display.chart(
        charts.effect_curve(analysis, name, focus),
        "Effect curve",
        held_at(analysis, name),
        not analysis.classes,
    )
    if not analysis.classes:
        selected(rows)


def on_the_map(latitude: str, longitude: str) -> None:
    about = "Patches of one colour mean that place matters in a way the model misses."
    selected(
        display.chart(charts.residual_map(analysis, latitude, longitude), "Residuals on the map", about, True)
    )


def worst() -> None:
    rows = worst_predicted(analysis)
    display.table(
        describe_rows(analysis, rows), hide_index=False, height=display.table_height(len(rows), 380)
    )
    picked = st.multiselect(
        "Training rows to leave out",
        (analysis.table.origins(rows[np.isin(rows, analysis.rows("train"))]) + 1).tolist(),
        key=f"worst {hash(spec)}",
        help="Do so only for a reason, such as a mistake in the data.",
    )
    offer_to_leave_out([row - 1 for row in picked])


with st.container():
    display.notes(leak_notes(state.work().results.leaks(analysis.problem, spec), spec))
    if analysis.problem.left_out:
        every_row, shown = state.spec().but(left_out=()), state.visit().shown_target
        before = state.work().remember(
            ("before", every_row, shown),
            lambda: headline(state.work().results.fit(every_row).every_target[shown]),
        )
        rows_out = listed((row + 1 for row in analysis.problem.left_out), 30)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(display.literal(f"Left out of training: row {rows_out}. With them in: {before.sentence}"))
            state.action("Put them back", lambda old: old.but(left_out=()))

views = {"Checks": checks} | ({"Residuals": residuals} if has_residuals(analysis) else {})
views |= {"Hazards over time": survival.hazards} if spec.survival else {}
views |= {"Validation": validation.draw} if has_threshold(analysis) and not learns_curves(spec) else {}
views |= {"By group": group_views.draw}
views |= {} if spec.survival else {"Against a column": against_a_column, "Effects": effects}
if not spec.survival and (
    place := (spec.location.latitude, spec.location.longitude)
    if spec.location
    else coordinates(analysis.table)
):
    views["Map"] = lambda: on_the_map(*place)
display.tabs("diagnose tab", views | ({} if spec.survival else {"Worst rows": worst}))
