"""Quick cross-validated trials of a Spec, for the automatic search to choose between."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..arrays import Floats, Ints
from ..data.encoding import Encoding, learn_encoding
from ..data.features import Product, Quantity
from ..data.problem import Problem
from ..data.split import Folds, make_folds
from ..models.linear import spread
from ..models.logistic import fit_logistic
from ..models.moments import fold_moments
from ..models.penalised import fit_penalised
from ..progress import checkpoint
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
class _Trial:
    """Centred columns on the penalty's scale. A class target is a 0/1 column for each class."""

    encoding: Encoding
    rows: Ints
    X: Floats
    Y: Floats
    folds: Folds


def _trial(problem: Problem, spec: Spec) -> _Trial:
    rows = search_rows(problem, ROWS)
    encoding = learn_encoding(problem.table, rows, spec)
    X, y = encoding.matrix(problem.table, rows), response(problem, spec, rows)
    Y = np.eye(len(problem.target.classes))[y.astype(int)] if spec.classifies else y[:, None]
    X -= X.mean(axis=0)
    X /= encoding.scales(X)
    return _Trial(
        encoding, rows, X, Y - Y.mean(axis=0), make_folds(problem.table, rows, spec.split, spec.folds)
    )


def _ridge_errors(trial: _Trial) -> Floats:
    moments, width = fold_moments(np.column_stack([trial.X, trial.Y]), trial.folds), trial.X.shape[1]
    errors = np.zeros(len(ALPHAS))
    for fitting, held in zip(moments.fitting, moments.held, strict=True):
        checkpoint()
        values, vectors = np.linalg.eigh(fitting[:width, :width])
        along = vectors.T @ fitting[:width, width:]
        for at, alpha in enumerate(ALPHAS):
            residual = np.vstack([-vectors @ (along / (values[:, None] + alpha)), np.eye(trial.Y.shape[1])])
            errors[at] += (residual * (held @ residual)).sum()
    return errors / len(trial.folds)


def ridge_error(problem: Problem, spec: Spec) -> float:
    """The cross-validated squared error of ridge regression at its best penalty."""
    return max(float(_ridge_errors(_trial(problem, spec)).min()), 1e-300)


def typical_miss(problem: Problem, spec: Spec) -> float:
    """The cross-validated mean absolute error in the target's own units, in which a log model can
    be compared.
    """
    trial = _trial(problem, spec)
    alpha, y = float(ALPHAS[_ridge_errors(trial).argmin()]), response(problem, spec, trial.rows)
    misses = []
    for fit, held in trial.folds:
        predicted = fit_penalised(trial.X[fit], y[fit], alpha, 0, scales=np.ones(trial.X.shape[1])).predict(
            trial.X[held]
        )
        in_units = np.exp(np.minimum(predicted, 300)) if spec.log_target else predicted
        misses.append(np.abs(problem.target.values[trial.rows[held]] - in_units).mean())
    return float(np.mean(misses))


def promising_products(problem: Problem, spec: Spec, most: int) -> tuple[tuple[str, str], ...]:
    """Among products of the weightiest quantities, those that best explain what the model leaves."""
    trial = _trial(problem, spec)
    X, encoding = trial.X, trial.encoding
    gram = X.T @ X + len(X) * ALPHAS[_ridge_errors(trial).argmin()] * np.eye(X.shape[1])
    weights = np.linalg.solve(gram, X.T @ trial.Y)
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
    P = Encoding(tuple(products)).matrix(problem.table, trial.rows)
    Z = np.column_stack([(P - P.mean(axis=0)) / spread(P), trial.Y])
    Z -= X @ np.linalg.solve(gram, X.T @ Z)
    subsets = Subsets(
        fold_moments(Z, trial.folds), tuple(np.arange(len(products))[:, None]), trial.Y.shape[1]
    )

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
    trial = _trial(problem, spec)
    y, ones = trial.Y.argmax(axis=1), np.ones(trial.X.shape[1])
    folds = [(fit, held) for fit, held in trial.folds if len(np.unique(y[fit])) == trial.Y.shape[1]]
    folds = folds[-2:] if trial.X.size > 2_000_000 else folds  # so many rows give a steady answer from two
    best, lowest = float(LOGISTIC_ALPHAS[0]), np.inf
    for alpha in LOGISTIC_ALPHAS:
        loss = 0.0
        for fit, held in folds:
            chances = fit_logistic(trial.X[fit], y[fit], alpha, scales=ones).predict_proba(trial.X[held])
            loss -= float(np.log(np.maximum(chances[np.arange(len(held)), y[held]], 1e-15)).sum())
        if loss >= lowest:
            break
        best, lowest = float(alpha), loss
    return best
