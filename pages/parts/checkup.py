"""Whether the model still holds on a file of new rows."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from core.charts.drift import drift_bars
from core.data.catalog import is_distributed
from core.data.combined.matching import named_alike
from core.data.table import Table
from core.export.checkup_tables import checkup_cards, checkup_groups, readable_drifts
from core.export.group_table import readable_groups
from core.notes import InputError
from core.results.checks.group_metrics import has_ratios
from core.results.monitor.checkup import Checkup, check_up
from core.results.predict.predictor import Output
from core.results.predict.profile import Profile
from core.storage.saved import NO_PROFILE
from core.words import count
from core.workspace.carrying import refitted_with_new_rows

from . import display, state

MOST_PICTURES = 4
_ALERTS = {"keep": st.success, "refit": st.warning, "watch": st.warning, "unjudged": st.info}


def _key() -> Hashable:
    work = state.work()
    return work.data.new_rows, work.data.new_rows_reading, work.spec, work.data.constants


def given_rows() -> Table:
    """Read the new rows, with none of the values that are set for every row."""
    work = state.work()
    file, told, roll = work.data.new_rows, work.data.new_rows_reading, replace(work.roll(), constants=())
    assert file is not None
    return work.remember(("given", _key()), lambda: roll.read(work.workspace.source(file), told))


def _checkup() -> Checkup:
    work, calculator = state.work(), state.work().calculator()
    if (profile := calculator.profile) is None:
        raise InputError(NO_PROFILE)
    roll, given = work.roll(), given_rows()
    # A row that has a date of its own must be judged as of that date.
    roll = replace(roll, constants=tuple(pair for pair in roll.constants if not named_alike(pair[:1], given)))
    problem = None if work.data.file.is_model else work.problem()
    return work.remember(
        ("checkup", _key()), lambda: check_up(calculator.predictor, profile, roll.completed(given), problem)
    )


def in_a_line() -> None:
    """Speak up beside the predictions, if they should not be trusted."""
    with suppress(InputError):
        if (found := _checkup()).verdict in ("refit", "watch"):
            st.warning(
                display.literal(f"{found.reason} See “Does it still hold?”"), icon=":material/warning:"
            )


def draw() -> None:
    found, calculator = _checkup(), state.work().calculator()
    output, profile = calculator.predictor.outputs[0], calculator.profile
    assert profile is not None
    _verdict(found)
    if cards := checkup_cards(found, profile, output):
        with st.grid(len(cards), min_column_width=130, gap="small", key="cards"):
            for title, now, then in cards:
                st.metric(
                    title, display.literal(now), display.literal(then), "off", delta_arrow="off", border=True
                )
        st.caption(f"The large numbers are of the {count(found.rows, 'new row')}.")
    display.notes(found.notes, "checkup")
    if found.held:
        _by_group(found, profile, output)
    st.markdown(
        "**Drift in the features**",
        help=(
            "The population stability index (PSI) compares the shares of rows in coarse bins. "
            "Above 0.1 and beyond chance, it counts as drift."
        ),
    )
    display.table(readable_drifts(found, output), height=display.table_height(len(found.drifts), 300))
    kinds, cells = {known.name: known.kind for known in calculator.predictor.inputs}, display.side_by_side()
    ranked = [drift.bins.column for drift in found.drifts]
    shown = st.multiselect(
        "Pictures", ranked, ranked[:2], key=f"drift pictures {ranked}", max_selections=MOST_PICTURES
    )
    for drift in (drift for drift in found.drifts if drift.bins.column in shown):
        with next(cells):
            name = drift.bins.column
            display.chart(drift_bars(drift, kinds[name]), display.literal(name), key=f"drift {name}")


def _verdict(found: Checkup) -> None:
    work, visit = state.work(), state.visit()

    def refit() -> None:
        visit.work = refitted_with_new_rows(work)

    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            _ALERTS[found.verdict](display.literal(found.reason))
        if found.verdict in ("keep", "unjudged"):
            state.button("Keep it", work.take_new_rows, None, type="primary", help="Puts this file away.")
        if found.held and not work.data.file.is_model and not is_distributed(work.data.file.bundled):
            about = "Makes a new data set of both files, with the same choices. Undo comes back here."
            state.button(
                "Refit with these rows",
                refit,
                type="primary" if found.verdict == "refit" else "secondary",
                help=about,
            )


def _by_group(found: Checkup, profile: Profile, output: Output) -> None:
    assert found.held is not None
    columns = [column for column in given_rows().columns.values() if column.kind != "identifier"]
    columns.sort(key=lambda column: (column.kind != "date", column.levels is None))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = display.choose(
            "Group by", [column.name for column in columns], "checkup by", "A date is grouped by month."
        )
        with_ratios = has_ratios(found.held) and display.switch(
            "Ratio study", "checkup ratios", "Predicted over actual, against the IAAO's standard."
        )
    groups = state.work().remember(
        ("checkup groups", _key(), by, with_ratios), lambda: checkup_groups(found, by, with_ratios)
    )
    table = readable_groups(profile.question, output.unit, groups, in_order=True)
    display.table(table, height=display.table_height(len(table), 300))
