"""Multiple imputation by chained equations, on the training rows alone.

Each gap takes the value of a donor row. A number's donor is one whose predicted value is near its own, and a
category's is one at a level drawn by logistic regression. The target is among the predictors.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import RandomState
from scipy.special import softmax

from ..arrays import Floats, Ints
from ..data.table import Table
from ..models.rows import Rows
from ..models.solvers.losses import log_loss
from ..models.solvers.moments import spread
from ..models.solvers.newton import maximise
from ..progress import checkpoint, report
from ..spec import Spec
from ..words import quoted
from .derived import lineage
from .encoding import FEWEST_CODED, Encoding

FEWEST_IMPUTATIONS, MOST_IMPUTATIONS, ROUNDS, DONORS = 20, 50, 6, 5
FEWEST_KNOWN = 10
MOST_WORK = 2e8  # rows × terms² × columns with gaps

Donors = Mapping[str, Ints]  # by column: for each of its gaps in training, the row that fills it


def obstacle_to_imputing(table: Table, spec: Spec, rows: Ints, gappy: Sequence[str]) -> str:
    """Say why imputing would give wrong intervals here, or take too long. Return nothing if it would not."""
    if spec.roles or spec.design_columns or spec.repeated_by:
        return "It does not allow for weights, exposures, clusters, absorbed effects or instruments"
    terms = sum(1 if table[name].is_quantity else len(table[name].levels or ()) for name in spec.chosen)
    for name in gappy:
        is_shaped = spec.shape(name).curve != "line" or spec.shape(name).seasons or name not in spec.chosen
        others = lineage(spec, [other for other in spec.explanatory if other != name])
        if is_shaped or any(name in pair for pair in spec.products) or lineage(spec, [name]) & others:
            return (
                f"{quoted(name)} has gaps and enters by a curve, "
                "a product or a formula, which it would flatten"
            )
        if not table[name].is_quantity and len(table[name].levels or ()) > FEWEST_CODED:
            return f"{quoted(name)} has gaps and over {FEWEST_CODED} levels"
        if (~table[name].missing[rows]).sum() < terms + FEWEST_KNOWN:
            return f"{quoted(name)} has too few values to learn from"
    return "It would take too long on so many rows and terms" * (
        len(rows) * terms**2 * len(gappy) > MOST_WORK
    )


def filled(table: Table, rows: Ints, donors: Donors) -> Table:
    columns = []
    for name, given in donors.items():
        values = table[name].values.copy()
        values[rows[table[name].missing[rows]]] = values[given]
        columns.append(replace(table[name], values=values, odd=None))
    return table.with_columns(*columns)


def random_donors(table: Table, rows: Ints, gappy: Sequence[str], random: RandomState) -> Donors:
    gaps = {name: table[name].missing[rows] for name in gappy}
    return {name: random.choice(rows[~missing], missing.sum()) for name, missing in gaps.items()}


def imputations(
    table: Table, rows: Ints, gappy: Sequence[str], encoding: Encoding, target: Floats, seed: int
) -> Iterator[Donors]:
    """Make about one for each per cent of incomplete rows. `target` has its columns for the `rows`."""
    random, gaps = RandomState(seed), {name: table[name].missing[rows] for name in gappy}
    terms = dict(zip((encoder.name for encoder in encoding.encoders), encoding.groups, strict=True))
    many = int(
        np.clip(100 * np.any(list(gaps.values()), axis=0).mean(), FEWEST_IMPUTATIONS, MOST_IMPUTATIONS)
    )
    for done in range(many):
        report("Imputing", done / many)
        donors = dict(random_donors(table, rows, gappy, random))
        Z = np.column_stack([encoding.matrix(filled(table, rows, donors), rows), target])
        Z = (Z - Z.mean(axis=0)) / spread(Z)
        for name in list(gappy) * (ROUNDS if len(gappy) > 1 else 1):
            checkpoint()
            known, lacking, own = np.flatnonzero(~gaps[name]), np.flatnonzero(gaps[name]), terms[name]
            if not len(own):  # it has one level
                continue
            X = np.delete(Z, own, axis=1)
            if table[name].is_quantity:
                chosen = known[_by_predictive_means(X[known], Z[known, own[0]], X[lacking], random)]
            else:
                chosen = known[
                    _by_drawn_levels(X[known], table[name].values[rows[known]], X[lacking], random)
                ]
            Z[np.ix_(lacking, own)], donors[name] = Z[np.ix_(chosen, own)], rows[chosen]
        yield donors


def _by_predictive_means(X: Floats, y: Floats, lacking: Floats, random: RandomState) -> Ints:
    """The coefficients are drawn too, or the imputations would vary too little."""
    A, B = (np.column_stack([np.ones(len(rows)), rows]) for rows in (X, lacking))
    root = np.linalg.inv(np.linalg.cholesky(A.T @ A + 1e-5 * len(A) * np.eye(A.shape[1]))).T
    predicted = A @ (best := root @ (root.T @ (A.T @ y)))
    sd = np.sqrt(((y - predicted) ** 2).sum() / random.chisquare(max(len(A) - A.shape[1], 1)))
    wanted = B @ (best + sd * root @ random.normal(size=len(root)))
    order = np.lexsort((random.uniform(size=len(A)), predicted.round(9)))
    ranked = predicted[order].round(9)
    near = np.clip(np.searchsorted(ranked, wanted), DONORS, len(A) - DONORS)[:, None] + np.arange(
        -DONORS, DONORS
    )
    nearest = np.argsort(np.abs(ranked[near] - wanted[:, None]), axis=1, kind="stable")
    each = np.arange(len(B))
    value = ranked[near[each, nearest[each, random.randint(DONORS, size=len(B))]]]
    # Rows that tie, as they do where every predictor is a category, are equally good donors.
    return np.asarray(
        order[random.randint(np.searchsorted(ranked, value), np.searchsorted(ranked, value, "right"))]
    )


def _by_drawn_levels(X: Floats, levels: Ints, lacking: Floats, random: RandomState) -> Ints:
    """A slight penalty keeps the draw finite where a level is separated."""
    _, firsts, y = np.unique(levels, return_index=True, return_inverse=True)
    size = (len(firsts) - 1) * (X.shape[1] + 1)
    found = maximise(Rows.of(X, y * 1.0), log_loss, True, len(firsts) - 1, 0.1 / len(X) * np.eye(size))
    theta = found.point.theta.ravel() + np.linalg.cholesky(found.point.inverse_hessian) @ random.normal(
        size=size
    )
    eta = found.likelihood.basis.express(lacking) @ theta.reshape(len(firsts) - 1, -1).T
    reached = np.cumsum(softmax(np.column_stack([np.zeros(len(eta)), eta]), axis=1), axis=1)[:, :-1]
    return np.asarray(firsts[(reached < random.uniform(size=(len(eta), 1))).sum(axis=1)])
