"""Rubin's rules: one fit from the fits to several imputed tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...notes import Fix, InputError
from .covariance import Covariance, root_of
from .fit import Fit


def pooled(fits: Sequence[Fit]) -> Fit:
    """The variance is the mean of theirs, plus that between them."""
    first, many, params = fits[0], len(fits), np.array([fit.params for fit in fits])
    covariances = [fit.covariance for fit in fits if fit.covariance and not fit.separation]
    if len(covariances) < many or any(fit.redundant.keys() != first.redundant.keys() for fit in fits):
        raise InputError(
            "In some imputed tables a term has no finite estimate, "
            "so they cannot be pooled. Use fewer terms.",
            Fix("no imputing"),
        )
    basis, mean = covariances[0].basis, params.mean(axis=0)
    between = (params - mean)[:, np.r_[np.arange(int(basis.intercept)), 1 + basis.kept]].T
    within = (covariance.unshifted_root() * covariance.scale / np.sqrt(many) for covariance in covariances)
    root = np.concatenate([*within, between * np.sqrt((1 + 1 / many) / (many - 1))], axis=2)
    root[:, 0] += basis.shift @ root[:, 1:] if basis.intercept else 0
    root = root.reshape(-1, root.shape[2])
    undefined = tuple(sorted({at for covariance in covariances for at in covariance.undefined}))
    fit = replace(
        first,
        coefficients=mean[1:].reshape(first.coefficients.shape),
        intercept=mean[0].reshape(np.shape(first.intercept)),
        covariance=Covariance(basis, root_of(np.nan_to_num(root @ root.T)), np.ones(()), undefined),
        statistics={"imputations": many} | {k: v for k, v in first.statistics.items() if k == "residual_df"},
        imputed=tuple(fits),
    )
    return replace(
        fit, residual_df=float(np.fmin.reduce(pooled_df(params, fit.errors, first.residual_df), None))
    )


def pooled_df(estimates: Floats, errors: Floats, complete_df: float) -> Floats:
    """Return Barnard and Rubin's degrees of freedom. `estimates` has a row for each imputation."""
    many = len(estimates)
    share = np.clip((1 + 1 / many) * estimates.var(axis=0, ddof=1) / errors**2, 1e-12, 1 - 1e-12)
    observed = complete_df * (1 - 2 / (complete_df + 3)) * (1 - share)
    return np.asarray(1 / (share**2 / (many - 1) + 1 / observed))
