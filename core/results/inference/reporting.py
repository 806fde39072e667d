"""From the coefficients that were fitted to the ones that are reported."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from ...arrays import Floats
from ...design.encoding import Encoding
from ...design.uncentring import uncentred, uncentring_matrix
from ...models.solvers.fit import Fit

INTERCEPT = "(intercept)"


@dataclass(frozen=True, eq=False)
class Reporting:
    """`encoding` has the terms as they are reported. Between ordered classes, cuts replace the intercept."""

    encoding: Encoding
    uncentring_matrix: sparse.csr_array | None
    has_intercept: bool
    cuts: tuple[str, ...]

    @classmethod
    def of(cls, fit: Fit, encoding: Encoding, classes: tuple[str, ...], centred: bool) -> "Reporting":
        cuts = tuple(f"{low}|{high}" for low, high in pairwise(classes)) if fit.link.cuts else ()
        if centred:
            return cls(encoding, None, fit.has_intercept, cuts)
        lost = np.isnan(fit.params[:, 0])
        with np.errstate(all="ignore"):
            uncentring = sparse.csr_array(uncentring_matrix(encoding).multiply(~lost))
        uncentring.eliminate_zeros()
        # A term that is not estimable cannot take a share of another, so then all stay centred.
        if uncentring[np.flatnonzero(lost)].nnz or not np.isfinite(uncentring.data).all():
            return cls(encoding, None, fit.has_intercept, cuts)
        return cls(uncentred(encoding), uncentring if uncentring.nnz else None, fit.has_intercept, cuts)

    @property
    def names(self) -> list[str]:
        return [*[INTERCEPT] * (self.has_intercept and not self.cuts), *self.encoding.names, *self.cuts]

    def placed(self, of_terms: np.ndarray, others: object) -> np.ndarray:
        """A value for each term, among `others` for the intercept or the cuts."""
        first = int(self.has_intercept and not self.cuts)
        every = np.full(len(self.names), others, dtype=of_terms.dtype)
        every[first : first + len(of_terms)] = of_terms
        return every

    def mixed(self, values: Floats, later_cuts: Floats | None) -> Floats:
        """It is linear, so it serves estimates and the roots of their covariance alike.

        `values` is (1 + terms, scores, any), and `later_cuts` is (cuts, any).
        """
        if self.uncentring_matrix is not None:
            values = values + (self.uncentring_matrix @ values.reshape(len(values), -1)).reshape(values.shape)
        if not self.cuts:
            return values[int(not self.has_intercept) :]
        later = np.zeros((0, values.shape[2])) if later_cuts is None else later_cuts
        return np.concatenate([values[1:], -values[:1], later[:, None] - values[0]])

    def estimates(self, fit: Fit) -> Floats:
        """(names, scores)."""
        return self.mixed(fit.params[:, :, None], np.array(fit.link.cuts[1:]).reshape(-1, 1))[:, :, 0]

    def errors(self, fit: Fit) -> Floats:
        if (covariance := fit.covariance) is None:
            return np.full((len(self.names), fit.params.shape[1]), np.nan)
        root = self.mixed(covariance.in_full(), covariance.cuts)
        return np.asarray(np.linalg.norm(root, axis=2) * covariance.scale)
