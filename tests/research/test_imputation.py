import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from core.notes import InputError
from core.results.checks.cross_check import cross_check
from core.search.fixes import applied
from core.search.learning_curves import learning_curve
from core.spec import Split
from tests.helpers import swept
from tests.research.tables import explained, panel, with_gaps

CHOICES = {"features": ("x", "w", "kind"), "impute": True}


def covered(model, seed):
    random = np.random.RandomState(seed)
    w, noise = random.normal(size=(2, 250))
    x = 0.6 * w + 0.8 * noise
    kind = random.uniform(size=250) < expit(w)
    eta = 0.5 * x - 0.3 * w + 0.4 * kind
    y = {
        "least-squares": eta + random.normal(size=250),
        "poisson": random.poisson(np.exp(eta)),
        "logistic": 1 * (random.uniform(size=250) < expit(eta)),
    }[model]
    high = y > y.mean()
    frame = pd.DataFrame({"x": x, "w": w, "kind": np.where(kind, "b", "a"), "y": y})
    frame["x"] = frame["x"].mask(random.uniform(size=250) < 0.1 + 0.4 * high)
    frame["kind"] = frame["kind"].mask(random.uniform(size=250) < 0.25 - 0.2 * high)
    terms = explained(frame, model=model, **CHOICES).terms[1:]
    return (terms["lower"] < [0.5, -0.3, 0.4]) & (terms["upper"] > [0.5, -0.3, 0.4])


@pytest.mark.parametrize("model", swept(["least-squares", "logistic", "poisson"], lambda _: False))
def test_intervals_cover_where_the_gaps_depend_on_the_target(model):
    assert 0.92 <= np.mean([covered(model, seed) for seed in range(60)]) <= 0.98


def test_one_click_imputes_and_keeps_the_complete_rows_beside():
    frame = with_gaps(panel(400))
    complete = explained(frame, features=CHOICES["features"])
    assert applied(complete.notes[0].fix, complete.spec).impute
    analysis = explained(frame, **CHOICES)
    assert analysis.size("train") == 400 and cross_check(analysis).verdict == "agrees"
    assert_allclose(analysis.terms["complete_estimate"], complete.terms["estimate"])


def test_held_out_targets_change_neither_the_fit_nor_any_prediction():
    frame = with_gaps(panel(300))
    before = explained(frame, split=Split(), **CHOICES)
    frame.loc[np.r_[before.rows("validation"), before.rows("test")], "y"] += 50
    after = explained(frame, split=Split(), **CHOICES)
    assert after.terms.equals(before.terms) and (after.held_out == before.held_out).all()


@pytest.mark.parametrize("choices", [{"cluster": "firm"}, {"absorb": ("wave",)}, {"products": (("x", "w"),)}])
def test_what_it_would_get_wrong_is_refused(choices):
    with pytest.raises(InputError, match="imputation cannot be used"):
        explained(with_gaps(panel()), **CHOICES, **choices)


def test_a_learning_curve_starts_where_there_is_enough_to_impute_from():
    frame = with_gaps(panel(120))
    curve = learning_curve(explained(frame, split=Split(), impute=True))
    assert 10 < curve["x"].min() < curve["x"].max() == 72
