"""Features: which columns go in, and in what shape."""

from functools import partial

import streamlit as st

from core.charts.choosing import selection_path
from core.evaluate.headline import headline
from core.notes import InputError
from core.search.auto import Choice, build_best
from core.search.candidates import candidate_names, gather, rank_features
from core.search.selection import CRITERIA, METHODS, MOST_FOR_BEST_SUBSET, Step, select
from core.search.suspects import suspicions
from core.spec import Spec
from core.words import count, listed
from pages.parts import display, shape_controls, state

work, spec = state.work(), state.spec()
# What a search depends on: the chosen features do not change it.
ground = spec.without_view().with_features([]).but(searched=False, location=None, alpha=None)


def tick(names: list[str], key: str, old: Spec) -> Spec:
    for row, change in state.value_of(key)["edited_rows"].items():
        name = names[int(row)]
        old = (
            old.with_features(list(dict.fromkeys([*old.chosen, name])))
            if change["use"]
            else old.without(name)
        )
    return old


def ranking() -> None:
    ranked = work.remember(("ranking", spec.without_view()), lambda: rank_features(work.problem(), spec))
    names, key, column = ranked["feature"].tolist(), f"ranking {hash(spec)}", st.column_config
    share = partial(column.ProgressColumn, format="%.3f", min_value=0, max_value=1)
    st.data_editor(
        ranked.assign(use=ranked["feature"].isin(spec.chosen)),
        key=key,
        on_change=partial(state.apply, partial(tick, names, key)),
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
    classes = " Classes are scored by least squares on 0/1 indicators." if spec.classifies else ""
    st.caption(f"Cross-validated within the training rows, without products or the location effect.{classes}")


def use(step: Step, old: Spec) -> Spec:
    return old.with_features(step.features).but(searched=True)


def selection() -> None:
    with st.container(horizontal=True):
        method = st.segmented_control(
            "Method", METHODS, default=METHODS[0], required=True, key="search", help="How subsets are tried."
        )
        criterion = st.segmented_control(
            "Judged by",
            CRITERIA,
            default=CRITERIA[0],
            required=True,
            key="criterion",
            help="BIC favours fewer features.",
        )
    names = candidate_names(work.problem(), spec)
    with st.spinner("Searching"):
        if method == "best subset" and len(names) > MOST_FOR_BEST_SUBSET:
            shortlist = work.remember(
                ("shortlist", ground, *names),
                lambda: select(
                    gather(work.problem(), spec, names), "forward", "cross-validation", MOST_FOR_BEST_SUBSET
                ),
            )
            names = list(shortlist.steps[-1].features)
            st.caption(
                f"Every subset of the {MOST_FOR_BEST_SUBSET} features that forward selection takes first."
            )
        found = work.remember(
            (method, criterion, ground, *names),
            lambda: select(gather(work.problem(), spec, names), method, criterion),
        )
    cells = display.side_by_side(narrowest=280)
    for title, step in (("best", found.best), ("simplest that is as good", found.simplest_as_good)):
        with next(cells):
            label = f"Use the {title}: {count(len(step.features), 'feature')}"
            state.action(
                label,
                partial(use, step),
                type="secondary" if title == "best" else "primary",
                key=f"use {title}",
            )
            st.caption(display.literal(listed(step.features, 8)))
    about = (
        "“As good” is within one standard error, or two points of BIC. "
        "The winner of a search is a little lucky: judge it on validation."
    )
    display.chart(selection_path(found), "Error against the number of features", about)


def undo(choice: Choice) -> None:
    state.apply(choice.undo)
    work.built.remove(choice)


def best_model() -> None:
    st.markdown(
        "Tries logs, splines, products and location on the training rows, and keeps what helps. "
        "The model stays linear."
    )
    if st.button("Build the best model", type="primary", icon=":material/auto_awesome:"):
        with display.progress() as progress:
            built = build_best(work.table(), spec, progress)
        work.change(built.spec)
        work.built[:] = built.choices
        st.rerun()
    for at, choice in enumerate(work.built):
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(
                f"**{display.literal(choice.what)}**  \n:gray[{display.literal(choice.why)}]", width="stretch"
            )
            st.button(
                "Undo",
                on_click=undo,
                args=(choice,),
                key=f"undo {at}",
                icon=":material/undo:",
                type="tertiary",
            )


st.title("Features", anchor=False)
with st.container():
    try:
        st.markdown(display.literal(state.derived(headline).sentence))
    except InputError as error:
        display.problem(error, "fit")  # this page is where it can be mended
    problem = work.problem()
    suspects = work.remember(
        ("suspects", spec.without_view()), lambda: suspicions(problem, spec, candidate_names(problem, spec))
    )
    display.notes(suspects)
display.tabs(
    "features tab",
    {"Rank": ranking, "Select": selection, "Shape": shape_controls.draw, "Best model": best_model},
)
