"""Compare: pinned models on the same folds, error curves, and the final test score."""

import streamlit as st

from core.charts.choosing import differences, error_curves
from core.export.model_table import model_table, term_names
from core.export.tables import as_text
from core.models.families.registry import outcome_of
from core.models.outcomes.outcome import Metric
from core.notes import InputError
from core.results.summary.description import nickname
from core.results.summary.headline import IN_UNITS
from core.search import learning_curves
from core.search.comparison import compare
from core.search.learning_curves import has_penalty_curve
from core.words import quoted
from core.workspace.pins import CURRENT, MOST_PINS
from pages.parts import cards, display, pins, research, state, targets

work, spec, analysis = state.work(), state.spec(), state.analysis()


def with_unit(measure: Metric) -> str:
    return measure.title + f" ({analysis.unit})" * bool(analysis.unit and measure.key in IN_UNITS)


error_title = with_unit(outcome_of(spec).compared_by)


def leaderboard() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        about = f"Keeps up to {MOST_PINS} models. Change the model, then pin again."
        state.button(
            "Pin this model",
            work.pin,
            disabled=not work.can_pin(),
            type="primary",
            icon=":material/keep:",
            help=about,
        )
        boosting = display.switch(
            "Gradient boosting as a yardstick", "boosting", "A flexible model on the same columns."
        )
    rivals, listing = work.rivals(), st.container()
    refused = {
        pin.name: "It predicts another target or other classes."
        for pin in work.state.pins
        if pin.name not in rivals
    }
    try:
        found = work.remember(
            ("compare", boosting, *rivals.items()), lambda: compare(work.table(), rivals, boosting)
        )
        refused |= found.refused
    finally:  # a pin can be removed or restored though the comparison fails
        with listing:
            for pin in work.state.pins:
                pins.draw(pin, refused.get(pin.name, ""))
    if CURRENT in refused:
        st.warning(display.literal(f"The current model is not compared. {refused[CURRENT]}"))
    titles = ["Model", with_unit(found.measure), "Above the best", "95% from", "95% to", "Verdict"]
    display.table(as_text(found.board).set_axis(titles, axis=1))
    about = (
        f"The same {found.folds} folds of {found.rows:,} training rows for every model, on this split. "
        "An interval that crosses zero means no real difference."
    )
    if any(model.searched for model in rivals.values()):
        about += " A model that a search chose on these rows looks a little better than it is."
    display.chart(differences(found.board, found.measure.title), "Differences", about)


def learning() -> None:
    figure = error_curves(
        state.derived(learning_curves.learning_curve), "Training rows", error_title, log_x=True
    )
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
        with next(cells):
            figure = error_curves(state.derived(learning_curves.degree_curve, name), "Degree", error_title)
            display.chart(figure, "Error by degree")
    if has_penalty_curve(spec):
        with next(cells):
            figure = error_curves(
                state.derived(learning_curves.penalty_curve), "Penalty α", error_title, log_x=True
            )
            display.chart(figure, "Error by penalty")
    st.caption(
        "Training error falls as the model gets freer. Validation error shows when that stops helping."
    )


def publish() -> None:
    models = {}
    for name, model in work.models().items():
        try:
            models[name] = work.results.fit(model)
        except InputError as error:
            st.warning(display.literal(f"{quoted(name)} is left out. {error}"))
    with st.container(horizontal=True):
        stars = display.switch("Stars", "stars", "Marks p under 0.05, 0.01 and 0.001.")
        by_name = display.switch(
            "Name the columns", "named columns", "After the pins. Rename a pin under its Details."
        )
        display.drawer(st.popover, "Labels", "labels", lambda: research.labels(term_names(models.values())))
    table = work.remember(
        ("model table", stars, by_name, *work.models().items()),
        lambda: model_table(
            models if by_name else {f"({at})": model for at, model in enumerate(models.values(), 1)}, stars
        ),
    )
    research.published(table, "models", "Pin a model on the Leaderboard to give it a column.")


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
targets.first_only()
display.tabs(
    "compare tab",
    {
        "Leaderboard": leaderboard,
        "Learning curve": learning,
        "Flexibility": flexibility,
        "Table": publish,
        "Test score": final_score,
    },
)
