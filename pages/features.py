"""Features: which columns go in, and in what shape."""

from functools import partial

import streamlit as st

from core.charts.choosing import selection_path
from core.design.problem import cache_key
from core.export.tables import as_text
from core.models.families.registry import outcome_of
from core.models.outcomes.outcome import LOSS_NAMES
from core.notes import InputError
from core.search.auto import Choice
from core.search.candidates import candidate_names, gather, rank_features, searched_model
from core.search.edits import standing
from core.search.refits import needs_refits
from core.search.selection import (
    CRITERIA,
    METHODS,
    MOST_FOR_BEST_SUBSET,
    Selection,
    select,
    select_for,
    subset_table,
)
from core.search.suspects import leak_notes, suspicions
from core.spec import Search
from core.words import count, listed
from core.workspace.wording import change_in_words
from pages.parts import display, shape_controls, state, targets

work, spec = state.work(), state.spec()
# What a search depends on. The chosen features change it only by the rows that they drop.
ground = (cache_key(spec), searched_model(spec, ()).without_view().but(searched=False, search=None))


def tick(names: list[str], key: str) -> None:
    old = work.spec
    for row, change in state.value_of(key)["edited_rows"].items():
        name = names[int(row)]
        old = (
            old.with_features(list(dict.fromkeys([*old.chosen, name])))
            if change["use"]
            else old.without(name)
        )
    work.change(old)


def ranking() -> None:
    ranked = work.remember(("ranking", spec.without_view()), lambda: rank_features(work.problem(), spec))
    names, key, column = ranked["feature"].tolist(), f"ranking {hash(spec)}", st.column_config
    share = partial(column.ProgressColumn, format="%.3f", min_value=0, max_value=1)
    st.data_editor(
        ranked.assign(use=ranked["feature"].isin(spec.chosen)),
        key=key,
        on_change=partial(state.attempt, tick, names, key),
        hide_index=True,
        height=display.table_height(len(names), 520),
        disabled=list(ranked.columns),
        column_order=["use", *ranked.columns],
        column_config={
            "use": column.CheckboxColumn(
                "Use", help="A category's levels go in and out together.", width=64, pinned=True
            ),
            "feature": "Feature",
            "kind": "Kind",
            "alone": share("R² alone", help="Of a model with only this feature."),
            "adds": share(
                "R² it adds", help="What the model loses without it or, if it is not in use, would gain."
            ),
            "missing": column.NumberColumn("Missing", format="percent"),
            "vif": column.NumberColumn(
                "VIF", format="%.1f", help="Above 10, the chosen features nearly say the same."
            ),
        },
    )
    classes = " This quick ranking is by least squares. Select uses the model's own loss." * needs_refits(
        spec
    )
    st.caption(f"Cross-validated within the training rows, without products or the location effect.{classes}")


def keep_out() -> None:
    state.mirror(
        st.multiselect,
        "Keep out",
        list(work.state.kept_out),
        work.keep_out,
        "keep out",
        options=list(dict.fromkeys([*work.state.kept_out, *(n for n in usable if n not in spec.chosen)])),
        placeholder="nothing",
        help="No search adds these. A feature that you take out of the model is put here.",
    )


def selection() -> None:
    with st.container(horizontal=True):
        method = display.pick("Method", METHODS, "search", "How subsets are tried.")
        criterion = display.pick("Judged by", CRITERIA, "criterion", "BIC favours fewer features.")
        keep_out()
    names = [name for name in usable if name not in work.state.kept_out]
    if method == "best subset" and len(names) > MOST_FOR_BEST_SUBSET:
        shortlist = work.remember(
            ("shortlist", ground, *names),
            lambda: select(gather(problem, spec, names), "forward", "cross-validation", MOST_FOR_BEST_SUBSET),
        )
        names = list(shortlist.steps[-1].features)
        st.caption(f"Every subset of the {MOST_FOR_BEST_SUBSET} features that forward selection takes first.")
    found = work.remember(
        (method, criterion, ground, *names),
        lambda: select_for(problem, searched_model(spec, names), names, method, criterion),
    )
    if (scored := searched_model(spec, spec.chosen)) != spec:
        also = change_in_words(spec, scored)
        st.info(display.literal(f"The search scores plain features, so using its result will also {also}."))
    cells = display.side_by_side(narrowest=280)
    for title, step in (("best", found.best), ("simplest that is as good", found.simplest_as_good)):
        with next(cells):
            label = f"Use the {title}: {count(len(step.features), 'feature')}"
            state.button(
                label,
                work.use_selected,
                step.features,
                Search(method, criterion, title != "best", work.state.kept_out),
                type="secondary" if title == "best" else "primary",
                key=f"use {title}",
            )
            st.caption(display.literal(listed(step.features, 8)))
    about = (
        f"Scored within the training rows, by {'BIC' if criterion == 'BIC' else LOSS_NAMES[found.loss]}. "
        "“As good” is within one standard error, or two points of BIC. "
        "The winner of a search is a little lucky: judge it on validation."
    )
    display.chart(selection_path(found), "Error against the number of features", about)
    if not needs_refits(spec) and not spec.weights and not spec.frequency:
        subsets(found, method, names)


def subsets(found: Selection, method: str, names: list[str]) -> None:
    table = work.remember(
        ("subsets", found, ground, *names), lambda: subset_table(gather(problem, spec, names), found)
    )
    st.markdown(
        f"**{'The best subset' if method == 'best subset' else 'What this search has'} at each size**"
    )
    display.table(as_text(table, 5), height=display.table_height(len(table), 700))
    st.caption(
        "Of least squares on the training rows, with any gaps filled. "
        "Cp is Mallows', which is near the number "
        "of coefficients where little is left out. A lower BIC is better."
    )


def built_choice(at: int, choice: Choice) -> None:
    """A dropped choice keeps its place, so that a second click cannot hit its neighbour."""
    holds = len(standing(choice.edits, spec))
    since = (
        ""
        if holds == len(choice.edits)
        else " :gray-badge[partly changed since]"
        if holds
        else " :gray-badge[not in use]"
    )
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        what, why = display.literal(choice.what), display.literal(choice.why)
        st.markdown(f"**{what}**{since}  \n:gray[{why}]", width="stretch")
        state.button("Drop", work.drop, choice, key=f"drop {at}", disabled=not holds, type="tertiary")


def best_model() -> None:
    st.markdown(
        "Fits a curve to each feature and surfaces to a few pairs, on the training rows. "
        "Your own curves and products stay in it. The Fit page then shows it in pictures."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        asked = st.button("Build the best model", type="primary", icon=":material/auto_awesome:")
        keep_out()
    if asked:
        state.attempt(work.build)
        st.rerun()
    for at, choice in enumerate(work.state.built):
        built_choice(at, choice)


st.title("Features", anchor=False)
with st.container():
    targets.first_only()
    try:
        state.analysis()
    except InputError as error:
        display.problem(error, "fit")  # this page is where it can be mended
    warnings = st.container()
problem = work.problem()
usable = work.remember(("candidates", spec.without_view()), lambda: candidate_names(problem, spec))
display.tabs(
    "features tab",
    {"Rank": ranking, "Select": selection, "Shape": shape_controls.draw}
    | ({"Best model": best_model} if outcome_of(spec).automatic_model else {}),
)
with warnings:  # last, since on a wide table the search for leaks is slow
    display.notes(
        [*leak_notes(work.results.leaks(problem, spec), spec, unchosen_too=True), *suspicions(problem, spec)]
    )
