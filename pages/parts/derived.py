"""The Data page's tab for columns that are worked out from others."""

import streamlit as st

from core.data.table import Table
from core.design.derived import lineage, made_from_target
from core.design.formula_syntax import FormulaError, as_written, columns_in
from core.design.formulas import FUNCTIONS
from core.notes import InputError
from core.search.renaming import renamed
from core.spec import LONGEST_FORMULA, MOST_DERIVED, Derived, Spec
from core.words import listed, quoted

from . import display, state

PREVIEW_ROWS = 8


def draw(table: Table) -> None:
    spec = state.spec()
    for column in spec.derived:
        _listed(column, spec)
    numbers = [as_written(name) for name, column in table.columns.items() if column.kind == "numeric"]
    example = " / ".join(numbers[:2]) or "year(sold) - built"
    with st.container(horizontal=True):
        name = st.text_input(
            "Name", key="derived name", max_chars=200, width=220, persist_state="session"
        ).strip()
        formula = st.text_input(
            "Formula",
            key="derived formula",
            max_chars=LONGEST_FORMULA,
            placeholder=example,
            persist_state="session",
        )
    st.caption(
        'Use + - * / ^, comparisons such as `age > 50` or `town = "Bath"`, and, or, not, and '
        f"{listed(FUNCTIONS, 30)}. A name with spaces goes in backticks. Press Enter for a preview."
    )
    if formula.strip():
        _preview(spec, name or " ".join(formula.split())[:200], formula.strip())


def _listed(column: Derived, spec: Spec) -> None:
    def edit() -> None:
        state.show_in("derived edited", column.name)
        state.show_in("derived name", column.name)
        state.show_in("derived formula", column.formula)

    is_needed = column.name in lineage(spec, [spec.target])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(f"{column.name} = {column.formula}", width="stretch")
        state.button("Edit", edit, key=f"edit {column.name}", type="tertiary")
        state.action(
            "Remove",
            lambda old: old.with_derived(column.name, None),
            key=f"remove derived {column.name}",
            type="tertiary",
            disabled=is_needed,
            help="The target needs it." if is_needed else None,
        )


def _preview(spec: Spec, name: str, formula: str) -> None:
    work, is_new = state.work(), name not in [column.name for column in spec.derived]
    edited = state.value_of("derived edited")
    former = edited if is_new and edited in [column.name for column in spec.derived] else None
    if is_new and not former and len(spec.derived) == MOST_DERIVED:
        st.error(f"There can be {MOST_DERIVED} derived columns. Remove one first.")
        return
    if former and name in work.table().columns:
        st.error(display.literal(f"There is already a column {quoted(name)}. Choose another name."))
        return
    wanted = (
        renamed(spec.with_derived(former, formula), {former: name})
        if former
        else spec.with_derived(name, formula)
    )
    try:
        table = work.results.typed_table(wanted)
    except InputError as error:
        st.error(display.literal(error))
        if isinstance(error, FormulaError):
            st.code(error.pointer, language=None)
        return

    def add(rename: bool) -> None:
        if former and rename:
            work.rename_column(former, name, formula)
        else:
            work.change(work.spec.with_derived(name, formula))
        for key in ("name", "formula", "edited"):
            state.show_in(f"derived {key}", "")

    display.table(
        table.to_frame(slice(PREVIEW_ROWS))[
            [*(used for used in columns_in(formula) if used != former), name]
        ],
        hide_index=False,
    )
    display.notes([note for note in table.notes if note.column == name], "preview")
    if name in made_from_target(wanted):
        st.info("It uses the target, so as a feature it would be a leak. It can be a target or a filter.")
    with st.container(horizontal=True):
        if former:
            state.button(display.literal(f"Rename {quoted(former)}"), add, True, type="primary")
        kind = "secondary" if former else "primary"
        state.button("Add the column" if is_new else "Change the column", add, False, type=kind)
