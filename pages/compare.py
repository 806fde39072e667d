"""Compare: pinned models on the same folds, error curves, and the final test score."""

import streamlit as st

from core.charts.choosing import differences, error_curves
from core.evaluate import curves
from core.evaluate.comparison import common_ground, compare, measure_name
from core.share.results import as_text, nickname
from core.spec import Spec
from pages.parts import cards, display, state

MOST_PINS = 10
CURRENT = "Current model"

work, spec, analysis = state.work(), state.spec(), state.analysis()
current = spec.without_view().with_view(threshold=spec.view.threshold)
error_title = measure_name(spec) + (f" ({analysis.unit})" if analysis.unit and not spec.classifies else "")


def pin() -> None:
    number = 1 + max((int(name.split(".")[0]) for name in work.pins), default=0)
    work.pins[f"{number}. {nickname(spec)}"] = current


def unpin(name: str) -> None:
    work.pins.pop(name, None)


def pinned(name: str, model: Spec) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        unlike = (
            ""
            if common_ground(model) == common_ground(spec)
            else " :gray[(other target, rows or split: not compared)]"
        )
        st.markdown(display.literal(name) + unlike, width="stretch")
        state.action(
            "Restore",
            lambda _: model,
            key=f"restore {name}",
            disabled=model == current,
            icon=":material/history:",
        )
        st.button("Remove", on_click=unpin, args=(name,), key=f"remove {name}", type="tertiary")


def leaderboard() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        full = current in work.pins.values() or len(work.pins) >= MOST_PINS
        about = f"Keeps up to {MOST_PINS} models. Change the model, then pin again."
        st.button(
            "Pin this model", on_click=pin, disabled=full, type="primary", icon=":material/keep:", help=about
        )
        boosting = st.toggle(
            "Gradient boosting as a yardstick", key="boosting", help="A flexible model on the same columns."
        )
    for name, model in work.pins.items():
        pinned(name, model)
    rivals = {name: model for name, model in work.pins.items() if common_ground(model) == common_ground(spec)}
    rivals |= {} if current in rivals.values() else {CURRENT: current}
    with display.progress() as progress:
        found = work.remember(
            ("compare", boosting, *rivals.items()), lambda: compare(work.table(), rivals, boosting, progress)
        )
    titles = ["Model", error_title, "Above the best", "95% from", "95% to", "Verdict"]
    display.table(as_text(found.board).set_axis(titles, axis=1))
    about = (
        f"The same {found.folds} folds of the training rows for every model. "
        "An interval that crosses zero means no real difference."
    )
    if any(model.searched for model in rivals.values()):
        about += " A model that a search chose on these rows looks a little better than it is."
    display.chart(differences(found.board, found.measure), "Differences", about)


def learning() -> None:
    with st.spinner("Refitting on more and more rows"):
        figure = error_curves(state.derived(curves.learning_curve), "Training rows", error_title, log_x=True)
    display.chart(
        figure,
        "Learning curve",
        "While a gap remains, more rows would help. Once the lines meet, only a better model will.",
    )


def flexibility() -> None:
    quantities = [name for name in spec.chosen if analysis.table[name].is_quantity]
    name = display.choose(
        "Polynomial in", quantities, "degree feature", "The feature whose degree is raised."
    )
    cells = display.side_by_side()
    if name:
        with next(cells), st.spinner("Refitting"):
            figure = error_curves(state.derived(curves.degree_curve, name), "Degree", error_title)
            display.chart(figure, "Error by degree")
    if spec.model != "perceptron":
        with next(cells), st.spinner("Refitting"):
            figure = error_curves(state.derived(curves.penalty_curve), "Penalty α", error_title, log_x=True)
            display.chart(figure, "Error by penalty")
    st.caption(
        "Training error falls as the model gets freer. Validation error shows when that stops helping."
    )


def final_score() -> None:
    st.markdown(
        "When you have chosen, score the current model once on the test rows: "
        f"**{display.literal(nickname(spec))}**"
    )
    if not len(analysis.rows("test")):
        st.info("There are no test rows. Give them a share in the sidebar.")
    cards.seal(analysis)
    cards.draw(analysis)
    cards.looks(analysis)


st.title("Compare", anchor=False)
display.tabs(
    "compare tab",
    {
        "Leaderboard": leaderboard,
        "Learning curve": learning,
        "Flexibility": flexibility,
        "Test score": final_score,
    },
)
