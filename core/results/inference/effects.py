"""Effects in the user's units: average marginal effects, and predictions with their standard errors.

Both follow by the delta method from the prediction's gradient by the coefficients.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.column import Column
from ...data.table import Table
from ...design.encoders import Category
from ...design.encoding import Encoding, is_wide
from ...models.rows import Rows
from ...models.solvers.fit import Fit
from ...progress import checkpoint
from .contrasts import Contrast, Contrasts
from .terms import inference

EFFECT_COLUMNS = ["term", "estimate", "std_error", "statistic", "p_value", "lower", "upper", "rows"]
# Rows × terms × effects, and rows × terms. Past either, effects are averaged over a sample.
MOST_WORK, MOST_CELLS, FEWEST_ROWS = 2e9, 10_000_000, 200


@dataclass(frozen=True, eq=False)
class Averager:
    fit: Fit
    encoding: Encoding
    table: Table
    X: Floats
    eta: Floats
    weights: Floats
    slopes: Floats  # of η by the coefficients. Absorbed effects move with those, and take up part of X

    @classmethod
    def over(cls, fit: Fit, encoding: Encoding, table: Table, rows: Rows) -> "Averager":
        """`rows` are those of the table."""
        block = rows.whole()
        weights = np.ones(len(rows)) if block.weights is None else block.weights
        slopes = (
            fit.partialled.sample(len(rows)).whole().X if fit.partialled and fit.level_effects else block.X
        )
        return cls(fit, encoding, table, block.X, fit.linear_predictor_in(block), weights, slopes)

    def with_fit(self, fit: Fit) -> "Averager":
        """Return the same average under other coefficients."""
        moved = fit.linear_predictor(self.X) - self.fit.linear_predictor(self.X)
        return replace(self, fit=fit, eta=self.eta + moved)

    def effect(self, contrast: Contrast) -> tuple[Floats, Floats]:
        """Return the estimate and its standard error, for each outcome."""
        checkpoint()
        known = self.weights * np.isfinite(contrast.per)
        shares = np.nan_to_num(known / contrast.per) / (known.sum() or np.nan)
        moved = {column.name for column in contrast.to}
        holding = [at for at, encoder in enumerate(self.encoding.encoders) if moved & set(encoder.columns)]
        columns = np.concatenate([self.encoding.groups[at] for at in holding])
        changed = Encoding(tuple(self.encoding.encoders[at] for at in holding))
        start, to = (
            changed.matrix(self.table.with_columns(*state), np.arange(len(shares)))
            for state in (contrast.start, contrast.to)
        )
        before, after = (self._summed(columns, matrix - self.X[:, columns], shares) for matrix in (start, to))
        estimate, by_ones, by_X = (new - old for new, old in zip(after, before, strict=True))
        if np.isnan(self.fit.coefficients[columns[(start != to).any(axis=0)]]).all():  # it is not estimable
            return estimate * np.nan, estimate * np.nan
        if self.fit.smoothed:
            about_the_mean = by_X - by_ones[:, :, None] * self.X.mean(axis=0)
            return estimate, _posterior_errors(self.fit.smoothed.covariances, about_the_mean)
        return estimate, delta_errors(self.fit, by_ones, by_X)

    def of_levels(self, category: Category, terms: Ints) -> tuple[Floats, Floats]:
        """Return every level's effect and error at once, for a category that no other term depends on."""
        own, n_etas, shares = self.X[:, terms], self.fit.params.shape[1], self.weights / self.weights.sum()
        coefficients = np.concatenate(
            [np.zeros_like(self.fit.coefficients[:1])] * category.has_baseline
            + [self.fit.coefficients[terms]]
        )
        rest, others = self.eta - own @ np.nan_to_num(self.fit.coefficients[terms]), self.slopes.copy()
        others[:, terms] -= own
        expected, slopes = map(
            np.array,
            zip(
                *(self.fit.link.expected(rest + shift) for shift in np.nan_to_num(coefficients)), strict=True
            ),
        )
        slopes = np.moveaxis(slopes, 1, -1) * shares
        by_ones, by_X = slopes.sum(axis=-1), np.tensordot(slopes[:, :, :n_etas], others, 1)
        levels = np.arange(len(terms)) + category.has_baseline
        by_X[levels, :, :, terms] += by_ones[levels, :, :n_etas]
        estimates, by_ones, by_X = (each[1:] - each[0] for each in (shares @ expected, by_ones, by_X))
        errors = delta_errors(self.fit, np.concatenate(by_ones), np.concatenate(by_X)).reshape(
            estimates.shape
        )
        is_lost = np.isnan(coefficients).reshape(len(coefficients), -1).all(axis=1)
        unknown = np.where(is_lost[1:] & (is_lost[0] or category.has_baseline), np.nan, 0)[:, None]
        return estimates + unknown, errors + unknown

    def mean(self, state: tuple[Column, ...]) -> tuple[Floats, Floats, Floats]:
        """Return the average prediction with these columns in place of the rows' own, and its gradients."""
        X = self.encoding.matrix(self.table.with_columns(*state), np.arange(len(self.X)))
        return self._summed(np.arange(X.shape[1]), X - self.X, self.weights / self.weights.sum())

    def _summed(self, columns: Ints, change: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
        """The predictions, and their gradients by the intercepts and cuts, and by the weights."""
        expected, slopes = self.fit.link.expected(
            self.eta + change @ np.nan_to_num(self.fit.coefficients[columns])
        )
        slopes = (slopes * shares[:, None, None]).transpose(1, 2, 0)
        by_eta = slopes[:, : self.fit.params.shape[1]]
        by_X = by_eta @ self.slopes
        by_X[:, :, columns] += by_eta @ change
        return shares @ expected, slopes.sum(axis=2), by_X


def training_sample(fit: Fit, encoding: Encoding, classes: int) -> int:
    """How many training rows the effects can afford to be averaged over."""
    size = (fit.params.size + 5) * max(classes, 1)
    contrasts = sum(encoder.width if isinstance(encoder, Category) else 1 for encoder in encoding.encoders)
    return max(int(min(MOST_WORK / size / max(contrasts, 1), MOST_CELLS / size)), FEWEST_ROWS)


def marginal_effects(fit: Fit, contrasts: Contrasts, rows: Rows, classes: tuple[str, ...]) -> pd.DataFrame:
    """`rows` are those of the contrasts' table. Of two classes, the effects on the second alone."""
    if classes and not fit.link.has_probabilities:
        return pd.DataFrame(columns=EFFECT_COLUMNS)
    averager = Averager.over(fit, contrasts.encoding, contrasts.table, rows)
    found = [
        (name, term, estimate, error)
        for term, estimates, errors in _each_effect(averager, contrasts)
        for name, estimate, error in list(zip(classes or ("",), estimates, errors, strict=True))[
            len(classes) == 2 :
        ]
    ]
    effects = pd.DataFrame(found, columns=["class", "term", "estimate", "std_error"])
    if fit.covariance is None:  # a posterior gives no p-value
        effects["std_error"] = np.nan
    effects = effects.assign(
        **inference(
            effects["estimate"].to_numpy(float), effects["std_error"].to_numpy(float), fit.residual_df
        ),
        rows=len(rows),
    )
    return effects[["class"] * (len(classes) > 2) + EFFECT_COLUMNS]


def _each_effect(averager: Averager, contrasts: Contrasts) -> Iterator[tuple[str, Floats, Floats]]:
    encoding = averager.encoding
    for name in contrasts.free_columns():
        holding = [
            pair for pair in zip(encoding.encoders, encoding.groups, strict=True) if name in pair[0].columns
        ]
        is_alone = len(holding) == len(contrasts.followed(contrasts.table[name])) == 1
        if is_alone and is_wide(category := holding[0][0]) and not averager.fit.smoothed:
            terms = (f"{name}={label}" for label in category.labels[1:])
            yield from zip(terms, *averager.of_levels(category, holding[0][1]), strict=True)
        else:
            yield from ((contrast.term, *averager.effect(contrast)) for contrast in contrasts.of(name))


def delta_errors(fit: Fit, by_ones: Floats, by_X: Floats) -> Floats:
    """From gradients: (any, scores + later cuts) by intercepts and cuts, and (any, scores, terms)
    by weights.
    """
    if (covariance := fit.covariance) is None or fit.separation or fit.baselines:
        return np.full(len(by_ones), np.nan)
    basis, n_etas = covariance.basis, by_X.shape[1]
    by_intercepts, by_cuts = by_ones[:, :n_etas, None], by_ones[:, n_etas:]
    in_basis = [*[by_intercepts] * basis.intercept, by_X[:, :, basis.kept] - by_intercepts * basis.shift]
    gradient = np.hstack([np.concatenate(in_basis, axis=2).reshape(len(by_ones), -1), by_cuts])
    return np.asarray(np.linalg.norm(gradient @ covariance.whole_root, axis=1) * covariance.scale)


def _posterior_errors(covariances: Floats, gradients: Floats) -> Floats:
    """Of three or more classes, the first has coefficients too, which the others are measured from."""
    if len(covariances) > 1:
        gradients = np.concatenate([-gradients.sum(axis=1, keepdims=True), gradients], axis=1)
    by_class = gradients.swapaxes(0, 1)
    return np.asarray(np.sqrt(np.maximum(((by_class @ covariances) * by_class).sum(axis=(0, 2)), 0)))


def band(fit: Fit, X: Floats, linear_predictor: Floats, outcome: int) -> tuple[Floats, Floats, Floats]:
    """One outcome's prediction, and the ends of its confidence band.

    The band is made on the link's scale, so that it stays within what is possible.
    """
    expected, slopes = (found[:, outcome] for found in fit.link.expected(linear_predictor))
    errors = delta_errors(fit, slopes, slopes[:, : fit.params.shape[1], None] * X[:, None])
    errors = errors * np.nan if fit.level_effects else errors  # they would leave out those of the effects
    reach = inference(np.zeros(len(X)), errors, fit.residual_df)["upper"] * np.array([[-1], [1]])
    with np.errstate(all="ignore"):
        eta = fit.link.link(expected)
        ends = fit.link.inverse(eta + reach / fit.link.slope(eta))
    return expected, ends[0], ends[1]
