"""What a paper needs beyond a plain fit: its design in Settings, and its further tables."""

from functools import partial

import pandas as pd
import streamlit as st

from core.charts.effects import effects_by_value, level_means
from core.charts.wire import Figure
from core.design.roles import columns_for
from core.export.descriptives import descriptives
from core.export.model_table import ModelTable
from core.export.table_files import FORMATS
from core.export.tables import gap_patterns, readable
from core.models.families.errors import clustered_by
from core.models.families.registry import takes
from core.results.analysis import Analysis
from core.results.inference.instruments import instrument_notes
from core.results.inference.margins import adjusted_means, comparable_categories, effects_by
from core.spec import MOST_ABSORBED, Spec

from . import classifier_views, display, state


def settings() -> None:
    spec = state.spec()
    if takes(spec, "survival"):
        _columns("Strata", "absorb", "Each level gets a baseline hazard of its own.", max_selections=1)
    elif takes(spec, "absorb"):
        about = "Each level gets an effect of its own, which is not listed. Up to three categories."
        _columns("Absorb fixed effects", "absorb", about, max_selections=MOST_ABSORBED)
    if takes(spec, "instruments"):
        about = "Features that may go together with what the model leaves out."
        state.bind(
            st.multiselect,
            "Endogenous features",
            list(spec.endogenous),
            lambda old, names: old.as_the_users().but(
                endogenous=tuple(names), instruments=old.instruments * bool(names)
            ),
            "endogenous",
            options=spec.chosen,
            placeholder="none",
            help=about,
        )
    if spec.endogenous or spec.instruments:
        _columns(
            "Instruments",
            "instruments",
            "Columns that move those features, and the target only through them.",
        )
    if takes(spec, "impute"):
        about = "Fills the gaps many times over, and pools the fits. Only for training rows."
        state.bind(st.toggle, "Multiple imputation", spec.impute, Spec.imputing, "impute", help=about)


def _columns(label: str, choice: str, about: str, **options: int) -> None:
    spec = state.spec()
    chosen = getattr(spec, choice)
    taken = {*spec.absorb, *spec.instruments, *spec.endogenous, *spec.event_columns} - set(chosen)
    free = [name for name in columns_for("group", state.work().typed_table(), spec) if name not in taken]
    state.bind(
        st.multiselect,
        label,
        list(chosen),
        lambda old, names: old.without(*names).but(**{choice: tuple(names)}),
        choice,
        options=free,
        placeholder="none",
        help=about,
        **options,
    )


def second_cluster() -> None:
    spec = state.spec()
    if first := clustered_by(spec):
        state.bind(
            st.selectbox,
            "And by",
            spec.second_cluster,
            lambda old, name: old.but(cluster=first, second_cluster=name),
            "second cluster",
            options=[
                name for name in columns_for("cluster", state.work().typed_table(), spec) if name != first
            ],
            index=None,
            placeholder="nothing",
            width=200,
            help="Clusters two ways, as by firm and by year.",
        )


def first_stage() -> None:
    analysis = state.analysis()
    st.caption(
        "Each endogenous term is fitted on the instruments and the other features. "
        "These are the instruments' parts."
    )
    display.table(readable(analysis, analysis.inference.first_stage))
    st.markdown(
        "\n".join(f"- {display.literal(note.message)}" for note in instrument_notes(analysis.statistics))
    )


def gaps() -> None:
    st.caption(
        "Which features the training rows lack together. "
        "Terms has the complete rows' estimates beside the pooled."
    )
    display.table(state.derived(gap_patterns))


def means() -> None:
    analysis = state.analysis()
    with st.container(horizontal=True):
        categories = list(comparable_categories(analysis.model.encoding))
        name = display.choose("Category", categories, "means of", "The feature whose levels are compared.")
        outcome = classifier_views.focus(analysis) if analysis.classes else 0
    levels, pairs = state.derived(_means, name, outcome)
    cells = display.side_by_side()
    with next(cells):
        about = (
            "The average prediction if every training row had that level, and its other features as they are."
        )
        display.chart(level_means(analysis, name, levels, outcome), "Adjusted means", about)
    with next(cells):
        display.table(
            readable(analysis, levels).rename(columns={"Term": "Level", "Estimate": "Adjusted mean"})
        )
    display.table(readable(analysis, pairs).rename(columns={"Term": "Pair", "Estimate": "Difference"}))
    st.caption(
        "For the number of pairs, the p-values are corrected by "
        "Holm's method and the intervals by Bonferroni's."
    )


def _means(analysis: Analysis, name: str, outcome: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    return adjusted_means(analysis.inference, name, outcome)


def interactions() -> None:
    analysis = state.analysis()
    pairs = {f"{a}, by {b}": (a, b) for pair in analysis.spec.products for a, b in (pair, pair[::-1])}
    with st.container(horizontal=True):
        name, other = pairs[
            display.choose("The effect of", list(pairs), "interaction", "One feature of a product.")
        ]
        outcome = classifier_views.focus(analysis) if analysis.classes else 0
    about = "The average marginal effect with every row at that value, and its 95% interval."
    display.chart(state.derived(_interaction, name, other, outcome), "Effect at each value", about)


def _interaction(analysis: Analysis, name: str, other: str, outcome: int) -> Figure:
    return effects_by_value(analysis.table[other], name, effects_by(analysis.inference, name, other, outcome))


def table_one() -> None:
    work, spec = state.work(), state.spec()
    options = columns_for("group", work.typed_table(), spec.but(target="", also=()))
    by = display.choose(
        "By", options, "described by", "A column for each group.", index=None, placeholder="nothing"
    )
    table = work.remember(
        ("table 1", spec, by), lambda: descriptives(work.problem().for_features(spec), spec, by)
    )
    published(table, "table1")


def published(table: ModelTable, file_name: str, remark: str = "") -> None:
    with st.container(horizontal=True):
        for ending, (title, write) in FORMATS.items():
            state.download(title, partial(write, table), f"{file_name}{ending}")
    display.table(
        table.to_frame(), height=display.table_height(len(table.terms) + len(table.statistics), 700)
    )
    st.caption(display.literal(f"{table.note} {remark}"))


def labels(terms: list[str]) -> None:
    """Let the user name the terms as the paper does."""
    given = dict(state.spec().view.labels)
    term = display.choose("Term", terms, "labelled term", "The line of the table to name.")

    def change(old: Spec, label: str) -> Spec:
        return old.with_view(
            labels=tuple(pair for pair in (given | {term: label.strip()}).items() if pair[1])
        )

    state.bind(st.text_input, "Its label", given.get(term, ""), change, f"label of {term}", max_chars=200)
