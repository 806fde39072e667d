import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fitboard import InputError, Spec
from fitboard.estimators import Classifier, Regressor
from tests.helpers import houses

FRAME = houses()
X, PRICE = FRAME[["area", "age", "noise"]], FRAME["price"]


def test_a_pipeline_scores_as_scikit_learns_own_model_does():
    ours = cross_val_score(make_pipeline(StandardScaler(), Regressor()), X, PRICE)
    assert_allclose(ours, cross_val_score(LinearRegression(), X, PRICE))


@pytest.mark.parametrize(
    "y", [PRICE > 360, np.where(PRICE > 360, "NA", "dear"), np.digitize(PRICE, [300, 400]) * 5 + 2]
)
def test_a_classifier_keeps_the_labels_and_their_order(y):
    ours, theirs = (
        Classifier().fit(X, y),
        LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y),
    )
    assert ours.classes_.tolist() == theirs.classes_.tolist()
    assert ours.predict(X).tolist() == theirs.predict(X).tolist()
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


def test_it_can_be_cloned_searched_and_pickled():
    specs = [Spec(target="price", features=features) for features in (("age",), ("area", "age", "district"))]
    features = FRAME.drop(columns="price")
    best = GridSearchCV(Regressor(), {"spec": specs}, cv=3).fit(features, PRICE).best_estimator_
    assert clone(best).spec == specs[1] and not hasattr(clone(best), "predictor_")
    assert_allclose(pickle.loads(pickle.dumps(best)).predict(features), best.predict(features))


def test_it_can_build_the_best_model():
    y = PRICE + 200 * np.sin(X["area"] / 15)
    assert Regressor(build=True).fit(X, y).score(X, y) > 0.95 > Regressor().fit(X, y).score(X, y)


def test_mistakes_are_named():
    with pytest.raises(InputError, match="needs the Classifier"):
        Regressor(Spec(target="price", model="logistic")).fit(X, PRICE)
    with pytest.raises(InputError, match="target's name"):
        Regressor(Spec(target="price")).fit(FRAME, PRICE)
    assert not hasattr(Classifier(Spec(target="y", model="perceptron")), "predict_proba")
