"""Putting things on the page: users' text, notes, charts, tables and tabs."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Literal

import pandas as pd
import streamlit as st

from core.charts.canvas import for_a_phone
from core.charts.wire import Figure
from core.notes import InputError, Note
from core.results.checks.diagnostics.check import Check
from core.search.fixes import applied, label_of
from core.words import count

from . import state
from .internals import DeltaGenerator, Unvalidated
from .visit import Tabs

MOST_NOTES = 100
_MARKUP = re.compile(r"[\\`*\[\]<$~|{]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|:(?=\w)|(?<= )#+$")
_REPLACED = re.compile(r"(?i)(?=[:@>=])|(?<=www)(?=\.)|(?<=[<-])(?=-)|^(?=[-+#]|\d+[.)]( |$))")
ROW_PIXELS = 33


def literal(text: object) -> str:
    """Text for anywhere that Streamlit reads Markdown.

    A backslash stops the markup. Only what could be markup gets one, since a screen reader is given a
    widget's label as it stands. An invisible word joiner stops what is replaced after the backslashes
    are gone: bare addresses, `:emoji:` and `->`.
    """
    return _MARKUP.sub(r"\\\g<0>", _REPLACED.sub("\u2060", " ".join(str(text).split())))


def label(text: object) -> str:
    """For a whole label, in which one dollar sign cannot meet another and make a formula."""
    return literal(text).replace(r"\$", "$") if str(text).count("$") == 1 else literal(text)


def problem(error: InputError, key: str = "problem") -> None:
    st.error(literal(error), icon=":material/error:")
    if error.fix:
        state.action(label_of(error.fix), partial(applied, error.fix), type="primary", key=f"{key} fix")


def bad_link(error: InputError) -> None:
    st.error(literal(error), icon=":material/link_off:", title="This link cannot be opened")
    st.button("Start afresh", on_click=state.forget_address, type="primary")


def unexpected(error: Exception) -> bool:
    logging.getLogger("fitboard").error("A page failed", exc_info=error)
    st.error("Something went wrong in Fitboard. Your choices are kept: change one, or try another page.")
    return True


def notes(found: Iterable[Note], key: str = "notes", fold_in: DeltaGenerator | None = None) -> None:
    """Each decision has a line, and one warning is in the open until it is dismissed. The rest fold away."""
    work, found = state.work(), list(found)
    if decisions := [note for note in found if note.decision]:
        with st.container(gap=None):
            for at, decision in enumerate(decisions):
                _decision(decision, f"{key} decision {at}")
    remarks = (note for note in found if not note.decision)
    ordered = sorted(remarks, key=lambda note: (not note.warning, note.fix is None))
    waiting = [note for note in ordered if note.warning and note.message not in work.data.dismissed]
    if waiting:
        with st.container(horizontal=True, vertical_alignment="center"):
            _note(waiting[0], f"{key} 0")
            close_button("Dismiss", work.dismiss, waiting[0].message, key=f"{key} dismiss")
    if rest := [note for note in ordered if note not in waiting[:1]]:
        title = count(len(rest), "more note" if waiting else "note")
        title += f", :orange[{count(len(waiting) - 1, 'warning')} among them]" * (len(waiting) > 1)
        with (fold_in or st).expander(title, icon=":material/info:", type="compact"):
            for at, note in enumerate(rest[:MOST_NOTES], start=1):
                with st.container(horizontal=True, vertical_alignment="center"):
                    _note(note, f"{key} {at}", is_loud=note in waiting)


def _decision(note: Note, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":small[:material/rule: {literal(note.message)}]", width="content")
        for at, fix in enumerate(filter(None, [note.fix, note.other_fix])):
            state.action(
                f":small[:primary[{label_of(fix)}]]",
                partial(applied, fix),
                key=f"{key} {at}",
                type="tertiary",
            )


def _note(note: Note, key: str, is_loud: bool = True) -> None:
    """In a container, a long text wraps beside its buttons."""
    if is_loud:
        st.container().warning(literal(note.message), icon=":material/warning:")
    else:
        st.container().text(note.message)
    fix_buttons(note, key)


def close_button(words: str, act: Callable[..., None], *arguments: Any, key: str) -> None:
    st.button(f":small[{words}]", key, on_click=act, args=arguments, type="tertiary", icon=":material/close:")


def fix_buttons(note: Note | Check, key: str) -> None:
    for fix, name in ((note.fix, "fix"), (note.other_fix, "other fix")):
        if fix:
            with st.container(width="content", gap="xxsmall"):
                state.action(label_of(fix), partial(applied, fix), key=f"{name} {key}")
                if fix.gain:
                    st.caption(fix.gain, width=230)


def chart(
    figure: Figure,
    title: str,
    caption: str = "",
    selectable: bool = False,
    key: str = "",
    is_titled: bool = True,
) -> list[int]:
    """Draws a chart under its title. Returns the table positions of any rows that are selected on it."""
    if is_titled:
        st.markdown(f"**{title}**")
    config: dict[str, Any] = {
        "displaylogo": False,
        "modeBarButtonsToRemove": ["autoScale2d", "zoomIn2d", "zoomOut2d"],
    }
    key = f"chart {key or title}"
    if state.is_phone():
        figure, config = for_a_phone(figure), config | {"displayModeBar": False}
    if not selectable or state.is_phone():  # a chart that can be selected on would catch every swipe
        st.plotly_chart(Unvalidated(figure), key=key, config=config, alt=title)
        points = []
    else:
        ready = Unvalidated(figure.with_layout(dragmode="select"))
        points = st.plotly_chart(ready, key=key, config=config, alt=title, on_select="rerun")["selection"][
            "points"
        ]
    if caption:
        st.caption(literal(caption))
    rows = [point["customdata"] for point in points if "customdata" in point]
    # Plotly hands back an element of a typed array as a number or as {"0": number}.
    return [int(row["0"] if isinstance(row, dict) else row) - 1 for row in rows]


def table(frame: pd.DataFrame, **options: Any) -> None:
    """Dates with no time of day are shown without one."""
    times = frame.select_dtypes("datetime").items()
    days = {
        name: st.column_config.DateColumn()
        for name, seconds in times
        if seconds.equals(seconds.dt.normalize())
    }
    options["column_config"] = days | options.get("column_config", {})
    st.dataframe(frame, placeholder="", **{"hide_index": True, **options})


def table_height(rows: int, most: int) -> int | Literal["content"]:
    """Return a height of up to `most` pixels. A fixed one would pad a short table with blank rows."""
    return "content" if (rows + 1) * ROW_PIXELS < most else most


def side_by_side(columns: int = 2, narrowest: int = 380) -> Iterator[Any]:
    """Cells that sit in a row, and stack on a narrow screen."""
    grid = st.grid(columns, min_column_width=narrowest, gap="medium")
    while True:
        yield grid.container()


def tabs(key: str, views: dict[str, Callable[[], None]]) -> None:
    """Only the open tab is computed. It stays open when the other tabs change, as they do with the model."""
    memory = state.visit().tabs.setdefault(key, Tabs())
    # Streamlit forgets a click if the default changes, so that is set only along with the labels.
    if memory.labels != tuple(views):
        memory.labels, memory.default = tuple(views), memory.open if memory.open in views else None
    drawn = st.tabs(memory.labels, key=key, default=memory.default, on_change="rerun")
    for tab, (label, view) in zip(drawn, views.items(), strict=True):
        if tab.open:
            memory.open = label
            with tab:
                view()


def drawer(
    container: Callable[..., Any], label: str, key: str, view: Callable[[], None], **options: Any
) -> None:
    """A popover or expander whose controls exist only while it is open.

    A browser does not update a hidden widget, and would later send its stale value as a change.
    """
    box = container(label, key=key, on_change="rerun", **options)
    if box.open:
        with box:
            view()


def choose(label: str, options: Sequence[Any], key: str, about: str, **more: Any) -> Any:
    """A choice about what to look at, which is not part of the Spec."""
    return st.selectbox(
        label, options, key=key, help=about, persist_state="session", **{"width": 280, **more}
    )


def switch(label: str, key: str, about: str, on: bool = False) -> bool:
    """Like `choose`, it keeps its value while another tab or page is open."""
    return st.toggle(label, on, key=key, help=about, persist_state="session")


def pick(label: str, options: Sequence[Any], key: str, about: str) -> Any:
    return st.segmented_control(
        label, options, default=options[0], required=True, key=key, help=about, persist_state="session"
    )
