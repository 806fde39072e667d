"""What the charts hold, not their pixels."""

import base64

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from core.charts import boundary, classification, diagnostics, regression, replay
from core.charts.canvas import PART_COLOURS
from core.charts.wire import Figure
from core.results.analysis import analyse
from core.results.checks.influence import influence
from core.results.explain.updates import updates
from core.results.explain.what_if import typical_case, what_if_table
from core.spec import PerceptronRule, Shape, Spec, Split, View
from tests.helpers import bundled, fitted, houses, read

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
    arrow, ratio = figure.layout["annotations"][0], figure.layout["yaxis"]["scaleratio"]
    x, y = drawn_line(figure.data[0])
    along = np.array([x[-1] - x[0], (y[-1] - y[0]) * ratio])
    across = np.array([arrow["x"] - arrow["ax"], (arrow["y"] - arrow["ay"]) * ratio])
    assert figure.layout["yaxis"]["scaleanchor"] == "x"
    assert along @ across / np.linalg.norm(along) / np.linalg.norm(across) == pytest.approx(0, abs=1e-9)
    assert classes_at(analysis, np.array([arrow["x"]]), np.array([arrow["y"]]))[0] == analysis.classes[1]


def test_the_sigmoid_is_a_line_on_the_logit_scale_and_the_threshold_moves_everything():
    analysis = fitted(houses(), model="logistic", features=PAIR)
    (curve,) = named(classification.sigmoid(analysis, None), "model")
    assert_allclose(curve["y"], expit(np.asarray(curve["x"])))
    (straight,) = named(classification.sigmoid(analysis, "area", as_logit=True), "model")
    assert_allclose(np.diff(straight["y"]) / np.diff(straight["x"]), analysis.model.fit.coefficients[0])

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
    steps, fit = updates(analysis), analysis.model.fit
    (last,) = named(replay.perceptron_step(analysis, pair, steps[-1]), "boundary")
    assert len(steps) == sum(fit.runs[0].mistakes)
    assert last["z"][0][0] == pytest.approx(
        fit.decision_function([[last["x"][0], last["y"][0]]])[0], rel=1e-5
    )


def test_segments_of_the_fitted_line_are_the_residuals():
    analysis = fitted(houses(), split=Split(100, 0, 0))
    ends = np.reshape(named(regression.fitted_line(analysis, "area"), "residual")[0]["y"], (-1, 3))
    assert_allclose(ends[:, 1] - ends[:, 0], analysis.train.residuals, atol=1e-9)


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


@pytest.mark.parametrize("split", [Split(), Split(100, 0, 0), Split(80, 0, 20)])
def test_each_dot_has_the_colour_of_its_rows_part(split):
    analysis = fitted(houses(5000), split=split)
    analysis = analysis.viewed(View(reveal_test=True))
    dots = [dot for dot in regression.predicted_against_actual(analysis).data if "customdata" in dot]
    assert tuple(dot["name"] for dot in dots) == analysis.open_parts
    assert all(np.isin(dot["customdata"] - 1, analysis.rows(dot["name"])).all() for dot in dots)
    assert all(dot["marker"]["color"] == PART_COLOURS[dot["name"]] for dot in dots)


def test_a_chart_stops_growing_with_the_rows_and_keeps_the_extremes():
    small, large = (fitted(houses(rows)) for rows in (40_000, 160_000))
    figure = regression.residuals_against_fitted(large)
    assert len(str(figure.packed())) < 1.1 * len(str(regression.residuals_against_fitted(small).packed()))
    assert max(np.max(trace["y"]) for trace in figure.data) == max(
        large.part(part).residuals.max() for part in large.open_parts
    )
    assert "of 128,000 training and validation rows" in figure.layout["annotations"][0]["text"]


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


@pytest.mark.parametrize("chart", [regression.residuals_against_fitted, regression.predicted_against_actual])
def test_a_wild_row_is_drawn_at_the_edge_and_squashes_nothing(chart):
    frame = houses()
    wild = fitted(frame).rows("validation")[0]
    frame.loc[wild, "area"] = 50_000
    figure = chart(fitted(frame))
    (cross,) = [trace for trace in figure.data if len(trace.get("text", ()))]
    assert cross["customdata"].tolist() == [wild + 1]
    assert named(figure, "1 row farther out")
    for way in "xy":
        low, high = figure.layout[f"{way}axis"]["range"]
        assert low < cross[way][0] < high
        assert np.ptp(named(figure, "train")[0][way]) > 0.7 * (high - low)
    assert "range" not in chart(fitted(houses())).layout["yaxis"]


def test_ten_rows_are_large_dots_on_top_with_no_average_through_them():
    figure = regression.residuals_against_fitted(
        fitted(houses(10), features=("area",), split=Split(100, 0, 0))
    )
    assert figure.data[-1]["name"] == "train"
    assert figure.data[-1]["marker"]["size"] > 8
    assert not len(named(figure, "training average")[0]["x"])


def test_observed_rates_of_0_and_1_are_drawn_on_the_logit_scale():
    analysis = bundled("penguins", positive="Gentoo", alpha=0.01)
    (rates,) = named(classification.sigmoid(analysis, None, as_logit=True), "training rate")
    assert len(rates["y"]) == 12
    assert np.isfinite(rates["y"]).all()


def test_a_boundary_runs_between_true_and_false():
    rows = read("a,b,out\nFALSE,FALSE,no\nFALSE,TRUE,no\nTRUE,FALSE,no\nTRUE,TRUE,yes\n")
    analysis = analyse(rows, Spec(target="out", model="perceptron", split=Split(100, 0, 0)))
    region = named(boundary.boundary(analysis, ("a", "b")), "boundary")[0]
    (first, second), bias = analysis.model.fit.coefficients, analysis.model.fit.intercept
    assert_allclose(region["z"], bias + first * region["x"] + second * region["y"][:, None], atol=1e-12)


@pytest.mark.parametrize("origin", [0, 1e12])
def test_packing_keeps_the_digits_that_a_chart_can_show(origin):
    values = origin + np.linspace(0, 1, 50)
    packed = Figure([{"x": values}], {}).packed()["data"][0]["x"]
    assert_allclose(np.frombuffer(base64.b64decode(packed["bdata"]), packed["dtype"]) - values, 0, atol=1e-7)


@pytest.mark.parametrize(("last", "size"), [(2**15 - 1, 2), (2**15, 4), (-(2**15) - 1, 4), (2**31, 8)])
def test_whole_numbers_are_packed_exactly_in_the_fewest_bytes(last, size):
    packed = Figure([{"x": np.array([1, last])}], {}).packed()["data"][0]["x"]
    unpacked = np.frombuffer(base64.b64decode(packed["bdata"]), packed["dtype"])
    assert (unpacked.tolist(), unpacked.itemsize) == ([1, last], size)
