"""Methods that correct a least-squares fit. They work on its residuals, and on columns made orthonormal,
so that neither the units nor a far origin can cost them digits.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ..rows import Block, Rows
from ..rows.coded import Coded, Matrix
from .covariance import Covariance
from .fit import Fit
from .least_squares import least_squares

MOST_KEPT_CELLS = 25_000_000


@dataclass(frozen=True, eq=False)
class Start:
    """`rows` have the whitened columns as X, and the residuals as y. Coded columns are only shifted."""

    fit: Fit
    whitener: Covariance
    rows: Rows

    @classmethod
    def of(cls, rows: Rows, intercept: bool) -> "Start":
        (fit,) = least_squares(rows, intercept)
        whitener = fit.covariance
        assert whitener is not None

        def columns(X: Matrix) -> Matrix:
            return whitener.basis.of(X) if isinstance(X, Coded) else whitener.whiten(X)

        def whitened(some: Rows) -> Rows:
            residuals = some.gather(lambda block: block.y - fit.linear_predictor(block.design, block.offset))
            found = replace(
                some,
                matrix=lambda at: columns(some.matrix(at)),
                width=whitener.basis.width,
                y=residuals,
                offset=None,
            )
            is_kept = len(some) * found.width <= MOST_KEPT_CELLS
            return replace(found, matrix=found.whole().design.__getitem__) if is_kept else found

        return cls(fit, whitener, rows.changed(whitened))

    def in_basis(self, step: Floats) -> Floats:
        """Express in this basis the coefficients of the columns that `rows` have."""
        return step if isinstance(self.rows.sample(1).whole().design, Coded) else self.whitener.root @ step

    def linear_predictor(self, step: Floats) -> Floats:
        return self.rows.gather(lambda block: block.X @ step)

    def gram(self, weights: Floats) -> Floats:
        """`weights` multiply the rows' own."""

        def products(block: Block) -> Floats:
            W = block.X * np.sqrt(block.weighted(weights[block.at]))[:, None]
            return np.asarray(W.T @ W)

        return self.rows.reduce(products)

    def cross(self, values: Floats) -> Floats:
        return self.rows.reduce(lambda block: block.weighted(values[block.at]) @ block.X)

    def corrected(self, step: Floats, root: Floats, scale: float, statistics: dict[str, float]) -> Fit:
        """`step` is in the columns that `rows` have, and the covariance's `root` in whitened ones.

        Tests are z tests.
        """
        basis = self.whitener.basis
        change = basis.spread_out(basis.unshift() @ self.in_basis(step), 0.0)
        return replace(
            self.fit,
            coefficients=self.fit.coefficients + change[1:],
            intercept=self.fit.intercept + change[0],
            loss=None,
            covariance=Covariance(basis, self.whitener.root @ root, np.array(scale)),
            residual_df=np.inf if self.fit.residual_df else 0,
            statistics=statistics,
        )
