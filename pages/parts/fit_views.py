"""The Fit page's tabs for regression, and those that every model has."""

import pandas as pd
import streamlit as st

from core.analysis import Analysis
from core.charts import coefficients, regression
from core.checks.cross_check import cross_check
from core.explain.what_if import held_at
from core.export.tables import as_text, readable_terms
from core.summary.headline import STATISTIC_TITLES, equation
from core.words import count, number

from . import display, state

_SIDES = {
    "class": "Class",
    "term": "Term",
    "estimate": "Fitboard",
    "their_estimate": "statsmodels",
    "std_error": "Std. error, Fitboard",
    "their_std_error": "Std. error, statsmodels",
}


def residuals() -> None:
    analysis, cells = state.analysis(), display.side_by_side()
    with next(cells):
        about = "A good fit leaves an even band round zero. A bend or a funnel is something that it misses."
        display.chart(regression.residuals_against_fitted(analysis), "Residuals against fitted", about)
    with next(cells):
        about = "The closer to the dashed line, the better."
        display.chart(regression.predicted_against_actual(analysis), "Predicted against actual", about)


def fitted_line() -> None:
    analysis = state.analysis()
    inputs = analysis.spec.inputs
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


def _coefficient_view(analysis: Analysis) -> tuple[str, pd.DataFrame, dict[str, float]]:
    return equation(analysis), readable_terms(analysis), analysis.statistics


def weights() -> None:
    spec = state.analysis().spec
    formula, terms, statistics = state.derived(_coefficient_view)
    scale = f" They describe log({spec.target})." * spec.log_target
    trained = count(len(state.analysis().rows("train")), "training row")
    st.caption(display.literal(f"The estimates, statistics and chart here are from the {trained}.{scale}"))
    st.code(formula, language=None, wrap_lines=True)
    if spec.takes("robust"):
        about = "Standard errors that stay right when some rows are noisier than others."
        state.bind_view(st.toggle, "Robust standard errors (HC3)", "robust", help=about)
    numbers = [name for name in terms.columns if name not in ("Class", "Term", "Status")]
    display.table(
        terms, column_config={name: st.column_config.TextColumn(alignment="right") for name in numbers}
    )
    if state.analysis().model.fit.covariance is None:
        st.caption(
            "Classical standard errors and p-values do not hold under a penalty "
            "or for the perceptron, so none are shown."
        )
    with st.container(horizontal=True, gap="medium"):
        for key, value in statistics.items():
            shown = "<0.0001" if key == "f_p_value" and value < 1e-4 else number(value)
            st.markdown(f":gray[{STATISTIC_TITLES[key]}] **{display.literal(shown)}**", width="content")
    about = "Estimates times each term's SD, so that they can be compared. Bars are 95% intervals."
    display.chart(coefficients.effects(state.analysis()), "Standardised effects", about)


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
    if check.sampled and display.switch("Run it on every row", "full check", "It can take a while."):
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
        with st.expander("statsmodels' own summary"):
            st.caption(
                "It is given standardised columns and a centred target, so its coefficients are per SD."
            )
            st.code(check.summary, language=None)
