"""The metric cards, the sentence under them, and the seal on the test score."""

from contextlib import suppress
from functools import partial

import streamlit as st

from core.models.families.registry import learns_curves, outcome_of
from core.notes import InputError
from core.results.analysis import Analysis
from core.results.checks.cross_check import cross_check, is_quick_to_check
from core.results.summary.headline import (
    CROSS_VALIDATED,
    Card,
    Headline,
    ScoredOn,
    every_score,
    headline,
    is_fair,
    looks_verdict,
)
from core.search.cross_validation import best_judgement
from core.spec import View
from core.words import UNDEFINED

from . import display, state
from .display import literal
from .internals import DeltaGenerator
from .visit import Tabs

_BADGES = {
    "agrees": ":gray-badge[:material/calculate: Arithmetic checked]",
    "differs": ":red-badge[:material/error: statsmodels differs: do not rely on this fit]",
    "not comparable": ":gray-badge[Arithmetic not checked]",
}
FEWEST_ROWS_TO_BUILD = 50
_COLOURS = {"train": "blue", "validation": "orange", "test": "green", CROSS_VALIDATED: "violet"}


def scores(analysis: Analysis) -> Headline:
    return headline(analysis, best_judgement(analysis))


def draw(analysis: Analysis) -> DeltaGenerator:
    """Returns the row under the sentence, which has room for more."""
    top = state.derived(scores)
    main = [card for card in top.cards if card.metric.key not in outcome_of(analysis.spec).lesser]
    with st.grid(len(main), min_column_width=160, gap="small", key="cards"):
        for card in main:
            _card(card, top.lead)
    st.markdown(literal(top.sentence))
    with (row := st.container(horizontal=True, vertical_alignment="center")):
        with st.container(width="content"):
            _verdict(analysis)
        _way_to_better(analysis)
    return row


def _card(card: Card, lead: ScoredOn) -> None:
    """The most honest score gets the large number."""
    value = f":small[{UNDEFINED}]" if card.values[lead] == UNDEFINED else literal(card.values[lead])
    pieces = [f":gray[{literal(card.interval)}]"] * bool(card.interval) + [
        f":{_COLOURS[part]}[{part} **{literal(value)}**]"
        for part, value in card.values.items()
        if part != lead and (part, lead) != ("train", CROSS_VALIDATED)  # three would take another line
    ]
    below = " &ensp;".join(
        piece.replace(" ", "\u00a0") for piece in pieces or [f":gray[baseline {literal(card.baseline)}]"]
    )
    about = [
        card.metric.help,
        "The grey range is its 95% interval." * bool(card.interval),
        f"A model with no features gets {card.baseline} on the same rows.",
        f"Where it is undefined, {card.why_undefined}." * bool(card.why_undefined),
    ]
    label = f"{card.metric.title} · :{_COLOURS[lead]}[{lead}]"
    st.metric(
        label,
        value,
        below,
        "off",
        delta_arrow="off",
        help=literal(" ".join(about)),
        border=True,
        height="stretch",
    )


def every_one() -> None:
    st.markdown("**Every score**")
    display.table(every_score(state.derived(scores)), height="content")
    st.caption(
        "Training scores are optimistic. The interval and the baseline are for the last column of scores."
    )


def _verdict(analysis: Analysis) -> None:
    """The cross-check takes longer than the fit, so it comes after the page."""

    def show() -> None:
        with suppress(InputError):  # another tab has changed the model
            check = state.derived(cross_check, False)
            about = f"{check.explanation} This checks the sums, and not whether the model is a good one."
            st.markdown(_BADGES[check.verdict], help=literal(about), width="content")
            visit.cross_checked = which

    visit = state.visit()
    which = (visit.work.id, analysis.spec)
    if not is_quick_to_check(analysis):
        st.markdown(":gray-badge[To check the arithmetic, open Cross-check]", width="content")
    elif visit.cross_checked == which:
        show()
    else:
        state.once_idle(partial(st.markdown, ":gray-badge[Checking the arithmetic…]", width="content"), show)


def _way_to_better(analysis: Analysis) -> None:
    if (
        learns_curves(analysis.spec)
        or not outcome_of(analysis.spec).automatic_model
        or analysis.size("train") < FEWEST_ROWS_TO_BUILD
    ):
        return
    about = "Fits a curve to every usable column, in some seconds. Undo brings this model back."
    if st.button("Build the best model", icon=":material/auto_awesome:", help=about):
        state.attempt(state.work().build)
        state.visit().tabs["fit tab"] = Tabs(open="Curves")
        st.rerun()


def seal(analysis: Analysis) -> None:
    if len(analysis.rows("test")):
        seal_button(analysis.spec.view)


def seal_button(view: View) -> None:
    if not view.reveal_test:
        about = "Look once, when you have chosen your model. Changing the model seals the score again."
        state.action(
            "Reveal test score",
            lambda spec: spec.with_view(reveal_test=True),
            icon=":material/lock:",
            help=about,
        )
    else:
        state.action(
            "Seal it again", lambda spec: spec.with_view(reveal_test=False), icon=":material/lock_open:"
        )


def looks(analysis: Analysis) -> None:
    view = analysis.spec.view
    if view.reveal_test and len(analysis.rows("test")):
        (st.success if is_fair(view) else st.warning)(looks_verdict(view, len(analysis.rows("test"))))
