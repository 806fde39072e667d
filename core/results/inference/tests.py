"""Tests of several terms at once: the type II ANOVA table, a joint test, and the overall F."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import special

from ...arrays import Floats
from ...design.encoders import Product
from ...design.encoding import Encoding
from ...lazy import lazy
from ...models.families.registry import family_of
from ...models.rows import Rows
from ...models.solvers.fit import Fit
from ...progress import checkpoint
from ...spec import Spec

# Refits × rows × terms². Past this, about ten seconds' work, likelihood ratios give way to Wald tests.
MOST_REFITTING = 5e9
ANOVA_COLUMNS = ["feature", "df", "statistic", "p_value", "test"]
Groups = frozenset[int]  # positions among the encoders


@dataclass(frozen=True)
class Test:
    df: int
    statistic: float
    p_value: float
    test: str


@dataclass(frozen=True, eq=False)
class Tester:
    """`fit` has the chosen errors.

    `refitted` gives the tester of the same model with its terms in another order.
    """

    fit: Fit
    encoding: Encoding
    rows: Rows
    spec: Spec
    errors: str
    refitted: "Callable[[Encoding], Tester]"
    _deviances: dict[Groups, float] = field(default_factory=dict)

    def anova(self) -> pd.DataFrame:
        """Each feature is tested beside all the others, but without the products that hold it."""
        encoders, table = self.encoding.encoders, []
        for at, encoder in enumerate(encoders if self.fit.covariance else ()):
            products = frozenset(
                k
                for k, other in enumerate(encoders)
                if isinstance(other, Product) and encoder.name in other.columns
            )
            table.append({"feature": encoder.name, **vars(self._test(frozenset({at}), products - {at}))})
        return pd.DataFrame(table, columns=ANOVA_COLUMNS)

    def joint(self, features: Collection[str]) -> Test:
        """That these features, with every term that holds one of them, have no effect."""
        holding = (
            at for at, encoder in enumerate(self.encoding.encoders) if set(encoder.columns) & set(features)
        )
        return self._test(frozenset(holding), frozenset())

    def _test(self, tested: Groups, absent: Groups) -> Test:
        """A redundant term may stand in for a tested one.

        Then the tested ones must be those that give way.
        """
        order = sorted(range(len(self.encoding.groups)), key=lambda at: (at in absent, at in tested))
        turn = {
            int(column): (at in absent, at in tested) for at in order for column in self.encoding.groups[at]
        }
        if not any(turn[part] > turn[lost] for lost, parts in self.fit.redundant.items() for part in parts):
            return self._test_as_fitted(tested, absent)
        other = self.refitted(Encoding(tuple(self.encoding.encoders[at] for at in order)))
        return other._test_as_fitted(frozenset(map(order.index, tested)), frozenset(map(order.index, absent)))

    def _test_as_fitted(self, tested: Groups, absent: Groups) -> Test:
        df, residual_df = len(self._columns(tested)) * self.fit.params.shape[1], self.fit.residual_df
        worsening = self._deviance if self._refits else self._wald
        statistic = max(worsening(tested | absent) - worsening(absent), 0.0) if df else np.nan
        if self._refits or not np.isfinite(residual_df):
            name = "likelihood ratio χ²" if self._refits else "Wald χ²"
            return Test(df, statistic, float(special.chdtrc(df, statistic)), name)
        f = statistic / max(df, 1)
        is_exact = self.errors == "classical" and not (
            family_of(self.spec).likelihood or self.fit.first_stages or self.fit.imputed
        )
        return Test(df, f, float(special.fdtrc(df, residual_df, f)), "F" if is_exact else "Wald F")

    @lazy
    def _refits(self) -> bool:
        work = len(self.encoding.encoders) * (len(self.rows) + 2000) * (self.fit.params.size + 10) ** 2
        return (
            bool(family_of(self.spec).likelihood)
            and self.errors == "classical"
            and self.fit.is_direct
            and work <= MOST_REFITTING
        )

    def _columns(self, groups: Collection[int]) -> list[int]:
        return [
            int(at)
            for group in sorted(groups)
            for at in self.encoding.groups[group]
            if at not in self.fit.redundant
        ]

    def _deviance(self, without: Groups) -> float:
        if without not in self._deviances and (likelihood := family_of(self.spec).likelihood):
            kept = np.array(self._columns(set(range(len(self.encoding.groups))) - without), dtype=int)
            self._deviances[without] = -2 * likelihood(self.fit, self.rows.with_columns(kept))
        return self._deviances[without]

    @lazy
    def _root(self) -> Floats:
        assert self.fit.covariance is not None
        return self.fit.covariance.in_full()[1:] * self.fit.covariance.scale

    def _wald(self, without: Groups) -> float:
        """For least squares with classical errors, this is exactly the rise in RSS over the variance."""
        checkpoint()
        if not (columns := self._columns(without)):
            return 0.0
        root = self._root[columns].reshape(-1, self._root.shape[2])
        errors = np.linalg.norm(root, axis=1)
        if not (errors > 0).all():
            return np.nan
        vectors, lengths, _ = np.linalg.svd(root / errors[:, None], full_matrices=False)
        # Clusters cannot test more terms than there are of them, less one.
        if self.errors == "clustered" and (len(root) > self.fit.residual_df or lengths[-1] < 1e-7):
            return np.nan
        return float(((vectors.T @ (self.fit.params[1:][columns].ravel() / errors) / lengths) ** 2).sum())
