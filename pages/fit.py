"""Fit: the model, how good it is, and the cross-check."""

from collections.abc import Callable

import streamlit as st

from core.design.timeline import is_series
from core.models.families.registry import family_of, is_penalised, learns_curves, takes
from core.notes import Note
from core.results.analysis import Analysis
from core.results.checks.costs import has_threshold
from core.results.summary.headline import title
from core.search.questions import question_of
from core.search.suspects import leak_notes, suspicions
from core.spec import Spec
from pages.parts import (
    cards,
    classifier_views,
    coefficient_views,
    curve_views,
    display,
    fit_views,
    found,
    model_controls,
    question,
    state,
    survival,
    targets,
    training_views,
)


def warnings(analysis: Analysis) -> list[Note]:
    """A leak's fix is not tried: it should make the scores worse."""
    work, problem, spec = state.work(), analysis.problem, analysis.spec
    advice = work.advised(analysis, [*analysis.notes, *suspicions(problem, spec)])
    return [*leak_notes(work.results.leaks(problem, spec), spec), *advice]


def views_of(analysis: Analysis) -> dict[str, Callable[[], None]]:
    spec, model = analysis.spec, analysis.model
    if spec.survival:
        return {
            "Findings": survival.findings,
            "Survival curves": survival.curves,
            "Costs": classifier_views.costs,
            "Coefficients": coefficient_views.draw,
            "Cross-check": fit_views.second_opinion,
        }
    if analysis.classes:
        views = {"Sigmoid": classifier_views.sigmoid} if model.has_probabilities else {}
        views = {"Probabilities": classifier_views.stacked} if len(model.link.cuts) > 1 else views
        views |= {
            "Boundary": classifier_views.decision_boundary,
            "Errors": classifier_views.errors,
            **({"Costs": classifier_views.costs} if has_threshold(analysis) else {}),
            "Training": training_views.draw,
        }
    else:
        views = {"Residuals": fit_views.residuals, "Fitted line": fit_views.fitted_line}
        views |= {"Penalty": fit_views.penalty} if is_penalised(spec) and family_of(spec).tune else {}
        views |= {"Groups": fit_views.groups} if model.groups else {}
    terms = {"Curves": curve_views.draw} if learns_curves(spec) else {"Coefficients": coefficient_views.draw}
    views = terms | views if explains(spec) else {"Findings": found.beside_the_fit} | views | terms
    return views | {"Cross-check": fit_views.second_opinion}


def explains(spec: Spec) -> bool:
    """A perceptron on all of its rows is there to be watched, and has no effects to lead with."""
    return question_of(spec) == "Explain" and not takes(spec, "perceptron")


heading = st.container(horizontal=True, vertical_alignment="bottom")
targets.choose()
spec, at = state.spec(), state.visit().shown_target
shown, table = spec.for_target(spec.targets[at]) if at else spec, state.work().typed_table()
words = title(shown, table[shown.target], "Explaining" if explains(spec) else "Predicting")
heading.title(display.literal(words), anchor=False, width="stretch")
with st.container(horizontal=True, vertical_alignment="center"):
    if not state.work().data.file.bundled or is_series(spec):
        question.draw()
    model_controls.model(table[spec.target])
    model_controls.classes(None if at else table[spec.target])
    model_controls.essentials()

analysis = state.analysis()
with heading:
    cards.seal(analysis)
if explains(spec) and not spec.survival:
    found.first_of_all()
under_the_cards = cards.draw(analysis)
with st.container():
    targets.overview()
    cards.looks(analysis)
    display.notes([*state.work().data.drift_notes, *state.derived(warnings)], fold_in=under_the_cards)
display.tabs("fit tab", views_of(analysis))
