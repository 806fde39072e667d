"""The list of data sets, uploading one, and what is kept of them."""

import zlib
from functools import partial

import streamlit as st

from core.data.table import Source
from core.export.script import SAVED_NAME
from core.spec import Reading
from core.words import names
from core.workspace import keeping, sharing

from . import state
from .display import drawer, literal
from .visit import Plan


def draw() -> None:
    visit = state.visit()
    titles = visit.workspace.titles()
    state.mirror(
        st.selectbox,
        "Data",
        visit.work.id,
        visit.open,
        # The key changes with the list, because a browser keeps showing an option's old label.
        f"data {zlib.crc32(repr(titles).encode())}",
        as_drawn=False,
        options=list(titles),
        format_func=titles.get,
        help="Each data set keeps its own choices, pins and history.",
    )
    state.uploader(
        "Or upload your own",
        lambda source: visit.take_upload(source, Reading()),
        "upload",
        "CSV or text, Excel, .ods, Parquet, Stata, SPSS, SAS, a zip or gzip of one, or a .fitboard file.",
    )
    drawer(
        st.popover, ":small[Paste cells]", "paste", _paste, type="tertiary", icon=":material/content_paste:"
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.caption(literal(keeping.promise(visit.workspace)))
        drawer(st.popover, ":small[Your data]", "your data", _your_data, type="tertiary")
    if keeping.needs_saving(visit.work):
        about = "One file with your data, choices and pins. Upload it to carry on."
        state.download("Save your work", visit.work.saved, SAVED_NAME, help=about, width="stretch")


def _paste() -> None:
    def take() -> None:
        state.visit().take_upload(Source("Pasted cells", st.session_state["pasted"].encode()), Reading())
        state.visit().uploads_taken += 1
        st.session_state.update(pasted="", paste=False)

    with st.form("paste form", border=False):
        st.text_area(
            "Copy cells in your spreadsheet, with their header, and paste them here", key="pasted", height=200
        )
        st.form_submit_button("Use these cells", type="primary", on_click=state.attempt, args=(take,))


def _your_data() -> None:
    visit = state.visit()
    workspace, file = visit.workspace, visit.work.data.file
    st.markdown(literal(keeping.policy(workspace)))
    title = workspace.titles()[visit.work.id]
    if (asked := visit.confirming) is not None:
        _confirm(asked)
        return
    removal = Plan(
        f"{'Reset' if file.bundled else 'Remove'} {title}",
        "Its choices, pins and history go with it.",
        partial(workspace.remove, visit.work.id),
    )
    uploads = names((file.name for file in workspace.contents.uploads.values()), 10)
    shares = (
        " Shares stay until they expire, and their delete keys are forgotten: delete them first, on Share."
    )
    forgetting = Plan(
        "Forget my data",
        f"This deletes {f'{uploads}, and ' * bool(uploads)}all your choices, pins and history."
        + shares * bool(sharing.live_shares(workspace)),
        visit.forget,
    )
    with st.container(horizontal=True):
        for question, icon in ((removal, "delete"), (forgetting, "delete_forever")):
            state.button(literal(question.words), visit.ask, question, icon=f":material/{icon}:", key=icon)


def _confirm(question: Plan) -> None:
    """The warning takes the place of the button that asked, so a double click cannot answer it."""
    st.warning(literal(f"{question.words}? {question.consequence} This cannot be undone."))
    with st.container(horizontal=True):
        state.button(
            literal(f"Yes, {question.words[0].lower()}{question.words[1:]}"),
            question.act,
            type="primary",
            key="confirm",
        )
        state.button("Cancel", lambda: None, key="do not confirm")
