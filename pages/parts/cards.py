"""The metric cards, the sentence under them, and the seal on the test score."""

import streamlit as st

from core.analysis import Analysis
from core.design.split import Part
from core.summary.headline import Card, headline, is_fair, looks_verdict
from core.words import UNDEFINED

from . import state
from .display import literal

_COLOURS = {"train": "blue", "validation": "orange", "test": "green"}


def draw(analysis: Analysis) -> None:
    top = state.derived(headline)
    narrow = len(top.cards) > 4
    grid = st.grid(
        len(top.cards), min_column_width=108 if narrow else 150, gap="xsmall" if narrow else "small"
    )
    for card in top.cards:
        with grid.container(border=True, key=f"card {card.metric.key}", gap=None, height="stretch"):
            _card(card, analysis.lead, narrow)
    st.markdown(literal(top.sentence))


def _card(card: Card, lead: Part, narrow: bool) -> None:
    """The most honest part gets the large number. A narrow card names it below, and stacks the rest."""
    why = f" Where it is undefined, {card.why_undefined}." if card.why_undefined else ""
    lead_name = f":{_COLOURS[lead]}[{lead}]"
    label = card.metric.title if narrow else f"{card.metric.title} · {lead_name}"
    baseline_rows = f" The baseline is scored on the {lead} rows."
    st.metric(label, literal(card.values[lead]), help=card.metric.help + baseline_rows + why)
    others = [
        f":{_COLOURS[part]}[{part} **{literal(value)}**]"
        for part, value in card.values.items()
        if part != lead
    ]
    baseline = "–" if card.baseline == UNDEFINED else literal(card.baseline)
    pieces = [*[lead_name] * narrow, *others, f":gray[baseline {baseline}]"]
    st.markdown(
        ("  \n" if narrow else " &ensp;").join(f":small[{piece}]".replace(" ", "\u00a0") for piece in pieces)
    )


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
