"""Standard errors that allow each row, or each cluster of rows, its own variance."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ...arrays import Floats
from ...models.rows import Block, Rows
from ...models.rows.coded import Coded, dense
from ...models.rows.group_sums import absorbed_df, clusterings_of, sums_by_group
from ...models.solvers.covariance import Covariance, root_of
from ...models.solvers.fit import Fit
from ...notes import Fix, InputError

# A row this close to leverage 1 fixes its own fitted value, and its residual says nothing.
FULL_LEVERAGE = 1 - 1e-8


def with_errors(fit: Fit, rows: Rows, errors: str) -> Fit:
    """The fit with the covariance and the degrees of freedom of these errors."""
    classical = fit.covariance
    if errors == "classical" or classical is None:
        return fit
    if errors == "HC3":
        return replace(fit, covariance=_hc3(fit, classical, rows))
    rows, is_clustered = fit.gradients or fit.partialled or rows, errors == "clustered"
    n, k = rows.count, len(classical.whole_root) + absorbed_df(rows, is_clustered)
    meat, clusters = meat_of(rows, partial(_gradients, fit, classical), is_clustered)
    df = clusters - 1 if is_clustered else fit.residual_df
    factor = clusters / (df or np.nan) * (n - 1) if is_clustered else n
    root = (
        _sandwiched(classical.whole_root, meat)
        if rows.second_groups is None or not is_clustered
        else _repaired(classical, meat)
    )
    root = root * (np.sqrt(factor / (n - k)) if n > k else np.nan)
    return replace(fit, covariance=classical.with_whole_root(root), residual_df=df)


def meat_of(rows: Rows, gradients: Callable[[Block], Any], clustered: bool) -> tuple[Any, int]:
    """Return the products of the gradients of rows or clusters, and the smallest number of clusters."""
    if not clustered:
        return rows.reduce(lambda block: _squared(gradients(block), block)), 0
    ways = (
        [(1, rows)]
        if rows.second_groups is None
        else [(sign, replace(rows, groups=codes)) for sign, codes in clusterings_of(rows)]
    )
    sums = [
        (sign, sums_by_group(way, lambda block: gradients(block) * _times(block))[1]) for sign, way in ways
    ]
    return sum(sign * (each.T @ each) for sign, each in sums), min(each.shape[0] for _, each in sums)


def _repaired(classical: Covariance, meat: Any) -> Floats:
    """A two-way covariance is a difference.

    Negative eigenvalues become 0 in the user's units, as in fixest.
    """
    bread = classical.whole_root
    meat = bread.T @ meat.toarray() @ bread if sparse.issparse(meat) else meat
    if np.linalg.eigvalsh(meat)[0] > 0:
        return bread @ root_of(meat)
    in_units = np.vstack([*classical.unshifted_root(), bread[len(classical.root) :]])
    values, vectors = np.linalg.eigh(in_units @ meat @ in_units.T)
    return np.asarray(bread @ np.linalg.solve(in_units, vectors * np.sqrt(np.maximum(values, 0))))


def has_leverage(fit: Fit) -> bool:
    return fit.gradients is None and fit.coefficients.ndim == 1 and len(fit.link.cuts) < 2


def _gradients(fit: Fit, classical: Covariance, block: Block) -> Any:
    """Each row's gradient, in the coordinates where the curvature is 1. Coded columns stay sparse instead."""
    if fit.gradients:
        return block.weighted(block.X @ classical.root)
    if isinstance(block.design, Coded):
        return fit.row_gradients(block, classical.basis.of(block.design))
    if has_leverage(fit):
        return fit.row_gradients(block, classical.whiten(block.X))
    return fit.row_gradients(block, classical.basis.express(block.X)) @ classical.whole_root


def _sandwiched(bread: Floats, meat: Any) -> Floats:
    return bread @ root_of(bread.T @ meat.toarray() @ bread if sparse.issparse(meat) else meat)


def _times(block: Block) -> Floats | float:
    return 1.0 if block.frequency is None else block.frequency[:, None]


def _squared(gradients: Any, block: Block) -> Any:
    return (gradients * _times(block)).T @ gradients


def _hc3(fit: Fit, classical: Covariance, rows: Rows) -> Covariance:
    """It is undefined for a coefficient that rests on a row of leverage 1, whose variance is 0 / 0."""
    if not has_leverage(fit) or fit.partialled:
        raise InputError(
            "HC3 errors need each row's leverage, which three or more classes, "
            "absorbed effects, instruments and Cox's model do not give. Use HC1.",
            Fix("errors", ("HC1",)),
        )
    (root,) = classical.unshifted_root()

    inverse = classical.root @ classical.root.T

    def sums(block: Block) -> tuple[Any, Floats]:
        X = block.design
        A = classical.basis.of(X) if isinstance(X, Coded) else classical.whiten(X)
        leverage = A.quadratic_forms(inverse) if isinstance(A, Coded) else (A**2).sum(axis=1)
        leverage *= fit.slopes(block).curvature(0, 0) * (1 if block.precision is None else block.precision)
        full = leverage > FULL_LEVERAGE
        gradients = fit.row_gradients(block, A) * (1 / np.where(full, np.inf, 1 - leverage))[:, None]
        return _squared(gradients, block), (
            (classical.whiten(dense(X[np.flatnonzero(full)])) @ root.T) ** 2
        ).sum(axis=0)

    meat, resting = rows.reduce(sums)
    undefined = np.union1d(np.flatnonzero(resting > 1e-12 * (root**2).sum(axis=1)), classical.undefined)
    return Covariance(
        classical.basis, _sandwiched(classical.root, meat), np.ones(()), tuple(map(int, undefined))
    )
