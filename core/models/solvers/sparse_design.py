"""A design matrix that is mostly zeros, kept as its other entries alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ...arrays import Bools, Floats, row_blocks
from ..rows import Block, Rows
from .moments import spread_of


@dataclass(frozen=True, eq=False)
class SparseDesign:
    """`A` is [(X − centre) / scales, 1].

    The columns that run from 0 to 1 stay as they are, and so stay sparse.
    """

    A: sparse.csr_array
    centre: Floats
    scales: Floats

    @classmethod
    def of(cls, rows: Rows, unit_scale: Bools) -> "SparseDesign":
        dense = np.flatnonzero(~unit_scale)

        def split(block: Block) -> tuple[list[sparse.csr_array], list[Floats]]:
            present = block.X.T != 0
            present[dense] = True
            places = np.flatnonzero(present)
            starts = np.searchsorted(places, np.arange(rows.width + 1) * len(block.y))
            entries = (block.X.T.ravel()[places], places % len(block.y), starts)
            return [sparse.csc_array(entries, shape=block.X.shape).tocsr()], [block.X[:, dense]]

        blocks, numbers = replace(rows, block_cells=max(rows.block_cells, 2_000_000)).reduce(split)
        spread = spread_of(replace(rows, matrix=np.vstack(numbers).__getitem__, width=len(dense)))
        centre, scales, X = np.zeros(rows.width), np.ones(rows.width), sparse.vstack(blocks, format="csr")
        centre[dense], scales[dense] = spread.mean, spread.scale
        X.data = (X.data - centre[X.indices]) / scales[X.indices]
        A = sparse.hstack([X, sparse.csr_array(np.ones((len(rows), 1)))], format="csr")
        return cls(A.sorted_indices(), centre, scales)

    def add_gram(self, weights: Floats, upper: Floats) -> None:
        """Adds Aᵀ diag(weights) A to an upper triangle."""
        from .loops import HAS_NUMBA, add_sparse_products

        if not HAS_NUMBA:  # in plain Python the loop would take hours
            upper += np.triu((self.A.T @ (self.A * weights[:, None])).toarray())
            return
        starts, columns = self.A.indptr.astype(np.uint32), self.A.indices.astype(np.uint32, copy=False)
        for at in row_blocks(len(weights), 1, 10_000):
            add_sparse_products(starts[at.start : at.stop + 1], columns, self.A.data, weights[at], upper)
