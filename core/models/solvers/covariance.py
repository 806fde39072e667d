"""The covariance of a fit's coefficients."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, StoredFloats
from .basis import Basis


@dataclass(frozen=True, eq=False)
class Covariance:
    """`scale`² · `root` `root`ᵀ, for the basis's coefficients, one score's after another.

    A root in shifted coordinates keeps the digits that the plain matrix would lose to a timestamp.
    Several targets share one root, and have a scale each. `undefined` has the places that have no variance.
    `cuts` continues the root, with a row for each later cut between ordered classes.
    """

    basis: Basis
    root: StoredFloats
    scale: StoredFloats
    undefined: tuple[int, ...] = ()
    cuts: StoredFloats | None = None

    @property
    def whole_root(self) -> Floats:
        return self.root if self.cuts is None else np.vstack([self.root, self.cuts])

    def with_whole_root(self, root: Floats) -> "Covariance":
        size = len(self.root)
        return Covariance(
            self.basis, root[:size], np.ones(()), self.undefined, root[size:] if len(root) > size else None
        )

    def unshifted_root(self) -> Floats:
        """(scores, coefficients of the kept columns of [1, X], directions)."""
        return self.basis.unshifted(self.root.reshape(-1, self.basis.width, self.root.shape[1]))

    def matrix(self) -> Floats:
        """In the user's units, for each score's intercept and weights in turn. NaN where there is none."""
        root = np.concatenate(self.in_full().swapaxes(0, 1)) * self.scale
        return np.asarray(root @ root.T)

    def errors(self) -> Floats:
        """(1 + columns of X, scores or targets)."""
        return np.asarray(np.linalg.norm(self.in_full(), axis=2) * self.scale)

    def whiten(self, X: Floats) -> Floats:
        """Transform X so that a row's squared length is the variance of its one η, before `scale`."""
        return self.basis.express(X) @ self.root

    def in_full(self) -> Floats:
        """(1 + columns of X, scores, directions), before `scale`."""
        root = self.unshifted_root()
        root.reshape(-1, root.shape[2])[list(self.undefined)] = np.nan
        return self.basis.spread_out(root.swapaxes(0, 1), np.nan)


def root_of(matrix: Floats, inverse: bool = False) -> Floats:
    """T with T Tᵀ the matrix, or its inverse. A unit diagonal comes first, so that units do not matter."""
    scale = np.sqrt(np.maximum(np.diag(matrix), 1e-300))[:, None]
    values, vectors = np.linalg.eigh(matrix / scale / scale.T)
    lengths = np.sqrt(np.maximum(values, 0) + 1e-14 * inverse)
    return np.asarray(vectors / lengths / scale if inverse else vectors * lengths * scale)
