"""Share: a link, or files to take away."""

from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import urlencode

import streamlit as st

from core.evaluate.cross_check import cross_check
from core.evaluate.prediction import predict_open_parts
from core.settings import MEGABYTE, settings
from core.share import saved, store
from core.share.report import report
from core.share.script import script
from core.share.spreadsheet import to_csv
from core.words import exact, number
from pages.parts import display, state

visit, work, analysis = state.visit(), state.work(), state.analysis()
source = work.source


def link(query: dict[str, str]) -> None:
    st.code(f"{state.base_url('share')}?{urlencode(query)}", language=None)


def share() -> None:
    made = store.put(saved.save(source, analysis), state.visitor())
    visit.shares[made] = source.name
    work.share_id = made.id


def delete(key: str) -> None:
    deleted = store.delete(key)
    visit.shares = {made: name for made, name in visit.shares.items() if made.id != deleted}
    if visit.upload and visit.upload.share_id == deleted:
        visit.upload.share_id = None
    st.toast("The share is deleted.")


def share_upload() -> None:
    st.markdown(
        f"Sharing stores **your whole file** ({display.literal(source.name)}, "
        f"{number(len(source.content) / MEGABYTE, 2)} MB) "
        f"and your choices on this server for **{exact(settings().share_days)} days**. "
        "Anyone with the link can see "
        "and download both. Until you press Share, nothing is written to disk."
    )
    st.button("Share", on_click=state.attempt, args=(share,), type="primary", icon=":material/link:")


def own_shares() -> None:
    for made, name in reversed(visit.shares.items()):
        with st.container(border=True):
            link({"share": made.id})
            until = datetime.fromtimestamp(made.expires, UTC).date()
            st.caption(
                f"{display.literal(name)}, kept until {until}. To delete it on a later visit, "
                f"keep this key to yourself: `{made.delete_key}`"
            )
            st.button(
                "Delete this share",
                on_click=state.attempt,
                args=(delete, made.delete_key),
                key=f"delete {made.id}",
            )
    with st.popover("Delete an earlier share"):
        st.text_input("Its delete key", key="delete key", help="It was shown when the share was made.")
        st.button("Delete", on_click=lambda: state.attempt(delete, state.value_of("delete key") or ""))


st.title("Share", anchor=False)
st.subheader("By link", anchor=False)
if source.bundled:
    st.markdown("This link holds the whole analysis, so nothing is stored. The address bar holds it too.")
    link(work.address())
else:
    share_upload()
sealed = (
    "The test score is revealed, and will show."
    if "test" in analysis.open_parts
    else "The test score stays sealed."
)
st.caption(f"Whoever opens it sees the same numbers, and can carry on without changing yours. {sealed}")
own_shares()

st.subheader("As files", anchor=False)
downloads: dict[str, tuple[str, str, Callable[[], str | bytes]]] = {
    "Report": (
        "report.html",
        "Cards, charts and the cross-check in one page that opens offline.",
        lambda: report(analysis, cross_check(analysis), analysis.notes),
    ),
    "Saved analysis": (
        "analysis.fitboard",
        "The data and your choices. Upload it here later, or use it with `fitboard predict`.",
        lambda: saved.save(source, analysis),
    ),
    "Python script": (
        "analysis.py",
        "Reproduces the numbers, beside the same fit in statsmodels.",
        lambda: script(analysis, source.bundled or source.name),
    ),
    "Coefficients": (
        "coefficients.csv",
        "The coefficient table, at full precision.",
        lambda: to_csv(analysis.terms),
    ),
    "Predictions": (
        "predictions.csv",
        "Each row with its part and its prediction.",
        lambda: to_csv(predict_open_parts(analysis)),
    ),
}
grid = st.grid(3, min_column_width=240)
for title, (file_name, about, content) in downloads.items():
    with grid.container(border=True, height="stretch"):
        st.download_button(title, content, file_name, icon=":material/download:", on_click="ignore")
        st.caption(about)
