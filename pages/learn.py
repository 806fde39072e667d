"""Learn: four short lessons, on the same models as every other page."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import streamlit as st

from core import lessons
from core.charts import lessons as charts
from core.data.table import Source
from core.results.explain.updates import TEXTBOOK_RULE_IN_WORDS
from core.spec import Spec
from core.words import number
from core.workspace.opening import open_upload
from pages.parts import display, state, training_views
from pages.parts.internals import DeltaGenerator


def formulas(*parts: str) -> None:
    """Side by side, or stacked on a phone."""
    with st.grid(len(parts), min_column_width=260):
        for part in parts:
            st.latex(part)


def chart_then_controls() -> Sequence[DeltaGenerator]:
    """Lay out a chart and then its sliders, so that on a phone they come right under it."""
    return st.columns([2, 1], gap="medium")


def coefficients(
    lesson: str, start: tuple[float, float], best: tuple[float, float], solve: str
) -> tuple[float, float]:
    """Two sliders, and a button that moves them to the best values."""
    keys = (f"{lesson} intercept", f"{lesson} slope")
    for key, value in zip(keys, start, strict=True):
        if state.value_of(key) is None:
            state.show_in(key, value)

    def move() -> None:
        for key, value in zip(keys, best, strict=True):
            state.show_in(key, value)

    intercept = st.slider(
        "Intercept b",
        -6.0,
        6.0,
        step=0.05,
        key=keys[0],
        persist_state="session",
        help="The score where x is 0.",
    )
    slope = st.slider(
        "Slope w",
        -3.0,
        3.0,
        step=0.01,
        key=keys[1],
        persist_state="session",
        help="How fast the score rises with x.",
    )
    st.button(solve, on_click=move, type="primary")
    return intercept, slope


def least_squares() -> None:
    st.markdown(
        "Each grey square is one row's miss, squared. "
        "Move the line to make their total area as small as you can."
    )
    formulas(r"\mathrm{RSS} = \sum_i (y_i - b - w x_i)^2", r"\text{least at} \quad X^\top X \beta = X^\top y")
    sample, (picture, controls) = lessons.line_sample(), chart_then_controls()
    best = lessons.best_line(sample)
    with controls:
        line = coefficients("line", (4.0, 0.0), best, "Solve the normal equations")
        st.metric("RSS", number(lessons.rss(sample, *line)), border=True, help="The residual sum of squares.")
        st.caption(f"The least possible is {number(lessons.rss(sample, *best))}.")
    with picture:
        display.chart(charts.squared_residuals(sample, *line), "Squared residuals")


def generalisation() -> None:
    st.markdown(
        "Here the truth is known. Raise the degree: training error keeps falling, "
        "while the error on new data turns and climbs."
    )
    formulas(r"y = \sin \pi x + \varepsilon", r"\mathrm{risk}(f) = \mathbb{E}\,(y - f(x))^2")
    picture, controls = chart_then_controls()
    with controls:
        degree = st.slider(
            "Degree",
            1,
            lessons.HIGHEST_DEGREE,
            1,
            key="lesson degree",
            persist_state="session",
            help="The highest power of x in the model.",
        )
        rows = st.slider(
            "Rows in each sample",
            15,
            200,
            15,
            key="lesson rows",
            persist_state="session",
            help="With more rows it takes a higher degree to overfit.",
        )
        draw = st.number_input(
            "Draw",
            1,
            10_000,
            key="lesson draw",
            persist_state="session",
            help="Each number draws new samples from the same distribution.",
        )
    train, validation, test = lessons.curve_samples(rows, draw)
    errors = lessons.errors_by_degree(train, validation, test)
    figures = {
        "train": (":blue[Training MSE]", "On the rows that it learnt from."),
        "validation": (":orange[Validation MSE]", "An estimate of the risk, from one sample."),
        "risk": ("True risk", "The mean squared error over the whole distribution."),
        "test_r2": (":green[Test R²]", "Below 0, the model is worse than guessing the mean."),
    }
    with st.grid(4, min_column_width=140):
        for key, (label, about) in figures.items():
            st.metric(label, number(errors.loc[degree, key], 3), border=True, help=about)
    with picture:
        display.chart(charts.polynomial_fit(train, validation, degree), "The fit and the truth")
    display.chart(charts.risk_by_degree(errors, degree), "Error by degree")


def sigmoid() -> None:
    st.markdown(
        "The log odds are a straight line, and the sigmoid bends them into a probability. "
        "Make the data as likely as you can."
    )
    formulas(r"\log\frac{p}{1-p} = b + w x", r"p = \frac{1}{1 + e^{-(b + w x)}}")
    sample, (picture, controls) = lessons.coin_sample(), chart_then_controls()
    best = lessons.likeliest(sample)
    with controls:
        curve = coefficients("sigmoid", (0.0, 0.2), best, "Maximise the likelihood")
        about = "The sum of the log of the probability given to each row's true class."
        st.metric("Log-likelihood", number(lessons.log_likelihood(sample, *curve)), border=True, help=about)
        st.caption(f"The highest possible is {number(lessons.log_likelihood(sample, *best))}.")
        as_logit = display.switch(
            "Logit scale", "lesson logit", "Shows the log odds in place of the probability."
        )
    with picture:
        display.chart(charts.sigmoid_fit(sample, *curve, as_logit), "The sigmoid")


def open_as_data(pattern: lessons.Pattern, spec: Spec) -> None:
    """Open the lesson's rows as a data set, with the model that the lesson shows."""
    visit, rows = state.visit(), lessons.perceptron_sample(pattern).to_csv(index=False)
    visit.work = open_upload(visit.workspace, Source(f"{pattern}.csv", rows.encode()), spec.reading)
    visit.work.change(spec)


def perceptron() -> None:
    st.markdown(
        "At each mistake the boundary moves towards that row. If a line separates the classes, "
        "it must stop, and if none does, it never settles. "
        f"With no bias, that line must pass through the origin. {TEXTBOOK_RULE_IN_WORDS}"
    )
    rule = st.container()
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        pattern = display.pick("Data", get_args(lessons.Pattern), "pattern", "No line can solve XOR.")
        bias = display.switch("Bias", "lesson bias", "Lets the boundary miss the origin.", on=True)
        epochs = st.slider(
            "Most epochs",
            1,
            50,
            20,
            key="lesson epochs",
            persist_state="session",
            width=200,
            help="An epoch is one pass over the rows.",
        )
        lesson = lessons.perceptron_lesson(pattern, epochs, bias)
        if st.button("Open as a data set", type="tertiary", icon=":material/table:"):
            state.attempt(open_as_data, pattern, lesson.spec)
            st.switch_page(Path(__file__).with_name("fit.py"))
    with rule:
        formulas(
            rf"\text{{if }} y\,(w \cdot x{' + b' * bias}) \le 0:",
            r"w \leftarrow w + y\,x" + r", \quad b \leftarrow b + y" * bias,
        )
    training_views.perceptron(lesson, pattern)


st.title("Learn", anchor=False)
display.tabs(
    "learn tab",
    {
        "1. Least squares": least_squares,
        "2. Generalisation": generalisation,
        "3. The sigmoid": sigmoid,
        "4. The perceptron": perceptron,
    },
)
