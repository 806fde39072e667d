"""Fitboard's entry point: the page menu and the sidebar."""

from copy import copy
from functools import cache, partial
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from core.notes import InputError
from core.workspace.turns import TURNS
from pages.parts import (
    calculator,
    display,
    editions,
    forecast_pages,
    internals,
    server,
    sidebar,
    state,
    workbar,
)

PAGES = {
    "Data": "table",
    "Fit": "show_chart",
    "Features": "checklist",
    "Compare": "leaderboard",
    "Diagnose": "stethoscope",
    "Predict": "target",
    "Learn": "school",
    "Share": "share",
}
OPENING = "Fit"


@cache
def _page(folder: Path, title: str, icon: str) -> st.Page:
    name, opens = title.lower(), title == OPENING
    address = "home" if opens else name
    return st.Page(
        folder / f"{name}.py", title=title, icon=f":material/{icon}:", url_path=address, default=opens
    )


@cache
def _asset(folder: Path, name: str) -> str:
    return (folder / "parts" / name).read_text(encoding="utf-8")


@TURNS.take()
def main() -> None:
    with internals.in_one_go() as outbox:
        _draw(outbox)


def _draw(outbox: internals.Outbox) -> None:
    folder = Path(__file__).parent / "pages"
    # Our own icon: a Material one would be fetched from Google on every visit.
    st.set_page_config(page_icon=_asset(folder, "icon.svg"), layout="wide", initial_sidebar_state=330)
    st.html(f"<style>{_asset(folder, 'frame.css')}</style>")
    st.logo(_asset(folder, "logo.svg"))
    # Making a page looks at the disk, and running one marks it, so each run gets copies.
    pages = {title: copy(_page(folder, title, icon)) for title, icon in PAGES.items()}
    # Streamlit serves the opening page at / alone, but people will type /fit.
    alias = st.Page(
        lambda: st.switch_page(pages[OPENING]), title=OPENING, url_path="fit", visibility="hidden"
    )
    menu = partial(st.navigation, [*pages.values(), alias])
    try:
        state.begin()
    except InputError as error:
        menu(position="top")
        display.bad_link(error)
        return
    is_model = state.work().data.file.is_model
    page = menu(position="hidden" if is_model else "top")
    state.visit().turn_to(page.title)
    with st.sidebar:
        sidebar.draw()
    with st.container(gap=None):
        script = f"<script>{_asset(folder, 'frame.js')}({state.visit().uploads_taken})</script>"
        st.html(f"<div class=script></div>{script}", unsafe_allow_javascript=True)
        if not is_model:
            workbar.history(with_rows=page.title != "Learn")  # the lessons have rows of their own
        workbar.safety()
        workbar.message()
    with workbar.job(meanwhile=outbox.release_if_late):
        try:
            workbar.sample()
            editions.ask()
            own = forecast_pages.PAGES.get(page.title) if state.spec().forecast else None
            (calculator.draw if is_model else own or page.run)()
        except InputError as error:
            display.problem(error)
    outbox.release()
    state.end()


# Given a script, Streamlit would run a deep link's page without this file on a cold server.
app = st.App(
    main,
    middleware=[Middleware(server.BrowserKey)],
    lifespan=server.lifespan,
    on_script_error=display.unexpected,
)
