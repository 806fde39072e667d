"""The Fit page's Coefficients tab: the terms, their effects in the user's units, and tests."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from core.charts import coefficients
from core.charts.effects import prediction_band
from core.export.tables import readable_anova, readable_effects, readable_terms
from core.models.families.errors import clustered_by, errors_of, is_binomial, reports_errors
from core.models.families.registry import takes
from core.results.analysis import Analysis
from core.results.explain.what_if import held_at
from core.results.inference.margins import comparable_categories
from core.results.inference.sandwich import has_leverage
from core.results.summary.description import effects_in_words, gaps_in_words
from core.results.summary.equation import equation, joint_sentence, statistics_in_words
from core.results.summary.methods import units_in_words
from core.results.summary.splines import splines_of
from core.search.questions import question_of
from core.words import count

from . import classifier_views, display, research, roles, state


def draw() -> None:
    analysis = state.analysis()
    views = {"Terms": _terms}
    views |= {"Effects": _effects} if analysis.model.has_probabilities or not analysis.classes else {}
    views |= {"Tests": _tests} if analysis.model.fit.covariance else {}
    views |= (
        _for_research(analysis)
        if "Tests" in views and not analysis.spec.survival and question_of(analysis.spec) == "Explain"
        else {}
    )
    views |= {"First stage": research.first_stage} if analysis.spec.instruments else {}
    views |= {"Gaps": research.gaps} if analysis.model.imputations else {}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        about = "The coefficients; what they mean in the target's units; tests of whole features."
        shown = display.pick("Show", list(views), "coefficient view", about) if len(views) > 1 else "Terms"
        if takes(analysis.spec, "errors") and analysis.model.fit.covariance:
            _errors(analysis)
    views.get(shown, _terms)()


def _for_research(analysis: Analysis) -> dict[str, Callable[[], None]]:
    views = {"Means": research.means} if comparable_categories(analysis.model.encoding) else {}
    return views | ({"Interactions": research.interactions} if analysis.spec.products else {})


def _errors(analysis: Analysis) -> None:
    spec = analysis.spec
    usable = [
        "classical",
        "HC1",
        *["HC3"]
        * (has_leverage(analysis.model.fit) and not (is_binomial(spec) or analysis.model.fit.partialled)),
    ]
    state.bind(
        st.selectbox,
        "Standard errors",
        shown := "HC1"
        if is_binomial(spec) and errors_of(spec) == "clustered" and not clustered_by(spec)
        else analysis.inference.errors,
        lambda old, errors: old.with_errors("auto" if errors == "serial" else errors),
        "errors",
        options=list(dict.fromkeys([*usable, shown])),
        width=170,
        help="HC1 and HC3 stay right when some rows are noisier than others. HC3 is the safer on few rows.",
    )
    if len(analysis.table.columns) > 2:
        roles.choose("cluster", width=220)
    if spec.second_cluster or question_of(spec) == "Explain":
        research.second_cluster()


def _numbers(table: pd.DataFrame) -> None:
    numbers = [name for name in table.columns if name not in ("Class", "Term", "Status", "Feature")]
    display.table(
        table, column_config={name: st.column_config.TextColumn(alignment="right") for name in numbers}
    )


def _terms() -> None:
    analysis = state.analysis()
    scale = f" They describe log({analysis.spec.target})." * analysis.spec.log_target
    trained = count(analysis.size("train"), "training row")
    st.caption(display.literal(f"The estimates, statistics and chart here are from the {trained}.{scale}"))
    st.code(state.derived(equation), language=None, wrap_lines=True)
    _numbers(state.derived(readable_terms))
    if said := " ".join(filter(None, [units_in_words(analysis), gaps_in_words(analysis)])):
        st.caption(display.literal(said))
    if not reports_errors(analysis.spec):
        st.caption(
            "Classical standard errors and p-values do not hold under a "
            "penalty or for the perceptron, so none are shown."
        )
    with st.container(horizontal=True, gap="medium"):
        for name, value in state.derived(statistics_in_words).items():
            st.markdown(f":gray[{name}] **{display.literal(value)}**", width="content")
    for spline in splines_of(analysis):
        curve = prediction_band(analysis, spline.name)
        display.chart(curve, f"The curve of {display.literal(spline.name)}", held_at(analysis, spline.name))
    if coefficients.comparable_terms(analysis).empty:
        return
    about = "Estimates times each term's SD, so that they can be compared."
    display.chart(
        coefficients.effects(analysis),
        "Standardised effects",
        about + " Bars are 95% intervals." * bool(analysis.model.fit.covariance),
    )


def _effects() -> None:
    analysis = state.analysis()
    st.caption(display.literal(state.derived(effects_in_words)))
    _numbers(state.derived(readable_effects))
    features = analysis.spec.explanatory
    with st.container(horizontal=True):
        name = display.choose(
            "Over the feature", features, "band feature", "The feature on the horizontal axis."
        )
        others = [other for other in features if other != name]
        about = "One curve for each level, or for low, middle and high values."
        split_by = (
            display.choose("Split by", others, "band split", about, index=None, placeholder="nothing")
            if others
            else None
        )
        focus = classifier_views.focus(analysis) if analysis.classes else 0
    about = "The 95% band is for the prediction itself: single cases spread more widely. " * bool(
        analysis.model.fit.covariance and not (analysis.model.absorbed or analysis.spec.survival)
    )
    figure = prediction_band(analysis, name, split_by, focus)
    display.chart(figure, "Prediction", about + held_at(analysis, name, *filter(None, [split_by])))


def _tests() -> None:
    analysis = state.analysis()
    st.caption(
        "Type II tests, on the training rows: does a feature, "
        "with all its levels and curves, add anything to the others? "
        "Products that hold it are left out of its test."
    )
    _numbers(state.derived(readable_anova))
    if len(analysis.spec.chosen) > 1:
        state.bind(
            st.multiselect,
            "Test together",
            list(analysis.spec.view.joint),
            lambda old, names: old.with_view(joint=tuple(names)),
            "joint",
            options=analysis.spec.chosen,
            help="Tests that none of these features has any effect, products included.",
        )
        st.markdown(display.literal(state.derived(joint_sentence)))
