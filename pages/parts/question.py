"""The strip that asks what an upload is for."""

import streamlit as st

from core.search.questions import QUESTIONS, Question, question_of

from . import state, targets

_ABOUT = (
    "**Predict** holds rows back, to show how well new cases will be predicted. "
    "**Explain** uses every row, and leads with each feature's effect."
)


def draw() -> None:
    state.mirror(
        st.segmented_control,
        "What do you want to do?",
        question_of(state.spec()),
        ask,
        "question",
        options=QUESTIONS,
        required=True,
        label_visibility="collapsed",
    )
    targets.first("asked about", width=200, label_visibility="collapsed")
    st.markdown("", help=_ABOUT, width="content")


def ask(question: Question) -> None:
    state.work().ask(question)
    state.visit().tabs.pop("fit tab", None)  # each question opens on a tab of its own
