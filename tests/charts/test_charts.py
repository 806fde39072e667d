"""What the charts hold, not their pixels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from core.charts import boundary, classification, diagnostics, regression, replay
from core.checks.influence import influence
from core.explain.what_if import typical_case, what_if_table
from core.spec import PerceptronRule, Shape, Split, View
from tests.helpers import bundled, fitted, houses

PAIR = ("area", "age")


def named(figure, name):
    return [trace for trace in figure.data if trace["name"] == name]


def classes_at(analysis, x, y):
    table = what_if_table(analysis, typical_case(analysis), dict(zip(PAIR, (x, y), strict=True)))
    return analysis.predictor.columns(table, np.arange(len(x)))["prediction"].to_numpy()


def drawn_line(trace):
    """Where plotly draws level zero: it interpolates between neighbours in the grid."""
    x, y, z = (np.asarray(trace[key]) for key in "xyz")
    rows, columns = np.nonzero((z[:, :-1] > 0) != (z[:, 1:] > 0))
    left, right = z[rows, columns], z[rows, columns + 1]
    return x[columns] + (x[1] - x[0]) * left / (left - right), y[rows]


@pytest.mark.parametrize(
    ("choices", "step"),
    [
        ({"model": "logistic"}, 1e-6),
        ({"model": "logistic", "view": View(threshold=0.8)}, 1e-6),
        ({"model": "perceptron", "perceptron": PerceptronRule(tau=1.5)}, 1e-6),
        ({"model": "logistic", "cuts": (300.0, 420.0)}, 1e-6),
        ({"model": "logistic", "shapes": (Shape("area", log=True),), "products": (PAIR,)}, 0.02),
    ],
)
def test_the_drawn_boundary_is_where_the_prediction_changes(choices, step):
    analysis = fitted(houses(), **choices)
    for trace in named(boundary.boundary(analysis, PAIR), "boundary"):
        x, y = drawn_line(trace)
        assert len(x) > 20
        assert (classes_at(analysis, x - step, y) != classes_at(analysis, x + step, y)).all()


def test_the_weight_arrow_is_perpendicular_on_screen_and_points_to_the_positive_class():
    analysis = fitted(houses(), model="logistic")
    figure = boundary.boundary(analysis, PAIR)
    arrow, ratio = figure.layout.annotations[0], figure.layout.yaxis.scaleratio
    x, y = drawn_line(figure.data[0])
    along = np.array([x[-1] - x[0], (y[-1] - y[0]) * ratio])
    across = np.array([arrow.x - arrow.ax, (arrow.y - arrow.ay) * ratio])
    assert figure.layout.yaxis.scaleanchor == "x"
    assert along @ across / np.linalg.norm(along) / np.linalg.norm(across) == pytest.approx(0, abs=1e-9)
    assert classes_at(analysis, np.array([arrow.x]), np.array([arrow.y]))[0] == analysis.model.classes[1]


def test_the_sigmoid_is_a_line_on_the_logit_scale_and_the_threshold_moves_everything():
    analysis = fitted(houses(), model="logistic", features=PAIR)
    (curve,) = named(classification.sigmoid(analysis, None), "model")
    assert_allclose(curve["y"], expit(np.asarray(curve["x"])))
    (straight,) = named(classification.sigmoid(analysis, "area", as_logit=True), "model")
    assert_allclose(np.diff(straight["y"]) / np.diff(straight["x"]), analysis.model.fit.weights[0])

    strict = analysis.viewed(View(threshold=0.9))
    scores = strict.metrics("validation")
    (_, false_positive), (false_negative, true_positive) = classification.confusion(strict).data[0]["z"]
    assert strict.model is analysis.model
    assert scores["recall"] < analysis.metrics("validation")["recall"]
    assert classification.sigmoid(strict, None).data[-1]["x"][0] == pytest.approx(np.log(9))
    assert (
        true_positive / (true_positive + false_negative)
        == scores["recall"]
        == classification.roc(strict).data[-1]["y"][0]
    )
    assert (
        true_positive / (true_positive + false_positive)
        == classification.precision_recall(strict).data[-1]["y"][0]
    )


def test_the_replay_ends_at_the_fitted_boundary():
    pair = ("bill_depth_mm", "body_mass_g")
    analysis = bundled("penguins", model="perceptron", positive="Gentoo", features=pair, missing="drop")
    figure, fit = replay.perceptron_replay(analysis, analysis.model.fit, pair), analysis.model.fit
    last = figure.frames[-1].data[0]
    assert len(figure.frames) == sum(fit.runs[0].mistakes)
    assert last["z"][0][0] == pytest.approx(fit.scores([[last["x"][0], last["y"][0]]])[0], rel=1e-5)


def test_segments_of_the_fitted_line_are_the_residuals():
    analysis = fitted(houses(), split=Split(100, 0, 0))
    ends = np.reshape(named(regression.fitted_line(analysis, "area"), "residual")[0]["y"], (-1, 3))
    assert_allclose(ends[:, 1] - ends[:, 0], analysis.residuals("train"), atol=1e-9)


def test_sealed_rows_are_not_drawn():
    analysis = fitted(houses())
    assert not named(regression.residuals_against_fitted(analysis), "test")
    assert (
        len(
            named(regression.residuals_against_fitted(analysis.viewed(View(reveal_test=True))), "test")[0][
                "x"
            ]
        )
        == 60
    )


def test_a_chart_stops_growing_with_the_rows_and_keeps_the_extremes():
    small, large = (fitted(houses(rows)) for rows in (10_000, 80_000))
    figure = regression.residuals_against_fitted(large)
    assert len(figure.to_json()) < 1.1 * len(regression.residuals_against_fitted(small).to_json())
    assert max(np.max(trace["y"]) for trace in figure.data) == max(
        large.residuals(part).max() for part in large.open_parts
    )
    assert "of 64,000 training and validation rows" in figure.layout.annotations[0].text


def test_a_row_of_leverage_one_breaks_no_chart():
    analysis = fitted(
        houses().assign(moat=lambda rows: (rows.index == 4).astype(int)), split=Split(100, 0, 0)
    )
    for chart in (diagnostics.qq, diagnostics.scale_location, diagnostics.leverage):
        dots = chart(analysis, influence(analysis)).data[0]
        assert len(dots["customdata"]) == 299
        assert np.isfinite([dots["x"], dots["y"]]).all()
    assert list(
        named(diagnostics.leverage(analysis, influence(analysis)), "leverage 1")[0]["customdata"]
    ) == [5]
