"""The Data page's tab for adding a file's rows, looking up its columns, or applying its choices."""

from dataclasses import replace

import streamlit as st

from core.data.catalog import load
from core.data.combined.join import SUMMARIES, likely_keys
from core.data.combined.matching import named_alike
from core.data.combined.sources import Member, with_member
from core.data.table import Source, Table
from core.notes import InputError, Note
from core.spec import Reading
from core.storage.choices_file import is_choices
from core.storage.saved import is_saved
from core.words import count, listed
from core.workspace.carrying import carrying_from, rows_to_add, with_file

from . import display, state

ROWS, COLUMNS = "Add its rows", "Look up its columns"


def draw() -> None:
    visit, work = state.visit(), state.work()
    about = (
        "A table, whose rows or columns are added. "
        "Or a saved analysis or Choices file, to apply to this data."
    )
    state.uploader("Another file", _take, "further", about)
    if (source := visit.further) is None:
        st.caption(about)
        return
    other = work.remember(("further", source.digest, source.name), lambda: load(source, Reading()))
    st.caption(
        display.literal(f"{source.name} has {count(len(other), 'row')}, with {listed(other.columns, 10)}.")
    )
    is_alike = len(named_alike(other.columns, work.table())) > max(len(other.columns) / 2, 1)
    way = display.pick("What to do", [ROWS, COLUMNS][:: 1 if is_alike else -1], f"way {source.digest}", "")
    member = _rows(source) if way == ROWS else _columns(source, other)
    if member is None:
        return
    try:
        notes = work.remember(
            ("combining", work.spec.reading, source.digest, member), lambda: _notes(member, source)
        )
    except InputError as error:
        st.error(display.literal(error))
        return
    for note in notes:
        (st.warning if note.warning else st.info)(display.literal(note.message))
    state.button("Join" if member.keys else "Add the rows", _combine, member, source, type="primary")
    st.caption(
        "This makes a new data set, which keeps the choices that you have made. "
        "The present one stays in the list."
    )


def _take(source: Source) -> None:
    visit = state.visit()
    if is_saved(source) or is_choices(source.content):
        visit.carry(carrying_from(visit.work, source))
    else:
        load(source, Reading())  # a file that cannot be read is refused here
        visit.further = source


def _rows(source: Source) -> Member:
    work = state.work()
    member = work.remember(
        ("to add", work.spec.reading, source.digest, source.name),
        lambda: rows_to_add(work, source, Reading()),
    )
    about = "A row that is here already would count twice, and could be both trained and tested on."
    return replace(
        member,
        skip_repeats=display.switch(
            "Leave out exact repeats", f"repeats {source.digest}", about, member.skip_repeats
        ),
    )


def _columns(source: Source, other: Table) -> Member | None:
    work, table, key = state.work(), state.work().table(), f"{state.work().id} {source.digest}"
    likely = dict(
        work.remember(("keys", work.spec.reading, source.digest), lambda: likely_keys(table, other))
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ours = st.multiselect("Match on", list(table.columns), list(likely), key=f"keys {key}", width=280)
        guesses, options = named_alike(ours, other) | likely, list(other.columns)
        keys = tuple(
            (
                name,
                display.choose(
                    display.label(f"{name} is, in that file"),
                    options,
                    f"key {name} {key}",
                    "",
                    index=options.index(guesses.get(name, options[0])),
                    width=200,
                ),
            )
            for name in ours
        )
        about = (
            "A join never adds rows. The mean and the sum apply to numbers, and other columns take the first."
        )
        summary = display.choose(
            "If a key has several rows, take",
            SUMMARIES,
            f"summary {key}",
            about,
            index=None,
            placeholder="none: refuse",
            width=240,
        )
    return Member(source.name, keys=keys, summary=summary) if keys else None


def _notes(member: Member, source: Source) -> list[Note]:
    work = state.work()
    table = load(with_member(work.source(), member, source.content), work.spec.reading)
    return [
        note
        for note in table.notes
        if note.kind in ("joined", "appended", "unshared columns", "recurring ids")
        and note not in work.table().notes
    ]


def _combine(member: Member, source: Source) -> None:
    visit = state.visit()
    visit.work, visit.further = with_file(visit.work, member, source.content), None
