"""The features that a search may choose from, encoded once on the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, sample_of
from ..design.encoding import Encoding
from ..design.learning import learn_encoding
from ..design.problem import Problem, default_features
from ..design.split import make_folds
from ..lazy import lazy
from ..models.families.registry import learns_curves, with_usual_model
from ..models.rows import Folds, Rows
from ..models.solvers.moments import Moments, fold_moments, moments_of, spread
from ..notes import InputError
from ..progress import report
from ..results.checks.influence import variance_inflation
from ..results.training import response
from ..spec import Spec
from .subsets import Subsets

# A search ranks features; it does not need more rows than this to do so.
MOST_ROWS = 50_000
MOST_LEVELS = 300


@dataclass(frozen=True)
class Leak:
    """It is `certain` if two signs say so: an honest feature can have any one.

    It leaks only `beside` these.
    """

    column: str
    reason: str
    certain: bool = False
    beside: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Candidates:
    """`Z` is the standardised matrix, followed by the target's columns, scaled to a total variance of 1."""

    encoding: Encoding
    Z: Floats
    folds: Folds
    target_variance: float
    positions: Ints  # of its rows in the table
    weights: Floats | None

    @property
    def names(self) -> list[str]:
        return [encoder.name for encoder in self.encoding.encoders]

    @property
    def targets(self) -> int:
        return int(self.Z.shape[1]) - len(self.encoding.terms)

    @property
    def rows(self) -> Rows:
        return Rows.of(self.Z[:, : -self.targets], self.Z[:, -self.targets :], precision=self.weights)

    @lazy
    def moments(self) -> Moments:
        return moments_of(self.rows)

    @lazy
    def cross_validated(self) -> Subsets:
        return Subsets.over(fold_moments(self.rows, self.folds), self.encoding.groups, self.targets)

    @lazy
    def in_sample(self) -> Subsets:
        return Subsets.over([(self.moments, self.moments)], self.encoding.groups, self.targets)


def search_rows(problem: Problem, most: int = MOST_ROWS) -> Ints:
    train = problem.parts.train
    return train if len(train) <= most else train[sample_of(len(train), most)]


def searched_model(spec: Spec, features: Sequence[str]) -> Spec:
    """What a search scores for these features: each in its shape, and nothing else."""
    spec = with_usual_model(spec) if learns_curves(spec) else spec
    return spec.with_features(list(features)).but(products=(), location=None, intercept=True)


def candidate_names(problem: Problem, spec: Spec) -> list[str]:
    """Judged on the training rows alone, so that no held-out row can change a search."""
    rows, names = search_rows(problem), []
    for name in default_features(problem.table, spec):
        column = problem.table[name]
        distinct = len(np.unique(column.numbers(rows)))
        if distinct > 1 and (column.is_quantity or distinct <= MOST_LEVELS or name in spec.chosen):
            names.append(name)
    return names


def gather(problem: Problem, spec: Spec, names: list[str], most_rows: int = MOST_ROWS) -> Candidates:
    rows = search_rows(problem, most_rows)
    plain = with_usual_model(searched_model(spec, names))
    encoding = learn_encoding(problem.table, rows, plain)
    encoding = Encoding(tuple(encoder for encoder in encoding.encoders if encoder.terms))
    X, y = encoding.matrix(problem.table, rows), response(problem, spec, rows)
    classes = len(problem.target.classes)
    Y = np.eye(classes)[y.astype(int)][:, int(classes == 2) :] if classes else y[:, None]
    variance = float(Y.var(axis=0).sum())
    if variance == 0:
        raise InputError("The target does not vary in the rows that the search uses.")
    Z = np.column_stack([X, Y])
    Z -= Z.mean(axis=0)
    Z /= np.r_[spread(X), [np.sqrt(variance)] * Y.shape[1]]
    return Candidates(
        encoding,
        Z,
        make_folds(problem.table, rows, spec.split, spec.folds),
        variance,
        rows,
        problem.truth(rows).weights,
    )


def rank_features(problem: Problem, spec: Spec) -> pd.DataFrame:
    """Cross-validated R² of each feature: alone, and what it adds to the chosen others.

    For a chosen feature that is what the model loses without it. VIF is among the chosen features.
    """
    report("Ranking the features")
    found = gather(problem, spec, candidate_names(problem, spec))
    subsets, names = found.cross_validated, found.names
    chosen = [at for at, name in enumerate(names) if name in spec.chosen]
    nothing, with_chosen = subsets.errors([]).mean(), subsets.errors(chosen).mean()
    adds = {
        at: errors.mean() - with_chosen
        for at, errors in zip(chosen, subsets.errors_without_each(chosen), strict=True)
    }
    beyond = subsets
    for done, at in enumerate(chosen):
        report("Ranking the features", done / len(chosen))
        beyond = beyond.adding(at)
    adds |= {at: with_chosen - beyond.errors([at]).mean() for at in range(len(names)) if at not in chosen}
    table = pd.DataFrame(
        {
            "feature": names,
            "kind": [problem.table[name].kind for name in names],
            "alone": [1 - subsets.errors([at]).mean() / nothing for at in range(len(names))],
            "adds": [adds[at] / nothing for at in range(len(names))],
            "missing": [problem.table[name].missing[problem.parts.train].mean() for name in names],
            "vif": _inflation(found, chosen),
        }
    )
    shares = table[["alone", "adds"]]
    table[["alone", "adds"]] = shares.mask((shares < 0) & (shares > -0.0005), 0.0)  # or they print as −0.000
    return table.sort_values("alone", ascending=False, kind="stable", ignore_index=True)


def _inflation(found: Candidates, chosen: list[int]) -> list[float]:
    """For a feature that is not chosen, the VIF that it would have if it were."""
    subsets = found.in_sample
    return [
        variance_inflation(subsets.fitting[0], group, subsets.columns([k for k in chosen if k != at]))
        for at, group in enumerate(subsets.groups)
    ]
