"""Learn: four short lessons, on the same models as every other page."""

from typing import get_args

import streamlit as st

from core import lessons
from core.charts import lessons as charts
from core.words import number, percent
from pages.parts import classifier_views, display, state


def formulas(*parts: str) -> None:
    """Side by side, or stacked on a phone."""
    with st.grid(len(parts), min_column_width=260):
        for part in parts:
            st.latex(part)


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
    sample, (controls, picture) = lessons.line_sample(), st.columns([1, 2], gap="large")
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
    with st.grid(3, min_column_width=180, gap="medium"):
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
    cells = display.side_by_side()
    with next(cells):
        display.chart(charts.polynomial_fit(train, validation, degree), "The fit and the truth")
    with next(cells):
        display.chart(charts.risk_by_degree(errors, degree), "Error by degree")


def sigmoid() -> None:
    st.markdown(
        "The log odds are a straight line, and the sigmoid bends them into a probability. "
        "Make the data as likely as you can."
    )
    formulas(r"\log\frac{p}{1-p} = b + w x", r"p = \frac{1}{1 + e^{-(b + w x)}}")
    sample, (controls, picture) = lessons.coin_sample(), st.columns([1, 2], gap="large")
    best = lessons.likeliest(sample)
    with controls:
        curve = coefficients("sigmoid", (0.0, 0.2), best, "Maximise the likelihood")
        about = "The sum of the log of the probability given to each row's true class."
        st.metric("Log-likelihood", number(lessons.log_likelihood(sample, *curve)), border=True, help=about)
        st.caption(f"The highest possible is {number(lessons.log_likelihood(sample, *best))}.")
    with picture:
        as_logit = display.switch(
            "Logit scale", "lesson logit", "Shows the log odds in place of the probability."
        )
        display.chart(charts.sigmoid_fit(sample, *curve, as_logit), "The sigmoid")


def perceptron() -> None:
    st.markdown(
        "At each mistake the boundary moves towards that row. If a line separates the classes, "
        "it must stop. If none does, it never settles."
    )
    st.latex(r"\text{if } y\,(w \cdot x) \le 0: \quad w \leftarrow w + y\,x")
    with st.container(horizontal=True, gap="large", vertical_alignment="center"):
        pattern = display.pick("Data", get_args(lessons.Pattern), "pattern", "No line can solve XOR.")
        epochs = st.slider(
            "Most epochs",
            1,
            50,
            20,
            key="lesson epochs",
            persist_state="session",
            width=240,
            help="An epoch is one pass over the rows.",
        )
        analysis = lessons.perceptron_lesson(pattern, epochs)
        st.metric(
            "Zero/one loss",
            percent(analysis.metrics("train")["zero_one_loss"], 1),
            help="The share of rows that it gets wrong at the end.",
        )
    classifier_views.perceptron_training(analysis, analysis.model.fit)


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
