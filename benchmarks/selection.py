"""Forward selection from moments, beside scikit-learn's refitting."""

import time
from collections.abc import Iterator

import numpy as np
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression

from core.data.catalog import read_table
from core.design.problem import prepare_problem
from core.search.candidates import candidate_names, gather
from core.search.selection import Selection, select
from core.spec import ColumnKind, Spec

from .measure import Result, faster, seconds

STEPS = 15


def run() -> Iterator[Result]:
    table = read_table("ames")
    # scikit-learn cannot move a category's dummies together. With one column a feature, both do the
    # same search.
    coded = tuple(ColumnKind(name, "ordinal") for name, column in table.columns.items() if column.levels)
    one_column_each, with_dummies = Spec(target="Sale_Price", kinds=coded), Spec(target="Sale_Price")

    def search(spec: Spec) -> Selection:
        problem = prepare_problem(table, spec)
        return select(
            gather(problem, spec, candidate_names(problem, spec)), "forward", "cross-validation", STEPS
        )

    problem = prepare_problem(table, one_column_each)
    found = gather(problem, one_column_each, candidate_names(problem, one_column_each))
    selector = SequentialFeatureSelector(
        LinearRegression(), n_features_to_select=STEPS, cv=found.folds, scoring="neg_mean_squared_error"
    )
    start = time.perf_counter()
    support = selector.fit(found.Z[:, :-1], found.Z[:, -1]).get_support()
    theirs = time.perf_counter() - start
    if set(np.array(found.names)[support]) != set(search(one_column_each).steps[-1].features):
        raise AssertionError("The two searches chose different features, so the times are not comparable.")
    plain, dummies = seconds(lambda: search(one_column_each), lambda: search(with_dummies))
    yield faster(
        f"15 forward steps over Ames's {len(found.names)} features, against `SequentialFeatureSelector`",
        plain,
        theirs,
        20,
    )
    yield faster("The same, with our search on the dummies of each category", dummies, theirs, 20)
