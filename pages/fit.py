"""Fit: the model, how good it is, and the cross-check."""

import streamlit as st

from core.models.families.registry import family_of, is_penalised, learns_curves, takes
from core.notes import Note
from core.results.analysis import Analysis
from core.results.checks.costs import has_threshold
from core.results.summary.headline import title
from core.search.suspects import leak_notes, suspicions
from pages.parts import (
    cards,
    classifier_views,
    coefficient_views,
    curve_views,
    display,
    fit_views,
    model_controls,
    state,
    targets,
    training_views,
)


def warnings(analysis: Analysis) -> list[Note]:
    """A leak's fix is not tried: it should make the scores worse."""
    work, problem, spec = state.work(), analysis.problem, analysis.spec
    advice = work.advised(analysis, [*analysis.notes, *suspicions(problem, spec)])
    return [*leak_notes(work.results.leaks(problem, spec), spec), *advice]


heading = st.container(horizontal=True, vertical_alignment="bottom")
targets.choose()
spec, is_first = state.spec(), state.visit().shown_target == 0
target = state.work().typed_table()[spec.target]
heading.title(
    display.literal(title(spec if is_first else spec.for_target(spec.targets[state.visit().shown_target]))),
    anchor=False,
    width="stretch",
)
toolbar = st.container(horizontal=True, vertical_alignment="center")
with toolbar:
    model_controls.model(target)
    st.caption(family_of(spec).use_when, width="stretch")
has_more = takes(spec, "cuts", "group", "exposure", "quantile")
own_controls = (
    st.container(horizontal=True, vertical_alignment="bottom", gap="medium") if has_more else toolbar
)
with own_controls:
    model_controls.essentials()
    if takes(spec, "cuts") and is_first:
        model_controls.classes(target)

analysis = state.analysis()
with heading:
    cards.seal(analysis)
if has_threshold(analysis):
    with own_controls:
        model_controls.threshold()

under_the_cards = cards.draw(analysis)
with st.container():
    targets.overview()
    cards.looks(analysis)
    display.notes([*state.work().data.drift_notes, *state.derived(warnings)], fold_in=under_the_cards)

if analysis.classes:
    views = {"Sigmoid": classifier_views.sigmoid} if analysis.model.has_probabilities else {}
    views = {"Probabilities": classifier_views.stacked} if len(analysis.model.link.cuts) > 1 else views
    views |= {
        "Boundary": classifier_views.decision_boundary,
        "Errors": classifier_views.errors,
        **({"Costs": classifier_views.costs} if has_threshold(analysis) else {}),
        "Training": training_views.draw,
    }
else:
    views = {"Residuals": fit_views.residuals, "Fitted line": fit_views.fitted_line}
    views |= {"Penalty": fit_views.penalty} if is_penalised(spec) and family_of(spec).tune else {}
    views |= {"Groups": fit_views.groups} if analysis.model.groups else {}
views = (
    {"Curves": curve_views.draw} | views
    if learns_curves(spec)
    else views | {"Coefficients": coefficient_views.draw}
)
display.tabs("fit tab", views | {"Cross-check": fit_views.second_opinion})
st.caption("Training scores are optimistic. Only held-out scores estimate the error on new data.")
