"""Fits whose columns are changed before the regression: by absorbed effects, or by instruments.

Each keeps those `partialled` columns, so the sandwich needs to know nothing more of it.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import fdtrc, gammaln, xlogy

from ...arrays import Bools, Floats
from ...notes import InputError
from ...progress import checkpoint
from ...words import count
from ..links import LogOfMean
from ..rows import Block, Rows
from ..rows.group_sums import absorbed_df
from .absorbing import Within, explained_away, within
from .factor import independent_columns
from .fit import Fit
from .least_squares import least_squares
from .losses import count_loss
from .newton import criteria

MOST_STEPS, SETTLED = 60, 1e-9


def partialled_least_squares(rows: Rows, intercept: bool, endogenous: Bools) -> Fit:
    """Least squares with the rows' absorbed effects and, if they have instruments, in two stages."""
    block, width = rows.whole(), rows.width
    columns = [*block.X.T, *([] if block.instruments is None else block.instruments.T), block.y]
    if block.absorbed is None:
        found, Z, redundant = None, np.array(columns).T, independent_columns(rows, intercept)[1]
        Z[:, list(redundant)] = 0
    else:
        found, redundant = _absorbed(columns, block, block.weights, width)
        Z, intercept = found.left, False
    X, y, endogenous = Z[:, :width], Z[:, -1], endogenous & ~np.isin(np.arange(width), list(redundant))
    stages, projected = (
        ((), X)
        if block.instruments is None
        else _first_stages(rows, X, Z[:, width:-1], intercept, endogenous)
    )
    (fit,) = least_squares(_like(rows, projected, y), intercept)
    if stages and fit.redundant.keys() != redundant.keys():
        raise InputError("The instruments do not move each endogenous term in a way of its own. Add another.")
    residuals = y - fit.linear_predictor(X)
    fit = _with_statistics(replace(fit, redundant=redundant, first_stages=stages), rows, y, residuals)
    mix = np.r_[-np.nan_to_num(fit.coefficients), np.zeros(Z.shape[1] - width - 1), 1]
    return _keeping(_with_effects(fit, found, mix) if found else fit, rows, projected, block.y - residuals)


def absorbed_poisson(rows: Rows) -> Fit:
    """Poisson regression by iteratively reweighted least squares, with the effects absorbed in each step."""
    block = rows.whole()
    y, X, offset = block.y, block.X, 0.0 if block.offset is None else block.offset
    eta, deviance = np.log((y + y.mean()) / 2), np.inf
    for _ in range(MOST_STEPS):
        checkpoint()
        mean = np.exp(eta)
        working = eta + (y - mean) / mean
        found, redundant = _absorbed([*X.T, working - offset], block, block.weighted(mean), rows.width)
        step_rows = Rows.of(found.left[:, :-1], found.left[:, -1], precision=block.weighted(mean))
        (fit,) = least_squares(step_rows, False)
        mix = np.r_[-np.nan_to_num(fit.coefficients), 1]
        step = working - found.left @ mix - eta
        if np.abs(step).max() < SETTLED:
            return _as_poisson(_with_effects(replace(fit, redundant=redundant), found, mix), rows, found, eta)
        while (
            not _deviance(block, eta + step) <= deviance * (1 + 1e-9) + 1e-9 and np.abs(step).max() > SETTLED
        ):
            step /= 2
        deviance = _deviance(block, eta := eta + step)
        if eta.min() < eta.max() - 45:
            break
    raise InputError(
        "The terms and the absorbed effects pick out rows whose count is always 0, so there is no finite "
        "estimate. Pool or leave out the rare level that does so."
    )


def _deviance(block: Block, eta: Floats) -> float:
    mean = np.exp(np.clip(eta, -300, 300))
    return float(block.weighted(2 * (xlogy(block.y, block.y / mean) - block.y + mean)).sum())


def _as_poisson(fit: Fit, rows: Rows, found: Within, eta: Floats) -> Fit:
    assert fit.covariance is not None
    block, estimated = rows.whole(), fit.covariance.basis.width + absorbed_df(rows)
    log_likelihood = float(block.weighted(block.y * eta - np.exp(eta) - gammaln(block.y + 1)).sum())
    statistics = {"deviance": _deviance(block, eta), **criteria(log_likelihood, estimated, rows.count)}
    fit = replace(
        fit,
        link=LogOfMean(),
        loss=partial(count_loss, 0.0),
        covariance=replace(fit.covariance, scale=np.ones(())),
        residual_df=np.inf,
        statistics=statistics | {"residual_df": rows.count - estimated},
    )
    return _keeping(fit, rows, found.left[:, :-1], eta)


def _absorbed(
    columns: list[Floats], block: Block, weights: Floats | None, terms: int
) -> tuple[Within, dict[int, tuple[int, ...]]]:
    """The last column is the target. Any other with nothing left becomes 0, so that solvers pass it over."""
    assert block.absorbed is not None
    found = within(columns, block.absorbed, weights)
    redundant = explained_away(found.left[:, :terms], found.squares[:terms], weights)
    if len(redundant) == terms:
        raise InputError("No feature varies within the absorbed groups, so there is nothing to estimate.")
    instruments = explained_away(found.left[:, terms:-1], found.squares[terms:-1], weights)
    found.left[:, [*redundant, *(terms + at for at in instruments)]] = 0
    return found, redundant


def _first_stages(
    rows: Rows, X: Floats, instruments: Floats, intercept: bool, endogenous: Bools
) -> tuple[tuple[Fit, ...], Floats]:
    """Return a fit for each endogenous term, and X with their predictions in place of those terms."""
    if not endogenous.any():
        raise InputError("No endogenous feature is estimable, so the instruments have nothing to do.")
    given, stages, projected = np.hstack([X[:, ~endogenous], instruments]), [], X.copy()
    fits = least_squares(_like(rows, given, X[:, endogenous]), intercept)
    usable = int((~np.isnan(fits[0].coefficients[-instruments.shape[1] :])).sum())
    if usable < len(fits):
        raise InputError(
            f"There are too few instruments: {count(len(fits), 'endogenous term')}, "
            f"and {usable} that the other "
            "features and any absorbed effects do not already determine. Each such term needs one."
        )
    for at, fit in zip(np.flatnonzero(endogenous), fits, strict=True):
        projected[:, at] = fit.linear_predictor(given)
        fit = _with_statistics(fit, rows, X[:, at], X[:, at] - projected[:, at])
        stages.append(replace(fit, partialled=_like(rows, given, X[:, at])))
    return tuple(stages), projected


def _like(rows: Rows, X: Floats, y: Floats) -> Rows:
    return replace(rows, matrix=X.__getitem__, width=X.shape[1], y=y, offset=None, instruments=None)


def _with_effects(fit: Fit, found: Within, mix: Floats) -> Fit:
    intercept, effects = found.split(mix)
    return replace(fit, intercept=np.array(intercept), level_effects=effects)


def _keeping(fit: Fit, rows: Rows, X: Floats, eta: Floats) -> Fit:
    """The offset makes up the rest of each row's η, so that its residual is the true one."""
    return replace(fit, partialled=replace(_like(rows, X, rows.y), offset=eta - fit.linear_predictor(X)))


def _with_statistics(fit: Fit, rows: Rows, y: Floats, residuals: Floats) -> Fit:
    """Take the noise from the true `residuals`, and count the absorbed effects. `y` is less those effects."""
    assert fit.covariance is not None
    block, n, basis = rows.without_X().whole(), rows.count, fit.covariance.basis
    estimated, tested = basis.width + absorbed_df(rows), len(basis.kept)
    if (df := n - estimated) <= 0:
        raise InputError("The terms and the absorbed effects leave no row to spare. Absorb fewer categories.")
    variance = (rss := float(block.weighted(residuals) @ residuals)) / df
    root, slopes = fit.covariance.in_full()[1:, 0][basis.kept], fit.coefficients[basis.kept]
    errors = np.linalg.norm(root, axis=1)
    wald = (np.linalg.lstsq(root / errors[:, None], slopes / errors)[0] ** 2).sum()
    f = wald / tested / variance if variance > 0 else np.nan
    statistics = {"f": f, "f_p_value": float(fdtrc(tested, df, f)), "residual_df": df}
    if block.absorbed is not None:
        statistics = {"within_r2": 1 - rss / (float(block.weighted(y) @ y) or np.nan)} | statistics
    if not fit.first_stages and rss > 0:
        statistics |= criteria(fit.statistics["log_likelihood"], estimated, n)
    covariance = replace(fit.covariance, scale=np.sqrt(variance))
    return replace(fit, covariance=covariance, residual_df=df, statistics=statistics)
