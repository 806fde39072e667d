"""The strip that asks what an upload is for."""

import streamlit as st

from core.search.questions import Question, question_of, questions_for

from . import state, targets

_ABOUT = (
    "**Predict** holds rows back, to show how well new cases will be predicted. "
    "**Explain** uses every row, and leads with each feature's effect."
)


def draw() -> None:
    work, spec = state.work(), state.spec()
    grounds = (spec.reading, spec.kinds, spec.derived, spec.filters, spec.target, bool(spec.forecast))
    questions = work.remember(("questions", grounds), lambda: questions_for(work.typed_table(), spec))
    state.mirror(
        st.segmented_control,
        "What do you want to do?",
        question_of(state.spec()),
        ask,
        "question",
        options=questions,
        required=True,
        label_visibility="collapsed",
    )
    targets.first("asked about", width=200, label_visibility="collapsed")
    st.markdown(
        "",
        help=_ABOUT + " **Forecast** carries a series on in time." * ("Forecast" in questions),
        width="content",
    )


def ask(question: Question) -> None:
    state.work().ask(question)
    state.visit().tabs.pop("fit tab", None)  # each question opens on a tab of its own
