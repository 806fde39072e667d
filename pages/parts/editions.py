"""A new edition of the data: the offer to carry an analysis over, and what has changed."""

import streamlit as st

from core.data.combined.matching import named_alike
from core.export.tables import as_text
from core.notes import InputError
from core.search.edition_changes import coefficient_changes, data_changes, score_changes
from core.search.editions import needed_columns
from core.words import count, names
from core.workspace.carrying import Carrying, rows_to_add, with_file, with_lookups_of
from core.workspace.work import Work

from . import display, state


def former() -> Work | None:
    work = state.work()
    known = work.data.former
    return Work(work.workspace, known.id) if known and work.workspace.contents.find(known.id) else None


def ask() -> None:
    work = state.work()
    if carrying := state.visit().carrying:
        _ask_about_columns(carrying)
    elif (old := former()) and work.data.former and not work.data.former.is_taken_up:
        _offer(work, old)


def _offer(work: Work, old: Work) -> None:
    def use_choices() -> None:
        state.visit().work = with_lookups_of(old, work)
        state.visit().carry(Carrying.of(old))

    def add_rows() -> None:
        source = work.source()
        state.visit().work = with_file(old, rows_to_add(old, source, work.spec.reading), source.content)
        work.amend(former=None)

    with st.container(horizontal=True, vertical_alignment="center", border=True):
        title = work.workspace.titles()[old.id]
        st.markdown(
            display.literal(f"This file has the columns of your analysis of {title}."), width="stretch"
        )
        state.button("Use its choices", use_choices, type="primary")
        state.button("Add these rows to it", add_rows)
        display.close_button("Neither", lambda: work.amend(former=None), key="no edition")


def _ask_about_columns(carrying: Carrying) -> None:
    work, visit = state.work(), state.visit()
    questions, table = carrying.questions(work), carrying.tables(work)[1]
    taken = named_alike(needed_columns(carrying.spec), table).values()
    spare = [name for name in table.columns if name not in taken]

    def apply() -> None:
        carrying.apply(work, {name: state.value_of(f"now {name}") for name in questions})
        visit.carrying = None

    with st.container(border=True):
        st.markdown(
            display.literal(
                f"The choices of {carrying.origin} need {names(questions)}. Which column is each now?"
            )
        )
        with st.grid(4, min_column_width=180):
            for name, guess in questions.items():
                options = [None, *spare]
                st.selectbox(
                    display.label(name),
                    options,
                    options.index(guess),
                    lambda now: now or "(do without it)",
                    f"now {name}",
                )
        with st.container(horizontal=True):
            state.button("Apply the choices", apply, type="primary")
            state.button("Cancel", setattr, visit, "carrying", None, key="do not carry")


def changes() -> None:
    work, old = state.work(), former()
    assert old is not None and work.data.former is not None
    now = named_alike(old.table().columns, work.table()) | dict(work.data.former.names)
    which = (old.data.file, old.spec, work.spec, *now.items())
    said = work.remember(("data changes", *which), lambda: data_changes(old.table(), work.table(), now))
    st.markdown(display.literal(f"Against {work.workspace.titles()[old.id]}:"))
    st.markdown("\n".join(f"- {display.literal(sentence)}" for sentence in said))
    if old.spec.forecast or work.spec.forecast:
        return
    before, after = old.results.fit(old.spec), work.results.fit(work.spec)
    try:
        scores, rows = work.remember(("score changes", *which), lambda: score_changes(before, after, now))
    except InputError as error:  # the old model needs a column that is gone
        st.caption(display.literal(f"The old model cannot be scored here. {error}"))
    else:
        if rows:
            display.table(scores, height="content")
        st.caption(
            f"Both are scored on the {count(rows, 'validation row')} of "
            "this edition that the old model did not learn from."
            if rows
            else (
                "The scores cannot be compared: that takes the same target, "
                "and validation rows that neither model learnt from."
            )
        )
    terms = as_text(coefficient_changes(before, after, now))
    display.table(terms, height=display.table_height(len(terms), 400))
