"""What frames every page: Undo and Redo, what the last action has to say, and the progress of long work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from textwrap import shorten

import streamlit as st

from core.data.catalog import is_distributed
from core.notes import InputError
from core.progress import Stage, watching
from core.results.summary.description import rows_in_words
from core.spec import Reading
from core.workspace import keeping
from core.workspace.jobs import CANCELLED, Job, StoppedError
from pages.parts import display

from . import reading, state
from .display import drawer, literal
from .internals import DeltaGenerator

LONGEST_LABEL = 48


def history(with_rows: bool) -> None:
    work = state.work()
    steps = work.data.history
    with st.container(horizontal=True, vertical_alignment="center", gap="small", key="history"):
        for name, words, move in (("Undo", *_undoing()), ("Redo", steps.to_redo, work.redo)):
            if name == "Redo" and not words:  # Undo always stays, so that Redo never slides under a click
                continue
            label = f"{name}: {literal(shorten(words, LONGEST_LABEL, placeholder=' …'))}" if words else name
            state.button(
                f":small[{label}]",
                move,
                key=name.lower(),
                icon=f":material/{name.lower()}:",
                type="tertiary",
                disabled=not words,
                help=literal(words) if len(words) > LONGEST_LABEL else None,
            )
        if steps.now.remark and not steps.to_redo:
            st.caption(f":material/info: {literal(steps.now.remark)}", width="content")
        if with_rows:
            _rows_in_use()


def _undoing() -> tuple[str, Callable[[], None]]:
    """A data set that was made from another goes back to that one."""
    work = state.work()
    steps, former = work.data.history, work.data.former
    if not steps.at and former and former.is_taken_up and work.workspace.contents.find(former.id):
        return steps.now.words, partial(state.visit().open, former.id)
    return steps.to_undo, work.undo


def _rows_in_use() -> None:
    work = state.work()
    with suppress(InputError):  # the page says what is wrong
        by_hand = len(work.problem().left_out) if work.spec.left_out else 0
        rows = literal(rows_in_words(work.typed_table(), work.spec, by_hand))
        if rows:
            st.caption(f":material/filter_alt: {rows}" if work.spec.filters else rows, width="content")


def message() -> None:
    visit = state.visit()
    if (said := visit.message) is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        box = st.container()
        if said.kind == "refusal":
            box.error(literal(said.text), icon=":material/error:", title="Nothing was changed")
        else:
            (box.success if said.kind == "success" else box.warning)(literal(said.text))
        if said.offer:
            state.button(*said.offer)
        display.close_button("Close", visit.attempt, lambda: None, key="close message")
    if said.reading is not None and (file := visit.workspace.refused):

        def retry(another: Reading) -> None:
            visit.take_upload(visit.workspace.source(file), another)

        view = partial(reading.controls, said.reading, None, retry, "refused")
        drawer(st.expander, "Read the file another way", "retry", view)


def sample() -> None:
    work = state.work()
    if is_distributed(work.data.file.bundled) and (remark := work.results.sample_remark(work.spec)):
        st.caption(f":material/dns: {literal(remark)}")


def safety() -> None:
    """Warns while a reload would lose something. It runs on a timer, since the store answers in its own time.

    The timer has a second job. With one set, a browser that reconnects asks for the page at once. Without,
    its next click would reach a server that has never drawn that button, and would be lost.
    """
    workspace = state.visit().workspace
    unsettled = not workspace.keeper.in_step or keeping.risk(workspace)

    @st.fragment(run_every=2 if unsettled else 600)
    def warn() -> None:
        if risk := keeping.risk(workspace):
            st.warning(literal(risk), icon=":material/cloud_off:")

    warn()
    if damage := keeping.damage(workspace):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.container().warning(literal(damage), icon=":material/healing:")
            display.close_button("Close", workspace.acknowledge_damage, key="close damage")


@contextmanager
def job(meanwhile: Callable[[], None]) -> Iterator[None]:
    """Whatever runs long inside gets a progress bar and Cancel.

    Drawing the bar is also what lets Streamlit end a run whose visitor has clicked or left.
    """
    visit = state.visit()
    slot = cache(lambda: st.bottom.empty())  # only if it is needed: even empty, it covers part of the page

    @cache
    def bar() -> DeltaGenerator:
        row = slot().container(horizontal=True, vertical_alignment="bottom")
        place = row.empty()
        row.button("Cancel", on_click=setattr, args=(visit, "cancelled", True), icon=":material/close:")
        return place

    cancelled, visit.cancelled = visit.cancelled, False
    watched = Job(visit.workspace, lambda now: bar().progress(now.share_done, now.doing), cancelled)

    def watch(stage: Stage | None) -> None:
        meanwhile()
        watched(stage)

    try:
        with watching(watch):
            yield
    except StoppedError as stopped:
        row = slot().container(horizontal=True, vertical_alignment="center")
        row.info(str(stopped))
        row.button("Run it again", icon=":material/play_arrow:")
        return
    if cancelled:  # work that a button began does not begin again, so there was nothing left to stop
        slot().info(CANCELLED)
    elif bar.cache_info().currsize:
        slot().empty()
