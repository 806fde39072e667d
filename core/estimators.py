"""A `Spec` as a scikit-learn estimator.

It fits every row that it is given, and leaves splitting to scikit-learn.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .data.frames import table_from_frame
from .models.families.registry import outcome_of
from .models.outcomes.classes import CLASSES
from .models.outcomes.outcome import Outcome
from .models.outcomes.quantities import QUANTITY
from .notes import InputError
from .results.analysis import analyse
from .search.auto import build_best
from .spec import Spec, Split
from .words import exact, quoted


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """With `build`, the Spec is where "Build the best model" starts. An array's columns are x0, x1…"""

    _outcome: Outcome

    def __init__(self, spec: Spec | None = None, build: bool = False) -> None:
        self.spec = spec
        self.build = build

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @property
    def _given(self) -> Spec:
        return self.spec or Spec(target="y", model=self._outcome.usual_model)

    def _fit(self, X: Any, y: Any, spec: Spec) -> Self:
        if not isinstance(outcome_of(spec), type(self._outcome)):
            other = "Classifier" if self._outcome is QUANTITY else "Regressor"
            raise InputError(f"The model {spec.model} needs the {other}.")
        frame = self._frame(X, reset=True)
        if spec.target in frame.columns:
            raise InputError(
                f"X has a column with the target's name, {quoted(spec.target)}. Drop or rename it."
            )
        # y is the target as it stands, and the Spec's row numbers mean nothing in a fold.
        derived = tuple(column for column in spec.derived if column.name != spec.target)
        known = {*frame.columns, *(column.name for column in derived)}
        kinds = tuple(kind for kind in spec.kinds if kind.column in known)
        spec = spec.but(
            derived=derived, kinds=kinds, also=(), left_out=(), split=Split(100, 0, 0, spec.split.seed)
        )
        table = table_from_frame(frame.assign(**{spec.target: y}))
        analysis = analyse(
            table,
            build_best(table, spec, keep_features=spec.features is not None).spec if self.build else spec,
        )
        self.spec_, self.terms_, self.predictor_ = analysis.spec, analysis.terms, analysis.predictor
        return self

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X).infer_objects()
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X.set_axis(getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])]), axis=1)

    def _answers(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self.predictor_.predict(self._frame(X, reset=False))


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    _outcome = QUANTITY

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(X, column_or_1d(y, dtype=float), self._given)

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self._answers(X)["prediction"])


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    _outcome = CLASSES

    def fit(self, X: Any, y: Any) -> Self:
        spec = self._given
        y = pd.Categorical(y if isinstance(y, pd.Series | pd.Categorical) else column_or_1d(y))
        order = told.order if (told := spec.kind_of(spec.target)) else ()
        self.classes_ = np.unique(np.asarray(y.dropna()))
        if spec.cuts or (spec.positive is not None and len(self.classes_) > 2):
            raise InputError(
                "y must hold the classes themselves. Make them first, and drop cuts and positive."
            )
        # Each class goes by its rank, so that no spelling is read as anything else.
        ranked = sorted(
            (category for category in y.categories if category in self.classes_),
            key=lambda label: (*order, str(label)).index(str(label)),
        )
        self._labels = np.array([f"class {ranked.index(value):02}" for value in self.classes_])
        if spec.positive is not None:
            by_name = {
                exact(value) if isinstance(value, float) else str(value): label
                for value, label in zip(self.classes_.tolist(), self._labels.tolist(), strict=True)
            }
            spec = spec.but(positive=by_name.get(spec.positive, spec.positive))
        return self._fit(
            X,
            pd.Categorical.from_codes(pd.Index(ranked).get_indexer(y), sorted(self._labels), ordered=True),
            spec,
        )

    def predict(self, X: Any) -> NDArray[Any]:
        predicted = self._answers(X)["prediction"]
        return np.asarray(self.classes_[pd.Index(self._labels).get_indexer(predicted)])

    @available_if(lambda self: outcome_of(self._given).selected_by == "log_loss")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[Any]:
        return np.asarray(self._answers(X)[[f"probability {label}" for label in self._labels]])
