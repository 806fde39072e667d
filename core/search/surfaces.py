"""Which pairs of features would explain most of what a smooth model leaves."""

from itertools import combinations

import numpy as np

from ..arrays import Floats, Ints
from ..data.table import Table
from ..design.encoders import Category, Quantity, cells_of
from ..design.smoothing import coarse
from ..expressions.evaluator import Evaluator
from ..expressions.tree import shared_parts
from ..progress import checkpoint
from ..results.training import Trained

SCREENING_KNOTS = 5
MOST_FEATURES = 40
MOST_ROWS = 20_000
SHRINKAGE = 10  # a cell counts half if it has this many rows


def promising_pairs(
    model: Trained, table: Table, rows: Ints, residuals: Floats, variances: Floats, features: list[str]
) -> list[tuple[str, str]]:
    """Best first. `residuals` and their `variances` are (rows, scores).

    In each cell of a pair's coarse grid, the residuals' sum is held against what chance would give.
    The curves have taken some of that already, so half is allowed for. A finer grid must find more.
    """
    mains = [
        encoder
        for encoder in model.encoding.encoders
        if isinstance(encoder, Quantity | Category) and encoder.name in features[:MOST_FEATURES]
    ]
    sides = [cells_of(coarse(main, table, rows, SCREENING_KNOTS)) for main in mains]
    ends = np.cumsum([0, *map(len, sides)])
    evaluate = Evaluator(table, rows, shared_parts(term.expression for side in sides for term in side))
    cells = np.array(
        [evaluate(term.expression) for side in sides for term in side], dtype=np.float32
    ).reshape(-1, len(rows))
    excess = np.zeros((len(cells), len(cells)))
    for residual, variance in zip(
        residuals.T.astype(np.float32), variances.T.astype(np.float32), strict=True
    ):
        checkpoint()
        sums, chance = (cells * residual) @ cells.T, (cells**2 * variance) @ (cells**2).T
        excess += (sums**2 - chance / 2) / (chance + SHRINKAGE * variance.mean() + 1e-30)
    gains = {
        (mains[a].name, mains[b].name): (block := excess[ends[a] : ends[a + 1], ends[b] : ends[b + 1]]).sum()
        / max(block.size, 1) ** 0.25
        for a, b in combinations(range(len(mains)), 2)
    }
    return sorted((pair for pair, gain in gains.items() if gain > 0), key=lambda pair: -gains[pair])
