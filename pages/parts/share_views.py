"""Links that are stored, and the model without its data."""

from datetime import UTC, datetime
from urllib.parse import urlencode

import streamlit as st

from core.export.model_alone import Form, holdings, written
from core.export.portable.dialects import DIALECTS
from core.results.summary.description import nickname
from core.settings import settings
from core.workspace import keeping, sharing
from core.workspace.contents import Holds, OwnShare

from . import display, state

_FORMS: dict[Form, tuple[str, str, str]] = {
    "model": (
        "Model file",
        "model.fitboard",
        "Opens here as a calculator. Also for `fitboard predict` and `fitboard.load`.",
    ),
    "workbook": ("Workbook", "model.xlsx", "Type a case or paste rows, and live formulas predict them."),
    "python": (
        "Python file",
        "model.py",
        "Needs only the standard library: `python model.py NEW.csv RESULT.csv`.",
    ),
    "sql": ("SQL", "model.sql", "One query, which adds the predictions to a table called `data`."),
}


def link(query: dict[str, str]) -> None:
    st.code(f"{state.base_url('share')}?{urlencode(query)}", language=None)


def _delete(key: str) -> None:
    sharing.delete(state.visit().workspace, key)
    state.confirm(
        "The share is deleted, and its link no longer opens. Whoever has opened it may have a copy."
    )


def own_share(shared: OwnShare, about: str) -> None:
    link({"share": shared.share.id})
    until = datetime.fromtimestamp(shared.share.expires, UTC).date()
    st.caption(
        f"{display.literal(about)}, kept until {until}. To delete it from another browser, or once this one "
        f"has been forgotten, keep this key to yourself: `{shared.share.delete_key}`"
    )
    state.button("Delete this share", _delete, shared.share.delete_key, key=f"delete {shared.share.id}")


def other_shares(on_screen: OwnShare | None) -> None:
    others = [shared for shared in sharing.live_shares(state.visit().workspace) if shared != on_screen]
    if others:
        st.markdown("**Your other shares.** Each shows the model as it was when it was shared.")
    for other in others:
        with st.container(border=True):
            own_share(
                other,
                f"{other.file.name}: {nickname(other.spec)}"
                + f" (the {other.holds} alone)" * (other.holds != "analysis"),
            )
    with st.popover("Delete a share by its key"):
        st.text_input("Its delete key", key="delete key", help="It was shown when the share was made.")
        state.button("Delete", lambda: _delete(state.value_of("delete key") or ""))


def model_alone() -> OwnShare | None:
    """Returns the share that it shows."""
    work = state.work()
    analysis = work.analysis()
    st.markdown(f"The fitted model, to use elsewhere. {holdings(analysis.predictor)}")
    about = (
        "A last step: the held-out rows then train it too, so it cannot be scored. "
        "The interval keeps its width."
    )
    has_held_out = bool(len(analysis.rows("validation")) or len(analysis.rows("test")))
    refit = has_held_out and display.switch("First fit it again, on all the rows", "refit", about)
    grid = st.grid(4, min_column_width=180)
    for form in _FORMS:
        with grid.container(border=True, height="stretch"):
            _download(form, refit)
    holds: Holds = "refitted model" if refit else "model"
    if shared := sharing.share_of(work, holds):
        with st.container(border=True):
            own_share(shared, "The calculator")
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            state.button(
                "Share a calculator",
                sharing.share,
                work,
                state.visitor(),
                holds,
                type="primary",
                icon=":material/link:",
            )
            st.caption(
                f"Stores the model file on this server for {keeping.duration(settings().share_days)}. "
                "Its link opens the Predict form alone.",
                width="stretch",
            )
    return shared


def _download(form: Form, refit: bool) -> None:
    (title, file_name, about), work, top, dialect = _FORMS[form], state.work(), st.container(), "sqlite"
    if form == "sql":
        dialect = display.choose(
            "Database",
            list(DIALECTS),
            "dialect",
            "",
            format_func=lambda name: DIALECTS[name].title,
            width="stretch",
            label_visibility="collapsed",
        )
        about += " Our tests only parse this dialect: check a few rows." * (
            not DIALECTS[dialect].is_run_in_tests
        )
    with top:
        state.download(title, lambda: written(work.model_alone(refit), form, dialect), file_name)
        st.caption(about)
