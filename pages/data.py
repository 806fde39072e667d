"""Data: what was read, what each column is, and which rows take part."""

from functools import partial

import numpy as np
import streamlit as st

from core.arrays import Ints
from core.charts import data as charts
from core.data.catalog import catalog
from core.design.filters import passing
from core.design.gaps import gap_decision
from core.design.panels import idle_notes
from core.design.split import PARTS
from core.design.target import without_blank_words
from core.notes import InputError
from core.search.questions import question_of
from core.spec import KINDS
from pages.parts import cells, derived, display, editions, filters, further_file, reading, research, state

MOST_ROWS_SHOWN = 5000
MOST_ORDERED_LEVELS = 100

work, spec = state.work(), state.spec()
table, blank_words = without_blank_words(work.typed_table(), spec)
is_sample = len(table) < table.rows_in_all


def rows() -> None:
    display.table(
        table.to_frame(slice(MOST_ROWS_SHOWN)), hide_index=False, height=display.table_height(len(table), 480)
    )
    if len(table) > MOST_ROWS_SHOWN:
        which = "rows of the sample." if is_sample else "rows. Models use all of them."
        st.caption(f"The first {MOST_ROWS_SHOWN:,} of {len(table):,} {which}")


def columns() -> None:
    summary = work.remember(
        ("summary", spec.reading, spec.kinds, spec.derived), lambda: charts.column_summary(table)
    )
    display.table(
        summary,
        column_config={"Distribution": st.column_config.BarChartColumn(y_min=0, color="blue")},
        height=display.table_height(len(summary), 320),
    )
    controls, picture = st.columns([1, 2], gap="medium")
    with controls:
        column = table[
            display.choose(
                "Column",
                list(dict.fromkeys([spec.target, *table.columns])),
                "column",
                "The column to look at or change.",
                width="stretch",
            )
        ]
        state.bind(
            st.selectbox,
            "Kind",
            column.kind,
            lambda old, kind: old.with_kind(column.name, kind),
            "kind",
            options=KINDS,
            help="Nominal gets an effect for each level, ordinal one effect per step, "
            "and an identifier stays out.",
        )
        if column.kind == "ordinal" and len(levels := list(column.levels or ())) <= MOST_ORDERED_LEVELS:
            state.bind(
                st.multiselect,
                "Order, lowest first",
                list(next((kind.order for kind in spec.kinds if kind.column == column.name), ())),
                lambda old, order: old.with_kind(column.name, "ordinal", tuple(order)),
                "order",
                options=levels,
                wrap=True,
                help="Pick the levels from lowest to highest. Any that you leave follow in sorted order.",
            )
        cells.draw(column, work.table().columns.get(column.name, column))
    with picture:
        display.chart(charts.distribution(column), "Distribution")


def training_rows() -> Ints:
    if spec.forecast:
        return np.flatnonzero(passing(table, spec) & ~table[spec.target].missing)
    problem = work.problem()
    return np.unique(problem.table.origins(problem.parts.train))


def against_target() -> None:
    others = [
        name for name, column in table.columns.items() if name != spec.target and column.kind != "identifier"
    ]
    others.sort(key=lambda name: (*spec.chosen, name).index(name))
    if name := display.choose("Feature", others, "against", "Any column, whether it is in the model or not."):
        figure = charts.target_against(table[spec.target], table[name], training_rows())
        display.chart(
            figure, "The target against one feature", "Training rows only, so that looking spoils no score."
        )


def correlations() -> None:
    figure = charts.correlations(table, spec.target, training_rows())
    about = (
        "Pearson's r on the training rows, "
        f"for up to {charts.MOST_CORRELATED} columns that go most closely with the target."
    )
    display.chart(figure, "Correlations", about)


def part_sizes() -> None:
    problem = work.problem().for_features(spec)
    sizes = {part: problem.size(problem.parts[part]) for part in PARTS}
    if is_sample:
        st.caption(f"In the sample of {len(table):,} rows:")
    with st.grid(4, min_column_width=120):
        st.metric(":blue[Train]", f"{sizes['train']:,}", border=True, help="Rows that the model learns from.")
        st.metric(
            ":orange[Validation]",
            f"{sizes['validation']:,}",
            border=True,
            help="Rows for choosing between models.",
        )
        st.metric(
            ":green[Test]", f"{sizes['test']:,}", border=True, help="Rows kept sealed for one final score."
        )
        notes = [*problem.notes, *gap_decision(problem.gaps, sizes["train"]), *idle_notes(problem.idle)]
        why = " ".join(note.message for note in notes) or "No row is left out."
        used = np.unique(problem.table.origins(np.concatenate([problem.parts[part] for part in PARTS])))
        st.metric("Left out", f"{len(table) - len(used):,}", border=True, help=display.literal(why))


st.title(display.literal(table.name), anchor=False)
if bundled := work.data.file.bundled:
    credit = f" Source: {table.credit}" if table.credit else ""
    st.caption(display.literal(catalog().datasets[bundled].about + credit))
with st.container():
    try:
        if not spec.forecast:
            part_sizes()
    except InputError as error:
        display.problem(error, "split")  # the controls below are where it can be mended
how_read = partial(reading.controls, spec.reading, table, work.reread, "read")
st.caption(display.literal(reading.in_words(table.reading)))
# Its label must not change with the reading, or the browser would take it for a new panel, and close it.
display.drawer(st.expander, "Read it another way", "reading", how_read, icon=":material/description:")
with st.container():
    display.notes([*table.notes, *blank_words])
views = {
    "Table": rows,
    "Columns": columns,
    "Against the target": against_target,
    "Correlations": correlations,
}
views |= {"Table 1": research.table_one} if question_of(spec) == "Explain" else {}
views |= {"Derive": lambda: derived.draw(table), "Filter": lambda: filters.draw(table)}
views |= {} if is_sample else {"Another file": further_file.draw}
if work.data.former and work.data.former.is_taken_up and editions.former():
    views = {"What changed": editions.changes} | views
display.tabs("data tab", views)
