"""A second fit of a model with absorbed effects or instruments.

statsmodels has no absorbed effects, so scipy's LSMR takes them out first. A Poisson fit is held to one more
scoring step, which leaves only the best fit where it is.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...arrays import Floats, Ints, unrolled
from ...design.panels import endogenous_terms
from ...models.families.errors import errors_of
from ...models.families.reference import clustered_covariance
from ...models.rows import Rows
from ...models.rows.group_sums import absorbed_df, clusterings_of
from ...notes import InputError
from ...progress import checkpoint
from ..analysis import Analysis
from .standardised import MOST_CASES, digits


def method_of(analysis: Analysis) -> str:
    fit = analysis.model.fit
    method = "IV2SLS" if fit.first_stages else "a scoring step by OLS" if fit.link.ratio else "OLS"
    return method + ", after scipy's LSMR took out the absorbed effects" * bool(fit.level_effects)


def partialled_side_by_side(analysis: Analysis) -> tuple[pd.DataFrame, dict[str, int]]:
    fit, (rows, eta) = analysis.model.fit, _cases(analysis)
    block, kept, is_count = rows.whole(), ~np.isnan(fit.coefficients), bool(fit.link.ratio)
    mean = np.exp(eta) if is_count else np.ones(len(eta))
    ours = (block.y - mean) / mean if is_count else block.y - eta
    roots, target = np.sqrt(block.weighted(mean)), eta + ours - (0 if block.offset is None else block.offset)
    given = np.column_stack(
        [block.X[:, kept], *([] if block.instruments is None else [block.instruments]), target]
    )
    centre = given.mean(axis=0) * (fit.has_intercept or block.absorbed is not None)
    scales = np.where((spread := np.abs(given - centre).mean(axis=0)) > 0, spread, 1)
    Z = (given - centre) / scales * roots[:, None]
    Z = Z if block.absorbed is None else _without_levels(Z, block.absorbed, roots)
    width, ones = int(kept.sum()), [roots[:, None]] * fit.has_intercept
    exogenous = Z[:, :width][:, ~endogenous_terms(analysis.model.encoding, analysis.spec)[kept]]
    instruments = np.hstack([*ones, exogenous, Z[:, width:-1]]) if fit.first_stages else None
    result, projected = _fitted(Z[:, -1] * scales[-1], np.hstack([*ones, Z[:, :width]]), instruments)
    covariance = _covariance(result, projected, rows, errors_of(analysis.spec), is_count)
    to_units = np.zeros((1 + len(kept), 1 + width))
    to_units[0] = np.r_[1, -centre[:width] / scales[:width]]
    to_units[1 + np.flatnonzero(kept), 1:] = np.diag(1 / scales[:width])
    params = result.params + np.r_[[centre[-1]] * fit.has_intercept, np.zeros(width)]
    size = 1.0 if is_count else scales[-1]
    table, found = terms_beside(analysis, to_units[:, int(not fit.has_intercept) :], params, covariance, size)
    return table, found | {"predictions": digits(ours - result.resid / roots, size)}


def _cases(analysis: Analysis) -> tuple[Rows, Floats]:
    rows = analysis.task().rows
    if rows.count > MOST_CASES:
        raise InputError(f"statsmodels would need over {MOST_CASES:,} cases written out.")
    cases = np.arange(len(rows)) if rows.frequency is None else unrolled(rows.frequency, int(rows.count))
    return replace(rows, frequency=None).take(cases), analysis.train.eta[cases]


def _without_levels(Z: Floats, absorbed: Ints, roots: Floats) -> Floats:
    from scipy.sparse.linalg import lsmr

    places = np.arange(len(Z))
    sizes = (np.sqrt(np.bincount(codes, roots**2))[codes] for codes in absorbed.T)
    dummies = sparse.hstack(
        [
            sparse.csr_array((roots / size, (places, codes)))
            for codes, size in zip(absorbed.T, sizes, strict=True)
        ]
    )
    left = []
    for column in Z.T:
        checkpoint()
        effects, ending, *_ = lsmr(dummies, column, atol=1e-14, btol=1e-14, conlim=1e12, maxiter=5000)
        if ending == 7:
            raise InputError("LSMR did not converge.")
        left.append(column - dummies @ effects)
    return np.column_stack(left)


def _fitted(y: Floats, X: Floats, instruments: Floats | None) -> tuple[Any, Floats]:
    from scipy.linalg import orth
    from statsmodels.regression.linear_model import OLS
    from statsmodels.sandbox.regression.gmm import IV2SLS

    if instruments is None:
        return OLS(y, X).fit(), X
    result = IV2SLS(y, X, orth(instruments, 1e-8)).fit()
    return result, result.exog_hat


def _covariance(result: Any, X: Floats, rows: Rows, errors: str, is_count: bool) -> Floats:
    from statsmodels.stats.sandwich_covariance import cov_white_simple

    bread, gradients, n = np.linalg.inv(X.T @ X), X * result.resid[:, None], len(X)
    k = X.shape[1] + absorbed_df(rows, errors == "clustered")
    if errors == "clustered":
        return clustered_covariance(gradients, bread, clusterings_of(rows), k)
    if errors == "HC1":
        return np.asarray(cov_white_simple((gradients, bread), use_correction=False) * n / (n - k))
    return np.asarray(bread * (1 if is_count else result.resid @ result.resid / (n - k)))


def terms_beside(
    analysis: Analysis, to_units: Floats, params: Floats, covariance: Floats, size: float
) -> tuple[pd.DataFrame, dict[str, int]]:
    known = analysis.terms["estimate"].notna().to_numpy()
    reported = analysis.inference.reporting.mixed(to_units[:, None], None)[known, 0]
    table, floor = analysis.terms.loc[known, ["term", "estimate"]], 1e-3 * size * np.abs(reported).sum(axis=1)
    table["their_estimate"] = theirs = reported @ params
    found = {"coefficients": digits(table["estimate"].to_numpy() - theirs, np.maximum(np.abs(theirs), floor))}
    if analysis.model.fit.covariance:
        table["std_error"] = analysis.terms["std_error"]
        table["their_std_error"] = errors = np.sqrt((reported @ covariance * reported).sum(axis=1))
        found["standard errors"] = digits(table["std_error"].to_numpy() - errors, np.maximum(errors, floor))
    return table, found
