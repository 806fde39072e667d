"""The Fit page's tabs for regression, and those that every model has."""

import streamlit as st

from core.charts import coefficients, regression
from core.export.tables import as_text
from core.results.checks.cross_check import cross_check
from core.results.explain.what_if import held_at

from . import cards, display, state

_SIDES = {
    "class": "Class",
    "term": "Term",
    "estimate": "Fitboard",
    "their_estimate": "statsmodels",
    "std_error": "Std. error, Fitboard",
    "their_std_error": "Std. error, statsmodels",
}


def residual_chart() -> None:
    about = "A good fit leaves an even band round zero. A bend or a funnel is something that it misses."
    display.chart(regression.residuals_against_fitted(state.analysis()), "Residuals against fitted", about)


def residuals() -> None:
    cells = display.side_by_side()
    with next(cells):
        residual_chart()
    with next(cells):
        about = "The closer to the dashed line, the better."
        display.chart(
            regression.predicted_against_actual(state.analysis()), "Predicted against actual", about
        )
    cards.every_one()


def fitted_line() -> None:
    analysis = state.analysis()
    inputs = analysis.spec.explanatory
    with st.container(horizontal=True, vertical_alignment="bottom"):
        has_plane = len(inputs) == 2 and all(analysis.table[name].is_quantity for name in inputs)
        name = display.choose(
            "Over the feature", inputs, "line feature", "The feature on the horizontal axis."
        )
        plane = has_plane and display.switch(
            "Plane in 3-D", "plane", "Both features at once. Drag to turn it.", on=True
        )
    if plane:
        display.chart(regression.fitted_plane(analysis), "Fitted plane")
    else:
        about = f"Each grey segment is one row's residual. {held_at(analysis, name)}"
        display.chart(regression.fitted_line(analysis, name), "Fitted line", about)


def groups() -> None:
    about = "A group's effect is pulled towards zero, and the more so the fewer rows it has. Training rows."
    display.chart(state.derived(coefficients.group_effects), "Group effects", about)


def penalty() -> None:
    cells = display.side_by_side()
    with next(cells):
        display.chart(
            state.derived(coefficients.weight_paths),
            "Coefficient path",
            "Fitted on the training rows. A stronger penalty pulls the weights to zero.",
        )
    with next(cells):
        display.chart(
            state.derived(coefficients.tuning),
            "Choosing the penalty",
            "Cross-validated within the training rows.",
        )


def second_opinion() -> None:
    check = state.derived(cross_check, False)
    has_more_rows = check.sampled and state.analysis().summed_task().rows.is_at_hand
    if has_more_rows and display.switch("Run it on every row", "full check", "It can take a while."):
        check = state.derived(cross_check, True)
    alert = {"agrees": st.success, "differs": st.error, "not comparable": st.info}[check.verdict]
    alert(display.literal(check.explanation), title=check.verdict.capitalize())
    if check.side_by_side is None:
        return
    with st.grid(5, min_column_width=140):
        for what, digits in check.digits.items():
            st.metric(
                what[0].upper() + what[1:],
                f"{digits} digits",
                border=True,
                help="The fewest digits that agree.",
            )
    display.table(as_text(check.side_by_side, 11).rename(columns=_SIDES))
    if check.summary:
        with st.expander("statsmodels' summary, in your units"):
            st.code(check.summary, language=None)
