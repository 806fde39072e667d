"""How a classifier was trained: Newton's steps, or the perceptron's updates one at a time."""

import streamlit as st

from core.charts import replay
from core.results.analysis import Analysis
from core.results.explain.updates import STANDARDISED, Update, as_table, how_to_read, updates, why_no_line
from core.results.explain.what_if import held_at, plane_features
from pages.parts import classifier_views, display, state

STEP_SECONDS = 0.8


def draw() -> None:
    analysis = state.analysis()
    fit = analysis.model.fit
    if fit.log_likelihoods:
        about = "Each Newton step uses the slope and the curvature of the likelihood, so a few are enough."
        display.chart(replay.likelihood_by_iteration(fit), "Log-likelihood by iteration", about)
    elif fit.runs:
        perceptron(analysis, state.work().id)


def perceptron(analysis: Analysis, data_name: str) -> None:
    fit, names = analysis.model.fit, plane_features(analysis)
    with st.container(horizontal=True):
        pair = classifier_views.two_features(names) if len(names) > 2 else tuple(names)
        run = classifier_views.focus(analysis) if len(fit.runs) > 1 else 0
    steps, key = updates(analysis, run), f"replay {data_name} {hash(analysis.spec)} {run}"

    @st.fragment(run_every=STEP_SECONDS if state.value_of(f"{key} playing") else None)
    def stepper() -> None:
        picture, board = st.columns([3, 2], gap="medium")
        with board:
            step = steps[_choose_step(key, len(steps)) - 1]
            _blackboard(step)
            if analysis.spec.perceptron.standardise:
                st.caption(STANDARDISED)
        with picture:
            _picture(analysis, pair, step, run)

    stepper()
    st.markdown(display.literal(analysis.inference.ending.message))
    st.markdown("**Every update**")
    display.table(as_table(steps), height=display.table_height(len(steps), 330))
    st.caption(display.literal(how_to_read(analysis, run)))
    display.chart(replay.mistakes_by_epoch(analysis, fit), "Mistakes per epoch")


def _choose_step(key: str, last: int) -> int:
    """Counted from 1. While it plays, each run moves on by one."""

    def play(is_on: bool) -> None:
        state.show_in(f"{key} playing", is_on)
        st.rerun()  # the timer is set by the whole page's run

    playing = bool(state.value_of(f"{key} playing"))
    at: int = state.value_of(key) or 1
    if playing and at == last:
        play(False)
    at += playing
    state.show_in(key, at)
    with st.container(horizontal=True, gap="xsmall"):
        for words, to in (("Previous", at - 1), ("Next", at + 1)):
            st.button(words, on_click=state.show_in, args=(key, to), disabled=playing or not 1 <= to <= last)
        if st.button("Pause" if playing else "Play", disabled=last == 1):
            state.show_in(key, at if playing or at < last else 1)
            play(not playing)
    if last > 1:
        st.slider("Update", 1, last, key=key, disabled=playing, help="One update for each mistake.")
    return at


def _blackboard(step: Update) -> None:
    st.markdown(display.literal(step.why))
    st.code(step.change, language=None, wrap_lines=True)
    if why := why_no_line(step.after[:-1]):
        st.caption(f"After this update {why}")


def _picture(analysis: Analysis, pair: tuple[str, ...], step: Update, run: int) -> None:
    if len(pair) != 2:
        st.info("A picture needs two features that are numbers or yes/no. Add them in the sidebar.")
        return
    about = "The dashed line is the boundary before this update. " * bool(step.before[:-1].any()) + held_at(
        analysis, *pair
    )
    display.chart(replay.perceptron_step(analysis, (pair[0], pair[1]), step, run), "Training replay", about)
