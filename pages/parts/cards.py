"""The metric cards, the sentence under them, and the seal on the test score."""

from contextlib import suppress
from functools import partial

import streamlit as st

from core.design.split import Part
from core.models.families.registry import learns_curves
from core.notes import InputError
from core.results.analysis import Analysis
from core.results.checks.cross_check import cross_check, is_quick_to_check
from core.results.summary.headline import Card, headline, is_fair, looks_verdict
from core.words import UNDEFINED

from . import state
from .display import literal
from .internals import DeltaGenerator
from .visit import Tabs

_BADGES = {
    "agrees": ":green-badge[:material/verified: statsmodels agrees]",
    "differs": ":red-badge[:material/error: statsmodels differs: do not rely on this fit]",
    "not comparable": ":gray-badge[statsmodels: not comparable]",
}
FEWEST_ROWS_TO_BUILD = 50
_COLOURS = {"train": "blue", "validation": "orange", "test": "green"}


def draw(analysis: Analysis) -> DeltaGenerator:
    """Returns the row under the sentence, which has room for more."""
    top = state.derived(headline)
    narrow = len(top.cards) > 4
    with st.grid(
        len(top.cards),
        min_column_width=100 if narrow else 150,
        gap="xsmall" if narrow else "small",
        key="cards",
    ):
        for card in top.cards:
            _card(card, analysis.lead, narrow)
    st.markdown(literal(top.sentence))
    with (row := st.container(horizontal=True, vertical_alignment="center")):
        with st.container(width="content"):
            _verdict(analysis)
        _way_to_better(analysis)
    return row


def _card(card: Card, lead: Part, narrow: bool) -> None:
    """The most honest part gets the large number. A narrow card names it below, and stacks the rest."""
    why = f" Where it is undefined, {card.why_undefined}." if card.why_undefined else ""
    lead_name = f":{_COLOURS[lead]}[{lead}]"
    label = card.metric.title if narrow else f"{card.metric.title} · {lead_name}"
    baseline_rows = f" The baseline is scored on the {lead} rows."
    value = f":small[{UNDEFINED}]" if card.values[lead] == UNDEFINED else literal(card.values[lead])
    others = [
        f":{_COLOURS[part]}[{part} **{literal(value)}**]"
        for part, value in card.values.items()
        if part != lead
    ]
    baseline = "–" if card.baseline == UNDEFINED else literal(card.baseline)
    pieces = [*[lead_name] * narrow, *others, f":gray[baseline {baseline}]"]
    below = ("  \n" if narrow else " &ensp;").join(piece.replace(" ", "\u00a0") for piece in pieces)
    about = card.metric.help + baseline_rows + why
    st.metric(label, value, below, "off", delta_arrow="off", help=about, border=True, height="stretch")


def _verdict(analysis: Analysis) -> None:
    """The cross-check takes longer than the fit, so it comes after the page."""

    def show() -> None:
        with suppress(InputError):  # another tab has changed the model
            check = state.derived(cross_check, False)
            st.markdown(_BADGES[check.verdict], help=literal(check.explanation), width="content")
            visit.cross_checked = which

    visit = state.visit()
    which = (visit.work.id, analysis.spec)
    if not is_quick_to_check(analysis):
        st.markdown(":gray-badge[To cross-check it, open that tab]", width="content")
    elif visit.cross_checked == which:
        show()
    else:
        state.once_idle(partial(st.markdown, ":gray-badge[Asking statsmodels…]", width="content"), show)


def _way_to_better(analysis: Analysis) -> None:
    if learns_curves(analysis.spec) or analysis.size("train") < FEWEST_ROWS_TO_BUILD:
        return
    about = "Fits a curve to every usable column, in some seconds. Undo brings this model back."
    if st.button("Build the best model", icon=":material/auto_awesome:", help=about):
        state.attempt(state.work().build)
        state.visit().tabs["fit tab"] = Tabs(open="Curves")
        st.rerun()


def seal(analysis: Analysis) -> None:
    view = analysis.spec.view
    if not len(analysis.rows("test")):
        return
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
        (st.success if is_fair(view) else st.warning)(looks_verdict(analysis))
