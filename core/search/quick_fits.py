"""Quick cross-validated fits of a Spec on a sample, for the automatic search to choose between."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..arrays import Floats, Ints
from ..design.encoders import Product, Quantity
from ..design.encoding import Encoding
from ..design.learning import learn_encoding
from ..design.problem import Problem
from ..design.split import make_folds
from ..families.family import penalty_scales
from ..lazy import lazy
from ..rows import Folds, Rows
from ..solvers.links import Identity, Log
from ..solvers.moments import fold_moments, moments_of, spread, spread_of
from ..solvers.penalised import Quadratic, ridge_path
from ..solvers.plain_arrays import fit_logistic
from ..spec import Spec
from ..training import response
from .candidates import search_rows
from .selection import forward
from .subsets import Subsets

ROWS = 20_000
ALPHAS = np.geomspace(1, 1e-6, 13)
FEATURES_FOR_PRODUCTS = 14
LOGISTIC_ALPHAS = (10, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001, 0.00003)


@dataclass(frozen=True, eq=False)
class _Sample:
    """Centred columns on the penalty's scale. A class target is a 0/1 column for each class."""

    encoding: Encoding
    rows: Ints
    X: Floats
    Y: Floats
    folds: Folds

    @lazy
    def ridge_errors(self) -> Floats:
        """The cross-validated squared error at each of `ALPHAS`."""
        targets, errors = self.Y.shape[1], np.zeros(len(ALPHAS))
        for fitting, held in fold_moments(Rows.of(self.X, self.Y), self.folds):
            weights = ridge_path(Quadratic.of(fitting, True, targets), ALPHAS).mT
            misses = np.concatenate(
                [-weights, np.broadcast_to(np.eye(targets), (len(ALPHAS), targets, targets))], axis=2
            )
            errors += held.mean_square(misses, fitting.mean).sum(axis=1)
        return errors / len(self.folds)

    def ridge(self, X: Floats, Y: Floats) -> Floats:
        """The weights for each column of Y, at the best penalty."""
        best = ALPHAS[[self.ridge_errors.argmin()]]
        return np.asarray(ridge_path(Quadratic.of(moments_of(Rows.of(X, Y)), True, Y.shape[1]), best)[0])


def _sample(problem: Problem, spec: Spec) -> _Sample:
    rows = search_rows(problem, ROWS)
    encoding = learn_encoding(problem.table, rows, spec)
    X, y = encoding.matrix(problem.table, rows), response(problem, spec, rows)
    Y = np.eye(len(problem.target.classes))[y.astype(int)] if spec.classifies else y[:, None]
    columns = spread_of(Rows.of(X, y))
    X -= columns.mean
    X /= penalty_scales(columns, encoding.unit_scale)
    return _Sample(encoding, rows, X, Y, make_folds(problem.table, rows, spec.split, spec.folds))


def ridge_error(problem: Problem, spec: Spec) -> float:
    """The cross-validated squared error of ridge regression at its best penalty."""
    return max(float(_sample(problem, spec).ridge_errors.min()), 1e-300)


def typical_miss(problem: Problem, spec: Spec) -> float:
    """The cross-validated mean absolute error in the target's own units, even for a log model."""
    sample, link, misses = _sample(problem, spec), Log() if spec.log_target else Identity(), []
    for fit, held in sample.folds:
        X, Y = sample.X[fit], sample.Y[fit]
        scores = Y.mean() + (sample.X[held] - X.mean(axis=0)) @ sample.ridge(X, Y)[:, 0]
        misses.append(np.abs(problem.target.values[sample.rows[held]] - link.back(scores)).mean())
    return float(np.mean(misses))


def promising_products(problem: Problem, spec: Spec, most: int) -> tuple[tuple[str, str], ...]:
    """Among products of the weightiest quantities, those that best explain what the model leaves."""
    sample = _sample(problem, spec)
    X, encoding, weights = sample.X, sample.encoding, sample.ridge(sample.X, sample.Y)
    weight = {
        encoder: float((X[:, group] @ weights[group]).var(axis=0).sum())
        for encoder, group in zip(encoding.encoders, encoding.groups, strict=True)
        if isinstance(encoder, Quantity)
    }
    weightiest = sorted(weight, key=lambda encoder: -weight[encoder])[:FEATURES_FOR_PRODUCTS]
    taken = set(map(frozenset, spec.products))
    products = [Product(a, b) for a, b in combinations(weightiest, 2) if {a.name, b.name} not in taken]
    if not products or most < 1:
        return ()
    P = Encoding(tuple(products)).matrix(problem.table, sample.rows)
    Z = np.column_stack([(P - P.mean(axis=0)) / spread(P), sample.Y])
    Z -= X @ sample.ridge(X, Z)
    folds = fold_moments(Rows.of(Z[:, : len(products)], Z[:, len(products) :]), sample.folds)
    subsets = Subsets.over(folds, tuple(np.arange(len(products))[:, None]), sample.Y.shape[1])

    kept: list[int] = []
    last = subsets.errors([])
    for chosen, errors in forward(subsets, lambda errors, _: float(errors.mean()), most):
        # A product that helps in only a fold or two is fitting a few odd rows.
        if (errors < last).mean() < 0.7 or errors.mean() > last.mean() * (1 - 8 / len(Z)):
            break
        kept, last = chosen, errors
    return tuple((products[at].left.name, products[at].right.name) for at in kept)


def best_logistic_penalty(problem: Problem, spec: Spec) -> float:
    """Weakens the penalty until the cross-validated log loss stops falling."""
    sample = _sample(problem, spec)
    y, ones = sample.Y.argmax(axis=1), np.ones(sample.X.shape[1])
    folds = [(fit, held) for fit, held in sample.folds if len(np.unique(y[fit])) == sample.Y.shape[1]]
    folds = folds[-2:] if sample.X.size > 2_000_000 else folds  # so many rows give a steady answer from two
    best, lowest = float(LOGISTIC_ALPHAS[0]), np.inf
    for alpha in LOGISTIC_ALPHAS:
        loss = 0.0
        for fit, held in folds:
            chances = fit_logistic(sample.X[fit], y[fit], alpha, scales=ones).predict_proba(sample.X[held])
            loss -= float(np.log(np.maximum(chances[np.arange(len(held)), y[held]], 1e-15)).sum())
        if loss >= lowest:
            break
        best, lowest = float(alpha), loss
    return best
