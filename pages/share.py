"""Share: a link, or files to take away."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import urlencode

import streamlit as st

from core.analysis import Analysis
from core.export.findings import findings
from core.export.predictions import predict_open_parts
from core.export.report import report
from core.export.script import script
from core.export.spreadsheet import to_csv
from core.export.tables import every_term
from core.settings import MEGABYTE, settings
from core.share import saved
from core.summary.description import nickname
from core.words import number
from core.workspace import keeping, sharing
from core.workspace.contents import OwnShare
from core.workspace.opening import address
from pages.parts import display, state

work = state.work()
workspace, file, on_screen = work.workspace, work.data.file, sharing.share_of(work)


def link(query: dict[str, str]) -> None:
    st.code(f"{state.base_url('share')}?{urlencode(query)}", language=None)


def same_numbers(analysis: Analysis) -> None:
    revealed = "test" in analysis.open_parts
    sealed = "The test score is revealed, and will show." if revealed else "The test score stays sealed."
    st.caption(f"Whoever opens it sees the same numbers, and can carry on without changing yours. {sealed}")


def delete(key: str) -> None:
    sharing.delete(workspace, key)
    state.confirm(
        "The share is deleted, and its link no longer opens. Whoever has opened it may have a copy."
    )


def own_share(own: OwnShare, about: str) -> None:
    link({"share": own.share.id})
    until = datetime.fromtimestamp(own.share.expires, UTC).date()
    st.caption(
        f"{display.literal(about)}, kept until {until}. To delete it from another browser, or once this one "
        f"has been forgotten, keep this key to yourself: `{own.share.delete_key}`"
    )
    state.button("Delete this share", delete, own.share.delete_key, key=f"delete {own.share.id}")


def by_link(analysis: Analysis) -> None:
    if file.bundled:
        st.markdown(
            "This link holds the whole analysis, and needs nothing stored. The address bar holds it too."
        )
        link(address(work))
        same_numbers(analysis)
    elif on_screen:
        with st.container(border=True):
            same_numbers(analysis)
            own_share(on_screen, file.name)
    else:
        st.markdown(
            f"Sharing stores a copy of **your whole file** ({display.literal(file.name)}, "
            f"{number(file.size / MEGABYTE, 2)} MB) and your choices on this server for "
            f"**{keeping.duration(settings().share_days)}**. Anyone with the link can see and download both."
        )
        state.button("Share", sharing.share, work, state.visitor(), type="primary", icon=":material/link:")


def earlier_shares() -> None:
    earlier = [own for own in sharing.live_shares(workspace) if own != on_screen]
    if earlier:
        st.markdown("**Earlier shares.** Each shows the model as it was then, not the one on screen now.")
    for own in earlier:
        with st.container(border=True):
            own_share(own, f"{own.file.name}: {nickname(own.spec)}")
    with st.popover("Delete a share by its key"):
        st.text_input("Its delete key", key="delete key", help="It was shown when the share was made.")
        state.button("Delete", lambda: delete(state.value_of("delete key") or ""))


st.title("Share", anchor=False)
st.subheader("By link", anchor=False)
current_link = st.container()
earlier_shares()  # first, so that they are there even if the model cannot be fitted
with current_link:
    by_link(analysis := state.analysis())

st.subheader("As files", anchor=False)
downloads: dict[str, tuple[str, str, Callable[[], str | bytes]]] = {
    "Report": (
        "report.html",
        "Cards, charts and the cross-check in one page that opens offline.",
        lambda: report(findings(analysis)),
    ),
    "Saved analysis": (
        "analysis.fitboard",
        "The data, your choices and the fitted model. For an upload here, or `fitboard predict`.",
        lambda: saved.save(workspace.source(file), analysis),
    ),
    "Python script": (
        "analysis.py",
        "Reproduces the numbers, beside the same fit in statsmodels.",
        lambda: script(analysis, file.bundled or file.name),
    ),
    "Choices": (
        "spec.json",
        "Your choices alone, for `fitboard fit DATA --spec spec.json`.",
        lambda: json.dumps(analysis.spec.to_dict(), indent=2, ensure_ascii=False),
    ),
    "Coefficients": (
        "coefficients.csv",
        "The coefficient table, at full precision.",
        lambda: to_csv(every_term(analysis)),
    ),
    "Predictions": (
        "predictions.csv",
        "Each row with its part and its prediction.",
        lambda: to_csv(predict_open_parts(analysis, workspace.source(file))),
    ),
}
grid = st.grid(3, min_column_width=240)
for title, (file_name, about, content) in downloads.items():
    with grid.container(border=True, height="stretch"):
        st.download_button(
            title, state.as_job(content), file_name, icon=":material/download:", on_click="ignore"
        )
        st.caption(about)
