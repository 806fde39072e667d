"""The small made-up samples of the Learn page, fitted by the same models as any analysis."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from .arrays import Floats
from .models.links import Logit, log_sigmoid
from .models.outcomes.outcome import Truth
from .models.outcomes.quantities import regression_metrics
from .models.solvers.plain_arrays import fit_least_squares, fit_logistic
from .results.analysis import Analysis, analyse
from .spec import TEXTBOOK_RULE, Spec, Split

Pattern = Literal["AND", "OR", "XOR", "Separable", "Overlapping"]
GATES = {"AND": np.logical_and, "OR": np.logical_or, "XOR": np.logical_xor}
NOISE = 0.3
HIGHEST_DEGREE = 12


@dataclass(frozen=True, eq=False)
class Sample:
    x: Floats
    y: Floats


def line_sample() -> Sample:
    random = np.random.RandomState(3)
    x = np.linspace(0.5, 9.5, 10) + random.uniform(-0.3, 0.3, 10)
    return Sample(x, 1.5 + 0.55 * x + random.normal(0, 0.8, 10))


def rss(sample: Sample, intercept: float, slope: float) -> float:
    return float(((sample.y - intercept - slope * sample.x) ** 2).sum())


def best_line(sample: Sample) -> tuple[float, float]:
    fit = fit_least_squares(sample.x, sample.y)
    return float(fit.intercept), float(fit.coefficients[0])


def true_curve(x: Floats) -> Floats:
    return np.asarray(np.sin(np.pi * x))


def curve_samples(rows: int, draw: int) -> tuple[Sample, Sample, Sample]:
    """Training, validation and test samples of y = sin(πx) + noise, with x uniform on (−1, 1)."""
    random = np.random.RandomState(draw)
    train, validation, test = (
        Sample(x := random.uniform(-1, 1, rows), true_curve(x) + random.normal(0, NOISE, rows))
        for _ in range(3)
    )
    return train, validation, test


def polynomial(train: Sample, degree: int, x: Floats) -> Floats:
    powers = np.arange(1, degree + 1)
    return fit_least_squares(train.x[:, None] ** powers, train.y).predict(x[:, None] ** powers)


def errors_by_degree(train: Sample, validation: Sample, test: Sample) -> pd.DataFrame:
    """The true risk is exact: the distribution is known, and quadrature integrates over it."""
    nodes, weights = np.polynomial.legendre.leggauss(60)
    rows = []
    for degree in range(1, HIGHEST_DEGREE + 1):
        metrics = [
            regression_metrics(Truth(s.y), polynomial(train, degree, s.x)) for s in (train, validation, test)
        ]
        risk = NOISE**2 + weights @ (polynomial(train, degree, nodes) - true_curve(nodes)) ** 2 / 2
        rows.append((degree, metrics[0]["mse"], metrics[1]["mse"], risk, metrics[2]["r2"]))
    return pd.DataFrame(rows, columns=["x", "train", "validation", "risk", "test_r2"]).set_index(
        "x", drop=False
    )


def coin_sample() -> Sample:
    random = np.random.RandomState(1)
    x = np.sort(random.uniform(-4, 4, 40))
    return Sample(x, (random.uniform(size=40) < Logit().inverse(0.5 + 1.2 * x)).astype(float))


def log_likelihood(sample: Sample, intercept: float, slope: float) -> float:
    return float(log_sigmoid((2 * sample.y - 1) * (intercept + slope * sample.x)).sum())


def likeliest(sample: Sample) -> tuple[float, float]:
    fit = fit_logistic(sample.x, sample.y)
    return float(fit.intercept), float(fit.coefficients[0])


def perceptron_sample(pattern: Pattern) -> pd.DataFrame:
    if pattern in GATES:
        points = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
        y = GATES[pattern](*points.T)
    else:
        random = np.random.RandomState(4)
        points = random.uniform(-2, 2, (200, 2)).round(1)
        eta = points @ [1.0, 0.7] - 0.5
        clear = np.flatnonzero(np.abs(eta) > 0.15)[:60]
        points, y = points[clear], eta[clear] + random.normal(0, 0.9, 60) * (pattern == "Overlapping") > 0
    return pd.DataFrame({"x₁": points[:, 0], "x₂": points[:, 1], "y": np.where(y, 1, -1)})


def perceptron_lesson(pattern: Pattern, epochs: int, bias: bool = True) -> Analysis:
    rule = replace(TEXTBOOK_RULE, bias=bias, max_epochs=epochs)
    spec = Spec(target="y", model="perceptron", perceptron=rule, split=Split(100, 0, 0))
    return analyse(perceptron_sample(pattern), spec)
