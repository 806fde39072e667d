"""Truth tables, and a perceptron that can be checked against a blackboard."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.lessons import perceptron_lesson, perceptron_sample
from core.models.families.registry import with_model
from core.notes import InputError
from core.results.analysis import analyse
from core.results.checks.diagnostics.classes import imbalance
from core.results.explain.updates import as_table, updates, vector, why_no_line
from core.results.inference.separability import is_separable
from core.search.comparison import compare
from core.search.fixes import applied
from core.spec import TEXTBOOK_RULE, Spec, Split
from tests.helpers import ROOT, bundled, uploaded
from tests.pages.driver import Dashboard


@pytest.mark.parametrize(("no", "yes"), [(0, 1), (-1, 1), ("FALSE", "TRUE"), ("no", "yes")])
def test_a_truth_table_opens_whole_on_the_perceptron_and_says_so(no, yes):
    work = uploaded(
        pd.DataFrame({"a": [no, no, yes, yes], "b": [no, yes, no, yes], "and": [no, no, no, yes]})
    )
    assert (work.spec.target, work.spec.chosen, work.spec.model) == ("and", ("a", "b"), "perceptron")
    assert work.analysis().size("train") == 4
    assert work.analysis().metrics("train")["accuracy"] == 1
    assert "every row and every usable column" in work.data.history.now.remark


@pytest.mark.parametrize(
    ("pattern", "epochs", "bias", "reason"),
    [
        ("AND", 20, True, "clean pass"),
        ("AND", 20, False, "none through the origin: it needs a bias"),
        ("OR", 20, False, "it needs a bias"),
        ("AND", 3, True, "it needs more epochs"),
        ("XOR", 20, True, "No line separates"),
        ("XOR", 20, False, "No line separates"),
        ("Overlapping", 20, True, "No line separates"),
    ],
)
def test_the_true_reason_for_stopping_and_its_fix(pattern, epochs, bias, reason):
    analysis = perceptron_lesson(pattern, epochs, bias)
    assert reason in analysis.inference.ending.message
    assert bool(analysis.inference.ending.fix) == ("needs" in reason)
    if fix := analysis.inference.ending.fix:
        assert (
            analyse(perceptron_sample(pattern), applied(fix, analysis.spec)).inference.ending.kind
            == "clean pass"
        )


def test_of_several_classes_it_names_those_that_no_line_separates():
    message = bundled(
        "penguins", model="perceptron", features=("bill_depth_mm", "body_mass_g"), missing="drop"
    ).inference.ending.message
    assert "No line separates “Adelie” and “Chinstrap” from the rest" in message


def test_one_row_on_the_wrong_side_among_many_is_found():
    X = np.random.RandomState(0).normal(size=(20_000, 3))
    X = X[np.abs(X @ [1, 2, 3]) > 0.05]
    y = np.sign(X @ [1, 2, 3])
    assert is_separable(X, y) is True
    y[np.argsort(X @ [1, 2, 3])[-500]] = -1
    assert is_separable(X, y) is False


@pytest.mark.parametrize(("pattern", "bias"), [("AND", True), ("XOR", True), ("Separable", False)])
def test_each_update_is_the_one_done_by_hand(pattern, bias):
    w, b, expected = np.zeros(2), 0.0, []
    for epoch in range(1, 6):
        for row, (*x, y) in enumerate(perceptron_sample(pattern).to_numpy()):
            if y * (score := w @ x + b) <= 0:
                before, w, b = [*w, b], w + y * np.array(x), b + y * bias
                expected.append([epoch, row, score, *before, *w, b])
    steps = updates(perceptron_lesson(pattern, 5, bias))
    np.testing.assert_allclose(
        [[step.epoch, step.row, step.score, *step.before, *step.after] for step in steps], expected, atol=1e-9
    )
    assert len(as_table(steps)) == len(expected)


def test_weights_of_zero_are_explained():
    spec = Spec(
        target="y", model="perceptron", perceptron=replace(TEXTBOOK_RULE, bias=False), split=Split(100, 0, 0)
    )
    assert "no line to draw" in why_no_line(analyse(perceptron_sample("XOR"), spec).model.fit.coefficients)
    assert not why_no_line(perceptron_lesson("AND", 20).model.fit.coefficients)


def test_the_lesson_steps_forward_and_back_and_its_formula_follows_the_bias():
    board = Dashboard().go("learn", "4. The perceptron")
    assert "before w = (0, 0), b = 0" in board.text
    assert "no line to draw" in board.text
    assert "after  w = (1, 1), b = 0" in board.press("Next").text
    assert "Epoch 1, row 1" in board.press("Previous").text
    assert "+ b" in board.app.latex[0].value
    assert "+ b" not in board.set("toggle", "lesson bias", False).app.latex[0].value
    assert "it needs a bias" in board.text


WITHOUT_NUMBA = """
import sys
if sys.argv[1] == "without":
    sys.modules["numba"] = None
from tests.helpers import fitted, houses
for model in ("perceptron", "lasso", "smooth"):
    print(*fitted(houses(80), model=model).part("validation").eta)
"""


def test_the_loops_give_the_same_without_numba():
    compiled, plain = (
        np.array(subprocess.check_output([sys.executable, "-c", WITHOUT_NUMBA, how], cwd=ROOT).split(), float)
        for how in ("with", "without")
    )
    assert len(plain) == 48
    np.testing.assert_allclose(plain, compiled, rtol=1e-6)


def test_an_update_that_adds_nothing_says_so_and_leaves_out_the_absent_bias():
    first = updates(perceptron_lesson("AND", 5, bias=False))[0]
    assert "nothing to add" in first.why
    assert "+ b" not in first.why and "b =" not in first.change
    assert "the weights change" in updates(perceptron_lesson("AND", 5))[0].why


def test_a_vector_has_one_comma_between_entries_and_none_within():
    assert vector(np.array([18.9, 3950])) == "(18.9, 3950)"


def test_a_lesson_opens_as_a_data_set_with_its_own_rule():
    board = Dashboard().go("learn", "4. The perceptron").set("toggle", "lesson bias", False)
    assert (
        board.press("Open as a data set").spec.perceptron
        == perceptron_lesson("AND", 20, False).spec.perceptron
    )


def test_a_truth_table_is_too_short_to_be_searched_compared_or_called_balanced():
    work = uploaded(perceptron_sample("AND"))
    for attempt in (work.build, lambda: compare(work.table(), {"now": work.spec}, boosting=False)):
        with pytest.raises(InputError, match="4 rows are too few"):
            attempt()
    assert imbalance(work.analysis()).fault is None
    work.change(with_model(work.spec, "logistic"))
    assert "standardising turned off" in work.data.history.now.remark
