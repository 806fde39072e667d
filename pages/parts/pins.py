"""The list of pinned models."""

from functools import partial

import streamlit as st

from core.words import names
from core.workspace.pins import LONGEST_NAME, Pin
from core.workspace.wording import model_in_words

from . import display, state


def draw(pin: Pin, why_not_scored: str) -> None:
    work = state.work()
    with st.container(horizontal=True, vertical_alignment="center"):
        unlike = f"  \n:gray[Not compared. {display.literal(why_not_scored)}]" if why_not_scored else ""
        if not unlike and (barred := pin.barred_by(work.spec)):
            unlike = f"  \n:gray[Without {display.literal(names(barred))}, which now splits the rows.]"
        st.markdown(display.literal(pin.name) + unlike, width="stretch")
        display.drawer(st.popover, "Details", f"details {pin.name}", partial(_details, pin), type="tertiary")
        state.button(
            "Restore",
            work.restore,
            pin,
            key=f"restore {pin.name}",
            disabled=work.is_current(pin),
            icon=":material/history:",
            help="Brings the model back. The split and the filters stay as they are now.",
        )
        state.button("Remove", work.unpin, pin, key=f"remove {pin.name}", type="tertiary")


def _details(pin: Pin) -> None:
    rename = partial(state.work().rename, pin)
    state.mirror(st.text_input, "Name", pin.name, rename, f"name {pin.name}", max_chars=LONGEST_NAME)
    st.text("\n".join(model_in_words(pin.spec)))
