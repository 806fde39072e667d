"""The list of data sets, uploading one, and what is kept of them."""

import zlib

import streamlit as st

from core.reading.table import Source
from core.spec import Reading
from core.workspace import keeping, sharing

from . import state
from .display import drawer, literal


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


def _paste() -> None:
    def take() -> None:
        state.visit().take_upload(Source("Pasted cells", st.session_state["pasted"].encode()), Reading())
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
    label = f"Reset {file.name}" if file.bundled else f"Remove {workspace.titles()[visit.work.id]}"
    with st.container(horizontal=True):
        state.button(
            literal(label), workspace.remove, visit.work.id, key="remove data", icon=":material/delete:"
        )
        state.button("Forget my data", visit.forget, icon=":material/delete_forever:")
    shares = (
        " Shares stay until they expire, and their delete keys are forgotten: delete them first, on Share."
    )
    st.caption(
        "Neither can be undone. The first takes this data set's choices, pins and history with it."
        + shares * bool(sharing.live_shares(workspace))
    )
