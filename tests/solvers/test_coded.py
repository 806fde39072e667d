"""A wide category is summed by level. The answers must be those of its dummies, written out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from core.design import encoding
from core.models.rows.coded import Coded, gram, squares
from core.notes import InputError
from core.results.analysis import analyse
from core.results.checks.cross_check import cross_check
from core.spec import Spec
from tests.helpers import said


def sales(rows=3000, levels=40, seed=0):
    random = np.random.RandomState(seed)
    zone, agent = random.randint(0, levels, rows), random.randint(0, 20, rows)
    x, time = random.normal(size=rows), 1.7e9 + random.uniform(0, 1e5, rows)
    score = x / 2 + np.sin(zone) / 2 + agent / 40
    return pd.DataFrame(
        {
            "x": x,
            "zone": [f"z{own:04}" for own in zone],
            "time": time,
            "agent": [f"a{own:02}" for own in agent],
            "town": [f"t{own // 2:04}" for own in zone],
            "zone_income": np.cos(zone),
            "w": random.uniform(0.5, 2, rows),
            "times": random.randint(1, 4, rows),
            "price": np.exp(score + random.normal(0, 0.3, rows)),
            "visits": random.poisson(3 * np.exp(score) * random.gamma(4, 0.25, rows)),
            "grade": np.array(["a", "b", "c"])[np.digitize(score + random.logistic(size=rows), [0, 1])],
        }
    )


def test_its_products_are_those_of_the_dense_matrix():
    random = np.random.RandomState(0)
    ones = np.array([random.choice([1, 2, 7], 50), random.choice([4, 5, 6, 7], 50)])
    coded, w = Coded(random.normal(size=(50, 2)), np.array([0, 3]), ones, 7), random.uniform(size=50)
    X = np.column_stack(
        [
            coded.numbers[:, 0],
            ones[0] == 1,
            ones[0] == 2,
            coded.numbers[:, 1],
            *(ones[1] == k for k in (4, 5, 6)),
        ]
    )
    M = np.cov(random.normal(size=(7, 20)))
    assert_allclose(coded.dense(), X)
    assert_allclose(coded.sparse().toarray(), X)
    assert_allclose(coded @ M, X @ M)
    assert_allclose(w @ coded, w @ X)
    assert_allclose(gram(coded, w), X.T * w @ X)
    assert_allclose(squares(coded, w), w @ X**2)
    assert_allclose(coded.quadratic_forms(M), np.diag(X @ M @ X.T))
    assert_allclose(coded.columns(np.array([1, 3, 6])).dense(), X[:, [1, 3, 6]])


@pytest.mark.parametrize("rows", [600, 3000])
@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"intercept": False},
        {"weights": "w", "frequency": "times", "view": {"errors": "HC3"}},
        {"view": {"errors": "HC1"}, "log_target": True},
        {"cluster": "town", "features": ("x", "agent")},
        {"features": ("town", "x", "zone", "zone_income")},
        {"features": ("zone_income", "zone", "town")},
        {"model": "ridge"},
        {"model": "lasso", "alpha": 0.003},
        {"model": "huber", "weights": "w"},
        {"model": "gamma", "view": {"errors": "HC3"}},
        {"model": "negative-binomial", "target": "visits"},
        {"model": "logistic", "target": "grade", "positive": "c"},
        {"model": "logistic", "target": "grade", "view": {"errors": "HC1"}},
    ],
    ids=str,
)
def test_a_coded_fit_is_the_dense_one(choices, rows, monkeypatch):
    frame, spec = (
        sales(rows),
        Spec(**{"target": "price", "features": ("x", "zone", "time", "agent"), **choices}),
    )
    coded = analyse(frame, spec)
    assert isinstance(coded.summed_task().rows.whole().design, Coded)
    terms, scores, check = coded.terms, coded.metrics("validation"), cross_check(coded)
    monkeypatch.setattr(encoding, "FEWEST_CODED", 10_000)
    plain = analyse(frame, spec)
    assert terms["status"].tolist() == plain.terms["status"].tolist()
    assert check.verdict == cross_check(plain).verdict != "differs"
    if not plain.model.fit.separation:
        columns = ["estimate", "std_error", "standardised"]
        assert_allclose(terms[columns], plain.terms[columns], rtol=1e-7, atol=1e-10)
        assert scores == pytest.approx(plain.metrics("validation"), rel=1e-8)


def test_it_agrees_with_statsmodels_where_the_reference_level_is_rare():
    frame = sales(20_000)
    frame.loc[0, "zone"] = "a lone sale"
    ours = analyse(
        frame, Spec(target="price", features=("zone", "x"), split={"train": 100, "validation": 0, "test": 0})
    )
    theirs = smf.ols("price ~ zone + x", frame).fit()
    assert_allclose(ours.terms["estimate"], theirs.params, rtol=1e-9)
    assert_allclose(ours.terms["std_error"], theirs.bse, rtol=1e-9)


def test_an_unseen_level_gets_the_average_effect():
    analysis = analyse(frame := sales(), Spec(target="price", features=("zone", "x")))
    new = analysis.predict(pd.DataFrame({"zone": ["z0001", "elsewhere"], "x": [0.0, 0.0]}))
    known = analysis.predict(frame.iloc[analysis.rows("train")].assign(x=0.0))["prediction"]
    assert new["prediction"][1] == pytest.approx(known.mean(), rel=1e-12)
    assert "never in training" in " ".join(new.attrs["notes"])


def test_the_cell_limit_counts_a_coded_category_once(monkeypatch):
    monkeypatch.setenv("FITBOARD_MAX_CELLS", "10000")
    spec = Spec(target="price", features=("zone", "x"))
    assert "limit" not in said(analyse(sales(), spec).notes)
    with pytest.raises(InputError, match="“zone” alone makes 39"):
        analyse(sales(), spec.but(model="quantile"))
