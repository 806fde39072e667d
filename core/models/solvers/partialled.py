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
    """Least squares with the rows' absorbed effects and, if they have instruments, in two stages.

    Only absorbing needs all the rows at once. The stages are sums.
    """
    if rows.absorbed is None:
        redundant = independent_columns(rows, intercept)[1]
        return _in_stages(rows.changed(partial(_zeroed, list(redundant))), intercept, endogenous, redundant)
    block, width = rows.whole(), rows.width
    columns = [*block.X.T, *([] if block.instruments is None else block.instruments.T), block.y]
    found, redundant = _absorbed(columns, block, block.weights, width)
    X, instruments, y = np.hsplit(found.left, [width, len(columns) - 1])
    left = _like(rows, X, y[:, 0], None if block.instruments is None else instruments)
    fit = _in_stages(left, False, endogenous, redundant)
    fit = _with_effects(
        fit, found, np.r_[-np.nan_to_num(fit.coefficients), np.zeros(instruments.shape[1]), 1]
    )
    assert fit.partialled is not None
    offset = np.zeros(len(rows)) if fit.partialled.offset is None else fit.partialled.offset
    return replace(fit, partialled=replace(fit.partialled, offset=offset - fit.intercept))


def _zeroed(columns: list[int], rows: Rows) -> Rows:
    X = rows.whole().X.copy()
    X[:, columns] = 0
    return _like(rows, X, rows.y, rows.instruments)


def _in_stages(rows: Rows, intercept: bool, endogenous: Bools, redundant: dict[int, tuple[int, ...]]) -> Fit:
    """The `redundant` columns are 0."""
    if rows.instruments is None:
        return _with_statistics(replace(least_squares(rows, intercept)[0], redundant=redundant), rows)
    endogenous = endogenous & ~np.isin(np.arange(rows.width), list(redundant))
    given = rows.changed(partial(_for_first_stages, endogenous))
    stages = _first_stages(given, intercept, rows.instruments.shape[1])
    (fit,) = least_squares(rows.changed(partial(_projected, stages, endogenous, None)), intercept)
    if fit.redundant.keys() != redundant.keys():
        raise InputError("The instruments do not move each endogenous term in a way of its own. Add another.")
    projected = rows.changed(partial(_projected, stages, endogenous, fit))
    stages = [
        _with_statistics(stage, given.changed(partial(_with_target, at))) for at, stage in enumerate(stages)
    ]
    fit = replace(fit, redundant=redundant, first_stages=tuple(stages), first_stage_rows=given)
    return _with_statistics(fit, projected)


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
    X = found.left[:, :-1]  # the offset makes up the rest of each row's η
    return replace(fit, partialled=replace(_like(rows, X, rows.y), offset=eta - fit.linear_predictor(X)))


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


def _for_first_stages(endogenous: Bools, rows: Rows) -> Rows:
    """The other terms and the instruments are the columns, and the endogenous terms are the targets."""
    X = rows.whole().X
    return _like(rows, np.hstack([X[:, ~endogenous], np.asarray(rows.instruments)]), X[:, endogenous])


def _with_target(at: int, rows: Rows) -> Rows:
    return replace(rows, y=rows.y[:, at])


def _first_stages(given: Rows, intercept: bool, instruments: int) -> list[Fit]:
    if not given.y.shape[1]:
        raise InputError("No endogenous feature is estimable, so the instruments have nothing to do.")
    fits = least_squares(given, intercept)
    usable = int((~np.isnan(fits[0].coefficients[-instruments:])).sum())
    if usable < len(fits):
        raise InputError(
            f"There are too few instruments: {count(len(fits), 'endogenous term')}, "
            f"and {usable} that the other "
            "features and any absorbed effects do not already determine. Each such term needs one."
        )
    return fits


def _projected(stages: list[Fit], endogenous: Bools, second: Fit | None, rows: Rows) -> Rows:
    """Put the first stages' predictions in place of the endogenous terms, and their columns as instruments.

    Once the `second` stage is known, an offset makes each row's residual the true one.
    """
    X, given = rows.whole().X, _for_first_stages(endogenous, rows).whole().X
    projected = X.copy()
    projected[:, endogenous] = np.column_stack([stage.linear_predictor(given) for stage in stages])
    offset = second.linear_predictor(X) - second.linear_predictor(projected) if second else None
    return replace(_like(rows, projected, rows.y, given), offset=offset)


def _like(rows: Rows, X: Floats, y: Floats, instruments: Floats | None = None) -> Rows:
    return replace(rows, matrix=X.__getitem__, width=X.shape[1], y=y, offset=None, instruments=instruments)


def _with_effects(fit: Fit, found: Within, mix: Floats) -> Fit:
    intercept, effects = found.split(mix)
    return replace(fit, intercept=np.array(intercept), level_effects=effects)


def _with_statistics(fit: Fit, rows: Rows) -> Fit:
    """Keep the partialled `rows`, take the noise from their residuals, and count the absorbed effects."""

    def squares(block: Block) -> Floats:
        residuals = block.y - fit.linear_predictor(block.design, block.offset)
        return np.array([block.weighted(values**2).sum() for values in (residuals, block.y)])

    assert fit.covariance is not None
    (rss, total), n, basis = rows.reduce(squares).tolist(), rows.count, fit.covariance.basis
    estimated, tested = basis.width + absorbed_df(rows), len(basis.kept)
    if (df := n - estimated) <= 0:
        raise InputError("The terms and the absorbed effects leave no row to spare. Absorb fewer categories.")
    variance = rss / df
    root, slopes = fit.covariance.in_full()[1:, 0][basis.kept], fit.coefficients[basis.kept]
    errors = np.linalg.norm(root, axis=1)
    wald = (np.linalg.lstsq(root / errors[:, None], slopes / errors)[0] ** 2).sum()
    f = wald / tested / variance if variance > 0 else np.nan
    statistics = {"f": f, "f_p_value": float(fdtrc(tested, df, f)), "residual_df": df}
    if rows.absorbed is not None:
        statistics = {"within_r2": 1 - rss / (total or np.nan)} | statistics
    if not fit.first_stages and rss > 0:
        statistics |= criteria(fit.statistics["log_likelihood"], estimated, n)
    covariance = replace(fit.covariance, scale=np.sqrt(variance))
    return replace(fit, covariance=covariance, residual_df=df, statistics=statistics, partialled=rows)
