"""A quick run's elements leave together, and a slow run's as they come. A run sees its own visit."""

import re
import time
from functools import partial

from streamlit.testing.v1 import AppTest

from pages.parts import state
from pages.parts.internals import Outbox
from tests.helpers import ROOT
from tests.pages.driver import Dashboard


def test_messages_wait_for_their_release_and_keep_their_order():
    sent = []
    outbox = Outbox(sent.append, seconds=1000)
    for message in "abc":
        outbox.post(message)
    assert sent == []
    outbox.release()
    outbox.release()
    assert sent == ["a", "b", "c"]


def test_a_slow_run_sends_what_it_holds_and_then_holds_nothing(monkeypatch):
    sent, later = [], time.monotonic() + 2000
    outbox = Outbox(sent.append, seconds=1000)
    outbox.post("title")
    monkeypatch.setattr(time, "monotonic", lambda: later)
    outbox.release_if_late()
    assert sent == ["title"]
    outbox.post("progress")
    assert sent == ["title", "progress"]


def test_a_run_that_fails_still_shows_what_it_drew():
    def page():
        import streamlit as st

        from pages.parts.internals import in_one_go

        with in_one_go():
            st.title("Drawn")
            raise ValueError("Broken")

    app = AppTest.from_function(page).run()
    assert (app.title[0].value, len(app.exception)) == ("Drawn", 1)


def test_a_rerun_ends_the_run_at_once_and_its_address_is_not_held():
    def page():
        import streamlit as st

        from pages.parts.internals import in_one_go

        with in_one_go() as outbox:
            if "held" not in st.session_state:
                steps = st.session_state["steps"] = []
                st.query_params["s"] = "new"
                st.session_state["held"] = len(outbox._held)
                st.rerun()
                steps.append("after the rerun")

    state = AppTest.from_function(page).run().session_state
    assert (state["held"], state["steps"]) == (0, [])


def test_a_replaced_value_counts_as_an_echo_until_the_page_has_left(monkeypatch):
    guarded, release = [], Outbox.release

    def watched(outbox):
        guarded.append("features" in state.visit().overwritten)
        release(outbox)

    monkeypatch.setattr("pages.parts.internals.TURN_SECONDS", 1000)
    board = Dashboard("ames")
    board.work.change(board.spec.but(features=("Gr_Liv_Area",)))
    monkeypatch.setattr(Outbox, "release", watched)
    board.run()
    assert guarded[0] and not board.app.session_state["visit"].overwritten


def test_a_thread_that_serves_another_run_gets_that_runs_visit(monkeypatch):
    for visitor in ("first", "second"):
        monkeypatch.setattr(state.internals, "current_run", partial(str, visitor))
        monkeypatch.setattr(state.st, "session_state", {"visit": visitor})
        assert [state.visit(), state.visit()] == [visitor] * 2


def test_one_module_imports_streamlits_internals():
    files = [ROOT / "app.py", *(ROOT / "pages").rglob("*.py")]
    inner = re.compile(r"^\s*(from|import) streamlit(\.\w| import runtime)", re.MULTILINE)
    assert [path.name for path in files if inner.search(path.read_text(encoding="utf-8"))] == ["internals.py"]
