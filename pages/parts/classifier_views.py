"""The Fit page's tabs for classifiers."""

import streamlit as st

from core.charts import boundary, classification
from core.charts.costs import cost_curve, decision_curve, gains
from core.charts.effects import stacked_chances
from core.results.analysis import Analysis
from core.results.checks.costs import decide, decision_in_words
from core.results.explain.updates import why_no_line
from core.results.explain.what_if import held_at, plane_features
from core.words import exact, quoted

from . import cards, display, state


def focus(analysis: Analysis) -> int:
    """The class that a one-class chart is about."""
    classes = analysis.classes
    if len(classes) == 2:
        return 1
    return classes.index(
        display.choose("Class", classes, "focus", "It is shown against all the others.", width=220)
    )


def main_chart() -> None:
    """Draw the one chart that shows most of this classifier."""
    analysis = state.analysis()
    names = plane_features(analysis)
    if len(analysis.classes) == 2 and analysis.model.has_probabilities:
        display.chart(classification.sigmoid(analysis, None), "Sigmoid")
    elif len(names) >= 2:
        pair = (names[0], names[1])
        display.chart(boundary.boundary(analysis, pair), "Decision boundary", held_at(analysis, *pair))
    else:
        display.chart(classification.confusion(analysis), "Confusion matrix")


def sigmoid() -> None:
    analysis = state.analysis()
    wide, narrow = st.columns([2, 1], gap="medium")
    with narrow:
        quantities = [name for name in analysis.spec.inputs if analysis.table[name].is_quantity]
        about = "The model's score, or one of its features."
        feature = display.choose(
            "Against", quantities, "sigmoid x", about, index=None, placeholder="the model's score"
        )
        which = focus(analysis)
        as_logit = display.switch(
            f"In {analysis.model.link.scale}", "logit", "On this scale the curve is a straight line."
        )
    held = held_at(analysis, feature) if feature else ""
    about = (
        "Rows sit at the top or bottom by their true class. "
        f"Large dots, given rows enough, are observed rates in bins of training rows. {held}"
    )
    with wide:
        display.chart(classification.sigmoid(analysis, feature, which, as_logit), "Sigmoid", about)
    with narrow:
        display.chart(classification.confusion(analysis), "Confusion matrix")


def stacked() -> None:
    analysis = state.analysis()
    about = "The model's score, or one of its features."
    feature = display.choose(
        "Against", analysis.spec.explanatory, "stacked x", about, index=None, placeholder="the model's score"
    )
    wide, narrow = st.columns([2, 1], gap="medium")
    with wide:
        about = (
            f"The height of each band is that class's probability. "
            f"{held_at(analysis, feature) if feature else ''}"
        )
        display.chart(stacked_chances(analysis, feature), "Probability of each class", about)
    with narrow:
        display.chart(classification.confusion(analysis), "Confusion matrix")


def errors() -> None:
    analysis = state.analysis()
    cards.every_one()
    which, cells = focus(analysis), display.side_by_side(narrowest=320)
    with next(cells):
        display.chart(
            classification.confusion(analysis), "Confusion matrix", "The diagonal is what it got right."
        )
    with next(cells):
        display.chart(
            classification.roc(analysis, which),
            "ROC curve",
            "Every possible threshold. The dot is the one in use.",
        )
    with next(cells):
        display.chart(
            classification.precision_recall(analysis, which),
            "Precision and recall",
            "Finding more costs more false alarms.",
        )
    if analysis.model.has_probabilities:
        with next(cells):
            display.chart(
                classification.calibration(analysis, which),
                "Calibration",
                "On the dashed line, 70% means 70%.",
            )


def two_features(names: list[str]) -> tuple[str, str]:
    first = display.choose("Across", names, "boundary x", "The feature on the horizontal axis.", width=220)
    others = [name for name in names if name != first]
    return first, display.choose("Up", others, "boundary y", "The feature on the vertical axis.", width=220)


def decision_boundary() -> None:
    analysis = state.analysis()
    names = plane_features(analysis)
    if len(names) < 2:
        st.info("A boundary needs two features that are numbers or yes/no. Add them in the sidebar.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        pair = two_features(names)
        numbers = [name for name in names if analysis.table[name].levels is None]
        solid = (
            len(numbers) > 2
            and set(pair) <= set(numbers)
            and display.switch("3-D", "solid", "Three features, with the boundary as a plane.")
        )
        if solid:
            third = display.choose(
                "Depth",
                [name for name in numbers if name not in pair],
                "boundary z",
                "The third axis.",
                width=220,
            )
        contours = (
            not solid
            and analysis.model.has_probabilities
            and display.switch("Probability contours", "contours", "Lines of equal probability.")
        )
        if len(analysis.spec.inputs) > 2:
            about = "Refits with only these features, so that the chart shows the whole model."
            work = state.work()
            two = work.spec.with_features(pair).but(location=None).with_view(reveal_test=False)
            state.button("Fit on just these two", work.adopt, two, "fit on just two features", help=about)
    if solid:
        display.chart(
            boundary.boundary_3d(analysis, (*pair, third)),
            "Decision boundary in 3-D",
            held_at(analysis, *pair, third),
        )
        return
    held = held_at(analysis, *pair)
    about = f"Rings mark the model's mistakes. {why_no_line(analysis.model.fit.coefficients)} " + (
        f"{held} So a row can be right yet lie on the other side." if held else ""
    )
    display.chart(boundary.boundary(analysis, pair, contours), "Decision boundary", about)


def costs() -> None:
    analysis = state.analysis()
    best, (_, positive) = state.derived(decide), map(quoted, analysis.classes)
    fields = {
        "miss_cost": ("A miss costs", f"A row that is {positive}, and is not called so."),
        "alarm_cost": ("A false alarm costs", f"A row that is called {positive}, and is not."),
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name, (label, about) in fields.items():
            limits = {"min_value": min(0.001, getattr(analysis.spec.view, name)), "max_value": 1e12}
            state.bind_view(
                st.number_input,
                label,
                name,
                step=1.0,
                format="%.10g",
                width=190,
                help=display.literal(about),
                **limits,
            )
        if best.threshold == analysis.spec.view.threshold:
            st.caption("The best threshold is in use.")
        else:
            state.action(
                f"Use the threshold {exact(best.threshold)}",
                lambda old: old.with_view(threshold=best.threshold),
                type="primary",
            )
    st.markdown(decision_in_words(analysis, best))
    cells = display.side_by_side()
    with next(cells):
        display.chart(
            cost_curve(analysis),
            "Cost by threshold",
            "A flat bottom means that the exact threshold matters little.",
        )
    with next(cells):
        about = (
            "Events found, less false alarms weighted by the threshold's odds. "
            "The model helps where it is on top."
        )
        display.chart(decision_curve(analysis), "Decision curve", about)
    with next(cells):
        display.chart(
            gains(analysis), "Gains", "How many positives you reach, if you can act on only so many rows."
        )
    with next(cells):
        display.chart(gains(analysis, as_lift=True), "Lift", "How much richer in positives those rows are.")
